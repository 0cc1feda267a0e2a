"""Cuts a temperature programme into its heatings, coolings and holds."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import find_peaks

from lab_interface.dsc.ramps import changes_of_rate, rate_k_min, steady_from_k
from lab_interface.dsc.trace import Segment

MIN_RAMP_K = 10.0
# A sharp crystallisation heats the sample past the furnace, and its fall back is no cooling.
_REVERSAL_K = 30.0
_BAND_K = 2.0
# Melting also stalls the sample, so a pause is a hold only if the ramp would have covered this much in it.
_PAUSE_K = 40.0


def _turning_points(temperature_k: np.ndarray) -> list[int]:
    """Where heating turns to cooling, or cooling to heating."""
    steady_k = median_filter(temperature_k, 5, mode="nearest")
    reversal_k = float(np.clip(0.3 * np.ptp(steady_k), MIN_RAMP_K, _REVERSAL_K))
    # Whole kelvins and no repeats leave few candidates, however noisy a hold is.
    whole_k = np.round(steady_k)
    changes = np.flatnonzero(np.diff(whole_k, prepend=np.nan))
    turns: list[int] = []
    for sign in (1, -1):
        levels = sign * whole_k[changes] + np.linspace(0, -0.1, len(changes))  # the first of equals wins
        for peak in find_peaks(levels, prominence=reversal_k, wlen=20_001)[0]:
            start, stop = changes[peak], changes[peak + 1]
            turn = int(start + np.argmax(sign * temperature_k[start:stop]))
            turns.append(turn)
    return sorted(turns)


def _pauses(temperature_k: np.ndarray) -> list[int]:
    """Where a hold interrupts a ramp. The ramp's restart would otherwise look like a peak."""
    bands = np.maximum.accumulate(np.sign(temperature_k[-1] - temperature_k[0]) * temperature_k) // _BAND_K
    levels, starts, counts = np.unique(bands, return_index=True, return_counts=True)
    inside = np.minimum(levels - levels[0], levels[-1] - levels) * _BAND_K >= MIN_RAMP_K
    held = inside & (counts * _BAND_K >= _PAUSE_K * np.median(counts))
    return [
        int(edge)
        for start, count in zip(starts[held], counts[held], strict=True)
        for edge in (start, start + count)
    ]


def breaks(temperature_k: np.ndarray, time_min: np.ndarray) -> list[int]:
    """Where one segment ends and the next begins, in a file that does not say."""
    turns = _turning_points(temperature_k)
    ramps = pairwise([0, *turns, len(temperature_k)])
    edges = sorted(
        {*turns, *(start + at for start, stop in ramps for at in _pauses(temperature_k[start:stop]))}
    )
    changes = [
        start + at
        for start, stop in pairwise([0, *edges, len(temperature_k)])
        if stop > start
        for at in changes_of_rate(temperature_k[start:stop], time_min[start:stop])
    ]
    return sorted({*edges, *changes})


def make_segment(number: int, points: np.ndarray, stated_rate_k_min: float | None) -> Segment:
    """A segment from rows of (temperature in K, signal, time in minutes or NaN)."""
    cools = stated_rate_k_min is not None and stated_rate_k_min < 0
    if points[-1, 2] < points[0, 2] or (cools and points[-1, 0] > points[0, 0]):  # sorted by temperature
        points = points[::-1]
    temperature_k, signal, time_min = points.T
    steady_k = median_filter(temperature_k, 3, mode="nearest")
    rise_k = steady_k[-1] - steady_k[0]
    # A hold starts with the lag of the ramp before it, but spends most of its time at one temperature.
    middle_k = np.subtract(*np.percentile(temperature_k, [97, 25] if rise_k > 0 else [75, 3]))
    if abs(rise_k) < MIN_RAMP_K or (abs(rise_k) < _REVERSAL_K and middle_k < 0.3 * abs(rise_k)):
        return Segment(number, "hold", temperature_k, signal)
    rate = rate_k_min(np.sign(rise_k) * steady_k, time_min) or abs(stated_rate_k_min or 0) or None
    if rise_k < 0:
        return Segment(number, "cooling", temperature_k, signal, rate)
    return Segment(number, "heating", temperature_k, signal, rate, steady_from_k(steady_k, time_min))


def cut(points: np.ndarray, at: list[int]) -> list[np.ndarray]:
    """The rows between the given places, leaving out scraps too short to be a segment."""
    return [points[start:stop] for start, stop in pairwise([0, *at, len(points)]) if stop - start >= 3]
