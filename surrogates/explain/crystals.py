"""The crystals that compete with an alloy's glass."""

import re

import numpy as np
import pandas as pd
from scipy.constants import R

from glasschem.blends import Blends
from glasschem.elements import element_table
from surrogates.features.alloys import NOSE
from surrogates.features.points import Points
from surrogates.thermodynamics.phases import crystals

_SHOWN = 5
# As in the feature that tells most: in RT, for all the atoms having to change.
_DISTANCE_COST = 3


def competing_crystals(blend: Blends) -> pd.DataFrame:
    """Those with a driving force in the supercooled melt, the likeliest first: a strong one, and a near one.

    Each `crystal` has its `driving_force_kj_mol`, its `distance` in at%, and the percent of the alloy that it
    would be at equilibrium, as `share`.
    """
    alloys = Points(blend).alloys
    melts, nose_k = alloys.melts, NOSE * alloys.melting_k
    (_, (phases,), (shares,)), names = melts.frozen, crystals().names[melts.candidates[0]]
    # A ground state that was never replaced is the element in that place.
    frozen = np.where(phases < 0, np.array(alloys.elements)[alloys.index[0]], names[phases])
    table = pd.DataFrame(
        {
            "crystal": names,
            "driving_force_kj_mol": melts.driving_forces(nose_k)[0] / 1000,
            "distance": 100 * melts.distances[0],
            "share": 100 * (names[:, None] == frozen) @ shares,
        }
    )
    order = np.argsort(_DISTANCE_COST * melts.distances[0] - melts.driving_forces(nose_k)[0] / (R * nose_k))
    table = table.iloc[order].query("driving_force_kj_mol > 0").drop_duplicates("crystal")[:_SHOWN]
    return table.assign(crystal=table["crystal"].map(_as_written)).reset_index(drop=True)


def _as_written(formula: str) -> str:
    """With the least electronegative element first, as in Zr2Cu."""
    atoms = re.findall(r"([A-Z][a-z]?)(\d*)", formula)
    atoms.sort(key=lambda each: element_table()["electronegativity"][each[0]])
    return "".join(symbol + count * (count != "1") for symbol, count in atoms)
