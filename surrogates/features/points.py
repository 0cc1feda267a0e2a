"""Compositions, with each set of alloy features worked out at most once for all the models that ask."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glasschem.blends import Blends
from surrogates.features.alloys import FEATURE_SETS
from surrogates.features.physics import Alloys


@dataclass(frozen=True, eq=False)
class Points:
    blends: Blends
    _known: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.blends)

    def __getitem__(self, rows: np.ndarray) -> "Points":
        return Points(self.blends[rows], {name: values[rows] for name, values in self._known.items()})

    @cached_property
    def alloys(self) -> Alloys:
        return Alloys(self.blends.fractions, self.blends.components)

    def features(self, *sets: str) -> np.ndarray:
        for name in sets:
            if name not in self._known:
                # Rounded, so that the order of a sum can never send an alloy down another branch of a tree.
                self._known[name] = np.column_stack(list(FEATURE_SETS[name](self.alloys).values())).round(6)
        return np.hstack([self._known[name] for name in sets])
