"""What one header says: the field that its column holds, or the component, and the unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from glasschem.elements import SYMBOLS
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem
from lab_interface.tables.quantities import unit_name
from lab_interface.tables.sheets import Cell
from lab_interface.tables.text import is_blank, plain
from lab_interface.tables.vocabulary import BASES, HEADERS, LOOSE_HEADERS, QUANTITIES, squash

# An export puts this before an unknown column whose header would otherwise be taken for a known one.
KEPT = "other: "
IDENTITY = frozenset(["sample", "specimen", "formula", "alloy"])
_NOT_RESULTS = IDENTITY | {"component", "basis", "date", "operator", "notes", "confirmed"}
_AMOUNT = re.compile(r"(?:x[_ (]|% ?)?(\w+?)\)?(?:[ _,/(\[%]+(.*))?")
_AMOUNT_FIRST = re.compile(r"((?:at|wt|mol|mass)\.? ?%) ?(\w+)", re.I)
# In a lab book these are a row number and temperatures, not nobelium, technetium and tennessine.
_NOT_ELEMENTS = ("No", "Tc", "Ts")


@dataclass(frozen=True)
class Meaning:
    field: str
    # A quantity's unit; at, mol or wt for a composition; the order of a date.
    unit: str | None = None
    # The header alone does not prove it.
    loose: bool = False
    component: str | None = None
    # A quantity's name with something in brackets that is no unit of it, as in Tg (peak) or Diameter (kg).
    qualified: bool = False


def read_header(cell: Cell, system: MaterialSystem) -> Meaning | None:
    if not isinstance(cell, str) or not 0 < len(cell) <= 80 or cell.startswith(KEPT):
        return None
    return _read(plain(cell), system)


def rank_header(cells: Sequence[Cell], system: MaterialSystem) -> int:
    """How many headers a row has, if it has one for the alloy and one for a result."""
    fields = [meaning.field for cell in cells if (meaning := read_header(cell, system))]
    # Beside the composition, a column called Glass may say whether one was made.
    asks_glass = len(fields) > 1 and any(cell in ("glass", "Glass", "GLASS") for cell in cells)
    return len(fields) if names_alloy(fields) and (names_result(fields) or asks_glass) else 0


def with_unit(header: str, unit: Cell, system: MaterialSystem) -> str:
    """A header, and the unit that stands below it unless it states that already."""
    meaning, text = read_header(header, system), plain(unit).strip("()[]")
    stated = meaning and meaning.unit and meaning.unit in (unit_name(text), BASES.get(squash(text)))
    return header if stated or is_blank(unit) else f"{header} ({text})"


def names_alloy(fields: Sequence[str]) -> bool:
    return bool(IDENTITY.intersection(fields)) or fields.count("component") > 1


def names_result(fields: Sequence[str]) -> bool:
    return not _NOT_RESULTS.issuperset(fields)


@lru_cache(maxsize=4096)
def _read(text: str, system: MaterialSystem) -> Meaning | None:
    # Tl and Tm are temperatures unless a percent sign makes them thallium and thulium.
    return _as_field(text) or _as_component(text, system) or _as_qualified(text)


def _as_qualified(text: str) -> Meaning | None:
    found = re.fullmatch(r"(.+?) ?[(\[]([^(\[]*)[)\]]", text)
    inner = (_as_field(found[1]) or _as_qualified(found[1])) if found else None
    if not found or not inner or inner.loose or inner.field not in QUANTITIES:
        return None
    # tg_k (K) says its unit twice.
    return inner if inner.unit == unit_name(found[2]) else Meaning(inner.field, qualified=True)


def _as_field(text: str) -> Meaning | None:
    text = re.sub(
        r"\b(?:measured|meas\.|exp\.|experimental|dsc(?=.*t[gxml])|(?<=[ (,])dsc)",
        "",
        text.lower().replace("⌀", "ø"),
    )
    # A name ends where a word does, if it can: Dia (mm) is not Diam in metres.
    in_word = {cut: text[cut - 1 : cut + 1].isalnum() and cut < len(text) for cut in range(len(text), 0, -1)}
    for cut in sorted(in_word, key=in_word.__getitem__):
        name, rest = squash(text[:cut]), text[cut:]
        field = HEADERS.get(name) or LOOSE_HEADERS.get(name)
        if field is None:
            continue
        loose = name not in HEADERS
        if loose and in_word[cut]:
            continue
        unit = re.sub(r"^[ _,]*(?:in (?=\S))?", "", re.sub(r"[()\[\]{}]", " ", rest).strip())
        if field in QUANTITIES:
            if unit_name(unit) in QUANTITIES[field].units:
                return Meaning(field, unit_name(unit), loose)
            if not rest and not (text.endswith("%") and "%" not in QUANTITIES[field].units):
                return Meaning(field, None, loose)
        elif field in ("formula", "alloy"):
            if not rest or squash(unit) in BASES or squash(unit) == "nominal":
                return Meaning(field, BASES.get(squash(unit)), loose)
        elif not rest or re.fullmatch(r" ?[(\[].*[)\]]", rest):
            order = re.sub(r"(.)\1+", r"\1", squash(rest))
            return Meaning(field, order if order in ("dmy", "mdy", "ymd") else None, loose)
    return None


def _as_component(text: str, system: MaterialSystem) -> Meaning | None:
    if first := _AMOUNT_FIRST.fullmatch(text):
        text = f"{first[2]} {first[1]}"
    found = _AMOUNT.fullmatch(text)
    if not found:
        return None
    name, unit = found[1], squash(found[2] or "")
    if (unit and unit not in BASES) or name.capitalize() in _NOT_ELEMENTS:
        return None
    try:
        name = system.component(name)
    except GlassloopError:
        # One that the system lacks must be refused by name, not dropped from the composition.
        if name not in SYMBOLS and not re.fullmatch(r"[A-Z][a-z]?\d?[O0F]\d?", name):
            return None
    return Meaning("component", BASES.get(unit), component=name)
