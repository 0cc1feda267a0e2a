"""Features of an oxide glass."""

from collections.abc import Callable

import numpy as np

from glasschem.blends import Blends
from glasschem.oxides import OXIDES, cation_charge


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


OXIDE_SETS: dict[str, Callable[[Blends], np.ndarray]] = {
    "oxides": lambda blends: blends.over(OXIDES),
    "charge_balance": charge_balance,
}
