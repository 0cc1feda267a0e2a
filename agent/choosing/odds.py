"""The chance that tests beat the best so far. A rod can show no more than its own mould."""

import numpy as np
import torch

from agent.choosing.batch import Batch, BatchSelection
from glasschem.schema.items import RIBBON_MM
from surrogates.features.points import Points

_DRAWS = 2048
# The best attempts that could be made at the record, taken together, show how much room is left.
_ATTEMPTS = 6


def wins(selection: BatchSelection, points: Points, size_mm: np.ndarray) -> np.ndarray:
    """(draws, tests): whether each passes, keeps the limits, and measures better than all so far.

    With several aims, better means that no sample so far matches it on every aim.
    """
    objective, utility = selection.objective, selection.acquisition(points).utility
    X = utility.rows(points, size_mm)
    samples = utility.sample(X, _DRAWS, observation_noise=True)
    won = samples[..., 0].numpy() >= np.log(size_mm)
    # A ribbon shows no diameter.
    shown = torch.cat([torch.from_numpy(np.log(size_mm)).expand(_DRAWS, -1)[..., None], samples[..., 1:]], -1)
    won &= (size_mm > RIBBON_MM) | (not objective.needs_rods)
    for name, limit in objective.limits.items():
        values = utility.values(name, shown, X).numpy()
        won &= limit.admits(values + 1e-9 * abs(values), values - 1e-9 * abs(values))
    if objective.aims and len(selection.achieved):
        merits, so_far = utility.merits(shown, X).numpy(), objective.merits(selection.achieved)
        for rival in so_far[objective.on_front(selection.achieved)]:
            won &= (merits > rival + 1e-9).any(-1)
    return won


def room_left(selection: BatchSelection, batch: Batch) -> float:
    """The chance that a batch spent wholly on beating the best would do so."""
    testing, candidates = selection.testing, batch.candidates[:300]
    usable, chances = testing.open_to(candidates.blends), batch.chances[:300]
    tests = (
        np.argmax(usable & testing.prizes, 1)
        if selection.objective.is_widest_rod
        else testing.choose(chances, usable)
    )
    won = wins(selection, candidates, testing.sizes_mm[tests])
    beaten = np.zeros(_DRAWS, bool)
    for _ in range(_ATTEMPTS):
        beaten |= won[:, np.argmax(won[~beaten].sum(0))]
    return float(beaten.mean())
