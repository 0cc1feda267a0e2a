"""The pair of models of Zhou et al. (2021), in the form that a campaign can be driven by."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline

from surrogates.gp import Belief
from surrogates.prior import Points
from surrogates.screen import OpenScreen, Screen
from surrogates.zhou import recipe
from surrogates.zhou.gp import StatedGP


@dataclass(frozen=True, eq=False)
class PaperScreen:
    classifier: Pipeline
    name: str = "the AdaBoost vote of Zhou et al. (2021), which is not calibrated and stands for bulk too"

    def probability(self, points: Points) -> np.ndarray:
        return self.classifier.predict_proba(points.features("zhou"))[:, 1]


@dataclass(frozen=True, eq=False)
class PaperPrior:
    gp: StatedGP
    noise: float

    def at(self, points: Points) -> Belief:
        inputs = points.features("zhou")
        return Belief(self.gp.mean(inputs), self.gp.variance(inputs), inputs, inputs[:, :0])

    def covariance(self, left: Belief, right: Belief) -> np.ndarray:
        return self.gp.covariance(left.inputs, right.inputs)


def paper_screen(points: Points, is_glass: np.ndarray) -> Screen:
    return (
        PaperScreen(recipe.fit_screen(points.features("zhou"), is_glass, 0)) if len(points) else OpenScreen()
    )


def paper_prior(points: Points, ln_dmax: np.ndarray) -> PaperPrior:
    gp = recipe.fit_gp(points.features("zhou"), ln_dmax)
    return PaperPrior(gp, gp.noise)
