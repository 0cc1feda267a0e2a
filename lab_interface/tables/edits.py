"""Rows of a lab book that were imported before, and have been written in since.

The log knows a row by its content. But a rod is cast on Monday and its Tg is filled in on Friday, and taking
that row for a new one would count the cast twice.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from db.entries import FIELDS, Entry, Logged
from db.fields import DMAX_FIELDS
from db.ledger import Ledger
from db.placing import Plan
from lab_interface.tables.dates import date_readings
from lab_interface.tables.quantities import could_be_equal
from lab_interface.tables.rows import Table
from lab_interface.tables.vocabulary import squash

_REMARKS = ("operator", "notes")
_FACTS = [
    name for name in FIELDS if name not in ("sample", "specimen", "formula", "extras", "confirmed", *_REMARKS)
]
# Bounds the work on a table with thousands of rows for one sample and day.
_CANDIDATES = 20
_SAME_BOOK = 3


@dataclass
class Edits:
    """Each mapping is keyed by a row's position."""

    # The number of the entry that the row already is, and the fields that it has gained (often none).
    filled: dict[int, tuple[int, dict[str, Any]]] = field(default_factory=dict)
    # The entry that a new row seems to replace, having another value for the same sample and day.
    rivals: dict[int, int] = field(default_factory=dict)


def find_edits(ledger: Ledger, plan: Plan, rows: Sequence[Entry], table: Table) -> Edits:
    finder, edits = _Finder(ledger, plan, rows, table), Edits()
    for index, number in plan.known.items():
        edits.filled[index] = number, _gains(rows[index], finder.versions[number], finder.counters, ())
    for index in finder.new:
        if found := finder.claim(index):
            names = (*_FACTS, *_REMARKS)
            edits.filled[index] = found, _gains(rows[index], finder.versions[found], finder.counters, names)
    for index in finder.new:
        for old in finder.candidates(index) if index not in edits.filled else ():
            if old.source and old.source in finder.books and not ledger.latest[old.number].void:
                edits.rivals.setdefault(index, old.number)
    return edits


class _Finder:
    """Pairs the rows that the log takes for new with the entries that no row of the table accounts for."""

    def __init__(self, ledger: Ledger, plan: Plan, rows: Sequence[Entry], table: Table) -> None:
        self.plan, self.rows, self.name, self.counters = plan, rows, table.name, _counters(rows)
        columns = {column.field for column in table.columns}
        self.new = [index for index in plan.new if not rows[index].specimen]
        self.versions: dict[int, list[Logged]] = defaultdict(list)
        self.missing: dict[tuple[Any, ...], dict[int, None]] = defaultdict(dict)
        known = set(plan.known.values())
        for old in ledger.versions:
            self.versions[old.number].append(old)
            if old.number not in known and (old.source or not old.specimen):
                for key in _keys(old):
                    self.missing[key][old.number] = None
        self.given = {"outcome", *columns, *(name for row in rows for name in _facts(row))}
        if "dmax_mm" in columns:
            self.given.update(DMAX_FIELDS)
        # A table that shares a row with an earlier one is a later state of the same book. So is one that
        # repeats several of its dated results, with a column of remarks added or taken away.
        self.books = {self.versions[number][0].source for number in known}
        repeats = Counter(
            source
            for index in self.new
            if rows[index].date
            for source in {old.source for old in self.candidates(index) if self._repeats(rows[index], old)}
        )
        self.books.update(source for source, times in repeats.items() if times >= _SAME_BOOK)

    def candidates(self, index: int) -> list[Logged]:
        """Every version of the unclaimed entries that have a row's sample, process and day, or no day."""
        row, placed = self.rows[index], self.plan.new[index]
        owner = placed.source_composition or placed.sample
        groups = [
            self.missing.get((owner, row.process, date), ()) for date in dict.fromkeys((row.date, None))
        ]
        return [
            old for group in groups for number in islice(group, _CANDIDATES) for old in self.versions[number]
        ]

    def claim(self, index: int) -> int | None:
        """The number of the entry that a row continues, which no other row can then claim."""
        row = self.rows[index]
        fitting = [old for old in self.candidates(index) if self._continues(row, old)]
        if not fitting:
            return None
        best = max(fitting, key=lambda old: sum(getattr(old, name) == getattr(row, name) for name in FIELDS))
        for old in self.versions[best.number]:
            for key in _keys(old):
                self.missing[key].pop(old.number, None)
        return best.number

    def _continues(self, row: Entry, old: Logged) -> bool:
        """Whether a row says all that an entry does, and is plainly that entry and not a replicate of it."""
        same_book = old.source in self.books
        # The open side of a bound is no empty cell, and a column may have been deleted from the book.
        held = {*_facts(old), *(DMAX_FIELDS if old.dmax_mm else ())}
        compared = held & self.given if same_book else held
        if any(getattr(old, name) != getattr(row, name) for name in compared) or old.is_melt != row.is_melt:
            return False
        if same_book or not self._remarks_agree(row, old):
            return same_book
        if _facts(row).keys() - held:
            return bool(old.source and row.sample and (old.date or old.source == self.name))
        return all(getattr(old, name) == getattr(row, name) for name in _REMARKS)

    def _repeats(self, row: Entry, old: Logged) -> bool:
        return _facts(old) == _facts(row) and self._remarks_agree(row, old)

    def _remarks_agree(self, row: Entry, old: Logged) -> bool:
        """Whether the notes, the operator and the unknown columns are alike wherever both have them."""
        theirs = {squash(header): text for header, text in old.extras.items()}
        pairs = [(getattr(row, name), getattr(old, name)) for name in _REMARKS]
        pairs += [
            (text, theirs.get(squash(name))) for name, text in row.extras.items() if name not in self.counters
        ]
        return all(_alike(ours, other) for ours, other in pairs if ours and other)


def _keys(old: Logged) -> list[tuple[Any, ...]]:
    return [(owner, old.process, old.date) for owner in (old.sample, old.source_composition) if owner]


def _facts(entry: Entry) -> dict[str, Any]:
    return {name: value for name in _FACTS if (value := getattr(entry, name)) is not None}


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
