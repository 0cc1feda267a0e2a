"""Finds the blocks of numbers in an instrument's text export, and the lines of text around them."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TABLE_COLUMNS, MAX_TEXT_LENGTH, MAX_TRACE_POINTS
from lab_interface.reading.files import decode, is_workbook
from lab_interface.tables.workbook import TOO_LARGE, read_workbook

MAX_TEXT_LINES = 20_000
MAX_TEXT_CHARACTERS = 2_000_000

_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,:' ]*+(?:[eE][+-]?\d+)?")
_MISSING = re.compile(r"|-+|[+-]?(?:nan|inf|infinity)|n/?a|null|none|#n/a|#[\w/]+[!?]", re.IGNORECASE)
_SPACED_DECIMAL_COMMAS = re.compile(r" *+(?:[\d,eE+-]++(?<=\d) ++)+[\d,eE+-]++ *")
_CLOCK = re.compile(r"(\d{1,4}):(\d\d):(\d\d(?:\.\d*)?)")
_MANGLED = re.compile(r"[+-]?\d{1,3}([.,])\d{3}(?:\1\d{3})+")
_HUNDREDS = re.compile(r"[+-]?\d{3}")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\ufeff": "", "\0": ""})
_TYPOGRAPHY |= {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms


@dataclass
class Block:
    """Consecutive rows of numbers, with their line numbers and the text lines just above them."""

    above: list[str]
    separator: str
    rows: list[str] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)

    @property
    def width(self) -> int:
        """The usual number of cells in a row."""
        return Counter(len(split(row, self.separator)) for row in self.rows[:50]).most_common(1)[0][0]


def export_text(data: bytes, name: str) -> str:
    """An export's text. A workbook's sheets follow one another, with tabs between their cells."""
    if not is_workbook(data, name):
        return decode(data, name)
    lines = []
    for sheet in read_workbook(data, name):
        if sheet["visible"] and sheet["rows"] is None:
            raise GlassloopError(f"{name} {TOO_LARGE}")
        for row in sheet["rows"] if sheet["visible"] else ():
            lines.append("\t".join(" ".join(str(cell).split()) for cell in row).rstrip("\t"))
    return "\n".join(lines)


def split(line: str, separator: str) -> list[str]:
    """The cells of a line. A space as the separator stands for any run of white space."""
    if '"' in line:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def _is_row(line: str, separator: str) -> bool:
    """Whether a line has two numbers or more, and more numbers than words."""
    cells = split(line, separator)
    numbers = sum(1 for cell in cells if _NUMBER.fullmatch(cell))
    if numbers == len(cells):
        return numbers > 1
    words = sum(1 for cell in cells if not _MISSING.fullmatch(cell)) - numbers
    return (numbers > words and (numbers > 1 or separator != " ")) and len(cells) > 1


def _separator(lines: list[str]) -> str:
    """The separator that makes most lines rows of numbers. A comma may be decimal, so it comes late."""
    sample = lines[:: max(1, len(lines) // 300)]

    counts = {separator: sum(_is_row(line, separator) for line in sample) for separator in ";\t|, "}
    counts[","] -= sum(1 for line in sample if _SPACED_DECIMAL_COMMAS.fullmatch(line))
    return next(separator for separator, n in counts.items() if n >= 0.8 * max(counts.values()))


def _lines(text: str, name: str) -> list[str]:
    if max(text.count("\n"), text.count("\r")) > 2 * (MAX_TRACE_POINTS + MAX_TEXT_LINES):
        raise _too_many_points(name)
    lines = text.translate(_TYPOGRAPHY).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if sum(map(bool, lines)) > MAX_TRACE_POINTS + MAX_TEXT_LINES:
        raise _too_many_points(name)
    longest = max(lines, key=len)
    if len(longest) > MAX_TEXT_LENGTH:
        raise GlassloopError(
            f"{name} has a line of {len(longest):,} characters; the limit is {MAX_TEXT_LENGTH:,}."
        )
    return lines


def _too_many_points(name: str) -> GlassloopError:
    return GlassloopError(f"{name} has more than the limit of {MAX_TRACE_POINTS:,} points.")


def find_blocks(text: str, name: str) -> tuple[list[Block], list[str]]:
    """Return a file's blocks of numbers, and all its other lines. Empty rows part nothing."""
    lines = _lines(text, name)
    separator = _separator(lines)
    starts_as_row = re.compile(rf"\s*[+-]?\d[\d.,eE+-]{{0,30}} {{0,30}}[{separator}]")
    blocks: list[Block] = []
    prose: list[str] = []
    n_claimed = n_characters = n_rows = 0
    for line_number, line in enumerate(lines, 1):
        if not line.strip(' \t,;|"\x1a'):
            continue
        within_block = bool(blocks) and n_claimed == len(prose)
        if not ((within_block and starts_as_row.match(line)) or _is_row(line, separator)):
            prose.append(line)
            n_characters += len(line)
            if len(prose) > MAX_TEXT_LINES or n_characters > MAX_TEXT_CHARACTERS:
                raise GlassloopError(
                    f"{name} is not an instrument's export: the text around its numbers passes the limit of "
                    f"{MAX_TEXT_LINES:,} lines or {MAX_TEXT_CHARACTERS:,} characters."
                )
            continue
        if not within_block:
            if (width := len(split(line, separator))) > MAX_TABLE_COLUMNS:
                raise GlassloopError(f"{name} has {width:,} columns; the limit is {MAX_TABLE_COLUMNS}.")
            blocks.append(Block(prose[n_claimed:], separator))
            n_claimed = len(prose)
        blocks[-1].rows.append(line)
        blocks[-1].line_numbers.append(line_number)
        n_rows += 1
    if n_rows > MAX_TRACE_POINTS:
        raise _too_many_points(name)
    return blocks, prose


def read_columns(block: Block, indices: list[int], name: str) -> dict[int, np.ndarray]:
    """Some columns of a block as numbers, NaN where a cell has none. A clock time gives seconds."""
    columns: dict[int, list[str]] = {index: [] for index in indices}
    for row in block.rows:
        cells = split(row, block.separator)
        for index, column in columns.items():
            column.append(cells[index] if index < len(cells) else "")
    numbers = {index: _numbers(cells, block.line_numbers, name) for index, cells in columns.items()}
    return {index: np.where(np.isinf(values), np.nan, values) for index, values in numbers.items()}


def _grouping_mark(cells: list[str]) -> str:
    """The mark, "." or ",", that cannot be the column's decimal one."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    last = Counter("." if cell.rfind(".") > cell.rfind(",") else "," for cell in marked)
    usual, other = (",", ".") if last[","] > last["."] else (".", ",")
    # Whole numbers that gain a mark just as they pass 999 have no decimals.
    whole = any(map(_HUNDREDS.fullmatch, cells)) and all(map(_THOUSANDS.fullmatch, marked))
    return usual if whole else other


def _numbers(cells: list[str], line_numbers: list[int], name: str) -> np.ndarray:
    grouping = _grouping_mark(cells)
    if not any(grouping in cell for cell in cells):
        with suppress(ValueError):  # the usual case, many times faster
            return np.array([float(cell.replace(",", ".") or "nan") for cell in cells])
    grouped = re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{grouping}' ]\d{{3}})+(?:(?!\{grouping})[.,]\d*)?")
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        if _MANGLED.fullmatch(cell):
            raise GlassloopError(
                f"{name}, line {line_numbers[row]}: '{cell[:40]}' has lost its decimal mark to thousands "
                "separators, as happens when a spreadsheet opens a file in another locale. The values "
                "cannot be recovered: export the file again from the instrument's software."
            )
        plain = (re.sub(f"[{grouping}' ]", "", cell) if grouped.fullmatch(cell) else cell).replace(",", ".")
        if clock := _CLOCK.fullmatch(plain):
            values[row] = 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3])
        else:
            with suppress(ValueError):
                values[row] = float(plain)
    return values
