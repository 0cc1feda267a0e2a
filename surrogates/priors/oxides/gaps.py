"""Melts that separate into two liquids: the gaps of binary melts, and how other oxides close them."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.special import expit

from glasschem.blends import Blends
from glasschem.elements import element_table
from glasschem.oxides import OXIDES, cation_charge, ions_of

FORMERS = ("SiO2", "B2O3", "GeO2")
# The share of the chance that is lost deep inside a gap. What is cast there is opal, or in two layers.
LOST = 0.95
# In mol%: where a gap starts, and the amounts that are tried for closing one.
_START, _CLOSINGS = 2, (3, 5, 7, 10, 15, 25, 40)
# It takes this many reports to say that an oxide mixes where others of its charge do not.
_ENOUGH = 3
_CHARGES = np.array([cation_charge(name) for name in OXIDES])
_CLOSES = (_CHARGES == 1) | np.isin(OXIDES, ["Al2O3", "Ga2O3"])
_IS_OTHER = ~np.isin(OXIDES, FORMERS)


@dataclass(frozen=True, eq=False)
class Gaps:
    # (formers, `OXIDES`): the mol% up to which the binary melt separates, or 0.
    ends: np.ndarray
    # The mol% of alkali or alumina that closes a gap, and that of any other oxide.
    closing: np.ndarray

    @classmethod
    def read(cls, melts: Blends, outcomes: np.ndarray) -> Self:
        """The ends come from the binary melts, and the closing amounts from all."""
        amounts, is_glass = 100 * melts.over(OXIDES), outcomes == "glass"
        ends = [_ends(amounts, former, outcomes) for former in FORMERS]
        first, told = cls(np.array(ends), np.zeros(2)), outcomes != "crystal"
        tried = [replace(first, closing=np.array(each)) for each in product(_CLOSINGS, repeat=2)]
        return min(tried, key=lambda gaps: np.square(gaps.inside(melts[told]) - ~is_glass[told]).sum())

    def inside(self, blends: Blends) -> np.ndarray:
        """From 0, far from every gap, to 1, deep in one. A borosilicate shares in both its formers' gaps."""
        columns = [OXIDES.index(name) for name in blends.components]
        opens, formers = self.ends[:, columns] > 0, blends.over(FORMERS)
        widths = np.where(opens, self.ends[:, columns], np.where(_CLOSES[columns], *self.closing))
        shares = formers / formers.sum(1, keepdims=True).clip(1e-9)
        amount, across = (
            (100 * blends.fractions @ each.T * shares).sum(1) for each in (opens, _IS_OTHER[columns] / widths)
        )
        return expit((amount - _START) / 0.3) * expit((0.97 - across) / 0.03)


def _ends(amounts: np.ndarray, former: str, outcomes: np.ndarray) -> np.ndarray:
    """Gaps in silica are too hot to be often reported. So a metal of charge 2 or 3 with no such report takes
    the widest gap of its charge, unless it is of the p block, or glasses were made well inside that."""
    is_binary = ((amounts > 0).sum(1) == 2) & (amounts[:, OXIDES.index(former)] > 0)
    glasses, separated = (
        [each[each > _START] for each in amounts[is_binary & (outcomes == outcome)].T]
        for outcome in ("glass", "separated")
    )
    ends = np.array(list(map(_end, separated, glasses))) * (_IS_OTHER & ~_CLOSES)
    groups = element_table()["group"][[ions_of(name)[0] for name in OXIDES]].to_numpy()
    for charge in (2, 3) if former == "SiO2" else ():
        widest = ends[np.equal(_CHARGES, charge)].max()
        mixes = np.array([(each < widest * 2 / 3).sum() >= _ENOUGH for each in glasses]) | (groups > 12)
        ends[np.equal(_CHARGES, charge) & (ends == 0) & ~mixes] = widest
    return ends


def _end(separated: np.ndarray, glasses: np.ndarray) -> float:
    """Halfway from the amount up to which separated melts most outnumber glasses, to the next glass.

    A glass counts half, since an opal one is often reported as a glass.
    """
    lead = 2 * (separated[:, None] >= separated).sum(1) - (separated[:, None] >= glasses).sum(1)
    if lead.max(initial=0) < 1:
        return 0
    last = separated[lead.argmax()]
    return (last + min(glasses[glasses > last], default=last)) / 2
