"""The liquidus. Published ones are mostly of deep eutectics, which say little of any other alloy."""

from dataclasses import dataclass

import numpy as np

from surrogates.features.points import Points
from surrogates.literature.prior import Belief, Prior
from surrogates.literature.screen import Screen

# In ln Tl: the error of the guess from elements and compounds, and the GP's error where it is half guessing.
_GUESS_SD, _FAR_SD = 0.15, 0.03


@dataclass(frozen=True, eq=False)
class LiquidusPrior:
    """The published GP, giving way to the elements and their compounds far from its data and from glass."""

    published: Prior
    screen: Screen

    @property
    def noise(self) -> float:
        return self.published.noise

    def at(self, points: Points) -> Belief:
        belief = self.published.at(points)
        far = belief.variance**2 / (belief.variance**2 + _FAR_SD**4)
        share = far * (1 - self.screen.chances(points)[:, 0]) ** 2
        gap = np.log(points.alloys.crystal_liquidus_k) - belief.mean
        doubt = np.sqrt(belief.doubt**2 + share * (_GUESS_SD**2 + (1 - share) * gap**2))
        return Belief(belief.mean + share * gap, belief.variance, belief.traits, doubt)

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.published.covariance(left, right)
