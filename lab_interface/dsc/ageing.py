"""The glass transition of an aged glass, whose overshoot can be many times its step, and looks like melting.

The heat of an overshoot over the step that follows is how far ageing lowered the fictive temperature: at
most about a fifth of Tg. For melting, the same ratio is of the order of Tm itself.
"""

import numpy as np

from lab_interface.dsc.curve import Corner, Curve
from lab_interface.dsc.peaks import SHARP, Peak, tallest
from lab_interface.dsc.step import Step

# That ratio over the temperature: alone, and where crystallisation follows, as it does not follow melting.
_MOST_AGEING, _MOST_BEFORE_TX = 0.22, 0.5
_HIGHEST_TX_OVER_TG = 1.3
_LIQUID_K = 150.0
_LEAST_OVERSHOOT = 2.0  # in steps


def aged_step(curve: Curve, endotherms: list[Peak], exotherms: list[Peak]) -> Step | None:
    """The step under the first endotherm, if that is an overshoot between two level stretches."""
    large = [peak for peak in endotherms if peak.height > 0.1 * tallest(endotherms).height]
    if not large or (peak := large[0]).cut_off or peak.breadth > SHARP:
        return None
    sharp = [other for other in exotherms if other.breadth < SHARP and other.height > 0.3 * peak.height]
    if sharp and sharp[0].temperature_k < peak.temperature_k:
        return None
    crystallises = bool(sharp) and sharp[0].temperature_k < _HIGHEST_TX_OVER_TG * peak.temperature_k
    stop_k = sharp[0].low_k - sharp[0].front_k if sharp else float(curve.temperature_k[-1])
    width_k = peak.width_k
    low_k, high_k = peak.low_k - 2 * width_k, peak.high_k + width_k
    least_k = 0.5 * width_k if crystallises else max(width_k, 10)
    if low_k - 2 * width_k < curve.temperature_k[0] or high_k + least_k > stop_k:
        return None
    glass = curve.fit(low_k - max(3 * width_k, 20), low_k)
    liquid = curve.fit(high_k, min(high_k + max(3 * width_k, 20), stop_k))
    gain = liquid.level - glass.level
    tilt = abs(glass.slope) * (liquid.temperature_k - glass.temperature_k) + abs(liquid.slope) * width_k
    # Between two melting peaks the signal may pause, but it does not stay.
    after = curve.smooth(width_k / 4)[curve.between(high_k, min(high_k + _LIQUID_K, stop_k))] - glass.level
    stays = after.max() < 1.5 * gain and np.quantile(after, 0.3 if crystallises else 0) > 0.6 * gain
    if gain < max(8 * curve.noise(width_k / 2), 1.5 * tilt) or not stays:
        return None

    under = curve.between(low_k, high_k)
    excess = curve.smooth(width_k / 15)[under] - glass.level
    ageing_k = (excess.sum() * curve.step_k - gain * (high_k - peak.temperature_k)) / gain
    # A step just before it makes the peak a crystallisation seen upside down.
    lead = curve.smooth(width_k / 4)[curve.between(0.85 * low_k, low_k)] - glass.level
    if (
        ageing_k > (_MOST_BEFORE_TX if crystallises else _MOST_AGEING) * peak.temperature_k
        or excess.max() < _LEAST_OVERSHOOT * gain
        or lead[len(lead) // 3 :].max() > 0.7 * gain
    ):
        return None
    onset = Corner(glass, curve.tangent(peak.low_k, width_k))
    midpoint_k = np.interp(gain / 2, np.maximum.accumulate(excess), curve.temperature_k[under])
    return (
        Step(onset, float(midpoint_k), peak.temperature_k, float(excess.max()))
        if onset.tangent.slope > 0
        else None
    )
