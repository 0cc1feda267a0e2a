"""One property as the networks and the nearest glasses give it, with the spread of a new value about that."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from glasschem.schema.items import Property
from surrogates.features.points import Points
from surrogates.priors.oxides.local import Correction, Local
from surrogates.priors.oxides.network import Networks


@dataclass(frozen=True, eq=False)
class Spread:
    """The standard deviation of a new publication's value, from how its neighbours lie and its own level."""

    # Of each of its inputs, and of 1, in its logarithm.
    weights: np.ndarray
    # The least and the most that each of its inputs has been.
    limits: np.ndarray
    typical: float

    @classmethod
    def fit(cls, signs: np.ndarray, errors: np.ndarray, publications: np.ndarray) -> "Spread":
        from sklearn.linear_model import GammaRegressor

        # One long series is not many publications' worth.
        weights = np.bincount(publications)[publications] ** -0.5
        sizes = np.abs(errors).clip(1e-4, np.quantile(np.abs(errors), 0.97) + 1e-4)
        model = GammaRegressor(alpha=0.01, solver="newton-cholesky").fit(signs, sizes, weights)
        expected = model.predict(signs)
        factor = np.quantile(np.abs(errors) / expected, 0.9) / ndtri(0.95)
        line = np.append(model.coef_, model.intercept_ + np.log(factor))
        return cls(line, np.quantile(signs, [0.01, 1], axis=0), factor * np.median(expected))

    def __call__(self, signs: np.ndarray) -> np.ndarray:
        return np.exp(signs.clip(*self.limits) @ self.weights[:-1] + self.weights[-1])


@dataclass(frozen=True, eq=False)
class Output:
    """One of the networks' outputs, with what corrects it."""

    item: Property
    networks: Networks
    column: int
    local: Local
    spread: Spread
    offset: float
    scale: float

    @property
    def fitted(self) -> np.ndarray:
        """The networks' word on each published value."""
        return self.offset + self.scale * self.local.fits

    def networks_mean(self, points: Points) -> np.ndarray:
        """The networks' word alone, which is quick."""
        return self.offset + self.scale * points.once(self.networks).mean(0)[:, self.column]

    def roughly(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """As a call, without the nearest glasses."""
        mean = self.offset + self.scale * points.once(self.networks.roughly).mean(0)[:, self.column]
        return mean, np.full(len(points), (self.scale * self.spread.typical) ** 2)

    def __call__(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of a new publication's value."""
        expected = (self.networks_mean(points) - self.offset) / self.scale
        correction = self.local.at(points.blends, expected)
        sd = self.scale * self.spread(signs_of(correction, expected))
        return self.offset + self.scale * (expected + correction.shift), sd**2


def signs_of(correction: Correction, expected: np.ndarray) -> np.ndarray:
    return np.column_stack([np.log(correction.distance + 0.05), np.log(correction.strain), expected / 2])
