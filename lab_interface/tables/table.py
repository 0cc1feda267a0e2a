"""A table once it has been read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from db.entries import Entry
from db.fields import AS_WRITTEN, DMAX_FIELDS, SHAPE
from glasschem.schema import viscosities
from lab_interface.tables.columns import Column
from lab_interface.tables.offers import Offer
from lab_interface.tables.problems import Problems
from lab_interface.tables.vocabulary import WORDS

_IMPLIES = dict.fromkeys((*SHAPE, "wheel_speed_m_s"), "process") | {"failed": "outcome"}


@dataclass(frozen=True)
class Table:
    """`entries` are keyed by row number. Rows with `problems` are left out of them."""

    name: str
    columns: list[Column]
    entries: dict[int, Entry]
    # Rows that hold no result yet, such as an alloy that is only planned, a footer or a total.
    skipped: list[int]
    problems: Problems
    # "export" or "results", for a table that a log wrote.
    kind: str | None = None
    # The fields that an option gave.
    optional: frozenset[str] = frozenset()
    # By row: its formula as it was written, and the earlier row whose piece it goes on about.
    written: dict[int, str] = field(default_factory=dict)
    same_piece: dict[int, int] = field(default_factory=dict)
    # An export's samples that have no entry, with their formulas.
    bare: dict[str, str] = field(default_factory=dict)
    # Rows by what is to be said of them.
    remarks: dict[str, list[int]] = field(default_factory=dict)
    offers: Sequence[Offer] = ()
    # What the workbook's other sheets hold.
    other_sheets: Sequence["Table"] = ()

    @property
    def is_export(self) -> bool:
        return self.kind is not None

    @cached_property
    def fields(self) -> frozenset[str]:
        """The cells that its columns are for. The name of an unknown column has a + before it."""
        names = {column.field or f"+{column.header}" for column in self.columns}
        names |= {f"+{column.header}{AS_WRITTEN}" for column in self.columns if column.item}
        names |= {"dmax_mm"} if names.intersection(DMAX_FIELDS) else set()
        names |= {*viscosities.COLUMNS} if any(column.also for column in self.columns) else set()
        return frozenset(names | self.optional) - self.counters

    @cached_property
    def implied(self) -> frozenset[str]:
        """The cells that its columns can fill besides, as `failed` under XRD is an outcome."""
        others = {other for name in self.fields & WORDS.keys() for other, _ in WORDS[name].values()}
        return frozenset({*others, *(other for name, other in _IMPLIES.items() if name in self.fields)})

    @cached_property
    def counters(self) -> frozenset[str]:
        """Unknown columns that only number the rows, and so change whenever the table is sorted."""
        rows = list(self.entries.values())
        return frozenset(
            f"+{header}"
            for header in (rows[0].extras if len(rows) > 1 else ())
            for start in (0, 1)
            if all(row.extras.get(header) == str(number) for number, row in enumerate(rows, start))
        )
