"""What a campaign is after."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from agent.settings import Limit, Settings
from glasschem.cost import cost_usd_kg
from glasschem.evidence import TEMPERATURES, findings, uncontradicted
from glasschem.properties import NOTATION
from glasschem.systems import MaterialSystem

COST = "cost_usd_kg"
_DERIVED = {"delta_tx_k": ["tg_k", "tx_k"], "trg": ["tg_k", "tl_k"]}


@dataclass(frozen=True)
class Aim:
    """A property to raise (`sense` 1), to lower (-1), or to bring to a `target`."""

    name: str
    sense: int = 1
    target: float | None = None

    def merit(self, values: Any, log: Callable[[Any], Any] = np.log) -> Any:
        """Higher is better. It is in logarithms, so that a factor counts the same at any size."""
        if self.target is None:
            return self.sense * log(values)
        return -abs(log(values / self.target))

    def __str__(self) -> str:
        notation = NOTATION[self.name]
        if self.target is not None:
            return f"{notation.label} of {f'{self.target:g} {notation.unit}'.strip()}"
        return f"the {'highest' if self.sense > 0 else 'lowest'} {notation.label}"


WIDEST_ROD = Aim("dmax_mm")


@dataclass(frozen=True)
class Objective:
    """With no aims, any glass former will do."""

    aims: tuple[Aim, ...]
    limits: dict[str, Limit] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        wish = settings.objective
        aims = [
            *(Aim(name) for name in wish.maximise),
            *(Aim(name, -1) for name in wish.minimise),
            *(Aim(name, target=target) for name, target in wish.target.items()),
        ]
        default = [] if wish.any_glass else [Aim(settings.system.goals[0])]
        return cls(tuple(aims or default), settings.limits)

    @property
    def names(self) -> list[str]:
        """Every property that is aimed at or limited."""
        return list(dict.fromkeys([*(aim.name for aim in self.aims), *self.limits]))

    @property
    def needs_rods(self) -> bool:
        """Whether a proposal is of use only as a bulk glass."""
        return "dmax_mm" in self.names

    @property
    def is_widest_rod(self) -> bool:
        return self.aims == (WIDEST_ROD,)

    @property
    def needs(self) -> list[str]:
        """The temperatures to measure."""
        needed = {part for name in self.names for part in _DERIVED.get(name, [name])}
        return [name for name in TEMPERATURES if name in needed]

    def __str__(self) -> str:
        return " and ".join(map(str, self.aims)) or "any glass former"

    def achieved(
        self, evidence: pd.DataFrame, system: MaterialSystem, wild: Collection[int] = ()
    ) -> pd.DataFrame:
        """What each sample has shown, best first, with a column for each property.

        A sample counts once it has been a glass and has a value for every aim, and has shown that it
        keeps every limit. What is contradicted, or set aside by the models as `wild`, does not count.
        """
        rows = with_derived(findings(uncontradicted(evidence[~evidence["entry"].isin(wild)])))
        medians = {name: (name, "median") for name in ("tg_k", "tx_k", "tl_k", "delta_tx_k", "trg")}
        table = rows.groupby("sample", sort=False).agg(
            formula=("formula", "first"),
            glass=("glass", "max"),
            dmax_mm=("dmax_low_mm", "max"),
            dmax_high_mm=("dmax_high_mm", "min"),
            **medians,
        )
        # Tg and Tl may come from two specimens.
        table = table.fillna(with_derived(table))[table["glass"] == 1].reset_index()
        if COST in self.names:
            table[COST] = cost_usd_kg(system.blends(table["formula"]))
        for name, limit in self.limits.items():
            highest = table["dmax_high_mm"] if name == "dmax_mm" else table[name]
            keeps = (table[name] >= (limit.min or 0)) | (limit.min is None)
            table = table[keeps & ((highest <= (limit.max or 0)) | (limit.max is None))]
        table = table.dropna(subset=[aim.name for aim in self.aims])
        order = np.lexsort(-self.merits(table).T[::-1]) if self.aims else np.arange(len(table))
        return table.iloc[order].reset_index(drop=True)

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


def with_derived(table: pd.DataFrame) -> pd.DataFrame:
    """A table of measurements, with the properties that follow from its temperatures.

    A Tx that is not above its Tg measures no supercooled range.
    """
    tg, tx, tl = table.reindex(columns=["tg_k", "tx_k", "tl_k"]).to_numpy(float).T
    return table.assign(delta_tx_k=np.where(tx > tg, tx - tg, np.nan), trg=tg / tl)
