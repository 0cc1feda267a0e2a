"""Headers of viscosity: the temperature at a viscosity, a viscosity at a temperature, or its logarithm."""

import re
from typing import NamedTuple

from glasschem.schema.headers import find
from glasschem.schema.items import AT, LOG_VISCOSITY, VISCOSITY
from glasschem.schema.numbers import read_number
from glasschem.schema.schema import Schema

_LOG = r"(?:log|lg) ?(?:10)? ?\(? ?(?:η|eta|visc\w*\.?)"
_LEVEL = re.compile(rf"{_LOG}[^=\d]*= ?(\d\d?(?:[.,]\d+)?)|(?:η|eta|visc\w*) ?= ?10\^(\d\d?(?:[.,]\d+)?)")
# The logarithm may stand in the unit, as in "Viscosity (log Pa·s)". Any other factor there is not read.
_LOG_UNIT, _FACTOR = re.compile(r"^(?:η|visc).*\b(?:log|lg)"), re.compile(r"\bln\b|[(\[×x] ?10[\^\d]* ?d?p")
_TEMPERATURE = re.compile(r"(\d{3,4}(?:\.\d+)?) ?(°? ?c|k)\b")
_DEGREES = re.compile(r"(?<![a-z])(c|k)\b")
_POISE, _PASCAL = re.compile(r"poise|(?<![a-z])(?:dpa|p\b)"), re.compile(r"(?<![a-z])pa")
_WHICH_UNIT = "does not say whether the viscosity is in Pa·s or in poise. Put one of those in it."


class Reading(NamedTuple):
    """What the cells hold, and the other field that the header gives; or else a `question`."""

    field: str
    unit: str | None = None
    also: tuple[str, float] | None = None
    question: str = ""


def viscosity_header(header: str, schema: Schema) -> Reading | None:
    """Nothing for any other header, nor for a plain viscosity with its unit."""
    if not schema.takes_viscosities:
        return None
    text = header.lower().replace("_", " ")
    is_log = re.search(_LOG, text) or _LOG_UNIT.search(text)
    level, at = _LEVEL.search(text), _TEMPERATURE.search(text)
    is_bare = (found := find(header, schema)) and found.item.column == VISCOSITY and not found.unit
    if not (is_log or level or is_bare or (at and re.match("η|visc", text))):
        return None
    in_poise = bool(_POISE.search(text))
    if in_poise == bool(_PASCAL.search(text)) or _FACTOR.search(text):
        return Reading(LOG_VISCOSITY, question=_WHICH_UNIT)
    if level:
        value = round(float((level[1] or level[2]).replace(",", ".")) - in_poise, 6)
        degrees = next(iter(_DEGREES.findall(text)), None)
        fixed = [name for name, own in schema.curve.items() if abs(own - value) < 0.051]
        return Reading(fixed[0], degrees) if fixed else Reading(AT, degrees, (LOG_VISCOSITY, value))
    unit = "log" * bool(is_log) + ("poise" if in_poise else "pas")
    also = (AT, read_number(at[0], "K")) if at else None
    return Reading(LOG_VISCOSITY if is_log else VISCOSITY, unit, also)
