"""The properties of a large literature: networks over all of it, corrected by the nearest glasses.

A user's glass is a new publication, so the intervals are learnt from publications that were held out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array
from scipy.special import ndtri
from sklearn.linear_model import GammaRegressor

from glasschem.blends import Blends
from glasschem.oxides import OXIDES
from glasschem.progress import Progress
from glasschem.schema.items import Property
from surrogates.features.points import Points, element_sets
from surrogates.gp.matern import correlation, distances
from surrogates.policy import GLOBAL_ERROR
from surrogates.priors.base import Discrepancy, Moments, Prior
from surrogates.priors.oxides.local import Correction, Local
from surrogates.priors.oxides.network import MEMBERS, Networks, amounts, fit_networks

# Each network is kept from this share of the publications, and is judged on this many of their glasses.
_HELD_OUT, _JUDGED = 0.15, 500
# At a mole fraction x, an oxide that no glass has errs by _NEW * x ** _NEW_POWER of the property's spread.
# That variance is halved once this many glasses have the oxide.
_NEW, _NEW_POWER, _FAMILIAR = 1.5, 0.6, 3
# As shares of a typical error: one lab's scatter, offset and local differences, and a condition's effect.
_SCATTER, _OFFSET, _LOCAL, _CONDITION = 0.5, 0.2, 0.2, 0.4


@dataclass(frozen=True, eq=False)
class Spread:
    """The standard deviation of a new publication's value, from how its neighbours lie and its own level."""

    model: GammaRegressor
    # The least and the most that each of its inputs has been.
    limits: np.ndarray
    factor: float
    typical: float

    @classmethod
    def fit(cls, signs: np.ndarray, errors: np.ndarray, publications: np.ndarray) -> "Spread":
        # One long series is not many publications' worth.
        weights = np.bincount(publications)[publications] ** -0.5
        sizes = np.abs(errors).clip(1e-4, np.quantile(np.abs(errors), 0.97) + 1e-4)
        model = GammaRegressor(alpha=0.01, solver="newton-cholesky").fit(signs, sizes, weights)
        expected = model.predict(signs)
        factor = np.quantile(np.abs(errors) / expected, 0.9) / ndtri(0.95)
        return cls(model, np.quantile(signs, [0.01, 1], axis=0), factor, factor * np.median(expected))

    def __call__(self, signs: np.ndarray) -> np.ndarray:
        return self.factor * self.model.predict(signs.clip(*self.limits))


@dataclass(frozen=True, eq=False)
class JointPrior(Prior):
    """One of the networks' outputs."""

    networks: Networks
    output: int
    local: Local
    spread: Spread
    # For each of `OXIDES`: how much of the doubt about a new oxide is left.
    novelty: np.ndarray
    offset: float
    scale: float

    def networks_mean(self, points: Points) -> np.ndarray:
        """The networks' word alone, which is quick."""
        return self.offset + self.scale * points.once(self.networks).mean(0)[:, self.output]

    def at(self, points: Points) -> Moments:
        expected = (self.networks_mean(points) - self.offset) / self.scale
        correction = self.local.at(points.blends, expected)
        whole = (self.scale * self.spread(_signs(correction, expected))) ** 2
        own = self.noise + self.discrepancy.offset_sd**2 + self.discrepancy.local_sd**2
        fractions = points.blends.over(OXIDES)
        new = self.scale * _NEW * self.novelty * fractions**_NEW_POWER
        return Moments(
            self.offset + self.scale * (expected + correction.shift),
            (new**2).sum(1),
            np.hstack([new, fractions]),
            np.sqrt(np.maximum(whole - own, whole / 2) / (1 + GLOBAL_ERROR)),
        )

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Each new oxide has an effect of its own, which drifts with the rest of the glass."""
        (ours, here), (theirs, there) = np.hsplit(left, 2), np.hsplit(right, 2)
        apart = distances(torch.from_numpy(here), torch.from_numpy(there))
        return ours @ theirs.T * correlation(apart).numpy()


def publications_of(table: pd.DataFrame, blends: Blends) -> np.ndarray:
    """A number for each row's first `source`. With none, each set of oxides counts as one."""
    first = table.reindex(columns=["source"])["source"].astype("string").str.replace(r";.*", "", regex=True)
    numbers, unknown = pd.factorize(first)[0], first.isna().to_numpy()
    if unknown.any():
        numbers[unknown] = numbers.max() + 1 + element_sets(blends[unknown])
    return numbers


def fit_joint(
    blends: Blends,
    found: pd.DataFrame,
    items: Sequence[Property],
    publications: np.ndarray,
    progress: Progress,
) -> dict[str, JointPrior]:
    """A prior for each of these properties, by its column in the literature's `findings`."""
    values = np.column_stack(
        [np.log(found[one.column]) if one.scale == "log" else found[one.column] for one in items]
    )
    offsets, scales = np.nanmean(values, 0), np.nanstd(values, 0).clip(1e-3)
    targets, rng = (values - offsets) / scales, np.random.default_rng(0)
    shown = (rng.random(publications.max() + 1)[publications] // _HELD_OUT) != np.arange(MEMBERS)[:, None]
    learning = f"Learning {len(items)} properties from {len(blends):,} published glasses"
    networks, fits = fit_networks(blends, targets, shown, lambda done: progress(f"{learning}: {done:.0%}"))

    sparse = csr_array(blends.fractions)
    sparse.data = amounts(sparse.data)
    priors = {}
    for output, item in enumerate(items):
        progress(f"Checking {item.label} on publications held out")
        rows = np.flatnonzero(np.isfinite(targets[:, output]))
        target, fit = targets[rows, output], fits[:, rows, output]
        typical_error = max(1.48 * float(np.median(np.abs(target - fit.mean(0)))), 0.01)
        local = Local(blends.components, sparse[rows], target, fit.mean(0), typical_error)
        judged = []
        for own_fit, seen in zip(fit, shown[:, rows], strict=True):
            unseen = rng.permutation(np.flatnonzero(~seen))[:_JUDGED]
            rest = replace(local, amounts=local.amounts[seen], values=target[seen], fits=own_fit[seen])
            correction = rest.at(blends[rows[unseen]], own_fit[unseen])
            errors = target[unseen] - own_fit[unseen] - correction.shift
            judged.append((_signs(correction, own_fit[unseen]), errors, publications[rows[unseen]]))
        having = dict(zip(blends.components, (local.amounts > amounts(np.array(0.01))).sum(0), strict=True))
        spread = Spread.fit(*map(np.concatenate, zip(*judged, strict=True)))
        typical = scales[output] * spread.typical
        priors[item.column] = JointPrior(
            networks,
            output,
            local,
            spread,
            np.array([1 + having.get(name, 0) / _FAMILIAR for name in OXIDES]) ** -0.5,
            offsets[output],
            scales[output],
            noise=(_SCATTER * typical) ** 2,
            discrepancy=Discrepancy(
                0, _OFFSET * typical, _LOCAL * typical, offsets[output], _CONDITION * typical
            ),
            logged=item.scale == "log",
        )
    return priors


def _signs(correction: Correction, expected: np.ndarray) -> np.ndarray:
    return np.column_stack([np.log(correction.distance + 0.05), np.log(correction.strain), expected / 2])
