"""Silicate (Q) and borate (B) structural units of a glass, from its composition and fictive temperature.

The model and its parameters are those of Bødker, Wilkinson, Mauro and Smedskjaer, SoftwareX 17, 100913
(2022). Modifier is handed to the network in small portions. Each is shared among the units by amount times
Boltzmann weight, and moves them one rung down a ladder. The units are descriptors, not true speciation.
"""

import numpy as np
import pandas as pd

from glasschem.blends import Blends

UNITS = ("Q4", "Q3", "Q2", "Q1", "Q0", "B4", "B3", "B2", "B1", "B0")
_FORMERS = ("SiO2", "B2O3")
_MODIFIERS = ("Na2O", "K2O", "CaO")
# The enthalpy of consuming each unit, in kJ/mol, with a row for each modifier. Boron with CaO has none.
_ENTHALPIES = np.array(
    [
        # Q4, Q3, Q2, Q1, then B4, B3, B2, B1
        [0, 15.5215186, 28.5151413, 35.3095395, 8.4137429, 0, 7.4204931, 30.3711843],
        [0, 20.7086073, 37.6919093, 49.0506905, 4.9964909, 0, 90.3590316, 28.3138799],
        [0, 6.79, 15.1, 27.3, 0, 0, 0, 0],
    ]
)
_GAS_CONSTANT_KJ_MOL_K = 0.008314
_BORON_PREFERENCE = 14.8931416
# B3 becomes B4 until boron holds this much charge an atom, and B2 from then on.
_BORON_SWITCH = 0.428
# Past three charges for each boron and four for each silicon, nothing is left to react.
_MOST_STEPS = 400


def has_units(blends: Blends) -> np.ndarray:
    """Which glasses the model has parameters for: SiO2 or B2O3 with Na2O or K2O, and CaO where no B2O3 is."""
    amounts = blends.over((*_FORMERS, *_MODIFIERS))
    silica, boria, lime = amounts[:, 0], amounts[:, 1], amounts[:, 4]
    return (amounts.sum(1) > 1 - 1e-6) & (silica + boria > 0) & (boria * lime == 0)


def structural_units(blends: Blends, temperature_k: np.ndarray | float) -> pd.DataFrame:
    """The `UNITS` of each glass, in percent of its Si and B atoms; NaN where not `has_units`."""
    units = np.full((len(blends), len(UNITS)), np.nan)
    covered = has_units(blends)
    temperatures_k = np.broadcast_to(temperature_k, len(blends))[covered]
    units[covered] = _distribute(
        blends.over(_FORMERS)[covered], blends.over(_MODIFIERS)[covered], temperatures_k
    )
    return pd.DataFrame(units, columns=list(UNITS))


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, with 0/0 as 0: a former that is absent or used up takes no share."""
    return np.divide(part, whole, out=np.zeros_like(part), where=whole > 1e-200)


def _distribute(formers: np.ndarray, modifiers: np.ndarray, temperature_k: np.ndarray) -> np.ndarray:
    cations = formers * [1, 2]
    steps = np.minimum(200 * modifiers.sum(1) / cations.sum(1), _MOST_STEPS)
    silicon, boron = np.zeros((2, 5, len(formers)))
    silicon[0], boron[1] = 100 * cations.T / cations.sum(1)

    weights = np.exp(-_ENTHALPIES[:, :, None] / (_GAS_CONSTANT_KJ_MOL_K * temperature_k))
    between = np.einsum("mug,gm->ug", weights, modifiers > 0)
    between[4:] *= _BORON_PREFERENCE
    within = np.einsum("mug,gm->ug", weights, modifiers)

    for done in range(int(np.ceil(steps.max(initial=0)))):
        # The last portion is a fraction of a step, which keeps the units continuous in composition.
        portion = np.clip(steps - done, 0, 1)
        reactive = np.stack([silicon[:4], boron[:4]])
        pull = (between.reshape(reactive.shape) * reactive).sum(1, keepdims=True)
        rates = within.reshape(reactive.shape) * reactive
        taken = portion * _share(pull, pull.sum(0)) * _share(rates, rates.sum(1, keepdims=True))
        silicon[:4] -= taken[0]
        silicon[1:] += taken[0]
        boron += _boron_change(boron, taken[1])
        silicon, boron = np.maximum(silicon, 0), np.maximum(boron, 0)
    return np.vstack([silicon, boron]).T


def _boron_change(boron: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """The change in B4 to B0. A B4 that is consumed becomes B2, and frees its charge for B3, B2 and B1."""
    b4, _, b2, b1, b0 = boron
    to_b4 = taken[1] * (b4 + b2 + 2 * b1 + 3 * b0 < _BORON_SWITCH * boron.sum(0))
    from_b3, from_b2, from_b1 = taken[1:] + taken[0] * _share(taken[1:], taken[1:].sum(0))
    return np.stack(
        [to_b4 - taken[0], -from_b3, from_b3 - to_b4 + taken[0] - from_b2, from_b2 - from_b1, from_b1]
    )
