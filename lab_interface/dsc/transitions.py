"""Says which of a heating's steps and peaks are the glass transition, crystallisation and melting."""

from dataclasses import dataclass

import numpy as np

from lab_interface.dsc.curve import Corner, Curve
from lab_interface.dsc.peaks import Peak, end, find_peaks, onset, resting_level
from lab_interface.dsc.step import Step, find_step

_LOWEST_TG_OVER_TX = 0.62
_RELAXATION_WIDTH = 0.07  # of its temperature: an exotherm this broad, with no Tg below it, is no Tx
_MELTING_GAP_K = 80.0


@dataclass(frozen=True, eq=False)
class Transitions:
    """What a heating shows, given its sign. `curve` has endotherms up; `tx` was drawn on its mirror image."""

    curve: Curve
    step: Step | None
    tx: Corner | None
    tm: Corner | None
    tl: Corner | None
    exotherms: tuple[Peak, ...]
    endotherms: tuple[Peak, ...]
    crystallisation: tuple[Peak, ...]
    melting: tuple[Peak, ...]

    @property
    def exo(self) -> str:
        return "down" if self.curve.sign > 0 else "up"

    @property
    def evidence(self) -> int:
        """How well the order of events fits a glass, and so this sign. A lone peak fits either sign."""
        # Seen upside down, a supercooled liquid is a low exotherm that runs straight into an endotherm.
        parted = bool(
            self.tx
            and self.tm
            and self.tm.temperature_k - self.crystallisation[-1].high_k > 40
            and max(peak.height for peak in self.crystallisation)
            > 0.1 * max(peak.height for peak in self.melting)
        )
        return (self.step is not None) + 2 * bool(self.step and self.tx) + 2 * parted


def _tallest(peaks: list[Peak]) -> Peak:
    return max(peaks, key=lambda peak: peak.height)


def _glass(
    curve: Curve, rest: np.ndarray, exotherms: list[Peak]
) -> tuple[Step | None, Corner | None, list[Peak]]:
    """The glass transition, the onset of crystallisation and its peaks."""
    mirror = curve.flipped()
    starts = [(peak, onset(mirror, -rest, peak)) for peak in exotherms]
    for n, (peak, start) in enumerate(starts[:4]):
        before_k = start.temperature_k - 0.3 * start.width_k if start else peak.low_k
        after_k = max(_LOWEST_TG_OVER_TX * before_k, exotherms[n - 1].temperature_k if n else 0)
        step = find_step(curve, after_k, before_k)
        # Relaxation, below Tg, releases heat about as fast as the step takes it up. Crystallisation is faster.
        if (
            step
            and peak.height > 0.7 * step.height
            and all(earlier.height < 2 * step.height for earlier in exotherms[:n])
        ):
            return step, onset(mirror, -rest, peak, step.top_k), exotherms[n:]
    step = find_step(curve)
    if step and all(peak.height < 2 * step.height for peak in exotherms):
        return step, None, []
    steepest = max((peak.height / peak.width_k for peak in exotherms if not peak.cut_off), default=0)
    for n, (peak, start) in enumerate(starts):
        breadth = peak.width_k / peak.temperature_k
        relaxes = breadth > _RELAXATION_WIDTH or (
            breadth > 0.03 and peak.height / peak.width_k < 0.04 * steepest
        )
        if (
            start
            and not relaxes
            and not peak.cut_off
            and _tallest(exotherms).height > 0.1 * np.ptp(curve.drift)
        ):
            return None, start, exotherms[n:]
    return None, None, []


def _melting(curve: Curve, endotherms: list[Peak], step: Step | None, crystallised: bool) -> list[Peak]:
    """The tallest endotherm and its neighbours. A small one far below it is a change in the solid."""
    if not endotherms:
        return []
    main = _tallest(endotherms)
    weak = main.height < (step.height if step else 0) or (
        not crystallised and main.height < 0.5 * np.ptp(curve.drift)
    )
    if weak or (main.cut_off and not crystallised):
        return []
    group = [peak for peak in endotherms if peak.height > 0.04 * main.height]
    first = group.index(main)
    while first and (
        group[first].low_k - group[first - 1].high_k < _MELTING_GAP_K
        or group[first - 1].height > 0.4 * main.height
    ):
        first -= 1
    return group[first:]


def find_transitions(curve: Curve) -> Transitions:
    """Read a curve whose endotherms point up."""
    rest = resting_level(curve)
    endotherms, exotherms = find_peaks(curve, rest), find_peaks(curve.flipped(), -rest)
    candidates = exotherms
    if endotherms:
        # After melting, an exotherm is oxidation or a reaction with the pan.
        main = _tallest(endotherms)
        later = [peak for peak in exotherms if peak.temperature_k > main.temperature_k]
        if later and _tallest(later).height < 0.7 * main.height:
            candidates = exotherms[: -len(later)]
    if candidates:
        candidates = [peak for peak in candidates if peak.height > 0.03 * _tallest(candidates).height]
    step, tx, crystallisation = _glass(curve, rest, candidates)
    solid_k = (
        crystallisation[0].temperature_k
        if crystallisation
        else step.top_k + step.onset.width_k
        if step
        else 0
    )
    melting = _melting(
        curve, [peak for peak in endotherms if peak.temperature_k > solid_k], step, tx is not None
    )
    if melting:
        crystallisation = [peak for peak in crystallisation if peak.temperature_k < melting[0].temperature_k]
    tm = (
        onset(curve, rest, melting[0], crystallisation[-1].high_k if crystallisation else None)
        if melting
        else None
    )
    tl = end(curve, rest, melting[-1], _tallest(melting).height, tm.baseline.level) if tm else None
    if step:  # the overshoot and the supercooled liquid are no peaks
        endotherms = [
            peak for peak in endotherms if not step.onset.temperature_k < peak.temperature_k <= solid_k
        ]
    return Transitions(
        curve,
        step,
        tx,
        tm,
        tl,
        tuple(exotherms),
        tuple(endotherms),
        tuple(crystallisation if tx else ()),
        tuple(melting if tm else ()),
    )
