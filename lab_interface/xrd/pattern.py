"""A scan taken apart into background, halo and peaks. No verdict is given here."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.ndimage import median_filter, morphological_gradient

from lab_interface.xrd.cleaning import Signal
from lab_interface.xrd.diffuse import FIT_RANGE_Q, NARROWEST_HUMP_Q, Diffuse, fit_diffuse
from lab_interface.xrd.lattices import fitting_lattice
from lab_interface.xrd.peaks import Feature, find_sharp_peaks, height_filter, near
from lab_interface.xrd.residual import Residual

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
# So a peak must also pass this share of the intensity under it, and of the halo's height there.
_RIPPLE = 0.015
_HALO_MISFIT, _LEAST_MISFIT = 0.12, 0.4
# With no other peak, so few that are so slight beside the halo prove no crystals. They leave a doubt.
_MOST_SPECKS, _SPECK_AREA = 2, 0.005
# Cosmic rays leave up to this many spikes, which can stand this far above the noise once they are smoothed.
_MOST_SPIKES, _SPIKE_SIGMAS = 3, 30
_BROAD_Q, _SUBSTRATE_HEIGHT = 0.22, 0.6
# A scan that would show a line with this share of the halo's area hides no crystals in its noise.
_CLEAN = 0.004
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

    Of a halo with no peak: `lattice` names one whose very small grains would look the same, and
    `odds_of_lines` is ln of how much likelier the scan is with 1 to 3% of crystals than with none,
    where its noise could hide them.
    """

    peaks: tuple[Feature, ...] = ()
    halo: Feature | None = None
    faint: tuple[Feature, ...] = ()
    nearly_a_peak: Feature | None = None
    humps: tuple[Feature, ...] = ()
    peak_share: float | None = None
    detection_limit: float | None = None
    lattice: str | None = None
    odds_of_lines: float | None = None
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
    height, steepness = (halo.height, halo.height / halo.width_q) if halo else (0.0, 0.0)
    ripple = _RIPPLE * np.maximum(np.abs(diffuse), height or 0.1 * np.ptp(signal.y))
    misfit = _HALO_MISFIT * steepness * ((diffuse - fit.background) / (height or 1)).clip(_LEAST_MISFIT, 1)
    fitted = (q >= FIT_RANGE_Q[0]) & (q <= FIT_RANGE_Q[1])
    found = find_sharp_peaks(signal, diffuse, np.where(fitted, ripple / 3, np.inf), misfit)
    residual = Residual.of(signal, diffuse, fitted)

    needed = _PEAK_SIGMAS * (_SMOOTHED_MARGIN if signal.smoothed else 1)

    def is_tall(peak: Feature, times: float = 1) -> bool:
        return peak.height > times * np.interp(peak.q, q, ripple + misfit * peak.width_q)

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
    if _could_be_spikes(peaks, residual) or (halo and not _prove_crystals(peaks, halo, residual)):
        found, peaks = peaks + [peak for peak in found if peak not in peaks], []
    faint = [peak for peak in found if peak not in peaks]

    pattern = Pattern(
        tuple(peaks),
        halo,
        tuple(faint),
        next((peak for peak in faint if is_tall(peak)), None),
        tuple(hump for hump, is_narrow in zip(fit.humps, narrow, strict=True) if not is_narrow),
        fit_q=q[fitted],
        background=fit.background[fitted],
        diffuse=diffuse[fitted],
    )
    if halo is None:
        return pattern
    excess = ((signal.y - diffuse) * np.gradient(q))[near(q, peaks, 4) & fitted].sum()
    peak_area = max(excess, sum(peak.height * peak.width_q for peak in peaks if peak not in broad))
    in_noise = _area_lost_in_noise(signal, residual, halo.q) / halo.area
    in_ripple = 1.4 * float(np.interp(halo.q, q, ripple)) * _TYPICAL_PEAK_Q / halo.area
    return replace(
        pattern,
        peak_share=peak_area / (peak_area + max(halo.area, _bulge(q[fitted], diffuse[fitted], halo.q))),
        detection_limit=max(in_noise, in_ripple),
        lattice=None if peaks else fitting_lattice(signal, fit.background + fit.curves.sum(axis=0), halo),
        odds_of_lines=None if peaks or in_noise < _CLEAN else residual.odds_of_lines(halo),
    )


def _prove_crystals(peaks: list[Feature], halo: Feature, residual: Residual) -> bool:
    """Whether these are more than the ripples that smoothing makes of noise, and a speck or two."""
    clear = [
        peak
        for peak in peaks
        if not residual.smoothed or peak.height > _PEAK_SIGMAS * residual.ripple(peak.q, peak.width_q)
    ]
    return len(clear) > _MOST_SPECKS or not all(_could_be_stray(peak, halo, residual) for peak in clear)


def _could_be_stray(peak: Feature, halo: Feature, residual: Residual) -> bool:
    """Whether a peak is as slight as a detector's hot pixel, or as low and broad as a substrate's scatter."""
    if peak.width_q > _BROAD_Q:
        return peak.height < _SUBSTRATE_HEIGHT * halo.height
    return peak.width_q < 3.5 * residual.step and peak.area < _SPECK_AREA * halo.area


def _could_be_spikes(peaks: list[Feature], residual: Residual) -> bool:
    """Smoothing spreads one high point into a peak that is as wide as the filter."""
    is_few = residual.smoothed and len(peaks) <= _MOST_SPIKES
    return is_few and all(peak.width_q < 3 * residual.blur and peak.sigmas < _SPIKE_SIGMAS for peak in peaks)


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


def _area_lost_in_noise(signal: Signal, residual: Residual, q: float) -> float:
    """The area of the weakest sharp peak that would stand out of the noise, smoothed or not."""
    noise, step = (np.interp(q, signal.q, values) for values in (signal.noise, np.gradient(signal.q)))
    width = float(np.clip(_TYPICAL_PEAK_Q / step, 2, 500))
    blurred = residual.ripple(q, residual.blur) * residual.blur if signal.smoothed else 0
    return float(_PEAK_SIGMAS * max(noise * np.linalg.norm(height_filter(width)) * width * step, blurred))
