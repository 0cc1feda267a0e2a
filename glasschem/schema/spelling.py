"""One spelling for text that people type in many."""

import re
import unicodedata

# A cell that a spreadsheet holds as a number stays one, so that its decimal mark is never in doubt.
Cell = str | float


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def plain(cell: Cell) -> str:
    """A cell in plain letters and signs on one line, for reading a value from."""
    text = unicodedata.normalize("NFKC", re.sub("[º˚]", "°", as_text(cell)))
    if not text.isascii():
        text = re.sub(r"[‐-―−]", "-", re.sub(r"[\u200b-\u200f\u2060\ufeff\xad]", "", text))
    return " ".join(text.split())


def squash(text: str) -> str:
    """Only the letters and digits, without case or accents: `T_g`, `T g` and `TG` are all `tg`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.casefold()))
