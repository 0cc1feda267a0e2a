"""What technologists go by where no durability has been measured: the network, basicity and rules of thumb.

Each measure is a ratio of two sums over the amounts. Its function gives each oxide's part in both.
"""

from collections.abc import Sequence

import numpy as np

from glasschem.blends import Blends
from glasschem.elements import element_table
from glasschem.oxides import HALOGENS, cation_charge, ions_of

_TETRAHEDRAL = dict.fromkeys(["SiO2", "GeO2", "Al2O3", "Ga2O3", "Fe2O3", "TiO2", "ZrO2", "SnO2"], 4)
# Optical basicities after Duffy, as a language model recalled them.
_BASICITIES = """
    SiO2 0.48 B2O3 0.42 P2O5 0.40 Al2O3 0.60 GeO2 0.60 TeO2 0.93 SO3 0.33 H2O 0.40 Li2O 1.00 Na2O 1.15
    K2O 1.40 Rb2O 1.50 Cs2O 1.70 MgO 0.78 CaO 1.00 SrO 1.10 BaO 1.15 ZnO 0.95 PbO 1.15 Bi2O3 1.19 MnO 1.00
    FeO 1.00 Fe2O3 0.77 TiO2 0.61
"""
_ALKALIS = ("Li2O", "Na2O", "K2O", "Rb2O", "Cs2O")


def connectivity(oxides: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Bridging oxygens for each cation of the network. Phosphate stands apart from it, as in Hill's model."""
    network = _TETRAHEDRAL | {"B2O3": 3}
    bonds = _cations(oxides) * [network.get(name, 0) for name in oxides]
    free = _non_bridging(oxides, network | {"P2O5": 8, "SO3": 8})
    return bonds - free, _cations(oxides) * (bonds > 0)


def nbo_per_tetrahedron(oxides: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Mysen's NBO/T, in which boron and phosphorus count as tetrahedra."""
    network = _TETRAHEDRAL | {"B2O3": 4, "P2O5": 4}
    return _non_bridging(oxides, network | {"SO3": 8}), _cations(oxides) * np.isin(oxides, list(network))


def optical_basicity(oxides: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The mean over the oxygens. An unlisted oxide has Duffy and Ingram's value, by electronegativity."""
    words, electronegativity = _BASICITIES.split(), element_table()["electronegativity"].fillna(1.2)
    listed = dict(zip(words[::2], map(float, words[1::2]), strict=True))
    own = [listed.get(name) or 0.75 / (electronegativity[ions_of(name)[0]] - 0.25) for name in oxides]
    oxygens = np.array([ions_of(name)[2] * (name not in HALOGENS) for name in oxides])
    return oxygens * own, oxygens


def water_attack(blends: Blends) -> list[str]:
    """For each glass, why water is likely to attack it, or nothing. These are rules of thumb."""

    def percent(*oxides: str) -> np.ndarray:
        return 100 * blends.share_of(oxides)

    alkali, silica, soluble = percent(*_ALKALIS), percent("SiO2"), percent("B2O3", "P2O5")
    highly_charged = percent(*(name for name in blends.components if cation_charge(name) >= 3))
    free = alkali - percent("Al2O3", "ZrO2")
    bridging, cations = (blends.fractions @ each for each in connectivity(blends.components))
    rules = {
        "it is rich in borate, phosphate or alkali, with little to stabilise them": (soluble > 20)
        & (soluble + alkali - 2 * (highly_charged - silica - soluble) > 40),
        "its network is as broken as a bioactive glass's": (silica > 30)
        & (alkali > 5)
        & (bridging < 2.6 * cations),
        "it has too much alkali for its lime and alumina": (free > 18)
        | (free > np.maximum(8, 2 * (100 - silica - alkali))),
    }
    said = [f"By a rule of thumb, water is likely to attack it: {why}." for why in rules]
    return np.select(list(rules.values()), said, "").tolist()


def _cations(oxides: Sequence[str]) -> np.ndarray:
    return np.array([ions_of(name)[1] for name in oxides], float)


def _non_bridging(oxides: Sequence[str], bonds: dict[str, int]) -> np.ndarray:
    """The bonds of the oxygens that the listed cations leave free. An isolated anion takes all eight."""
    oxygens = np.array([ions_of(name)[2] for name in oxides])
    return 2 * oxygens - _cations(oxides) * [bonds.get(name, 0) for name in oxides]
