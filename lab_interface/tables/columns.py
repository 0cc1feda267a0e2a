"""A table's columns: finding the header, and settling what each column holds."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count, product
from typing import Any

from db.fields import DMAX_FIELDS, SHAPE
from db.results import EXPORTED
from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.formula import trade_formula
from glasschem.limits import MAX_TABLE_ROWS
from glasschem.schema.items import Condition, Property
from glasschem.schema.numbers import ceiling_for, decimal_mark, number_readings, read_number, sides
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.spelling import Cell, as_text, plain, squash
from glasschem.schema.units import ALL_UNITS, unit_name
from glasschem.systems import MaterialSystem
from lab_interface.tables.dates import read_date
from lab_interface.tables.headers import (
    KEPT,
    Meaning,
    as_component,
    names_alloy,
    names_result,
    read_header,
    with_unit,
)
from lab_interface.tables.sheets import Rank, Sheet
from lab_interface.tables.text import guarded, has_no_value, is_blank, read_text
from lab_interface.tables.vocabulary import BASES, WORDS, YES_NO, as_word
from lab_interface.tables.workbook import TOO_LARGE

TEXT_FIELDS = ("sample", "specimen", "operator", "notes")
# The log's own numbering, which `Log.results()` shows, is no part of a result.
BOOKKEEPING = ("entry", "revision")
# A cell that is merged over several rows describes each of them. A result stays with the first.
_DESCRIBING = (*TEXT_FIELDS, "formula", "component", "basis", "date", *SHAPE, "casting_method", "crucible")


class NoHeader(GlassloopError):
    """The file holds no table of results."""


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

    def read(self, cell: Cell, system: MaterialSystem) -> dict[str, Any]:
        """The fields of an entry that one of this column's cells gives."""
        field = self.field or ""
        if self.is_text(system):
            return {} if is_blank(cell) else {field: read_text(cell)}
        if has_no_value(cell):
            return {}
        if self.item:
            return self._read_number(self.item, cell if isinstance(cell, float) else read_text(cell))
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


@dataclass(frozen=True)
class Layout:
    columns: list[Column]
    # The rows below the header by their number, each as wide as `columns`.
    body: dict[int, list[Cell]]
    # What is written above the header, or alone in a row below it.
    captions: str
    # For a text file: how many cells the header has, and how many each row had.
    separator: str | None
    width: int
    lengths: dict[int, int]
    # "export" or "results", for a table that a log wrote.
    kind: str | None = None

    def check_width(self, number: int) -> None:
        """Refuse a row whose cells may have slipped into the wrong columns."""
        sizes = f"it has {self.lengths[number]} cells, but the header has {self.width}."
        if self.separator == " " and self.lengths[number] != self.width:
            raise GlassloopError(f"{sizes} Spaces cannot show which is empty: separate with tabs or commas.")
        if self.separator and any(cell != "" for cell in self.body[number][self.width :]):
            raise GlassloopError(f"{sizes} Put a cell that holds {self.separator!r} in quotation marks.")


def read_layout(sheet: Sheet, name: str, system: MaterialSystem, rank: Rank) -> Layout:
    best, top = sheet.header(rank)
    if not best:
        raise NoHeader(_why_no_header(sheet, name, system))
    first = sheet.rows[top]
    headers = [as_text(cell) for cell in first]
    body = {number: row for number, row in enumerate(sheet.rows[top + 1 :], top + 2) if _is_data(row, first)}
    lengths = {number: len(row) for number, row in body.items()}
    last, others = lengths.get(len(sheet.rows), 0), list(lengths.values())[:-1]
    if sheet.ends_in_mid_line and others and 1 < last < min(len(first), *others):
        raise GlassloopError(
            f"{name} stops in the middle of row {len(sheet.rows)}, so it may have been cut short. "
            "If the row is whole, end it with a line break."
        )
    if len(body) > MAX_TABLE_ROWS:
        raise GlassloopError(f"{name} {TOO_LARGE}")
    width = max([len(first), *lengths.values()])
    body = {number: row + [""] * (width - len(row)) for number, row in body.items()}
    headers += [""] * (width - len(headers))
    if top + 2 in body and _is_units(body[top + 2], system):
        units = body.pop(top + 2)
        headers = [with_unit(text, unit, system) for text, unit in zip(headers, units, strict=True)]
    cells = [[row[index] for row in body.values() if not has_no_value(row[index])] for index in range(width)]
    columns = _columns(headers, _settle(headers, cells, system), cells)
    sheet.check_saved(top, {column.index for column in columns if column.field})
    _spread_merged(sheet, columns, body, system)
    kind = "export" if tuple(headers[: len(EXPORTED)]) == EXPORTED else None
    if set(headers).issuperset(BOOKKEEPING):
        kind = "results"
        columns = [column for column in columns if headers[column.index] not in BOOKKEEPING]
        # This is the log's own text, to be taken as it stands.
        for row, column in product(body.values(), columns):
            if column.is_text(system):
                row[column.index] = guarded(as_text(row[column.index]))
    alone = [row for row in body.values() if row.count("") == width - 1 and not is_formula(row[0], system)]
    captions = " ".join(as_text(cell) for row in [*sheet.rows[:top], *alone] for cell in row)
    return Layout(columns, body, captions, sheet.separator, len(first), lengths, kind)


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
    return KEPT + header if special or read_header(header, system) else header


def is_formula(cell: Cell, system: MaterialSystem) -> bool:
    """Whether a cell is a formula of several components, which an id such as S1 or B12 is not."""
    try:
        return len(system.parse(as_text(cell)).components) > 1
    except GlassloopError:
        return False


def is_whole_formula(cell: Cell, system: MaterialSystem) -> bool:
    """Whether it also states its unit or adds up to 100, which an id such as B1C2 does not."""
    text = plain(cell)
    return is_formula(text, system) and (
        "%" in text or abs(sum(system.read_amounts(text).values()) - 100) <= 1
    )


def _spread_merged(
    sheet: Sheet, columns: list[Column], body: dict[int, list[Cell]], system: MaterialSystem
) -> None:
    describing = {*_DESCRIBING, *(system.schema.conditions.keys() - SHARED.conditions.keys())}
    reached = {column.index: -1 for column in columns if column.field in describing}
    for start, end, index in sorted(sheet.merged):
        if start + 1 in body and start > reached.get(index, start):
            reached[index] = end
            for number in range(start + 2, min(end, len(sheet.rows)) + 2):
                if number in body:
                    body[number][index] = body[start + 1][index]


def _is_data(row: Sequence[Cell], header: Sequence[Cell]) -> bool:
    """Not an empty row, a ruled line, a comment or the header over again."""
    ruled = all(isinstance(cell, str) and not cell.strip("-=_:+` ") for cell in row)
    if ruled or row == header:
        return False
    return not re.match(r"# [^\W\d]", str(row[0])) or (len(row) >= len(header) and any(row[1:]))


def _is_units(row: Sequence[Cell], system: MaterialSystem) -> bool:
    units = [plain(cell).strip("()[]") for cell in row if not is_blank(cell)]
    known = ALL_UNITS.union(
        BASES, (unit_name(item.unit) for item in system.schema.items.values() if item.unit)
    )
    return bool(units) and all(unit_name(unit) in known or squash(unit) in BASES for unit in units)


def _settle(headers: list[str], cells: list[list[Cell]], system: MaterialSystem) -> list[Meaning | None]:
    """Each column's meaning, once the other columns and its own cells have had their say."""
    # The interval of a property that could not be predicted yet is empty.
    predicted = predicted_columns(
        [one for one, has in zip(headers, cells, strict=True) if has], system.schema
    )
    meanings = [None if header in predicted else read_header(header, system) for header in headers]
    meanings = _without_element_lists(meanings, cells, system)
    for index, meaning in enumerate(meanings):
        if meaning and meaning.field == "alloy":
            meanings[index] = _alloy_column(meaning, cells[index], meanings, system)
    if sum(1 for meaning in meanings if meaning and meaning.component) > 1:
        meanings = [
            _amount_column(header, has, system) or meaning
            for header, has, meaning in zip(headers, cells, meanings, strict=True)
        ]
    for header, meaning, has in zip(headers, meanings, cells, strict=True):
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
    components = sum(1 for meaning in meanings if meaning and meaning.component)
    if components < 2 or "formula" in taken:
        return [None if meaning and meaning.component else meaning for meaning in meanings]
    return meanings


def _without_element_lists(
    meanings: list[Meaning | None], cells: list[list[Cell]], system: MaterialSystem
) -> list[Meaning | None]:
    """Zr Cu Al names a system, and is no equiatomic alloy. Beside a column with amounts, nor is ZrCuAl."""
    naming = [index for index, one in enumerate(meanings) if one and one.field in ("formula", "alloy")]
    bare = [index for index in naming if mostly(cells[index], lambda cell: lists_components(cell, system))]
    has_amounts = sum(1 for one in meanings if one and one.component) > 1 or any(
        mostly(has, lambda cell: is_whole_formula(cell, system)) for has in cells if bare
    )
    lists = [
        index for index in bare if has_amounts or mostly(cells[index], lambda cell: not plain(cell).isalnum())
    ]
    return [None if index in lists else meaning for index, meaning in enumerate(meanings)]


def lists_components(cell: Cell, system: MaterialSystem) -> list[str]:
    """Those in a cell that has several, and no amounts."""
    text = plain(cell)[:200]
    names = re.findall(r"[A-Z][a-z]?" if text.isalpha() else r"[^\s,;/+'\"\[\]()-]+", text)
    return (
        names
        if len(names) > 1
        and {*names} <= {*system.components}
        and not (text.isalpha() and "".join(names) != text)
        else []
    )


def mostly(cells: Sequence[Cell], test: Callable[[Cell], object]) -> bool:
    """Of a column's first cells."""
    return sum(bool(test(cell)) for cell in cells[:50]) > 0.8 * len(cells[:50])


def _amount_column(header: str, cells: list[Cell], system: MaterialSystem) -> Meaning | None:
    """Among the columns of elements, a bare Tm or Tl with nothing over 100 in it is thulium or thallium."""
    meaning = as_component(header, system) if header in system.components else None
    return (
        meaning
        if meaning and cells and all(max(number_readings(plain(cell))[-1:] or [0]) <= 100 for cell in cells)
        else None
    )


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
    if column.item and column.field not in ("diameter_mm", "dmax_mm") and not column.unit:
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


def _columns(headers: list[str], meanings: list[Meaning | None], cells: list[list[Cell]]) -> list[Column]:
    columns, used = [], set()
    for index, (header, meaning) in enumerate(zip(headers, meanings, strict=True)):
        if meaning:
            mark = decimal_mark(cells[index]) if meaning.item and not meaning.item.ceiling else None
            columns.append(
                Column(index, header, meaning.field, meaning.unit, meaning.component, meaning.item, mark)
            )
            continue
        name = read_text(header.removeprefix(KEPT)).strip() or f"column {index + 1}"
        names = (name if repeat == 1 else f"{name} ({repeat})" for repeat in count(1))
        columns.append(Column(index, next(name for name in names if name not in used)))
        used.add(columns[-1].header)
    return columns


def _why_no_header(sheet: Sheet, name: str, system: MaterialSystem) -> str:
    lines = [", ".join(as_text(cell)[:500] for cell in row if cell != "") for row in sheet.rows[:10]]
    if not any(lines):
        return f"{name} is empty, or has no header in its first rows."
    words = (word.strip(' "') for line in lines for word in re.split(r"[,;|]", line))
    fields = [meaning.field for word in words if (meaning := read_header(word, system))]
    alloy = f"the {system.noun} (formula, sample, or a column for each {system.component_noun})"
    result = f"a result ({', '.join(('structure', *system.properties))}, ...)"
    if names_alloy(fields) == names_result(fields):
        lack = f"no header row that names {alloy} and {result}"
    else:
        lack = f"no column for {result if names_alloy(fields) else alloy}"
    lack += ". A property of your own counts once it is declared" * (
        names_alloy(fields) > names_result(fields)
    )
    return f"{name} has {lack}. It begins {shown(next(line for line in lines if line))}."
