"""The one component that would help most, if it were added to the shelf."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from agent import policy
from agent.choosing.acquisition import BatchAcquisition
from agent.choosing.batch import Batch, BatchSelection
from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.blends import Blends
from glasschem.elements import is_toxic


def best_addition(
    selection: BatchSelection, space: SearchSpace, batch: Batch, shelf: Sequence[str]
) -> dict[str, Any] | None:
    """Its `component`, and the `formula` that shows it. Empty if none should help; None if none is known."""
    published, system = selection.surrogate.literature, selection.surrogate.system
    having = (published.blends.sparse > 0)[(published.found["glass"] != 0).to_numpy()]
    common = np.array(published.blends.components, str)[
        having.sum(0) >= max(policy.ADDED_GLASSES, policy.ADDED_SHARE * having.shape[0])
    ]
    newcomers = [str(name) for name in common if name not in shelf and not is_toxic(name)]
    if not newcomers:
        return None
    anywhere = space.blends(space.sample(policy.TYPICAL, selection.rng))
    corners = search.fill(anywhere.fractions, anywhere.fractions[:0], 2 * policy.ADDED_TO)
    bases = batch.candidates.blends[: policy.ADDED_TO].join(anywhere[corners]).over(space.components)
    base, newcomer, step = np.indices((len(bases), len(newcomers), len(policy.ADDED_FRACTIONS))).reshape(
        3, -1
    )
    # In whole percent, with the newcomer taking what rounding leaves.
    kept = (bases[base] * (1 - np.take(policy.ADDED_FRACTIONS, step)[:, None])).round(2)
    added = np.eye(len(newcomers))[newcomer] * (1 - kept.sum(1, keepdims=True)).clip(0)
    probes = Blends((*space.components, *newcomers), np.hstack([kept, added]))

    def expected(acquisition: BatchAcquisition, blends: Blends) -> np.ndarray:
        possible = space.makeable(blends, acquisition.utility.surrogate) & space.keeps_rules(blends)
        return np.where(possible, acquisition.alone(blends)[:, 0], -np.inf)

    acquisition = replace(selection.acquisition(anywhere), name="greedy")
    checked = np.argsort(-expected(acquisition.rough(), probes))[: policy.ADDED_CHECKED]
    best = checked[np.argmax(scores := expected(acquisition, probes[checked]))]
    if scores.max() <= acquisition.alone(batch.candidates.blends)[:, 0].max():
        return {}
    return {
        "component": newcomers[newcomer[best]],
        "formula": system.format(probes[[best]].compositions()[0]),
    }
