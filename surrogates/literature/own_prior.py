"""The model of a property that has no special case: from a literature that has it, or from the lab alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from gpytorch.kernels import Kernel

from glasschem.blends import Blends
from glasschem.schema.items import Property
from glasschem.systems import MaterialSystem
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.features.dials import Dials
from surrogates.features.oxides import OXIDE_SETS
from surrogates.features.points import Points
from surrogates.gp.matern import Matern, scaled
from surrogates.gp.model import GP, evaluate, tune
from surrogates.gp.pseudo import precision_of
from surrogates.literature.alloy_prior import GP_ROWS, TUNING_ROWS, AlloyPrior, widening_for
from surrogates.literature.kernels import Inputs, line
from surrogates.literature.prior import Leeway
from surrogates.literature.screen import element_sets

_SETS = {"alloy": (*DEFAULT_FEATURES, "stiffness"), "oxide": tuple(OXIDE_SETS)}
# Variances, as shares of the property's. A smooth series of values does not show how far a new one can stray.
_USUAL_NOISE, _LEAST_NOISE = 0.04, 0.008
# Tuning further fits each series more closely, and predicts other alloys worse.
_STEPS = 6
# Before its values say otherwise, a property is taken to vary by this share of itself.
_USUAL_SPREAD = 0.35
# With fewer sets of components than this, intervals are calibrated on compositions left out, not on sets.
_LEAST_SETS = 10
# Among at least this many values, one that is this many times their spread from the rest may be a slip.
_LEAST_TO_JUDGE, _UNLIKE = 5, 10


@dataclass(frozen=True, eq=False)
class _Inputs:
    """The smooth kernel's columns, the rough one's, and the conditions."""

    smooth: Inputs
    rough: Inputs
    dials: Dials

    @classmethod
    def fit(cls, points: Points, sets: Sequence[str], dials: Dials) -> Self:
        around = Points(points.blends.join(_surroundings(points.blends)))
        return cls(Inputs.fit(around, sets, "smooth"), Inputs.fit(around, sets, "rough"), dials)

    def __call__(self, points: Points) -> np.ndarray:
        return np.hstack([self.smooth(points), self.rough(points), self.dials(points)])

    def kernel(self) -> Kernel:
        end = self.smooth.width + self.rough.width
        dials = range(end, end + self.dials.width)
        kernel = self.smooth.kernel(0, dials, 0.5) + self.rough.kernel(self.smooth.width, dials, 0.5)
        if not dials:
            return kernel
        # A condition may have a best value that all compositions share.
        curve = Matern(range(len(dials) + 1), "smooth", 0.5)
        curve.active_dims = torch.tensor(dials)
        return kernel + scaled(curve, 0.3, doubt=1.5) + line(dials, 0.05)


@dataclass(frozen=True, eq=False)
class OwnPrior(AlloyPrior):
    """A `PropertyPrior`."""

    logged: bool
    columns: list[str]
    published: bool

    @property
    def leeway(self) -> Leeway:
        share = (0.1 if self.published else 0.05) * self.scale
        return Leeway(0.05 * self.published, share, share, self.offset, 2 * share * self.published)


def is_logged(item: Property, evidence: pd.DataFrame) -> bool:
    """Unless its scale is stated: where every value is above zero."""
    return item.scale != "linear" and not ((evidence["high"] <= 0) | (evidence["low"] < 0)).any()


def fit_own_prior(
    evidence: pd.DataFrame, column: str, system: MaterialSystem, logged: bool, published: bool
) -> OwnPrior:
    """Fit scaling, hyperparameters and calibration to this evidence of one property.

    Unless it is `published`, the values themselves are left for the campaign's model to learn.
    """
    rows = np.random.default_rng(0).permutation(len(evidence))[: GP_ROWS if published else TUNING_ROWS]
    evidence, schema = evidence.iloc[rows], system.schema
    sides = evidence[["low", "high"]]
    values = (np.log(sides.where(sides > 0)) if logged else sides).mean(axis=1).fillna(0).to_numpy()
    usual = ~_is_unlike_the_rest(values, logged) | evidence["confirmed"].to_numpy(bool)
    points, values = Points.of(evidence[usual], system), values[usual]
    # To the hyperparameters, a bound is a rough value.
    extra = 0.5 * (sides["low"] != sides["high"]).to_numpy()[usual]
    inputs = _Inputs.fit(
        points, _SETS[system.name], Dials.fit(points, [schema[name] for name in schema.bearing_on(column)])
    )
    x, kernel = inputs(points), inputs.kernel()
    # Bounds do not show how much it varies, however alike they are.
    distinct = len(np.unique(points.distinct()[1][extra == 0])) or 0.4
    offset, scale = float(values.mean()), _scale(values, distinct, logged)
    standard, some = (values - offset) / scale, slice(TUNING_ROWS)

    noise = _LEAST_NOISE + tune(
        kernel, x[some], standard[some], _USUAL_NOISE, _STEPS, extra[some] + _LEAST_NOISE
    )
    sets = element_sets(points.blends)
    precision = precision_of(evaluate(kernel, x, x), noise + extra)[0]
    groups = sets if len(np.unique(sets)) >= _LEAST_SETS else points.blends.distinct()[1]
    widening = widening_for(precision, standard, groups, extra)
    learnt = (extra == 0) & published
    gp = GP(kernel, x[learnt], standard[learnt], (noise + extra)[learnt])
    prior = OwnPrior(
        inputs,
        gp,
        offset,
        scale,
        widening,
        widening * noise * scale**2,
        logged,
        inputs.dials.columns,
        published,
    )
    if not (published and extra.any()):
        return prior
    bounds = (np.log(sides.where(sides > 0)) if logged else sides).to_numpy()[usual][extra > 0]
    return prior.with_bounds(points[extra > 0], *bounds.T)


def _scale(values: np.ndarray, distinct: float, logged: bool) -> float:
    """How much the property varies. A few values may agree by chance, so they do not settle that alone."""
    size = 1 if logged else np.abs(values).max() or 1
    return float(np.hypot(values.std() * (1 + 1 / distinct), _USUAL_SPREAD * size / distinct**1.25))


def _is_unlike_the_rest(values: np.ndarray, logged: bool) -> np.ndarray:
    """A slipped digit must not set the scale that it is then judged by."""
    unlike = np.zeros(len(values), bool)
    for end in (values.argmin(), values.argmax()) if len(values) >= _LEAST_TO_JUDGE else ():
        rest = np.delete(values, end)
        unlike[end] = abs(values[end] - rest.mean()) > _UNLIKE * _scale(rest, len(rest), logged)
    return unlike


def _surroundings(blends: Blends, count: int = 40) -> Blends:
    """Compositions near these, so that features can be scaled where there are only one or two."""
    rng, fractions = np.random.default_rng(0), blends.over(blends.present)
    apart = 0.5 * np.abs(fractions - fractions.mean(0)).sum(1).mean()
    step = np.clip(apart, 0.01, 0.1) if apart > 1e-6 else 0.1
    towards = np.eye(fractions.shape[1])[rng.integers(fractions.shape[1], size=count)]
    return Blends(blends.present, (1 - step) * rng.choice(fractions, count) + step * towards)
