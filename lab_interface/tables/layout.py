"""A table's columns and rows, from any source. Lab books and literatures both begin here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

from db.fields import SHAPE
from db.results import EXPORTED
from glasschem.errors import GlassloopError, shown
from glasschem.limits import MAX_TABLE_ROWS
from glasschem.schema.schema import SHARED
from glasschem.schema.spelling import Cell, as_text
from glasschem.systems import ALLOY, OXIDE, MaterialSystem
from lab_interface.tables import shaping
from lab_interface.tables.columns import BOOKKEEPING, TEXT_FIELDS, Column, read_columns
from lab_interface.tables.headers import fields_in, is_of_results, names_alloy, names_result, read_header
from lab_interface.tables.sheets import (
    Merged,
    Rank,
    Rows,
    Sheet,
    Source,
    check_saved,
    filled,
    name_of,
    read_sheet,
)
from lab_interface.tables.text import guarded, has_no_value, is_ditto
from lab_interface.tables.workbook import TOO_LARGE

_OF_THE_PIECE = ("sample", "specimen", "formula", "component", *SHAPE)
# A cell that is merged over several rows describes each of them. A measured value stays with the first.
_DESCRIBING = (*TEXT_FIELDS, *_OF_THE_PIECE, "basis", "date", "casting_method", "crucible")


class NoHeader(GlassloopError):
    """The file holds no table of results."""


@dataclass(frozen=True)
class Layout:
    name: str
    system: MaterialSystem
    sheet: Sheet
    grid: shaping.Grid
    columns: list[Column]
    # The rows below the header by their number, each as wide as `columns`.
    body: dict[int, list[Cell]]
    # By row: the earlier row whose piece it goes on about.
    same_piece: dict[int, int]
    # "export" or "results", for a table that a log wrote.
    kind: str | None

    def check_width(self, number: int) -> None:
        """Refuse a row of a text file whose cells may have slipped into the wrong columns."""
        separator, row, width = self.sheet.separator, self.grid.body[number], len(self.grid.headers)
        sizes = f"it has {len(row)} cells, but the header has {width}."
        if separator == " " and len(row) != width:
            raise GlassloopError(f"{sizes} Spaces cannot show which is empty: separate with tabs or commas.")
        if separator and filled(row[width:]):
            raise GlassloopError(f"{sizes} Put a cell that holds {separator!r} in quotation marks.")


def read_layout(
    source: Source, system: MaterialSystem | None, sheet: str | None, needs_result: bool
) -> Layout:
    """With no `system`, the table says which it is of. Without `needs_result`, its results may be unknown."""
    systems = [system] if system else [ALLOY, OXIDE]
    found = read_sheet(source, lambda rows: max(shaping.fit(rows, one) for one in systems), sheet)
    return layout_of(found, name_of(source), system or system_in(found.rows), needs_result)


def system_in(rows: Rows) -> MaterialSystem:
    """Oxide glasses, if the first rows have a formula of one, or name several oxides."""
    cells = [cell for row in rows[:30] for cell in row[:60] if "o" in str(cell).lower()]
    meanings = filter(None, (read_header(cell, OXIDE) for cell in cells))
    named = {meaning.component for meaning in meanings}.intersection(OXIDE.components)
    return OXIDE if len(named) > 1 or any(shaping.is_formula(cell, OXIDE) for cell in cells) else ALLOY


def layout_of(
    sheet: Sheet, name: str, system: MaterialSystem, needs_result: bool, rank: Rank | None = None
) -> Layout:
    grid = shaping.shaped(sheet, system, rank or partial(shaping.rank, system=system))
    has_alloy = names_alloy(fields_in(grid.headers, system))
    if not (is_of_results(grid.headers, system) if needs_result else has_alloy):
        raise NoHeader(_why_no_header(sheet, grid.headers, name, system))
    _check_whole(sheet, grid, name)
    width = max([len(grid.headers), *map(len, grid.body.values())])
    body = {number: row + [""] * (width - len(row)) for number, row in grid.body.items()}
    headers = grid.headers + [""] * (width - len(grid.headers))
    kind = "results" if {*headers} >= {*BOOKKEEPING} else None
    kind = kind or ("export" if tuple(headers[: len(EXPORTED)]) == EXPORTED else None)
    for above, row in pairwise(body.values()) if kind is None else ():
        row[:] = [old if is_ditto(cell) else cell for old, cell in zip(above, row, strict=True)]
    cells = [[row[index] for row in body.values() if not has_no_value(row[index])] for index in range(width)]
    columns = read_columns(headers, cells, system)
    read = [column.index for column in columns if column.field]
    if sheet.name:
        rows = body.items() if grid.is_turned else enumerate(sheet.rows, 1)
        check_saved((n, [row[i] for i in read if i < len(row)]) for n, row in rows if n >= grid.start)
    same_piece = _spread_merged(columns, body, system) if sheet.name else {}
    if kind:
        _check_units(columns, name)
    if kind == "results":
        columns = [column for column in columns if headers[column.index] not in BOOKKEEPING]
        # This is the log's own text, to be taken as it stands.
        for row, column in product(body.values(), [one for one in columns if one.is_text(system)]):
            row[column.index] = guarded(as_text(row[column.index]))
    return Layout(name, system, sheet, grid, columns, body, same_piece, kind)


def _check_whole(sheet: Sheet, grid: shaping.Grid, name: str) -> None:
    if len(grid.body) > MAX_TABLE_ROWS:
        raise GlassloopError(f"{name} {TOO_LARGE}")
    lengths, last = list(map(len, grid.body.values())), len(grid.body.get(len(sheet.rows), ()))
    if sheet.ends_in_mid_line and lengths[:-1] and 1 < last < min(len(grid.headers), *lengths[:-1]):
        raise GlassloopError(
            f"{name} stops in the middle of row {len(sheet.rows)}, so it may have been cut short. "
            "If the row is whole, end it with a line break."
        )


def _spread_merged(
    columns: Sequence[Column], body: dict[int, list[Cell]], system: MaterialSystem
) -> dict[int, int]:
    """Rows under one diameter, with no structure of their own, are more measurements of one piece."""
    describing = {*_DESCRIBING, *(system.schema.conditions.keys() - SHARED.conditions.keys())}
    piece = [column.index for column in columns if column.field in _OF_THE_PIECE]
    same_piece: dict[int, int] = {}
    for (before, above), (number, row) in pairwise([(0, []), *body.items()]):
        merged = {column: cell for column in columns if isinstance(cell := row[column.index], Merged)}
        for column in (column for column in merged if column.field in describing):
            row[column.index] = merged[column].value
        is_same = (
            above and any(one.field in SHAPE for one in merged) and all(row[i] == above[i] for i in piece)
        )
        if is_same and not any(row[one.index] != "" for one in columns if one.field == "structure"):
            same_piece[number] = same_piece.get(before, before)
            continue
        for column in (column for column in merged if column.field in ("structure", "outcome")):
            row[column.index] = merged[column].value
    return same_piece


def _check_units(columns: Sequence[Column], name: str) -> None:
    """A log puts its unit in each header that it writes. One with none is of values that had none."""
    for one in columns:
        if one.item and one.item.unit and one.header == one.item.name:
            raise GlassloopError(
                f"In {name}, {shown(one.header)} has no unit, but here it is in {one.item.unit}. "
                "Put its unit after the header, in brackets."
            )


def _why_no_header(sheet: Sheet, headers: list[str], name: str, system: MaterialSystem) -> str:
    lines = [", ".join(as_text(cell)[:500] for cell in filled(row)) for row in sheet.rows[:10]]
    if not any(lines):
        return f"{name} is empty, or has no header in its first rows."
    words = [word.strip(' "') for line in lines for word in re.split(r"[,;|]", line)]
    fields = fields_in(headers, system) or fields_in(words, system)
    alloy = f"the {system.noun} (formula, sample, or a column for each {system.component_noun})"
    result = f"a result ({', '.join(('structure', *system.properties))}, ...)"
    if names_alloy(fields) == names_result(fields):
        lack = f"no header row that names {alloy} and {result}"
    elif names_alloy(fields):
        lack = f"no column for {result}. A property of your own counts once it is declared"
    else:
        lack = f"no column for {alloy}"
    return f"{name} has {lack}. It begins {shown(next(line for line in lines if line))}."
