"""Rounds and their proposals, and how far the lab has got with each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

from db.entries import Logged
from db.fields import DMAX_FIELDS, TEMPERATURES
from db.ledger import Ledger, Recipe
from db.results import Row
from db.store import Store, as_json
from db.suggestions import read_suggestions
from glasschem.systems import MaterialSystem

if TYPE_CHECKING:
    import pandas as pd

_CLOSED = ("done", "failed", "cancelled")
_COLUMNS = ["round", "sample", "formula", "process", "mould_mm", "reason", "needs_dsc"]


@dataclass(frozen=True)
class Proposal:
    """An alloy or glass to make, the test to put it to, and what the models expected beforehand."""

    formula: str
    process: str
    mould_mm: float | None
    needs_dsc: bool
    reason: str
    predictions: Mapping[str, Any]


def write_proposals(
    store: Store, system: MaterialSystem, number: int, proposals: Sequence[Proposal]
) -> list[str]:
    names = (f"R{number}-{place:02d}" for place in count(1))
    taken = "SELECT 1 FROM samples WHERE sample = ? UNION SELECT 1 FROM specimens WHERE specimen = ?"
    free = (name for name in names if not store.value(taken, name, name))
    samples = []
    for proposal, sample in zip(proposals, free, strict=False):
        recipe = Recipe.of(proposal.formula, system.parse(proposal.formula))
        store.append("samples", [{"sample": sample, "formula": recipe.formula, "amounts": recipe.amounts}])
        row = {
            "round": number,
            "sample": sample,
            "process": proposal.process,
            # SQLite stores NaN as NULL.
            "mould_mm": None if proposal.mould_mm is None else float(proposal.mould_mm),
            "needs_dsc": bool(proposal.needs_dsc),
            "reason": proposal.reason,
            "predictions": as_json(dict(proposal.predictions)),
        }
        store.append("proposals", [row])
        samples.append(sample)
    return samples


def read_proposals(store: Store, ledger: Ledger) -> list[dict[str, Any]]:
    """Every proposal, with its `state` and whether it is still `open`."""
    rows = store.query(
        "SELECT proposals.*, formula, cancellations.sample IS NOT NULL AS cancelled "
        "FROM proposals JOIN samples USING (sample) LEFT JOIN cancellations USING (sample) ORDER BY id"
    )
    waiting = {suggestion.sample for suggestion in read_suggestions(store) if suggestion.state == "waiting"}
    for row in rows:
        sample = row["sample"]
        state = _state(ledger.by_sample[sample], ledger.results.get(sample, []), row["needs_dsc"])
        if row["cancelled"] and state != "done":
            state = "cancelled"
        elif sample in waiting and state not in _CLOSED:
            state = "to_accept"
        row |= {"state": state, "open": state not in _CLOSED}
    return rows


def proposals_table(rows: Sequence[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    types = {"round": "int64", "mould_mm": "float64", "needs_dsc": "bool", "open": "bool"}
    table = pd.DataFrame(rows, columns=[*_COLUMNS, "state", "open"]).astype(types)
    predictions = pd.DataFrame([json.loads(row["predictions"]) for row in rows], index=table.index)
    # A prediction that is missing throughout is still a column of numbers.
    predictions = predictions.astype(
        {name: "float64" for name in predictions if predictions[name].isna().all()}
    )
    own = predictions.drop(columns=table.columns, errors="ignore")
    return pd.concat([table[_COLUMNS], own, table[["state", "open"]]], axis=1)


def _state(entries: Sequence[Logged], rows: Sequence[Row], needs_dsc: bool) -> str:
    sound = [row for row in rows if not row["failed"]]
    filled = {name for row in sound for name in row}
    if needs_dsc and "tg_k" in filled:
        return "done"
    if filled.intersection(("structure", *DMAX_FIELDS)):
        glassy = "dmax_low_mm" in filled or any(row.get("structure") == "amorphous" for row in sound)
        return "to_dsc" if needs_dsc and glassy and filled.isdisjoint(TEMPERATURES) else "done"
    if "specimen" in filled:
        return "to_xrd"
    last_melt = max((entry.number for entry in entries if entry.is_melt and not entry.went_wrong), default=0)
    if any(row["failed"] and row["entry"] > last_melt for row in rows):
        return "failed"
    return "to_make" if last_melt else "to_melt"
