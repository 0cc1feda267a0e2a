"""A space's rules as an integer program.

Its variables are each axis's steps, whether each axis is present, and, around a composition, how much each
component exceeds its amount there.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from agent.space.axes import Axes
from agent.space.constraints import Constraint
from glasschem.errors import GlassloopError

TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class Extremes:
    """What the legal points reach. It is the same however the space is written."""

    # For each axis: its steps where it is present, and whether it always is.
    least: np.ndarray
    most: np.ndarray
    required: np.ndarray
    # How many axes are present at once.
    fewest_present: int
    most_present: int


class Program:
    def __init__(self, axes: Axes, constraints: Sequence[Constraint]) -> None:
        count = len(axes.ranges)
        eye, zeros, ones = np.eye(count), np.zeros(count), np.ones(count)
        self.total, self._count, self._floors = axes.total, count, axes.floors
        self._excesses = len(axes.components) * bool(axes.around)
        rules = [
            ("", ones, zeros, self.total, self.total),
            ("", eye, -self.total * eye, -np.inf, 0),
            ("", eye, -eye, 0, np.inf),
            ("space.min_components", zeros, axes.counted, axes.fewest, np.inf),
            (axes.most_setting, zeros, axes.counted, 0, axes.most),
            ("space.min_amount", eye, -axes.floors * eye, 0, np.inf),
        ]
        for name, row, (low, high) in zip(axes.settings, eye, axes.ranges, strict=True):
            if low > 0 or high < self.total - TOLERANCE:
                rules.append((name, row, zeros, low, high))
        for each in constraints:
            rules.append((f"'{each.text}'", axes.weights(each), zeros, each.low, each.high))
        self._rules = [
            (name, self._rule([steps, present], low, high)) for name, steps, present, low, high in rules
        ]
        # Axes that the rules treat alike reach the same extremes. For each, the first that is like it.
        parts = [axes.floors, axes.ranges, axes.counted, *map(axes.weights, constraints)]
        roles = np.column_stack([*parts, np.arange(count) * bool(axes.around)])
        self._alike = (roles[:, None] == roles).all(2).argmax(1)
        if axes.around:
            percents, excess = 100 / self.total * axes.recipes.T, np.eye(self._excesses)
            self._rules += [
                ("", self._rule([percents, 0 * percents, -excess], -np.inf, axes.centre)),
                ("space.within", self._rule([zeros, zeros, excess.sum(0)], 0, axes.within)),
            ]

    def furthest(self, steps: np.ndarray, present: np.ndarray | float = 0) -> np.ndarray | None:
        """The legal point that goes furthest in a direction."""
        return self._solve([rule for _, rule in self._rules], steps, present)

    def extremes(self) -> Extremes:
        """It refuses rules that nothing can meet."""
        eye, zeros = np.eye(self._count), np.zeros(self._count)
        counted = [point for sign in (-1, 1) if (point := self.furthest(zeros, sign)) is not None]
        if not counted:
            raise GlassloopError(f"campaign.toml: no composition on the grid can meet {self._clash()}.")
        found = list(counted)
        for axis in np.unique(self._alike):
            row, seen = eye[axis], {point[axis] for point in found}
            # The most; the least; and the least while it is present. A point already found may show those.
            asked = [(row, 0 * row), *[(-row, 0 * row)] * (0 not in seen)]
            asked += [(-row, 2 * self.total * row)] * (self._floors[axis] not in seen)
            found += [point for each in asked if (point := self.furthest(*each)) is not None]
        points, counts = np.array(found)[:, self._alike], np.count_nonzero(counted, axis=1)
        least = np.where(points > 0, points, self.total).min(0)
        return Extremes(least, points.max(0), points.min(0) > 0, int(counts.min()), int(counts.max()))

    def _rule(self, parts: list[np.ndarray], low: float, high: float | np.ndarray) -> LinearConstraint:
        rows = np.atleast_2d(np.hstack(parts))
        lacking = 2 * self._count + self._excesses - rows.shape[1]
        return LinearConstraint(np.pad(rows, ((0, 0), (0, lacking))), low, high)

    def _solve(
        self, rules: Sequence[LinearConstraint], steps: np.ndarray, present: np.ndarray | float = 0
    ) -> np.ndarray | None:
        sizes = [self._count, self._count, self._excesses]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Unrecognized options")  # SciPy passes them on to HiGHS
            found = milp(
                -np.concatenate([steps, present + 0 * steps, np.zeros(self._excesses)]),
                constraints=rules,
                integrality=np.repeat([1, 1, 0], sizes),
                bounds=Bounds(0, np.repeat([self.total, 1, 100], sizes)),
                # On so small a program, that heuristic would take three quarters of the time.
                options={"node_limit": 2000, "mip_rel_gap": 0, "mip_heuristic_run_feasibility_jump": False},
            )
        return None if found.x is None else np.rint(found.x[: self._count]).astype(int)

    def _clash(self) -> str:
        """The smallest set of rules that nothing can meet, found by dropping each one that is not needed."""
        clash = self._rules
        for candidate in self._rules:
            others = [each for each in clash if each is not candidate]
            if candidate[0] and self._solve([rule for _, rule in others], np.zeros(self._count)) is None:
                clash = others
        return " together with ".join(dict.fromkeys(name for name, _ in clash if name))
