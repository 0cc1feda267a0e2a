"""The usable part of a scan, without padding or spikes, and the noise on each of its points."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d
from scipy.optimize import nnls

from lab_interface.xrd.scan import Scan

MIN_USABLE_POINTS = 60
_MAX_POINTS = 6000
# Nearer the direct beam than this (in 1/Å) lie the beam stop and reflectivity, not Bragg peaks.
_MIN_Q = 0.25
_PAST_FRINGES_Q = 0.8
_REFLECTIVITY_FALL = 100
# Padding marks an integrated area detector, whose highest angles come from a few pixels in a corner.
_CORNER_SHARE = 0.08
# A laboratory Bragg peak is at least about 0.06° wide, so at finer steps it cannot be one point.
_FINE_STEP_Q = 0.004
# A crystal with no line in this range has none elsewhere either.
STRONG_LINES_Q = (1.0, 5.0)


@dataclass(frozen=True, eq=False)
class Signal:
    """Intensity against Q. `noise` is the deviation of independent points that would scatter as these do.

    `lone_q` holds spikes that could be Bragg peaks, because the steps are too coarse to tell.
    """

    q: np.ndarray
    y: np.ndarray
    noise: np.ndarray
    smoothed: bool
    n_spikes: int
    lone_q: np.ndarray

    def points_in(self, width_q: float) -> int:
        """The odd number of points that spans about this width."""
        return int(np.clip(width_q / np.median(np.diff(self.q)), 3, len(self.q) / 2)) | 1


def prepare(scan: Scan) -> Signal | None:
    """Clean a scan and measure its noise. None where too little of it holds any signal."""
    usable = _usable(scan.q, scan.intensity)
    q, y = scan.q[usable], scan.intensity[usable]
    if len(q) < MIN_USABLE_POINTS or np.ptp(y) < 1e-30 or np.diff(q).min() <= 0:
        return None
    seams = np.interp(scan.seams, scan.x, scan.q)
    y, spikes = _without_spikes(y, _noise(q, y, seams))
    lone_q = q[spikes & (np.gradient(q) > _FINE_STEP_Q) & (q > STRONG_LINES_Q[0]) & (q < STRONG_LINES_Q[1])]
    group = -(-len(q) // _MAX_POINTS)
    q, y = binned(q, group), binned(y, group)
    noise = _noise(q, y, seams)
    factor = _correlation_factor(q, y, noise)
    return Signal(q, y, noise * factor, factor > 1.7, int(spikes.sum()), lone_q)


def binned(values: np.ndarray, group: int) -> np.ndarray:
    """Means of consecutive groups of points."""
    return values[: len(values) // group * group].reshape(-1, group).mean(axis=1)


def is_reflectivity(scan: Scan) -> bool:
    """Whether a scan falls by decades from the direct beam and goes on falling, as reflectivity does."""
    tenths = np.array([np.median(part) for part in np.array_split(scan.intensity, 10)])
    falling = (tenths[1:4] < 0.7 * tenths[:3]).all() and tenths[3:].max() <= tenths[2]
    return bool(_starts_with_reflectivity(scan.intensity) and falling)


def _starts_with_reflectivity(y: np.ndarray) -> bool:
    start = y[: len(y) // 50 + 1]
    return bool(np.median(start) > _REFLECTIVITY_FALL * np.abs(y[len(y) // 2 :]).mean())


def _usable(q: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Leave out the direct beam, padding at either end, and gaps between a detector's modules."""
    usable = q >= (_PAST_FRINGES_Q if _starts_with_reflectivity(y) else _MIN_Q)
    changes = np.flatnonzero(np.diff(y))
    if len(changes) < 2:
        return np.zeros_like(usable)
    first, last = changes[0] + 1, changes[-1]
    usable[:first] = usable[last + 1 :] = False
    inside = y[first : last + 1]
    if np.quantile(inside, 0.15) > 5 * _spread(np.diff(inside)):  # zero is far outside the noise
        dead = (y == 0) | (y == -1)
        usable &= ~dead
        if dead[-5:].all():
            usable &= q < q[last] - _CORNER_SHARE * (q[last] - q[first])
    return usable


def _spread(values: np.ndarray) -> float:
    """The standard deviation about zero, without outliers. Unlike a median, it suits sparse counts."""
    size = np.abs(values)
    limit = 3.5 * np.quantile(size, 0.7) / 1.036
    return float(np.sqrt(np.mean(size[size <= limit] ** 2 if limit > 0 else size**2)))


def _roughness(y: np.ndarray, lag: int = 1) -> np.ndarray:
    """Second differences, scaled so that independent noise keeps its deviation."""
    return (y[2 * lag :] - 2 * y[lag:-lag] + y[: -2 * lag]) / np.sqrt(6)


def _level(y: np.ndarray) -> np.ndarray:
    """The intensity under any sharp peaks."""
    index = np.arange(len(y))
    some = index[:: -(-len(y) // _MAX_POINTS)]
    level = median_filter(uniform_filter1d(y, 7)[some], max(len(some) // 30, 15) | 1, mode="nearest")
    return np.interp(index, some, level)


def _noise(q: np.ndarray, y: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """The noise of each piece of a scan, for they may be counted for different times."""
    cuts = [0]
    for seam in np.searchsorted(q, seams, "right"):
        if cuts[-1] + MIN_USABLE_POINTS // 2 <= seam <= len(y) - MIN_USABLE_POINTS // 2:
            cuts.append(seam)
    noise = np.concatenate([_point_noise(piece) for piece in np.split(y, cuts[1:])])
    for cut in cuts[1:]:  # the noisier piece fades out across the seam
        noise[cut - 15 : cut + 15] = noise[cut - 15 : cut + 15].max()
    return noise


def _point_noise(y: np.ndarray) -> np.ndarray:
    """Noise from point to point. The units may be anything, so variance = a + b × intensity is fitted."""
    scale = np.ptp(y) or 1.0
    windows = np.array_split(np.arange(len(y) - 2), np.clip(len(y) // 80, 1, 24))
    rough = _roughness(y / scale)
    variance = np.array([_spread(rough[window]) for window in windows]) ** 2 + 1e-12
    level = np.clip(_level(y / scale), 0, None)
    typical = np.array([np.median(level[window]) for window in windows])
    law = np.maximum(variance, np.median(variance) / 4)
    for _ in range(2):  # weights from the scatter itself would favour quiet stretches, so fit again
        (a, b), _ = nnls(np.c_[1 / law, typical / law], np.minimum(variance / law, 2))
        law = a + b * typical + 1e-12
    # Where one stretch is clearly noisier than that law allows, its own scatter stands.
    local = np.interp(np.arange(len(y)), [window.mean() for window in windows], variance)
    return scale * np.sqrt(np.maximum(1.04 * (a + b * level), local / 1.3))


def _without_spikes(y: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lower points that stand alone to their neighbours, so that a true peak still shows in those."""
    padded = np.pad(y, 1, mode="reflect")
    left, right = padded[:-2], padded[2:]
    jump = y - np.maximum(left, right)
    height = y - median_filter(y, 15, mode="mirror")
    spikes = (height > 6 * noise) & (jump > 0.7 * height)
    return np.where(spikes, (left + right) / 2, y), spikes


def _correlation_factor(q: np.ndarray, y: np.ndarray, noise: np.ndarray) -> float:
    """How much more a mean of many points scatters than their roughness implies: 1 unless smoothed."""
    above = (y - _level(y)) / noise
    peaks = above > 5 * _spread(np.minimum(above, 0)[above <= 0])
    calm = ~maximum_filter1d(peaks, 15)
    if calm.mean() < 0.25:
        calm[:] = True
    if _spread((_roughness(y, 2) / noise[2:-2])[calm[2:-2]]) < 1.1:
        return 1.0
    # Smoothing spans up to some 0.03/Å, or 18 points of a coarse scan.
    widest = int(np.clip(max(0.03 / np.median(np.diff(q)), 18), 2, len(y) / 12))
    factors = [1.0]
    for group in np.unique(np.geomspace(2, widest, 6).astype(int)):
        means = uniform_filter1d(y, group)
        fourth = _roughness(_roughness(means, group), group) * 6 / np.sqrt(70)
        clear = ~maximum_filter1d(~calm, 5 * group)[2 * group : -2 * group]
        if clear.sum() < 7 * group:
            break
        factors.append(_spread((fourth / noise[2 * group : -2 * group])[clear]) * np.sqrt(group))
        if factors[-1] < 1.1 * factors[-2] and group > 3:  # past the smoothing: more would be real features
            break
    return 1.15 * max(factors)
