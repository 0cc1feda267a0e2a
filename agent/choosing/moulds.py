"""Whether the lab's moulds can tell the best candidates apart, judged before anything is melted."""

from typing import Any

import numpy as np

from agent import policy
from agent.choosing.batch import Batch, BatchSelection
from glasschem.schema.items import RIBBON_MM


def outgrown(selection: BatchSelection, batch: Batch) -> dict[str, Any] | None:
    """If the hardest test has been passed, or soon will be: its `mm`, and a pick's `formula` and `chance`."""
    testing, evidence = selection.testing, selection.surrogate.evidence
    picks = batch.picks[np.not_equal(batch.purposes, "reference")]
    if not (selection.wish.aims_at_dmax and testing.lab.casts and len(picks)):
        return None
    most_mm = float(testing.lab.most_mm(picks.blends).max())
    # A lab that has reported a larger value has some way of its own to measure it.
    values = evidence["low"][(evidence["property"] == "dmax_mm") & (evidence["low"] == evidence["high"])]
    if most_mm <= RIBBON_MM or (values >= most_mm).any():
        return None
    likeliest = _likeliest(selection, batch, most_mm)
    return likeliest if selection.best_mm >= most_mm or likeliest["chance"] >= policy.OUTGROWN else None


def out_of_reach(selection: BatchSelection, batch: Batch) -> dict[str, Any] | None:
    """The same of the gentlest casting that would count, if every pick is all but sure to fail it."""
    (least_mm, most_mm), wish = selection.testing.lab.reach_mm, selection.wish
    counting = least_mm.clip(wish.least_mm)[(most_mm > RIBBON_MM) & (most_mm >= wish.least_mm)]
    if not (wish.needs_rods and len(counting)) or selection.best_mm:
        return None
    likeliest = _likeliest(selection, batch, float(counting.min()))
    return likeliest if likeliest["chance"] < policy.ALL_BUT_SURE else None


def _likeliest(selection: BatchSelection, batch: Batch, size_mm: float) -> dict[str, Any]:
    chances = selection.surrogate.pass_chances(batch.picks, np.array([size_mm]))[:, 0]
    best = int(np.argmax(chances - np.equal(batch.purposes, "reference")))
    formula = selection.surrogate.system.format(batch.blends.compositions()[best])
    return {"mm": size_mm, "formula": formula, "chance": float(chances[best])}
