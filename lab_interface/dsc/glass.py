"""What only a glass does on heating: which step is its transition, and which exotherm its crystallisation."""

import numpy as np

from lab_interface.dsc.ageing import aged_step
from lab_interface.dsc.curve import Corner, Curve
from lab_interface.dsc.peaks import BROAD, SHARP, Peak, find_peaks, flat_before, local_level, onset, tallest
from lab_interface.dsc.step import Step, find_step

Glass = tuple[Step | None, Corner | None, list[Peak]]

_LOWEST_TG_OVER_TX = 0.62  # known glasses lie well above this
_DRY_K = 450.0  # a broad endotherm below this is a powder losing its water


def find_glass(curve: Curve, rest: np.ndarray, exotherms: list[Peak], endotherms: list[Peak]) -> Glass:
    """The glass transition, the onset of crystallisation and its peaks, in a curve with endotherms up."""
    endotherms = [peak for peak in endotherms if peak.temperature_k > _DRY_K or peak.breadth < BROAD]
    if aged := aged_step(curve, endotherms, exotherms):
        return aged, *_after_ageing(curve, rest, aged, exotherms)
    peaks = [peak for peak in exotherms if peak.breadth < BROAD] + endotherms
    if endotherms:  # after melting, an exotherm is oxidation or a reaction with the pan
        main = tallest(endotherms)
        later = [peak for peak in exotherms if peak.temperature_k > main.temperature_k]
        if later and tallest(later).height < 0.7 * main.height:
            exotherms = exotherms[: -len(later)]
    exotherms = [peak for peak in exotherms if peak.height > 0.03 * tallest(exotherms).height]
    if found := _step_then_dip(curve, exotherms, peaks) or _step_then_exotherm(curve, rest, exotherms, peaks):
        return found
    step = find_step(curve)
    if (
        step
        and _stands_alone(curve, step)
        and not _dwarfed(step, peaks, step.onset.temperature_k)
        and all(
            peak.height < 2 * step.height or peak.cut_off or peak.high_k < step.top_k for peak in exotherms
        )
    ):
        return step, None, []
    return None, *_exotherm_alone(curve, rest, exotherms)


def _after_ageing(
    curve: Curve, rest: np.ndarray, step: Step, exotherms: list[Peak]
) -> tuple[Corner | None, list[Peak]]:
    """Crystallisation above an overshoot, which may well be the taller of the two."""
    later = [
        peak
        for peak in exotherms
        if step.top_k < peak.temperature_k < step.top_k / _LOWEST_TG_OVER_TX
        and peak.height > 0.15 * step.height
        and peak.breadth < BROAD
    ]
    liquid_k = step.top_k + 2 * step.onset.width_k
    return (onset(curve.flipped(), -rest, later[0], liquid_k), later) if later else (None, [])


def _dwarfed(step: Step, peaks: list[Peak], before_k: float) -> bool:
    """Whether a far larger peak comes first. A Curie point is no larger than the step."""
    return any(peak.temperature_k < before_k and peak.height > 2 * step.height for peak in peaks)


def _stands_alone(curve: Curve, step: Step) -> bool:
    """Whether a step needs no crystallisation as support: the drift is small beside it, or well fitted."""
    start, tangent = step.onset, step.onset.tangent
    drift_slope = np.gradient(curve.drift, curve.step_k)[curve.index(tangent.temperature_k)]
    lead = curve.smooth(start.width_k / 4)[curve.between(0, start.temperature_k - start.width_k)]
    lead_widths = (start.temperature_k - curve.temperature_k[0]) / start.width_k
    small = step.height > 0.05 * np.ptp(curve.drift) and tangent.slope > 0.4 * abs(drift_slope)
    return bool((small and lead_widths > 1.8) or (lead_widths > 5 and np.ptp(lead) < 0.25 * step.height))


def _recovers(curve: Curve, peak: Peak, before: float) -> bool:
    """Whether the signal comes at least halfway back to its level `before` an exotherm, if the run lets it.

    Seen upside down, a glass transition with its overshoot is an exotherm that does not.
    """
    after = curve.smooth(peak.width_k / 8)[curve.index(peak.temperature_k) :]
    return bool(len(after) * curve.step_k < 3 * peak.width_k or after.max() > (after[0] + before) / 2)


def _step_below(
    curve: Curve, rest: np.ndarray, peak: Peak, after_k: float, peaks: list[Peak]
) -> tuple[Step | None, float]:
    """The step below an exotherm, and the length of the supercooled liquid's plateau in widths of it."""
    start = onset(curve.flipped(), -rest, peak)
    before_k = start.temperature_k - 0.3 * start.width_k if start else peak.low_k
    step = find_step(curve, max(_LOWEST_TG_OVER_TX * before_k, after_k), before_k)
    if step is None or _dwarfed(step, peaks, before_k):
        return None, 0
    return step, (before_k - step.top_k) / step.onset.width_k


def _step_then_dip(curve: Curve, exotherms: list[Peak], peaks: list[Peak]) -> Glass | None:
    """A small first exotherm, which dents the supercooled liquid's plateau but stays above the baseline."""
    large = [peak for peak in exotherms if peak.height > 0.1 * tallest(exotherms).height]
    if not (sharp := [peak for peak in large if peak.breadth < SHARP]):
        return None
    mirror = curve.flipped().until(sharp[0].low_k)
    level = local_level(mirror)
    for dip in find_peaks(mirror, level)[:4]:
        if dip.cut_off or dip.breadth > SHARP or dip.height < 0.02 * tallest(sharp).height:
            continue
        step, plateau = _step_below(mirror.flipped(), -level, dip, 0, peaks)
        if step is None or plateau < 0.3 or not 0.3 < dip.height / step.height < 3:
            continue
        resumed = np.median(curve.level[curve.between(dip.high_k, sharp[0].low_k)])
        if resumed - step.onset.baseline.level > 0.3 * step.height:
            later = [peak for peak in exotherms if peak.temperature_k > dip.high_k]
            return step, onset(mirror, level, dip, step.top_k), [dip, *later]
    return None


def _step_then_exotherm(
    curve: Curve, rest: np.ndarray, exotherms: list[Peak], peaks: list[Peak]
) -> Glass | None:
    """The first exotherm with a glass transition below it. Smaller ones before that are relaxation."""
    for n, peak in enumerate(exotherms[:4]):
        main = tallest(exotherms[n:])
        if peak.breadth > BROAD and peak.height < 0.15 * main.height:
            continue
        step, plateau = _step_below(curve, rest, peak, exotherms[n - 1].temperature_k if n else 0, peaks)
        if step is None or not _recovers(curve, peak, step.onset.baseline.level):
            continue
        if peak.cut_off:
            believed = peak.height > 2 * step.height and _stands_alone(curve, step) and peak.breadth < BROAD
        elif min(peak.breadth, main.breadth) > SHARP:  # as an oxide's is, well above its Tg
            believed = peak.height > step.height and _stands_alone(curve, step) and plateau > 1.5
        else:
            supported = main.height > 3 * step.height or _stands_alone(curve, step)
            believed = peak.height > 0.7 * step.height and supported
        if believed:
            return step, onset(curve.flipped(), -rest, peak, step.top_k), exotherms[n:]
    return None


def _exotherm_alone(
    curve: Curve, rest: np.ndarray, exotherms: list[Peak]
) -> tuple[Corner | None, list[Peak]]:
    """Crystallisation where no Tg is seen: the first exotherm that starts sharply from a flat baseline."""
    whole = [peak for peak in exotherms if not peak.cut_off]
    sharp = [peak for peak in whole if peak.breadth < SHARP and peak.height > 0.5 * tallest(whole).height]
    if not sharp or tallest(sharp).height < 0.15 * np.ptp(curve.drift):
        return None, []
    steepest = max(peak.height / peak.width_k for peak in whole)
    for n, peak in enumerate(whole):
        shallow = peak.breadth > 0.03 and peak.height < 0.04 * steepest * peak.front_k
        sudden = not shallow and peak.front_k < BROAD * peak.temperature_k
        if start := onset(curve.flipped(), -rest, peak) if sudden else None:
            clear = flat_before(curve, start, peak) and _recovers(curve, peak, -start.baseline.level)
            return (start, whole[n:]) if clear else (None, [])
        if peak.height > 0.15 * tallest(whole).height:  # too large to pass over as relaxation
            break
    return None, []
