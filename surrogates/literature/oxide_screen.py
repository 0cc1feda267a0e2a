"""The pre-screen for oxide glasses, whose literature has no failures and only some of the oxides."""

from dataclasses import dataclass

import numpy as np

from glasschem.blends import Blends
from glasschem.oxides import cation_charge
from surrogates.features.points import Points
from surrogates.literature.screen import nearness, nearness_name

_FORMERS = {
    **dict.fromkeys(["SiO2", "GeO2", "TeO2"], "SiO2"),
    **dict.fromkeys(["B2O3", "P2O5", "V2O5", "As2O3", "Sb2O3", "Bi2O3"], "B2O3"),
}
_MODIFIERS = {1: "Na2O", 2: "CaO"}
_INTERMEDIATE = "Al2O3"


@dataclass(frozen=True, eq=False)
class OxideScreen:
    """Nearness, with each oxide that the literature lacks counted as a known one of the same role.

    Plain nearness would call any lead or phosphate glass hopeless, and steer a search away from them.
    """

    glasses: Blends
    calibrated: bool = False

    @property
    def name(self) -> str:
        return nearness_name(self.glasses)

    def chances(self, points: Points) -> np.ndarray:
        """There is no casting of rods here, so the chance of a bulk glass is left at zero."""
        blends, known = points.blends, self.glasses.present
        roles = [name if name in known else _role(name) for name in blends.components]
        names = tuple(sorted(set(roles)))
        like = Blends(names, blends.fractions @ (np.array(roles)[:, None] == np.array(names)))
        chance = nearness(like, self.glasses)
        # The more of a glass is new oxides, the nearer a good chance comes to even odds.
        chance = np.minimum(chance, 0.5 + (chance - 0.5).clip(0) * blends.over(known).sum(1))
        return np.column_stack([chance, np.zeros(len(chance))])


def _role(oxide: str) -> str:
    return _FORMERS.get(oxide) or _MODIFIERS.get(round(cation_charge(oxide)), _INTERMEDIATE)
