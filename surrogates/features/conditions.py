"""Conditions as a model's inputs. Only those in which its data varies count."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from glasschem.schema.items import Condition
from surrogates.features.points import Points

# A condition whose values span this factor is taken in logarithms, unless its scale is stated.
_WIDE = 5
# Beyond this many standard deviations of the data, going further makes no more difference.
_FARTHEST = 4


def usual(codes: np.ndarray) -> float:
    """The commonest of the known values, and the middle one of those that tie."""
    values, counts = np.unique(codes[np.isfinite(codes)], return_counts=True)
    commonest = values[counts == counts.max(initial=0)]
    return float(commonest[(len(commonest) - 1) // 2]) if len(values) else np.nan


@dataclass(frozen=True, eq=False)
class _Column:
    item: Condition
    # The values that the data has.
    seen: np.ndarray

    def __call__(self, points: Points) -> np.ndarray:
        """A value that is not known is taken for the usual one, which is at zero."""
        codes, centre = points.code(self.item.column), usual(self.seen)
        codes = np.where(np.isfinite(codes), codes, centre)
        if self.item.choices:
            return (codes[:, None] == np.setdiff1d(range(len(self.item.choices)), centre)).astype(float)
        seen, wide = self.seen, self.seen.min() > 0 and self.seen.max() >= _WIDE * self.seen.min()
        if self.item.scale == "log" or (wide and not self.item.scale):
            codes, seen, centre = np.log(codes.clip(1e-300)), np.log(seen), np.log(centre)
        return ((codes - centre) / np.unique(seen).std()).clip(-_FARTHEST, _FARTHEST)[:, None]


@dataclass(frozen=True, eq=False)
class ConditionEncoding:
    each: tuple[_Column, ...] = ()

    @classmethod
    def fit(cls, points: Points, conditions: Sequence[Condition]) -> Self:
        known = ((item, points.code(item.column)) for item in conditions)
        columns = (_Column(item, codes[np.isfinite(codes)]) for item, codes in known)
        return cls(tuple(column for column in columns if len(np.unique(column.seen)) > 1))

    @property
    def columns(self) -> list[str]:
        return [column.item.column for column in self.each]

    @property
    def width(self) -> int:
        return sum(len(column.item.choices) - 1 if column.item.choices else 1 for column in self.each)

    def __call__(self, points: Points) -> np.ndarray:
        return np.hstack([np.zeros((len(points), 0)), *(column(points) for column in self.each)])
