"""The chance that tests beat the best so far. A rod can show no more than its own mould."""

import numpy as np
import torch
from scipy.special import ndtri

from agent.choosing.batch import Batch, Chooser
from glasschem.schema.items import RIBBON_MM
from surrogates.features.points import Points

_DRAWS = 2048
# The best attempts that could be made at the record, taken together, show how much room is left.
_ATTEMPTS = 6


def wins(chooser: Chooser, points: Points, size_mm: np.ndarray, p_pass: np.ndarray) -> np.ndarray:
    """(draws, tests): whether each passes, keeps the limits, and measures better than all so far.

    With several aims, better means that no sample so far matches it on every aim.
    """
    objective, worth = chooser.objective, chooser.acquirer(points).worth
    X = worth.rows(points, size_mm)
    samples = worth.sample(X, _DRAWS)
    noises = [latent.noise**0.5 for latent in worth.latents.values()]
    samples += torch.from_numpy(chooser.rng.normal(0, noises, samples.shape))
    forming = samples[..., 0]
    won = ((forming - forming.mean(0)) / forming.std(0)).numpy() > -ndtri(p_pass)
    # A ribbon shows no diameter.
    shown = torch.cat([torch.from_numpy(np.log(size_mm)).expand(_DRAWS, -1)[..., None], samples[..., 1:]], -1)
    won &= (size_mm > RIBBON_MM) | (not objective.needs_rods)
    for name, limit in objective.limits.items():
        values = worth.values(name, shown, X).numpy()
        won &= limit.admits(values + 1e-9 * abs(values), values - 1e-9 * abs(values))
    if objective.aims and len(chooser.achieved):
        merits, so_far = worth.merits(shown, X).numpy(), objective.merits(chooser.achieved)
        for rival in so_far[objective.on_front(chooser.achieved)]:
            won &= (merits > rival + 1e-9).any(-1)
    return won


def room_left(chooser: Chooser, batch: Batch) -> float:
    """The chance that a batch spent wholly on beating the best would do so."""
    trials, candidates = chooser.trials, batch.candidates[:300]
    usable, chances = trials.open_to(candidates.blends), batch.chances[:300]
    tests = (
        np.argmax(usable & trials.prizes, 1)
        if chooser.objective.is_widest_rod
        else trials.choose(chances, usable)
    )
    won = wins(chooser, candidates, trials.sizes_mm[tests], chances[np.arange(len(tests)), tests])
    beaten = np.zeros(_DRAWS, bool)
    for _ in range(_ATTEMPTS):
        beaten |= won[:, np.argmax(won[~beaten].sum(0))]
    return float(beaten.mean())
