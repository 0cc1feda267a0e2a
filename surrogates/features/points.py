"""Compositions under conditions, with each set of features worked out at most once for all the models."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from glasschem.blends import CHUNK, Blends, distinct_rows
from glasschem.systems import MaterialSystem
from surrogates.features.alloys import FEATURE_SETS
from surrogates.features.oxides import OXIDE_SETS
from surrogates.features.physics import Alloys

Output = TypeVar("Output")


@dataclass(frozen=True, eq=False)
class Points:
    blends: Blends
    # By column, each row's `Condition.code`. One that is left out, or NaN, is not known.
    codes: Mapping[str, np.ndarray] = field(default_factory=dict)
    _known: dict[str, np.ndarray] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, evidence: pd.DataFrame, system: MaterialSystem) -> "Points":
        names = evidence.columns.intersection(list(system.schema.influences))
        return cls(
            system.blends(evidence["formula"]), {name: evidence[name].to_numpy(float) for name in names}
        )

    def __len__(self) -> int:
        return len(self.blends)

    def __getitem__(self, rows: np.ndarray | slice) -> "Points":
        codes, known = (
            {name: values[rows] for name, values in each.items()} for each in (self.codes, self._known)
        )
        return Points(self.blends[rows], codes, known)

    def code(self, name: str) -> np.ndarray:
        return self.codes.get(name, np.full(len(self), np.nan))

    def without(self, names: Collection[str]) -> "Points":
        """With these conditions not known."""
        return Points(
            self.blends, {k: codes for k, codes in self.codes.items() if k not in names}, self._known
        )

    def distinct(self) -> tuple["Points", np.ndarray]:
        """Each once, and which of those each row is."""
        blends, which = self.blends.distinct()
        if not self.codes:
            return Points(blends), which
        _, rows = distinct_rows(np.nan_to_num(np.column_stack([which, *self.codes.values()]), nan=np.inf))
        first = np.unique(rows, return_index=True)[1]
        return Points(blends[which[first]], {name: codes[first] for name, codes in self.codes.items()}), rows

    def chunks(self) -> Iterator["Points"]:
        return (self[start : start + CHUNK] for start in range(0, len(self), CHUNK))

    @cached_property
    def alloys(self) -> Alloys:
        return Alloys(self.blends.fractions, self.blends.components)

    def once(self, model: Callable[["Points"], Output]) -> Output:
        """What a model that several others rest on gives for these."""
        if model not in self._outputs:
            self._outputs[model] = model(self)
        return self._outputs[model]

    def nearest(self, others: Blends, roughly: bool = False) -> np.ndarray:
        """As `Blends.nearest`, and only once."""
        if (others, roughly) not in self._outputs:
            self._outputs[others, roughly] = self.blends.nearest(others, roughly)
        return self._outputs[others, roughly]

    @cached_property
    def _outputs(self) -> dict[object, Any]:
        return {}

    def features(self, *sets: str) -> np.ndarray:
        for name in (name for name in sets if name not in self._known):
            if name in OXIDE_SETS:
                values = OXIDE_SETS[name](self.blends)
            else:
                values = np.column_stack(list(FEATURE_SETS[name](self.alloys).values()))
            # Rounded, so that the order of a sum can never send an alloy down another branch of a tree.
            self._known[name] = values.round(6)
        return np.hstack([self._known[name] for name in sets])


def element_sets(blends: Blends) -> np.ndarray:
    """A number for each row, shared by the rows that have the same components."""
    return distinct_rows(np.packbits((blends.sparse > 0).toarray(), axis=1))[1]
