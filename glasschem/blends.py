"""Many compositions at once, as the array that the models work on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from glasschem.composition import Composition

CHUNK = 2000
# No known composition within this distance, in percent, and a prediction is called an extrapolation.
NEAR = 10.0


@dataclass(frozen=True, eq=False)
class Blends:
    """`fractions` has a row for each composition, adding up to 1, and a column for each of `components`."""

    components: tuple[str, ...]
    fractions: np.ndarray

    @classmethod
    def of(cls, compositions: Sequence[Composition]) -> Self:
        return cls.of_amounts([composition.as_dict() for composition in compositions])

    @classmethod
    def of_amounts(cls, rows: Sequence[Mapping[str, float]]) -> Self:
        """From amounts on any scale."""
        components = tuple(sorted({name for row in rows for name in row}))
        column = {name: index for index, name in enumerate(components)}
        down = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
        amounts = np.array([amount for row in rows for amount in row.values()], float)
        fractions = np.zeros((len(rows), len(components)))
        fractions[down, [column[name] for row in rows for name in row]] = (
            100 * amounts / np.bincount(down, amounts)[down]
        ).round(9) / 100
        return cls(components, fractions)

    def __reduce__(self) -> tuple[Any, ...]:
        """A literature is nearly all zeros."""
        return _unpacked, (self.components, csr_array(self.fractions))

    def __len__(self) -> int:
        return len(self.fractions)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "Blends":
        return Blends(self.components, self.fractions[rows])

    def percents(self, weights: Sequence[float]) -> np.ndarray:
        """(compositions, components), where a mole of each component counts for its weight."""
        weighted = self.fractions * weights
        return 100 * weighted / weighted.sum(-1, keepdims=True)

    def over(self, components: Sequence[str]) -> np.ndarray:
        """The fractions of just these components, zero for those that are absent."""
        column = {name: index for index, name in enumerate(self.components)}
        places = np.array([column.get(name, -1) for name in components], int)
        fractions = np.zeros((len(self), len(places)))
        fractions[:, places >= 0] = self.fractions[:, places[places >= 0]]
        return fractions

    @cached_property
    def present(self) -> tuple[str, ...]:
        """The components that some row has."""
        return tuple(self.components[column] for column in np.flatnonzero(self.fractions.any(0)))

    def join(self, other: "Blends") -> "Blends":
        components = tuple(sorted({*self.components, *other.components}))
        parts = [
            one.fractions if one.components == components else one.over(components) for one in (self, other)
        ]
        return Blends(components, np.vstack(parts))

    def distances(self, other: "Blends") -> np.ndarray:
        """Half the summed differences, in percent, from each of these to each of the others."""
        shared = sorted(set(self.present) & set(other.present))
        ours, theirs = self.over(shared), other.over(shared)
        unshared = (1 - ours.sum(1))[:, None] + (1 - theirs.sum(1))
        within = cdist(ours, theirs, "cityblock") if shared else 0
        return 50 * np.maximum(within + unshared, 0)

    def nearest(self, others: "Blends") -> np.ndarray:
        """Each row's distance to the nearest of the others, which is infinite if there are none."""
        return self.neighbours(others, 1)[0][:, 0]

    def neighbours(self, others: "Blends", count: int) -> tuple[np.ndarray, np.ndarray]:
        """(rows, count): the distances to the nearest of the others, and which they are, nearest first."""
        names, tree = others._index.of(self.present, others._points)
        distances, rows = tree.query(
            np.pad(self.over(names), ((0, 0), (0, 1))), range(1, count + 1), p=1, workers=-1
        )
        return 50 * distances, rows

    @cached_property
    def _index(self) -> "Index":
        return Index()

    def _points(self, names: Sequence[str]) -> np.ndarray:
        """All the rest counts as one more component."""
        fractions = self.over(names)
        return np.column_stack([fractions, (1 - fractions.sum(1)).clip(0)])

    def distinct(self) -> tuple["Blends", np.ndarray]:
        """Each composition once, and which of those each row is."""
        fractions, which = np.unique(self.over(self.present), axis=0, return_inverse=True)
        return Blends(self.present, fractions), which.ravel()

    def chunks(self) -> Iterator["Blends"]:
        """Pieces small enough that their covariances with every known composition fit in memory."""
        return (self[start : start + CHUNK] for start in range(0, len(self), CHUNK))

    def compositions(self) -> list[Composition]:
        return [
            Composition.from_amounts({self.components[index]: row[index] for index in row.nonzero()[0]})
            for row in self.fractions
        ]


class Index:
    """A search tree over just the components asked about. A search keeps to a shelf, so the last is kept."""

    _last: tuple[tuple[str, ...], KDTree] | None = None

    def of(
        self, names: tuple[str, ...], points: Callable[[Sequence[str]], np.ndarray]
    ) -> tuple[tuple[str, ...], KDTree]:
        """The tree's own components, which include these, and the tree."""
        last = self._last
        if not (last and set(names) <= set(last[0]) and len(last[0]) <= 2 * len(names) + 4):
            last = self._last = names, KDTree(points(names), leafsize=32, balanced_tree=False)
        return last

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, ()


def _unpacked(components: tuple[str, ...], fractions: csr_array) -> Blends:
    return Blends(components, fractions.toarray())
