"""What the elements and their binary compounds say of an alloy, with no help from published glasses."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from scipy.constants import R
from scipy.special import expit

from glasschem.elements import ALLOY_ELEMENTS, compounds, element_table, mixing_enthalpy
from surrogates.features.descriptors import pack

_R_KJ = R / 1000
# Twelfths, fifths and their halves all lie on this grid, and so do most compounds.
_HULL_STEPS = 60
# Published glass formers melt near this share of their elements' mean melting point.
_EUTECTIC_SHARE = 0.72
# Elements that repel do not lower each other's melting: the liquidus is this much higher for each kJ/mol.
_UNMIXING_K = 35
# A compound melts above that mean by this share for each RT of its formation energy.
_COMPOUND_RISE = 0.07
# These boil, but go in bound in a master alloy, as a phosphide, an arsenide or a nitride.
_AS_MASTER_ALLOYS = ("P", "As", "N")
# How far two rough guesses at the liquidus may lie above a boiling point. No published glass needs more.
_LIQUID_OVER_K, _DISSOLVED_OVER_K = 120, 300


class Alloys:
    """Alloys with their absent elements dropped: `c` and `index` are (n, m), pair arrays (n, m, m)."""

    def __init__(self, fractions: np.ndarray, elements: Sequence[str]) -> None:
        self.fractions, self.elements = fractions, list(elements)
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

    @cached_property
    def compound_kj_mol(self) -> np.ndarray:
        """The formation energy of the stable crystals, from each pair's by Kohler's interpolation."""
        both = self.c[:, :, None] + self.c[:, None, :]
        steps = np.rint(_HULL_STEPS * self.c[:, None, :] / np.maximum(both, 1e-12)).astype(int)
        return (both**2 * _hulls()[(*self._pairs, steps)]).sum((1, 2)) / 2

    @property
    def plausibility(self) -> np.ndarray:
        """From 1, where nothing forbids a glass, to 0: no size mismatch, no mixing, or very stable compounds.

        Each edge lies beyond about 99% of the published glasses.
        """
        mismatched = expit((self.size_mismatch - 0.03) / 0.006)
        return mismatched * expit((3 - self.mixing_kj_mol) / 1.5) * expit((self.compound_kj_mol + 72) / 6)

    @property
    def crystal_liquidus_k(self) -> np.ndarray:
        """A rough liquidus for an alloy that is no glass former, and so is near no deep eutectic."""
        return np.maximum(self.melting_k - _COMPOUND_RISE * self.compound_kj_mol / _R_KJ, self._dissolving_k)

    @property
    def meltable(self) -> np.ndarray:
        """Whether the alloy could be liquid before its most volatile element has boiled away."""
        eutectic_k = _EUTECTIC_SHARE * self.melting_k + _UNMIXING_K * self.repulsion_kj_mol
        liquid_k = self.crystal_liquidus_k + self.plausibility * (eutectic_k - self.crystal_liquidus_k)
        free = (self.c > 0) & ~np.isin(self.elements, _AS_MASTER_ALLOYS)[self.index]
        boiling_k = np.where(free, self.values("boiling_k"), np.inf).min(1)
        return np.maximum(liquid_k - _LIQUID_OVER_K, self._dissolving_k - _DISSOLVED_OVER_K) <= boiling_k

    @cached_property
    def _dissolving_k(self) -> np.ndarray:
        """The temperature at which the last pure element dissolves, taking the melt as a regular solution."""
        partial = 4 * np.einsum("nij,nj->ni", self.pair_kj_mol, self.c) - self.mixing_kj_mol[:, None]
        melting_k, fusion = self.values("melting_k"), self.values("fusion_kj_mol")
        entropy = fusion / melting_k - _R_KJ * np.log(np.maximum(self.c, 1e-12))
        return np.where(self.c > 0, np.minimum((fusion + partial) / entropy, melting_k), 0).max(1)


@cache
def element_properties() -> dict[str, np.ndarray]:
    """Each physical property, in the order of `ALLOY_ELEMENTS`."""
    table = element_table().drop(columns="price_usd_kg").loc[list(ALLOY_ELEMENTS)]
    return {name: column.to_numpy(float) for name, column in table.items()}


@cache
def _hulls() -> np.ndarray:
    """(first, second, share of the second): the formation energy of each pair's stable mix of crystals."""
    shares = np.linspace(0, 1, _HULL_STEPS + 1)
    hulls, table = np.zeros((len(ALLOY_ELEMENTS),) * 2 + shares.shape), compounds()
    share, energy = table[["share_of_second", "formation_kj_mol"]].to_numpy().T
    for pair, rows in table.groupby(["first", "second"]).indices.items():
        first, second = map(ALLOY_ELEMENTS.index, pair)
        hulls[first, second] = np.interp(shares, [0, *share[rows], 1], [0, *energy[rows], 0])
        hulls[second, first] = hulls[first, second, ::-1]
    return hulls
