"""What the literature says of one quantity, in the form that a campaign builds on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from surrogates.features.points import Points


@dataclass(frozen=True, eq=False)
class Belief:
    """A quantity at n compositions, without measurement noise. Each array has n rows."""

    mean: np.ndarray
    variance: np.ndarray
    # What `Prior.covariance` needs to know of each composition.
    traits: np.ndarray
    # The standard deviation of a further error, which only nearby compositions share.
    doubt: np.ndarray | float = 0


class Prior(Protocol):
    """A Gaussian process that stands for the literature. It must be picklable, to be cached."""

    @property
    def noise(self) -> float:
        """The variance of one new measurement."""

    def at(self, points: Points) -> Belief: ...

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Between two sets of compositions, given their traits."""


@dataclass(frozen=True)
class FlatPrior:
    """Where there is no literature: one level, known only roughly, from which each composition strays."""

    mean: float
    sd: float
    doubt: float
    noise: float

    def at(self, points: Points) -> Belief:
        count = len(points)
        return Belief(np.full(count, self.mean), np.full(count, self.sd**2), np.zeros((count, 0)), self.doubt)

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.full((len(left), len(right)), self.sd**2)
