"""Numbers and bounds with their units, in any usual spelling."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Self

from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.schema.spelling import Cell, as_text, plain
from glasschem.schema.units import TEMPERATURE, TIME, Conversion, conversions, swaps_prefix, unit_name

_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?:e[+-]?\d{1,3})?"
_NUMBER = re.compile(rf"[+-]?{_DIGITS}", re.ASCII | re.IGNORECASE)
_VALUE = re.compile(
    rf"(?P<about>~|≈|ca\.?|approx\.?)? ?[øφϕ⌀∅]? ?(?P<number>[+-]?{_DIGITS}) ?"
    rf"(?P<spread>(?:±|\+/?-) ?{_DIGITS})? ?(?:[x×*·] ?10(?:\^|(?=-))(?P<power>[+-]?\d\d?))? ?"
    rf"(?P<unit>[^\d ].*)?",
    re.ASCII,
)
# After a value: the mark of a footnote, a citation, or the error of its last digits.
_ANNOTATION = re.compile(r"(?<=\w) ?(?:[*†‡]+|\[[\d, -]+\]|\(\d+\))$")
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
# No solid expands by more than this in 1/K, and no expansion is measured to this in ppm/K.
_PER_KELVIN_BELOW = 3e-4
_BOUND = re.compile(r"(>=?|≥|⩾|at least|over|<=?|≤|⩽|under|below) ?(.+)")
_RANGE = re.compile(r"(.*?\d[a-z ]*?) ?(?:-|to|\.\.|~|…) ?(-?\.?\d.*)")
_LONGEST = 40


class NoNumber(GlassloopError):
    """A cell holds no number, or none in a unit that fits."""


class Bound(str):
    """A value that is known only to be `>5`, `<3` or `3-5`. It is that text, wherever it is written."""

    low: float | None
    high: float | None

    @classmethod
    def of(cls, low: float | None, high: float | None) -> Self | float:
        """Where the two are equal, that is a number."""
        if low is not None and low == high:
            return low
        if low is None or high is None:
            bound = cls(f"<{high:.10g}" if low is None else f">{low:.10g}")
        else:
            bound = cls(f"{low:.10g}{'-' if low >= 0 else ' to '}{high:.10g}")
        bound.low, bound.high = low, high
        return bound


def sides(value: Bound | float) -> tuple[float | None, float | None]:
    return (value.low, value.high) if isinstance(value, Bound) else (value, value)


# A long table has the same few hundred numbers over and over.
@lru_cache(maxsize=8192)
def read_number(cell: Cell, unit: str, given_in: str | None = None, ceiling: float | None = None) -> float:
    """A cell's value in `unit`. A unit in the cell decides over `given_in`, which is its column's.

    1,163 is a thousand and more only where that stays below the `ceiling`. With none, it must be asked.
    """
    units = conversions(unit)
    if isinstance(cell, float):
        readings = [cell]
    else:
        found = _VALUE.fullmatch(_bare(cell)) if len(cell) <= _LONGEST else None
        if not found or not (readings := number_readings(found["number"])):
            raise NoNumber(f"{shown(cell)} is not a number.")
        if found["unit"]:
            given_in = unit_name(re.sub("^/", "1/", found["unit"]))
            if given_in not in units or swaps_prefix(cell, unit):
                raise NoNumber(f"{shown(cell)} is not a number with a unit that fits this column.")
        if len(readings) > 1 and ceiling is None and "," in found["number"]:
            raise GlassloopError(
                f"{shown(cell)} could be {readings[0]:g} or {readings[1]:g}. Write one of those."
            )
        readings = [reading * 10.0 ** int(found["power"] or 0) for reading in readings]
    if "ppm/k" in units and 0 < abs(readings[-1]) < _PER_KELVIN_BELOW:
        given_in = "1/k"
    values = [converted(reading, units[given_in or _bare_unit(unit)]) for reading in readings]
    value = next((value for value in values if ceiling is not None and value <= ceiling), values[-1])
    if not abs(value) < 1e30:
        raise GlassloopError(f"{shown(cell)} is not a possible value.")
    return rounded(value)


def _bare(cell: str) -> str:
    """Without its annotation. A superscript is marked, or 10³ would be 103."""
    return _ANNOTATION.sub("", plain(_SUPERSCRIPT.sub(r"^\g<0>", cell.rstrip("ᵃᵇᶜᵈᵉᶠᵍʰ"))).lower())


def converted(value: float, conversion: Conversion) -> float:
    """With the fewest digits that convert back, so that 5 N is still 5 N after it has been in kgf."""
    scale, offset = conversion
    exact = value * scale + offset
    if scale == 1 or not math.isfinite(exact):
        return exact
    short = (float(f"{exact:.{digits}g}") for digits in range(1, 7))
    return next((each for each in short if rounded((each - offset) / scale) == rounded(value)), exact)


def rounded(value: float) -> float:
    """So that it is the same after a trip through a spreadsheet. Adding zero turns -0.0 into 0.0."""
    return (round(value, 6) if abs(value) >= 1e-3 else float(f"{value:.6g}")) + 0.0


def read_bounded(
    cell: Cell, unit: str, given_in: str | None = None, ceiling: float | None = None
) -> Bound | float:
    """As `read_number`, for a cell that may also be `>5`, `<3` or `3-5`."""

    def number(text: Cell, given_in: str | None = given_in) -> float:
        try:
            return read_number(text, unit, given_in, ceiling)
        except NoNumber:
            raise GlassloopError(f"{shown(cell)} is not a value such as 5, >5, <3 or 3-5.") from None

    text = _bare(as_text(cell))
    if swaps_prefix(as_text(cell), unit):
        raise NoNumber(f"{shown(cell)} is not a number with a unit that fits this column.")
    if re.match(r"\d{4}-\d\d-\d\d|\d+-[a-z]{3}$", text):
        raise GlassloopError(
            f"{shown(cell)} is a date: the spreadsheet has changed a range such as 3-5. Type it as '3 to 5'."
        )
    if isinstance(cell, str) and len(text) <= _LONGEST:
        if bound := _BOUND.fullmatch(text):
            return Bound.of(*(number(bound[2]), None)[:: 1 if bound[1][0] in ">≥⩾ao" else -1])
        if text.endswith("+"):
            return Bound.of(number(text[:-1]), None)
        if not (is_qualified(text) or re.search(r"[e^]-|[x×*·] ?10-", text)) and (
            span := _RANGE.fullmatch(text)
        ):
            last_unit = unit_name(re.sub(r"^[-\d.,]+", "", span[2]))
            first_unit = last_unit if last_unit and last_unit in conversions(unit) else given_in
            return Bound.of(number(span[1], first_unit), number(span[2]))
    return number(cell)


def is_qualified(cell: Cell) -> bool:
    """Whether a cell says more than its value, as `685 ± 2`, `468*` and `~5` do."""
    text = plain(cell).lower() if isinstance(cell, str) else ""
    return bool(re.search(r"±|\+/?-|^(?:~|≈|ca|approx)", text) or _ANNOTATION.search(text))


def number_readings(number: str) -> list[float]:
    """What digits can mean, the larger first: 1,163 is either 1163 or a little over one."""
    if len(number) > _LONGEST or not _NUMBER.fullmatch(number):
        return []
    number = re.sub(r"[ '’]", "", number)
    readings = []
    for group, point in (",.", ".,"):
        if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?:[{point}]\d*)?", number):
            readings.append(float(number.replace(group, "").replace(point, ".")))
    if number.count(",") + number.count(".") <= 1:
        readings.append(float(number.replace(",", ".")))
    return readings


def decimal_mark(cells: Sequence[Cell]) -> str | None:
    """From the cells that leave no doubt. Beside whole hundreds, the comma of 1,163 groups thousands."""
    texts = [cell for cell in cells[:500] if isinstance(cell, str) and len(number_readings(cell)) == 1]
    marks = {found[1] for text in texts if (found := re.search(r"([.,])\d*(?:e.*)?$", text))}
    hundreds = bool(texts) and all(re.fullmatch(r"\d{3,}", text) for text in texts)
    return marks.pop() if len(marks) == 1 else "." if hundreds else None


def ceiling_for(cell: Cell, mark: str | None) -> float | None:
    """The `ceiling` with which a cell is read by its column's decimal mark."""
    return None if mark is None else -math.inf if mark in str(cell) else math.inf


def could_be_equal(ours: str, theirs: str) -> bool:
    """Whether two texts are one number, shown to more or fewer decimals."""
    sides = []
    for text in (plain(ours), plain(theirs)):
        bare, scale = (text[:-1].strip(), 0.01) if text.endswith("%") else (text, 1)
        decimals = len(re.split(r"[.,]", f"{bare}.")[1])
        sides.append([(value * scale, scale * 10.0**-decimals) for value in number_readings(bare)])
    return any(abs(a - b) <= 0.51 * max(step_a, step_b) for (a, step_a), (b, step_b) in product(*sides))


def _bare_unit(unit: str) -> str:
    """What a number with no unit is in. Labs differ on temperatures and times, so those must be asked."""
    name = unit_name(unit)
    if name in TEMPERATURE:
        raise Unsettled(
            "the temperatures have no unit. Put (K) or (°C) in the header, "
            "or give --temperature-unit K or C.",
            "temperature_unit",
        )
    if name in TIME:
        raise GlassloopError("the time has no unit. Put (min) or (h) in the header.")
    return name
