"""The chance that tests beat the best so far. A test can show no more than its own mould."""

from collections.abc import Sequence

import numpy as np
import torch

from agent import policy
from agent.choosing.batch import Batch, BatchSelection
from glasschem.lab_tests import LabTest
from glasschem.schema.items import RIBBON_MM
from surrogates.features.points import Points


def wins(selection: BatchSelection, points: Points, tests: Sequence[LabTest]) -> np.ndarray:
    """(draws, tests): whether each passes, keeps the limits, and measures better than all so far.

    With several aims, better means that no sample so far matches it on every aim.
    """
    objective, utility = selection.objective, selection.acquisition(points).utility
    X, (least, most) = utility.rows(points), torch.from_numpy(np.log([test.reach_mm for test in tests])).T
    samples = utility.sample(X, policy.JOINT_DRAWS, observation_noise=True)
    # A ribbon shows no diameter.
    won = ((samples[..., 0] >= least) & ((most > np.log(RIBBON_MM)) | (not objective.needs_rods))).numpy()
    shown = torch.cat([samples[..., 0].clamp(least, most)[..., None], samples[..., 1:]], -1)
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
    lab, prospects, some = selection.testing.lab, batch.prospects, slice(policy.TYPICAL)
    beating = (
        prospects.is_open
        & (lab.reach_mm[1] > selection.best_mm)
        & (lab.reach_mm[1] >= selection.wish.least_mm)
    )
    chosen = beating.argmax(1) if selection.objective.is_widest_rod else prospects.chosen
    won = wins(selection, batch.candidates[some], [lab.tests[each] for each in chosen[some]])
    beaten = np.zeros(len(won), bool)
    for _ in range(policy.ATTEMPTS):
        beaten |= won[:, np.argmax(won[~beaten].sum(0))]
    return float(beaten.mean())
