"""Users' text in cells: what counts as empty, and keeping spreadsheets from running it as a formula."""

import re

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TEXT_LENGTH
from glasschem.schema.spelling import Cell, as_text

_NOTHING = frozenset(
    ["", "-", "--", "---", "–", "—", "/", "?", ".", "n/a", "#n/a", "n.a.", "n.d.", "null", "<na>", "\\n"]
)
# Empty in a column of values, but in a column of names they may be someone's initials.
_NO_VALUE = frozenset(
    ["na", "nan", "nat", "nd", "nm", "none", "n.m.", "not measured", "unknown", "tbd", "无"]
)
_DITTO = frozenset(
    ['"', "''", "〃", "“", "”", "„", "″", '-"-', "-〃-", "ditto", "dito", "do.", "idem", "同上"]
)
# Where a cell starts, or would start for a spreadsheet that splits at semicolons.
_FORMULA = r"(?=(?:'*[=+\-@\t\r]))"
_TO_GUARD = re.compile(rf"(?:^|(?<=;)){_FORMULA}")
_GUARD = re.compile(rf"(?:^|(?<=;))'{_FORMULA}")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?", re.ASCII)


def is_blank(cell: Cell) -> bool:
    """Whether a cell holds nothing, or a dash or the like that stands for nothing."""
    return isinstance(cell, str) and cell.lower() in _NOTHING


def has_no_value(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.lower() in _NOTHING or cell.lower() in _NO_VALUE)


def is_ditto(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lower() in _DITTO


def read_text(cell: Cell) -> str:
    """The text of a note, a name or an unknown column, undoing `guarded`."""
    text = as_text(cell)
    if len(text) > MAX_TEXT_LENGTH:
        raise GlassloopError(f"a cell has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}.")
    if text.startswith("'") and is_blank(text.lstrip("'")):
        return text[1:]
    return _GUARD.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def guarded(text: str) -> str:
    """Text for a CSV cell: an apostrophe goes before whatever would be run, or be read as empty."""
    text = text.strip()
    if text and is_blank(text.lstrip("'")):
        return f"'{text}"
    return text if _PLAIN_NUMBER.fullmatch(text) else _TO_GUARD.sub("'", text)


def guarded_for_workbook(text: str) -> str:
    """A workbook's cell is typed as text, so it needs an apostrophe only to be read back unchanged."""
    text = text.strip()
    return guarded(text) if is_blank(text) or read_text(text) != text else text
