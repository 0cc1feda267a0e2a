"""One box of the settings form: how it is drawn, filled in and read, by its setting's JSON schema."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from glasschem.errors import GlassloopError, shown
from glasschem.schema.items import Item, Property
from glasschem.schema.numbers import read_number
from glasschem.schema.units import unit_name
from lab_interface.web.forms import Field, as_text

Definition = Mapping[str, Any]


@dataclass(frozen=True)
class Box:
    """`read` gives None for a setting that is to be left out."""

    field: Field
    read: Callable[[str], Any]
    write: Callable[[Any], str] = as_text


def box_for(name: str, definition: Definition, names: Mapping[str, str]) -> Box:
    """`names` has the words for some choices, and what fills the braces of titles and descriptions."""
    options = [each for each in definition.get("anyOf", [definition]) if each.get("type") != "null"]
    kind, choices = "either" if options[1:] else options[0]["type"], options[0].get("enum")
    label, hint = (definition.get(key, "").format_map(names) for key in ("title", "description"))
    if choices:
        blank = {"": "The default"} if definition.get("default") is None else {}
        listed = blank | {one: names.get(one, one) for one in choices}
        return Box(Field(name, label, choices=listed, hint=hint), lambda text: text or None)
    if kind == "boolean":
        return Box(Field(name, label, "tick", hint=hint), bool, lambda value: "1" * bool(value))
    if kind in ("array", "object"):
        read = numbers if options[0].get("items", {}).get("type") == "number" else words
        return Box(Field(name, label, hint=hint), read, listing)
    reader: Any = {"string": str, "either": number_or_word}.get(kind, number)
    return Box(Field(name, label, "number" if reader is number else "text", hint=hint), reader)


def number(text: str) -> float | None:
    if re.fullmatch(r"\d{1,15}", text):
        return int(text)
    return _whole(read_number(text, "")) if text else None


def number_or_word(text: str) -> float | str | None:
    return number(text) if re.fullmatch(r"[-+\d.,e]*\d|", text) else text


def numbers(text: str) -> list[float | None]:
    """A comma parts them, unless spaces or semicolons do that already."""
    if re.fullmatch(r"\d+,\d+", text):
        raise GlassloopError(
            f"{shown(text)} could be one number or two. Write {text.replace(',', '.')} or "
            f"{text.replace(',', ', ')}."
        )
    parts = re.split(r"\s*[;,]?\s+|;" if re.search(r"[\s;]", text) else ",", text)
    return [number(part) for part in (each.rstrip(",") for each in parts) if part]


def words(text: str) -> list[str]:
    return [word for word in map(str.strip, re.split(r";|,(?!\d)", text)) if word]


def listing(value: Any) -> str:
    return ", ".join(map(as_text, value)) if isinstance(value, list | dict) else as_text(value)


def value_text(value: float | None, item: Item | None) -> str:
    """In the unit that the item is shown in."""
    return "" if value is None else as_text(round(item.shown(value), 6) if item else value)


def read_value(text: str, item: Item | None) -> float | None:
    """In the item's own unit, from a text in the shown one, or with a unit of its own."""
    if not (text and item):
        return number(text)
    # A difference is the same in K and in °C.
    if item.is_temperature and isinstance(item, Property) and item.expression:
        return number(re.sub(r"(?i) ?(°? ?c|k)$", "", text))
    return _whole(read_number(text, item.unit, unit_name(item.shown_unit), item.ceiling))


def _whole(value: float) -> float:
    return int(value) if value.is_integer() and abs(value) < 1e15 else value
