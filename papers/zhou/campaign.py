"""The pair of models of Zhou et al. (2021), in the form that a campaign can be driven by."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from glasschem.blends import Blends
from glasschem.systems import ALLOY
from papers.zhou import recipe
from papers.zhou.gp import StatedGP
from surrogates.features.points import Points
from surrogates.priors.base import Prior
from surrogates.priors.fitting import AlloyDesign
from surrogates.priors.gp_prior import GPPrior
from surrogates.priors.screen import Screen
from surrogates.quantities import FORMING, QUANTITIES


@dataclass(frozen=True, eq=False)
class PaperScreen(Screen):
    classifier: Pipeline
    calibrated = False
    name = "the AdaBoost vote of Zhou et al. (2021), which is not calibrated and stands for bulk too"

    def chances(self, points: Points) -> np.ndarray:
        return self.classifier.predict_proba(points.features("zhou"))[:, [1, 1]]


@dataclass(frozen=True)
class PaperDesign(AlloyDesign):
    """The paper's screen and its model of Dmax. It has none of the temperatures."""

    def screen(self, points: Points, found: pd.DataFrame, glasses: Blends) -> Screen:
        rows = np.flatnonzero(found["glass"].notna())
        if not len(rows):
            return super().screen(points, found, glasses)
        return PaperScreen(
            recipe.fit_screen(points[rows].features("zhou"), found["glass"].to_numpy()[rows], 0)
        )

    def prior(self, name: str, seen: pd.DataFrame) -> Prior:
        if name != FORMING:
            return super().prior(name, seen)
        rods, discrepancy = seen.query("low == high"), QUANTITIES[name].discrepancy
        assert discrepancy
        stated = recipe.fit_gp(Points(ALLOY.blends(rods["formula"])).features("zhou"), rods["low"].to_numpy())
        inputs = partial(_inputs, stated)
        return GPPrior(inputs, stated.gp, stated.constant, noise=stated.noise, discrepancy=discrepancy)


def _inputs(stated: StatedGP, points: Points) -> np.ndarray:
    return stated.scaler.transform(points.features("zhou"))
