"""One row, three ways: as it was last imported, as it is now, and as the log has it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from db.books import Cells
from db.entries import IMPORTER, Logged
from lab_interface.books.cells import (
    NAMING,
    SHAPE,
    Comparer,
    cells_of,
    is_remark,
    is_rounded,
    standing_cells,
)
from lab_interface.books.pairing import Pair
from lab_interface.tables.table import Table


@dataclass
class Merge:
    """What the log would take from a row. A cell that is None is emptied."""

    changes: Cells = field(default_factory=dict)
    # Those of them that have changed in the log as well.
    conflicts: list[str] = field(default_factory=list)
    # The row as the log has it, and as the book will be remembered to have it.
    ours: Cells = field(default_factory=dict)
    remembered: Cells = field(default_factory=dict)
    # Whether a person has yet to say what the row is.
    waits: bool = False


class Merger:
    def __init__(self, table: Table, comparer: Comparer, claimed: Collection[int]) -> None:
        """`claimed` are the entries that the table's rows are."""
        self._table, self._comparer, self._claimed = table, comparer, claimed
        self._ledger, self.of_a_specimen = comparer.ledger, comparer.of_a_specimen

    def siblings(self, entry: Logged) -> list[Logged]:
        """The other entries of its specimen that are no row of the table."""
        others = self._ledger.by_sample[entry.sample] if entry.specimen else ()
        return [one for one in others if one.specimen == entry.specimen and one.number not in self._claimed]

    def merge(self, pair: Pair, followed: bool) -> Merge:
        """Only a version of its own book can empty a cell, and deleting a column empties none."""
        held, theirs = pair.held, pair.row.cells
        emptied = self._emptied(pair) if followed else []
        differing = [
            name for name in theirs if not self._comparer.same(name, theirs[name], held.view.get(name))
        ]
        before = {
            name: cell for name, cell in held.cells.items() if followed and held.book and name not in emptied
        }
        merge = Merge(remembered=before | theirs)
        if not differing and not emptied:
            return merge
        for entry in [*reversed(self.siblings(held.entry))]:
            merge.ours |= {name: cell for name, cell in cells_of(entry).items() if name in self.of_a_specimen}
        merge.ours |= standing_cells(held.entry, self._ledger)
        if not (held.entry.process or "process" in held.cells or "specimen" in theirs):
            # It was only put with its sample's one specimen. If it has a shape now, that is its own.
            merge.ours = {name: cell for name, cell in merge.ours.items() if name not in SHAPE}
        for name in [*differing, *emptied]:
            self._merge_cell(pair, name, merge)
        return merge

    def _merge_cell(self, pair: Pair, name: str, merge: Merge) -> None:
        held, same = pair.held, self._comparer.same
        base, ours, theirs = held.view.get(name), merge.ours.get(name), pair.row.cells.get(name)
        is_first = held.days is not None and not self._table.is_export
        stated = held.book is not None and name in held.cells
        if same(name, ours, theirs) or (is_rounded(name, ours, theirs) and (is_first or base != ours)):
            return
        if name in NAMING and not stated and self._comparer.means(name, pair.row.cells[name], held):
            return
        if name == "notes":  # what people have noted in glassloop stays beside the book's words
            own = (ours or "").replace("" if is_first else base or "", "").strip("; ")
            if not (theirs and theirs in own):
                merge.changes[name] = "; ".join(filter(None, [own, theirs])) or None
            return
        replaced_by = self._replaced[held.entry.number].get((name, self._comparer.plain(name, theirs)))
        if not same(name, base, ours) and replaced_by and self._table.is_export:
            return  # the export is older than that correction
        merge.changes[name] = theirs
        is_voided = held.entry.void and held.entry.who != IMPORTER
        if is_voided and (is_remark(name) or name in NAMING or not (held.book and name in held.book.columns)):
            del merge.changes[name]
        elif (
            is_voided
            or not same(name, base, ours)
            or (theirs is not None and replaced_by not in (None, IMPORTER))
        ):
            merge.conflicts.append(name)

    def _emptied(self, pair: Pair) -> list[str]:
        held, theirs, table = pair.held, pair.row.cells, self._table
        had = held.book.columns if held.book else table.fields
        arrived = {name: cell for name, cell in theirs.items() if name not in had}
        read = {f"+{column.header}" for column in table.columns if column.field}
        return [
            name
            for name, cell in held.cells.items()
            if name not in theirs and name not in NAMING
            if name in table.fields
            or (name in table.implied and name not in had)
            # Its column has another header now.
            or name in read
            or any(_is_renamed(name, cell, *new) for new in arrived.items())
        ]

    @cached_property
    def _replaced(self) -> dict[int, dict[tuple[str, Any], str | None]]:
        """By entry: who replaced each cell that it has had."""
        replaced: dict[int, dict[tuple[str, Any], str | None]] = defaultdict(dict)
        for old, new in pairwise(self._ledger.versions):
            if old.number == new.number:
                for name, cell in cells_of(old).items() - cells_of(new).items():
                    replaced[old.number][name, self._comparer.plain(name, cell)] = new.who
        return replaced


def _is_renamed(old: str, cell: Any, new: str, new_cell: Any) -> bool:
    alike = (old.startswith("+") and new.startswith("+")) or isinstance(cell, float)
    return alike and cell == new_cell
