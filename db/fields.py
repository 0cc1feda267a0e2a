"""The fields of an entry that have columns of their own in the log, by what they are about."""

import re
import unicodedata

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TEXT_LENGTH
from glasschem.schema.numbers import Bound
from glasschem.schema.schema import SHARED

MAX_ID_LENGTH = 100

CHOICES = {
    "process": tuple(SHARED.processes),
    "outcome": ("ok", "failed", "oxidised", "not_filled"),
    "structure": ("amorphous", "partial", "crystalline", "phase_separated"),
}
# In the order in which they come on heating.
TEMPERATURES = tuple(SHARED.measured_by("dsc"))
MELT_FIELDS = tuple(SHARED.noted_at("melt"))
DSC_FIELDS = (*TEMPERATURES, *SHARED.noted_at("dsc"))
# A stated Dmax, by the names that the log's format gives it. Evidence calls them its `bounds`.
DMAX_FIELDS = ("dmax_low_mm", "dmax_high_mm")
# What a specimen is, which only the entry that made it says.
SHAPE = ("process", *filter(None, map(SHARED.size_of, SHARED.processes)))
# All that a process's form asks for.
MAKING = tuple(dict.fromkeys(column for process in SHARED.processes for column in SHARED.of_process(process)))
# The kinds of measurement, and the fields of which each fills at least one.
FINDINGS = {"xrd": ("structure",), "dmax": DMAX_FIELDS, "dsc": TEMPERATURES, "edx": ("edx",)}
RESULT_FIELDS = ("structure", *DMAX_FIELDS, *TEMPERATURES)
# After its header, this names the cell that keeps a value such as 685 ± 2 as it was typed.
AS_WRITTEN = " as written"
# The cell of a confirmed entry that names its queried values, where a person stands by only those.
CONFIRMED_ONLY = "confirmed only"

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def clean_text(text: object, label: str, limit: int = MAX_TEXT_LENGTH) -> str:
    """Text that any file or terminal can hold: trimmed, with plain newlines and no control characters."""
    # The same words must be the same text, whichever system's spreadsheet saved them.
    uniform = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", str(text))).replace("\xa0", " ")
    cleaned = _CONTROL.sub("\ufffd", uniform.strip())
    if len(cleaned) > limit:
        raise GlassloopError(f"The {label} has {len(cleaned):,} characters; the limit is {limit:,}.")
    return cleaned


def clean_id(text: object, label: str) -> str:
    return clean_text(" ".join(str(text).split()), label, MAX_ID_LENGTH)


def dmax_text(low_mm: float | None, high_mm: float | None) -> str | None:
    """A stated Dmax as a table has it: 5, >5, <3 or 3-5."""
    if low_mm is None and high_mm is None:
        return None
    value = Bound.of(low_mm, high_mm)
    return str(value) if isinstance(value, Bound) else f"{value:.10g}"
