"""Rows and entries as cells, and how far two of them are alike."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from db import fields
from db.books import Book, Cells
from db.definitions import adopted
from db.entries import Entry, Logged
from db.fields import DMAX_FIELDS, TEMPERATURES
from db.ids import looks_given
from db.ledger import Ledger
from glasschem.composition import Composition
from glasschem.schema.numbers import could_be_equal
from glasschem.schema.schema import SHARED, Schema
from glasschem.systems import MaterialSystem
from lab_interface.tables.dates import date_readings
from lab_interface.tables.table import Table

IDS = ("sample", "specimen")
NAMING = (*IDS, "formula")
SHAPE = (*fields.SHAPE, "casting_method")
# The parts of an experiment's set-up. Any other cell is a finding or a remark.
_SETUP = dict.fromkeys(IDS, "id") | dict.fromkeys(SHAPE, "shape") | {"formula": "formula", "date": "date"}
_REMARKS = ("operator", "notes", "confirmed")
_TELLING = frozenset((*TEMPERATURES, "mass_in_g", "mass_out_g", "mass_loss_percent", "edx"))


def cells_of(entry: Entry) -> Cells:
    cells = dict(entry.filled)
    low_mm, high_mm = (cells.pop(name, None) for name in DMAX_FIELDS)
    if low_mm or high_mm:  # one cell, since the open side of a bound is no empty cell
        cells["dmax_mm"] = low_mm if low_mm == high_mm else f"{low_mm or ''}:{high_mm or ''}"
    del cells["extras"]
    if not entry.confirmed:
        del cells["confirmed"]
    return cells | {f"+{header}": text for header, text in entry.extras.items()}


def standing_cells(entry: Logged, ledger: Ledger) -> Cells:
    """An entry's cells, with the shape of its specimen whichever entry made that."""
    cells = cells_of(entry)
    made = ledger.specimens[entry.sample].get(entry.specimen or "")
    if made and made.process and not entry.process:
        cells |= made.shape
    return cells


def as_declared(book: Book, schema: Schema) -> Book:
    """A book whose unknown columns have been declared since, as the log's entries have taken them up."""
    if not schema.recorded.keys() - SHARED.items.keys():
        return book
    rows, columns = {}, set(book.columns)
    for number, cells in book.rows.items():
        found = adopted({name[1:]: cell for name, cell in cells.items() if name.startswith("+")}, schema)
        rows[number] = dict(found.values()) | {
            name: cell for name, cell in cells.items() if name[1:] not in found
        }
        columns.update(column for column, _ in found.values())
    return replace(book, rows=rows, columns=frozenset(columns))


def is_remark(name: str) -> bool:
    return name in _REMARKS or name.startswith("+")


def is_rounded(name: str, ours: Any, theirs: Any) -> bool:
    """Whether two temperatures differ only as an instrument's figure does from the one in a book."""
    return name in TEMPERATURES and None not in (ours, theirs) and abs(ours - theirs) < 1


@dataclass(eq=False)
class Row:
    """A row of the table that is being imported. `number` counts as a spreadsheet does."""

    number: int
    entry: Entry
    cells: Cells


def rows_of(table: Table, entries: Iterable[Entry]) -> list[Row]:
    return [
        Row(
            number,
            entry,
            {name: cell for name, cell in cells_of(entry).items() if name not in table.counters},
        )
        for number, entry in zip(table.entries, entries, strict=True)
    ]


@dataclass(eq=False)
class Held:
    """What a row could be: an entry, with the `cells` that a `book` last gave it or else the log's own."""

    entry: Logged
    cells: Cells
    book: Book | None = None
    # Its place in that book, or None if it has gone from it.
    place: int | None = None
    # For what was typed into forms: the first and the last day that the work can have been done on.
    days: tuple[str, str] | None = None
    # The cells, and the ids and the formula that the log supplied.
    view: Cells = field(init=False)

    def __post_init__(self) -> None:
        supplied = {name: value for name in NAMING if (value := getattr(self.entry, name))}
        self.view = supplied | self.cells


@dataclass
class Likeness:
    """How a row stands to what is held. A cell that is empty on either side is no difference."""

    # The parts of the set-up, and the findings, that differ.
    setup: set[str] = field(default_factory=set)
    findings: set[str] = field(default_factory=set)
    remarks: int = 0
    agreeing: set[str] = field(default_factory=set)
    # Whether they speak of the same kind of work, and how many cells only one of them has.
    comparable: bool = False
    unshared: int = 0
    # Whether they agree in something that a second experiment would hardly repeat to the digit.
    telling: bool = False

    @property
    def steps(self) -> int:
        """How many mends it takes to turn one into the other. All findings count as one."""
        return len(self.setup) + bool(self.findings)

    @property
    def anchored(self) -> bool:
        return not self.agreeing.isdisjoint(NAMING)


class Comparer:
    def __init__(self, ledger: Ledger, system: MaterialSystem) -> None:
        self.ledger, self.schema = ledger, system.schema
        own = self.schema.recorded.keys() - SHARED.items.keys()
        # A declared condition is part of the set-up, as a diameter is.
        self.setup = _SETUP | dict.fromkeys(own & self.schema.conditions.keys(), "shape")
        self._telling = _TELLING | (own - self.setup.keys())
        # A book has these in its rod's row. The log may have each in an entry of its own.
        self.of_a_specimen = {*SHAPE, "structure", *fields.DSC_FIELDS, "edx", *own}
        self.parse: Callable[[str], Composition] = cache(system.parse)
        self._key: Callable[[str], str] = cache(lambda formula: self.parse(formula).key)
        self.plain_cells: Callable[[Row | Held], Cells] = cache(self._plain_cells)
        self.labels: Callable[[Row | Held], set[str]] = cache(self._labels)

    def plain(self, name: str, cell: Any) -> Any:
        """A cell in the one spelling that can be looked up."""
        if cell is None or name not in NAMING:
            return cell
        return self._key(cell) if name == "formula" else cell.casefold()

    def _plain_cells(self, one: Row | Held) -> Cells:
        cells = one.view if isinstance(one, Held) else one.cells
        return cells | {name: self.plain(name, cells[name]) for name in NAMING if name in cells}

    def _labels(self, one: Row | Held) -> set[str]:
        """What names the alloy or the piece: its ids, old ones under their new, and its formula."""
        cells = self.plain_cells(one)
        found = {cells[name] for name in NAMING if name in cells}
        renamed = (
            self.ledger.named(name, cells[name]) for name in IDS if self.ledger.retired and name in cells
        )
        return found | {name.casefold() for name in renamed if name}

    def same(self, name: str, ours: Any, theirs: Any) -> bool:
        """Whether two cells differ only in how they are written."""
        if ours == theirs or ours is None or theirs is None:
            return ours == theirs
        if isinstance(ours, float) and isinstance(theirs, float):  # one may have been in another unit
            return math.isclose(ours, theirs, rel_tol=1e-5)
        if name == "formula":
            return self.parse(ours).same_as(self.parse(theirs))
        if name.startswith("+"):
            days = (set(date_readings(text).values()) for text in (ours, theirs))
            return (
                ours.casefold() == theirs.casefold()
                or could_be_equal(ours, theirs)
                or bool(set.intersection(*days))
            )
        return name in IDS and ours.casefold() == theirs.casefold()

    def means(self, name: str, cell: str, held: Held) -> bool:
        """Whether the log takes an id, or a formula, for that of the entry, though it has another now."""
        entry = held.entry
        if name == "formula":
            return any(self.parse(cell).same_as(old.composition) for old in self.ledger.recipes[entry.sample])
        specimen = self.ledger.named("specimen", cell)
        is_sample = name == "sample" and self.ledger.named("sample", cell) == entry.sample
        return is_sample or (specimen is not None and specimen == entry.specimen)

    def compare(self, row: Row, held: Held) -> Likeness:
        like, view = Likeness(), held.view
        for name, cell in row.cells.items():
            if name not in view:
                like.unshared += 1
                # A header may have been mended, as from Tg to Tx.
                if name in TEMPERATURES and any(
                    view.get(t) == cell for t in TEMPERATURES if t not in row.cells
                ):
                    like.agreeing.add(name)
                    like.comparable = True
                continue
            part = self.setup.get(name)
            agrees = cell == view[name] or self._agrees(name, cell, held)
            if agrees:
                like.agreeing.add(name)
            elif is_remark(name):
                like.remarks += 1
            elif part and not (part == "id" and self._is_first_id(name, cell, held)):
                like.setup.add(part)
            elif not part:
                like.findings.add(name)
            # Nearly any work can have gone well.
            is_work = part in (None, "shape") and not is_remark(name) and not (agrees and cell == "ok")
            like.comparable |= is_work
        like.comparable |= not like.unshared and "outcome" in like.agreeing and "process" not in view
        if like.setup >= {"id", "formula"} and ("date" in like.agreeing or self._is_known(row)):
            like.setup.remove("formula")  # a row that is moved to another sample takes its formula
        like.unshared += len(held.cells.keys() - row.cells.keys())
        like.telling = not like.agreeing.isdisjoint(self._telling)
        return like

    def _is_known(self, row: Row) -> bool:
        sample = self.ledger.named("sample", row.cells.get("sample", ""))
        return bool(sample and self.ledger.is_of(sample, self.parse(row.cells["formula"])))

    def _agrees(self, name: str, cell: Any, held: Held) -> bool:
        if self.same(name, cell, held.view[name]):
            return True
        if name in IDS or (name == "formula" and not held.book):
            return self.means(name, cell, held)
        if name == "date":
            return held.days is not None and held.days[0] <= cell <= held.days[1]
        return held.days is not None and is_rounded(name, cell, held.view[name])

    def _is_first_id(self, name: str, cell: str, held: Held) -> bool:
        """Whether the lab gives its own id to something that has had only the log's."""
        ours = looks_given(held.view[name]) and not (held.book and name in held.cells)
        return ours and not self.ledger.is_taken(cell) and not (looks_given(cell) and not held.book)
