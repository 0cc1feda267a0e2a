"""The literature's model of one quantity, from features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from surrogates.features.points import Points
from surrogates.gp.matern import Shape
from surrogates.gp.model import GP, evaluate, tune
from surrogates.gp.pseudo import from_bounds, heavy_tailed_noise, precision_of
from surrogates.literature.kernels import Inputs
from surrogates.literature.prior import Belief
from surrogates.literature.screen import element_sets

# Exact inference costs the cube of the rows. Past these, a random subset stands for a user's larger table.
TUNING_ROWS, GP_ROWS, _BOUND_ROWS = 900, 4000, 1000
_USUAL_NOISE = {"rough": 0.03, "smooth": 0.004}
_STEPS = {"rough": 4, "smooth": 8}


@dataclass(frozen=True, eq=False)
class AlloyPrior:
    inputs: Callable[[Points], np.ndarray]
    gp: GP
    offset: float
    scale: float
    # The factor on every variance that makes the intervals hold for element sets not yet seen.
    widening: float
    noise: float

    def at(self, points: Points) -> Belief:
        mean, variance, traits = self.gp.at(self.inputs(points))
        return Belief(self.offset + self.scale * mean, self.widening * self.scale**2 * variance, traits)

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.widening * self.scale**2 * self.gp.covariance(left, right)

    def with_bounds(self, points: Points, low: np.ndarray, high: np.ndarray) -> Self:
        """Having also learnt that the quantity lies between these, which are NaN on an open side."""
        rows = np.random.default_rng(0).permutation(len(points))[:_BOUND_ROWS]
        known: Any = self.gp
        inputs, kernel = self.inputs(points[rows]), known.covar_module
        mean, _, traits = known.at(inputs)
        sides = np.where(np.isnan([low, high]), [[-np.inf], [np.inf]], [low, high])[:, rows]
        low, high = ((side - self.offset) / self.scale - mean for side in sides)
        noise = np.full(len(rows), self.noise / self.scale**2)
        pseudo = from_bounds(known.covariance(traits, traits), low, high, noise)
        before = (
            [known.train_inputs[0], known.train_targets, known.likelihood.noise] if known.train_inputs else []
        )
        after = [inputs, mean + pseudo.values, pseudo.noise]
        parts = [np.concatenate([old.detach().numpy(), new]) for old, new in zip(before, after, strict=False)]
        return replace(self, gp=GP(kernel, *(parts or after)))


def fit_alloy_prior(
    points: Points, values: np.ndarray, least_sd: float, sets: Sequence[str], shape: Shape
) -> AlloyPrior:
    """Fit scaling, hyperparameters and calibration to these rows alone.

    `least_sd` keeps a narrow table, whose values hardly vary, from making the model sure of every alloy.
    """
    rows = np.random.default_rng(0).permutation(len(points))[:GP_ROWS]
    points, values = points[rows], values[rows]
    inputs = Inputs.fit(points, sets, shape)
    x, kernel = inputs(points), inputs.kernel()
    offset, scale = float(values.mean()), max(float(values.std()), least_sd)
    standard, some = (values - offset) / scale, slice(TUNING_ROWS)

    extra = np.zeros(len(values))
    noise = tune(kernel, x[some], standard[some], _USUAL_NOISE[shape], _STEPS[shape])
    if shape == "smooth":  # published temperatures hold misprints
        extra = (heavy_tailed_noise(evaluate(kernel, x, x), standard, noise) - noise).clip(0)
        noise = tune(kernel, x[some], standard[some], noise, _STEPS[shape], extra=extra[some])
    precision = precision_of(evaluate(kernel, x, x), noise + extra)[0]
    widening = widening_for(precision, standard, element_sets(points.blends), extra)
    gp = GP(kernel, x, standard, noise + extra)
    return AlloyPrior(inputs, gp, offset, scale, widening, widening * noise * scale**2)


def widening_for(precision: np.ndarray, values: np.ndarray, groups: np.ndarray, extra: np.ndarray) -> float:
    """The factor that puts 90% of the values in their 90% intervals, when their whole group is left out."""
    weights, squared_z = precision @ values, np.zeros(len(values))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        covariance = np.linalg.inv(precision[np.ix_(rows, rows)])
        squared_z[rows] = (covariance @ weights[rows]) ** 2 / (covariance.diagonal() - extra[rows])
    needed = np.quantile(squared_z, 0.9) / ndtri(0.95) ** 2
    return float(np.average([needed, 1], weights=[len(values), 50]))  # a few rows count for little
