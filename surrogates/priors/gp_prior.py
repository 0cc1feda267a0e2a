"""A Gaussian process on features: the prior of Dmax, of the temperatures and of every declared property."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from glasschem.systems import MaterialSystem
from surrogates.features.conditions import ConditionEncoding
from surrogates.features.points import Points, element_sets
from surrogates.gp.matern import Constant
from surrogates.gp.model import GP, evaluate, tune
from surrogates.gp.pseudo import from_bounds, heavy_tailed_noise, precision_of
from surrogates.priors.base import Discrepancy, Moments, Prior
from surrogates.priors.kernels import Inputs
from surrogates.quantities import Quantity
from surrogates.shipped import Arrays, shipped_or

# Exact inference costs the cube of the rows. Past these, a random subset stands for a user's larger table.
_TUNING_ROWS, _GP_ROWS = 900, 4000
# Before its values say otherwise, a property is taken to vary by this share of itself.
_USUAL_SPREAD = 0.35
# With fewer sets of components than this, intervals are calibrated on compositions left out, not on sets.
_LEAST_SETS = 10
# Among at least this many values, one that is this many times their spread from the rest may be a slip.
_LEAST_TO_JUDGE, _UNLIKE = 5, 10


@dataclass(frozen=True, eq=False)
class GPPrior(Prior):
    inputs: Callable[[Points], np.ndarray]
    gp: GP
    offset: float
    scale: float = 1
    # The factor on every variance that makes the intervals hold for element sets not yet seen.
    widening: float = 1
    local_sd: float = 0
    # By entry: the error of each value that it has learnt, when that value's element set is left out.
    errors: pd.Series | None = None

    def at(self, points: Points) -> Moments:
        mean, variance, factors = self.gp.at(self.inputs(points))
        variance = self.widening * self.scale**2 * variance
        return Moments(self.offset + self.scale * mean, variance, factors, self.local_sd)

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.widening * self.scale**2 * self.gp.covariance(left, right)


def flat_prior(quantity: Quantity) -> GPPrior:
    """Where there is no literature: one level, known only roughly, from which each composition strays."""
    (level, sd, local_sd, noise_sd), discrepancy = quantity.usual, quantity.discrepancy
    assert discrepancy
    gp = GP(Constant(1), np.zeros((0, 1)), np.zeros(0), 0)
    return GPPrior(
        _none, gp, level, sd, 1, local_sd, noise=noise_sd**2, discrepancy=discrepancy, published=False
    )


def _none(points: Points) -> np.ndarray:
    return np.zeros((len(points), 1))


def fit_gp_prior(
    seen: pd.DataFrame,
    quantity: Quantity,
    sets: Sequence[str],
    system: MaterialSystem,
    published: bool = True,
    guessed: np.ndarray | float = 0,
    spread: float | None = None,
) -> GPPrior:
    """Fit scaling, hyperparameters and calibration to these rows alone, which `Quantity.bounds` gave.

    Unless they are `published`, the values themselves are left for the campaign's model to learn. It models
    what is left once the `guessed` part is taken off, which is expected to have this `spread`.
    """
    seen = seen.assign(low=seen["low"] - guessed, high=seen["high"] - guessed).iloc[
        np.random.default_rng(0).permutation(len(seen))[: _GP_ROWS if published else _TUNING_ROWS]
    ]
    values, spread = middles(seen), spread or (_USUAL_SPREAD if quantity.logged else None)
    usual = ~_is_unlike_the_rest(values, spread) | seen["confirmed"].to_numpy(bool)
    seen, values, schema = seen[usual], values[usual], system.schema
    points, exact = Points.of(seen, system), (seen["low"] == seen["high"]).to_numpy()
    conditions = ConditionEncoding.fit(points, [schema[name] for name in schema.bearing_on(quantity.column)])
    inputs = Inputs.fit(points, sets, quantity.nus, conditions)
    x, kernel, some = inputs(points), inputs.kernel(), slice(_TUNING_ROWS)
    # Bounds do not show how much it varies, however alike they are. Nor does a narrow table.
    distinct = len(np.unique(points.distinct()[1][exact])) or 0.4
    offset, scale = (
        float(values.mean()),
        max(_scale(values, distinct, spread), quantity.usual[2] / 2),
    )
    standard, least = (values - offset) / scale, quantity.least_noise + (quantity.report_sd / scale) ** 2

    low, high = (seen[["low", "high"]].to_numpy(float).T - offset) / scale

    def learn() -> Arrays:
        extra = 0.5 * ~exact  # to the hyperparameters, a bound is a rough value
        noise = tune(kernel, x[some], standard[some], quantity.noise, quantity.steps, extra[some] + least)
        if quantity.has_misprints:
            extra = (heavy_tailed_noise(evaluate(kernel, x, x), standard, noise) - noise).clip(extra)
            noise = tune(kernel, x[some], standard[some], noise, quantity.steps, extra[some] + least)
        noise, covariance, groups = noise + least, evaluate(kernel, x, x), element_sets(points.blends)
        groups = groups if len(np.unique(groups)) >= _LEAST_SETS else points.blends.distinct()[1]
        errors, variances = _held_out(precision_of(covariance, noise + extra)[0], standard, groups)
        # The factor that puts 90% of the values in their 90% intervals. A few rows count for little.
        needed = np.quantile(errors**2 / (variances - extra), 0.9) / ndtri(0.95) ** 2
        pseudo = from_bounds(covariance, low, high, noise + extra * exact)
        return {
            "kernel": parameters_to_vector(kernel.parameters()).detach().numpy(),
            "noise": np.array(noise),
            "widening": np.average([needed, 1], weights=[len(values), 50]),
            "errors": errors,
            "targets": pseudo.values,
            "target_noise": pseudo.noise,
        }

    arrays = shipped_or(learn, quantity.column, seen[["formula", "low", "high"]], (sets, conditions.columns))
    vector_to_parameters(torch.from_numpy(arrays["kernel"]), kernel.parameters())
    learnt, share = slice(len(x) * published), (0.1 if published else 0.05) * scale
    noise, widening = float(arrays["noise"]), float(arrays["widening"])
    return GPPrior(
        inputs,
        GP(kernel, x[learnt], arrays["targets"][learnt], arrays["target_noise"][learnt]),
        *(offset, scale, widening),
        errors=pd.Series(scale * arrays["errors"], seen["entry"])[exact],
        noise=widening * noise * scale**2,
        discrepancy=quantity.discrepancy
        or Discrepancy(0.05 * published, share, share, offset, 2 * share * published),
        logged=quantity.logged,
        columns=conditions.columns,
        published=published,
    )


def middles(seen: pd.DataFrame) -> np.ndarray:
    """A rough value for each row: the middle of its bounds, or the one that it has."""
    return seen[["low", "high"]].replace([-np.inf, np.inf], np.nan).mean(axis=1).fillna(0).to_numpy()


def _held_out(precision: np.ndarray, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each value's error when its whole group is left out, and that error's expected variance."""
    weights, found = precision @ values, np.zeros((2, len(values)))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        covariance = np.linalg.inv(precision[np.ix_(rows, rows)])
        found[:, rows] = covariance @ weights[rows], covariance.diagonal()
    return found


def _scale(values: np.ndarray, distinct: float, spread: float | None) -> float:
    """How much the property varies. A few values may agree by chance, so they do not settle that alone."""
    spread = spread or _USUAL_SPREAD * (np.abs(values).max() or 1)
    return float(np.hypot(values.std() * (1 + 1 / distinct), spread / distinct**1.25))


def _is_unlike_the_rest(values: np.ndarray, spread: float | None) -> np.ndarray:
    """A slipped digit must not set the scale that it is then judged by."""
    unlike = np.zeros(len(values), bool)
    for end in (values.argmin(), values.argmax()) if len(values) >= _LEAST_TO_JUDGE else ():
        rest = np.delete(values, end)
        unlike[end] = abs(values[end] - rest.mean()) > _UNLIKE * _scale(rest, len(rest), spread)
    return unlike
