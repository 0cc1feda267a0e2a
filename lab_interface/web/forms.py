"""What each form asks for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from db.entries import Entry
from glasschem.display import UNITS, ZERO_CELSIUS_K, degrees
from glasschem.errors import GlassloopError
from glasschem.schema.items import Property
from glasschem.schema.numbers import read_number
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.units import unit_name
from glasschem.systems import MaterialSystem, system_of
from lab_interface.entries.entry_text import read_fields
from lab_interface.xrd.scan import ANODES


@dataclass(frozen=True)
class Field:
    """`kind` is text, number, date, lines, formula or tick; with `choices` (value: label) it is a list."""

    name: str
    label: str
    kind: str = "text"
    choices: Mapping[str, str] = field(default_factory=dict)
    hint: str = ""
    required: bool = False


def field_of(name: str, schema: Schema) -> Field:
    if name not in schema:
        return _FIELDS[name]
    item = schema[name]
    if choices := getattr(item, "choices", None):
        # The first way of melting is the usual one.
        blank = {} if name == "melt_method" else {"": "Not stated"}
        return Field(name, item.title(), choices=blank | {one: one[0].upper() + one[1:] for one in choices})
    if isinstance(item, Property) and item.takes_bounds:  # a tablet's number pad has no > or -
        return Field(
            name,
            item.title(),
            hint=re.sub(r"[.,]? ?[Ii]n K,? or like \d+C", "", item.hint).lstrip(".")
            or "A value, or a bound such as >5.",
        )
    return Field(
        name,
        item.title(),
        "number" if item.is_number else "text",
        hint="" if item.is_temperature else item.hint,
    )


_OUTCOMES = {"ok": "Went well", "failed": "Failed", "oxidised": "Oxidised", "not_filled": "Mould not filled"}
_STRUCTURES = {
    "amorphous": "Amorphous (glass)",
    "partial": "Partly crystalline",
    "crystalline": "Crystalline",
    "phase_separated": "Phase-separated",
}
_TAPERED = {"": "The glass ends within it", "amorphous": "Glass throughout", "crystalline": "Glass nowhere"}
_FIELDS = {
    item.name: item
    for item in (
        Field("outcome", "How it went", choices=_OUTCOMES, hint="A mishap counts neither for nor against."),
        Field("structure", "Structure", choices={"": "Not known yet"} | _STRUCTURES),
        Field("edx", "Composition found", hint="As a formula. End it with wt% if it is by weight."),
        Field("specimen", "Specimen id", hint="Leave empty to have one given."),
        Field("date", "Date", "date"),
        Field("operator", "Operator"),
        Field("notes", "Notes", "lines"),
    )
}
_SIGNED = ("date", "operator", "notes")
PROCESSES = {one.kind: name for name, one in SHARED.processes.items()}
SIGNATURE = (Field("who", "Your name", required=True), Field("why", "Reason", "lines", required=True))

_UNIT = Field("temperatures_in", "Temperatures in", choices={"K": "K", "C": "°C"})
_AS_FILE = {"": "As the file says"}
# Each label holds the word that the readers' messages use for the option.
READER_FIELDS = {
    "xrd": (
        Field("axis", "Axis", choices=_AS_FILE | {"2theta": "2θ", "q": "Q (1/Å)", "q_nm": "Q (1/nm)"}),
        Field("anode", "Anode", choices=_AS_FILE | {anode: anode for anode in ANODES}),
        Field("wavelength_angstrom", "Wavelength (Å)", "number"),
        Field("scan_number", "Scan", "number", hint="If the file holds several."),
    ),
    "dsc": (
        Field("unit", "Unit of temperature", choices=_AS_FILE | {"K": "K", "C": "°C", "F": "°F"}),
        Field("exo", "Exo direction", choices=_AS_FILE | {"up": "Up", "down": "Down"}),
        Field("heating_rate_k_min", "Rate of heating (K/min)", "number"),
        Field("segment", "Segment", "number", hint="If the file holds several."),
        Field("columns", "Columns", hint="Temperature and heat flow, such as 2 3."),
    ),
}


def kinds_for(system: MaterialSystem) -> list[str]:
    """The forms that a campaign offers, with the quickest process second. A quench is its own melt."""
    order = dict.fromkeys([system.processes[0], system.quickest, *system.processes])
    making = [system.schema.processes[name] for name in order]
    own = ["measurement"] * bool(system.schema.asked_for("measurement"))
    return [*["melt"] * (not making[0].melts), *(one.kind for one in making), "xrd", "dsc", *own, "edx"]


def _asked(kind: str, schema: Schema) -> list[str]:
    if kind in PROCESSES:
        return [*schema.asked_for(kind), "outcome", "structure", "specimen"]
    more = {"melt": ["outcome"], "xrd": ["structure"], "edx": ["edx"]}.get(kind, [])
    return [name for name in schema.asked_for(kind) if name != "mass_loss_percent"] + more


def record_fields(kind: str, specimens: Mapping[str, str], schema: Schema) -> list[Field]:
    """The form for a new entry. `specimens` describes those that a measurement could be of."""
    fields, process = (
        [field_of(name, schema) for name in _asked(kind, schema)],
        schema.processes.get(PROCESSES.get(kind, "")),
    )
    if not (process and process.moulded):
        fields = [_without(item, "not_filled") for item in fields]
    if process and not process.melts:
        fields = [_without(item, "phase_separated") for item in fields]
    if process and process.tapers:
        fields = [replace(item, choices=_TAPERED) if item.name == "structure" else item for item in fields]
    if kind in ("xrd", "edx"):
        fields = [replace(item, required=True) for item in fields]
    measured = specimen_field(specimens, required=kind != "edx") if not process and kind != "melt" else []
    return [*measured, *_with_choice_of_unit(fields, schema), *(_FIELDS[name] for name in _SIGNED)]


def _with_choice_of_unit(fields: Sequence[Field], schema: Schema) -> list[Field]:
    kelvin = [
        place for place, item in enumerate(fields) if item.name in schema and schema[item.name].unit == "K"
    ]
    fields = [
        replace(item, label=item.label.removesuffix(f" ({degrees()})")) if place in kelvin else item
        for place, item in enumerate(fields)
    ]
    return [*fields[: kelvin[-1] + 1], _UNIT, *fields[kelvin[-1] + 1 :]] if kelvin else fields


def usual_unit(kind: str) -> str:
    """Furnaces are set in °C, whatever unit the campaign shows."""
    return "C" if kind == "quench" or UNITS.get().celsius else "K"


def as_shown(values: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """To fill in boxes whose labels have their units."""
    return {
        name: round(schema[name].shown(value), 6) if name in schema and isinstance(value, float) else value
        for name, value in values.items()
    }


def with_degrees(texts: Mapping[str, str], schema: Schema, unit: str | None = None) -> dict[str, str]:
    """Each temperature that states no unit gets the form's: "K", "C", or by default the shown one."""
    suffix = {"K": "K", "C": "°C"}.get(unit or "", degrees())
    is_needed = "°C" in (suffix, degrees())
    bare = [
        name
        for name in texts
        if name in schema and schema[name].unit == "K" and re.search(r"[\d.,]$", texts[name])
    ]
    return {**texts, **{name: f"{texts[name]} {suffix}" for name in bare if is_needed}}


def proposed_values(proposal: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """What a proposal fills in. A temperature has its unit, so that it holds whichever the form is in."""
    values = {name: proposal.get(name) for name in schema.conditions} | {"diameter_mm": proposal["mould_mm"]}
    known = {name: value for name, value in values.items() if value is not None and value == value}
    return {
        name: schema[name].show(value) if schema[name].unit == "K" else value for name, value in known.items()
    }


def deciding_fields(kind: str, specimens: Mapping[str, str]) -> list[Field]:
    """The forms that record no result: composition, rename and cancel."""
    if kind == "rename":
        which = [Field("specimen", "Rename", choices={"": "The sample"} | dict(specimens))] * bool(specimens)
        return [
            *which,
            Field("new", "New id", required=True),
            SIGNATURE[0],
            replace(SIGNATURE[1], required=False),
        ]
    return [*[Field("formula", "Formula", required=True)] * (kind == "composition"), *SIGNATURE]


def accept_fields(kind: str, specimens: Mapping[str, str], schema: Schema) -> list[Field]:
    return [
        *specimen_field(specimens),
        *(field_of(name, schema) for name in (*_asked(kind, schema), *_SIGNED)),
    ]


def specimen_field(specimens: Mapping[str, str], required: bool = True) -> list[Field]:
    """A choice among a sample's specimens, never made for the person where there are several."""
    blank = {"": "Choose…"} if len(specimens) > 1 else {}
    choices = (blank if required else {"": "The ingot"}) | dict(specimens)
    return [Field("specimen", "Specimen", choices=choices, required=required)] if specimens else []


def correction_form(entry: Entry, schema: Schema) -> tuple[list[Field], dict[str, str]]:
    """The fields of the entry's kind and any others that it has, with their values as text.

    A temperature has its unit, so that it holds whichever the form is switched to.
    """
    unit = usual_unit(entry.kind)
    values = dict(entry.filled) | {"dmax_mm": entry.dmax_mm, _UNIT.name: unit}
    for name, value in entry.filled.items():
        if name in schema and schema[name].unit == "K":
            in_celsius = unit == "C" and not isinstance(value, str)
            values[name] = f"{value - ZERO_CELSIUS_K:.10g} °C" if in_celsius else f"{as_text(value)} K"
    filled = [
        name for name in (*schema.items, *_FIELDS) if values.get(name) is not None and name not in _SIGNED
    ]
    names = dict.fromkeys([*_asked(entry.kind, schema), *filled, *_SIGNED])
    fields = [field_of(name, schema) for name in names if name != "specimen"]
    fields = [
        replace(item, choices={"": "Not stated"} | dict(item.choices)) if item.choices else item
        for item in fields
    ]
    if not entry.process:
        fields.insert(
            0, Field("sample", "Specimen or sample", hint="Change it to move the entry.", required=True)
        )
    values["edx"] = entry.edx and system_of(entry.edx).with_unit(entry.edx)
    values["sample"] = entry.specimen or entry.sample
    fields = _with_choice_of_unit(fields, schema)
    return fields, as_texts({item.name: values.get(item.name) for item in fields})


def changed_fields(
    fields: Sequence[Field], before: Mapping[str, str], typed: Mapping[str, str]
) -> list[Field]:
    """A browser sends a note's line breaks in its own way, which is no change."""
    return [
        item
        for item in fields
        if item != _UNIT
        and typed.get(item.name, before[item.name]).splitlines() != before[item.name].splitlines()
    ]


def as_texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: as_text(value) for name, value in values.items()}


def as_text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(as_text, value))
    return f"{value:.12g}" if isinstance(value, float) else "" if value is None else str(value)


def read_form(fields: Sequence[Field], typed: Mapping[str, str], schema: Schema) -> dict[str, Any]:
    """What was typed in some fields, as the values of an entry."""
    texts = {item.name: typed.get(item.name, "").strip() for item in fields if item != _UNIT}
    if texts.get("edx"):
        system_of(texts["edx"]).check_unit(texts["edx"])
    return read_fields(with_degrees(texts, schema, typed.get(_UNIT.name)), schema)


def read_reader_options(kind: str, typed: Mapping[str, str]) -> dict[str, Any]:
    readers: dict[str, Callable[[str], Any]] = {
        "wavelength_angstrom": partial(read_decimal, unit="Å"),
        "heating_rate_k_min": partial(read_decimal, unit="K/min"),
        "scan_number": int,
        "segment": int,
        "columns": _read_pair,
    }
    options = {}
    for item in READER_FIELDS[kind]:
        if text := typed.get(item.name, "").strip():
            try:
                if item.choices and text not in item.choices:
                    raise ValueError(text)
                options[item.name] = readers.get(item.name, str)(text)
            except ValueError:
                raise GlassloopError(f"{item.label} cannot be '{text[:60]}'. {item.hint}".strip()) from None
    return options


def read_decimal(text: str, unit: str) -> float:
    """A number, with its unit or without."""
    return read_number(text, unit, unit_name(unit))


def _read_pair(text: str) -> tuple[int, int]:
    first, second = text.replace(",", " ").split()
    return int(first), int(second)


def _without(item: Field, choice: str) -> Field:
    return replace(item, choices={value: text for value, text in item.choices.items() if value != choice})
