"""The search space: which compositions may be proposed. It is sampled and walked, never listed.

A point is a row of whole steps that add up to the same total, one for each of the space's `Axes`.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import entr

from agent.settings.model import Settings
from agent.space.axes import Axes
from agent.space.limits import linear_limits, other_limits
from agent.space.program import TOLERANCE, Program
from glasschem.blends import Blends, distinct_rows
from glasschem.derived import exact
from glasschem.display import ZERO_CELSIUS_K
from glasschem.errors import GlassloopError, SpaceUsedUp

if TYPE_CHECKING:
    from surrogates.model import Surrogate


class SearchSpace:
    """Its draws and moves go by what the legal points reach, so equal spaces are searched alike."""

    def __init__(self, settings: Settings) -> None:
        space, axes = settings.space, Axes.of(settings)
        constraints = [*axes.constraints, *settings.constraints, *linear_limits(settings)]
        extremes = Program(axes, constraints).extremes()
        used = extremes.most > 0
        self.axes, self.total = axes.only(used), axes.total
        self.components, self.spacing = self.axes.components, axes.spacing
        self.least, self.most, self.required = (
            extremes.least[used],
            extremes.most[used],
            extremes.required[used],
        )
        self.counts = extremes.fewest_present, extremes.most_present
        self._program = Program(self.axes, constraints)
        self._weights = np.reshape([*map(self.axes.weights, constraints)], (-1, used.sum()))
        self._edges = np.reshape([(rule.low, rule.high) for rule in constraints], (-1, 2)).T
        self._system, self._melts = settings.system, space.meltable_only and bool(space.elements)
        self._furnace_max_k = settings.furnace_max_k
        # What the user has asked for, by name or through a constraint, has no ceiling from the literature.
        asked = {*settings.ranges, *settings.around, *settings.base, *settings.additions}
        self._asked = np.isin(self.components, list(asked)) | (self.axes.recipes[self.required] > 0).any(0)
        self._limits = {name: settings.limits[name] for name in other_limits(settings)}
        self.min_entropy, self.min_distance = space.min_entropy, space.min_distance
        curved = [
            *["space.min_entropy"] * bool(self.min_entropy),
            *(f"limits.{name}" for name in self._limits),
        ]
        if curved and not len(self._distinct(self._draw(20_000, np.random.default_rng(0)))):
            raise GlassloopError(
                f"campaign.toml: nothing was found that meets {', '.join(curved)} and the rest of [space]."
            )

    def blends(self, points: np.ndarray) -> Blends:
        return Blends(self.components, points / self.total @ self.axes.recipes)

    def legal(self, points: np.ndarray) -> np.ndarray:
        present = points != 0
        in_range = np.where(present, (points >= self.least) & (points <= self.most), ~self.required).all(1)
        counts, sums, (low, high) = present.sum(1), points @ self._weights.T, self._edges
        meets = ((sums >= low - TOLERANCE) & (sums <= high + TOLERANCE)).all(1)
        whole, counted = points.sum(1) == self.total, present[:, self.axes.counted].sum(1)
        meets &= (counted >= self.axes.fewest) & (counted <= self.axes.most)
        if self.axes.around:
            meets &= self.axes.distances(points) <= self.axes.within + TOLERANCE
        if self.min_entropy:
            meets &= entr(self.blends(points).fractions).sum(1) >= self.min_entropy - TOLERANCE
        for name, limit in self._limits.items():
            values = exact(name, self._system.schema, self.blends(points))
            meets &= limit.admits(values + TOLERANCE * abs(values), values - TOLERANCE * abs(values))
        return in_range & meets & whole & (counts >= self.counts[0]) & (counts <= self.counts[1])

    def keeps_rules(self, blends: Blends) -> np.ndarray:
        """Which keep the ranges and the constraints, whatever else they hold."""
        steps, (low, high) = self.axes.shares(blends.over(self.components)) * self.total, self._edges
        sums = steps @ self._weights.T
        in_range = (steps >= self.required * self.least - 0.5) & (steps <= self.most + 0.5)
        return in_range.all(1) & ((sums >= low - TOLERANCE) & (sums <= high + TOLERANCE)).all(1)

    def makeable(self, blends: Blends, surrogate: "Surrogate") -> np.ndarray:
        """Which compositions can be melted. No linear rule says that, so it is asked of each in turn."""
        if self._furnace_max_k:
            return (surrogate.melting_k(blends) <= self._furnace_max_k) & ~self._excess(
                blends, surrogate
            ).any(1)
        return surrogate.meltable(blends) if self._melts else np.ones(len(blends), bool)

    def used_up(self, surrogate: "Surrogate") -> SpaceUsedUp:
        system, sample = self._system, self.blends(self.sample(500, np.random.default_rng(0)))
        meltable = self.makeable(sample, surrogate).any()
        excess = self._excess(sample, surrogate) if self._furnace_max_k else np.zeros((1, 1), bool)
        if excess.any(1).all():
            oxide = self.components[excess.sum(0).argmax()]
            return SpaceUsedUp(
                f"Every glass in the space holds far more of some oxide than published glasses like it, most "
                f"often {oxide}. To propose them all the same, give {oxide} a range in [space.ranges]."
            )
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
            corners = [self._program.furthest(rng.normal(size=width)) for _ in range(24)]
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
        steps = np.exp(rng.uniform(0, np.log(max(self.axes.stride, 2)), len(points))).astype(int)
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

    def _excess(self, blends: Blends, surrogate: "Surrogate") -> np.ndarray:
        """(glasses, components): which amounts are far beyond those of the published glasses."""
        ours = Blends(self.components, blends.over(self.components))
        return surrogate.literature.beyond_published(ours) & ~self._asked

    def _distinct(self, points: np.ndarray) -> np.ndarray:
        return distinct_rows(points[self.legal(points)])[0]

    def _draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        sizes = rng.integers(*self.counts, (count, 1), endpoint=True)
        order = rng.random((count, len(self.least))) - self.required
        present = order.argsort(1).argsort(1) < sizes
        room = np.where(present, self.most - self.least + 1, 0)
        # A high entropy lies near equal amounts, so draws are then more or less even.
        evenness = np.geomspace(1, 1000, count)[:, None] if self.min_entropy else 1
        points = self._share(rng.gamma(evenness, size=present.shape) * room, present * self.least)
        return self._drawn_in(points, rng) if self.axes.around else points

    def _drawn_in(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each moved towards the composition `around` until it is near enough, with new minor amounts."""
        centre = self.axes.shares(self.axes.centre / 100) * self.total
        centre = centre.clip(self.least * self.required, self.most)
        reach = self.axes.within * rng.random(len(points)) ** 0.5 / self.axes.distances(points).clip(1e-9)
        moved = np.rint(centre + reach.clip(max=1)[:, None] * (points - centre)).astype(int)
        minor = rng.integers(self.least, self.most, points.shape, endpoint=True) * (points > 0)
        moved = np.where(self.axes.counted, moved * (moved >= self.least), minor)
        moved[:, centre.argmax()] += self.total - moved.sum(1)
        return moved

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


def _both(value_k: float) -> str:
    return f"{value_k:.0f} K ({value_k - ZERO_CELSIUS_K:.0f} °C)"


def too_hot(where: str, needed_k: np.ndarray, furnace_max_k: float) -> SpaceUsedUp:
    return SpaceUsedUp(
        f"No glass in the {where} looks meltable at lab.furnace_max_k, which is {_both(furnace_max_k)}: "
        f"the easiest needs about {_both(needed_k.min())}. Add a flux such as Na2O or B2O3 or, if "
        "your furnace gets hotter, say so in the settings."
    )
