"""The one component that would help most, if it were added to the shelf."""

from dataclasses import replace
from typing import Any

import numpy as np

from agent.choosing.batch import Batch, BatchSelection
from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.blends import Blends

# Only what this many published glasses hold, and this share of them, is suggested.
_LEAST_GLASSES, _LEAST_SHARE = 20, 0.003
# Each newcomer is tried at these fractions, in the shortlist's best few and some from all over the space.
_FRACTIONS, _BASES = np.array([0.05, 0.12, 0.22]), 4


def best_addition(selection: BatchSelection, space: SearchSpace, batch: Batch) -> dict[str, Any] | None:
    """Its `component`, and the `formula` that shows it. Empty if none should help; None if none is known."""
    published, system = selection.surrogate.literature, selection.surrogate.system
    having = (published.blends.fractions > 0)[(published.found["glass"] != 0).to_numpy()]
    common = np.array(published.blends.components, str)[
        having.sum(0) >= max(_LEAST_GLASSES, _LEAST_SHARE * len(having))
    ]
    newcomers = [str(name) for name in common if name not in space.components]
    if not newcomers:
        return None
    anywhere = space.blends(space.sample(300, selection.rng))
    corners = search.fill(anywhere.fractions, np.full(len(anywhere), np.inf), 2 * _BASES)
    bases = batch.candidates.blends[:_BASES].join(anywhere[corners]).over(space.components)
    base, newcomer, step = np.indices((len(bases), len(newcomers), len(_FRACTIONS))).reshape(3, -1)
    # In whole percent, with the newcomer taking what rounding leaves.
    kept = (bases[base] * (1 - _FRACTIONS[step, None])).round(2)
    added = np.eye(len(newcomers))[newcomer] * (1 - kept.sum(1, keepdims=True)).clip(0)
    probes = Blends((*space.components, *newcomers), np.hstack([kept, added]))

    acquisition = selection.acquisition(anywhere)
    expected = replace(acquisition, plan=replace(acquisition.plan, acquisition="greedy")).alone
    scores = np.where(space.makeable(probes, selection.surrogate), expected(probes)[:, 0], -np.inf)
    best = int(np.argmax(scores))
    if scores[best] <= expected(batch.candidates.blends)[:, 0].max():
        return {}
    return {
        "component": newcomers[newcomer[best]],
        "formula": system.format(probes[[best]].compositions()[0]),
    }
