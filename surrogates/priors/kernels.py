"""Kernels on features: Matérn 3/2 with a rule of mixtures, and two on their ranks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Self

import numpy as np
from gpytorch.kernels import AdditiveKernel, Kernel, PolynomialKernel

from glasschem.blends import Blends
from surrogates.features.conditions import ConditionEncoding
from surrogates.features.points import Points
from surrogates.gp.matern import Constant, Matern, Nu, distances, scaled

Scaler = Callable[[Points], np.ndarray]
_LEVELS = np.linspace(0, 1, 101)
# Equal quantiles are set apart by less than a feature's rounding, so that a tie has one rank.
_APART = 1e-8 * (_LEVELS - 0.5)
# The sets in which a temperature is close to a straight line, as in a rule of mixtures.
_LINEAR_SETS = ("means", "fractions", "mixing", "thermodynamics", "stiffness", "oxides")
# Sets that the trees use, but that only blur a kernel: one on ranks, and Matérn 3/2.
_UNUSED = {False: ("means", "spreads", "extremes"), True: ("spreads", "extremes", "ratios")}


@dataclass(frozen=True, eq=False)
class Inputs:
    """The columns of each Matérn kernel in turn: its sets of features, then the conditions."""

    # By ν and set of features: a scaler, its width, and the typical distance between rows.
    scalers: dict[Nu, dict[str, tuple[Scaler, int, float]]]
    conditions: ConditionEncoding

    @classmethod
    def fit(
        cls, points: Points, sets: Sequence[str], nus: Sequence[Nu], conditions: ConditionEncoding
    ) -> Self:
        around = Points(points.blends.join(_surroundings(points.blends)))
        ranks = cache(partial(_ranker, around))  # the kernels share them
        scalers = {
            nu: {one: _scaler(around, one, nu, ranks) for one in sets if one not in _UNUSED[nu == 1.5]}
            for nu in nus
        }
        return cls(scalers, conditions)

    def __call__(self, points: Points) -> np.ndarray:
        columns = []
        for scalers in self.scalers.values():
            columns += [points.once(scaler) / typical for scaler, _, typical in scalers.values()]
            columns.append(self.conditions(points))
        return np.hstack(columns)

    def kernel(self) -> Kernel:
        """A new kernel, with priors that suit standardised targets."""
        terms, conditions = list[Kernel](), range(0)
        for nu, sets in self.scalers.items():
            reach, variance = (0.4, 0.4) if nu == 1.5 else (2, 1.4)
            edges = np.cumsum([conditions.stop, *(width for _, width, _ in sets.values())]).tolist()
            conditions = range(edges[-1], edges[-1] + self.conditions.width)
            matern = Matern(edges + [conditions.stop] * bool(conditions), nu, reach / len(sets))
            terms.append(scaled(matern, variance / len(self.scalers)))
            if nu != 1.5:  # the plain mean leans towards the most studied systems, so the level is learnt
                terms.append(Constant(0.7))
            # Where the rules of mixtures are known, they explain first: they hold for elements not yet seen.
            usual = 0.05 if "stiffness" in sets else 0.35
            for name, (first, end) in zip(sets, pairwise(edges), strict=False):
                if nu == 1.5 and name in _LINEAR_SETS:
                    terms.append(_line(range(first, end), 1 if name == "stiffness" else usual))
        if conditions:  # one may have a best value that all compositions share
            curve = Matern(range(conditions.start, conditions.stop + 1), 1.5, 0.5)
            terms += [scaled(curve, 0.3, ln_sd=1.5), _line(conditions, 0.05)]
        return AdditiveKernel(*terms)


def _line(columns: range, variance: float) -> Kernel:
    """LinearKernel would do, but each sum with it costs a singular value decomposition."""
    return scaled(PolynomialKernel(1, active_dims=tuple(columns)).requires_grad_(False), variance)


def _scaler(points: Points, name: str, nu: Nu, ranks: Callable[[str], Scaler]) -> tuple[Scaler, int, float]:
    scaler: Scaler
    if name in ("fractions", "oxides"):
        # These share one unit already. To glass forming, the first few percent of an element matter most.
        scaler = partial(_transformed, name, np.asarray if nu == 1.5 else np.sqrt)
    elif nu == 1.5:
        scaler = partial(_transformed, name, partial(standardised, scaling_of(points.features(name))))
    else:
        scaler = ranks(name)
    if nu == np.inf:
        scaler = partial(_cosines, scaler)
    rows = points.once(scaler)[:300]
    typical = float(distances(rows, rows, nu).mean()) or 1
    return scaler, rows.shape[1], typical if nu == 0.5 else typical**0.5


def _transformed(name: str, transform: Callable[[np.ndarray], np.ndarray], points: Points) -> np.ndarray:
    return transform(points.features(name))


def _ranker(points: Points, name: str) -> Scaler:
    quantiles = np.quantile(points.features(name), _LEVELS, axis=0).T + _APART
    return partial(_transformed, name, partial(_ranks, quantiles))


def _ranks(quantiles: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.array([np.interp(one, own, _LEVELS) for one, own in zip(features.T, quantiles, strict=True)]).T


def _cosines(ranks: Scaler, points: Points) -> np.ndarray:
    """Their squared distance is like the city-block one between ranks, without its cusp at zero."""
    cosines = np.cos(np.pi * points.once(ranks))
    return np.hstack([cosines, cosines**2 - 0.5])  # the second is half the cosine of twice the angle


def scaling_of(features: np.ndarray) -> np.ndarray:
    """The centre and the spread of each."""
    return np.array([features.mean(0), np.where(features.std(0) > 1e-6, features.std(0), 1)])


def standardised(scaling: np.ndarray, features: np.ndarray) -> np.ndarray:
    return ((features - scaling[0]) / scaling[1]).clip(-4, 4)


def _surroundings(blends: Blends, count: int = 40) -> Blends:
    """Compositions near these, so that features can be scaled where there are only one or two."""
    rng, fractions = np.random.default_rng(0), blends.over(blends.present)
    apart = 0.5 * np.abs(fractions - fractions.mean(0)).sum(1).mean()
    step = np.clip(apart, 0.01, 0.1) if apart > 1e-6 else 0.1
    towards = np.eye(fractions.shape[1])[rng.integers(fractions.shape[1], size=count)]
    return Blends(blends.present, (1 - step) * rng.choice(fractions, count) + step * towards)
