"""The compounds of the Materials Project that are stable, or nearly so, as CrabNet ships them."""

import re
from collections.abc import Collection, Iterable
from typing import BinaryIO

import pandas as pd

from scripts.element_data import KJ_MOL_PER_EV

# A calculated energy is about this uncertain, in eV for each atom, so one this near the hull may be stable.
_NEAR_HULL_EV = 0.02


def build(formation: Iterable[BinaryIO], hull: Iterable[BinaryIO], elements: Collection[str]) -> pd.DataFrame:
    """From tables of formation energies, and of distances to the convex hull."""
    formation_ev, hull_ev = (
        pd.concat(pd.read_csv(file, keep_default_na=False) for file in files).set_index("formula")["target"]
        for files in (formation, hull)
    )
    formulas = formation_ev.index[(hull_ev[formation_ev.index] <= _NEAR_HULL_EV) & (formation_ev < 0)]
    kept = sorted(text for text in formulas if set(re.findall(r"[A-Z][a-z]?", text)) <= set(elements))
    return pd.DataFrame(
        {"formula": kept, "formation_kj_mol": (KJ_MOL_PER_EV * formation_ev[kept]).round(1).to_numpy()}
    )
