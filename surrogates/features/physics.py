"""Alloys as arrays of their elements' properties, from which the features are worked out."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from glasschem.elements import ALLOY_ELEMENTS, element_table, mixing_enthalpy
from surrogates import policy
from surrogates.features.descriptors import pack
from surrogates.thermodynamics.melt import Melts

# These boil, but go in bound in a master alloy, as a phosphide, an arsenide or a nitride.
_AS_MASTER_ALLOYS = ("P", "As", "N")


class Alloys:
    """Alloys with their absent elements dropped: `c` and `index` are (n, m), pair arrays (n, m, m)."""

    def __init__(self, fractions: np.ndarray, elements: Sequence[str]) -> None:
        self.fractions, self.elements = fractions, tuple(elements)
        self.index, self.c = pack(fractions)
        place = np.array([ALLOY_ELEMENTS.index(name) for name in elements], int)[self.index]
        self._place, self._pairs = place, (place[:, :, None], place[:, None, :])

    def values(self, name: str) -> np.ndarray:
        return element_properties()[name][self._place]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return (self.c * values).sum(1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.mean((values - self.mean(values)[:, None]) ** 2))

    @cached_property
    def melting_k(self) -> np.ndarray:
        """The mean of the elements' melting points."""
        return self.mean(self.values("melting_k"))

    @cached_property
    def size_mismatch(self) -> np.ndarray:
        radius = self.values("radius_a")
        return self.spread(radius) / self.mean(radius)

    @cached_property
    def pair_kj_mol(self) -> np.ndarray:
        return mixing_enthalpy().to_numpy(float)[self._pairs]

    @cached_property
    def mixing_kj_mol(self) -> np.ndarray:
        return 2 * np.einsum("ni,nij,nj->n", self.c, self.pair_kj_mol, self.c)

    @cached_property
    def repulsion_kj_mol(self) -> np.ndarray:
        """The part of the mixing enthalpy that comes from pairs that do not mix."""
        return 2 * (self.c[:, :, None] * self.c[:, None, :] * np.maximum(self.pair_kj_mol, 0)).sum((1, 2))

    @property
    def melts_before_boiling(self) -> np.ndarray:
        free = (self.c > 0) & ~np.isin(self.elements, _AS_MASTER_ALLOYS)[self.index]
        boiling_k = np.where(free, self.values("boiling_k"), np.inf).min(1)
        eutectic_k = policy.EUTECTIC_SHARE * self.melting_k + policy.UNMIXING_K * self.repulsion_kj_mol
        hottest_k = boiling_k + policy.LIQUIDUS_OVER_K
        return (eutectic_k <= hottest_k) & self.melts.is_liquid(hottest_k)

    @cached_property
    def melts(self) -> Melts:
        return Melts(self.c, self._place)


@cache
def element_properties() -> dict[str, np.ndarray]:
    """Each physical property, in the order of `ALLOY_ELEMENTS`."""
    table = element_table().drop(columns="price_usd_kg").loc[list(ALLOY_ELEMENTS)]
    return {name: column.to_numpy(float) for name, column in table.items()}
