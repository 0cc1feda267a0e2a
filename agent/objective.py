"""What a campaign is after."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from agent.settings.model import Settings
from agent.settings.sections import Limit
from glasschem.derived import derive
from glasschem.evidence import Outlier, findings, known_range, uncontradicted, without_outliers
from glasschem.schema.schema import SHARED
from glasschem.systems import ALLOY, MaterialSystem


@dataclass(frozen=True)
class Aim:
    """A property to raise (`sense` 1), to lower (-1), or to bring to a `target`."""

    name: str
    sense: int = 1
    target: float | None = None
    # Whether a factor, and not a difference, counts the same at any size.
    in_logs: bool = True

    def merit(self, values: Any, log: Callable[[Any], Any] = np.log) -> Any:
        """Higher is better."""
        if self.target is None:
            return self.sense * (log(values) if self.in_logs else values)
        return -abs(log(values / self.target) if self.in_logs else values - self.target)

    def worst(self, low: pd.Series, high: pd.Series) -> pd.Series:
        """What can be counted on, of a property that lies from `low` to `high`."""
        if self.target is None:
            return low if self.sense > 0 else high
        return low.where(abs(low - self.target) > abs(high - self.target), high).where(low.notna())


WIDEST_ROD = Aim("dmax_mm")


@dataclass(frozen=True)
class Objective:
    """With no aims, any glass former will do."""

    aims: tuple[Aim, ...]
    limits: dict[str, Limit] = field(default_factory=dict)
    system: MaterialSystem = ALLOY

    @classmethod
    def of(cls, settings: Settings) -> Self:
        wish, system = settings.objective, settings.system
        aims = [
            *(Aim(name) for name in wish.maximise),
            *(Aim(name, -1) for name in wish.minimise),
            *(Aim(name, target=target) for name, target in wish.target.items()),
        ] or [Aim(system.goals[0])] * (not wish.any_glass)
        scaled = (replace(aim, in_logs=system.schema[aim.name].scale == "log") for aim in aims)
        return cls(tuple(scaled), settings.limits, system)

    def as_modelled(self, unknown: Collection[str], logged: Collection[str]) -> Self:
        """Without what cannot be predicted yet, and in logarithms where the models are."""
        aims = (
            replace(aim, in_logs=True) if aim.name in logged and aim.target is None else aim
            for aim in self.aims
        )
        limits = {name: limit for name, limit in self.limits.items() if name not in unknown}
        return replace(self, aims=tuple(aim for aim in aims if aim.name not in unknown), limits=limits)

    def beyond(self, most_mm: float) -> Self:
        """Where no wider Dmax can be shown: to reach it, with the other aims or else the stand-in."""
        aims = tuple(aim for aim in self.aims if aim.name != "dmax_mm") or (Aim(self.system.schema.stand_in),)
        return replace(self, aims=aims, limits=self.limits | {"dmax_mm": Limit(min=most_mm)})

    @property
    def names(self) -> list[str]:
        """Every property that is aimed at or limited."""
        return list(dict.fromkeys([*(aim.name for aim in self.aims), *self.limits]))

    @property
    def needs_rods(self) -> bool:
        """Whether a proposal is of use only as a bulk glass."""
        return "dmax_mm" in self.names

    @property
    def aims_at_dmax(self) -> bool:
        return any(aim.name == "dmax_mm" for aim in self.aims)

    @property
    def least_mm(self) -> float:
        """The limit on Dmax, or 0."""
        return max(self.limits.get("dmax_mm", Limit()).min or 0, 0)

    @property
    def is_widest_rod(self) -> bool:
        return self.aims == (WIDEST_ROD,)

    @property
    def needs(self) -> list[str]:
        """The properties to measure, besides the test itself."""
        schema = self.system.schema
        needed = {part for name in self.names for part in schema.parts_of(name)}
        return [name for name in schema.predicted if name in needed and name != "dmax_mm"]

    def __str__(self) -> str:
        def words(aim: Aim) -> str:
            item = self.system.schema[aim.name]
            if aim.target is not None:
                return f"{item.label} of {item.show(aim.target)}"
            return f"the {'highest' if aim.sense > 0 else 'lowest'} {item.label}"

        return " and ".join(map(words, self.aims)) or "any glass former"

    @property
    def limits_said(self) -> list[str]:
        """Such as "Tg from 650 K to 800 K"."""

        def words(name: str, limit: Limit) -> str:
            item = self.system.schema[name]
            edges = [item.show(edge) for edge in (limit.min, limit.max) if edge is not None]
            side = "from" if len(edges) > 1 else "at most" if limit.min is None else "at least"
            return f"{item.label} {side} {' to '.join(edges)}"

        return [words(name, limit) for name, limit in self.limits.items() if limit != Limit()]

    def achieved(self, evidence: pd.DataFrame, outliers: Collection[Outlier] = ()) -> pd.DataFrame:
        """What each sample has shown, best first: each of the objective's properties, and its `interval`.

        A sample counts once it has been a glass and has a value for every aim, and has shown that it
        keeps every limit, all under the same conditions. What is contradicted, or set aside by the models as
        an outlier, does not count.
        """
        schema = self.system.schema
        table = self._by_setting(
            findings(uncontradicted(without_outliers(evidence, outliers)), schema=schema)
        )
        table = table.assign(dmax_mm=table["dmax_at_least_mm"])[table["glass"] == 1]
        for name in self.names:
            table[list(schema[name].bounds)] = np.column_stack(known_range(table, name, schema))
        for name, limit in self.limits.items():
            table = table[
                np.broadcast_to(limit.admits(*table[list(schema[name].bounds)].to_numpy().T), len(table))
            ]
        for aim in (aim for aim in self.aims if aim.name != "dmax_mm"):
            table = table.assign(**{aim.name: aim.worst(*(table[side] for side in schema[aim.name].bounds))})
        table = table.dropna(subset=[aim.name for aim in self.aims])
        order = np.lexsort(-self.merits(table).T[::-1]) if self.aims else np.arange(len(table))
        return table.iloc[order].reset_index(drop=True).copy()  # in one block, as `findings` are

    @property
    def conditions(self) -> list[str]:
        """Those under which one sample can do well or badly. Of the built-in ones, its results are pooled."""
        schema = self.system.schema
        bearing = dict.fromkeys(one for name in self.needs for one in schema.bearing_on(name))
        return [one for one in bearing if one not in SHARED]

    def _by_setting(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The `findings` of entries, pooled for each sample under each set of `conditions`."""
        schema, conditions = self.system.schema, self.conditions
        rows = with_derived(rows, self.system).reset_index(drop=True)
        hows = {"glass": "max", "dmax_at_least_mm": "max", "dmax_at_most_mm": "min"}
        pooled = {column: rows.groupby("sample")[column].transform(how) for column, how in hows.items()}
        for name in rows.columns.intersection(list(schema.goals)):
            bearing = {one for part in schema.parts_of(name) for one in schema.bearing_on(part)}
            groups = rows.groupby(["sample", *(one for one in conditions if one in bearing)], dropna=False)
            sides = zip((name, *schema[name].bounds), ("median", "max", "min"), strict=True)
            pooled = {
                column: groups[column].transform(how) for column, how in sides if column in rows
            } | pooled
        table = pd.DataFrame(dict(rows[["sample", "formula", *conditions]]) | pooled).drop_duplicates(
            ["sample", *conditions]
        )
        # Tg and Tl may come from two specimens.
        return table.fillna(with_derived(table, self.system))

    def on_front(self, achieved: pd.DataFrame) -> np.ndarray:
        """Which samples no other beats on one aim while matching it on the rest."""
        merits, front = self.merits(achieved), np.ones(len(achieved), bool)
        for row in np.argsort(-merits.sum(1)):
            if front[row]:
                front &= ~((merits <= merits[row]).all(1) & (merits < merits[row]).any(1))
        return front

    def merits(self, achieved: pd.DataFrame) -> np.ndarray:
        """(samples, aims) merits."""
        return np.array([aim.merit(achieved[aim.name].to_numpy(float)) for aim in self.aims]).T


def with_derived(table: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """A table of measurements, with the properties that follow from those and from each `formula`.

    On a log scale, one that is not above zero measures nothing: a Tx at its Tg is no supercooled range.
    """
    schema, blends = system.schema, system.blends(table["formula"])

    def known(column: str) -> np.ndarray:
        if schema[column].is_measured:
            return table.reindex(columns=[column])[column].to_numpy(float)
        values = derive(column, schema, blends, known)
        return np.where((values > 0) | (schema[column].scale != "log"), values, np.nan)

    derived = {name: known(name) for name in schema.goals if name not in schema.predicted}
    return pd.DataFrame(dict(table) | derived, table.index)
