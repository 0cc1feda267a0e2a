"""The glass transition: an endothermic step with a straight baseline before it and a higher level after."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from lab_interface.dsc.curve import Corner, Curve, Line

_SCALES_K = (1.0, 2.0, 4.0, 8.0)
# A step's width as a share of its temperature. Narrower is a glitch; wider is relaxation or the baseline.
_NARROWEST, _WIDEST = 0.004, 0.085
_LEAST_SHARE = 0.002  # of the signal's range


@dataclass(frozen=True)
class Step:
    """A glass transition. `top_k` is where its rise ends, and `height` includes any overshoot."""

    onset: Corner
    midpoint_k: float
    top_k: float
    height: float


def find_step(curve: Curve, after_k: float = 0.0, before_k: float | None = None) -> Step | None:
    """The strongest step in a curve whose endotherms point up. `before_k` is where crystallisation starts."""
    part = curve if before_k is None else curve.until(before_k)
    tried: list[tuple[float, float]] = []
    steps = []
    for scale_k in _SCALES_K:
        slope = part.slope(scale_k)
        noise = part.slope_noise(scale_k)
        clear = 5 if scale_k == _SCALES_K[-1] else 7
        places, found = signal.find_peaks(np.maximum(slope, 0), prominence=clear * noise, width=0)
        for rank in np.argsort(-found["prominences"])[:5]:
            near_k, width_k = (
                float(part.temperature_k[places[rank]]),
                float(found["widths"][rank] * part.step_k),
            )
            if near_k < after_k or any(abs(near_k - at_k) < reach_k for at_k, reach_k in tried):
                continue
            if step := _step(part, near_k, width_k, crystallises=before_k is not None):
                tried.append((near_k, width_k))
                steps.append(step)
    return max(steps, key=lambda step: step.height * step.onset.tangent.slope, default=None)


def _onset(curve: Curve, tangent: Line, width_k: float) -> Corner | None:
    """The tangent's corner with the glass's baseline, which must be far flatter than the tangent."""
    onset_k = tangent.temperature_k - width_k / 2
    for _ in range(3):
        high_k = onset_k - 0.45 * width_k
        low_k = max(high_k - max(1.2 * width_k, 12), curve.temperature_k[0])
        if high_k - low_k < max(0.5 * width_k, 3 * curve.step_k):
            return None
        baseline = curve.fit(low_k, high_k)
        if abs(baseline.slope) > 0.45 * tangent.slope or baseline.at(tangent.temperature_k) >= tangent.level:
            return None
        corner = Corner(baseline, tangent)
        onset_k, width_k = corner.temperature_k, corner.width_k
    return corner


def _step(curve: Curve, near_k: float, width_k: float, *, crystallises: bool) -> Step | None:
    tangent = curve.tangent(near_k, width_k)
    onset = _onset(curve, tangent, width_k) if tangent.slope > 0 else None
    if onset is None:
        return None
    width_k, stop_k = onset.width_k, float(curve.temperature_k[-1])
    if not _NARROWEST < width_k / onset.temperature_k < _WIDEST or width_k < 2 * curve.step_k:
        return None
    glass = onset.baseline
    smooth = curve.smooth(width_k / 8)
    excess = smooth - glass.level - glass.slope * (curve.temperature_k - glass.temperature_k)
    rise = curve.between(tangent.temperature_k, tangent.temperature_k + width_k)
    top = rise.start + int(np.argmax(smooth[rise]))
    top_k, height = float(curve.temperature_k[top]), float(excess[top])
    if height < max(8 * curve.noise(width_k / 4), _LEAST_SHARE * curve.span):
        return None
    # The far flank of an exotherm only climbs back to where the signal was.
    earlier = smooth[curve.between(onset.temperature_k - max(3 * width_k, 30), onset.temperature_k)]
    if smooth[top] - earlier.max() < 0.4 * height:
        return None
    # A peak's flank, or a bend in the baseline, has no level stretch above the glass's line after it.
    low_k = min(tangent.temperature_k + 1.5 * width_k, (top_k + stop_k) / 2)
    liquid = curve.fit(low_k, min(low_k + 1.5 * width_k, stop_k))
    gain = liquid.level - glass.at(liquid.temperature_k)
    later = smooth[curve.between(top_k, top_k + 3 * width_k)]
    if crystallises and stop_k < tangent.temperature_k + 4 * width_k:
        liquid = Line(top_k, glass.at(top_k) + max(gain, 0.7 * height), glass.slope)
    elif (
        stop_k < tangent.temperature_k + 1.8 * width_k
        or max(gain, liquid.level - glass.at(onset.temperature_k)) < 0.28 * height
        or liquid.level < glass.at(onset.temperature_k) + 0.15 * height
        or abs(liquid.slope) > 0.3 * tangent.slope
        or (not crystallises and later.min() < glass.at(onset.temperature_k) + 0.1 * height)
    ):
        return None
    flank = curve.between(onset.temperature_k, top_k)
    half = (liquid.at(tangent.temperature_k) - glass.at(tangent.temperature_k)) / 2
    midpoint_k = np.interp(half, np.maximum.accumulate(excess[flank]), curve.temperature_k[flank])
    return Step(onset, float(midpoint_k), top_k, height)
