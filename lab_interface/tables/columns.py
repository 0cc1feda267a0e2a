"""A table's columns: what each holds, and how its cells are read."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from db.fields import DMAX_FIELDS
from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.formula import trade_formula
from glasschem.schema.items import Condition, Property
from glasschem.schema.numbers import ceiling_for, decimal_mark, number_readings, read_number, sides
from glasschem.schema.schema import Schema
from glasschem.schema.spelling import Cell, plain, squash
from glasschem.systems import MaterialSystem
from lab_interface.tables.dates import read_date
from lab_interface.tables.headers import KEPT, Meaning, added_component, as_component, read_header
from lab_interface.tables.shaping import is_formula
from lab_interface.tables.text import has_no_value, is_blank, read_text
from lab_interface.tables.vocabulary import WORDS, YES_NO, as_word

TEXT_FIELDS = ("sample", "specimen", "operator", "notes")
# The log's own numbering, which `Log.results()` shows, is no part of a result.
BOOKKEEPING = ("entry", "revision")


@dataclass(frozen=True)
class Column:
    """`field` is None for a column that is kept as it is, under its `header`."""

    index: int
    header: str
    field: str | None = None
    unit: str | None = None
    component: str | None = None
    # What a column of numbers holds, and the decimal mark that its cells show.
    item: Property | Condition | None = dataclasses.field(default=None, compare=False)
    mark: str | None = None
    # For one that is only kept: see `added_component`.
    added: tuple[str, bool] | None = None
    # A field that its header gives the value of.
    also: tuple[str, float] | None = None

    def read(self, cell: Cell, system: MaterialSystem) -> dict[str, Any]:
        """The fields of an entry that one of this column's cells gives."""
        field = self.field or ""
        if self.is_text(system):
            return {} if is_blank(cell) else {field: read_text(cell)}
        if has_no_value(cell):
            return {}
        if self.item:
            values = self._read_number(self.item, cell if isinstance(cell, float) else read_text(cell))
            return values | dict([self.also] if self.also else [])
        if field in system.schema and field not in WORDS:
            return {field: system.schema[field].checked(system.schema[field].read(cell))}
        if field == "date":
            return {field: read_date(cell, self.unit).isoformat()}
        if field in ("formula", "edx"):
            text = read_text(cell)
            if field == "edx":
                system.parse(text)
            return {field: text}
        return self._read_word(field, plain(cell))

    def is_text(self, system: MaterialSystem) -> bool:
        return self.field in TEXT_FIELDS or getattr(
            system.schema.conditions.get(self.field or ""), "text", False
        )

    def _read_number(self, item: Property | Condition, cell: Cell) -> dict[str, Any]:
        if self.field in DMAX_FIELDS:
            return {self.field: read_number(cell, item.unit, self.unit, item.ceiling)}
        value: Any = item.read(cell, self.unit, ceiling_for(cell, self.mark))
        return (
            dict(zip(DMAX_FIELDS, sides(value), strict=True))
            if self.field == "dmax_mm"
            else {item.column: value}
        )

    def _read_word(self, field: str, text: str) -> dict[str, Any]:
        word = as_word(text)
        if field in ("confirmed", "failed"):
            if word not in YES_NO:
                raise GlassloopError(f"{shown(text)} is neither yes nor no.")
            return {field: YES_NO[word]}
        if squash(self.header) in ("amorphous", "glass", "isamorphous", "isglass") and word in YES_NO:
            return {field: "amorphous" if YES_NO[word] else "crystalline"}
        # "amorphous?" is a doubt, and a doubt is not evidence.
        if word not in WORDS[field] or "?" in text:
            choices = dict.fromkeys(value for _, value in WORDS[field].values())
            raise GlassloopError(f"{shown(text)} is not one of {', '.join(choices)}.")
        return dict([WORDS[field][word]])


def predicted_columns(headers: Sequence[str], schema: Schema) -> set[str]:
    """Those that stand beside their own interval, as in a batch. The cells of any other are looked at."""
    found = set()
    for name, item in schema.properties.items():
        interval = item.interval
        # A table of results may give the bounds on Dmax too.
        if "p_bulk" in headers if name == "dmax_mm" else not set(interval).isdisjoint(headers):
            found |= {name, *interval}
    return found


def export_header(header: str, system: MaterialSystem) -> str:
    """The header under which an unknown column will come back as itself."""
    special = predicted_columns([header], system.schema) or header in BOOKKEEPING or header.startswith(KEPT)
    is_read = read_header(header, system) or added_component(header, system)
    return KEPT + header if special or is_read else header


def _settle(headers: list[str], cells: list[list[Cell]], system: MaterialSystem) -> list[Meaning | None]:
    """Each column's meaning, once the other columns and its own cells have had their say."""
    # The interval of a property that could not be predicted yet is empty.
    predicted = predicted_columns(
        [one for one, has in zip(headers, cells, strict=True) if has], system.schema
    )
    meanings = [None if header in predicted else read_header(header, system) for header in headers]
    for index, meaning in enumerate(meanings):
        if meaning and meaning.field == "alloy":
            meanings[index] = _alloy_column(meaning, cells[index], meanings, system)
    if sum(1 for meaning in meanings if meaning and meaning.component) > 1:
        meanings = [
            _amount_or_not(header, meaning, has[:500], system)
            for header, has, meaning in zip(headers, cells, meanings, strict=True)
        ]
    for header, meaning, has in zip(headers, meanings, cells, strict=True):
        if meaning and meaning.question and has:
            raise GlassloopError(f"The header {shown(header)} {meaning.question}")
        if meaning and meaning.unclear and has:
            raise GlassloopError(
                f"The header {shown(header)} has no unit, and this campaign has had more than one for it. "
                "Put the unit after it, in brackets."
            )
        if (
            meaning
            and meaning.qualified
            and has
            and all(m.qualified for m in meanings if m and m.field == meaning.field)
        ):
            raise GlassloopError(
                f"The header {shown(header)} looks like {meaning.field}, but not in a unit that fits. "
                f"Write a name and a unit, like 'Tg (°C)', or put '{KEPT}' before it to leave it unused."
            )
    meanings = [None if meaning and meaning.qualified else meaning for meaning in meanings]
    # A second column of remarks stays apart, so that adding one leaves the old rows as they were.
    notes = [index for index, meaning in enumerate(meanings) if meaning and meaning.field == "notes"]
    for index in sorted(notes, key=lambda index: squash(headers[index]) != "notes")[1:]:
        meanings[index] = None
    taken = {
        meaning.field
        for meaning, has in zip(meanings, cells, strict=True)
        if meaning and has and not meaning.loose
    }
    for index, meaning in enumerate(meanings):
        if meaning and meaning.loose:
            column = Column(index, headers[index], meaning.field, meaning.unit, item=meaning.item)
            if meaning.field in taken or not _mostly_reads(column, cells[index], system):
                meanings[index] = None
            elif cells[index]:
                taken.add(meaning.field)
    amounts = [one for one in meanings if one and one.component]
    by_weight = [one for one in amounts if one.unit == "wt"]
    # A paper may give each composition both ways.
    is_twice = {one.component for one in by_weight} == {one.component for one in amounts if one.unit != "wt"}
    unused = amounts if len(amounts) < 2 or "formula" in taken else by_weight * is_twice
    return [None if meaning in unused else meaning for meaning in meanings]


def _amount_or_not(
    header: str, meaning: Meaning | None, cells: list[Cell], system: MaterialSystem
) -> Meaning | None:
    """Among the columns of elements, Tm with nothing over 100 is thulium, and TA with more is no tantalum."""
    over = sum(max(number_readings(plain(cell))[-1:] or [0]) > 100 for cell in cells)
    if header in system.components:
        return (cells and not over and as_component(header, system)) or meaning
    is_miscased = meaning and meaning.component and len(header) == 2
    return None if is_miscased and 2 * over > len(cells) else meaning


def _alloy_column(
    meaning: Meaning, cells: list[Cell], others: list[Meaning | None], system: MaterialSystem
) -> Meaning:
    """A column called Alloy or Glass holds formulas, or names, or whether a glass was made."""
    fields = [other.field for other in others if other]
    answers = [word for cell in cells[:200] if (word := as_word(cell)) in YES_NO]
    # With no formulas beside it, the column may number the glasses 0, 1, 2, or name its only one N.
    plainly = len(answers) == len(cells[:200]) and len("".join(answers)) > 1
    if plainly or ("formula" in fields and 2 * len(answers) > len(cells[:200])):
        return Meaning("structure", loose=True)
    # Beside the composition, a trade name is what the sample is called.
    is_beside = "formula" in fields or fields.count("component") > 1
    if any(
        is_formula(cell, system) and not (is_beside and trade_formula(plain(cell))) for cell in cells[:50]
    ):
        return replace(meaning, field="formula", loose="formula" in fields)
    if "sample" in fields and "formula" not in fields and fields.count("component") < 2:
        return replace(meaning, field="formula", loose=False)
    return Meaning("sample", loose=True)


def _mostly_reads(column: Column, cells: list[Cell], system: MaterialSystem) -> bool:
    needs_unit = column.item and column.item.unit and column.field not in ("diameter_mm", "dmax_mm")
    if needs_unit and not column.unit:
        return False
    # Class A is more likely a grade than short for amorphous.
    if squash(column.header) == "class" and all(len(as_word(cell)) == 1 for cell in cells):
        return False
    unread = 0
    for cell in cells[:200]:
        try:
            column.read(cell, system)
        except GlassloopError as error:
            unread += not isinstance(error, Unsettled)
    return 2 * unread <= len(cells[:200])


def read_columns(headers: list[str], cells: list[list[Cell]], system: MaterialSystem) -> list[Column]:
    """`cells` are the filled ones of each column."""
    columns, used = [], set()
    for index, (header, meaning) in enumerate(zip(headers, _settle(headers, cells, system), strict=True)):
        if meaning:
            mark = decimal_mark(cells[index]) if meaning.item and not meaning.item.ceiling else None
            columns.append(
                Column(
                    index,
                    header,
                    meaning.field,
                    meaning.unit,
                    meaning.component,
                    meaning.item,
                    mark,
                    also=meaning.also,
                )
            )
            continue
        name = read_text(header.removeprefix(KEPT)).strip() or f"column {index + 1}"
        names = (name if repeat == 1 else f"{name} ({repeat})" for repeat in count(1))
        name = next(name for name in names if name not in used)
        columns.append(Column(index, name, added=added_component(header, system)))
        used.add(name)
    return columns
