"""Whether a scan shows a glass, crystals or both, and the figures behind that.

Calling a crystal amorphous is the worst error, so `amorphous` needs positive evidence: a whole halo,
no peak, and noise low enough that a peak would have shown. Anything less is `unknown`.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.ndimage import median_filter, morphological_gradient

from lab_interface.xrd.cleaning import MIN_USABLE_POINTS, Signal, prepare
from lab_interface.xrd.diffuse import FIT_RANGE_Q, NARROWEST_HUMP_Q, Diffuse, fit_diffuse
from lab_interface.xrd.peaks import Feature, find_sharp_peaks, height_filter, near
from lab_interface.xrd.scan import Scan

# Among the thousands of places and widths tried in a scan, noise alone reaches about 4.
PEAK_SIGMAS, DOUBT_SIGMAS = 5.3, 4.5
_HALO_SIGMAS = 8.0
# ΔQ/Q. Order over more than 11 layers is a crystal's, over fewer than 9.5 a glass's; between, either.
_CRYSTAL_WIDTH, _GLASS_WIDTH = 0.09, 0.105
# The first halo lies near 1.5/Å in silica and 3.2/Å in nickel alloys. No alloy's lies below 1.9/Å.
_HALO_RANGE_Q, _LOWEST_ALLOY_HALO_Q = (1.0, 3.6), 1.9
# The detection limit is stated for a peak this wide (0.3° with Cu Kα), as a share of the halo's area.
_TYPICAL_PEAK_Q, MAX_DETECTION_LIMIT = 0.02, 0.04
_COARSEST_STEP_Q = 0.025
_CRYSTALLINE_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class XrdAnalysis:
    """A suggested structure. `peak_share` is the peaks' part of the area of the peaks and first halo.

    `background` and `diffuse` (background and halos) are the fitted curves at `fit_q`.
    """

    scan: Scan
    structure: str
    reason: str
    halo: Feature | None = None
    peaks: tuple[Feature, ...] = ()
    peak_share: float | None = None
    detection_limit: float | None = None
    notes: tuple[str, ...] = ()
    fit_q: np.ndarray = field(default_factory=lambda: np.empty(0))
    background: np.ndarray = field(default_factory=lambda: np.empty(0))
    diffuse: np.ndarray = field(default_factory=lambda: np.empty(0))

    def summary(self) -> dict[str, Any]:
        """The verdict and its figures as plain values. `position` and `width` are on the scan's axis."""
        scan = self.scan
        return {
            "structure": self.structure,
            "reason": self.reason,
            "n_points": scan.n_points,
            "axis": scan.axis,
            "x_first": float(scan.x[0]),
            "x_last": float(scan.x[-1]),
            "wavelength_angstrom": scan.wavelength_angstrom,
            "halo": self._describe(self.halo) if self.halo else None,
            "peaks": [self._describe(peak) for peak in self.peaks],
            "peak_share": _rounded(self.peak_share),
            "detection_limit": _rounded(self.detection_limit),
            "notes": [*scan.notes, *self.notes],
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


def analyse_scan(scan: Scan) -> XrdAnalysis:
    """Fit background, halo and peaks, and suggest `amorphous`, `partial`, `crystalline` or `unknown`."""
    signal = prepare(scan)
    if signal is None:
        return XrdAnalysis(scan, "unknown", f"Fewer than {MIN_USABLE_POINTS} points hold any signal.")
    q, span = signal.q, np.ptp(signal.y)
    # A first search, blunt enough to pass over the top of a halo, shows which points the fit must skip.
    level = np.abs(signal.y)
    blunt = find_sharp_peaks(signal, np.zeros_like(q), 0.02 * level, 5 * _relief(signal))
    blunt = [peak for peak in blunt if peak.sigmas >= PEAK_SIGMAS]
    fit = fit_diffuse(signal, near(q, [peak for peak in blunt if peak.width_q < NARROWEST_HUMP_Q], 1.8))
    if fit is None:
        if blunt:
            return XrdAnalysis(scan, "crystalline", f"{_peaks_text(scan, blunt)}.", peaks=tuple(blunt))
        return XrdAnalysis(scan, "unknown", _missed_range(scan))

    halo = _first_halo(fit, q)
    is_peak = np.array([_is_peak(hump, halo, q) for hump in fit.humps], dtype=bool)
    diffuse = fit.background + fit.curves[~is_peak].sum(axis=0)
    if halo:
        floor, floor_per_q = 0.015 * halo.height, 0.12 * halo.height / halo.width_q
    else:
        floor, floor_per_q = 0.002 * span, 0.0
    fitted = (q >= FIT_RANGE_Q[0]) & (q <= FIT_RANGE_Q[1])
    sharp = find_sharp_peaks(
        signal,
        diffuse,
        np.where(fitted, np.maximum(floor, 0.015 * np.abs(diffuse)), np.inf),
        np.full_like(q, floor_per_q),
    )
    sharp += [p for p in blunt if not FIT_RANGE_Q[0] <= p.q <= FIT_RANGE_Q[1] and p.height > 5 * floor]
    broad = [hump for hump, narrow in zip(fit.humps, is_peak, strict=True) if narrow]
    sure = [peak for peak in sharp if peak.sigmas >= PEAK_SIGMAS]
    peaks = sure + [hump for hump in broad if not near(np.array([hump.q]), sure, 1)[0]]
    peaks.sort(key=lambda peak: -peak.height)

    halo_area = 1.2 * halo.height * halo.width_q if halo else 0.0
    excess = (signal.y - diffuse) * np.gradient(q)
    peak_area = max(excess[near(q, peaks, 2.5) & fitted].sum(), sum(p.height * p.width_q for p in sure))
    share = peak_area / (peak_area + halo_area) if peak_area + halo_area > 0 else None
    limit = _weakest_visible_area(signal, halo) / halo_area if halo else None

    if peaks and halo and (share or 0) < _CRYSTALLINE_SHARE:
        structure, reason = "partial", f"{_peaks_text(scan, peaks)}, with a halo at {scan.place(halo.q)}."
    elif peaks:
        structure, reason = "crystalline", f"{_peaks_text(scan, peaks)}, and little or no halo."
    elif halo is None or limit is None:
        structure, reason = "unknown", f"No peak and no whole halo stands out of the noise. {_advice(scan)}"
    elif doubt := _doubt(scan, signal, halo, sharp, limit):
        structure, reason = "unknown", f"A halo at {scan.place(halo.q)}, but {doubt}"
    else:
        structure = "amorphous"
        reason = (
            f"A halo at {scan.place(halo.q)} and no peak; "
            f"a sharp one with {max(limit, 0.001):.1%} of the halo's area would have shown."
        )
    notes = _notes(signal, halo)
    curves = q[fitted], fit.background[fitted], diffuse[fitted]
    return XrdAnalysis(scan, structure, reason, halo, tuple(peaks), share, limit, notes, *curves)


def _relief(signal: Signal) -> np.ndarray:
    """How far the scan rises and falls within a halo's width of each point, sharp peaks aside."""
    smooth = median_filter(signal.y, signal.points_in(0.15), mode="nearest")
    return morphological_gradient(smooth, signal.points_in(0.6))


def _first_halo(fit: Diffuse, q: np.ndarray) -> Feature | None:
    """The clearest hump that is as broad as a glass's, lies where one does, and is seen on both sides."""
    halos = [
        hump
        for hump in fit.humps
        if _HALO_RANGE_Q[0] <= hump.q <= _HALO_RANGE_Q[1]
        and _CRYSTAL_WIDTH <= hump.relative_width <= 0.8
        and hump.sigmas >= _HALO_SIGMAS
        and hump.height >= 0.04 * np.interp(hump.q, q, fit.background)
        and q[0] < hump.q - 0.6 * hump.width_q
        and q[-1] > hump.q + 0.6 * hump.width_q
    ]
    return max(halos, key=lambda hump: hump.sigmas, default=None)


def _is_peak(hump: Feature, halo: Feature | None, q: np.ndarray) -> bool:
    """Whether a hump is too narrow for a glass, both for its position and beside this scan's own halo."""
    whole = max(q[0], FIT_RANGE_Q[0]) < hump.q - hump.width_q and hump.q + hump.width_q < min(
        q[-1], FIT_RANGE_Q[1]
    )
    if not whole or hump.relative_width >= _CRYSTAL_WIDTH or hump.sigmas < PEAK_SIGMAS:
        return False
    if halo is None:
        return hump.width_q < _CRYSTAL_WIDTH * _HALO_RANGE_Q[1]
    widest = min(0.6 * halo.width_q, _CRYSTAL_WIDTH * _HALO_RANGE_Q[1])
    return hump.width_q < widest and hump.height > 0.08 * halo.height


def _weakest_visible_area(signal: Signal, halo: Feature) -> float:
    """The area of the weakest typical Bragg peak that would be found on top of the halo."""
    noise, step = (np.interp(halo.q, signal.q, values) for values in (signal.noise, np.gradient(signal.q)))
    width = np.clip(_TYPICAL_PEAK_Q / step, 2, 500)
    height = PEAK_SIGMAS * noise * np.linalg.norm(height_filter(float(width)))
    return float(max(height, 0.02 * halo.height) * width * step)


def _doubt(scan: Scan, signal: Signal, halo: Feature, sharp: list[Feature], limit: float) -> str | None:
    """Why a halo with no certain peak still does not show a glass."""
    if halo.relative_width < _GLASS_WIDTH:
        return "it is narrow enough to come from crystals of 2 to 3 nm. Check by DSC or TEM."
    if faint := [peak for peak in sharp if peak.sigmas >= DOUBT_SIGMAS]:
        return f"there may be a faint peak at {scan.place(faint[0].q)}. Count for longer."
    if len(signal.lone_q):
        return f"one high point at {scan.place(signal.lone_q[0])} could be a peak. Scan in finer steps."
    if np.diff(signal.q)[np.abs(signal.q[1:] - halo.q) < halo.width_q].max(initial=0) > _COARSEST_STEP_Q * 4:
        return "there is a gap in the scan where a peak could lie."
    if np.median(np.diff(signal.q)) > _COARSEST_STEP_Q:
        return "the steps are so coarse that a peak could fall between them. Scan in finer steps."
    if limit > MAX_DETECTION_LIMIT:
        return f"the noise could hide a peak with {limit:.0%} of its area. Count for longer."
    return None


def _peaks_text(scan: Scan, peaks: list[Feature]) -> str:
    tallest = max(peaks, key=lambda peak: peak.height)
    where = f"at {scan.place(tallest.q)} ({tallest.sigmas:.0f} times the noise)"
    return f"One peak, {where}" if len(peaks) == 1 else f"{len(peaks)} peaks, the tallest {where}"


def _missed_range(scan: Scan) -> str:
    return f"The scan hardly reaches the range where a halo would lie. {_advice(scan)}"


def _advice(scan: Scan) -> str:
    return "Check the axis and anode, count for longer, or scan a wider range (10 to 80° with Cu Kα)."


def _notes(signal: Signal, halo: Feature | None) -> tuple[str, ...]:
    notes = []
    if signal.n_spikes:
        notes.append(f"Single-point spikes left out of the fit: {signal.n_spikes}.")
    if halo and halo.q < _LOWEST_ALLOY_HALO_Q:
        notes.append("The halo lies where an oxide's or a polymer's does. With an alloy, it is the holder's.")
    return tuple(notes)
