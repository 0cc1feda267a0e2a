"""What one header says: the field that its column holds, or the component, and the unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from db.fields import DMAX_FIELDS
from glasschem.elements import SYMBOLS
from glasschem.errors import GlassloopError
from glasschem.schema.headers import Cut, cuts, match
from glasschem.schema.items import Condition, Property
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.spelling import Cell, plain, squash
from glasschem.schema.units import conversions, unit_name
from glasschem.systems import MaterialSystem
from lab_interface.tables.text import is_blank
from lab_interface.tables.vocabulary import BASES, HEADERS, LOOSE_HEADERS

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
    # What a column of numbers holds. It is `unclear` if that has had several units, and the header has none.
    item: Property | Condition | None = None
    unclear: bool = False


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


def rank_any(cells: Sequence[Cell], system: MaterialSystem) -> int:
    """As `rank_header`, for a table whose results may all be in columns that are not known yet."""
    fields = [meaning.field for cell in cells if (meaning := read_header(cell, system))]
    return len(fields) + bool(rank_header(cells, system)) if names_alloy(fields) else 0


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
    return _as_field(text, system.schema) or as_component(text, system) or _as_qualified(text, system.schema)


def _as_qualified(text: str, schema: Schema) -> Meaning | None:
    found = re.fullmatch(r"(.+?) ?[(\[]([^(\[]*)[)\]]", text)
    inner = (_as_field(found[1], schema) or _as_qualified(found[1], schema)) if found else None
    if not found or not inner or inner.loose or not inner.item:
        return None
    # tg_k (K) says its unit twice.
    return inner if inner.unit == unit_name(found[2]) else Meaning(inner.field, qualified=True)


def _as_field(text: str, schema: Schema) -> Meaning | None:
    for cut in cuts(text):
        meanings = filter(None, (_of_schema(cut, schema), _of_vocabulary(cut)))
        if meaning := min(meanings, key=lambda one: one.loose, default=None):
            return meaning
    return None


def _of_schema(cut: Cut, schema: Schema) -> Meaning | None:
    if not (found := match(cut, schema)):
        return None
    item = found.item if found.item.is_number else None
    return Meaning(found.item.column, found.unit, found.loose, item=item, unclear=found.unclear)


def _of_vocabulary(cut: Cut) -> Meaning | None:
    field, loose = HEADERS.get(cut.name) or LOOSE_HEADERS.get(cut.name), cut.name not in HEADERS
    if field is None or (loose and cut.in_word):
        return None
    if field in DMAX_FIELDS:
        item, unit = SHARED["dmax_mm"], unit_name(cut.unit)
        return (
            Meaning(field, unit or None, item=item)
            if not cut.rest or unit in conversions(item.unit)
            else None
        )
    if field in ("formula", "alloy"):
        fits = not cut.rest or squash(cut.unit) in (*BASES, "nominal")
        return Meaning(field, BASES.get(squash(cut.unit)), loose) if fits else None
    if cut.rest and not re.fullmatch(r" ?[(\[].*[)\]]", cut.rest):
        return None
    order = re.sub(r"(.)\1+", r"\1", squash(cut.rest))
    return Meaning(field, order if order in ("dmy", "mdy", "ymd") else None, loose)


def as_component(text: str, system: MaterialSystem) -> Meaning | None:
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
