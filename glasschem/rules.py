"""First guesses at properties of a metallic glass, from its elements alone. docs/method.md explains each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.elements import element_table
from glasschem.estimates import estimate

_METALLOIDS = ("B", "C", "Si", "P", "Ge")
# The pure metals' moments, in Bohr magnetons; and μ0 μB N_A, in T cm³/mol.
_MOMENTS, _TESLA = {"Fe": 2.2, "Co": 1.7, "Ni": 0.6}, 7.018
# Twice the majority-spin sp electrons of an atom.
_SP_ELECTRONS = 0.8


@dataclass(frozen=True)
class Rule:
    formula: Callable[[Blends, Sequence[float]], np.ndarray]
    # As `python -m benchmarks --only guesses` fits them.
    coefficients: tuple[float, ...]
    unit: str
    # Of its error for new sets of elements: a share if it is `logged`, and else in its unit.
    sd: float
    logged: bool = True

    def __call__(self, blends: Blends) -> np.ndarray:
        return self.formula(blends, self.coefficients)


def _elements(blends: Blends) -> tuple[np.ndarray, pd.DataFrame]:
    return blends.over(blends.present), element_table().loc[list(blends.present)]


def _ln_melting_per_volume(blends: Blends) -> np.ndarray:
    """Stiffness and strength go as the energy of melting in a unit of volume."""
    x, table = _elements(blends)
    return np.log(x @ table["melting_k"].to_numpy() / (x @ table["volume_cm3_mol"].to_numpy()))


def _young_modulus(blends: Blends, weights: Sequence[float]) -> np.ndarray:
    x, table = _elements(blends)
    bulk, shear = (table[name].to_numpy().clip(1) for name in ("bulk_modulus_gpa", "shear_modulus_gpa"))
    volumes, radii = table["volume_cm3_mol"].to_numpy(), table["radius_a"].to_numpy()
    voigt = x @ (volumes * 9 * bulk * shear / (3 * bulk + shear)) / (x @ volumes)
    mismatch = np.sqrt((x @ radii**2 / (x @ radii) ** 2 - 1).clip(0))
    return np.exp(weights[0] + np.dot(weights[1:], [_ln_melting_per_volume(blends), np.log(voigt), mismatch]))


def _hardness(blends: Blends, weights: Sequence[float]) -> np.ndarray:
    return np.exp(
        weights[0] + np.dot(weights[1:], [_ln_melting_per_volume(blends), blends.share_of(_METALLOIDS)])
    )


def _saturation(blends: Blends, weights: Sequence[float]) -> np.ndarray:
    """The magnetic valence rule, up to a share of the pure metals' moments, less for early metals."""
    x, table = _elements(blends)
    groups = table["group"].to_numpy()
    early, late = x @ np.where(groups < 8, groups, 0), x @ np.where(groups < 8, 0, 10 - groups)
    most = weights[0] * blends.over(list(_MOMENTS)) @ list(_MOMENTS.values()) - weights[1] * early
    moment = np.minimum(late - early + _SP_ELECTRONS, most).clip(0)
    return _TESLA * moment * estimate("density", blends) / (x @ table["mass"].to_numpy())


RULES = {
    "young_modulus": Rule(_young_modulus, (-0.017, 0.172, 0.816, -1.477), "GPa", 0.11),
    "hardness": Rule(_hardness, (0.442, 1.144, 0.861), "HV", 0.21),
    "saturation": Rule(_saturation, (0.928, 0.62), "T", 0.12, logged=False),
}
