"""Features of an oxide glass."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.elements import element_table
from glasschem.oxides import OXIDES, SIMPLE_OXIDES, cation_charge, formula_mass, ions_of

_PROPERTIES = (
    "covalent_radius_a",
    "electronegativity",
    "ionisation_kj_mol",
    "melting_k",
    "cohesive_kj_mol",
    "period",
    "group",
    "volume_cm3_mol",
)


def charge_balance(blends: Blends) -> np.ndarray:
    """Modifier against boron, aluminium against modifier, the alkalis' share of it, and its amount."""
    charges = np.array([cation_charge(name) for name in blends.components])
    alkali, modifier = blends.fractions @ (charges == 1), blends.fractions @ (charges <= 2)
    boria, alumina = blends.over(["B2O3", "Al2O3"]).T
    # Aluminium takes its charge first. The 2 mol% keeps a ratio of traces from swinging.
    free = np.maximum(modifier - alumina, 0)
    ratios = np.array([free, alumina, alkali]) / (
        np.array([free + boria, alumina + modifier, modifier]) + 0.02
    )
    return np.column_stack([*ratios, np.sqrt(modifier)])


def chemistry(blends: Blends) -> np.ndarray:
    """The cations' mean and spread in each of their properties, and the mass for each oxygen.

    These hold for an oxide that no known glass has. A halogen has no cation, so counts for nothing.
    """
    atoms, properties = np.hsplit(_rows_of(blends.components), [3])
    (cations, oxygens, mass), counts = (blends.fractions @ atoms).T.clip(1e-9), atoms[:, :1]
    mean, square = (blends.fractions @ (counts * properties**power) / cations[:, None] for power in (1, 2))
    return np.column_stack([mean, np.sqrt((square - mean**2).clip(1e-6)), np.log(mass), mass / oxygens])


@lru_cache(maxsize=8)
def _rows_of(components: tuple[str, ...]) -> np.ndarray:
    return _oxide_table().reindex(components, fill_value=0).to_numpy()


@cache
def _oxide_table() -> pd.DataFrame:
    """Each oxide's cations, oxygens and mass, and then its cation's standardised properties."""
    atoms = pd.DataFrame(map(ions_of, SIMPLE_OXIDES), SIMPLE_OXIDES, ["symbol", "cations", "oxygens"])
    properties = element_table().loc[atoms.pop("symbol"), list(_PROPERTIES)].set_axis(SIMPLE_OXIDES)
    properties = (
        properties.fillna({"group": 3})
        .fillna(properties.median())
        .assign(charge=2 * atoms["oxygens"] / atoms["cations"])
    )
    properties["field"] = properties["charge"] / properties["covalent_radius_a"] ** 2
    return atoms.assign(mass=list(map(formula_mass, SIMPLE_OXIDES))).join(
        (properties - properties.mean()) / properties.std()
    )


OXIDE_SETS: dict[str, Callable[[Blends], np.ndarray]] = {
    "oxides": lambda blends: blends.over(OXIDES),
    "charge_balance": charge_balance,
}
