"""What the literature says of one quantity, before any result of the lab's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from glasschem.blends import Blends
from surrogates.features import DEFAULT_FEATURES, alloy_features
from surrogates.gp import Belief


@dataclass(frozen=True, eq=False)
class Points:
    """Compositions, with their alloy features worked out at most once for all the models that ask."""

    blends: Blends
    feature_sets: tuple[str, ...] = DEFAULT_FEATURES

    @cached_property
    def features(self) -> np.ndarray:
        return alloy_features(self.blends.fractions, self.blends.components, self.feature_sets).to_numpy()


class Prior(Protocol):
    """A Gaussian process fitted to the literature. It must be picklable, to be cached."""

    @property
    def noise(self) -> float:
        """The variance of one new measurement about the latent value."""

    def at(self, points: Points) -> Belief: ...

    def covariance(self, left: Belief, right: Belief) -> np.ndarray: ...
