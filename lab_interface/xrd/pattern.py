"""A scan taken apart into background, halo and peaks. No verdict is given here."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.ndimage import median_filter, morphological_gradient

from lab_interface.xrd.cleaning import Signal
from lab_interface.xrd.diffuse import FIT_RANGE_Q, NARROWEST_HUMP_Q, Diffuse, fit_diffuse
from lab_interface.xrd.peaks import Feature, find_sharp_peaks, height_filter, near

# Among the thousands of places and widths tried in a scan, noise alone often reaches 4.
_PEAK_SIGMAS = 5.5
_SMOOTHED_MARGIN = 1.3  # the noise of a smoothed scan is known only roughly
HALO_SIGMAS = 10.0
# ΔQ/Q below this means order over more than 11 atomic layers, which no glass has.
CRYSTAL_WIDTH = 0.09
# The first halo lies near 1.5/Å in silica and 3.2/Å in nickel alloys.
_HALO_RANGE_Q = (1.0, 3.6)
# The detection limit is stated for a peak this wide: 0.3° with Cu Kα.
_TYPICAL_PEAK_Q = 0.02
# On a long count, ripples of the detector and of the halo's own shape stand far above the noise.
# So a peak must also pass this share of the intensity under it, and of the halo's height.
_RIPPLE = 0.015
_HALO_MISFIT = 0.12
# One width from its top, a Lorentzian has fallen by 80% and a Gaussian by 94%.
_RISE_SHARE = 0.87


@dataclass(frozen=True, eq=False)
class Pattern:
    """What a scan is made of.

    `faint` are bumps too weak to count as peaks. `nearly_a_peak` is the clearest of them that only the
    noise keeps from counting. `humps` are all that is as broad as a halo.

    `peak_share` is the peaks' part of the area of peaks and first halo together. `detection_limit` is
    the weakest sharp peak that would show, over the halo's area. `background` and `diffuse` (the
    background with the humps on it) are curves at `fit_q`.
    """

    peaks: tuple[Feature, ...] = ()
    halo: Feature | None = None
    faint: tuple[Feature, ...] = ()
    nearly_a_peak: Feature | None = None
    humps: tuple[Feature, ...] = ()
    peak_share: float | None = None
    detection_limit: float | None = None
    fit_q: np.ndarray = field(default_factory=lambda: np.empty(0))
    background: np.ndarray = field(default_factory=lambda: np.empty(0))
    diffuse: np.ndarray = field(default_factory=lambda: np.empty(0))


def take_apart(signal: Signal) -> Pattern:
    """Fit what is diffuse, and then search what is left for peaks."""
    q = signal.q
    blunt, sharpest = _first_search(signal)
    fit = fit_diffuse(signal, near(q, sharpest, 2.5))
    if fit is None:
        return Pattern(tuple(blunt))

    halo = _first_halo(fit, q)
    narrow = np.array([_is_narrow(hump, halo) for hump in fit.humps], dtype=bool)
    diffuse = fit.background + fit.curves[~narrow].sum(axis=0)
    height, misfit = (halo.height, _HALO_MISFIT * halo.height / halo.width_q) if halo else (0.0, 0.0)
    ripple = _RIPPLE * np.maximum(np.abs(diffuse), height or 0.1 * np.ptp(signal.y))
    fitted = (q >= FIT_RANGE_Q[0]) & (q <= FIT_RANGE_Q[1])
    found = find_sharp_peaks(signal, diffuse, np.where(fitted, ripple / 3, np.inf), np.full_like(q, misfit))

    needed = _PEAK_SIGMAS * (_SMOOTHED_MARGIN if signal.smoothed else 1)

    def is_tall(peak: Feature, times: float = 1) -> bool:
        return peak.height > times * (np.interp(peak.q, q, ripple) + misfit * peak.width_q)

    def counts(peak: Feature, times: float = 1) -> bool:
        return peak.sigmas >= needed and is_tall(peak, times)

    sharp = [peak for peak in found if counts(peak)]
    outside = [peak for peak in blunt if not FIT_RANGE_Q[0] <= peak.q <= FIT_RANGE_Q[1] and counts(peak, 3)]
    broad = [
        hump
        for hump, is_narrow in zip(fit.humps, narrow, strict=True)
        if is_narrow and counts(hump) and _is_whole(hump, q, 1) and not near(np.array([hump.q]), sharp, 1)[0]
    ]
    peaks = sorted(sharp + outside + broad, key=lambda peak: -peak.height)

    share = limit = None
    if halo:
        halo_area = 1.2 * halo.height * halo.width_q
        excess = ((signal.y - diffuse) * np.gradient(q))[near(q, peaks, 4) & fitted].sum()
        peak_area = max(excess, sum(peak.height * peak.width_q for peak in sharp + outside))
        share = peak_area / (peak_area + max(halo_area, _bulge(q[fitted], diffuse[fitted], halo.q)))
        limit = _weakest_visible_area(signal, halo.q, ripple) / halo_area
    return Pattern(
        tuple(peaks),
        halo,
        tuple(peak for peak in found if not counts(peak)),
        next((peak for peak in found if is_tall(peak) and not counts(peak)), None),
        tuple(hump for hump, is_narrow in zip(fit.humps, narrow, strict=True) if not is_narrow),
        share,
        limit,
        q[fitted],
        fit.background[fitted],
        diffuse[fitted],
    )


def _first_search(signal: Signal) -> tuple[list[Feature], list[Feature]]:
    """Peaks that are plain before any fit, and those of them that are too sharp to fit as humps.

    The search is blunted by how far the scan rises and falls nearby, so it passes over a halo's top.
    """
    smooth = median_filter(signal.y, signal.points_in(0.15), mode="nearest")
    relief = morphological_gradient(smooth, signal.points_in(0.6))
    search = partial(find_sharp_peaks, signal, np.zeros_like(relief), 0.02 * np.abs(signal.y), 5 * relief)
    plain = [peak for peak in search() if peak.sigmas >= _PEAK_SIGMAS]

    def is_tip(peak: Feature) -> bool:
        return any(
            abs(peak.q - wide.q) < wide.width_q / 2 and peak.height < 0.65 * wide.height for wide in plain
        )

    return plain, [p for p in search(NARROWEST_HUMP_Q) if p.sigmas >= _PEAK_SIGMAS and not is_tip(p)]


def _first_halo(fit: Diffuse, q: np.ndarray) -> Feature | None:
    """The clearest hump that is as broad as a glass's, lies where one does, and is seen on both sides."""
    broad = np.array([hump.relative_width >= CRYSTAL_WIDTH for hump in fit.humps], dtype=bool)
    curve = fit.background + fit.curves[broad].sum(axis=0)
    halos = []
    for hump in fit.humps:
        # Humps can also be the fit's way of bending the background: only what rises from the curve counts.
        left, top, right = np.interp(hump.q + hump.width_q * np.array([-1, 0, 1]), q, curve)
        rise = (top - (left + right) / 2) / _RISE_SHARE
        sigmas = hump.sigmas * (rise / hump.height if 0 < rise < hump.height else rise > 0)
        if (
            _HALO_RANGE_Q[0] <= hump.q <= _HALO_RANGE_Q[1]
            and CRYSTAL_WIDTH <= hump.relative_width <= 0.8
            and sigmas >= HALO_SIGMAS
            and rise >= 0.05 * abs(top)
            and _is_whole(hump, q, 0.6)
        ):
            halos.append(replace(hump, height=rise, sigmas=sigmas))
    return max(halos, key=lambda halo: halo.sigmas, default=None)


def _bulge(q: np.ndarray, diffuse: np.ndarray, centre: float) -> float:
    """The area above a straight line under the halo. Among many peaks, it may be fitted as several humps."""
    inside = np.abs(q - centre) <= max(0.9, np.abs(q - centre).min())
    q, diffuse = q[inside], diffuse[inside]
    return float(np.trapezoid(diffuse - np.interp(q, q[[0, -1]], diffuse[[0, -1]]), q))


def _is_whole(hump: Feature, q: np.ndarray, widths: float) -> bool:
    reach = widths * hump.width_q
    return max(q[0], FIT_RANGE_Q[0]) < hump.q - reach and hump.q + reach < min(q[-1], FIT_RANGE_Q[1])


def _is_narrow(hump: Feature, halo: Feature | None) -> bool:
    """Whether a hump is too narrow for a glass, both for its position and beside this scan's own halo."""
    beside_halo = halo is None or hump.width_q < 0.6 * halo.width_q
    return beside_halo and hump.width_q < CRYSTAL_WIDTH * min(hump.q, _HALO_RANGE_Q[1])


def _weakest_visible_area(signal: Signal, q: float, ripple: np.ndarray) -> float:
    noise, step, floor = (np.interp(q, signal.q, v) for v in (signal.noise, np.gradient(signal.q), ripple))
    width = float(np.clip(_TYPICAL_PEAK_Q / step, 2, 500))
    return float(max(_PEAK_SIGMAS * noise * np.linalg.norm(height_filter(width)), 1.4 * floor) * width * step)
