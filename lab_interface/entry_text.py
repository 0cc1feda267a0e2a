"""Entries as people type them, and as they read them. Typed values are read as a table's cells are."""

from collections.abc import Mapping
from typing import Any

from db.entries import Entry, Logged
from db.fields import CHOICES, DMAX_FIELDS, QUANTITIES, ZERO_CELSIUS_K
from db.suggestions import Suggestion
from glasschem.errors import GlassloopError
from lab_interface.tables import vocabulary
from lab_interface.tables.dates import date_readings
from lab_interface.tables.problems import shown
from lab_interface.tables.quantities import read_bounds, read_quantity, unit_name

_MISHAPS = {"failed": "failed", "oxidised": "oxidised", "not_filled": "mould not filled"}


def read_fields(texts: Mapping[str, str | None]) -> dict[str, Any]:
    """Typed text as the fields of an entry, with `dmax_mm` for both its bounds. A blank is None."""
    values: dict[str, Any] = {}
    problems = []
    for name, text in texts.items():
        try:
            for field, value in _read_field(name, (text or "").strip()).items():
                if values.get(field) is None:
                    values[field] = value
                elif value not in (None, values[field]):
                    problems.append(f"The {field} is given as both {values[field]} and {value}.")
        except GlassloopError as error:
            problems.append(str(error))
    if problems:
        raise GlassloopError(" ".join(problems))
    return values


def _read_field(name: str, text: str) -> dict[str, Any]:
    if name == "dmax_mm":
        return dict(zip(DMAX_FIELDS, read_bounds(text, "mm") if text else (None, None), strict=True))
    if text and name in QUANTITIES:
        label, unit = QUANTITIES[name].label, QUANTITIES[name].unit
        try:
            return {name: read_quantity(text, vocabulary.QUANTITIES[name], unit_name(unit.replace("µ", "u")))}
        except GlassloopError:
            wanted = f" in {unit}{' or °C' * (unit == 'K')}" if unit else ""
            raise GlassloopError(f"{label} is {shown(text)}; it must be a number{wanted}.") from None
    if name == "date" and (days := sorted({day.isoformat() for day in date_readings(text).values()})):
        if len(days) > 1:
            raise GlassloopError(f"The date {shown(text)} could be {' or '.join(days)}. Type one of those.")
        return {name: days[0]}
    if text and name in CHOICES and "?" not in text:
        # A word may belong to a neighbouring field: a quench's outcome of "glass" is its structure.
        field, meaning = vocabulary.WORDS[name].get(vocabulary.squash(text), (name, text))
        return {field: meaning} | ({name: "ok"} if name == "outcome" != field else {})
    return {name: text or None}


def describe(entry: Entry) -> str:
    """What an entry says, in a line: "3 mm rod, amorphous, Tg 685 K"."""
    parts = [f"{entry.diameter_mm:g} mm rod" if entry.diameter_mm else None, entry.melt_method]
    parts.append(entry.casting_method and f"{entry.casting_method} cast")
    parts += [_MISHAPS.get(entry.outcome or ""), (entry.structure or "").replace("_", "-")]
    parts.append(entry.dmax_mm and f"Dmax {entry.dmax_mm} mm")
    values: dict[str, Any] = entry.values() | {
        "mass_loss_percent": entry.loss_percent and round(entry.loss_percent, 2)
    }
    for name, quantity in QUANTITIES.items():
        if values[name] is not None and name not in ("diameter_mm", *DMAX_FIELDS):
            label = quantity.label if len(quantity.label) == 2 else quantity.label.lower()
            said = f"{label} {quantity.show(values[name])}"
            if name == "melt_temperature_k":  # furnaces are set in °C, and no model would notice the slip
                said += f" ({values[name] - ZERO_CELSIUS_K:.0f} °C)"
            parts.append(said)
    parts += [entry.crucible and f"{entry.crucible} crucible", entry.edx and f"EDX {entry.edx}"]
    return ", ".join(filter(None, parts))


def headline(entry: Logged) -> str:
    """An entry in a line: "entry 7, cast of A-01-a (Zr50Cu40Al10): 3 mm rod, amorphous"."""
    subject = f"entry {entry.number}, {entry.kind} of {entry.specimen or entry.sample} ({entry.formula})"
    return ": ".join(filter(None, [subject, describe(entry)]))


def describe_suggestion(suggestion: Suggestion) -> str:
    found = describe(Logged(number=0, sample="", formula="", **suggestion.suggested)) or "nothing for sure"
    state = f"accepted as entry {suggestion.entry}" if suggestion.state == "accepted" else suggestion.state
    return f"File {suggestion.id}, {suggestion.file_name} ({state}), suggests: {found}."
