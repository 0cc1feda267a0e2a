"""The glass transition: an endothermic step with a straight baseline before it and a higher level after."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from lab_interface.dsc.curve import FWHM_PER_SIGMA, Corner, Curve, Line

_SCALES_K = (1.0, 2.0, 4.0, 8.0)
# A step's width as a share of its temperature. Narrower is a glitch; wider is relaxation or the baseline.
# A ribbon's starts from the floor of its relaxation: it may be wider if the run shows that, and then Tx.
_NARROWEST, _WIDEST, _WIDEST_QUENCHED = 0.004, 0.08, 0.11
# How much of a rise must last. A taller overshoot is an aged glass's, or melting.
_LASTING = 0.2
_LEAST_SHARE = 0.002  # of the signal's range
_MELTING_RANGE_K = 150.0
_LEVEL_K = 45.0  # this far past its middle, even an oxide's broad step has been seen to level off


@dataclass(frozen=True)
class Step:
    """A glass transition. `top_k` is where its rise ends, and `height` includes any overshoot."""

    onset: Corner
    midpoint_k: float
    top_k: float
    height: float

    @property
    def strength(self) -> float:
        return self.height * self.onset.tangent.slope


def _rises(curve: Curve) -> list[tuple[float, float]]:
    """The place and width of each clear rise, first as seen at the widest blur that still resolves it."""
    rises = []
    for scale_k in _SCALES_K:
        least = (5 if scale_k == _SCALES_K[-1] else 7) * curve.slope_noise(scale_k)
        places, found = signal.find_peaks(np.maximum(curve.slope(scale_k), 0), prominence=least, width=0)
        for rank in np.argsort(-found["prominences"])[:5]:
            seen_k, blur_k = float(found["widths"][rank] * curve.step_k), FWHM_PER_SIGMA * scale_k
            width_k = float(np.sqrt(max(seen_k**2 - blur_k**2, seen_k**2 / 4)))
            order = -scale_k if width_k > 1.2 * blur_k else scale_k
            rises.append((order, float(curve.temperature_k[places[rank]]), width_k))
    return [(near_k, width_k) for _, near_k, width_k in sorted(rises, key=lambda rise: rise[0])]


def find_step(curve: Curve, after_k: float = 0.0, before_k: float | None = None) -> Step | None:
    """The step in a curve whose endotherms point up. `before_k` is where crystallisation starts.

    It is the strongest one; with no crystallisation, the first strong one, since sintering also makes a step.
    """
    part = curve if before_k is None else curve.until(before_k)
    steps: list[Step] = []
    for near_k, width_k in _rises(part):
        if near_k < after_k or any(step.onset.temperature_k < near_k < step.top_k for step in steps):
            continue
        tangent = part.tangent(near_k, width_k)
        onset = _onset(part, tangent, width_k) if tangent.slope > 0 else None
        if onset and (step := _step(part, onset, crystallises=before_k is not None)):
            steps.append(step)
    # With no times to show that the ramp was steady, an early step may be the furnace reaching its rate.
    steps = [step for step in steps if step.onset.temperature_k > curve.settled_k] or steps
    least = (0.3 if before_k is None else 1) * max((step.strength for step in steps), default=0)
    return min((step for step in steps if step.strength >= least), key=lambda step: step.top_k, default=None)


def _onset(curve: Curve, tangent: Line, width_k: float) -> Corner | None:
    """The tangent's corner with the glass's baseline, which is far flatter and ends a little before."""
    onset_k = tangent.temperature_k - width_k / 2
    for _ in range(3):
        high_k = onset_k - 0.4 * width_k
        noisy = curve.noise(width_k / 4) > 0.025 * tangent.slope * width_k
        low_k = max(high_k - max(1.2 * width_k, 12) * (2 if noisy else 1), curve.temperature_k[0])
        if high_k - low_k < max(0.5 * width_k, 3 * curve.step_k):
            return None
        baseline = curve.fit(low_k, high_k)
        # The baseline may still be climbing out of the relaxation exotherm.
        flat = -0.45 * tangent.slope < baseline.slope < 0.6 * tangent.slope
        if not flat or baseline.at(tangent.temperature_k) >= tangent.level:
            return None
        corner = Corner(baseline, tangent)
        onset_k, width_k = corner.temperature_k, corner.width_k
    return corner if onset_k > curve.temperature_k[0] else None


def _is_distinct(
    curve: Curve, onset: Corner, smooth: np.ndarray, top: int, height: float, crystallises: bool
) -> bool:
    """Whether a rise is more than noise, a wandering baseline or the far flank of an exotherm."""
    onset_k, width_k = onset.temperature_k, onset.width_k
    wander = curve.slope(width_k / 3)[curve.between(onset_k - 12 * width_k, onset_k - width_k / 2)]
    earlier = smooth[curve.between(onset_k - max(3 * width_k, 30), onset_k)]
    # A ribbon's relaxation wanders too, but its liquid lies above all that came before.
    above_all = (
        crystallises and smooth[top] - smooth[curve.between(0.6 * onset_k, onset_k)].max() > 0.1 * height
    )
    return bool(
        height > max(8 * curve.noise(width_k / 4), _LEAST_SHARE * curve.span)
        and np.percentile(np.abs(wander - np.median(wander)), 65)
        < (0.6 if above_all else 0.3) * onset.tangent.slope
        and smooth[top] - earlier.max() > 0.4 * height
    )


def _liquid(
    curve: Curve, onset: Corner, smooth: np.ndarray, top_k: float, height: float, crystallises: bool
) -> Line | None:
    """The supercooled liquid's line. None where the signal falls back, as after a peak, or climbs on."""
    glass, tangent, width_k = onset.baseline, onset.tangent, onset.width_k
    stop_k, foot = float(curve.temperature_k[-1]), glass.at(onset.temperature_k)
    halfway_k = (top_k + stop_k) / 2
    if crystallises:  # large peaks nearby can tilt the fitted drift
        foot = min(foot, glass.at(min(halfway_k, top_k + 3 * width_k)))
    low_k = min(tangent.temperature_k + 1.5 * width_k, halfway_k)
    liquid = curve.fit(low_k, low_k + 1.5 * width_k)
    gain = liquid.level - glass.at(liquid.temperature_k)
    if crystallises and stop_k < tangent.temperature_k + 4 * width_k:  # too narrow a region to fit
        return Line(top_k, glass.at(top_k) + max(gain, 0.7 * height), glass.slope)
    limit_k = halfway_k if crystallises else stop_k
    near = curve.between(top_k, min(top_k + 3 * width_k, limit_k))
    stays_up = max(gain, liquid.level - foot) > _LASTING * height and smooth[near].min() > foot + 0.1 * height
    # Overlapping melting peaks stay up for longer, but then drop steeply to where they began.
    far = curve.between(top_k, min(top_k + _MELTING_RANGE_K, limit_k))
    steep = curve.slope(width_k / 2)[far] < -max(0.06 * tangent.slope, 4 * curve.slope_noise(width_k / 2))
    stays_up = stays_up and not np.any(steep & (smooth[far] < foot + 0.15 * height))
    stays_up = stays_up and liquid.level > glass.level + (0.05 if crystallises else 0.28) * height
    margin = 2 * curve.slope_noise(min(1.5 * width_k, stop_k - low_k) / 4)
    levels_off = (
        stop_k > tangent.temperature_k + min(1.2 * width_k, _LEVEL_K)
        and abs(liquid.slope) < 0.3 * tangent.slope + margin
    )
    return liquid if stays_up and levels_off else None


def _step(curve: Curve, onset: Corner, *, crystallises: bool) -> Step | None:
    width_k, glass, tangent = onset.width_k, onset.baseline, onset.tangent
    sees_relaxation = onset.temperature_k - curve.temperature_k[0] > 3 * width_k
    widest = _WIDEST_QUENCHED if crystallises and sees_relaxation else _WIDEST
    if not _NARROWEST < width_k / onset.temperature_k < widest or width_k < 2 * curve.step_k:
        return None
    smooth = curve.smooth(width_k / 8)
    excess = smooth - glass.level - glass.slope * (curve.temperature_k - glass.temperature_k)
    rise = curve.between(tangent.temperature_k, tangent.temperature_k + width_k)
    top = rise.start + int(np.argmax(smooth[rise]))
    top_k, height = float(curve.temperature_k[top]), float(excess[top])
    liquid = _liquid(curve, onset, smooth, top_k, height, crystallises)
    if liquid is None or not _is_distinct(curve, onset, smooth, top, height, crystallises):
        return None
    flank = curve.between(onset.temperature_k, top_k)
    half = (liquid.at(tangent.temperature_k) - glass.at(tangent.temperature_k)) / 2
    midpoint_k = np.interp(half, np.maximum.accumulate(excess[flank]), curve.temperature_k[flank])
    # A baseline that still climbs out of the relaxation would hide most of the step, if carried on.
    return Step(onset, float(midpoint_k), top_k, max(height, smooth[top] - glass.at(onset.temperature_k)))
