"""A viscosity curve through known points. Viscosities are log10 of Pa·s.

Between two points it is the MYEGA equation (Mauro et al., PNAS 106, 19780, 2009), by which
ln((log η - A) T) is linear in 1 / T. Beyond the last, the nearest piece goes on.
"""

import numpy as np

# A: the viscosity of any melt at an infinite temperature.
LIMIT = -2.9
# In the evidence: the viscosity at which a temperature was measured.
LEVEL = "viscosity level"
# A report's curve is carried this many decades past its last point, and across a gap of twice as many.
_CARRIED = 1.6
_NEWTON_STEPS = 8


def viscosity_at(levels: np.ndarray, points_k: np.ndarray, temperatures_k: np.ndarray) -> np.ndarray:
    """(curves, temperatures). Each curve has the falling `levels` at its row of rising `points_k`."""
    asked = np.broadcast_to(temperatures_k, (len(points_k), np.shape(temperatures_k)[-1]))
    intercepts, slopes = _pieces(levels, points_k, (asked[..., None] > points_k[:, None, 1:-1]).sum(-1))
    return LIMIT + np.exp(intercepts + slopes / asked) / asked


def temperature_at(levels: np.ndarray, points_k: np.ndarray, viscosities: np.ndarray) -> np.ndarray:
    """The inverse of `viscosity_at`."""
    asked = np.broadcast_to(viscosities, (len(points_k), np.shape(viscosities)[-1]))
    piece = (asked[..., None] < levels[1:-1]).sum(-1)
    (intercepts, slopes), found_k = _pieces(levels, points_k, piece), np.take_along_axis(points_k, piece, 1)
    for _ in range(_NEWTON_STEPS):
        excess = intercepts + slopes / found_k - np.log(found_k * (asked - LIMIT))
        found_k = found_k * np.exp(excess / (1 + slopes / found_k).clip(0.2))
    return found_k


def reached(levels: np.ndarray, points_k: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The temperature of each `wanted` viscosity that one report's points come near, and NaN for the rest."""
    (levels, points_k), found_k = _falling(levels, points_k), np.full(len(wanted), np.nan)
    if len(levels) > 1:
        near = np.abs(wanted[:, None] - levels).min(1) <= min(_CARRIED, 1.5 * np.ptp(levels))
        found_k[near] = temperature_at(levels, points_k[None], wanted[near])[0]
    return found_k


def _falling(levels: np.ndarray, points_k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points that are half a decade apart or more, from the coldest; or none, if they are out of order."""
    kept: list[int] = []
    for index in np.argsort(-levels, kind="stable"):
        if (
            points_k[index] > 0
            and levels[index] > LIMIT + 0.5
            and (not kept or levels[kept[-1]] - levels[index] >= 0.5)
        ):
            kept.append(index)
    kept *= bool((np.diff(points_k[kept]) > 0).all())
    return levels[kept], points_k[kept]


def _pieces(levels: np.ndarray, points_k: np.ndarray, piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    heights = np.log((levels - LIMIT) * points_k)
    slopes = np.diff(heights) / np.diff(1 / points_k)
    intercepts = heights[:, :-1] - slopes / points_k[:, :-1]
    return np.take_along_axis(intercepts, piece, 1), np.take_along_axis(slopes, piece, 1)
