"""Tables that are not imported: lists of formulas, and tables of features."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from glasschem.errors import GlassloopError
from glasschem.schema.numbers import number_readings
from glasschem.schema.spelling import Cell, as_text, plain
from glasschem.systems import ALLOY, OXIDE, MaterialSystem, system_of
from lab_interface.tables import shaping
from lab_interface.tables.headers import fields_in, names_alloy
from lab_interface.tables.layout import layout_of, system_in
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import Problems, without_options
from lab_interface.tables.rows import RowReader
from lab_interface.tables.shaping import is_formula, is_whole_formula
from lab_interface.tables.sheets import Rows, Sheet, Source, best_row, check_saved, name_of, read_sheet
from lab_interface.tables.text import has_no_value, is_blank

if TYPE_CHECKING:
    import pandas as pd


@without_options()
def read_formulas(source: Source, system: MaterialSystem | None = None) -> list[str]:
    """The formulas in a table, or in a bare list with one on each line. With no system, either will do."""
    name, problems = name_of(source), Problems(name_of(source))
    systems = [system] if system else [ALLOY, OXIDE]

    def fit(rows: Rows) -> int:
        return max(
            max(best_row(rows, partial(_rank_list, system=one))[0], shaping.rank_of_labels(rows, one))
            for one in systems
        )

    sheet = read_sheet(source, fit, spaces=False)
    system = system or system_in(sheet.rows)
    rank = partial(_rank_list, system=system)
    best, top = best_row(sheet.rows, rank)
    if fit(sheet.rows) > 1:
        reader = RowReader(layout_of(sheet, name, system, False, rank), TableOptions())
        formulas, problems = _headed(reader), reader.problems
    else:
        # With no header, the formulas are in the column of the first one.
        first = sheet.rows[top] if best else []
        column = next((index for index, cell in enumerate(first) if is_whole_formula(cell, system)), 0)
        formulas = _bare(sheet, column, system if len(systems) == 1 else None, problems)
    problems.raise_any()
    if not formulas:
        raise GlassloopError(f"{name} holds no formulas. Write one on each line.")
    return formulas


def formulas_given(given: Any, system: MaterialSystem) -> list[str]:
    """From a program: one formula or many, a table with a row for each, or the amounts of one by name."""
    import pandas as pd

    if isinstance(given, pd.Series) and pd.api.types.is_numeric_dtype(given):
        given = given.to_dict()
    # Any other dictionary, such as one of measured values, is read by its keys.
    if isinstance(given, Mapping) and not any(isinstance(one, Mapping | None) for one in given.values()):
        given = pd.DataFrame([given] if all(map(pd.api.types.is_scalar, given.values())) else given)
    if not isinstance(given, pd.DataFrame):
        return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    formulas = read_formulas(given, system) if len(given) else []
    if len(formulas) != len(given):
        raise GlassloopError(f"Only {len(formulas):,} of the table's {len(given):,} rows have a composition.")
    return formulas


def _headed(reader: RowReader) -> list[str]:
    formulas = []
    for number, row in reader.layout.body.items():
        with reader.problems.at(number):
            if formula := reader.read_formula(number, row):
                formulas.append(formula)
            elif not reader.has_formulas:
                raise GlassloopError("it has no formula that adds up to 100. Call the column 'formula'.")
    return formulas


def _bare(sheet: Sheet, column: int, system: MaterialSystem | None, problems: Problems) -> list[str]:
    check_saved(enumerate((row[column : column + 1] for row in sheet.rows), 1))
    formulas = []
    for number, row in enumerate(sheet.rows, 1):
        cells = [as_text(cell) for cell in row[column:] or row if not is_blank(cell)]
        if not cells or cells[0].startswith("#") or str(row[0]).startswith("# "):
            continue
        with problems.at(number):
            written_in = system or system_of(cells[0])
            # Two formulas side by side would read as one alloy, or lose the second.
            pieces = [piece for cell in cells for piece in re.split(r"[,;](?!\d{1,2}\b)|\s", cell)]
            if sum(is_whole_formula(piece, written_in) for piece in pieces) > 1:
                raise GlassloopError("it has several formulas. Write one on each line.")
            written_in.parse(cells[0])
            formulas.append(cells[0])
    return formulas


@without_options()
def read_grid(source: Source) -> "pd.DataFrame":
    """Any table under its own headers. A column of nothing but numbers and gaps is one of floats."""
    import pandas as pd

    found = read_sheet(source, lambda rows: best_row(rows, _count_words)[0])
    rank, top = best_row(found.rows, _count_words)
    if not rank:
        raise GlassloopError(f"{name_of(source)} has no header row.")
    check_saved(enumerate(found.rows[top:], top + 1))
    headers = [as_text(cell) for cell in found.rows[top]]
    rows = []
    for number, row in enumerate(found.rows[top + 1 :], top + 2):
        if any(cell != "" for cell in row[len(headers) :]):
            raise GlassloopError(f"Row {number} of {name_of(source)} has more cells than the header.")
        if any(cell != "" for cell in row):
            rows.append(row + [""] * (len(headers) - len(row)))
    columns = {header: _typed([row[index] for row in rows]) for index, header in enumerate(headers) if header}
    if len(columns) < sum(map(bool, headers)):
        twice = next(header for header in columns if headers.count(header) > 1)
        raise GlassloopError(f"{name_of(source)} has two columns called '{twice}'.")
    return pd.DataFrame(columns)


def _rank_list(row: Sequence[Cell], system: MaterialSystem) -> int:
    """More than 1 for a header that names the composition, and 1 for a row that has a formula."""
    fields = fields_in(row, system)
    if names_alloy(fields):
        return 1 + 2 * len(fields)
    return int(any(is_formula(cell, system) for cell in row[:3]))


def _count_words(row: Sequence[Cell]) -> int:
    return sum(isinstance(cell, str) and not has_no_value(cell) and not number_readings(cell) for cell in row)


def _typed(cells: list[Cell]) -> list[float] | list[str | None]:
    numbers = []
    for cell in cells:
        if isinstance(cell, float) or has_no_value(cell):
            numbers.append(cell if isinstance(cell, float) else float("nan"))
        elif readings := number_readings(plain(cell)):
            numbers.append(readings[-1])
        else:
            return [None if is_blank(cell) else as_text(cell) for cell in cells]
    return numbers
