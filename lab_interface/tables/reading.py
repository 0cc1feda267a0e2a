"""Tables that are not imported: lists of formulas, known results for a replay, and tables of features."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from db.log import Log
from glasschem.elements import SYMBOLS
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY, OXIDE, MaterialSystem, system_of
from lab_interface.tables.columns import is_formula, read_layout
from lab_interface.tables.headers import names_alloy, read_header
from lab_interface.tables.importing import add_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import Problems
from lab_interface.tables.quantities import number_readings
from lab_interface.tables.rows import RowReader, read_table
from lab_interface.tables.sheets import Cell, Source, name_of, read_sheet
from lab_interface.tables.text import as_text, has_no_value, is_blank, plain

if TYPE_CHECKING:
    import pandas as pd


def read_formulas(source: Source, system: MaterialSystem | None = None) -> list[str]:
    """The formulas in a table, or in a bare list with one on each line. With no system, either will do."""
    name, problems = name_of(source), Problems(name_of(source))
    systems = [system] if system else [ALLOY, OXIDE]
    sheet = read_sheet(source, lambda row: max(_rank_list(row, one) for one in systems), spaces=False)
    system = system or (OXIDE if any(_is_oxide(cell) for row in sheet.rows[:20] for cell in row) else ALLOY)
    rank = partial(_rank_list, system=system)
    formulas = []
    if sheet.header(rank)[0] > 1:
        layout = read_layout(sheet, name, system, rank)
        reader = RowReader(layout, system, TableOptions(), problems)
        for number, row in layout.body.items():
            with problems.at(number):
                formulas.append(reader.read_formula(number, row))
    else:
        for number, row in enumerate(sheet.rows, 1):
            text = next((as_text(cell) for cell in row if not is_blank(cell)), "#")
            if not text.startswith("#"):
                with problems.at(number):
                    (system if len(systems) == 1 else system_of(text)).parse(text)
                    formulas.append(text)
    problems.raise_any()
    if not any(formulas):
        raise GlassloopError(f"{name} holds no formulas. Write one on each line.")
    return [formula for formula in formulas if formula]


def read_results(
    source: Source, system: MaterialSystem, options: TableOptions | None = None
) -> "pd.DataFrame":
    """A table as `Log.results()` would give it. Impossible values are refused; unusual ones pass."""
    table = read_table(source, system, options or TableOptions())
    with tempfile.TemporaryDirectory() as folder, Log.create(Path(folder, "log.db"), system.name, "") as log:
        add_table(log, table, confirm=True)
        return log.results()


def read_grid(source: Source, sheet: str | None = None) -> "pd.DataFrame":
    """Any table under its own headers. A column of nothing but numbers and gaps is one of floats."""
    import pandas as pd

    found = read_sheet(source, _count_words, sheet)
    rank, top = found.header(_count_words)
    if not rank:
        raise GlassloopError(f"{name_of(source)} has no header row.")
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


def _is_oxide(cell: Cell) -> bool:
    """Whether a cell is an oxide glass, or the header of one oxide's column."""
    meaning = read_header(cell, OXIDE)
    return is_formula(cell, OXIDE) or bool(meaning and meaning.component and meaning.component not in SYMBOLS)


def _rank_list(row: Sequence[Cell], system: MaterialSystem) -> int:
    """More than 1 for a header that names the composition, and 1 for a row that starts with a formula."""
    fields = [meaning.field for cell in row if (meaning := read_header(cell, system))]
    if names_alloy(fields):
        return 1 + len(fields)
    return int(bool(row) and is_formula(row[0], system))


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
