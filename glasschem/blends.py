"""Many compositions at once, as the array that the models work on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from glasschem.composition import Composition

CHUNK = 2000
# With more rows than this, only the amounts that are not zero are kept.
_MOST_DENSE = 20_000
# To look up this many takes less time than to start threads.
_MOST_UNTHREADED = 200
# A rough search may miss a neighbour that is this many times nearer, plus one. It seldom misses by much.
_SLACK = 2
# No known composition within this distance, in percent, and a prediction is called an extrapolation.
NEAR = 10.0


@dataclass(frozen=True, eq=False)
class Blends:
    """`fractions` has a row for each composition, adding up to 1, and a column for each of `components`."""

    components: tuple[str, ...]
    fractions: np.ndarray

    @classmethod
    def of(cls, compositions: Sequence[Composition]) -> "Blends":
        return cls.of_amounts([composition.as_dict() for composition in compositions])

    @classmethod
    def of_amounts(cls, rows: Sequence[Mapping[str, float]]) -> "Blends":
        """From amounts on any scale."""
        components = tuple(sorted({name for row in rows for name in row}))
        column = {name: index for index, name in enumerate(components)}
        down = np.repeat(np.arange(len(rows), dtype=np.int32), [len(row) for row in rows])
        amounts = np.array([amount for row in rows for amount in row.values()], float)
        fractions = (100 * amounts / np.bincount(down, amounts)[down]).round(9) / 100
        across = np.array([column[name] for row in rows for name in row], np.int32)
        sparse = csr_array((fractions, (down, across)), (len(rows), len(components)))
        sparse.eliminate_zeros()
        return _unpacked(components, sparse)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self.components, self.sparse)

    @cached_property
    def sparse(self) -> csr_array:
        return csr_array(self.fractions)

    @cached_property
    def largest(self) -> np.ndarray:
        """The largest fraction in each row."""
        return np.maximum.reduceat(self.sparse.data, self.sparse.indptr[:-1])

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

    def share_of(self, components: Sequence[str]) -> np.ndarray:
        """The fraction of each row that these make up together."""
        return self.over(components).sum(1)

    def sparse_over(self, components: Sequence[str]) -> csr_array:
        """As `over`."""
        ours, asked = (np.array(list(names), str) for names in (self.components, components))
        return self.sparse @ csr_array(ours[:, None] == asked)

    @cached_property
    def present(self) -> tuple[str, ...]:
        """The components that some row has."""
        return tuple(self.components[column] for column in np.flatnonzero(self.fractions.any(0)))

    def join(self, other: "Blends") -> "Blends":
        components = tuple(sorted({*self.components, *other.components}))
        if len(self) + len(other) > _MOST_DENSE:
            sparse = [
                one.sparse if one.components == components else one.sparse_over(components)
                for one in (self, other)
            ]
            return _unpacked(components, vstack(sparse))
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

    def nearest(self, others: "Blends", roughly: bool = False) -> np.ndarray:
        """Each row's distance to the nearest of the others, which is infinite if there are none."""
        return self.neighbours(others, 1, roughly)[0][:, 0]

    def within(self, others: "Blends", distance: float) -> np.ndarray:
        """Whether each row is nearer than this to any of the others. It is far quicker than `nearest`."""
        return np.isfinite(self._query(others, 1, distance_upper_bound=distance / 50)[0][:, 0])

    def neighbours(
        self, others: "Blends", count: int, roughly: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """(rows, count): the distances to the nearest of the others, and which they are, nearest first."""
        return self._query(others, count, eps=_SLACK * roughly)

    def _query(self, others: "Blends", count: int, **options: float) -> tuple[np.ndarray, np.ndarray]:
        names, tree = others._index.of(self.present, others._points)
        distances, rows = query(tree, self.over(names), range(1, count + 1), p=1, **options)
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
        fractions, which = distinct_rows(self.over(self.present))
        return Blends(self.present, fractions), which

    def chunks(self) -> Iterator["Blends"]:
        """Pieces small enough that their covariances with every known composition fit in memory."""
        return (self[start : start + CHUNK] for start in range(0, len(self), CHUNK))

    def compositions(self) -> list[Composition]:
        return [
            Composition.from_amounts({self.components[index]: row[index] for index in row.nonzero()[0]})
            for row in self.fractions
        ]


class _SparseBlends(Blends):
    """A large literature is nearly all zeros. Its `fractions` are written out only if they are asked for."""

    def __init__(self, components: tuple[str, ...], sparse: csr_array) -> None:
        vars(self).update(components=components, sparse=sparse)

    @cached_property
    def fractions(self) -> np.ndarray:
        return self.sparse.toarray()

    def __len__(self) -> int:
        return self.sparse.shape[0]

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Blends:
        return _unpacked(self.components, self.sparse[rows])

    def over(self, components: Sequence[str]) -> np.ndarray:
        return self.sparse_over(components).toarray()

    def share_of(self, components: Sequence[str]) -> np.ndarray:
        return self.sparse @ np.isin(self.components, list(components)).astype(float)

    @cached_property
    def present(self) -> tuple[str, ...]:
        return tuple(self.components[column] for column in np.flatnonzero(np.bincount(self.sparse.indices)))


class Index:
    """A search tree over just the components asked about. A search keeps to a shelf, so the last is kept."""

    _last: tuple[tuple[str, ...], KDTree] | None = None

    def of(
        self, names: tuple[str, ...], points: Callable[[Sequence[str]], np.ndarray]
    ) -> tuple[tuple[str, ...], KDTree]:
        """The tree's own components, which include these, and the tree."""
        last = self._last
        if not (last and set(names) <= set(last[0]) and len(last[0]) <= 2 * len(names) + 4):
            last = self._last = (
                names,
                KDTree(points(names), leafsize=32, balanced_tree=False, compact_nodes=False),
            )
        return last

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, ()


def query(tree: KDTree, points: np.ndarray, count: Any, **options: float) -> tuple[np.ndarray, np.ndarray]:
    """In the tree of an `Index`, for points that have none of the rest."""
    workers = -1 if len(points) > _MOST_UNTHREADED else 1
    return tree.query(np.pad(points, ((0, 0), (0, 1))), count, workers=workers, **options)


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` along the first axis, with its inverse, but several times quicker."""
    order, is_new = np.lexsort(rows.T[::-1]) if rows.size else np.arange(len(rows)), np.ones(len(rows), bool)
    rows = rows[order]
    is_new[1:] = (rows[1:] != rows[:-1]).any(1)
    return rows[is_new], (is_new.cumsum() - 1)[order.argsort()]


def _unpacked(components: tuple[str, ...], fractions: csr_array) -> Blends:
    if fractions.shape[0] > _MOST_DENSE:
        return _SparseBlends(components, fractions)
    return Blends(components, fractions.toarray())
