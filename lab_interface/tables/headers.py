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
from lab_interface.tables.viscosity import viscosity_header
from lab_interface.tables.vocabulary import BASES, HEADERS, LOOSE_HEADERS

# An export puts this before an unknown column whose header would otherwise be taken for a known one.
KEPT = "other: "
IDENTITY = frozenset(["sample", "specimen", "formula", "alloy"])
_NOT_RESULTS = IDENTITY | {"component", "basis", "date", "operator", "notes", "confirmed"}
_AMOUNT = re.compile(r"(?:x[_ (]|% ?)?(\w+?)\)?(?:[ _,/(\[%]+(.*))?")
_AMOUNT_FIRST = re.compile(r"((?:at|wt|mol|mass)\.? ?%) ?(\w+)", re.I)
# An analysis gives all its iron as one oxide, such as FeOT.
_TOTAL_IRON = re.compile(
    r"(?i)^(?:t|σ|total )?(FeO|Fe2O3)(?:[ _]?(?:t|tot|total)| ?\((?:t|tot|total)\))?(?![a-z])"
)
_ADDED = re.compile(r"(?i)excess|extra(?![a-z])|add(?:ed|ition|itive)|dop(?:ed|ant|ing)|^\+")
# Beside a composition, a column of one of these is an analysis of its impurities.
_IMPURITIES = ("O", "N", "H", "C", "S", "H2O", "CO2")
# In a lab book these are a row number and temperatures, not nobelium, technetium and tennessine.
_NOT_ELEMENTS = ("No", "Tc", "Ts")
_WHICH_MELTING = (
    "could be the temperature at 10 Pa·s, the liquidus or the onset of melting in a DSC run. "
    "Call the column T2, liquidus or Tm."
)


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
    # A field that the header gives a value of, as the temperature in "log η at 1400 °C".
    also: tuple[str, float] | None = None
    # What the header leaves open, to follow its name in a sentence.
    question: str = ""


def read_header(cell: Cell, system: MaterialSystem) -> Meaning | None:
    if not isinstance(cell, str) or not 0 < len(cell) <= 80 or cell.startswith(KEPT):
        return None
    return _read(plain(cell), system)


def fields_in(cells: Sequence[Cell], system: MaterialSystem) -> list[str]:
    return [meaning.field for cell in cells if (meaning := read_header(cell, system))]


def is_of_results(cells: Sequence[Cell], system: MaterialSystem) -> bool:
    """Whether a row has a header for the alloy and one for a result."""
    fields = fields_in(cells, system)
    # Beside the composition, a column called Glass may say whether one was made.
    asks_glass = len(fields) > 1 and any(cell in ("glass", "Glass", "GLASS") for cell in cells)
    return names_alloy(fields) and (names_result(fields) or asks_glass)


def names_alloy(fields: Sequence[str]) -> bool:
    return bool(IDENTITY.intersection(fields)) or fields.count("component") > 1


def names_result(fields: Sequence[str]) -> bool:
    return not _NOT_RESULTS.issuperset(fields)


@lru_cache(maxsize=4096)
def _read(text: str, system: MaterialSystem) -> Meaning | None:
    if found := viscosity_header(text, system.schema):
        item = system.schema[found.field]
        return Meaning(found.field, found.unit, item=item, also=found.also, question=found.question)
    if system.schema.curve and any(cut.name == "meltingpoint" for cut in cuts(text)):
        return Meaning("tm_k", question=_WHICH_MELTING)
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
    # Copied from a PDF, Na2O is often Na 2 O.
    text = re.sub(r"(?<=\w) (?=\d\b|O\d?\b)", "", text)
    found = _AMOUNT.fullmatch(_TOTAL_IRON.sub(r"\1", text).replace("*", ""))
    if not found:
        return None
    name, unit = found[1], squash(found[2] or "").replace("nominal", "")
    if (unit and unit not in BASES) or name.capitalize() in _NOT_ELEMENTS or re.fullmatch("[a-z][A-Z]", name):
        return None
    try:
        name = system.component(name)
    except GlassloopError:
        # One that the system lacks must be refused by name, not dropped from the composition.
        if name not in SYMBOLS and not re.fullmatch(r"[A-Z][a-z]?\d?(?:[O0F]|Cl)\d?|F2|Cl2", name):
            return None
    return Meaning("component", BASES.get(unit), component=name)


def added_component(header: str, system: MaterialSystem) -> tuple[str, bool] | None:
    """What a header that is not read speaks of an amount of, and whether it says that this is added."""
    text, is_added = plain(header), bool(_ADDED.search(header))
    words = re.findall(r"[A-Za-z][A-Za-z\d]*", _ADDED.sub(" ", text))
    meanings = filter(None, (as_component(word, system) for word in words))
    named = [*{one.component or "" for one in meanings}.intersection(system.components).difference(SYMBOLS)]
    # An element's symbol, or an ion's, stands for much else. It must come first, and have its unit.
    if not named and (is_added or re.search(r"(?i)(?:at|wt|mol|mass)\.? ?%", text)):
        named = [symbol for word in words[:1] if (symbol := word.rstrip("123456")) in SYMBOLS]
    if len(named) != 1 or header.startswith(KEPT) or "ppm" in text:
        return None
    return (named[0], is_added) if is_added or named[0] not in _IMPURITIES else None
