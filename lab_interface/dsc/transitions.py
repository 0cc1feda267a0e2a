"""Says which of a heating's steps and peaks are the glass transition, crystallisation and melting."""

from dataclasses import dataclass

import numpy as np

from lab_interface.dsc.curve import Corner, Curve
from lab_interface.dsc.peaks import Peak, end, find_peaks, onset, resting_level
from lab_interface.dsc.step import Step, find_step

# Known glasses lie well inside these ratios. Events closer to Tm are the start of melting.
_LOWEST_TG_OVER_TX = 0.62
_HIGHEST_TG_OVER_TM = 0.9
_HIGHEST_TX_OVER_TM = 0.96
_BROAD = 0.08  # of its temperature: an exotherm this wide is relaxation or a reaction
_SHARP = 0.055  # the same, for a peak with no earlier transition to vouch for it
_WIDEST_MELTING = 1.4  # the last melting peak's temperature over the first's
_MELTING_GAP_K = 80.0


@dataclass(frozen=True, eq=False)
class Transitions:
    """What a heating shows, given its sign. `curve` has endotherms up; `tx` is drawn on its mirror image."""

    curve: Curve
    step: Step | None
    tx: Corner | None
    tm: Corner | None
    tl: Corner | None
    exotherms: list[Peak]
    endotherms: list[Peak]
    crystallisation: list[Peak]
    melting: list[Peak]

    @property
    def evidence(self) -> int:
        """How well the order of events fits a glass, and so this sign. A lone peak fits either sign."""
        if not self.tx:
            return int(self.step is not None)
        # Seen upside down, a supercooled liquid is a low exotherm that runs straight into an endotherm.
        melts = bool(
            self.tm
            and self.tm.temperature_k - self.crystallisation[-1].high_k > 40
            and tallest(self.crystallisation).height > 0.1 * tallest(self.melting).height
        )
        return 3 * (self.step is not None) + (2 if melts else -1 if self.tm else 0)


def tallest(peaks: list[Peak]) -> Peak:
    return max(peaks, key=lambda peak: peak.height)


def _dwarfed(step: Step, peaks: list[Peak], before_k: float) -> bool:
    """Whether a far larger peak comes first. Relaxation and a Curie point are no larger than the step."""
    return any(peak.temperature_k < before_k and peak.height > 2 * step.height for peak in peaks)


def _stands_alone(curve: Curve, step: Step) -> bool:
    """Whether a step is clear enough of the baseline's drift to need no crystallisation as support."""
    tangent = step.onset.tangent
    drift_slope = np.gradient(curve.drift, curve.step_k)[curve.index(tangent.temperature_k)]
    return bool(
        step.height > 0.05 * np.ptp(curve.drift)
        and tangent.slope > 0.4 * abs(drift_slope)
        and step.onset.temperature_k - curve.temperature_k[0] > 1.8 * step.onset.width_k
    )


def _flat_before(curve: Curve, start: Corner, peak: Peak) -> bool:
    """Whether a peak rises from a flat baseline, as it must where no earlier transition vouches for it."""
    low_k = start.temperature_k - 1.5 * start.width_k
    lead = curve.smooth(start.width_k / 8)[curve.between(low_k, start.temperature_k - start.width_k / 2)]
    return bool(low_k > curve.temperature_k[0] and np.ptp(lead) < 0.2 * peak.height)


def _step_then_exotherm(
    curve: Curve, rest: np.ndarray, exotherms: list[Peak], peaks: list[Peak]
) -> tuple[Step, Corner | None, list[Peak]] | None:
    """The first exotherm with a glass transition below it. Smaller ones before that are relaxation."""
    mirror = curve.flipped()
    for n, peak in enumerate(exotherms[:4]):
        start = onset(mirror, -rest, peak)
        before_k = start.temperature_k - 0.3 * start.width_k if start else peak.low_k
        after_k = max(_LOWEST_TG_OVER_TX * before_k, exotherms[n - 1].temperature_k if n else 0)
        step = find_step(curve, after_k, before_k)
        if step is None or _dwarfed(step, peaks, before_k):
            continue
        if peak.cut_off:
            believed = peak.height > 2 * step.height and _stands_alone(curve, step)
        else:
            supported = tallest(exotherms[n:]).height > 3 * step.height
            believed = peak.height > 0.7 * step.height and (supported or _stands_alone(curve, step))
        if believed and min(peak.breadth, tallest(exotherms[n:]).breadth) < _BROAD:
            return step, onset(mirror, -rest, peak, step.top_k), exotherms[n:]
    return None


def _exotherm_alone(
    curve: Curve, rest: np.ndarray, exotherms: list[Peak]
) -> tuple[Corner | None, list[Peak]]:
    """The onset of crystallisation where no Tg is seen: the first sharp exotherm, from a flat baseline."""
    whole = [peak for peak in exotherms if not peak.cut_off]
    sharp = [peak for peak in whole if peak.breadth < _SHARP and peak.height > 0.5 * tallest(whole).height]
    if not sharp or tallest(sharp).height < 0.15 * np.ptp(curve.drift):
        return None, []
    steepest = max(peak.height / peak.width_k for peak in whole)
    for n, peak in enumerate(whole):
        shallow = peak.breadth > 0.03 and peak.height / peak.width_k < 0.04 * steepest
        start = None if shallow or peak.breadth > _BROAD else onset(curve.flipped(), -rest, peak)
        if start:
            return (start, whole[n:]) if _flat_before(curve, start, peak) else (None, [])
        if peak.height > 0.3 * tallest(whole).height:  # too large to pass over as relaxation
            break
    return None, []


def _glass(
    curve: Curve, rest: np.ndarray, exotherms: list[Peak], endotherms: list[Peak]
) -> tuple[Step | None, Corner | None, list[Peak]]:
    """The glass transition, the onset of crystallisation and its peaks."""
    peaks = exotherms + endotherms
    if endotherms:  # after melting, an exotherm is oxidation or a reaction with the pan
        main = tallest(endotherms)
        later = [peak for peak in exotherms if peak.temperature_k > main.temperature_k]
        if later and tallest(later).height < 0.7 * main.height:
            exotherms = exotherms[: -len(later)]
    exotherms = [peak for peak in exotherms if peak.height > 0.03 * tallest(exotherms).height]
    if found := _step_then_exotherm(curve, rest, exotherms, peaks):
        return found
    step = find_step(curve)
    if (
        step
        and _stands_alone(curve, step)
        and not _dwarfed(step, peaks, step.onset.temperature_k)
        and all(peak.height < 2 * step.height or peak.cut_off for peak in exotherms)
    ):
        return step, None, []
    return None, *_exotherm_alone(curve, rest, exotherms)


def _melting(curve: Curve, endotherms: list[Peak], step: Step | None, crystallised: bool) -> list[Peak]:
    """The tallest endotherm and its neighbours. A small one far below it is a change in the solid."""
    if not endotherms:
        return []
    main = tallest(endotherms)
    if step and main.height < (3 if main.cut_off else 1.2) * step.height:
        return []
    if not crystallised and (
        main.cut_off or main.breadth > _SHARP or main.height < 0.6 * np.ptp(curve.drift)
    ):
        return []
    group = [peak for peak in endotherms if peak.height > 0.04 * main.height]
    first = group.index(main)
    while first and (
        group[first].low_k - group[first - 1].high_k < _MELTING_GAP_K
        or group[first - 1].height > 0.4 * main.height
    ):
        first -= 1
    return group[first:] if group[-1].temperature_k < _WIDEST_MELTING * group[first].temperature_k else []


def find_transitions(curve: Curve) -> Transitions:
    """Read a curve whose endotherms point up."""
    rest = resting_level(curve)
    endotherms, exotherms = find_peaks(curve, rest), find_peaks(curve.flipped(), -rest)
    step, tx, crystallisation = _glass(curve, rest, exotherms, endotherms)
    solid_k = crystallisation[0].temperature_k if crystallisation else 0.0
    if step:  # the overshoot and the supercooled liquid are no peaks
        solid_k = solid_k or step.top_k + step.onset.width_k
        endotherms = [
            peak for peak in endotherms if not step.onset.temperature_k < peak.temperature_k <= solid_k
        ]
    melting = _melting(curve, [peak for peak in endotherms if peak.temperature_k > solid_k], step, bool(tx))
    tm = tl = None
    if melting:
        crystallisation = [peak for peak in crystallisation if peak.temperature_k < melting[0].temperature_k]
        tm = onset(curve, rest, melting[0], crystallisation[-1].high_k if crystallisation else None)
    if tm and not (step or tx or _flat_before(curve, tm, tallest(melting))):
        tm = None
    if tm:
        tl = end(curve, rest, melting[-1], tallest(melting).height, tm.baseline.level)
        step = step if step and step.onset.temperature_k < _HIGHEST_TG_OVER_TM * tm.temperature_k else None
        tx = tx if tx and (step or tx.temperature_k < _HIGHEST_TX_OVER_TM * tm.temperature_k) else None
    return Transitions(
        curve, step, tx, tm, tl, exotherms, endotherms, crystallisation if tx else [], melting if tm else []
    )
