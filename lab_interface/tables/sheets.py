"""Any table, from a file, an upload or a DataFrame, as rows of cells."""

import csv
import datetime as dt
import io
import numbers
import os
import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.limits import MAX_TABLE_COLUMNS, MAX_TEXT_LENGTH
from glasschem.schema.spelling import Cell
from lab_interface.files import OLD_WORKBOOK, ZIP, check_size, decode, open_archive, read_bytes
from lab_interface.tables.problems import listed
from lab_interface.tables.workbook import TOO_LARGE, read_workbook, within_limits

if TYPE_CHECKING:
    import pandas as pd

# How much a row looks like the header that is being sought; 0 for not at all.
Rank: TypeAlias = Callable[[Sequence[Cell]], int]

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


@dataclass(frozen=True)
class Sheet:
    """`rows[i]` is row `i + 1`, as a spreadsheet would number it."""

    rows: list[list[Cell]]
    name: str | None = None
    # Set for a text file, where a stray separator can shift cells into the wrong column.
    separator: str | None = None
    ends_in_mid_line: bool = False
    # The first and last row, and the column, of each cell that is merged downwards.
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    # The row and column of each formula that has no saved value.
    unsaved: list[tuple[int, int]] = field(default_factory=list)

    def check_saved(self, top: int = 0, columns: Container[int] = range(MAX_TABLE_COLUMNS)) -> None:
        """Refuse to take a formula for an empty cell, in the part of the sheet that is read."""
        if rows := sorted({down + 1 for down, across in self.unsaved if down >= top and across in columns}):
            raise GlassloopError(
                f"Row {listed(rows)} has a formula with no saved value. "
                "Open the workbook in Excel or LibreOffice, and save it again."
            )

    def header(self, rank: Rank) -> tuple[int, int]:
        """The rank and index of the first of the rows that look most like a header."""
        ranks = [rank(row) for row in self.rows[:_HEADER_WITHIN]] or [0]
        return max(ranks), ranks.index(max(ranks))


def name_of(source: Source) -> str:
    if isinstance(source, Upload):
        return source.name
    return Path(source).name if isinstance(source, str | os.PathLike) else UNNAMED


def read_sheet(source: Source, rank: Rank, sheet: str | None = None, spaces: bool = True) -> Sheet:
    """The table in a source. `rank` picks a text file's separator, and the one sheet that holds a table."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike):
        source = Upload(name, read_bytes(Path(source)))
    if not isinstance(source, Upload):
        return _from_frame(source)
    check_size(len(source.data), name)
    if source.data.startswith(ZIP):
        open_archive(source.data, name).close()
    elif not source.data.startswith(OLD_WORKBOOK):
        return _from_text(decode(source.data, name).rstrip("\x1a"), name, rank, spaces)
    return _from_workbook(source, rank, sheet)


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


def _from_text(text: str, name: str, rank: Rank, spaces: bool) -> Sheet:
    def fit(separator: str) -> int:
        best = 0
        with suppress(csv.Error):
            for row in islice(_split(text[:500_000], separator), _HEADER_WITHIN):
                best = max(best, rank([cell.strip() for cell in row[:MAX_TABLE_COLUMNS]]))
        return best

    # Spaces also stand inside headers, so they separate columns only where nothing else does.
    separator = max(_SEPARATORS[:-1], key=fit)
    if spaces and not fit(separator) and fit(" "):
        separator = " "
    rows: list[list[Cell]] = []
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


def _from_workbook(upload: Upload, rank: Rank, wanted: str | None) -> Sheet:
    found = read_workbook(upload.data, upload.name)
    names = ", ".join(shown(sheet["name"]) for sheet in found)
    if wanted is None:
        found = [sheet for sheet in found if sheet["visible"]]
    else:
        found = [sheet for sheet in found if sheet["name"].strip().lower() == wanted.strip().lower()]
        if not found:
            raise Unsettled(f"{upload.name} has no sheet {shown(wanted)}. It has {names}.", "sheet")
    sheets = []
    for sheet in found:
        if sheet["rows"] is None:
            raise GlassloopError(f"The sheet {shown(sheet['name'])} of {upload.name} {TOO_LARGE}")
        merged = [(top, bottom, left) for (top, left), (bottom, _) in sheet["merged"] if bottom > top]
        rows = [[_cell(value) for value in row] for row in sheet["rows"]]
        sheets.append(Sheet(rows, name=sheet["name"], merged=merged, unsaved=sheet["unsaved"]))
    tables = [sheet for sheet in sheets if sheet.header(rank)[0]]
    if len(tables) > 1:
        names = ", ".join(shown(sheet.name) for sheet in tables)
        raise Unsettled(
            f"{upload.name} has tables on several sheets: {names}. Save one by itself, or give --sheet.",
            "sheet",
        )
    return max(tables or sheets or [Sheet([])], key=lambda sheet: len(sheet.rows))
