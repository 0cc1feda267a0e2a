"""What a lab's points of a viscosity curve say of the rest of it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from glasschem.evidence import curve_points
from glasschem.systems import MaterialSystem
from glasschem.viscosity import LEVEL, LIMIT, temperature_at
from surrogates.features.points import Points
from surrogates.posterior import EXTRA_SD
from surrogates.priors.base import Prior

# A glass's difference from its expected curve, in ln T, drifts by about this for each unit of ln(log η - A).
# That suits publications held out. There, a Tg said almost nothing of the curve, so it is not counted.
_DRIFT = 0.04
# Where the literature has no curve, the usual shape of one: that of container glass, in K.
_USUAL_LEVELS, _USUAL_K = np.array([13.5, 12, 6.6, 3, 1]), np.array([785.0, 825, 1005, 1300, 1730])


def inferred_points(
    evidence: pd.DataFrame, priors: Mapping[str, Prior], system: MaterialSystem
) -> dict[str, pd.DataFrame]:
    """Evidence of each fixed point, for each glass that lacks it: less certain the farther its points lie."""
    curve = system.schema.curve
    published = {name: level for name, level in curve.items() if name in priors and priors[name].published}
    # With no published curve to go by, one fixed point says nothing of another.
    seen = curve_points(evidence, published if len(published) > 1 else {}).sort_values(LEVEL, kind="stable")
    if seen.empty:
        return {}
    which, formulas = pd.factorize(seen["formula"])
    levels, expected_k = _expected(Points(system.blends(formulas)), priors, published)
    at, found = seen[LEVEL].to_numpy(float), {}
    ratios = seen["low"].to_numpy(float) / temperature_at(levels, expected_k[which], at[:, None])[:, 0]
    glasses = [np.flatnonzero(which == glass) for glass in range(len(formulas))]
    # A fixed point has been judged by its own model already.
    seen = seen.assign(confirmed=seen["confirmed"] | seen["property"].isin(curve))
    for name, level in curve.items():
        sds = _DRIFT * np.abs(np.log((level - LIMIT) / (at - LIMIT)))
        nearest = [rows[sds[rows].argmin()] for rows in glasses]
        at_k = temperature_at(levels, expected_k, np.array([level]))[:, 0]
        at_k = at_k * [np.interp(level, at[rows], ratios[rows]) for rows in glasses]
        rows = seen.iloc[nearest].assign(low=at_k, high=at_k, **{EXTRA_SD: sds[nearest]})
        found[name] = rows[~rows["formula"].isin(evidence["formula"][evidence["property"] == name])]
    return {name: rows for name, rows in found.items() if len(rows)}


def _expected(
    points: Points, priors: Mapping[str, Prior], curve: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The levels of the fixed points, and a row of their temperatures for each glass."""
    if len(curve) < 2:
        return _USUAL_LEVELS, np.tile(_USUAL_K, (len(points), 1))
    levels = np.array(list(curve.values()))
    points_k = np.exp([priors[name].at(points).mean for name in curve]).T
    usual_k = temperature_at(_USUAL_LEVELS, _USUAL_K[None], levels)
    return levels, np.where((np.diff(points_k) > 0).all(1, keepdims=True), points_k, usual_k)
