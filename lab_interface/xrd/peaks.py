"""Sharp peaks, found by matched filters of several widths and judged against the noise."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from lab_interface.xrd.cleaning import Signal

_WIDEST_RELATIVE = 0.07
_MAX_PEAKS = 300
WEAKEST_SIGMAS = 4.0


@dataclass(frozen=True)
class Feature:
    """A peak or a halo: its position and full width at half height in 1/Å, and height in noise units."""

    q: float
    width_q: float
    height: float
    sigmas: float

    @property
    def relative_width(self) -> float:
        """ΔQ/Q: about one over the number of atomic layers that scatter in step."""
        return self.width_q / self.q

    @property
    def area(self) -> float:
        return 1.2 * self.height * self.width_q


@lru_cache(maxsize=64)
def height_filter(width: float) -> np.ndarray:
    """Weights that give the least-squares height of a Gaussian, `width` points wide, on a parabola."""
    reach = max(round(2.2 * width), 8)
    u = np.arange(-reach, reach + 1) / width
    return np.linalg.pinv(np.c_[np.exp(-4 * np.log(2) * u**2), np.ones_like(u), u**2])[0]


def find_sharp_peaks(
    signal: Signal, baseline: np.ndarray, floor: np.ndarray, floor_per_q: np.ndarray, widest_q: float = 0.11
) -> list[Feature]:
    """Peaks above `baseline`, most significant first.

    A peak of width w must also be taller than `floor` + `floor_per_q` × w, which are given for each point.
    Peaks wider than `widest_q` are left to be fitted with the halo.
    """
    q, excess, step = signal.q, signal.y - baseline, np.gradient(signal.q)
    scatter = signal.noise / np.maximum(uniform_filter1d(signal.y, 51), signal.noise)
    found: list[tuple[float, Feature]] = []
    for width in 2 * 1.5 ** np.arange(14):
        kernel = height_filter(width)
        reach = len(kernel) // 2
        allowed = width * step <= np.minimum(widest_q, _WIDEST_RELATIVE * q)
        if len(kernel) > len(q) / 2 or not (allowed.any() or width == 2):
            break
        height = np.convolve(_continued(excess, reach), kernel, "valid")
        variance = np.convolve(np.pad(signal.noise**2, reach, mode="edge"), kernel**2, "valid")
        sigmas = height / np.sqrt(variance)
        tops = find_peaks(sigmas, height=WEAKEST_SIGMAS)[0]
        margin = max(1.2 * width, 0.005 * len(q), 3)
        tops = tops[(tops >= margin) & (tops < len(q) - margin) & (allowed[tops] | (width == 2))]
        tops = tops[height[tops] > (floor + floor_per_q * width * step)[tops]]
        # Low counts stray upwards more often than a normal law says: Wilson and Hilferty's correction.
        skew = np.maximum(scatter * np.sum(kernel**3) / np.sum(kernel**2) ** 1.5, 1e-6)
        normal = 6 / skew * (np.cbrt(1 + skew * sigmas / 2) - 1)
        found += [
            (sigmas[i], Feature(q[i], width * step[i], height[i], normal[i]))
            for i in tops
            if normal[i] >= WEAKEST_SIGMAS and _rise(excess, i, width) > 0.3 * height[i]
        ]
    return _distinct([peak for _, peak in sorted(found, key=lambda pair: -pair[0])])


def _continued(values: np.ndarray, reach: int) -> np.ndarray:
    """Carry each end on along its own trend, so that a peak close to it can still be measured."""
    along, beyond = np.arange(reach), np.arange(-reach, 0)
    before = np.polyval(np.polyfit(along, values[:reach], 1), beyond)
    after = np.polyval(np.polyfit(along, values[::-1][:reach], 1), beyond)[::-1]
    return np.r_[before, values, after]


def _rise(excess: np.ndarray, top: int, width: float) -> float:
    """How far a place stands above its surroundings. The filter also rings beside a strong peak."""
    half, far = int(width / 2), max(round(1.5 * width), 3)
    centre = excess[max(top - half, 0) : top + half + 1].mean()
    left, right = excess[max(top - far, 0) : top - half], excess[top + half + 1 : top + far + 1]
    return centre - (left.mean() + right.mean()) / 2


def _distinct(found: list[Feature]) -> list[Feature]:
    """Keep each peak once: at its first width, which fits it best."""
    kept: list[Feature] = []
    for peak in found:
        if all(abs(peak.q - other.q) > 0.9 * max(peak.width_q, other.width_q) for other in kept):
            kept.append(peak)
        if len(kept) == _MAX_PEAKS:
            break
    return kept


def near(q: np.ndarray, peaks: list[Feature], widths: float) -> np.ndarray:
    """Which points lie within so many widths of a peak."""
    centres, reach = np.array([[peak.q, widths * peak.width_q] for peak in peaks]).reshape(-1, 2).T
    return (np.abs(q[:, None] - centres) <= reach).any(axis=1)
