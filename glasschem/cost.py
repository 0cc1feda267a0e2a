"""The cost of an alloy's raw elements, from indicative bulk prices."""

from collections.abc import Sequence

import numpy as np

from glasschem.blends import Blends
from glasschem.elements import element_table


def masses_and_prices(elements: Sequence[str]) -> np.ndarray:
    """Two rows: each element's atomic mass, and its price in USD/kg."""
    return element_table().loc[list(elements), ["mass", "price_usd_kg"]].to_numpy().T


def cost_usd_kg(blends: Blends) -> np.ndarray:
    masses, prices = masses_and_prices(blends.components)
    return blends.fractions @ (masses * prices) / (blends.fractions @ masses)
