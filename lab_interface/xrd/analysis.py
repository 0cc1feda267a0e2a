"""Whether a scan shows a glass, crystals or both, and the figures behind that.

Calling a crystal amorphous is the worst error, so `amorphous` needs positive evidence: a whole halo,
no peak, and noise low enough that a peak would have shown. Anything less is `unknown`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lab_interface.xrd.cleaning import MIN_USABLE_POINTS, STRONG_LINES_Q, Signal, is_reflectivity, prepare
from lab_interface.xrd.pattern import CRYSTAL_WIDTH, HALO_SIGMAS, Pattern, take_apart
from lab_interface.xrd.peaks import Feature
from lab_interface.xrd.scan import Scan

_CRYSTALLINE_SHARE = 0.7
# As ΔQ/Q and in 1/Å. The sharpest halos of metallic glasses are just broader than this.
_GLASS_WIDTH, _GLASS_WIDTH_Q = 0.105, 0.26
_WIDEST_LINE_Q = 0.6
_DOUBT_SIGMAS = 4.9
_MAX_DETECTION_LIMIT = 0.04
# About even odds, in ln. A stricter limit turns away two glasses for each crystal that it catches.
_MOST_ODDS = 0.15
_COARSEST_STEP_Q, _WIDEST_GAP_Q = 0.025, 0.1
_MAX_SPIKES = 5
_LEAST_REACH_Q = 1.1  # short of the first halo of any glass
_END_Q = 0.02  # about the width of a peak
_LOWEST_ALLOY_HALO_Q = 1.9


@dataclass(frozen=True, eq=False)
class XrdAnalysis:
    """A suggested structure, the reason for it in a sentence, and the pattern that it rests on."""

    scan: Scan
    structure: str
    reason: str
    pattern: Pattern
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """The verdict and its figures as plain values. `position` and `width` are on the scan's axis."""
        scan, pattern = self.scan, self.pattern
        return {
            "structure": self.structure,
            "reason": self.reason,
            "n_points": scan.n_points,
            "axis": scan.axis,
            "x_first": float(scan.x[0]),
            "x_last": float(scan.x[-1]),
            "wavelength_angstrom": scan.wavelength_angstrom,
            "halo": self._describe(pattern.halo) if pattern.halo else None,
            "peaks": [self._describe(peak) for peak in pattern.peaks],
            "peak_share": _rounded(pattern.peak_share),
            "detection_limit": _rounded(pattern.detection_limit),
            "notes": list(self.notes),
        }

    def _describe(self, feature: Feature) -> dict[str, float | None]:
        left, centre, right = self.scan.x_at(feature.q + feature.width_q * np.array([-0.5, 0, 0.5]))
        figures = {
            "position": centre,
            "width": right - left,
            "q_per_angstrom": feature.q,
            "width_per_angstrom": feature.width_q,
            "height": feature.height,
            "signal_to_noise": feature.sigmas,
        }
        return {name: _rounded(value) for name, value in figures.items()}


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")


def analyse_scan(scan: Scan, of_alloy: bool = False) -> XrdAnalysis:
    """Fit background, halo and peaks, and suggest `amorphous`, `partial`, `crystalline` or `unknown`."""
    if is_reflectivity(scan) or scan.q[-1] < _LEAST_REACH_Q:
        reason = (
            "This is a reflectivity or small-angle scan, whose fringes are no Bragg peaks. "
            "Scan the wide angles (20 to 80° with Cu Kα)."
        )
        return XrdAnalysis(scan, "unknown", reason, Pattern(), scan.notes)
    signal = prepare(scan)
    if signal is None:
        reason = f"Fewer than {MIN_USABLE_POINTS} points hold any signal, away from the direct beam."
        return XrdAnalysis(scan, "unknown", reason, Pattern(), scan.notes)
    pattern = take_apart(signal)
    structure, reason = _verdict(scan, signal, pattern)
    notes = list(scan.notes)
    if signal.n_spikes:
        notes.append(f"Single-point spikes left out of the fit: {signal.n_spikes}.")
    if structure != "crystalline" and pattern.halo and pattern.halo.q < _LOWEST_ALLOY_HALO_Q:
        if of_alloy and structure == "amorphous":
            structure, reason = (
                "unknown",
                f"The halo at {scan.place(pattern.halo.q)} is too low for an alloy's.",
            )
        notes.append("The halo lies where an oxide's or a polymer's does. With an alloy, it is the holder's.")
    return XrdAnalysis(scan, structure, reason, pattern, tuple(notes))


def _verdict(scan: Scan, signal: Signal, pattern: Pattern) -> tuple[str, str]:
    halo, peaks = pattern.halo, pattern.peaks
    if peaks:
        tallest = max(peaks, key=lambda peak: peak.height)
        count = "One peak," if len(peaks) == 1 else f"{len(peaks)} peaks, the tallest"
        seen = f"{count} at {scan.place(tallest.q)} ({tallest.sigmas:.0f} times the noise)"
        if halo and halo.relative_width >= _GLASS_WIDTH and (pattern.peak_share or 0) < _CRYSTALLINE_SHARE:
            return "partial", f"{seen}, with a halo at {scan.place(halo.q)}."
        return "crystalline", f"{seen}, and little or no halo."
    if halo is None or pattern.detection_limit is None:
        return "unknown", (
            "No peak and no whole halo stands out of the noise. "
            "Check the axis and anode, count for longer, or scan a wider range (10 to 80° with Cu Kα)."
        )
    limit = pattern.detection_limit
    if doubt := _hint_of_crystals(scan, pattern, halo) or _blind_spot(
        scan, signal, halo, limit, pattern.odds_of_lines
    ):
        return "unknown", f"A halo at {scan.place(halo.q)}, but {doubt}"
    return "amorphous", (
        f"A halo at {scan.place(halo.q)} and no peak; "
        f"a sharp one with {max(limit, 0.001):.1%} of the halo's area would have shown."
    )


def _hint_of_crystals(scan: Scan, pattern: Pattern, halo: Feature) -> str | None:
    if pattern.lattice:
        return f"{pattern.lattice} crystals of 1.5 to 3 nm would give the same scan. Check by DSC or TEM."
    narrow = halo.width_q < max(_GLASS_WIDTH * halo.q, _GLASS_WIDTH_Q)
    if narrow or any(_is_second_line(hump, halo) for hump in pattern.humps):
        return "it could come from crystals of 2 to 3 nm, which are as broad. Check by DSC or TEM."
    if len(pattern.faint) >= 3:
        return f"there may be {len(pattern.faint)} faint peaks. Look at the plot."
    if (peak := pattern.nearly_a_peak) and peak.sigmas >= _DOUBT_SIGMAS:
        return f"there may be a faint peak at {scan.place(peak.q)}. Count for longer, or at another spot."
    return None


def _is_second_line(hump: Feature, halo: Feature) -> bool:
    """A crystal's lines are all about equally wide. A glass's widen, and none lies below 1.6 × the first."""
    return (
        hump.q > 1.1 * halo.q
        and hump.width_q < 1.25 * halo.width_q < _WIDEST_LINE_Q
        and hump.relative_width < (0.14 if hump.q < 1.6 * halo.q else CRYSTAL_WIDTH)
        and hump.height > 0.1 * halo.height
        and hump.sigmas >= HALO_SIGMAS
    )


def _rising_end(signal: Signal, halo: Feature) -> float | None:
    """The end of the scan, if either, that jumps above the trend beside it. A cut peak cannot be fitted."""
    n = signal.points_in(_END_Q)
    for order in (slice(None), slice(None, None, -1)):
        q, y, noise = signal.q[order], signal.y[order], signal.noise[order]
        if q[0] < STRONG_LINES_Q[0] or len(q) < 5 * n:
            continue
        trend = np.polyfit(q[2 * n : 5 * n] - q[0], y[2 * n : 5 * n], 1)
        rise = np.mean(y[:n] - np.polyval(trend, q[:n] - q[0]))
        if rise > max(0.08 * halo.height, 8 * noise[0] / np.sqrt(n)):
            return float(q[0])
    return None


def _blind_spot(scan: Scan, signal: Signal, halo: Feature, limit: float, odds: float | None) -> str | None:
    """Why this scan could have missed a peak."""
    steps = np.diff(signal.q)
    beside_halo = (signal.q[1:] > halo.q - halo.width_q) & (signal.q[:-1] < halo.q + halo.width_q)
    # A crystal's strongest line is on the halo. A single high point elsewhere is a stray count.
    if len(lone_q := signal.lone_q[np.abs(signal.lone_q - halo.q) < 0.2 * halo.q]):
        return f"one high point at {scan.place(lone_q[0])} could be a peak. Scan in finer steps."
    if end_q := _rising_end(signal, halo):
        return f"the scan ends on what could be a peak, at {scan.place(end_q)}. Scan a wider range."
    if signal.n_spikes > _MAX_SPIKES:
        return f"its {signal.n_spikes} single high points could be very sharp peaks. Scan in finer steps."
    if np.median(steps) > _COARSEST_STEP_Q or steps[beside_halo].max() > _WIDEST_GAP_Q:
        return "a peak could fall between the points. Scan in finer steps."
    could_hide_lines = odds is not None and odds > _MOST_ODDS
    if signal.smoothed and (limit > _MAX_DETECTION_LIMIT or could_hide_lines):
        return "the scan seems smoothed, which makes small peaks look like noise. Export the raw counts."
    if limit > _MAX_DETECTION_LIMIT:
        return f"the noise could hide a peak with {limit:.0%} of its area. Count for longer."
    if could_hide_lines:
        return "the faint lines of 1 to 3% of crystals could lie in its noise. Count for longer."
    return None
