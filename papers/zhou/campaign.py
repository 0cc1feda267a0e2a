"""The pair of models of Zhou et al. (2021), in the form that a campaign can be driven by."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from papers.zhou import recipe
from papers.zhou.gp import StatedGP
from surrogates.features.points import Points
from surrogates.literature.fitting import AlloyDesign
from surrogates.literature.prior import Belief, Prior
from surrogates.literature.screen import Screen


@dataclass(frozen=True, eq=False)
class PaperScreen:
    classifier: Pipeline
    calibrated: bool = False
    name: str = "the AdaBoost vote of Zhou et al. (2021), which is not calibrated and stands for bulk too"

    def chances(self, points: Points) -> np.ndarray:
        return self.classifier.predict_proba(points.features("zhou"))[:, [1, 1]]


@dataclass(frozen=True, eq=False)
class PaperPrior:
    stated: StatedGP
    noise: float

    def at(self, points: Points) -> Belief:
        return Belief(*self.stated.at(points.features("zhou")))

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.stated.gp.covariance(left, right)


@dataclass(frozen=True)
class PaperDesign(AlloyDesign):
    """The paper's screen and its model of Dmax. It has none of the temperatures."""

    def screen(self, points: Points, found: pd.DataFrame, *_: object) -> Screen:
        rows = np.flatnonzero(found["glass"].notna())
        if not len(rows):
            return super().screen(points, found)
        return PaperScreen(
            recipe.fit_screen(points[rows].features("zhou"), found["glass"].to_numpy()[rows], 0)
        )

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior:
        if name != "ln_dmax":
            return super().prior(name, points, values)
        stated = recipe.fit_gp(points.features("zhou"), values)
        return PaperPrior(stated, stated.noise)
