"""The pre-screen for oxide glasses. Their literature has no failures, so it is three rules of thumb."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from glasschem.blends import Blends
from glasschem.oxides import atoms_of, cation_charge
from surrogates.features.points import Points
from surrogates.priors.oxides.gaps import miscibility
from surrogates.priors.oxides.prior import JointPrior
from surrogates.priors.screen import nearness

_FORMERS = {
    **dict.fromkeys(["SiO2", "GeO2", "TeO2"], "SiO2"),
    **dict.fromkeys(["B2O3", "P2O5", "V2O5", "As2O3", "Sb2O3", "Bi2O3"], "B2O3"),
}
_MODIFIERS = {1: "Na2O", 2: "CaO"}
_INTERMEDIATE = "Al2O3"
# Cations that do much the same in a melt. Any other goes with those of its charge.
_KINS = ("Si", "B", "P", "Ge", "Te", "Al Ga", "Pb Bi Tl Sb As", "V Mo W", "Ti Nb Ta", "Zr Hf")
_KIN_OF = {cation: kin for kin in _KINS for cation in kin.split()}
# The distance from known glasses is that between kins, plus this share of that between the oxides themselves.
_OWN_SHARE = 0.3
# A large literature has a few glasses nearly anywhere, by extreme quenches. So for each this many of its
# glasses, one more neighbour must be near.
_GLASSES_FOR_A_NEIGHBOUR = 20_000
# Turnbull's rule: the odds are even at this ratio of Tg to liquidus, and change by e over the second.
_EVEN_RATIO, _RATIO_STEP = 0.5, 0.025


@dataclass(frozen=True, eq=False)
class OxideScreen:
    glasses: Blends
    tg: JointPrior | None = None
    liquidus: JointPrior | None = None
    calibrated: bool = False

    @property
    def name(self) -> str:
        if not len(self.glasses):
            return "even odds outside the two-liquid gaps, as there is no literature to go by"
        rules = ", two-liquid gaps and the liquidus" if self.tg and self.liquidus else " and two-liquid gaps"
        return f"nearness to known glasses{rules}: rules of thumb, not measured chances"

    def chances(self, points: Points) -> np.ndarray:
        """There is no casting of rods here, so the chance of a bulk glass is left at zero."""
        chance = self._nearness(points.blends) * miscibility(points.blends)
        if self.tg and self.liquidus:
            ratio = np.exp(self.tg.networks_mean(points) - self.liquidus.networks_mean(points))
            chance *= 0.1 + 0.9 * expit((ratio - _EVEN_RATIO) / _RATIO_STEP)
        return np.column_stack([chance, np.zeros(len(chance))])

    def _nearness(self, blends: Blends) -> np.ndarray:
        """An oxide that the literature lacks counts as a known one of the same role.

        Otherwise any lead or phosphate glass might be called hopeless, and a search steered away from them.
        """
        known = self.glasses.present
        like = _pooled(blends, [name if name in known else _role(name) for name in blends.components])
        count = 1 + len(self.glasses) // _GLASSES_FOR_A_NEIGHBOUR
        distance = _by_kin(like).neighbours(self._kins, count)[0].mean(1)
        chance = nearness(distance + _OWN_SHARE * like.nearest(self.glasses), self.glasses)
        # The more of a glass is new oxides, the nearer a good chance comes to even odds.
        return np.minimum(chance, 0.5 + (chance - 0.5).clip(0) * blends.over(known).sum(1))

    @cached_property
    def _kins(self) -> Blends:
        return _by_kin(self.glasses)


def _role(oxide: str) -> str:
    return _FORMERS.get(oxide) or _MODIFIERS.get(round(cation_charge(oxide)), _INTERMEDIATE)


def _by_kin(blends: Blends) -> Blends:
    kins = [
        _KIN_OF.get(atoms_of(one)[0][0], str(min(round(cation_charge(one)), 3))) for one in blends.components
    ]
    return _pooled(blends, kins)


def _pooled(blends: Blends, pools: list[str]) -> Blends:
    """With each component under the name that `pools` has for it."""
    names = tuple(sorted(set(pools)))
    return Blends(names, blends.fractions @ (np.array(pools, str)[:, None] == np.array(names, str)))
