"""The empirical rule that the paper compares itself with: unlike sizes and a negative heat of mixing."""

import numpy as np

from surrogates.features.descriptors import ElementData

LEAST_MISMATCH = 0.065
GREATEST_ENTHALPY_KJ_MOL = -12.0


def size_mismatch(fractions: np.ndarray, data: ElementData) -> np.ndarray:
    """δ = √Σ c (1 − r / r̄)², for (n, k) fractions of `data.elements`."""
    relative = data.radius_a / (fractions @ data.radius_a)[:, None]
    return np.sqrt((fractions * (1 - relative) ** 2).sum(1))


def mixing_enthalpy_kj_mol(fractions: np.ndarray, data: ElementData) -> np.ndarray:
    """ΔHmix = 4 Σ c_i c_j H_ij, over each pair once."""
    return 2 * (fractions @ data.enthalpy_kj_mol * fractions).sum(1)


def passes_rule(fractions: np.ndarray, data: ElementData) -> np.ndarray:
    mismatched = size_mismatch(fractions, data) > LEAST_MISMATCH
    return mismatched & (mixing_enthalpy_kj_mol(fractions, data) < GREATEST_ENTHALPY_KJ_MOL)
