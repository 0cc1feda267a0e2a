"""What the time column says of a ramp. Heat flow follows the rate, so a change of rate looks like a step."""

import numpy as np
from scipy.ndimage import median_filter

from lab_interface.dsc.trace import MAX_RATE_K_MIN

_STRETCH_K, _MOST_STRETCHES = 4.0, 400
# In ln rate: what still counts as steady, and what as another ramp.
_STEADY, _ANOTHER = 0.04, 0.15
# A ramp is at least this long. A slower start than the longest is a ramp of its own.
_SHORTEST_RAMP_K, _LONGEST_START_K = 40.0, 150.0


def _rates(temperature_k: np.ndarray, time_min: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that part a heating into about `count` equal stretches, and the rate in each."""
    known = np.flatnonzero(np.isfinite(time_min))
    if len(known) < 3:
        return known[:0], np.empty(0)
    reached_k = np.maximum.accumulate(temperature_k[known])
    marks = np.unique(np.searchsorted(reached_k, np.linspace(reached_k[0], reached_k[-1], count + 1)))
    with np.errstate(all="ignore"):
        return known[marks], np.diff(reached_k[marks]) / np.diff(time_min[known][marks])


def rate_k_min(temperature_k: np.ndarray, time_min: np.ndarray) -> float | None:
    """The median rate over twenty equal stretches of temperature, which holds and lags do not move."""
    rates = _rates(temperature_k, time_min, 20)[1]
    rate = float(np.median(rates)) if len(rates) else np.nan
    return float(f"{rate:.3g}") if 0 < rate <= MAX_RATE_K_MIN else None


def _ln_rates(temperature_k: np.ndarray, time_min: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of short stretches. Empty where the times are missing, or too coarse to tell."""
    count = int(min(np.ptp(temperature_k) / _STRETCH_K, _MOST_STRETCHES, len(time_min) / 3))
    marks, rates = _rates(temperature_k, time_min, count)
    if len(rates) < 10 or not (np.isfinite(rates) & (rates > 0)).all():
        return marks[:0], rates[:0]
    return marks, median_filter(np.log(rates), 3, mode="nearest")


def steady_from_k(temperature_k: np.ndarray, time_min: np.ndarray) -> float | None:
    """Where a heating has reached its rate, and keeps it. None where the times do not say."""
    marks, rates = _ln_rates(temperature_k, time_min)
    if not len(rates):
        return None
    off = np.abs(rates - np.median(rates[len(rates) // 2 :]))
    unsteady = np.convolve(off > max(_STEADY, 4 * np.median(off)), np.ones(4))[3:] > 0
    first = int(np.argmin(unsteady))
    if not first or temperature_k[marks[first]] - temperature_k[0] > _LONGEST_START_K:
        return float(temperature_k[0])
    return float(temperature_k[marks[min(first + 1, len(rates))]])


def changes_of_rate(temperature_k: np.ndarray, time_min: np.ndarray) -> list[int]:
    """The rows at which a heating goes from one steady rate to another, past its start."""
    marks, rates = _ln_rates(temperature_k, time_min)
    n = int(_SHORTEST_RAMP_K / max(np.ptp(temperature_k) / max(len(rates), 1), _STRETCH_K))
    changes: list[int] = []
    for at in range(n + 2, len(rates) - n - 1) if n > 2 else ():
        before, after = rates[at - 2 - n : at - 2], rates[at + 2 : at + 2 + n]
        steady = max(np.ptp(before), np.ptp(after)) < 2 * _STEADY
        passed = (rates[at - 1] - (middle := (before.mean() + after.mean()) / 2)) * (rates[at] - middle) <= 0
        late = temperature_k[marks[at]] - temperature_k[0] > _LONGEST_START_K - _SHORTEST_RAMP_K
        if steady and passed and late and abs(after.mean() - before.mean()) > _ANOTHER:
            changes.append(int(marks[at]))
    return changes
