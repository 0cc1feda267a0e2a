"""What is mixed to make a point of the space: the shelf's components, or a base and its additions."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from agent.settings import Settings
from agent.space.constraints import Constraint

# Additions that reach this far, in percent, are spread over as widely as a whole shelf is.
_WIDE = 30


@dataclass(frozen=True, eq=False)
class Axes:
    # In alphabetical order, so that the order of the shelf makes no difference.
    components: tuple[str, ...]
    # (axes, components) fractions, and (axes, 2) ranges in percent, with the setting behind each range.
    recipes: np.ndarray
    ranges: np.ndarray
    settings: list[str]
    # How many are present in one composition, and the least of each.
    fewest: int
    most: int
    most_setting: str
    min_amount: float
    spacing: float
    # The share of the usual distances that counts as far apart here.
    extent: float = 1

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls._around_base(settings) if settings.base else cls._of_shelf(settings)

    @classmethod
    def _of_shelf(cls, settings: Settings) -> Self:
        space, shelf = settings.space, sorted(settings.components)
        # Of the two counts, one left at its default gives way to the other, and both to the shelf.
        fewest, most = space.min_components, space.max_components
        if "min_components" not in space.model_fields_set:
            fewest = min(fewest, most)
        return cls(
            components=tuple(shelf),
            recipes=np.eye(len(shelf)),
            ranges=np.array([settings.ranges.get(name, [0, 100]) for name in shelf], float),
            settings=[f"space.ranges.{name}" for name in shelf],
            fewest=min(fewest, len(shelf)),
            most=min(max(most, fewest), len(shelf)),
            most_setting="space.max_components",
            min_amount=space.min_amount,
            spacing=space.spacing,
        )

    @classmethod
    def _around_base(cls, settings: Settings) -> Self:
        space, shelf, additions = (
            settings.space,
            sorted(settings.components),
            dict(sorted(settings.additions.items())),
        )
        recipes = [settings.base, *({name: 100.0} for name in additions)]
        reach = sum(sorted(additions.values())[-space.max_additions :])
        return cls(
            components=tuple(shelf),
            recipes=np.array([[recipe.get(name, 0) / 100 for name in shelf] for recipe in recipes]),
            ranges=np.array(
                [[max(100 - reach, space.grid), 100], *([0, most] for most in additions.values())]
            ),
            settings=["space.additions"] * len(recipes),
            fewest=1,
            most=1 + min(space.max_additions, len(additions)),
            most_setting="space.max_additions",
            min_amount=0,
            spacing=space.grid / 4,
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
        )

    def weights(self, constraint: Constraint) -> np.ndarray:
        """What a percent of each axis adds to a constraint's sum."""
        return self.recipes @ [constraint.weights.get(name, 0) for name in self.components]

    def shares(self, fractions: np.ndarray) -> np.ndarray:
        """The share of each axis in the mixtures that come nearest to these compositions."""
        return (fractions @ np.linalg.pinv(self.recipes)).clip(0)
