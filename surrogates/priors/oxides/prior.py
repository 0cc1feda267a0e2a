"""The properties of a large literature: networks over all of it, corrected by the nearest glasses.

A user's glass is a new publication, so the intervals are learnt from publications that were held out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array

from glasschem.blends import Blends
from glasschem.oxides import OXIDES
from glasschem.progress import Progress
from glasschem.schema.items import Property
from surrogates.features.points import Points, element_sets
from surrogates.gp.matern import correlation, distances
from surrogates.policy import GLOBAL_ERROR
from surrogates.priors.base import Discrepancy, Moments, Prior
from surrogates.priors.oxides.curve import Curve
from surrogates.priors.oxides.head import TIED, Head
from surrogates.priors.oxides.local import Local
from surrogates.priors.oxides.network import MEMBERS, amounts, fit_networks
from surrogates.priors.oxides.output import Output, Spread, signs_of

# Each network is kept from this share of the publications, and is judged on this many of their glasses.
_HELD_OUT, _JUDGED = 0.15, 500
# At a mole fraction x, an oxide that no glass has errs by _NEW * x ** _NEW_POWER of the property's spread.
# That variance is halved once this many glasses have the oxide.
_NEW, _NEW_POWER, _FAMILIAR = 1.5, 0.6, 3
# As shares of a typical error: one lab's scatter, offset and local differences, and a condition's effect.
_SCATTER, _OFFSET, _LOCAL, _CONDITION = 0.5, 0.2, 0.2, 0.4


@dataclass(frozen=True, eq=False)
class JointPrior(Prior):
    column: str
    output: Output
    # Where it is Tg or a fixed point of the viscosity.
    curve: Curve | None
    # For each of `OXIDES`: how much of the doubt about a new oxide is left.
    novelty: np.ndarray

    def at(self, points: Points) -> Moments:
        mean, whole = points.once(self.curve)[self.column] if self.curve else self.output(points)
        own = self.noise + self.discrepancy.offset_sd**2 + self.discrepancy.local_sd**2
        fractions = points.blends.over(OXIDES)
        new = self.output.scale * _NEW * self.novelty * fractions**_NEW_POWER
        return Moments(
            mean,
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
    head = Head.of(items, offsets, scales)
    networks, fits = fit_networks(
        blends, targets, head, shown, lambda done: progress(f"{learning}: {done:.0%}")
    )

    sparse = csr_array(blends.fractions)
    sparse.data = amounts(sparse.data)
    outputs = {}
    for output, item in enumerate(items):
        progress(f"Checking {item.label} on publications held out")
        rows = np.flatnonzero(np.isfinite(targets[:, output]))
        target, fit = targets[rows, output], fits[:, rows, output]
        typical_error = max(1.48 * float(np.median(np.abs(target - fit.mean(0)))), 0.01)
        local = Local(blends.components, sparse[rows], target, fit.mean(0), publications[rows], typical_error)
        judged = []
        for own_fit, seen in zip(fit, shown[:, rows], strict=True):
            unseen = rng.permutation(np.flatnonzero(~seen))[:_JUDGED]
            rest = replace(
                local,
                amounts=local.amounts[seen],
                values=target[seen],
                fits=own_fit[seen],
                publications=local.publications[seen],
            )
            correction = rest.at(blends[rows[unseen]], own_fit[unseen])
            errors = target[unseen] - own_fit[unseen] - correction.shift
            judged.append((signs_of(correction, own_fit[unseen]), errors, publications[rows[unseen]]))
        spread = Spread.fit(*map(np.concatenate, zip(*judged, strict=True)))
        outputs[item.column] = Output(networks, output, local, spread, offsets[output], scales[output])
    levels = {item.column: item.viscosity for item in items if item.viscosity is not None}
    curve = Curve(levels, {name: outputs[name] for name in outputs if levels and name in (*levels, *TIED)})
    return {item.column: _prior(item, outputs[item.column], curve) for item in items}


def _prior(item: Property, output: Output, curve: Curve) -> JointPrior:
    local, typical = output.local, output.scale * output.spread.typical
    having = dict(zip(local.oxides, (local.amounts > amounts(np.array(0.01))).sum(0), strict=True))
    return JointPrior(
        item.column,
        output,
        curve if item.column in curve.outputs else None,
        np.array([1 + having.get(name, 0) / _FAMILIAR for name in OXIDES]) ** -0.5,
        noise=(_SCATTER * typical) ** 2,
        discrepancy=Discrepancy(0, _OFFSET * typical, _LOCAL * typical, output.offset, _CONDITION * typical),
        logged=item.scale == "log",
    )
