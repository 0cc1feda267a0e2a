"""Numbers with their units, in any usual spelling."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

from glasschem.errors import GlassloopError
from lab_interface.tables.problems import Unsettled, shown
from lab_interface.tables.sheets import Cell
from lab_interface.tables.text import plain


@dataclass(frozen=True, eq=False)
class Quantity:
    """`units` maps each spelling to the scale and offset that give the log's unit."""

    units: Mapping[str, tuple[float, float]]
    # What a bare number is in, or None where labs differ and it must be asked.
    usual: str | None
    # 1,163 is a thousand and more only where that stays below this, in the log's unit.
    ceiling: float


def _scaled(**scales: float) -> dict[str, tuple[float, float]]:
    return {name.replace("_", "/"): (scale, 0) for name, scale in scales.items()}


_CELSIUS, _FAHRENHEIT = (1, 273.15), (5 / 9, 459.67 * 5 / 9)
_MM = _scaled(
    mm=1, cm=10, m=1000, um=1e-3, micron=1e-3, microns=1e-3, nm=1e-6, inch=25.4, 毫米=1, **{"in": 25.4}
)
TEMPERATURE = Quantity(
    _scaled(k=1, kelvin=1) | {"c": _CELSIUS, "celsius": _CELSIUS, "f": _FAHRENHEIT}, None, 5000
)
LENGTH_MM = Quantity(_MM, "mm", 200)
LENGTH_UM = Quantity({name: (scale * 1000, 0) for name, (scale, _) in _MM.items()}, "um", 999)
MASS_G = Quantity(_scaled(g=1, mg=1e-3, kg=1000), "g", 999)
SPEED_M_S = Quantity(_scaled(m_s=1), "m/s", 999)
RATE_K_MIN = Quantity(_scaled(k_min=1, c_min=1, k_s=60, c_s=60), "k/min", 999)
TIME_MIN = Quantity(_scaled(min=1, minutes=1, h=60, hr=60, hours=60, s=1 / 60), None, 6000)
PERCENT = Quantity({"%": (1, 0), "pct": (1, 0), "percent": (1, 0)}, "%", 100)
COUNT = Quantity(_scaled(x=1, times=1), "x", 999)

_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d[\d.,]*|[.,]\d+)(?:e[+-]?\d{1,3})?"
_NUMBER = re.compile(rf"[+-]?{_DIGITS}", re.ASCII | re.IGNORECASE)
_VALUE = re.compile(
    rf"(?P<about>~|≈|ca\.?|approx\.?)? ?[øφϕ⌀∅]? ?(?P<number>[+-]?{_DIGITS}) ?"
    rf"(?P<spread>(?:±|\+/?-) ?{_DIGITS})? ?(?P<unit>[^\d ].*)?",
    re.ASCII,
)
_BOUND = re.compile(r"(>=?|≥|⩾|at least|over|<=?|≤|⩽|under|below) ?(.+)")
_RANGE = re.compile(r"(.*?\d[a-z ]*?) ?(?:-|to|\.\.|~|…) ?(\.?\d.*)")
_LONGEST = 40


def unit_name(text: str) -> str:
    """One spelling for a unit: `°C`, `deg C` and `℃` are all `c`, and `K min⁻¹` is `k/min`."""
    text = re.sub(r"°|degrees?|deg\.?|(?<![a-z])o(?=c)", "", text.lower().replace("μ", "u"))
    text = re.sub(r"[ .·]?(min|s)\^?-1$", r"/\1", text).replace("_", "/").replace(" per ", "/")
    return text.replace(" ", "").strip("/.")


def read_quantity(cell: Cell, quantity: Quantity, unit: str | None) -> float:
    """A cell's value in the log's unit. A unit in the cell decides over `unit`, which is the column's."""
    if isinstance(cell, float):
        readings = [cell]
    else:
        found = _VALUE.fullmatch(plain(cell).lower()) if len(cell) <= _LONGEST else None
        if not found or not (readings := number_readings(found["number"])):
            raise GlassloopError(f"{shown(cell)} is not a number.")
        if found["unit"]:
            unit = unit_name(found["unit"])
            if unit not in quantity.units:
                raise GlassloopError(f"{shown(cell)} is not a number with a unit that fits this column.")
    scale, offset = quantity.units[unit or quantity.usual or _ask(quantity)]
    values = [reading * scale + offset for reading in readings]
    value = next((value for value in values if value <= quantity.ceiling), values[-1])
    if not abs(value) < 1e12:
        raise GlassloopError(f"{shown(cell)} is not a possible value.")
    return round(value, 6)


def is_qualified(cell: Cell) -> bool:
    """Whether a cell says more than its value, as `685 ± 2` and `~5` do."""
    return isinstance(cell, str) and bool(re.search(r"±|\+/?-|^(?:~|≈|ca|approx)", plain(cell).lower()))


def read_bounds(cell: Cell, unit: str | None) -> tuple[float | None, float | None]:
    """The least and the most that a diameter of `5`, `>5`, `<3` or `3-5` can be."""

    def millimetres(text: Cell, unit: str | None = unit) -> float:
        try:
            return read_quantity(text, LENGTH_MM, unit)
        except GlassloopError:
            raise GlassloopError(f"{shown(cell)} is not a diameter such as 5, >5, <3 or 3-5.") from None

    text = plain(cell).lower()
    if re.match(r"\d{4}-\d\d-\d\d|\d+-[a-z]{3}$", text):
        raise GlassloopError(
            f"{shown(cell)} is a date: the spreadsheet has changed a range such as 3-5. Type it as '3 to 5'."
        )
    if len(text) <= _LONGEST:
        if bound := _BOUND.fullmatch(text):
            value = millimetres(bound[2])
            return (value, None) if bound[1][0] in ">≥⩾ao" else (None, value)
        if text.endswith("+"):
            return millimetres(text[:-1]), None
        if not is_qualified(text) and "e-" not in text and (span := _RANGE.fullmatch(text)):
            last_unit = unit_name(re.sub(r"[\d.,]", "", span[2]))
            return millimetres(span[1], last_unit if last_unit in _MM else unit), millimetres(span[2])
    return (millimetres(cell),) * 2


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


def could_be_equal(ours: str, theirs: str) -> bool:
    """Whether two texts are one number, shown to more or fewer decimals."""
    sides = []
    for text in (plain(ours), plain(theirs)):
        bare, scale = (text[:-1].strip(), 0.01) if text.endswith("%") else (text, 1)
        decimals = len(re.split(r"[.,]", f"{bare}.")[1])
        sides.append([(value * scale, scale * 10.0**-decimals) for value in number_readings(bare)])
    return any(abs(a - b) <= 0.51 * max(step_a, step_b) for (a, step_a), (b, step_b) in product(*sides))


def _ask(quantity: Quantity) -> str:
    if quantity is TEMPERATURE:
        raise Unsettled(
            "the temperatures have no unit. Put (K) or (°C) in the header, "
            "or give --temperature-unit K or C.",
            "temperature_unit",
        )
    raise GlassloopError("the time has no unit. Put (min) or (h) in the header.")
