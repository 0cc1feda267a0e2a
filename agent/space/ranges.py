"""A component's range as it is written: `[5, 15]`, or with its unit, as in "12-15 wt%" or "0.25 wt%"."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from agent.space.constraints import Constraint, parse_constraint
from glasschem.errors import GlassloopError, shown

_NUMBER = r"(\d{1,3}(?:[.,]\d+)?|\.\d+)"
_WRITTEN = re.compile(rf"(?i){_NUMBER}(?: ?(?:[-–]|to) ?{_NUMBER})? ?(at|mol|wt|weight|mass)\.? ?%")


@dataclass(frozen=True)
class Range:
    low: float = 0
    high: float = 100
    by_weight: bool = False

    @classmethod
    def of(cls, name: str, written: Sequence[float] | str) -> Self:
        if not isinstance(written, str):
            read = cls(written[0], written[1])
        elif found := _WRITTEN.fullmatch(" ".join(written.split())):
            low, high = (float(each.replace(",", ".")) for each in (found[1], found[2] or found[1]))
            read = cls(low, high, found[3].lower() not in ("at", "mol"))
        else:
            raise GlassloopError(
                f'space.ranges.{name} is {shown(written)}. Write it like [5, 15], or like "12-15 wt%".'
            )
        if read.low > read.high:
            raise GlassloopError(f"space.ranges.{name} runs from {read.low:g} down to {read.high:g}.")
        return read

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high > 0

    def unit(self, by_amount: str) -> str:
        return "wt%" if self.by_weight else by_amount

    def constraints(
        self, name: str, components: Sequence[str], molar_mass: Callable[[str], float]
    ) -> list[Constraint]:
        text = f"{self.low:f} <= {name} <= {self.high:f} {self.unit('')}"
        return [
            replace(one, text=f"space.ranges.{name}")
            for one in parse_constraint(text, components, molar_mass)
        ]
