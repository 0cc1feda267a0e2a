"""The stable binary compounds among the OQMD formation energies that qmpy ships."""

import re
from collections.abc import Collection
from typing import BinaryIO

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from scripts.element_data import KJ_MOL_PER_EV


def build(energies: BinaryIO, elements: Collection[str]) -> pd.DataFrame:
    """Each pair's compounds that no mixture of its other compounds, or of the elements, lies below."""
    rows = []
    for formula, energy_ev in pd.read_csv(energies, sep=" ").to_numpy():
        atoms = {name: float(count or 1) for name, count in re.findall(r"([A-Z][a-z]?)([\d.]*)", formula)}
        if len(atoms) == 2 and set(atoms) <= set(elements) and energy_ev < 0:
            first, second = sorted(atoms)
            rows.append((first, second, atoms[second] / sum(atoms.values()), KJ_MOL_PER_EV * energy_ev))
    table = pd.DataFrame(rows, columns=["first", "second", "share_of_second", "formation_kj_mol"])
    stable = pd.concat(_on_hull(pair) for _, pair in table.groupby(["first", "second"]))
    return stable.round({"share_of_second": 4, "formation_kj_mol": 1})


def _on_hull(pair: pd.DataFrame) -> pd.DataFrame:
    corners = ConvexHull(
        np.vstack([pair[["share_of_second", "formation_kj_mol"]], [[0, 0], [1, 0]]])
    ).vertices
    return pair.iloc[corners[corners < len(pair)]].sort_values("share_of_second")
