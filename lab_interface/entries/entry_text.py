"""Entries as people type them, and as they read them. Typed values are read as a table's cells are."""

from collections.abc import Mapping
from typing import Any

from db.entries import Entry, Logged
from db.fields import DMAX_FIELDS, SHAPE
from db.suggestions import Suggestion
from glasschem.display import ZERO_CELSIUS_K
from glasschem.errors import GlassloopError, shown
from glasschem.schema.numbers import NoNumber, sides
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.spelling import squash
from glasschem.systems import shown_formula
from lab_interface.tables import vocabulary
from lab_interface.tables.dates import date_readings

_MISHAPS = {"failed": "failed", "oxidised": "oxidised", "not_filled": "mould not filled"}


def read_fields(texts: Mapping[str, str | None], schema: Schema = SHARED) -> dict[str, Any]:
    """Typed text as the values for `Entry.of`, with `dmax_mm` for both its bounds. A blank is None."""
    values: dict[str, Any] = {}
    problems = []
    for name, text in texts.items():
        try:
            for field, value in _read_field(name, (text or "").strip(), schema).items():
                if values.get(field) is None:
                    values[field] = value
                elif value not in (None, values[field]):
                    problems.append(f"The {field} is given as both {values[field]} and {value}.")
        except GlassloopError as error:
            problems.append(str(error))
    if problems:
        raise GlassloopError(" ".join(problems))
    return values


def read_conditions(texts: Mapping[str, object], schema: Schema) -> dict[str, float | str]:
    """The conditions to predict at, each by its name or its column. A blank one is left out."""
    values = {}
    for name, text in texts.items():
        if (column := schema.column_of(name)) not in schema.influences:
            raise GlassloopError(
                f"{shown(name)} bears on no prediction. These do: {', '.join(schema.influences)}."
            )
        if (value := read_fields({column: str(text)}, schema).get(column)) is not None or str(text).strip():
            values[column] = schema[column].checked(text if value is None else value)
    return values


def _read_field(name: str, text: str, schema: Schema) -> dict[str, Any]:
    if name == "dmax_mm":
        return dict(
            zip(DMAX_FIELDS, sides(schema[name].read(text, "mm")) if text else (None, None), strict=True)
        )
    if text and name in schema and (item := schema[name]).is_number:
        try:
            return {name: item.read(text, item.typed_unit(text))}
        except NoNumber:
            wanted = f" in {item.unit}{' or °C' * (item.unit == 'K')}" if item.unit else ""
            raise GlassloopError(f"{item.label} is {shown(text)}; it must be a number{wanted}.") from None
    if name == "date" and (days := sorted({day.isoformat() for day in date_readings(text).values()})):
        if len(days) > 1:
            raise GlassloopError(f"The date {shown(text)} could be {' or '.join(days)}. Type one of those.")
        return {name: days[0]}
    if text and name in vocabulary.WORDS and "?" not in text:
        # A word may belong to a neighbouring field: a quench's outcome of "glass" is its structure.
        field, meaning = vocabulary.WORDS[name].get(squash(text), (name, text))
        return {field: meaning} | ({name: "ok"} if name == "outcome" != field else {})
    return {name: schema[name].read(text) if text and name in schema else text or None}


def describe(entry: Entry, schema: Schema) -> str:
    """What an entry says, in a line: "3 mm rod, amorphous, Tg 685 K"."""
    values: dict[str, Any] = dict(entry.filled) | {
        "mass_loss_percent": entry.loss_percent and round(entry.loss_percent, 2)
    }
    process, method = schema.processes.get(entry.process or ""), values.get("casting_method")
    parts: list[str | None] = [entry.melt_method, method and f"{method} cast"]
    if process and entry.size_mm:
        size = f"{entry.size_mm:g} mm"
        parts.insert(0, f"glass ends at {size}" if process.tapers else f"{size} {process.piece}")
    parts += [_MISHAPS.get(entry.outcome or ""), (entry.structure or "").replace("_", "-")]
    parts.append(entry.dmax_mm and f"Dmax {entry.dmax_mm} mm")
    said_otherwise = (*SHAPE, "melt_method", "casting_method", "crucible")
    for name, item in schema.items.items():
        if values.get(name) is not None and name not in said_otherwise:
            said = item.said(values[name])
            # Furnaces are set in °C, and no model would notice the slip.
            if name == "melt_temperature_k" and item.shown_unit == "K":
                said += f" ({values[name] - ZERO_CELSIUS_K:.0f} °C)"
            parts.append(said)
    parts += [
        entry.crucible and f"{entry.crucible} crucible",
        entry.edx and f"EDX {shown_formula(entry.edx)}",
    ]
    return ", ".join(filter(None, parts))


def describe_conditions(row: Mapping[str, Any], schema: Schema) -> str:
    """Those of a proposal or a prediction: "anneal 650 K, load 5 N"."""
    values = {name: row.get(name) for name in schema.conditions}
    return ", ".join(
        schema[name].said(value) for name, value in values.items() if value is not None and value == value
    )


def headline(entry: Logged, schema: Schema) -> str:
    """An entry in a line: "entry 7, cast of A-01-a (Zr50Cu40Al10): 3 mm rod, amorphous"."""
    subject = (
        f"entry {entry.number}, {entry.kind} of {entry.specimen or entry.sample} "
        f"({shown_formula(entry.formula)})"
    )
    return ": ".join(filter(None, [subject, describe(entry, schema)]))


def describe_suggestion(suggestion: Suggestion) -> str:
    found = (
        describe(Logged(number=0, sample="", formula="", **suggestion.suggested), SHARED)
        or "nothing for sure"
    )
    state = f"accepted as entry {suggestion.entry}" if suggestion.state == "accepted" else suggestion.state
    return f"File {suggestion.id}, {suggestion.file_name} ({state}), suggests: {found}."


def published_text(glass: Mapping[str, Any], schema: Schema) -> str:
    """A published glass's values, and who reported them."""
    values = [f"{schema[k].label} {schema[k].quantity(glass[k])}" for k in schema.predicted if k in glass]
    return ", ".join(values) + (f" ({glass['source']})" if "source" in glass else "")
