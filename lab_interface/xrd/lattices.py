"""Whether a halo is the first line of very small crystals.

Grains under 3 nm give lines as broad as a glass's halo. But all their lines are about as broad, and lie
where the lattice puts them, while a glass's second halo is broader and lies at 1.7 to 2 times the first.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares

from lab_interface.xrd.cleaning import Signal, binned
from lab_interface.xrd.diffuse import FIT_RANGE_Q, SHAPE_ERROR, Background
from lab_interface.xrd.peaks import Feature

# Lines as multiples of the strongest one's Q, and their usual heights in a powder of a metal.
_LATTICES = {
    "fcc": ([1, 1.155, 1.633, 1.915, 2], [1, 0.45, 0.22, 0.22, 0.06]),
    "bcc": ([1, 1.414, 1.732, 2], [1, 0.15, 0.28, 0.09]),
    "hcp": ([0.88, 0.95, 1, 1.29, 1.52, 1.68, 1.8], [0.27, 0.3, 1, 0.15, 0.16, 0.16, 0.15]),
}
_TEXTURE = 0.45  # the standard deviation of ln height
# The lines of 1.3 nm grains. Two or three of hcp's blend into a halo of the second width.
_WIDEST_LINE_Q, _WIDEST_HALO_Q = 0.42, 0.6
_LOWEST_LINE_Q = 2.0
_MOST_STRAIN = 0.45  # strain widens a line by this power of its Q, at most
_BINS = 150
# In χ²: how near a lattice must come to a glass's shape, and to the free fit of any humps.
_BESIDE_GLASS, _BESIDE_FREE = 2.0, 60.0


def fitting_lattice(signal: Signal, diffuse: np.ndarray, halo: Feature) -> str | None:
    """The lattice, if any, that explains the scan as well as a glass does."""
    inside = (signal.q > 0.6 * halo.q) & (signal.q < min(2.05 * halo.q, FIT_RANGE_Q[1]))
    if halo.q < _LOWEST_LINE_Q or halo.width_q > _WIDEST_HALO_Q or inside.sum() < 30:
        return None
    group = -(-inside.sum() // _BINS)
    q, y, noise, free = (
        binned(values[inside], group) / scale
        for values, scale in (
            (signal.q, 1),
            *((each, halo.height) for each in (signal.y, signal.noise, diffuse)),
        )
    )
    background = Background(q, 1 / np.sqrt(noise**2 / group + SHAPE_ERROR**2))

    def misfit(curve: np.ndarray) -> np.ndarray:
        return background.flatten((y - curve)[:, None])[:, 0]

    fits = {name: _as_lattice(q, misfit, halo, *map(np.array, lines)) for name, lines in _LATTICES.items()}
    best = min(fits, key=fits.__getitem__)
    lattice, glass = np.array([fits[best], _as_glass(q, misfit, halo)]) - (misfit(free) ** 2).sum()
    return best if lattice < glass + _BESIDE_GLASS and lattice < max(_BESIDE_FREE, 0.25 * glass) else None


_Misfit = Callable[[np.ndarray], np.ndarray]


def _as_lattice(
    q: np.ndarray, misfit: _Misfit, halo: Feature, ratios: np.ndarray, heights: np.ndarray
) -> float:
    def errors(free: np.ndarray) -> np.ndarray:
        (centre, width, share, strain), texture = free[:4], free[4:]
        curve = _lines(q, centre * ratios, width * ratios**strain, share) @ (heights * np.exp(texture))
        return np.r_[misfit(curve), (texture - texture.mean()) / _TEXTURE]

    shape = [(0.9 * halo.q, halo.q, 1.1 * halo.q), (0.15, 0.33, _WIDEST_LINE_Q), (0, 0.5, 1)]
    return _least(errors, [*shape, (0, 0.1, _MOST_STRAIN)] + [(-4, 0, 4)] * len(ratios))


def _as_glass(q: np.ndarray, misfit: _Misfit, halo: Feature) -> float:
    def errors(free: np.ndarray) -> np.ndarray:
        centre, width, share, skew, height, ratio, broader = free[:7]
        first = _lines(q, centre, width * (1 + skew * np.tanh((q[:, None] - centre) / width)), share)
        second = _lines(q, centre * np.array([ratio, 1.98]), width * np.array([broader, 1.5]), 0.3)
        return misfit(height * first[:, 0] + second @ free[7:])

    shape = [(0.9 * halo.q, halo.q, 1.1 * halo.q), (0.01, halo.width_q, 3), (0, 0.5, 1), (-0.05, 0, 0.3)]
    return _least(errors, [*shape, (0, 1, 9), (1.65, 1.75, 1.9), (1.5, 1.8, 3), (0.02, 0.1, 1), (0, 0.05, 1)])


def _lines(q: np.ndarray, centres: np.ndarray, widths: np.ndarray, lorentzian: float) -> np.ndarray:
    u = (2 * (q[:, None] - centres) / widths) ** 2
    return lorentzian / (1 + u) + (1 - lorentzian) * 2.0**-u


def _least(errors: _Misfit, ranges: list[tuple[float, float, float]]) -> float:
    """The least χ², given each parameter's lowest, first and highest value."""
    low, start, high = np.array(ranges).T
    return float(2 * least_squares(errors, start, bounds=(low, high), ftol=1e-3, max_nfev=15).cost)
