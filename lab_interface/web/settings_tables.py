"""The settings that are tables in the form: aims, limits, ranges, additions, choices and declarations."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from agent.settings.declarations import KEYS, declaration, name_of
from agent.settings.sections import SPELLINGS, Limit, ObjectiveSettings
from agent.space.ranges import Range
from glasschem.errors import GlassloopError
from glasschem.schema.items import Condition, Item, Property
from glasschem.systems import MaterialSystem
from lab_interface.web import settings_boxes as boxes
from lab_interface.web.forms import Field, as_text

Row = Mapping[str, str]


@dataclass(frozen=True)
class Table:
    """Each row is one named entry of the setting at `path`."""

    path: tuple[str, ...]
    title: str
    hint: str
    system: MaterialSystem
    # What the button for another row says; and how many `columns` show before More is opened.
    adding: ClassVar[str]
    leading: ClassVar[int] = 4

    @property
    def columns(self) -> list[Field]:
        raise NotImplementedError

    def rows(self, value: Mapping[str, Any]) -> Iterator[Row]:
        return ({"name": name, **self.cells(name, entry)} for name, entry in value.items())

    def cells(self, name: str, entry: Any) -> Row:
        raise NotImplementedError

    def entry(self, row: Row) -> tuple[str, Any]:
        raise NotImplementedError

    def value(self, entries: Mapping[str, Any]) -> dict[str, Any]:
        return dict(entries)

    def _item(self, name: str) -> Item | None:
        """None for a component."""
        with suppress(GlassloopError):
            if name not in self.system.components:
                return self.system.schema[self.system.schema.column_of(name)]
        return None

    def _goals(self) -> Field:
        titles = {name: self.system.schema[name].title() for name in self.system.goals}
        return Field("name", "Property", choices={"": "None"} | titles)


class Aims(Table):
    adding = "Add an aim"
    _HOW = ("maximise", "minimise", "target")

    @property
    def columns(self) -> list[Field]:
        how = {name: ObjectiveSettings.model_fields[name].title or "" for name in self._HOW}
        return [self._goals(), Field("how", "Should be", choices=how), Field("value", "That value")]

    def rows(self, value: Mapping[str, Any]) -> Iterator[Row]:
        for key, names in value.items():
            if (how := SPELLINGS.get(key, key)) in self._HOW:
                for name in [names] if isinstance(names, str) else names:
                    target = names[name] if how == "target" else None
                    yield {"name": name, "how": how, "value": boxes.value_text(target, self._item(name))}

    def entry(self, row: Row) -> tuple[str, Any]:
        if row["how"] not in self._HOW or (row["how"] == "target") != bool(row["value"]):
            raise GlassloopError("“Close to a value” and “That value” go together. Give both, or neither.")
        return row["name"], (row["how"], boxes.read_value(row["value"], self._item(row["name"])))

    def value(self, entries: Mapping[str, Any]) -> dict[str, Any]:
        aims = {how: {name: one[1] for name, one in entries.items() if one[0] == how} for how in self._HOW}
        return {how: names if how == "target" else list(names) for how, names in aims.items() if names}


class Limits(Table):
    adding = "Add a limit"

    @property
    def columns(self) -> list[Field]:
        return [self._goals(), *(Field(name, one.title or "") for name, one in Limit.model_fields.items())]

    def cells(self, name: str, entry: Any) -> Row:
        return {side: boxes.value_text(entry.get(side), self._item(name)) for side in Limit.model_fields}

    def entry(self, row: Row) -> tuple[str, Any]:
        if not (sides := [side for side in Limit.model_fields if row[side]]):
            raise GlassloopError("Give a least value, a most, or both.")
        return row["name"], {side: boxes.read_value(row[side], self._item(row["name"])) for side in sides}


class Ranges(Table):
    adding = "Add a range"

    @property
    def columns(self) -> list[Field]:
        units = {unit: unit for unit in (self.system.shown_unit, self.system.unit, "wt%")}
        return [
            Field("name", self.system.component_noun.capitalize()),
            Field("low", "From"),
            Field("high", "To"),
            Field("unit", "In", choices=units | {"own": "a condition's unit"}),
        ]

    def cells(self, name: str, entry: Any) -> Row:
        try:
            span = Range.of(name, entry)
        except (GlassloopError, IndexError):
            return {"low": boxes.listing(entry)}
        if item := self._item(name):
            return {"low": item.show(span.low), "high": item.show(span.high), "unit": "own"}
        return {"low": as_text(span.low), "high": as_text(span.high), "unit": span.unit(self.system.unit)}

    def entry(self, row: Row) -> tuple[str, Any]:
        item = self._item(row["name"])
        if not ((row["low"] and row["high"]) if item else (row["low"] or row["high"])):
            raise GlassloopError("Give both ends of the range.")
        low, high = (boxes.read_value(text, item) for text in (row["low"] or "0", row["high"] or "100"))
        if item or row["unit"] != "wt%":
            return row["name"], [low, high]
        return row["name"], "-".join(map(as_text, dict.fromkeys([low, high]))) + " wt%"


class Additions(Table):
    adding = "Add an addition"

    @property
    def columns(self) -> list[Field]:
        noun, unit = self.system.component_noun, self.system.unit
        return [Field("name", noun.capitalize()), Field("most", f"Up to ({unit})", "number")]

    def cells(self, name: str, entry: Any) -> Row:
        return {"most": as_text(entry)}

    def entry(self, row: Row) -> tuple[str, Any]:
        return row["name"], boxes.number(row["most"] or "0")


class Choices(Table):
    adding = "Add a choice"

    @property
    def columns(self) -> list[Field]:
        return [Field("name", "Condition"), Field("values", "Values, with commas between")]

    def cells(self, name: str, entry: Any) -> Row:
        item = self._item(name)
        return {"values": ", ".join(item.show(each) if item else as_text(each) for each in entry)}

    def entry(self, row: Row) -> tuple[str, Any]:
        item, words = self._item(row["name"]), boxes.words(row["values"])
        return row["name"], [
            boxes.read_value(each, item) for each in words
        ] if item and item.is_number else words


class Declarations(Table):
    """Of the properties, or of the conditions."""

    adding, leading = "Add one", 2

    @property
    def columns(self) -> list[Field]:
        return [Field("name", "Name"), *(box.field for box in self._boxes)]

    @property
    def _boxes(self) -> Iterable[boxes.Box]:
        defined = _DEFINED[self.path[0]]
        titled = {
            key: defined[key] | {"title": key.replace("_", " ").capitalize()} for key in KEYS[self.path[0]]
        }
        # What is left empty is left out, so that its default holds.
        return [boxes.box_for(key, each | {"default": None}, {}) for key, each in titled.items()]

    def cells(self, name: str, entry: Any) -> Row:
        return {box.field.name: box.write(entry.get(box.field.name)) for box in self._boxes}

    def entry(self, row: Row) -> tuple[str, Any]:
        keys = {box.field.name: box.read(row[box.field.name]) for box in self._boxes if row[box.field.name]}
        is_declared = name_of(row["name"]) in (one.name for one in self.system.schema.items.values())
        name, usual = (row["name"], {}) if is_declared else declaration(row["name"], "")
        return name, usual | keys


_DEFINED = {
    "properties": Property.model_json_schema()["properties"],
    "conditions": Condition.model_json_schema()["properties"],
}
TABLES: dict[str, type[Table]] = {
    "limits": Limits,
    "ranges": Ranges,
    "additions": Additions,
    "choices": Choices,
    "properties": Declarations,
    "conditions": Declarations,
}
