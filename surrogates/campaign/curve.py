"""What a lab's viscosities, at any temperature, say of the fixed points of the curve."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from glasschem.systems import MaterialSystem
from glasschem.viscosity import LEVEL, LIMIT, temperature_at
from surrogates.features.points import Points
from surrogates.posterior import EXTRA_SD
from surrogates.priors.base import Prior

# A glass's difference from its expected curve, in ln T, drifts by about this for each unit of ln(log η - A).
_DRIFT = 0.04
# Where the literature has no curve, the usual shape of one: that of container glass, in K.
_USUAL = np.array([13.5, 12, 6.6, 3, 1]), np.array([[785.0, 825, 1005, 1300, 1730]])


def fixed_points(
    evidence: pd.DataFrame, priors: Mapping[str, Prior], system: MaterialSystem
) -> dict[str, pd.DataFrame]:
    """Evidence of each fixed point: a row for each glass, less certain the farther its viscosities lie."""
    curve, parts = system.schema.curve, []
    if LEVEL not in evidence:
        return {}
    wanted = np.array(list(curve.values()))
    for formula, rows in evidence.dropna(subset=LEVEL).sort_values(LEVEL).groupby("formula"):
        expected = _expected(Points(system.blends([str(formula)])), priors, curve)
        levels = rows[LEVEL].to_numpy(float)
        ratios = rows["low"] / temperature_at(*expected, levels)[0]
        apart = np.abs(np.log(wanted - LIMIT)[:, None] - np.log(levels - LIMIT))
        points_k = temperature_at(*expected, wanted)[0] * np.interp(wanted, levels, ratios)
        found = {"low": points_k, "high": points_k, EXTRA_SD: _DRIFT * apart.min(1), "point": list(curve)}
        parts.append(rows.iloc[apart.argmin(1)].assign(**found))
    return {str(name): rows for name, rows in pd.concat(parts).groupby("point")} if parts else {}


def _expected(
    points: Points, priors: Mapping[str, Prior], curve: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    known = [name for name in curve if name in priors and priors[name].published]
    points_k = np.exp([priors[name].at(points).mean[0] for name in known])
    is_curve = len(known) > 1 and (np.diff(points_k) > 0).all()
    return (np.array([curve[name] for name in known]), points_k[None]) if is_curve else _USUAL
