"""What a person has decided about published values: to strike one out, or to put another in their place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glasschem.literature.editions import blends_of
from glasschem.literature.reports import CLASSES, with_classes
from glasschem.schema.items import BULK_MM
from glasschem.schema.numbers import Bound
from glasschem.systems import MaterialSystem

# A value is named if it is typed to within this share, as it is shown.
_SHOWN_TO = 6e-4


@dataclass(frozen=True)
class Ruling:
    """With no `low` or `high`, a strike is of every value of that property."""

    action: str
    formula: str
    property: str
    low: float | None
    high: float | None
    who: str
    why: str
    id: int = 0

    def describe(self, system: MaterialSystem) -> str:
        value = None if self.low is None and self.high is None else Bound.of(self.low, self.high)
        item = system.schema.items.get(self.property)
        label, shown = (
            (item.label, value is not None and item.show(value)) if item else (self.property, value)
        )
        formula = system.shown(self.formula)
        if self.action == "overrule":
            return f"{label} of {formula} is {shown}"
        return f"{f'every {label}' if value is None else f'{label} {shown}'} of {formula} is struck out"

    def verdict(self) -> tuple[str, bool] | None:
        """The class that it settles, if any, and whether the composition is of that class."""
        if self.action == "overrule" and self.property in CLASSES:
            return self.property, bool(self.low)
        if self.action == "overrule" and self.property == "dmax_mm":
            if (self.low or 0) >= BULK_MM:
                return "bulk", True
            if (self.high or np.inf) <= BULK_MM:
                return "bulk", False
        return None

    def columns(self, system: MaterialSystem) -> list[str]:
        """Of its value, and of its bounds. Then of what would contradict it: a rod, where it is not bulk."""
        item, verdict = system.schema.items.get(self.property), self.verdict()
        against = ["bulk", "dmax_mm", "dmax_at_least_mm"] if verdict and not verdict[1] else []
        return list(dict.fromkeys([self.property, *(item.bounds if item else ()), *against]))

    def hits(self, reports: pd.DataFrame, system: MaterialSystem) -> pd.Series:
        """The reports whose value it sets aside."""
        cells = reports.reindex(columns=self.columns(system))
        candidates = cells.notna().any(axis=1)
        if self.action == "strike" and (self.low, self.high) != (None, None):
            for side, given in enumerate((self.low, self.high), 1):
                values = cells.iloc[:, 0].fillna(cells.iloc[:, min(side, cells.shape[1] - 1)]).astype(float)
                candidates &= values.isna() if given is None else np.isclose(values, given, _SHOWN_TO, 0)
        return candidates & is_of(reports, self.formula, system)

    def as_declared(self, system: MaterialSystem) -> "Ruling":
        """In the unit that its property has now."""
        item = system.schema.items.get(self.property)
        if not (item and item.retired and (successor := system.schema.successor(item))):
            return self
        low, high = (
            None if side is None else side * successor[1][0] + successor[1][1]
            for side in (self.low, self.high)
        )
        return replace(self, property=successor[0], low=low, high=high)


def is_of(reports: pd.DataFrame, formula: str, system: MaterialSystem) -> pd.Series:
    """Which reports are of this composition, however it is written."""
    composition, texts = system.parse(formula), reports["formula"].tolist()
    for name in reversed(composition.components):
        texts = [text for text in texts if name in text]
    distinct = np.array(list(dict.fromkeys(texts)), object)
    near = distinct[blends_of(distinct, system).distances(system.blends([formula]))[:, 0] < 1]
    return reports["formula"].isin([text for text in near if system.parse(text).key == composition.key])


def concerned(reports: pd.DataFrame, rulings: Sequence[Ruling], system: MaterialSystem) -> np.ndarray:
    """Which reports are of a composition that has been ruled on."""
    each = [is_of(reports, formula, system) for formula in {ruling.formula for ruling in rulings}]
    return np.any([np.zeros(len(reports), bool), *each], 0)


def ruled(reports: pd.DataFrame, rulings: Sequence[Ruling], system: MaterialSystem) -> pd.DataFrame:
    """Without the values that are set aside, and with a report for each that was put in their place."""
    for ruling in (each.as_declared(system) for each in rulings):
        if ruling.property not in (*CLASSES, *system.properties):
            continue
        columns = ruling.columns(system)
        reports = reports.assign(**reports.filter(columns).mask(ruling.hits(reports, system), axis=0))
        if ruling.action == "overrule":
            cells = (
                {ruling.property: ruling.low}
                if ruling.low == ruling.high
                else dict(zip(columns[1:3], (ruling.low, ruling.high), strict=True))
            )
            known = reports["formula"][is_of(reports, ruling.formula, system)]
            own = pd.DataFrame([cells], dtype=float).reindex(columns=list(dict.fromkeys([*CLASSES, *cells])))
            own = with_classes(own, system).assign(
                formula=[*known[:1], ruling.formula][0], source=f"overruled by {ruling.who}", origin=-1
            )
            reports = pd.concat([reports, own], ignore_index=True)
    return reports
