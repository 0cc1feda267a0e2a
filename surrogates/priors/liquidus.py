"""The liquidus. Published ones are mostly of deep eutectics, which say little of any other alloy."""

from dataclasses import dataclass, replace

import numpy as np

from surrogates import policy
from surrogates.features.points import Points
from surrogates.priors.base import Moments, Prior
from surrogates.priors.screen import Screen


@dataclass(frozen=True, eq=False)
class LiquidusPrior(Prior):
    """A mixture: the calculated liquidus if it is far from the data and no glass, and else the GP's."""

    gp: Prior
    screen: Screen

    def at(self, points: Points) -> Moments:
        moments = self.gp.at(points)
        far = moments.variance**2 / (moments.variance**2 + policy.FAR_LIQUIDUS_SD**4)
        share = far * (1 - points.once(self.screen.chances)[:, 0])
        gap = np.log(points.alloys.melts.liquidus_k) - moments.mean
        variance = moments.local_sd**2 + share * (policy.CALCULATED_LIQUIDUS_SD**2 + (1 - share) * gap**2)
        return replace(moments, mean=moments.mean + share * gap, local_sd=np.sqrt(variance))

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.gp.covariance(left, right)
