"""Properties that follow from the components alone. Each is a ratio of two sums over the amounts."""

from collections.abc import Sequence

import numpy as np

from glasschem import durability
from glasschem.blends import Blends
from glasschem.elements import element_table
from glasschem.oxides import formula_mass
from glasschem.raw_materials import price_usd_kg

# These pack far tighter in a metal than in their own open crystals, so take their metallic volumes.
_METALLIC_VOLUME_CM3_MOL = {"P": 8.6, "Si": 8.6, "Ge": 9.9, "C": 3.3, "N": 4.1}
_OF_OXIDES = {
    "connectivity": durability.connectivity,
    "nbo_t": durability.nbo_per_tetrahedron,
    "optical_basicity": durability.optical_basicity,
}
# A glass with too few modifiers for its aluminium and boron has no free oxygens, and not fewer than none.
_ENDS = {"connectivity": (0, 4), "nbo_t": (0, np.inf)}


def terms(kind: str, components: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each component's part in the sum above the line, and in that below.

    "cost" is in USD/kg, from indicative bulk prices. "density" is in g/cm³, by a rule of mixtures.
    "batch_cost" is of the usual raw materials for a kilogram of oxide glass.
    """
    if kind in _OF_OXIDES:
        return _OF_OXIDES[kind](components)
    if kind == "batch_cost":
        masses = np.array([formula_mass(name) for name in components])
        return masses * np.array([price_usd_kg(name) for name in components]), masses
    table = element_table().loc[list(components)]
    masses = table["mass"].to_numpy()
    if kind == "cost":
        return masses * table["price_usd_kg"].to_numpy(), masses
    return masses, np.array([_METALLIC_VOLUME_CM3_MOL.get(*each) for each in table["volume_cm3_mol"].items()])


def estimate(kind: str, blends: Blends) -> np.ndarray:
    """NaN where there is nothing to divide by, as in a glass with no network."""
    above, below = (blends.fractions @ each for each in terms(kind, blends.components))
    return (above / np.where(below > 0, below, np.nan)).clip(*_ENDS.get(kind, (0, np.inf)))
