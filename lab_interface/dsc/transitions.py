"""Says which of a heating's steps and peaks are the glass transition, crystallisation and melting."""

from dataclasses import dataclass

import numpy as np

from lab_interface.dsc.curve import Corner, Curve
from lab_interface.dsc.glass import find_glass
from lab_interface.dsc.peaks import SHARP, Peak, end, find_peaks, flat_before, onset, resting_level, tallest
from lab_interface.dsc.step import Step

# Known glasses lie well inside these ratios. Events closer to Tm are the start of melting.
_HIGHEST_TG_OVER_TM = 0.9
_HIGHEST_TX_OVER_TM = 0.96
_NARROWEST_LIQUID_K = 10.0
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
        liquid_k = self.tx.temperature_k - self.step.onset.temperature_k if self.step else 0
        return 3 * (liquid_k > _NARROWEST_LIQUID_K) + (2 if melts else -1 if self.tm else 0)


def _melting(curve: Curve, endotherms: list[Peak], step: Step | None, crystallised: bool) -> list[Peak]:
    """The tallest endotherm and its neighbours. A small one far below it is a change in the solid."""
    if not endotherms:
        return []
    main = tallest(endotherms)
    if step and main.height < (3 if main.cut_off else 1.2) * step.height:
        return []
    if not crystallised and (main.cut_off or main.breadth > SHARP or main.height < 0.6 * np.ptp(curve.drift)):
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
    step, tx, crystallisation = find_glass(curve, rest, exotherms, endotherms)
    exotherms = [peak for peak in crystallisation if peak not in exotherms] + exotherms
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
    if tm and not (step or tx or flat_before(curve, tm, tallest(melting))):
        tm = None
    if tm:
        tl = end(curve, rest, melting[-1], tallest(melting).height, tm.baseline.level)
        step = step if step and step.onset.temperature_k < _HIGHEST_TG_OVER_TM * tm.temperature_k else None
        tx = tx if tx and (step or tx.temperature_k < _HIGHEST_TX_OVER_TM * tm.temperature_k) else None
    return Transitions(
        curve, step, tx, tm, tl, exotherms, endotherms, crystallisation if tx else [], melting if tm else []
    )
