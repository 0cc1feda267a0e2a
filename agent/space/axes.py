"""What is mixed to make a point of the space: the shelf's components, or a base and its additions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np

from agent.settings.model import Settings
from agent.space.constraints import Constraint
from agent.space.ranges import Range
from agent.space.steps import Steps

# Changes that reach this far, in percent, are spread over as widely as a whole shelf is.
_WIDE = 30
# Around a composition: how many components may be new to it at once, and the spacing as a share of `within`.
_NEWCOMERS, _SPACING = 2, 0.2


@dataclass(frozen=True, eq=False)
class Axes:
    """A point shares `total` steps among the axes. Its fractions are its shares times the `recipes`."""

    # In alphabetical order, so that the order of the shelf makes no difference.
    components: tuple[str, ...]
    recipes: np.ndarray
    total: int
    # For each axis: its range in steps, the setting behind that, and its least steps where it is present.
    ranges: np.ndarray
    settings: list[str]
    floors: np.ndarray
    # How many of those that are `counted` are present in one composition.
    counted: np.ndarray
    fewest: int
    most: int
    most_setting: str
    # The ranges of components that are not axes of their own.
    constraints: list[Constraint]
    spacing: float
    # The most steps that are worth moving at once.
    stride: float
    # The share of the usual distances that counts as far apart here.
    extent: float = 1
    # No point is farther than `within` from the composition `around`, if there is one.
    around: Mapping[str, float] = field(default_factory=dict)
    within: float = 100

    @classmethod
    def of(cls, settings: Settings) -> Self:
        if settings.base:
            return cls._of_base(settings)
        return cls._of_shelf(settings)._around(settings) if settings.around else cls._of_shelf(settings)

    @classmethod
    def _of_shelf(cls, settings: Settings) -> Self:
        """A minor component's step is mostly of the balance, as in a master alloy. So that it never runs
        short, the balance's axis has extra steps, which every recipe takes back."""
        space, shelf, steps = settings.space, sorted(settings.components), Steps(settings)
        names = [name for name in shelf if name not in steps.held]
        pure = dict(zip(shelf, np.eye(len(shelf)), strict=True))
        balance, sizes = pure[steps.balance], np.array([steps.size(name) for name in names])
        extra = sum(math.ceil(steps.range(name)[1]) for name in steps.minor)
        total = round(100 / steps.grid) + extra
        each_step = sizes[:, None] * ([pure[name] for name in names] - balance) + steps.grid * balance
        recipes = (total * each_step - extra * steps.grid * balance) / 100
        # Of the two counts, one left at its default gives way to the other, and both to the shelf.
        fewest, most, counted = space.min_components, space.max_components, ~np.isin(names, list(steps.minor))
        if "min_components" not in space.model_fields_set:
            fewest = min(fewest, most)
        return cls(
            components=tuple(shelf),
            recipes=_holding(recipes.round(12), steps.held, steps.balance, settings),
            total=total,
            ranges=np.array([steps.range(name) for name in names]),
            settings=[f"space.ranges.{name}" for name in names],
            floors=np.array([steps.floor(name) for name in names]),
            counted=counted,
            fewest=min(fewest, counted.sum()),
            most=min(max(most, fewest), counted.sum()),
            most_setting="space.max_components",
            constraints=_constraints(steps.indirect, settings),
            spacing=space.spacing,
            stride=round(100 / steps.grid) / 8,
        )

    def _around(self, settings: Settings) -> Self:
        """The counts and the spacing follow the composition, unless they have been changed."""
        space, around = settings.space, settings.around
        own = sum(f"space.ranges.{name}" in compress(self.settings, self.counted) for name in around)
        return replace(
            self,
            fewest=1 if space.follows_around("min_components") else self.fewest,
            most=max(own + _NEWCOMERS, self.fewest) if space.follows_around("max_components") else self.most,
            spacing=min(_SPACING * space.within if space.follows_around("spacing") else 100, space.spacing),
            stride=min(self.stride, self.stride * 8 * space.within / 100),
            extent=min(space.within / _WIDE, 1),
            around=around,
            within=space.within,
        )

    @classmethod
    def _of_base(cls, settings: Settings) -> Self:
        space, shelf = settings.space, sorted(settings.components)
        additions, total = dict(sorted(settings.additions.items())), round(100 / space.grid)
        recipes = [settings.base, *({name: 100.0} for name in additions)]
        reach = sum(sorted(additions.values())[-space.max_additions :])
        ranges = [[max(100 - reach, space.grid), 100], *([0, most] for most in additions.values())]
        return cls(
            components=tuple(shelf),
            recipes=np.array([[recipe.get(name, 0) / 100 for name in shelf] for recipe in recipes]),
            total=total,
            ranges=np.array(ranges) / space.grid,
            settings=["space.additions"] * len(recipes),
            floors=np.ones(len(recipes), int),
            counted=np.ones(len(recipes), bool),
            fewest=1,
            most=1 + min(space.max_additions, len(additions)),
            most_setting="space.max_additions",
            constraints=_constraints(settings.ranges, settings),
            spacing=space.grid / 4,
            stride=total / 8,
            extent=min(reach / _WIDE, 1),
        )

    def only(self, kept: np.ndarray) -> Self:
        used = self.recipes[kept].any(0)
        return replace(
            self,
            components=tuple(compress(self.components, used)),
            recipes=self.recipes[kept][:, used],
            ranges=self.ranges[kept],
            settings=list(compress(self.settings, kept)),
            floors=self.floors[kept],
            counted=self.counted[kept],
        )

    @property
    def centre(self) -> np.ndarray:
        """The percent of each component in the composition `around`."""
        return np.array([self.around.get(name, 0) for name in self.components])

    def weights(self, constraint: Constraint) -> np.ndarray:
        """What a step of each axis adds to a constraint's sum."""
        return 100 / self.total * self.recipes @ [constraint.weights.get(name, 0) for name in self.components]

    def shares(self, fractions: np.ndarray) -> np.ndarray:
        """The share of each axis in the mixtures that come nearest to these compositions."""
        return (fractions @ np.linalg.pinv(self.recipes)).clip(0)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """From the composition `around`."""
        return (100 / self.total * points @ self.recipes - self.centre).clip(0).sum(1)


def _holding(recipes: np.ndarray, held: Mapping[str, Range], balance: str, settings: Settings) -> np.ndarray:
    """With each fixed amount in the place of some of the balance. One by weight follows the whole mass."""
    shelf = sorted(settings.components)
    masses, pure = np.array(list(map(settings.system.molar_mass, shelf))), np.eye(len(shelf))
    columns = [shelf.index(name) for name in held]
    swaps = pure[columns] - pure[shelf.index(balance)]
    # Each amount a is `share` of a sum over the composition: of its masses, or of its amounts.
    sums = np.array([masses if one.by_weight else pure.sum(0) for one in held.values()]).reshape(swaps.shape)
    wanted = np.array([one.low / 100 for one in held.values()])[:, None] * sums - pure[columns] * sums
    return recipes - np.linalg.solve(wanted @ swaps.T, wanted @ recipes.T).T @ swaps


def _constraints(ranges: Mapping[str, Range], settings: Settings) -> list[Constraint]:
    shelf, molar_mass = settings.components, settings.system.molar_mass
    return [each for name, one in ranges.items() for each in one.constraints(name, shelf, molar_mass)]
