"""Peaks that point up in a curve, and the tangent constructions at their two ends."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import signal
from scipy.ndimage import gaussian_filter1d, grey_opening

from lab_interface.dsc.curve import FWHM_PER_SIGMA, Corner, Curve, Line

BROAD = 0.08  # of its temperature: an exotherm this wide may be relaxation or a reaction
SHARP = 0.055  # the same, for a peak with no other transition to vouch for it
_SCALES_K = (0.3, 1.0, 3.0)
_LEAST_SHARE = 0.015  # of the signal's range
_WIDEST = 0.15  # of the peak's temperature: anything broader is the baseline
_BASELINE_REACH_K = 150.0
_LIQUIDUS_REACH_K = 200.0
_TAIL_SCALE_K, _WIDEST_TAIL_END_K = 3.0, 45.0
_MOST_PEAKS = 12


@dataclass(frozen=True)
class Peak:
    """A peak, with its width at half height. It is `cut_off` if the run ended near its top."""

    temperature_k: float
    height: float
    low_k: float
    high_k: float
    cut_off: bool = False

    @property
    def width_k(self) -> float:
        return self.high_k - self.low_k

    @property
    def breadth(self) -> float:
        """The width as a share of the temperature."""
        return self.width_k / self.temperature_k

    @property
    def front_k(self) -> float:
        """The width without any long tail: twice the way from half height to the top."""
        return min(self.width_k, 2 * (self.temperature_k - self.low_k))

    def covers(self, other: "Peak") -> bool:
        return self.low_k <= other.temperature_k <= self.high_k


def tallest(peaks: list[Peak]) -> Peak:
    return max(peaks, key=lambda peak: peak.height)


def local_level(curve: Curve) -> np.ndarray:
    """The signal with its sharp peaks cut away. Unlike the resting level, it follows a short plateau."""
    return grey_opening(curve.smooth(1.0), int(2 * SHARP * curve.temperature_k[-1] / curve.step_k) | 1)


def resting_level(curve: Curve) -> np.ndarray:
    """The level that the signal keeps between transitions: a running median of its flat stretches."""
    places = np.unique(np.linspace(0, len(curve.level) - 1, 300).astype(int))
    temperature_k, level = curve.temperature_k[places], curve.smooth(1.0)[places]
    steepness = gaussian_filter1d(np.abs(curve.slope(2.0))[places], 1.5)
    flatness = 1 / (1 + (steepness / (2 * np.percentile(steepness, 30) + 1e-100)) ** 2)
    order = np.argsort(level)
    nearness = np.exp(-0.5 * ((temperature_k[:, None] - temperature_k[order]) / _BASELINE_REACH_K) ** 2)
    weights = np.cumsum(nearness * flatness[order], axis=1)
    medians = level[order][np.argmax(weights >= weights[:, -1:] / 2, axis=1)]
    return np.interp(curve.temperature_k, temperature_k, gaussian_filter1d(medians, 10, mode="nearest"))


def _peaks_at(curve: Curve, rest: np.ndarray, scale_k: float) -> Iterator[Peak]:
    smooth = curve.smooth(scale_k)
    least = max(10 * curve.noise(scale_k), _LEAST_SHARE * curve.span)
    padded = np.append(smooth, rest[-1])  # closes a peak that the run cut short
    places, found = signal.find_peaks(padded, height=np.append(rest, rest[-1]) + least, prominence=least)
    heights = smooth[places] - rest[places]
    for rank in np.argsort(-heights)[:_MOST_PEAKS]:
        at, height, prominence = places[rank], float(heights[rank]), found["prominences"][rank]
        if height < 0.4 * prominence:  # the valley between two peaks that point the other way
            continue
        bases = np.array([min(height, prominence)]), found["left_bases"][[rank]], found["right_bases"][[rank]]
        _, _, low, high = signal.peak_widths(padded, [at], prominence_data=bases)
        low_k, high_k = (float(curve.temperature_k[0] + curve.step_k * edge[0]) for edge in (low, high))
        top_k = float(curve.temperature_k[at])
        spike_k = 1.15 * FWHM_PER_SIGMA * max(scale_k, 0.7 * curve.step_k)  # a spike is as wide as the blur
        if spike_k <= high_k - low_k <= _WIDEST * top_k:
            cut_off = bool(smooth[at] - smooth[at:].min() < max(least / 2, 0.2 * height))
            yield Peak(
                top_k if cut_off else _top_k(curve, top_k, high_k - low_k), height, low_k, high_k, cut_off
            )


def find_peaks(curve: Curve, rest: np.ndarray) -> list[Peak]:
    """The peaks that stand clear of the noise and of the resting level, from cold to hot."""
    peaks: list[Peak] = []
    for scale_k in _SCALES_K:
        for peak in _peaks_at(curve, rest, scale_k):
            if not any(peak.covers(other) or other.covers(peak) for other in peaks):
                peaks.append(peak)
    return sorted(peaks, key=lambda peak: peak.temperature_k)


def _top_k(curve: Curve, near_k: float, width_k: float) -> float:
    """The top of a parabola through the highest points."""
    smooth = curve.smooth(width_k / 15)
    around = curve.between(near_k - width_k / 4, near_k + width_k / 4)
    at = int(np.clip(around.start + np.argmax(smooth[around]), 1, len(smooth) - 2))
    left, middle, right = smooth[at - 1 : at + 2]
    bend = left - 2 * middle + right
    shift = np.clip((left - right) / (2 * bend), -1, 1) if bend < 0 else 0.0
    return float(curve.temperature_k[at] + shift * curve.step_k)


def _flanks(
    curve: Curve, rest: np.ndarray, peak: Peak, stretch: slice, direction: int
) -> list[tuple[float, float]]:
    """The place and width of each distinct rise (or fall) in a stretch beside a peak: shoulders count."""
    flanks: list[tuple[float, float]] = []
    for scale_k in (peak.width_k / 10, peak.width_k / 4):
        slope = direction * curve.slope(scale_k)
        excess = curve.smooth(scale_k) - rest
        least = 6 * curve.slope_noise(scale_k)
        places, found = signal.find_peaks(np.maximum(slope, 0), prominence=least, width=0)
        for at, prominence, width in zip(places, found["prominences"], found["widths"], strict=True):
            at_k, width_k = float(curve.temperature_k[at]), float(width * curve.step_k)
            if (
                stretch.start <= at < stretch.stop
                and excess[at] > 0.015 * peak.height
                and prominence * width_k > 0.03 * peak.height
                and all(
                    abs(at_k - other_k) > max(other_width_k, width_k) / 2 for other_k, other_width_k in flanks
                )
            ):
                flanks.append((at_k, width_k))
    return sorted(flanks)


def _corner(curve: Curve, rest: np.ndarray, tangent: Line, limit_k: float) -> Corner | None:
    """Where a tangent meets the level just outside its flank, which is sought no farther than the limit."""
    outwards = -np.sign(tangent.slope)
    corner = Corner(Line(tangent.temperature_k, float(rest[curve.index(tangent.temperature_k)])), tangent)
    for _ in range(3):
        room_k = outwards * (limit_k - corner.temperature_k)
        far_k = min(max(corner.width_k, 3.0), room_k)
        ends_k = corner.temperature_k + outwards * np.array([0.4 * far_k, far_k])
        level = float(np.median(curve.level[curve.between(ends_k.min(), ends_k.max())]))
        corner = Corner(Line(float(ends_k[1]), level), tangent)
    return corner if tangent.level > corner.baseline.level else None


def onset(curve: Curve, rest: np.ndarray, peak: Peak, after_k: float | None = None) -> Corner | None:
    """The tangent onset of a peak or of its first shoulder. None without a baseline before it."""
    start_k = float(curve.temperature_k[0])
    top = curve.index(peak.temperature_k)
    low = np.flatnonzero((curve.smooth(peak.width_k / 10) - rest)[:top] < 0.04 * peak.height)
    foot_k = curve.temperature_k[low[-1]] if len(low) else start_k
    stretch = curve.between(max(foot_k, peak.low_k - 4 * peak.width_k, after_k or 0), peak.temperature_k)
    slope = curve.slope(peak.width_k / 10)
    flanks = (
        [
            flank
            for flank in _flanks(curve, rest, peak, stretch, 1)
            if slope[curve.index(flank[0])] > 0.08 * slope[stretch].max()
        ]
        if stretch.stop > stretch.start
        else []
    )
    if not flanks and peak.cut_off:
        return None
    near_k, width_k = flanks[0] if flanks else (peak.low_k, peak.width_k)
    tangent = curve.tangent(near_k, width_k)
    if tangent.slope <= 0 or (peak.cut_off and tangent.temperature_k + width_k / 2 > curve.temperature_k[-1]):
        return None
    corner = _corner(curve, rest, tangent, after_k or start_k)
    return corner if corner and corner.temperature_k - start_k > max(0.5 * corner.width_k, 2) else None


def flat_before(curve: Curve, start: Corner, peak: Peak) -> bool:
    """Whether a peak rises from a flat baseline, as it must where no earlier transition vouches for it."""
    low_k = start.temperature_k - 1.5 * start.width_k
    lead = curve.smooth(start.width_k / 8)[curve.between(low_k, start.temperature_k - start.width_k / 2)]
    return bool(low_k > curve.temperature_k[0] and np.ptp(lead) < 0.2 * peak.height)


def _last_crystals(curve: Curve, after_k: float, height: float, solid: float) -> tuple[float, float] | None:
    """The place and width of a small fall well after the peaks, where the last primary crystals dissolve.

    Off a eutectic they melt over a long range, at a heat flow far too low to count as a peak.
    """
    smooth, slope = curve.smooth(_TAIL_SCALE_K), -curve.slope(_TAIL_SCALE_K)
    least = 6 * curve.slope_noise(_TAIL_SCALE_K)
    places, found = signal.find_peaks(np.maximum(slope, 0), prominence=least, width=0)
    for at, width in zip(places[::-1], found["widths"][::-1], strict=True):
        at_k, width_k = float(curve.temperature_k[at]), float(width * curve.step_k)
        if not after_k < at_k < after_k + _LIQUIDUS_REACH_K or width_k > _WIDEST_TAIL_END_K:
            continue
        top, foot = (smooth[curve.index(at_k + way * width_k)] for way in (-1, 1))
        # An exotherm after melting falls too, but then rises again or falls on.
        after = smooth[curve.between(at_k + width_k, at_k + 4 * width_k)]
        least = max(0.008 * height, 8 * curve.noise(_TAIL_SCALE_K), 2 * np.ptp(after))
        if top - foot > least and top > solid and curve.temperature_k[-1] - at_k > 2 * width_k + 10:
            return at_k, width_k
    return None


def end(curve: Curve, rest: np.ndarray, last: Peak, height: float, before: float) -> Corner | None:
    """The tangent end of the last fall after a peak. None unless the signal is seen back at its baseline.

    `height` is that of the tallest peak in the group, and `before` the level at which the group began.
    """
    stop_k = float(curve.temperature_k[-1])
    stretch = curve.between(last.temperature_k, last.high_k + _LIQUIDUS_REACH_K)
    flanks = _flanks(curve, rest, Peak(last.temperature_k, height, last.low_k, last.high_k), stretch, -1)
    near_k, width_k = flanks[-1] if flanks else (last.high_k, last.width_k)
    near_k, width_k = _last_crystals(curve, near_k + 1.5 * width_k, height, before) or (near_k, width_k)
    tangent = curve.tangent(near_k, width_k, -1)
    corner = _corner(curve, rest, tangent, stop_k) if tangent.slope < 0 and not last.cut_off else None
    if corner is None:
        return None
    room_k = stop_k - corner.temperature_k
    # The liquid's baseline may differ from the solid's, but only a long flat stretch proves it one.
    liquid = curve.fit(corner.temperature_k + min(corner.width_k, room_k / 2), stop_k)
    flat = room_k > 25 and abs(liquid.slope) * room_k < 0.01 * height + 3 * curve.noise(1.0)
    allowed = (0.25 if room_k > 60 else 0.15 if flat else 0.06) * height + 3 * curve.noise(1.0)
    settled = corner.baseline.level - before < allowed and room_k > max(corner.width_k, 5)
    last_rise = curve.smooth(1.0)[-1] - corner.baseline.level
    rises_again = room_k < 60 and last_rise > 0.04 * height + 4 * curve.noise(1.0)
    return corner if settled and not rises_again else None
