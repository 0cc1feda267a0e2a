"""What the literature says of one quantity, in the form that a campaign builds on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from surrogates import policy
from surrogates.features.points import Points


@dataclass(frozen=True, eq=False)
class Moments:
    """A quantity at n compositions, without measurement noise. Each array has n rows."""

    mean: np.ndarray
    variance: np.ndarray
    # What `Prior.covariance` needs to know of each composition.
    factors: np.ndarray
    # The standard deviation of a further error, which only nearby compositions share.
    local_sd: np.ndarray | float = 0
    # If it is not Gaussian: the `marginals` table of a new measurement.
    scores: np.ndarray | None = None


@dataclass(frozen=True)
class Discrepancy:
    """How far a lab may differ from the literature, as standard deviations, before its results say more."""

    trust_sd: float
    offset_sd: float
    local_sd: float
    # The level that predictions fall back to as trust is lost.
    pivot: float
    # The effect of a condition, across the values that the lab has used.
    condition_sd: float
    # The share of the prior's local variance by which it may also be out everywhere; and a result's reach.
    global_error: float = policy.GLOBAL_ERROR
    reach: float = policy.REACH


@dataclass(frozen=True, eq=False, kw_only=True)
class Prior(ABC):
    """It must be picklable, to be cached."""

    # The variance of one new measurement.
    noise: float
    discrepancy: Discrepancy
    # Whether it is of the property's logarithm, and the conditions that it takes into account.
    logged: bool = True
    columns: Sequence[str] = ()
    # Whether it has learnt any values.
    published: bool = True

    @property
    def rough(self) -> "Prior":
        """One that is near enough to search a space with, if that can be much quicker."""
        return self

    @abstractmethod
    def at(self, points: Points) -> Moments: ...

    @abstractmethod
    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Between two sets of compositions, given their factors."""
