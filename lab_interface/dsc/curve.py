"""A heating on an even grid of temperature, with its drifting baseline taken out and its noise measured."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.polynomial import Polynomial
from scipy.signal import convolve

from lab_interface.dsc.trace import Segment

FWHM_PER_SIGMA = 2.355
_MAX_GRID_POINTS = 3000
_MIN_GRID_POINTS = 20
_FINEST_GRID_K = 0.05
# A tangent's window as a share of the flank's width, and the ratio of slope to noise that it must reach.
_WINDOWS = ((0.3, 25), (0.5, 25), (0.8, 25), (1.2, 15), (1.6, 12))
_SETTLING_MIN = 0.75  # a calorimeter needs about this long to reach a steady ramp
_SLOWEST_START_K = 100.0


@dataclass(frozen=True)
class Line:
    """A straight line in the levelled signal, through a point."""

    temperature_k: float
    level: float
    slope: float = 0.0

    def at(self, temperature_k: float) -> float:
        return self.level + self.slope * (temperature_k - self.temperature_k)

    def meets_k(self, other: "Line") -> float:
        return self.temperature_k + (other.at(self.temperature_k) - self.level) / (self.slope - other.slope)


@dataclass(frozen=True)
class Corner:
    """An onset or an end: where the tangent to a flank meets the baseline."""

    baseline: Line
    tangent: Line

    @property
    def temperature_k(self) -> float:
        return self.tangent.meets_k(self.baseline)

    @property
    def width_k(self) -> float:
        """The flank's width: twice the way from the corner to its steepest point."""
        return 2 * abs(self.tangent.temperature_k - self.temperature_k)


@dataclass(frozen=True, eq=False)
class Curve:
    """The file's signal is `sign * level + drift`. What points up in `level` is what is being looked for."""

    temperature_k: np.ndarray
    level: np.ndarray
    drift: np.ndarray
    resolution: float  # the least difference that the file's digits can show
    settled_k: float  # below this, the furnace may still have been reaching its rate
    sign: int = 1
    _noises: dict[float, float] = field(default_factory=dict)

    @property
    def step_k(self) -> float:
        return float(self.temperature_k[1] - self.temperature_k[0])

    @property
    def span(self) -> float:
        """The range of the file's signal."""
        return float(np.ptp(self.sign * self.level + self.drift))

    def flipped(self) -> "Curve":
        return replace(self, level=-self.level, sign=-self.sign)

    def index(self, temperature_k: float) -> int:
        """The nearest point of the grid."""
        place = round((temperature_k - self.temperature_k[0]) / self.step_k)
        return int(min(max(place, 0), len(self.level) - 1))

    def between(self, low_k: float, high_k: float) -> slice:
        return slice(self.index(low_k), self.index(high_k) + 1)

    def until(self, high_k: float) -> "Curve":
        """The curve's start, so that smoothing carries nothing into it from a large peak beyond."""
        self.noise(0)  # measured on the whole curve, and handed on
        stop = max(self.index(high_k) + 1, 5)
        return replace(
            self, temperature_k=self.temperature_k[:stop], level=self.level[:stop], drift=self.drift[:stop]
        )

    def _points(self, scale_k: float) -> float:
        return max(scale_k / self.step_k, 0.7)

    def smooth(self, scale_k: float) -> np.ndarray:
        return _blurred(self.level, self._points(scale_k))

    def slope(self, scale_k: float) -> np.ndarray:
        return np.gradient(self.smooth(scale_k), self.step_k)

    def noise(self, scale_k: float) -> float:
        """The standard deviation that noise leaves in `smooth(scale_k)`.

        Instruments filter their signal and baselines wander, so it is measured at each scale: from the
        quietest third of a band-pass, where transitions do not reach.
        """
        if not self._noises:
            limit, floor = np.inf, max(0.15 * self.resolution, 1e-6 * self.span, 1e-100)
            for scale in np.unique(np.maximum([0.25, 0.5, 1, 2, 4, 8, 16], 0.7 * self.step_k)):
                band = np.abs(self.smooth(scale) - self.smooth(2 * scale))
                # For white noise, the band's 35th percentile is 0.22 of the smoothed signal's deviation.
                noise = max(min(np.percentile(band, 35) / 0.22, limit), floor)
                self._noises[scale] = noise
                # At wide scales the band fills with the transitions themselves.
                limit = noise * (1.0 if scale >= 2 else 2.0)
        return float(np.interp(scale_k, list(self._noises), list(self._noises.values())))

    def slope_noise(self, scale_k: float) -> float:
        return self.noise(scale_k) / (np.sqrt(2) * self._points(scale_k) * self.step_k)

    def tangent(self, near_k: float, width_k: float, direction: int = 1) -> Line:
        """The tangent at the steepest point of a flank of about this place and width.

        A local cubic keeps the slope that a blur would flatten. It spans no more than the noise demands.
        """
        steepest = abs(self.slope(width_k / 6)[self.index(near_k)])
        quiet = (
            share for share, clarity in _WINDOWS if steepest > clarity * self.slope_noise(share * width_k / 8)
        )
        window_k = width_k * next(quiet, 2.0)
        window = min(max(int(window_k / self.step_k) | 1, 5), (len(self.level) - 1) | 1)
        around = self.between(near_k - 0.3 * width_k, near_k + 0.3 * width_k)
        points = np.pad(self.level, window // 2, "edge")[around.start : around.stop + window - 1]
        cubic = np.linalg.pinv(np.vander(np.linspace(-1, 1, window), 4, increasing=True))
        slopes = np.correlate(points, cubic[1]) / (window // 2 * self.step_k)
        at = int(np.argmax(direction * slopes))
        level = points[at : at + window] @ cubic[0]
        return Line(float(self.temperature_k[around.start + at]), float(level), float(slopes[at]))

    def fit(self, low_k: float, high_k: float) -> Line:
        """The straight line through a stretch."""
        stretch = self.between(low_k, high_k)
        temperature_k, level = self.temperature_k[stretch], self.level[stretch]
        offsets_k = temperature_k - temperature_k.mean()
        slope = offsets_k @ level / (offsets_k @ offsets_k) if len(level) > 2 else 0.0
        return Line(float(temperature_k.mean()), float(level.mean()), float(slope))


def _blurred(values: np.ndarray, sigma_points: float) -> np.ndarray:
    """A Gaussian blur, by FFT because the widest spans hundreds of points."""
    reach = int(4 * sigma_points + 1)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma_points) ** 2)
    return convolve(np.pad(values, reach, "edge"), kernel / kernel.sum(), "valid")


def _without_spikes(signal: np.ndarray) -> np.ndarray:
    """Replace lone points that jump away from neighbours which agree with each other."""
    far_left, left, middle, right, far_right = np.lib.stride_tricks.sliding_window_view(
        np.pad(signal, 2, "edge"), 5
    ).T
    usual = np.maximum.reduce([abs(left - far_left), abs(right - far_right), abs(right - left)])
    jump = np.abs(middle - (left + right) / 2)
    return np.where(jump > 4 * np.maximum(usual, 2 * np.median(usual)), (left + right) / 2, signal)


def _drift(temperature_k: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """The baseline's smooth drift. It is fitted to the slope, where steps as well as peaks are outliers."""
    step_k = temperature_k[1] - temperature_k[0]
    span_k = np.ptp(temperature_k)
    slope = np.gradient(_blurred(signal, max(min(3.0, span_k / 100) / step_k, 0.7)), step_k)
    every = max(1, len(slope) // 400)
    x, y = temperature_k[::every], slope[::every]
    fitted = Polynomial([np.median(y)])
    for degree in range(1, 2 + int(span_k > 300) + int(span_k > 600)):
        for _ in range(6):
            misfit = np.abs(y - fitted(x))
            scale = 3 * np.median(misfit) + 1e-100
            fitted = Polynomial.fit(x, y, degree, w=np.maximum(1 / (1 + (misfit / scale) ** 2), 1e-4))
    drift = fitted.integ()(temperature_k)
    return drift + np.median(signal - drift)


def make_curve(segment: Segment) -> Curve | None:
    """The steady part of a heating, or None where it has too few points."""
    # A large exotherm can drive the sample's temperature backwards for a moment.
    reached_k = np.maximum.accumulate(segment.temperature_k)
    span_k = reached_k[-1] - reached_k[0]
    steps_k = np.diff(np.unique(reached_k))
    if len(steps_k) < _MIN_GRID_POINTS:
        return None
    usual_step_k = np.median(steps_k[steps_k >= 0.2 * steps_k.mean()])
    step_k = max(usual_step_k, span_k / _MAX_GRID_POINTS, _FINEST_GRID_K)
    settling_k = min(max(_SETTLING_MIN * (segment.rate_k_min or 10), 3), 0.06 * span_k)
    bins = np.round((reached_k - reached_k[0]) / step_k).astype(int)
    counts = np.bincount(bins)
    bin_k, bin_signal = (
        np.bincount(bins, values)[counts > 0] / counts[counts > 0]
        for values in (reached_k, _without_spikes(segment.signal))
    )
    grid_k = reached_k[0] + step_k * np.arange(len(counts))
    start_k = max(reached_k[0] + settling_k, segment.steady_k or 0)
    grid_k = grid_k[(grid_k >= start_k) & (grid_k <= reached_k[-1] - min(1.5, 0.02 * span_k))]
    if len(grid_k) < _MIN_GRID_POINTS:
        return None
    signal = np.interp(grid_k, bin_k, bin_signal)
    drift = _drift(grid_k, signal)
    gaps = np.diff(np.unique(segment.signal))
    settled_k = segment.steady_k or reached_k[0] + _SLOWEST_START_K
    return Curve(grid_k, signal - drift, drift, float(gaps.min()) if len(gaps) else 0.0, settled_k)
