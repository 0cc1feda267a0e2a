"""Tg, Tx and Tm as tangent onsets and Tl as the end of melting. What a run does not show is None."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lab_interface.dsc.curve import Corner, Curve, make_curve
from lab_interface.dsc.peaks import Peak
from lab_interface.dsc.trace import Segment, Trace
from lab_interface.dsc.transitions import Transitions, find_transitions

_MOST_HEATINGS = 6


def _kelvin(corner: Corner | None) -> float | None:
    return None if corner is None else round(corner.temperature_k, 1)


def _tallest_k(peaks: tuple[Peak, ...]) -> float | None:
    tallest = max(peaks, key=lambda peak: peak.height, default=None)
    return None if tallest is None or tallest.cut_off else round(tallest.temperature_k, 1)


@dataclass(frozen=True, eq=False)
class DscAnalysis:
    """A suggestion for a person to check. `exo_basis` is "stated", "shape" or "maker's default"."""

    trace: Trace
    segment: Segment | None = None
    found: Transitions | None = None
    exo: str | None = None
    exo_basis: str | None = None
    notes: tuple[str, ...] = ()
    peaks: tuple[tuple[str, float], ...] = ()

    @property
    def tg_k(self) -> float | None:
        return _kelvin(self.found.step.onset) if self.found and self.found.step else None

    @property
    def tg_midpoint_k(self) -> float | None:
        return round(self.found.step.midpoint_k, 1) if self.found and self.found.step else None

    @property
    def tx_k(self) -> float | None:
        return _kelvin(self.found.tx) if self.found else None

    @property
    def tm_k(self) -> float | None:
        return _kelvin(self.found.tm) if self.found else None

    @property
    def tl_k(self) -> float | None:
        return _kelvin(self.found.tl) if self.found else None

    @property
    def heating_rate_k_min(self) -> float | None:
        return self.segment.rate_k_min if self.segment and self.segment.kind == "heating" else None

    def summary(self) -> dict[str, Any]:
        """Every figure, as JSON takes it."""
        tg, tx, tl, trace = self.tg_k, self.tx_k, self.tl_k, self.trace
        return {
            "tg_k": tg,
            "tx_k": tx,
            "tm_k": self.tm_k,
            "tl_k": tl,
            "delta_tx_k": round(tx - tg, 1) if tg and tx else None,
            "trg": round(tg / tl, 4) if tg and tl else None,
            "gamma": round(tx / (tg + tl), 4) if tg and tx and tl else None,
            "tg_midpoint_k": self.tg_midpoint_k,
            "tx_peak_k": _tallest_k(self.found.crystallisation[:1]) if self.found else None,
            "tm_peak_k": _tallest_k(self.found.melting) if self.found else None,
            "peaks": [{"kind": kind, "peak_k": peak_k} for kind, peak_k in self.peaks],
            "heating_rate_k_min": self.heating_rate_k_min,
            "exo": self.exo,
            "exo_basis": self.exo_basis,
            "format": trace.format,
            "n_points": trace.n_points,
            "first_k": round(trace.first_k, 3),
            "last_k": round(trace.last_k, 3),
            "segment": self.segment.number if self.segment else None,
            "segments": [segment.summary() for segment in trace.segments],
            "notes": list(self.notes),
        }


def _peaks(
    exotherms: tuple[Peak, ...], endotherms: tuple[Peak, ...], kinds: tuple[str, str]
) -> tuple[tuple[str, float], ...]:
    listed = [
        (kind, round(peak.temperature_k, 1))
        for kind, peaks in zip(kinds, (exotherms, endotherms), strict=True)
        for peak in peaks
        if not peak.cut_off
    ]
    return tuple(sorted(listed, key=lambda peak: peak[1]))


def _notes(found: Transitions) -> list[str]:
    notes = []
    if found.tx and not found.step:
        notes.append("No glass transition is visible below Tx.")
    if found.tm and not found.tx:
        notes.append(
            "Tm is the onset of the main endotherm. DSC alone cannot tell melting from decomposition or a change in the solid."
        )
    if found.tm and not found.tl:
        notes.append(
            "The run ends before the signal is back at its baseline, so the end of melting is not known."
        )
    if found.tl and found.curve.temperature_k[-1] - found.tl.temperature_k < 50:
        notes.append("The run ends within 50 K of Tl: a later melting peak would not have been seen.")
    others = [
        f"{peak.temperature_k:.0f}"
        for peak in found.endotherms
        if peak not in found.melting and not peak.cut_off
    ]
    if others:
        notes.append(f"Endotherms at {', '.join(others)} K were not taken for melting.")
    if not (found.step or found.tx or found.tm):
        notes.append("No glass transition, crystallisation or melting stands clear of the baseline.")
    return notes


def _analyse(trace: Trace, segment: Segment, curve: Curve) -> DscAnalysis:
    readings = {"down": find_transitions(curve), "up": find_transitions(curve.flipped())}
    lead = readings["up"].evidence - readings["down"].evidence
    by_shape = "up" if lead > 0 else "down" if lead < 0 else None
    # A lone step says too little to overrule the maker's convention.
    if trace.usual_exo and abs(lead) < 2:
        by_shape = None
    notes = []
    if exo := trace.exo:
        basis = "stated"
        if abs(lead) >= 3 and by_shape != exo:
            notes.append(
                f"Exotherms are stated to point {exo}, but the trace looks like a glass's with them {by_shape} (--exo)."
            )
    elif exo := by_shape or trace.usual_exo:
        basis = "shape" if by_shape else "maker's default"
        reason = "the order of the transitions" if by_shape else f"{trace.format}'s default"
        notes.append(f"No sign is stated: exotherms were taken to point {exo}, from {reason} (--exo).")
    else:
        upwards = readings["down"]
        peaks = _peaks(upwards.exotherms, upwards.endotherms, ("down", "up"))
        note = (
            "Neither the file nor the trace's shape says which way exotherms point. Give --exo up or --exo down."
            if peaks or upwards.step
            else _notes(upwards)[-1]
        )
        return DscAnalysis(trace, segment, notes=(note,), peaks=peaks)
    found = readings[exo]
    peaks = _peaks(found.exotherms, found.endotherms, ("exothermic", "endothermic"))
    return DscAnalysis(trace, segment, found, exo, basis, (*notes, *_notes(found)), peaks)


def _worth(analysis: DscAnalysis) -> tuple[bool, ...]:
    return (
        tuple(value is not None for value in (analysis.tx_k, analysis.tg_k, analysis.tm_k))[:2]
        if analysis.tx_k
        else (False, bool(analysis.tg_k or analysis.tm_k))
    )


def analyse_trace(trace: Trace) -> DscAnalysis:
    """Analyse the segment asked for, or else the first heating that crystallises, or shows anything."""
    asked = [each for each in trace.segments if trace.chosen in (None, each.number)]
    heatings = [each for each in asked if each.kind == "heating"]
    analyses = [
        _analyse(trace, each, curve) for each in heatings[:_MOST_HEATINGS] if (curve := make_curve(each))
    ]
    if not analyses:
        what = (
            "The heating has too few points."
            if heatings
            else "There is no heating to analyse: Tg, Tx, Tm and Tl are measured on heating."
        )
        return DscAnalysis(trace, exo=trace.exo, notes=(*trace.notes, what))
    best = max(analyses, key=_worth)
    if not any(_worth(best)):
        best = max(
            analyses, key=lambda each: round(np.ptp(each.segment.temperature_k), -1) if each.segment else 0
        )
    notes = [*trace.notes, *best.notes]
    if len(heatings) > 1:
        notes.append(
            f"The file has {len(heatings)} heatings. Segment {best.segment} was analysed (--segment)."
        )
    if best.heating_rate_k_min is None:
        notes.append("The file gives no heating rate (--rate).")
    return replace(best, notes=tuple(notes))
