"""The pre-screen for oxide glasses, whose literature has no failures and only some of the oxides."""

from dataclasses import dataclass

import numpy as np

from glasschem.blends import Blends
from glasschem.oxides import cation_charge
from surrogates.prior import Points
from surrogates.screen import Screen, nearness_screen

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

    nearness: Screen
    known: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.nearness.name

    def probability(self, points: Points) -> np.ndarray:
        blends = points.blends
        roles = [name if name in self.known else _role(name) for name in blends.components]
        names = tuple(sorted(set(roles)))
        like = Blends(names, blends.fractions @ (np.array(roles)[:, None] == np.array(names)))
        chance = self.nearness.probability(Points(like))
        # The more of a glass is new oxides, the nearer a good chance comes to even odds.
        return np.minimum(chance, 0.5 + (chance - 0.5).clip(0) * blends.over(self.known).sum(1))


def oxide_screen(glasses: Blends) -> Screen:
    return OxideScreen(nearness_screen(glasses), glasses.present)


def _role(oxide: str) -> str:
    return _FORMERS.get(oxide) or _MODIFIERS.get(round(cation_charge(oxide)), _INTERMEDIATE)
