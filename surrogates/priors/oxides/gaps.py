"""Melts that separate into two liquids.

The gaps are approximate: a language model recalled them, and they were not read from phase diagrams.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from glasschem.blends import Blends
from glasschem.oxides import cation_charge

# With each former, the mol% of a second oxide up to which the melt separates.
_AS_A_MELT = {
    "SiO2": {"MgO": 40, "ZnO": 35, "CaO": 28, "SrO": 20},
    "B2O3": {"ZnO": 48, "MgO": 45, "CaO": 27, "La2O3": 22, "SrO": 21, "PbO": 19, "BaO": 16},
}
# And up to which a silicate separates only on slow cooling, which a quench usually beats.
_ON_COOLING = {"Li2O": 31, "BaO": 28, "Na2O": 20}
# In mol%: where a gap starts; and how much alumina or alkali closes one, or how much of any other oxide.
_START, _CLOSING, _DILUTING = 2, 7, 25
# The share of the chance that is lost deep inside each kind of gap.
_LOST_AS_A_MELT, _LOST_ON_COOLING = 0.95, 0.3


def miscibility(blends: Blends) -> np.ndarray:
    """A factor on the chance of a glass: 1 far from every gap. A borosilicate shares in both."""
    formers = blends.over(list(_AS_A_MELT))
    shares = formers / formers.sum(1, keepdims=True).clip(1e-9)
    amounts, ways = np.transpose([_place(blends, gaps) for gaps in _AS_A_MELT.values()], (1, 2, 0))
    as_a_melt = _inside((shares * amounts).sum(1), (shares * ways).sum(1))
    on_cooling = _inside(*_place(blends, _ON_COOLING)) * shares[:, 0] ** 8
    return (1 - _LOST_AS_A_MELT * as_a_melt) * (1 - _LOST_ON_COOLING * on_cooling)


def _place(blends: Blends, gaps: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """The mol% of the oxides that open a gap, and how far across it the melt lies, from 0 to 1."""
    ends = [
        np.inf
        if name in _AS_A_MELT
        else gaps.get(name, _CLOSING if name == "Al2O3" or cation_charge(name) == 1 else _DILUTING)
        for name in blends.components
    ]
    return 100 * blends.over(list(gaps)).sum(1), 100 * blends.fractions @ (1 / np.array(ends))


def _inside(amount: np.ndarray, way_across: np.ndarray) -> np.ndarray:
    return expit((amount - _START) / 0.3) * expit((0.97 - way_across) / 0.04)
