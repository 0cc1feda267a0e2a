"""campaign.toml as a form, made from the definitions that check it.

Only what is typed differently from how the form was filled in counts as a change.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from agent.settings.declarations import declared, name_of
from agent.settings.editing import Change, differences, values_in
from agent.settings.model import SHELVES, Malformed, Settings, parse_settings
from agent.settings.sections import ONLY_FOR
from glasschem.errors import GlassloopError, shown
from glasschem.schema.numbers import read_number
from glasschem.schema.schema import SHARED
from glasschem.systems import MaterialSystem, system_named
from lab_interface.web import settings_boxes as boxes
from lab_interface.web.forms import Field
from lab_interface.web.settings_tables import TABLES, Aims, Table
from lab_interface.web.wording import SETTING

Texts = Mapping[str, str]
_DEFINED = Settings.model_json_schema()
_EXAMPLES = {"alloy": "Zr + Hf >= 45", "oxide": "Na2O + K2O <= 15 wt%"}
_FORMULAS = ("around", "base", "reference")


@dataclass(frozen=True)
class Single:
    path: tuple[str, ...]
    box: boxes.Box
    default: Any


@dataclass(frozen=True)
class Shelf:
    path: tuple[str, ...]
    title: str
    hint: str


Part = Single | Shelf | Table


class SettingsForm:
    """It must be made and read in the units that it is shown in."""

    def __init__(self, text: str, system: MaterialSystem) -> None:
        """Raises `Malformed` for a text that no form can show."""
        try:
            parse_settings(text)
        except Malformed:
            raise
        except GlassloopError:  # it can be mended in the form
            pass
        self.text, self._values, self.system = text, values_in(text), system_named(system.name)
        with suppress(GlassloopError):
            own = (self._values.get(section, {}) for section in ("properties", "conditions"))
            self.system = self.system.declaring(declared(*own, self.system, ()))  # type: ignore[call-arg]
        # By section. The settings that stand in none are under "".
        self.sections: dict[str, list[Part]] = defaultdict(list)
        for part in self._parts():
            self.sections[part.path[0] if part.path[1:] or isinstance(part, Table) else ""].append(part)
        self.filled = {name: text for part in self.parts for name, text in self._texts(part).items()}

    @property
    def parts(self) -> list[Part]:
        return [part for parts in self.sections.values() for part in parts]

    @staticmethod
    def title(section: str) -> str:
        return Settings.model_fields[section].title or "" if section else "The campaign"

    def changes(self, typed: Texts) -> tuple[list[Change], dict[str, str]]:
        """With what cannot be read, by the name of its part or its row."""
        typed = {name: text.replace("\r\n", "\n").strip() for name, text in typed.items()}
        changes, errors = list[Change](), dict[str, str]()
        for part in self.parts:
            before, after = (self._own(part, texts) for texts in (self.filled, typed))
            if before != after:
                old, new = self._read(part, before, {}), self._read(part, after, errors)
                changes += differences({part.path[-1]: old}, {part.path[-1]: new}, part.path[:-1])
        return changes, errors

    def placed(self, error: GlassloopError, typed: Texts) -> dict[str, str]:
        """Each line of a refusal, by the first part or row that it names; or else under ""."""
        errors: dict[str, str] = {}
        for line in str(error).removeprefix("campaign.toml: ").splitlines():
            paths = [tuple(found.strip("[]").split(".")) for found in SETTING.findall(line)]
            places = (self._place(path, typed) for path in [*paths, (line.split()[0],)])
            place = next(filter(None, places), "")
            errors[place] = f"{errors.get(place, '')}\n{line}".strip()
        return errors

    def rows(self, table: Table, texts: Texts) -> dict[str, dict[str, str]]:
        """The rows that have anything typed in them, each by what its boxes' names begin with."""
        pattern = re.compile(rf"{re.escape(name(table))}\.\d{{1,4}}(?=\.)")
        starts = dict.fromkeys(found[0] for key in texts if (found := pattern.match(key)))
        rows = {
            start: {one.name: texts.get(f"{start}.{one.name}", "") for one in table.columns}
            for start in starts
        }
        typed = [one.name for one in table.columns if not one.choices]
        # A row whose list has been set to None is taken out.
        return {
            start: row
            for start, row in rows.items()
            if row["name"]
            or ("name" in typed and any(map(row.get, typed)))
            or self._is_new(start, row, typed)
        }

    def next_row(self, table: Table, texts: Texts) -> int:
        """A number that no row has had."""
        return 1 + max(
            (
                int(start.rpartition(".")[2])
                for each in (self.filled, texts)
                for start in self.rows(table, each)
            ),
            default=0,
        )

    def _is_new(self, start: str, row: Texts, typed: list[str]) -> bool:
        return f"{start}.name" not in self.filled and any(map(row.get, typed))

    def _parts(self) -> Iterator[Part]:
        foreign = {key for kind, keys in ONLY_FOR.items() if kind != self.system.name for key in keys}
        for key, definition in _DEFINED["properties"].items():
            section = _DEFINED["$defs"].get(definition.get("$ref", "").rpartition("/")[2])
            if key == "objective":
                yield Aims(
                    (key,), "Aims", "With several, each batch spreads along the trade-off.", self.system
                )
            for inner, each in section["properties"].items() if section else [(key, definition)]:
                if inner not in {*foreign, "maximise", "minimise", "target"}:
                    yield self._part((key, inner) if section else (key,), each)

    def _part(self, path: tuple[str, ...], definition: boxes.Definition) -> Part:
        system, key = self.system, path[-1]
        if key in SHELVES:
            return Shelf(path, definition["title"], definition["description"])
        if key in TABLES:
            return TABLES[key](path, definition["title"], definition["description"], system)
        words = {"unit": system.unit, "example": _EXAMPLES[system.name], "C": "°C"}
        box, default = boxes.box_for(".".join(path), definition, words), definition.get("default")
        if key == "constraints":
            box = boxes.Box(replace(box.field, kind="lines"), _lines, _as_lines)
        elif key == "amounts":
            box = replace(box, field=replace(box.field, choices={one: one for one in (system.unit, "wt%")}))
            box = replace(box, write=lambda unit: unit if unit == "wt%" else system.unit)
        elif key == "temperature":
            box = replace(box, write=lambda unit: unit.lstrip("°"))
        elif key in _FORMULAS:
            box = replace(box, field=replace(box.field, kind="formula"))
            box = replace(
                box,
                read=lambda text: system.check_unit(text) or None,
                write=lambda text: text and system.with_unit(text),
            )
        elif key == "furnace_max_k":
            box = _furnace_box(box.field)
        return Single(path, box, default)

    def _stored(self, path: tuple[str, ...]) -> Any:
        return reduce(lambda table, key: (table or {}).get(key), path, self._values)  # type: ignore[arg-type, return-value]

    def _texts(self, part: Part) -> dict[str, str]:
        value = self._stored(part.path)
        if isinstance(part, Single):
            return {name(part): part.box.write(part.default if value is None else value)}
        if isinstance(part, Shelf):
            return {f"{name(part)}.{one}": "1" for one in self._shelf(part)}
        rows = enumerate(part.rows(value or {}))
        return {
            f"{name(part)}.{n}.{one.name}": row.get(one.name, "") for n, row in rows for one in part.columns
        }

    def _shelf(self, part: Shelf) -> Iterator[str]:
        for text in self._stored(part.path) or ():
            with suppress(GlassloopError):
                yield self.system.component(text)

    def _own(self, part: Part, texts: Texts) -> Any:
        if isinstance(part, Single):
            return texts.get(name(part), "").strip()
        if isinstance(part, Table):
            return self.rows(part, texts)
        # What was on the shelf keeps its order.
        listed = dict.fromkeys([*self._shelf(part), *self.system.components])
        return [one for one in listed if texts.get(f"{name(part)}.{one}")]

    def _read(self, part: Part, own: Any, errors: dict[str, str]) -> Any:
        if isinstance(part, Shelf):
            return own
        if isinstance(part, Single):
            try:
                return part.box.read(own)
            except GlassloopError as error:
                errors[name(part)] = str(error)
                return own
        entries: dict[str, Any] = {}
        for start, row in own.items():
            try:
                if not row["name"]:
                    raise GlassloopError(f"Give its {part.columns[0].label.lower()}, or empty the row.")
                key, entry = part.entry(row)
                if key in entries:
                    raise GlassloopError(f"{shown(key)} is here twice.")
                entries[key] = entry
            except GlassloopError as error:
                errors[start] = str(error)
                entries.setdefault(row["name"], row)
        return {} if errors and isinstance(part, Aims) else part.value(entries)

    def _place(self, path: tuple[str, ...], typed: Texts) -> str:
        within = [part for part in self.parts if part.path == path[: len(part.path)]]
        if not (part := max(within, key=lambda one: len(one.path), default=None)):
            return ""
        named = {name_of(each) for each in path[len(part.path) :]}
        rows = self.rows(part, typed) if isinstance(part, Table) else {}
        return next((start for start, row in rows.items() if name_of(row["name"]) in named), name(part))


def name(part: Part) -> str:
    return ".".join(part.path)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _as_lines(value: str | list[str]) -> str:
    return value if isinstance(value, str) else "\n".join(value)


def _furnace_box(field: Field) -> boxes.Box:
    item = SHARED["melt_temperature_k"]

    def write(value: float | str) -> str:
        with suppress(GlassloopError):
            return item.number(read_number(value, "K", ceiling=5000) if isinstance(value, str) else value)
        return str(value)

    titled = replace(field, label=f"{field.label} ({item.shown_unit})")
    return boxes.Box(titled, lambda text: boxes.read_value(text, item), write)
