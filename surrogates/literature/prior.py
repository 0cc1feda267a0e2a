"""What the literature says of one quantity, in the form that a campaign builds on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from surrogates.features.points import Points

# Where the literature is in doubt it may be out everywhere at once, by this share of that doubt's variance.
WIDE_DOUBT = 0.45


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
class Leeway:
    """How far a lab may differ from the literature, as standard deviations, before its results say more."""

    trust_sd: float
    offset_sd: float
    local_sd: float
    # The level that predictions fall back to as trust is lost.
    pivot: float
    # The effect of a condition, across the values that the lab has used.
    condition_sd: float


@runtime_checkable
class PropertyPrior(Prior, Protocol):
    """One that also says how a campaign is to use it."""

    @property
    def logged(self) -> bool:
        """Whether it is of the property's logarithm."""

    @property
    def columns(self) -> Sequence[str]:
        """The conditions that it takes into account."""

    @property
    def published(self) -> bool:
        """Whether it has learnt the values that it was fitted to."""

    @property
    def leeway(self) -> Leeway: ...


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
