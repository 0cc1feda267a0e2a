"""All that can be known in one campaign. Properties and conditions go by their columns, such as `tg_k`."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from glasschem.elements import DATA
from glasschem.errors import GlassloopError, did_you_mean
from glasschem.schema.items import AT, LOG_VISCOSITY, VISCOSITY, Condition, Item, Process, Property
from glasschem.schema.spelling import squash
from glasschem.schema.units import Conversion, conversions, unit_name

_KINDS: dict[str, Any] = {"properties": Property, "conditions": Condition, "processes": Process}


def named(kind: Any, name: str, keys: Mapping[str, Any]) -> Any:
    """An item from its table in TOML."""
    return kind.model_validate({"label": name.replace("_", " "), **keys, "name": name})


@dataclass(frozen=True, eq=False)
class Schema:
    properties: Mapping[str, Property]
    conditions: Mapping[str, Condition]
    # By name. A table may speak of any of them, and this material is `made_by` some.
    processes: Mapping[str, Process]
    made_by: tuple[str, ...]

    @classmethod
    def built_in(cls, *files: str) -> Self:
        """A later file adds to what an earlier one says of each item."""
        tables: dict[str, dict[str, dict[str, Any]]] = {kind: {} for kind in _KINDS}
        made_by = []
        for file in files:
            read = tomllib.loads((DATA / "schema" / f"{file}.toml").read_text(encoding="utf-8"))
            made_by = read.pop("made_by", [])
            for kind, items in read.items():
                for name, keys in items.items():
                    tables[kind].setdefault(name, {}).update(keys)
        properties, conditions, processes = (
            [named(_KINDS[kind], name, keys) for name, keys in tables[kind].items()] for kind in _KINDS
        )
        return cls(
            {one.column: one for one in properties},
            {one.column: one for one in conditions},
            {one.name: one for one in processes},
            tuple(made_by),
        )

    def with_items(self, items: Iterable[Property | Condition]) -> "Schema":
        """One that is measured takes the place of an estimate of the same name."""
        items = list(items)
        names = {item.name for item in items if not item.retired}
        kept = self.giving_way_to(items).properties
        properties = {k: one for k, one in kept.items() if not (one.estimate and one.name in names)}
        conditions = dict(self.conditions)
        for item in items:
            kind: dict[str, Any] = conditions if isinstance(item, Condition) else properties
            if not (item.retired and item.column in kind):
                kind[item.column] = item
        return Schema(properties, conditions, self.processes, self.made_by) if items else self

    def giving_way_to(self, items: Iterable[Property | Condition]) -> "Schema":
        """Without each property that `gives_way`, and shares a name with one of these."""
        words = {squash(word) for item in items if not item.retired for word in item.spellings}
        kept = {
            column: one
            for column, one in self.properties.items()
            if not one.gives_way or words.isdisjoint(map(squash, one.spellings))
        }
        return Schema(kept, self.conditions, self.processes, self.made_by)

    def __getitem__(self, column: str) -> Any:
        return self.items[column]

    def __contains__(self, column: object) -> bool:
        return column in self.items

    @cached_property
    def items(self) -> dict[str, Property | Condition]:
        return {**self.properties, **self.conditions}

    @cached_property
    def key(self) -> str:
        """The same text for the same schema."""
        return repr([self.made_by, *(item.model_dump(exclude_defaults=True) for item in self.items.values())])

    @cached_property
    def recorded(self) -> dict[str, Property | Condition]:
        """Those that a person can give a value for."""
        return {k: one for k, one in self.items.items() if isinstance(one, Condition) or one.is_measured}

    @cached_property
    def goals(self) -> tuple[str, ...]:
        """What a campaign can aim at or limit. The first is the default."""
        return tuple(column for column, one in self.properties.items() if one.predicted and not one.retired)

    @cached_property
    def predicted(self) -> tuple[str, ...]:
        """The goals that are measured."""
        return tuple(column for column in self.goals if self.properties[column].is_measured)

    @cached_property
    def reported(self) -> tuple[str, ...]:
        """Those that come with every prediction."""
        return tuple(name for name in self.goals if name in self.predicted or self.properties[name].reported)

    @cached_property
    def estimated(self) -> tuple[str, ...]:
        """The goals that follow from the composition alone."""
        return tuple(column for column in self.goals if not self.parts_of(column))

    @property
    def stand_in(self) -> str:
        """The goal that goes with glass forming, and can be measured on a rod of any size."""
        return next(column for column in self.goals if self.properties[column].stands_in)

    @cached_property
    def influences(self) -> tuple[str, ...]:
        """The conditions that bear on something that is predicted."""
        return tuple(dict.fromkeys(one for column in self.predicted for one in self.bearing_on(column)))

    @cached_property
    def curve(self) -> dict[str, float]:
        """The fixed points of the viscosity curve, from the coldest, each with its log10 of Pa·s."""
        levels = {k: one.viscosity for k, one in self.properties.items() if one.viscosity is not None}
        return dict(sorted(levels.items(), key=lambda each: -each[1]))

    @cached_property
    def takes_viscosities(self) -> bool:
        """Whether a viscosity is a point of the curve, and no property that the lab has declared."""
        return all(
            name in self.properties and self[name].gives_way for name in (VISCOSITY, LOG_VISCOSITY, AT)
        )

    @cached_property
    def orders(self) -> list[tuple[str, ...]]:
        """Runs of properties, each from the lowest, that no glass has in another order."""
        return [tuple(self.curve), *(("tg_k", k) for k, one in self.properties.items() if one.above_tg)]

    @cached_property
    def counted_as(self) -> dict[str, str]:
        """For each property that `counts_as` another: that one."""
        return {k: self.column_of(one.counts_as) for k, one in self.properties.items() if one.counts_as}

    def bearing_on(self, column: str) -> list[str]:
        name = self.properties[column].name
        return [k for k, one in self.conditions.items() if name in one.affects and not one.retired]

    def parts_of(self, column: str) -> list[str]:
        """What must be measured to know a property."""
        one = self.properties[column]
        parts = (part for name in one.parts for part in self.parts_of(self.column_of(name)))
        return [column] if one.is_measured else list(dict.fromkeys(parts))

    def asked_for(self, kind: str) -> list[str]:
        """The properties and conditions on the form, and in the command, that records a kind of entry."""
        process = next((name for name, one in self.processes.items() if one.kind == kind), None)
        if kind == "measurement":
            own = [
                k
                for k, one in self.properties.items()
                if one.is_measured and not (one.measured_by or one.retired)
            ] + self.noted_at(kind)
        else:
            own = [
                *self.measured_by(kind),
                *self.noted_at(kind),
                *(self.of_process(process) if process else ()),
            ]
        # A declared condition goes with what it bears on or, if that is nothing, with the making.
        names = {self[column].name for column in own} | ({"dmax"} if process else set())
        declared = (
            one for k, one in self.conditions.items() if k not in SHARED and not (one.retired or one.noted_at)
        )
        return own + [
            one.column for one in declared if names & set(one.affects) or (process and not one.affects)
        ]

    def is_foreign(self, column: str, process: str | None) -> bool:
        """Whether a condition goes with other processes only, as a wheel speed does for a rod."""
        owners = [name for name, one in self.processes.items() if self[column].name in one.conditions]
        return bool(owners) and process not in owners

    def measured_by(self, kind: str) -> list[str]:
        return [column for column, one in self.properties.items() if one.measured_by == kind]

    def noted_at(self, kind: str) -> list[str]:
        return [column for column, one in self.conditions.items() if one.noted_at == kind]

    def of_process(self, name: str) -> list[str]:
        return [self.column_of(condition) for condition in self.processes[name].conditions]

    def size_of(self, process: str | None) -> str | None:
        size = self.processes[process].size if process and process in self.processes else ""
        return self.column_of(size) if size else None

    def column_of(self, name: str) -> str:
        """From a column, or the name of what is declared now."""
        if column := self._columns.get(squash(name)):
            return column
        known = [column for column, item in self.items.items() if not item.retired]
        raise GlassloopError(
            f"No property or condition is called '{name[:60]}'.{did_you_mean(name[:60], known)}"
        )

    def successor(self, item: Item) -> tuple[str, Conversion] | None:
        """What a retired item's values count as now, if its unit can be converted."""
        now = self.items.get(self._columns.get(squash(item.name), ""))
        if now is None or type(now) is not type(item) or now.column not in self.recorded:
            return None
        conversion = conversions(now.unit).get(unit_name(item.unit))
        return (now.column, conversion) if conversion else None

    @cached_property
    def _columns(self) -> dict[str, str]:
        active = [item for item in self.items.values() if not item.retired]
        return {squash(text): item.column for item in active for text in (item.name, item.column)}


# The log keeps the values of most of these in columns of their own.
SHARED = Schema.built_in("shared")
