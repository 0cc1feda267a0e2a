"""Rows of a lab book that were imported before, and have been written in since.

The log knows a row by its content. But a rod is cast on Monday and its Tg is filled in on Friday, and taking
that row for a new one would count the cast twice.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from db.entries import FIELDS, Entry, Logged
from db.fields import DMAX_FIELDS
from db.ledger import Ledger
from db.placing import Plan
from lab_interface.tables.dates import date_readings
from lab_interface.tables.quantities import could_be_equal
from lab_interface.tables.vocabulary import squash

_REMARKS = ("operator", "notes")
_FACTS = [
    name for name in FIELDS if name not in ("sample", "specimen", "formula", "extras", "confirmed", *_REMARKS)
]
# Bounds the work on a table with thousands of rows for one sample and day.
_CANDIDATES = 50


@dataclass
class Edits:
    """Each mapping is keyed by a row's position."""

    # The number of the entry that the row already is, and the fields that it has gained (often none).
    filled: dict[int, tuple[int, dict[str, Any]]] = field(default_factory=dict)
    # The entry that a new row seems to replace, having another value for the same sample and day.
    rivals: dict[int, int] = field(default_factory=dict)


def find_edits(ledger: Ledger, plan: Plan, rows: Sequence[Entry]) -> Edits:
    versions: dict[int, list[Logged]] = defaultdict(list)
    for entry in ledger.versions:
        versions[entry.number].append(entry)
    counters = _counters(rows)
    edits = Edits(
        {i: (number, _gains(rows[i], versions[number], counters, ())) for i, number in plan.known.items()}
    )
    # A table that shares rows with an earlier one is a later state of the same book.
    books = {versions[number][0].source for number in plan.known.values()}
    missing = _missing(versions, set(plan.known.values()))
    new = {index: row for index, row in enumerate(rows) if index in plan.new and not row.specimen}

    def candidates(index: int) -> list[tuple[dict[int, None], int]]:
        row, placed = rows[index], plan.new[index]
        owner = placed.source_composition or placed.sample
        groups = [missing[owner, row.process, date] for date in dict.fromkeys((row.date, None))]
        return [(group, number) for group in groups for number in islice(group, _CANDIDATES)]

    taken: set[int] = set()
    for index, row in new.items():
        fitting = [
            (sum(getattr(old, name) == getattr(row, name) for name in FIELDS), -number)
            for _, number in candidates(index)
            for old in versions[number]
            if number not in taken and _continues(row, old, old.source in books, counters)
        ]
        if fitting:
            number = -max(fitting)[1]
            taken.add(number)
            edits.filled[index] = number, _gains(row, versions[number], counters, (*_FACTS, *_REMARKS))
            for group, other in candidates(index):
                if other == number:
                    del group[number]
    for index in new.keys() - edits.filled.keys():
        for _, number in candidates(index):
            last = versions[number][-1]
            if number not in taken and last.source and last.source in books and not last.void:
                edits.rivals.setdefault(index, number)
    return edits


def _missing(
    versions: Mapping[int, list[Logged]], matched: set[int]
) -> dict[tuple[Any, ...], dict[int, None]]:
    """The entries that no row of the table is as it stands, by their sample, process and day."""
    missing: dict[tuple[Any, ...], dict[int, None]] = defaultdict(dict)
    for number, history in versions.items():
        for old in history if number not in matched else ():
            if old.source or not old.specimen:
                for owner in filter(None, (old.sample, old.source_composition)):
                    missing[owner, old.process, old.date][number] = None
    return missing


def _continues(row: Entry, old: Logged, same_book: bool, counters: set[str]) -> bool:
    """Whether a row says all that an entry does, and is plainly that entry and not a replicate of it."""
    held = {*(name for name in _FACTS if getattr(old, name) is not None)}
    if old.has(DMAX_FIELDS):  # the open side of a bound is no empty cell
        held.update(DMAX_FIELDS)
    if any(getattr(old, name) != getattr(row, name) for name in held) or (old.is_melt and not row.is_melt):
        return False
    if same_book:
        return True
    if any(getattr(old, name) not in (None, getattr(row, name)) for name in _REMARKS):
        return False
    theirs = {squash(header): text for header, text in old.extras.items()}
    shared = (
        (text, theirs.get(squash(name), text)) for name, text in row.extras.items() if name not in counters
    )
    if not all(_alike(*pair) for pair in shared):
        return False
    if row.has(set(_FACTS) - held):
        return bool(old.source and row.sample and old.date)
    return all(getattr(old, name) == getattr(row, name) for name in _REMARKS)


def _gains(row: Entry, history: list[Logged], counters: set[str], names: Sequence[str]) -> dict[str, Any]:
    """What no version of the entry has said, so that a value that was corrected does not come back."""
    gains = {
        name: value
        for name in names
        if (value := getattr(row, name)) is not None and all(getattr(old, name) != value for old in history)
    }
    held = defaultdict(list)
    for old in history if row.extras else ():
        for header, text in old.extras.items():
            held[squash(header)].append(text)
    extras = {
        header: text
        for header, text in row.extras.items()
        if header not in counters and not any(_alike(text, other) for other in held[squash(header)])
    }
    return gains | ({"extras": {**history[-1].extras, **extras}} if extras else {})


def _counters(rows: Sequence[Entry]) -> set[str]:
    """Unknown columns that only number the rows, and so change whenever the table is sorted."""
    return {
        header
        for header in (rows[0].extras if len(rows) > 1 else ())
        for start in (0, 1)
        if all(row.extras.get(header) == str(number) for number, row in enumerate(rows, start))
    }


def _alike(ours: str, theirs: str) -> bool:
    """Whether two cells of an unknown column differ only in how a program wrote them."""
    return (
        ours.casefold() == theirs.casefold()
        or could_be_equal(ours, theirs)
        or bool(set(date_readings(ours).values()) & set(date_readings(theirs).values()))
    )
