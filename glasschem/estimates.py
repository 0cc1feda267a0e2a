"""Properties that follow from the components alone. Each is a ratio of two sums over the amounts."""

from collections.abc import Sequence

import numpy as np

from glasschem.blends import Blends
from glasschem.elements import element_table
from glasschem.oxides import formula_mass
from glasschem.raw_materials import price_usd_kg

# These pack far tighter in a metal than in their own open crystals, so take their metallic volumes.
_METALLIC_VOLUME_CM3_MOL = {"P": 8.6, "Si": 8.6, "Ge": 9.9, "C": 3.3, "N": 4.1}


def terms(kind: str, components: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each component's part in the sum above the line, and in that below.

    "cost" is in USD/kg, from indicative bulk prices. "density" is in g/cm³, by a rule of mixtures.
    "batch_cost" is of the usual raw materials for a kilogram of oxide glass.
    """
    if kind == "batch_cost":
        masses = np.array([formula_mass(name) for name in components])
        return masses * np.array([price_usd_kg(name) for name in components]), masses
    table = element_table().loc[list(components)]
    masses = table["mass"].to_numpy()
    if kind == "cost":
        return masses * table["price_usd_kg"].to_numpy(), masses
    return masses, np.array([_METALLIC_VOLUME_CM3_MOL.get(*each) for each in table["volume_cm3_mol"].items()])


def estimate(kind: str, blends: Blends) -> np.ndarray:
    above, below = terms(kind, blends.components)
    return blends.fractions @ above / (blends.fractions @ below)
