"""What the standing entries come to: a row for each specimen, or for each result that has none."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from db.entries import FIELDS, Logged
from db.fields import CONFIRMED_ONLY, DMAX_FIELDS, DSC_FIELDS, MAKING, SHAPE, dmax_text
from glasschem.schema.items import Condition
from glasschem.schema.schema import SHARED, Schema

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

_FIRST = (
    *("sample", "specimen", "formula", "process", "diameter_mm", "structure", "dmax_mm"),
    *(*DSC_FIELDS, "date", "operator", "notes"),
)
COLUMNS = (
    *_FIRST,
    *(name for name in FIELDS if name not in (*_FIRST, "extras", "measured", "conditions")),
    "failed",
    "entry",
    "revision",
)
# How every export's header begins.
EXPORTED = (
    *("sample", "formula", "process", "diameter_mm", "structure", "dmax_mm", "tg_k", "tx_k", "tl_k"),
    *("date", "operator", "notes", "specimen"),
)
# In a row: the names of the values that a person stands by, among which is `ALL` if that is all of them.
STOOD_BY, ALL = "stood by", "*"
_MEASURED = frozenset(("structure", *DSC_FIELDS))
_TYPES = dict.fromkeys(DMAX_FIELDS, "float64") | {
    "dmax_mm": None,
    "confirmed": "bool",
    "failed": "bool",
    "entry": "int64",
    "revision": "int64",
}


def sample_rows(entries: Sequence[Logged]) -> list[Row]:
    """Merge one sample's standing entries. A row has only the fields that are filled."""
    return [row | {"failed": failed} for group, failed in evidence_groups(entries) for row in _merge(group)]


def in_order(entries: Sequence[Logged]) -> list[tuple[str, Logged]]:
    """Entries as they happened, each with its day. One with no date is taken to follow the one before it."""
    entered = sorted(entries, key=lambda entry: entry.number)
    day = next((entry.date for entry in entered if entry.date), "")
    return sorted(((day := entry.date or day, entry) for entry in entered), key=lambda dated: dated[0])


def evidence_groups(entries: Sequence[Logged]) -> list[tuple[list[Logged], bool]]:
    """One sample's entries by specimen, and for each whether its making, or its melt, went wrong."""
    events = in_order(entries)
    # Whatever is made belongs to the last melt before it or, if that was recorded late, to one of that day.
    first_day, first_melt = next(((day, e) for day, e in events if e.tells_of_melt), ("", None))
    made = {entry.specimen for entry in entries if entry.process}
    melt: Logged | None = None
    groups: dict[str | int, list[Logged]] = {}
    spoilt = set()
    for day, entry in events:
        melt = entry if entry.tells_of_melt else melt or (first_melt if day == first_day else None)
        if entry.specimen or entry.went_wrong or entry.has_result:
            key = entry.specimen or entry.number
            begins = bool(entry.process) if key in made else key not in groups
            if entry.went_wrong or (begins and melt and melt.went_wrong):
                spoilt.add(key)
            groups.setdefault(key, []).append(entry)
    return [(sorted(group, key=lambda entry: entry.number), key in spoilt) for key, group in groups.items()]


def results_table(rows: Sequence[Row], schema: Schema, *inner: str) -> "pd.DataFrame":
    """A declared property's column holds numbers and, where there are bounds, their text.

    `inner` names more of the rows' cells, which users' tables do not have.
    """
    import pandas as pd

    ordered, filled = sorted(rows, key=lambda row: row["entry"]), set().union(*rows)
    more = [
        name for name in schema.recorded if name not in COLUMNS and (name in filled or name not in SHARED)
    ]
    columns = {name: [row.get(name) for row in ordered] for name in (*COLUMNS, *more, *inner)}
    columns["dmax_mm"] = list(map(dmax_text, columns["dmax_low_mm"], columns["dmax_high_mm"]))

    def typed(name: str, cells: list[Any]) -> "pd.Series":
        item = schema.recorded.get(name)
        if name in _TYPES or item is None or (isinstance(item, Condition) and not item.is_number):
            return pd.Series(cells, dtype=_TYPES.get(name))
        return pd.Series(cells, dtype=object if any(isinstance(cell, str) for cell in cells) else "float64")

    return pd.DataFrame({name: typed(name, cells) for name, cells in columns.items()})


def _merge(entries: Sequence[Logged]) -> list[Row]:
    """One specimen's entries as one row, and one more for each measurement that does not fit into it."""
    made = next((entry for entry in entries if entry.process), entries[0])
    # Conditions that came with a measurement are that measurement's. The rest are the specimen's.
    shared = {
        name: value
        for name, value in made.filled.items()
        if name in (*SHAPE, *MAKING) or (name in made.conditions and not made.measured)
    }
    rows: list[Row] = []
    terms: dict[int, Row] = {}
    for entry in entries:
        filled = shared | dict(entry.filled)
        own = {name: value for name, value in entry.conditions.items() if name not in MAKING}
        fitting = [
            row
            for row in rows
            if _agree(row, filled) and row.keys().isdisjoint(entry.measured)
            if not (entry.measured or own) or terms.get(row["entry"], own) == own
            if all(row.get(name, value) == value for name, value in own.items())
        ]
        if not fitting:
            rows.append(filled | {"entry": entry.number, "revision": entry.revision})
        row = fitting[0] if fitting else rows[-1]
        if entry.measured:
            terms[row["entry"]] = own
        if entry.notes and row.get("notes") not in (None, entry.notes):
            row["notes"] += f"; {entry.notes}"
        row.update(filled | row, confirmed=row["confirmed"] or entry.confirmed)
        if entry.confirmed:
            row[STOOD_BY] = {*row.get(STOOD_BY, ()), *entry.extras.get(CONFIRMED_ONLY, ALL).split(", ")}
        row["revision"] = max(row["revision"], entry.revision)
    # A structure that a second row repeats would count twice as evidence.
    seen = set()
    for row in rows:
        if row.get("structure") in seen:
            row.pop("structure", None)
        seen.add(row.get("structure"))
    return rows


def _agree(row: Row, filled: Row) -> bool:
    # A stated Dmax is compared whole, since the open side of a bound is no empty cell.
    stated = not (row.keys().isdisjoint(DMAX_FIELDS) or filled.keys().isdisjoint(DMAX_FIELDS))
    compared = (_MEASURED & row.keys() & filled.keys()).union(DMAX_FIELDS if stated else ())
    return all(row.get(name) == filled.get(name) for name in compared)
