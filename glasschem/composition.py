"""What an alloy or an oxide glass is made of, whatever order it was written in."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_COMPONENTS

# Two compositions closer than this, in percent, differ only by how they were rounded.
ROUNDING_DISTANCE = 0.05
# Formulas show three decimals, so a smaller amount could not be written down.
_LEAST_PERCENT = 0.0005


@dataclass(frozen=True)
class Composition:
    """Components and their amounts in at% or mol%, largest first, adding up to 100."""

    amounts: tuple[tuple[str, float], ...]

    @classmethod
    def from_amounts(cls, amounts: Mapping[str, float]) -> Self:
        """Normalise amounts on any scale. A component at zero is absent."""
        for name, amount in amounts.items():
            if not 0 <= amount < 1e12:
                raise GlassloopError(f"The amount of {name} is {amount:g}, which is not a possible amount.")
        total = math.fsum(amounts.values())
        if total == 0:
            raise GlassloopError("The composition is empty: every amount is zero.")
        percent = {name: round(100 * float(amount) / total, 9) for name, amount in amounts.items()}
        present = [item for item in percent.items() if item[1] > _LEAST_PERCENT]
        if len(present) > MAX_COMPONENTS:
            raise GlassloopError(f"There are {len(present)} components; the limit is {MAX_COMPONENTS}.")
        return cls(tuple(sorted(present, key=lambda item: (-round(item[1], 3), item[0]))))

    def as_dict(self) -> dict[str, float]:
        return dict(self.amounts)

    @property
    def components(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.amounts)

    @property
    def key(self) -> str:
        """The same text for every way of writing this composition, to two decimals."""
        return " ".join(f"{name}:{amount:.2f}" for name, amount in sorted(self.amounts))

    def distance(self, other: "Composition") -> float:
        """Half the summed differences: the percent that must be moved to turn one into the other."""
        ours, theirs = self.as_dict(), other.as_dict()
        return math.fsum(abs(ours.get(name, 0) - theirs.get(name, 0)) for name in ours | theirs) / 2

    def same_as(self, other: "Composition") -> bool:
        return set(self.components) == set(other.components) and self.distance(other) < ROUNDING_DISTANCE


def components_of(compositions: Iterable[Composition]) -> tuple[str, ...]:
    """Every component that occurs, in alphabetical order."""
    return tuple(sorted({name for composition in compositions for name in composition.components}))
