"""Many compositions at once, as the array that the models work on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from glasschem.composition import Composition, components_of, to_matrix

CHUNK = 2000


@dataclass(frozen=True, eq=False)
class Blends:
    """`fractions` has a row for each composition, adding up to 1, and a column for each of `components`."""

    components: tuple[str, ...]
    fractions: np.ndarray

    @classmethod
    def of(cls, compositions: Sequence[Composition]) -> Self:
        components = components_of(compositions)
        return cls(components, to_matrix(compositions, components))

    def __len__(self) -> int:
        return len(self.fractions)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "Blends":
        return Blends(self.components, self.fractions[rows])

    def over(self, components: Sequence[str]) -> np.ndarray:
        """The fractions of just these components, zero for those that are absent."""
        column = {name: index for index, name in enumerate(self.components)}
        places = np.array([column.get(name, -1) for name in components], int)
        fractions = np.zeros((len(self), len(places)))
        fractions[:, places >= 0] = self.fractions[:, places[places >= 0]]
        return fractions

    @property
    def present(self) -> tuple[str, ...]:
        """The components that some row has."""
        return tuple(self.components[column] for column in np.flatnonzero(self.fractions.any(0)))

    def join(self, other: "Blends") -> "Blends":
        components = tuple(sorted({*self.components, *other.components}))
        return Blends(components, np.vstack([self.over(components), other.over(components)]))

    def distances(self, other: "Blends") -> np.ndarray:
        """Half the summed differences, in percent, from each of these to each of the others."""
        shared = sorted(set(self.present) & set(other.present))
        ours, theirs = self.over(shared), other.over(shared)
        unshared = (1 - ours.sum(1))[:, None] + (1 - theirs.sum(1))
        within = cdist(ours, theirs, "cityblock") if shared else 0
        return 50 * np.maximum(within + unshared, 0)

    def nearest(self, others: "Blends") -> np.ndarray:
        """Each row's distance to the nearest of the others, which is infinite if there are none."""
        theirs = others.over(self.present)
        # All that these lack counts as one more component.
        tree = KDTree(np.column_stack([theirs, 1 - theirs.sum(1)]), balanced_tree=False)
        return 50 * tree.query(np.pad(self.over(self.present), ((0, 0), (0, 1))), p=1)[0]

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
