"""What the literature says of one quantity, before any result of the lab's."""

from dataclasses import dataclass, field
from typing import Protocol, Self

import numpy as np

from glasschem.blends import Blends
from surrogates.features import alloy_features
from surrogates.gp import Belief


@dataclass(frozen=True, eq=False)
class Points:
    """Compositions, with each set of alloy features worked out at most once for all the models that ask."""

    blends: Blends
    _known: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.blends)

    def __getitem__(self, rows: np.ndarray) -> "Points":
        return Points(self.blends[rows], {name: values[rows] for name, values in self._known.items()})

    def features(self, *sets: str) -> np.ndarray:
        for name in sets:
            if name not in self._known:
                table = alloy_features(self.blends.fractions, self.blends.components, [name])
                # Rounded, so that the order of a sum can never send an alloy down another branch of a tree.
                self._known[name] = table.to_numpy().round(6)
        return np.hstack([self._known[name] for name in sets])


class Prior(Protocol):
    """A Gaussian process fitted to the literature. It must be picklable, to be cached."""

    @property
    def noise(self) -> float:
        """The variance of one new measurement about the latent value."""

    def at(self, points: Points) -> Belief: ...

    def covariance(self, left: Belief, right: Belief) -> np.ndarray: ...


@dataclass(frozen=True)
class FlatPrior:
    """Where there is no literature: one level, known only roughly, for every composition."""

    mean: float
    sd: float
    noise: float

    def at(self, points: Points) -> Belief:
        count = len(points)
        return Belief(np.full(count, self.mean), np.full(count, self.sd**2), *np.zeros((2, count, 0)))

    def covariance(self, left: Belief, right: Belief) -> np.ndarray:
        return np.full((len(left.mean), len(right.mean)), self.sd**2)


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A prior worked out once at fixed compositions, for a replay that asks about them again and again."""

    blends: Blends
    mean: np.ndarray
    joint: np.ndarray
    noise: float

    @classmethod
    def of(cls, prior: Prior, points: Points) -> Self:
        belief = prior.at(points)
        return cls(points.blends, belief.mean, prior.covariance(belief, belief), prior.noise)

    def at(self, points: Points) -> Belief:
        rows = points.blends.distances(self.blends).argmin(1)
        return Belief(self.mean[rows], self.joint[rows, rows], rows, np.zeros((len(rows), 0)))

    def covariance(self, left: Belief, right: Belief) -> np.ndarray:
        return self.joint[np.ix_(left.inputs, right.inputs)]
