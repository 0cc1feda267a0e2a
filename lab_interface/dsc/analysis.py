"""Tg, Tx and Tm as tangent onsets and Tl as the end of melting. What a run does not show is None."""

from dataclasses import dataclass, replace
from typing import Any

from lab_interface.dsc.curve import Corner, Curve, make_curve
from lab_interface.dsc.figures import derived_figures
from lab_interface.dsc.peaks import Peak, tallest
from lab_interface.dsc.trace import Segment, Trace
from lab_interface.dsc.transitions import Transitions, find_transitions

_MOST_HEATINGS = 6
_NOTHING = "No glass transition, crystallisation or melting stands clear of the baseline."
_UNCLEAR = "No peak is clearly crystallisation or melting, and no step a glass transition. Look at the plot."
_NO_SIGN = "Neither the file nor its shape says which way exotherms point. Give --exo up or --exo down."


def _kelvin(corner: Corner | None) -> float | None:
    return None if corner is None else round(corner.temperature_k, 1)


def _top_k(peaks: list[Peak]) -> float | None:
    return round(tallest(peaks).temperature_k, 1) if peaks and not tallest(peaks).cut_off else None


@dataclass(frozen=True, eq=False)
class DscAnalysis:
    """A suggestion for a person to check. `exo_basis` is "stated", "shape" or "maker's default"."""

    trace: Trace
    segment: Segment | None = None
    found: Transitions | None = None
    exo: str | None = None
    exo_basis: str | None = None
    notes: tuple[str, ...] = ()
    peaks: tuple[tuple[float, str], ...] = ()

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
        return self.segment.rate_k_min if self.segment else None

    def summary(self) -> dict[str, Any]:
        """Every figure, as JSON takes it."""
        found, trace = (
            {"tg_k": self.tg_k, "tx_k": self.tx_k, "tm_k": self.tm_k, "tl_k": self.tl_k},
            self.trace,
        )
        return {
            **found,
            **derived_figures(found),
            "tg_midpoint_k": self.tg_midpoint_k,
            "tx_peak_k": _top_k(self.found.crystallisation[:1]) if self.found else None,
            "tm_peak_k": _top_k(self.found.melting) if self.found else None,
            "peaks": [{"kind": kind, "peak_k": peak_k} for peak_k, kind in self.peaks],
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


def _peaks(found: Transitions, exotherm: str, endotherm: str) -> tuple[tuple[float, str], ...]:
    """The tops of the peaks worth naming: those of a transition, and others of some size."""
    whole = [peak for peak in found.exotherms + found.endotherms if not peak.cut_off]
    named = [
        (round(peak.temperature_k, 1), exotherm if peak in found.exotherms else endotherm)
        for peak in whole
        if peak in found.crystallisation + found.melting or peak.height > 0.12 * tallest(whole).height
    ]
    return tuple(sorted(named))


def _notes(found: Transitions) -> list[str]:
    notes = []
    if found.tx and not found.step:
        notes.append("No glass transition is visible below Tx.")
        if earlier := [peak for peak in found.exotherms if peak.temperature_k < found.tx.temperature_k]:
            notes.append(
                f"The broad exotherm at {tallest(earlier).temperature_k:.0f} K was taken for relaxation. "
                "If it is primary crystallisation, Tx is lower."
            )
    if found.tm and not found.tx:
        notes.append("DSC alone cannot tell melting from decomposition or a change in the solid: check Tm.")
    if found.tm and not found.tl:
        notes.append("The signal is not seen back at its baseline, so the end of melting is not known.")
    if found.tl and found.curve.temperature_k[-1] - found.tl.temperature_k < 50:
        notes.append("The run ends within 50 K of Tl: a later melting peak would not have been seen.")
    if found.tm and any(
        peak.temperature_k < found.tm.temperature_k and peak.height > 0.12 * tallest(found.melting).height
        for peak in found.endotherms
    ):
        notes.append("A smaller endotherm well below Tm was taken for a change in the solid, not melting.")
    if not (found.step or found.tx or found.tm):
        whole = any(not peak.cut_off for peak in found.exotherms + found.endotherms)
        notes.append(_UNCLEAR if whole else _NOTHING)
    return notes


def _sign(trace: Trace, lead: int) -> tuple[str | None, str | None, list[str]]:
    """The way exotherms point, on what basis, and what to say. `lead` is the evidence for up over down."""
    by_shape = "up" if lead > 0 else "down"
    if trace.exo:
        note = f"Exotherms are stated to point {trace.exo}, but the trace's shape says {by_shape} (--exo)."
        return trace.exo, "stated", [note] if abs(lead) >= 3 and by_shape != trace.exo else []
    taken = "No sign is stated: exotherms were taken to point {}, from {} (--exo)."
    # A lone step says too little to overrule the maker's convention, but enough to put it in doubt.
    if abs(lead) > (1 if trace.usual_exo else 0):
        return by_shape, "shape", [taken.format(by_shape, "the order of the transitions")]
    if (usual := trace.usual_exo) and (lead == 0 or by_shape == usual):
        return usual, "maker's default", [taken.format(usual, f"{trace.format}'s default")]
    return None, None, []


def _analyse(trace: Trace, segment: Segment, curve: Curve) -> DscAnalysis:
    readings = {"down": find_transitions(curve), "up": find_transitions(curve.flipped())}
    exo, basis, notes = _sign(trace, readings["up"].evidence - readings["down"].evidence)
    if exo is None:
        peaks = _peaks(readings["down"], "down", "up")
        return DscAnalysis(
            trace,
            segment,
            notes=(_NO_SIGN if peaks or any(each.step for each in readings.values()) else _NOTHING,),
            peaks=peaks,
        )
    found = readings[exo]
    peaks = _peaks(found, "exothermic", "endothermic")
    return DscAnalysis(trace, segment, found, exo, basis, (*notes, *_notes(found)), peaks)


def _worth(analysis: DscAnalysis) -> tuple[int, float]:
    """A glass crystallises only once, so that heating is the one. With nothing found, the longest is."""
    if analysis.tx_k or analysis.tg_k or analysis.tm_k or analysis.segment is None:
        return 2 if analysis.tx_k else 1, 0
    return 0, round(analysis.segment.temperature_k[-1] - analysis.segment.temperature_k[0], -1)


def analyse_trace(trace: Trace) -> DscAnalysis:
    """Analyse the segment asked for, or else the first heating that crystallises, or shows anything."""
    heatings = [
        each for each in trace.segments if each.kind == "heating" and trace.chosen in (None, each.number)
    ]
    analyses = [
        _analyse(trace, each, curve) for each in heatings[:_MOST_HEATINGS] if (curve := make_curve(each))
    ]
    if not analyses:
        why = "The heating has too few points" if heatings else "There is no heating"
        return DscAnalysis(trace, exo=trace.exo, notes=(*trace.notes, f"{why} to find Tg, Tx, Tm or Tl in."))
    best = max(analyses, key=_worth)
    notes = [*trace.notes, *best.notes]
    if len(heatings) > 1:
        notes.append(f"Of the file's {len(heatings)} heatings, segment {best.segment} is shown (--segment).")
    if best.heating_rate_k_min is None:
        notes.append("The file gives no heating rate (--rate).")
    return replace(best, notes=tuple(notes))
