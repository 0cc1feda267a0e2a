"""The search space: which compositions may be proposed. It is sampled and walked, never listed.

A point is a row of whole grid steps that add up to 100%, one for each of the space's `Axes`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.special import entr

from agent.settings import Settings
from agent.space.axes import Axes
from agent.space.constraints import Constraint
from agent.workspace import SpaceUsedUp
from glasschem.blends import Blends
from glasschem.errors import GlassloopError
from glasschem.estimates import terms

if TYPE_CHECKING:
    from surrogates.model import Surrogate

_TOLERANCE = 1e-7


@dataclass(frozen=True)
class _Rule:
    """Rows of an integer program over each axis's steps, then whether each is present."""

    name: str
    rows: LinearConstraint


class SearchSpace:
    def __init__(self, settings: Settings) -> None:
        space, axes = settings.space, Axes.of(settings)
        self.components, self.grid, self.spacing = settings.components, space.grid, axes.spacing
        self.total, self.axes = round(100 / space.grid), axes
        self.required = axes.ranges[:, 0] > 0
        ranges = np.array([settings.ranges.get(name, [0, 100]) for name in self.components], float)
        self._middles = np.where((ranges[:, 0] > 0) & (ranges[:, 1] < 100), ranges.mean(1), np.nan)
        least = np.maximum(axes.ranges[:, 0], axes.min_amount)
        self.least = np.maximum(np.ceil(least / space.grid - _TOLERANCE), 1).astype(int)
        self.most = np.floor(axes.ranges[:, 1] / space.grid + _TOLERANCE).astype(int)
        self._system, self._melts = settings.system, space.meltable_only and bool(space.elements)
        self._furnace_max_k = settings.furnace_max_k
        self.min_entropy, self.min_distance = space.min_entropy, space.min_distance
        self.constraints = [*_range_limits(settings), *settings.constraints, *_estimate_limits(settings)]
        weights = np.array([rule.weights for rule in self.constraints]).reshape(-1, len(self.components))
        self._weights = weights @ axes.recipes.T * self.grid
        self._rules = self._program()
        self._check_feasible()

    def blends(self, points: np.ndarray) -> Blends:
        return Blends(self.components, points / self.total @ self.axes.recipes)

    def legal(self, points: np.ndarray) -> np.ndarray:
        present = points != 0
        in_range = np.where(present, (points >= self.least) & (points <= self.most), ~self.required).all(1)
        counts, sums = present.sum(1), points @ self._weights.T
        low, high = np.array([(rule.low, rule.high) for rule in self.constraints]).reshape(-1, 2).T
        meets = ((sums >= low - _TOLERANCE) & (sums <= high + _TOLERANCE)).all(1)
        whole = points.sum(1) == self.total
        if self.min_entropy:
            meets &= entr(self.blends(points).fractions).sum(1) >= self.min_entropy - _TOLERANCE
        return in_range & meets & whole & (counts >= self.axes.fewest) & (counts <= self.axes.most)

    def off_middle(self, blends: Blends) -> np.ndarray:
        """How far each is, in percent, from the middles of the ranges that are closed at both ends."""
        return np.sqrt(np.nansum((100 * blends.over(self.components) - self._middles) ** 2, axis=1))

    def makeable(self, blends: Blends, surrogate: "Surrogate") -> np.ndarray:
        """Which compositions can be melted. No linear rule says that, so it is asked of each in turn."""
        if self._furnace_max_k:
            return surrogate.melting_k(blends) <= self._furnace_max_k
        return surrogate.meltable(blends) if self._melts else np.ones(len(blends), bool)

    def used_up(self, surrogate: "Surrogate") -> SpaceUsedUp:
        system, sample = self._system, self.blends(self.sample(500, np.random.default_rng(0)))
        meltable = self.makeable(sample, surrogate).any()
        if not meltable and self._furnace_max_k:
            return too_hot("space", surrogate.melting_k(sample), self._furnace_max_k)
        if not meltable:
            return SpaceUsedUp(
                f"No {system.noun} in the space looks meltable: one element would boil away before the "
                "others are liquid. Change [space] in campaign.toml or, if you have a way to melt them, "
                "set meltable_only = false there."
            )
        published = (
            f"within {self.min_distance:g} {system.unit} of a published one"
            if self.min_distance
            else "published"
        )
        return SpaceUsedUp(
            f"Every {system.noun} in the space is {published}, or within {self.spacing:g} {system.unit} "
            "of one that is made, pending or cancelled. Widen [space] in campaign.toml, or lower its spacing."
        )

    def holds(self, blends: Blends) -> np.ndarray:
        """Which compositions are legal exactly as they are."""
        fractions = blends.over(self.components)
        points = np.rint(self.axes.shares(fractions) * self.total).astype(int)
        # A formula has three decimals.
        return self.legal(points) & (
            np.abs(self.blends(points).fractions - fractions).max(1, initial=0) < 1e-5
        )

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """About `count` different legal points, spread over the space; fewer where it is smaller."""
        points = self._distinct(self._draw(3 * count, rng))
        if len(points) < count:
            # The space is small or thin: walk outwards from what was drawn, and from its corners.
            width = len(self.least)
            corners = [self._solve(self._rules, rng.normal(size=width)) for _ in range(24)]
            points = self._distinct(np.vstack([points, *(point for point in corners if point is not None)]))
            for _ in range(25 * bool(len(points))):
                walkers = points[rng.integers(len(points), size=count)]
                chords = self._chords(walkers, rng.permutation(walkers), rng)
                moved = self.move(self.move(walkers, rng), rng)
                points = self._distinct(np.vstack([points, self.move(walkers, rng), moved, chords]))
                if len(points) >= 2 * count:
                    break
        return rng.permutation(points)[:count]

    def snap(self, blends: Blends) -> np.ndarray:
        """The legal points that these compositions round to."""
        fractions = blends.over(self.components)
        fractions = self.axes.shares(fractions[fractions.sum(1) > 0.9])
        fractions = np.where(fractions * self.total < self.least / 2, 0, fractions)
        fractions = fractions[fractions.any(1)]
        return self._distinct(self._share(fractions, (fractions > 0) * 0))

    def move(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each point with some amount moved from one component to another. It may not be legal."""
        rows, width = np.arange(len(points)), points.shape[1]
        source = np.argmax(rng.random(points.shape) * (points > 0), axis=1)
        # Mostly stay among the components present: on a long shelf, absent ones would crowd them out.
        stay = (rng.random((len(points), 1)) < 0.6) * (points > 0)
        target = np.argmax((rng.random(points.shape) + stay) * (np.arange(width) != source[:, None]), axis=1)
        steps = np.exp(rng.uniform(0, np.log(max(self.total / 8, 2)), len(points))).astype(int)
        steps = np.maximum(steps, np.where(points[rows, target] == 0, self.least[target], 1))
        held = points[rows, source]
        steps = np.where((held - steps < self.least[source]) | (rng.random(len(points)) < 0.1), held, steps)
        moved = points.copy()
        moved[rows, source] -= steps
        moved[rows, target] += steps
        return moved

    def neighbours(self, points: np.ndarray) -> np.ndarray:
        """Every legal point one grid step from one of these."""
        unit = np.eye(points.shape[1], dtype=int)
        steps = (unit[:, None] - unit).reshape(-1, points.shape[1])
        return self._distinct((points[:, None] + steps).reshape(-1, points.shape[1]))

    def jumps(self, points: np.ndarray) -> np.ndarray:
        """Every legal point that adds a component to one of these, drops one, or swaps one for another."""
        unit, width = np.eye(points.shape[1], dtype=int), points.shape[1]
        # (points, source, target): all of the source goes, or the least of a target that was absent comes.
        steps = np.broadcast_arrays(points[:, :, None], ((points == 0) * self.least)[:, None, :])
        moved = points[:, None, None] + np.array(steps)[..., None] * (unit - unit[:, None])
        return self._distinct(moved.reshape(-1, width))

    def _distinct(self, points: np.ndarray) -> np.ndarray:
        return np.unique(points[self.legal(points)], axis=0)

    def _draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        usable = self.most >= self.least
        sizes = rng.integers(self.axes.fewest, self.axes.most + 1, (count, 1))
        order = rng.random((count, len(usable))) - self.required + ~usable
        present = ((order.argsort(1).argsort(1) < sizes) | self.required) & usable
        room = np.where(present, self.most - self.least + 1, 0)
        # A high entropy lies near equal amounts, so draws are then more or less even.
        evenness = np.geomspace(1, 1000, count)[:, None] if self.min_entropy else 1
        return self._share(rng.gamma(evenness, size=present.shape) * room, present * self.least)

    def _chords(self, ends: np.ndarray, other_ends: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Grid points on the lines between pairs of points: these keep to equality constraints."""
        span = other_ends - ends
        parts = np.maximum(np.gcd.reduce(span, axis=1), 1)[:, None]
        return ends + span // parts * rng.integers(parts + 1)

    def _share(self, weights: np.ndarray, floor: np.ndarray) -> np.ndarray:
        """Share the steps above `floor` in proportion to `weights`, by rounding the running total."""
        spare = self.total - floor.sum(1, keepdims=True)
        edges = np.rint(spare * weights.cumsum(1) / weights.sum(1, keepdims=True)).astype(int)
        return floor + np.diff(edges, axis=1, prepend=0)

    def _program(self) -> list[_Rule]:
        axes, count = self.axes, len(self.least)
        eye, zeros, ones = np.eye(count), np.zeros(count), np.ones(count)
        floor = max(np.ceil(axes.min_amount / self.grid - _TOLERANCE), 1)

        def rule(name: str, steps: np.ndarray, present: np.ndarray, low: float, high: float) -> _Rule:
            return _Rule(name, LinearConstraint(np.hstack([steps, present]), low, high))

        rules = [
            rule("", ones, zeros, self.total, self.total),
            rule("", eye, -self.total * eye, -np.inf, 0),
            rule("", eye, -eye, 0, np.inf),
            rule("space.min_components", zeros, ones, axes.fewest, np.inf),
            rule(axes.most_setting, zeros, ones, 0, axes.most),
            rule("space.min_amount", eye, -floor * eye, 0, np.inf),
        ]
        for name, row, (low, high) in zip(axes.settings, eye, axes.ranges, strict=True):
            if low > 0 or high < 100:
                rules.append(rule(name, row, zeros, low / self.grid, high / self.grid))
        for each, weights in zip(self.constraints, self._weights, strict=True):
            rules.append(rule(f"'{each.text}'", weights, zeros, each.low, each.high))
        return rules

    def _solve(self, rules: Sequence[_Rule], direction: np.ndarray) -> np.ndarray | None:
        """The point furthest along `direction` that keeps these rules, if any does."""
        count = len(direction)
        found = milp(
            np.concatenate([-direction, np.zeros(count)]),
            constraints=[rule.rows for rule in rules],
            integrality=np.ones(2 * count),
            bounds=Bounds(0, np.repeat([self.total, 1], count)),
            options={"node_limit": 2000},
        )
        return None if found.x is None else np.rint(found.x[:count]).astype(int)

    def _check_feasible(self) -> None:
        """Name the smallest set of rules that nothing can meet, by dropping each one that is not needed."""
        anywhere, clash = np.zeros(len(self.least)), self._rules
        if self._solve(clash, anywhere) is not None:
            if self.min_entropy and not len(self._distinct(self._draw(20_000, np.random.default_rng(0)))):
                raise GlassloopError(
                    "campaign.toml: nothing was found that meets space.min_entropy and the rest of [space]."
                )
            return
        for candidate in self._rules:
            others = [rule for rule in clash if rule is not candidate]
            if candidate.name and self._solve(others, anywhere) is None:
                clash = others
        names = " together with ".join(dict.fromkeys(rule.name for rule in clash if rule.name))
        raise GlassloopError(f"campaign.toml: no composition on a grid of {self.grid:g} can meet {names}.")


def too_hot(where: str, needed_k: np.ndarray, furnace_max_k: float) -> SpaceUsedUp:
    return SpaceUsedUp(
        f"No glass in the {where} looks meltable at lab.furnace_max_k, which is {furnace_max_k:.0f} K: the "
        f"easiest needs about {needed_k.min():.0f} K. Add a flux such as Na2O or B2O3 or, if your furnace "
        "gets hotter, say so in campaign.toml."
    )


def _range_limits(settings: Settings) -> list[Constraint]:
    """Around a base, the components are not the axes, so their ranges are constraints like any other."""
    return [
        Constraint(
            f"space.ranges.{name}", tuple(float(name == each) for each in settings.components), low, high
        )
        for name, (low, high) in settings.ranges.items()
        if settings.base
    ]


def _estimate_limits(settings: Settings) -> list[Constraint]:
    """An estimate is a ratio of sums, so a limit on it is linear: Σ c (above - limit · below) against 0."""
    constraints, schema = [], settings.system.schema
    for name in (name for name in settings.limits if name in schema.estimated):
        limit, (above, below) = settings.limits[name], terms(schema[name].estimate, settings.components)
        for edge, low, high in ((limit.min, 0, np.inf), (limit.max, -np.inf, 0)):
            if edge is not None:
                constraints.append(Constraint(f"limits.{name}", tuple(above - edge * below), low, high))
    return constraints
