"""The bundled phases as arrays over `ALLOY_ELEMENTS`. Energies are in J for a mole of atoms."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from glasschem.elements import ALLOY_ELEMENTS, DATA

_PLACES = {symbol: place for place, symbol in enumerate(ALLOY_ELEMENTS)}


@dataclass(frozen=True, eq=False)
class Phases:
    """Each has G = enthalpy - T entropy, against the elements' ground states."""

    names: np.ndarray
    # (phases, elements)
    fractions: np.ndarray
    enthalpy: np.ndarray
    entropy: np.ndarray


@cache
def pure(phase: str) -> Phases:
    """Every element as a "liquid", in order; or every "solid" form of each."""
    table = pd.read_csv(DATA / "element_phases.csv").query("phase == @phase")
    fractions = np.eye(len(_PLACES))[table["symbol"].map(_PLACES)]
    return Phases(
        table["symbol"].to_numpy(str), fractions, *table[["enthalpy_j_mol", "entropy_j_mol_k"]].to_numpy().T
    )


@cache
def crystals() -> Phases:
    """The solid elements, then the compounds, which have no entropy of formation."""
    table, elements = pd.read_csv(DATA / "compounds.csv", keep_default_na=False), pure("solid")
    atoms = np.zeros((len(table), len(_PLACES)))
    for row, formula in enumerate(table["formula"].tolist()):
        for symbol, count in re.findall(r"([A-Z][a-z]?)(\d+)", formula):
            atoms[row, _PLACES[symbol]] = int(count)
    return Phases(
        np.append(elements.names, table["formula"].to_numpy(str)),
        np.vstack([elements.fractions, atoms / atoms.sum(1, keepdims=True)]),
        np.append(elements.enthalpy, 1000 * table["formation_kj_mol"]),
        np.pad(elements.entropy, (0, len(table))),
    )


@cache
def interactions() -> np.ndarray:
    """(3, elements, elements): the liquid's L0, its slope with temperature, and L1."""
    table, matrices = pd.read_csv(DATA / "liquid_pairs.csv"), np.zeros((3, len(_PLACES), len(_PLACES)))
    first, second = (table[name].map(_PLACES) for name in ("first", "second"))
    values = table[["l0_j_mol", "l0_j_mol_k", "l1_j_mol"]].to_numpy().T
    matrices[:, first, second], matrices[:, second, first] = values, values * [[1], [1], [-1]]
    return matrices


@cache
def crystal_elements() -> np.ndarray:
    """(crystals, elements): 1 where a crystal has an element."""
    return (crystals().fractions > 0).astype(np.float32)
