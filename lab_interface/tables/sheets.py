"""Any table, from a file, an upload or a DataFrame, as rows of cells."""

import csv
import datetime as dt
import io
import numbers
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.limits import MAX_TABLE_COLUMNS, MAX_TEXT_LENGTH
from glasschem.schema.spelling import Cell
from lab_interface.reading.files import OLD_WORKBOOK, ZIP, check_size, decode, open_archive, read_bytes
from lab_interface.tables.problems import listed
from lab_interface.tables.workbook import TOO_LARGE, read_workbook, within_limits

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = list[list[Cell]]
# How much a row looks like the header that is being sought, or some rows like the table; 0 for not at all.
Rank: TypeAlias = Callable[[Sequence[Cell]], int]
Fit: TypeAlias = Callable[[Rows], int]
# A sheet that fits this well is taken before any that do not.
SURE = 10_000

UNNAMED = "the DataFrame"
_SEPARATORS = "\t;,| "
_LINE_END = re.compile(r"[\r\n]")
_HEADER_WITHIN = 60


@dataclass(frozen=True)
class Upload:
    """A file's name and content."""

    name: str
    data: bytes


Source: TypeAlias = "str | os.PathLike[str] | Upload | pd.DataFrame"


class Merged(str):
    """An empty cell under one that is merged over it, and holds `value`."""

    value: Cell = ""


class Unsaved(str):
    """A formula whose value the workbook has not saved. It looks empty."""


@dataclass(frozen=True)
class Sheet:
    """`rows[i]` is row `i + 1`, as a spreadsheet would number it."""

    rows: Rows
    name: str = ""
    # Set for a text file, where a stray separator can shift cells into the wrong column.
    separator: str | None = None
    ends_in_mid_line: bool = False
    # Rows by what is to be said of them, and the workbook's other sheets that hold tables.
    remarks: dict[str, list[int]] = field(default_factory=dict)
    others: Sequence["Sheet"] = ()


def filled(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell != ""]


def best_row(rows: Rows, rank: Rank) -> tuple[int, int]:
    """The rank and index of the first of the rows that look most like a header."""
    ranks = [rank(row) for row in rows[:_HEADER_WITHIN]] or [0]
    return max(ranks), ranks.index(max(ranks))


def check_saved(rows: Iterable[tuple[int, Sequence[Cell]]]) -> None:
    """Refuse to take a formula for an empty cell, in some numbered rows."""
    if numbers := [number for number, row in rows if Unsaved in map(type, row)]:
        raise GlassloopError(
            f"Row {listed(numbers)} has a formula with no saved value. "
            "Open the workbook in Excel or LibreOffice, and save it again."
        )


def name_of(source: Source) -> str:
    if isinstance(source, Upload):
        return source.name
    return Path(source).name if isinstance(source, str | os.PathLike) else UNNAMED


def read_sheet(source: Source, fit: Fit, sheet: str | None = None, spaces: bool = True) -> Sheet:
    """The table in a source. `fit` picks a text file's separator, and the one sheet that holds a table."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike):
        source = Upload(name, read_bytes(Path(source)))
    if not isinstance(source, Upload):
        return _from_frame(source)
    check_size(len(source.data), name)
    if source.data.startswith(ZIP):
        open_archive(source.data, name).close()
    elif not source.data.startswith(OLD_WORKBOOK):
        return _from_text(decode(source.data, name).rstrip("\x1a"), name, fit, spaces)
    return _from_workbook(source, fit, sheet)


def _from_frame(frame: "pd.DataFrame") -> Sheet:
    if not hasattr(frame, "columns"):
        raise GlassloopError(f"A table must be a path or a DataFrame, not a {type(frame).__name__}.")
    if not within_limits(*frame.shape):
        raise GlassloopError(f"The DataFrame {TOO_LARGE}")
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    body = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return Sheet([[_cell(value) for value in row] for row in [list(frame.columns), *body]])


def _cell(value: object) -> Cell:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dt.date):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not abs(float(value)) < 1e15:
        return str(value)
    return float(value)


def _from_text(text: str, name: str, fit: Fit, spaces: bool) -> Sheet:
    def fit_with(separator: str) -> int:
        rows: Rows = []
        with suppress(csv.Error):
            for row in islice(_split(text[:500_000], separator), _HEADER_WITHIN):
                rows.append([cell.strip() for cell in row[:MAX_TABLE_COLUMNS]])
        return fit(rows)

    # Spaces also stand inside headers, so they separate columns only where nothing else does.
    separator = max(_SEPARATORS[:-1], key=fit_with)
    if spaces and not fit_with(separator) and fit_with(" "):
        separator = " "
    rows: Rows = []
    width = 0
    # A spreadsheet may write a million empty rows after the last one.
    end = _LINE_END.search(text, len(text.rstrip(f"{separator} \r\n")))
    try:
        for row in _split(text[: end.start()] if end else text, separator, strict=True):
            width = max(width, min(len(row), MAX_TABLE_COLUMNS))
            if not within_limits(len(rows) + 1, width) or any(row[MAX_TABLE_COLUMNS:]):
                raise GlassloopError(f"{name} {TOO_LARGE}")
            rows.append([cell.strip() for cell in row[:MAX_TABLE_COLUMNS]])
    except csv.Error as error:
        raise GlassloopError(
            f"Row {len(rows) + 1} of {name} has a quotation mark that is not closed, or a cell longer "
            f"than the limit of {MAX_TEXT_LENGTH:,} characters."
        ) from error
    return Sheet(rows, separator=separator, ends_in_mid_line=end is None)


def _split(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    """With `strict`, a quote that is never closed is an error: it would swallow every later row."""
    end = "\x00end"
    lines = io.StringIO(f"{text}\n{end}" if strict else text, newline="")
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True):
        if row == [end]:
            return
        if row and row[-1].endswith(end):
            raise csv.Error
        yield row


def _from_workbook(upload: Upload, fit: Fit, wanted: str | None) -> Sheet:
    found = read_workbook(upload.data, upload.name)
    asked = [one for one in found if one["name"].strip().lower() == (wanted or "").strip().lower()]
    if wanted is not None and not asked:
        names = ", ".join(shown(sheet["name"]) for sheet in found)
        raise Unsettled(f"{upload.name} has no sheet {shown(wanted)}. It has {names}.", "sheet")
    visible = [one for one in found if one["visible"] and one not in asked]
    for sheet in (one for one in asked or visible if one["rows"] is None):
        raise GlassloopError(f"The sheet {shown(sheet['name'])} of {upload.name} {TOO_LARGE}")
    sheets = [_marked(one) for one in visible if one["rows"]]
    fits = [fit(sheet.rows) for sheet in sheets]
    tables = [
        one for one, good in zip(sheets, fits, strict=True) if good >= (SURE if max(fits) >= SURE else 1)
    ]
    if asked:
        return replace(_marked(asked[0]), others=tables)
    if len(tables) > 1:
        names = ", ".join(shown(sheet.name) for sheet in tables)
        raise Unsettled(
            f"{upload.name} has tables on several sheets: {names}. Save one by itself, or give --sheet.",
            "sheet",
        )
    return max(tables or sheets or [Sheet([])], key=lambda sheet: len(sheet.rows))


def _marked(sheet: dict[str, Any]) -> Sheet:
    """What is struck out is emptied: the whole row, if that is its first cell. A filter hides good rows."""
    rows = [[_cell(value) for value in row] for row in sheet["rows"]]
    marks: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for kind, down, across in sorted(sheet["marks"], key=lambda mark: mark[1]):
        if kind == "unsaved" and across < MAX_TABLE_COLUMNS and within_limits(down, 1):
            rows += [[] for _ in range(len(rows), down + 1)]
            rows[down] += [""] * (across + 1 - len(rows[down]))
            rows[down][across] = Unsaved()
        elif down < len(rows) and across < len(rows[down]) and (kind != "struck" or rows[down][across] != ""):
            marks[kind].add((down, across))
    for down, across in sorted(marks["merged"]):
        above = rows[down - 1][across]
        rows[down][across] = covered = Merged()
        covered.value = getattr(above, "value", above)
        marks["struck"] |= {(down, across)} if (down - 1, across) in marks["struck"] else set()
    for down, across in sorted(marks["struck"]):
        if across < len(rows[down]):
            is_first = not any(cell != "" or isinstance(cell, Merged) for cell in rows[down][:across])
            rows[down] = [] if is_first else [*rows[down][:across], "", *rows[down][across + 1 :]]
    struck, hidden = (sorted({down + 1 for down, _ in marks[kind]}) for kind in ("struck", "hidden"))
    remarks = {
        "Rows that are struck out, and so left out": [n for n in struck if not rows[n - 1]],
        "Rows with a cell that is struck out, which is taken for empty": [n for n in struck if rows[n - 1]],
        "Rows that are hidden, and read all the same": [n for n in hidden if filled(rows[n - 1])],
    }
    return Sheet(rows, sheet["name"], remarks=remarks)
