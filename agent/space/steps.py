"""How each component of a shelf varies: by the grid, by finer steps of its own, or not at all."""

import math
from dataclasses import replace

from agent.settings.model import Settings
from agent.space.ranges import Range
from glasschem.errors import GlassloopError

_ROUND_STEPS = (1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
# At least this many steps span a minor component's range, and `within`.
_ACROSS_RANGE, _ACROSS_WITHIN = 8, 20
# Around a composition: what it has less of than this percent is held; and the least of a new component, as
# a share of `within`.
_TRACE, _LEAST_NEW = 0.5, 0.1
_SLACK = 1e-7


class Steps:
    """What the `held` and the `minor` components take comes out of the `balance`."""

    def __init__(self, settings: Settings) -> None:
        space, self._around, self._mass = settings.space, settings.around, settings.system.molar_mass
        self._shelf, self.grid, self._least = settings.components, space.grid, space.min_amount
        if space.follows_around("grid"):
            self.grid = _round_step(max(space.within / _ACROSS_WITHIN, 0.01))
        if space.follows_around("min_amount"):
            self._least = min(_LEAST_NEW * space.within, space.min_amount)
        unlisted = set(self._shelf) - set(settings.shelf)
        self._ranges = {
            name: Range(amount := max(round(exact, 3), 0.001), amount)
            for name, exact in self._around.items()
            if exact < _TRACE or name in unlisted
        } | settings.ranges
        off_grid = {name: one for name, one in self._ranges.items() if self._is_off_grid(name, one)}
        self.held = {name: one for name, one in off_grid.items() if one.is_fixed}
        if not (free := [name for name in self._shelf if name not in self.held]):
            raise GlassloopError("campaign.toml: every amount in [space] is fixed, so nothing can vary.")
        self.balance = max(
            free, key=lambda name: (self._around.get(name, 0), name not in off_grid, *self._percents(name))
        )
        self.minor = off_grid.keys() - self.held.keys() - {self.balance}
        # The ranges that are kept as constraints, since no axis is just that component's amount.
        self.indirect = {k: one for k, one in self._ranges.items() if one.by_weight and k not in self.held}
        if self._gives_way:
            own = self._ranges.get(self.balance, Range())
            self.indirect[self.balance] = replace(own, low=own.low or min(self._least or self.grid, own.high))

    def size(self, name: str) -> float:
        """Of one step, in percent."""
        low, high = self._percents(name)
        return min(_round_step((high - low) / _ACROSS_RANGE), self.grid) if name in self.minor else self.grid

    def range(self, name: str) -> tuple[float, float]:
        """In steps. One by weight is as wide as any composition could make it."""
        one = self._ranges.get(name, Range())
        if name == self.balance and self._gives_way:
            return 0, math.inf
        if one.by_weight:
            most = one.high * max(map(self._mass, self._shelf)) / self._mass(name)
            return 0, min(most, 100) / self.size(name)
        return one.low / self.size(name), one.high / self.size(name)

    def floor(self, name: str) -> int:
        """Its least steps where it is present. A range by weight that starts above 0 says that for itself."""
        is_asked = name in {*self.minor, *self._around} or (name in self.indirect and self.indirect[name].low)
        return 1 if is_asked else max(math.ceil(self._least / self.grid - _SLACK), 1)

    @property
    def _gives_way(self) -> bool:
        return bool(self.held or self.minor)

    def _is_off_grid(self, name: str, one: Range) -> bool:
        """Whether the grid has nothing in a range, or too little of one that was not written for it."""
        low, high = self._percents(name)
        first = max(math.ceil(max(low, self._least) / self.grid - _SLACK), 1)
        points = math.floor(high / self.grid + _SLACK) - first + 1
        enough = 3 if one.by_weight or self._around else 1
        return high > 0 and (points < enough or low < high <= self._least)

    def _percents(self, name: str) -> tuple[float, float]:
        """Its range in at% or mol%: roughly, if it is by weight."""
        one, masses = self._ranges.get(name, Range()), sorted(map(self._mass, self._shelf))
        usual = sum(self._mass(k) * amount / 100 for k, amount in self._around.items())
        scale = (usual or masses[len(masses) // 2]) / self._mass(name) if one.by_weight else 1
        return one.low * scale, one.high * scale


def _round_step(most: float) -> float:
    return next((step for step in _ROUND_STEPS if step <= most + _SLACK), _ROUND_STEPS[-1])
