"""One curve from what was measured in pieces: ranges, detector frames, and stretches behind an attenuator.

Each piece has a scale of its own, and a step left between two would look like a peak.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import correlate1d
from scipy.signal import find_peaks

from glasschem.errors import GlassloopError
from lab_interface.xrd.scan import MAX_SCANS, MIN_POINTS, Curve

# Ranges that share more than this of the longer one are scans of their own.
_MOST_OVERLAP = 0.5
# A step must stand out of the noise, be of this ln size, and fit better than a peak by this χ².
_STEP_SIGMAS, _LEAST_STEP, _BEYOND_A_PEAK = 6.0, 0.02, 12.0
_STEP_REACHES = (100, 40, 15)


@dataclass(frozen=True, eq=False)
class Joined:
    """A curve, and the places on its axis where one piece gives way to another."""

    x: np.ndarray
    y: np.ndarray
    seams: tuple[float, ...] = ()


def join(curves: list[Curve], scan_number: int | None, name: str) -> Joined:
    """The scan asked for, or the only one. Ranges that follow on or overlap make one."""
    scans = [_rising(*part) for curve in curves for part in _passes(*curve)]
    if min((len(x) for x, _ in scans), default=0) < 2:
        raise GlassloopError(f"{name} has no scan in it: a scan needs at least {MIN_POINTS} points.")
    if scan_number is not None:
        if not 1 <= scan_number <= len(scans):
            raise GlassloopError(f"{name} has no scan {scan_number}: it holds {len(scans)}.")
        scans = [scans[scan_number - 1]]
    scans.sort(key=lambda scan: scan[0][0])
    if len(scans) > MAX_SCANS or not all(map(_follows, scans, scans[1:])):
        raise GlassloopError(
            f"{name} holds {len(scans)} scans. Choose one with --scan, or export it on its own."
        )
    joined = Joined(*scans[0])
    for x, y in scans[1:]:
        joined = _extended(joined, x, y)
    return _levelled(joined)


def with_factors(y: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Intensities as they are, times a setting such as an attenuation, or over it: whichever jumps least."""
    switches = np.flatnonzero(np.diff(factors))
    if not len(switches) or not (factors > 0).all():
        return y

    def jumps(values: np.ndarray) -> float:
        slopes = np.diff(np.log(np.maximum(values, 1e-30)))
        return float(np.nansum(np.abs(correlate1d(slopes, [-0.5, 1, -0.5], mode="mirror")[switches])))

    return min((y, y * factors, y / factors), key=jumps)


def _passes(x: np.ndarray, y: np.ndarray) -> list[Curve]:
    """Part rows where the axis starts over or repeats. Rows in no order are one scan, to be sorted."""
    steps = np.sign(np.diff(x))
    back = steps == (-1 if steps.sum() >= 0 else 1)
    for breaks in (back | (steps == 0), back):
        starts = np.flatnonzero(breaks) + 1
        if np.diff(np.r_[0, starts, len(x)]).min() >= MIN_POINTS:
            return list(zip(np.split(x, starts), np.split(y, starts), strict=True))
    return [(x, y)]


def _rising(x: np.ndarray, y: np.ndarray) -> Curve:
    """Sort by position, and average points whose positions were rounded to the same value."""
    positions, group = np.unique(x, return_inverse=True)
    return positions, np.bincount(group, y) / np.bincount(group)


def _follows(first: Curve, second: Curve) -> bool:
    x, next_x = first[0], second[0]
    overlap = x[-1] - next_x[0]
    most = _MOST_OVERLAP * max(np.ptp(x), np.ptp(next_x))
    return next_x[0] > x[0] and next_x[-1] > x[-1] and -5 * np.median(np.diff(next_x)) <= overlap <= most


def _extended(joined: Joined, x: np.ndarray, y: np.ndarray) -> Joined:
    """Add a range. In an overlap the better counted weighs more, and each fades out at its end."""
    start, end = x[0], joined.x[-1]
    old, new = joined.x >= start, x <= end
    if min(old.sum(), new.sum()) < MIN_POINTS:
        beyond = x > end
        scale = _ratio(np.median(joined.y[-15:]), np.median(y[beyond][:15]))
        return Joined(np.r_[joined.x, x[beyond]], np.r_[joined.y, scale * y[beyond]], (*joined.seams, end))
    y = y * _ratio(joined.y[old].mean(), y[new].mean())
    pieces = [(joined.x[old], joined.y[old]), (x[new], y[new])]
    weights = [len(values) / (np.median(np.abs(np.diff(values, 2))) ** 2 + 1e-30) for _, values in pieces]
    shared = pieces[int(np.argmax(weights))][0]
    fades = np.clip([end - shared, shared - start], 0, (end - start) / 4) + 1e-12
    both = np.average([np.interp(shared, *piece) for piece in pieces], 0, np.c_[weights] * fades)
    return Joined(
        np.r_[joined.x[~old], shared, x[~new]],
        np.r_[joined.y[~old], both, y[~new]],
        (*joined.seams, start, end),
    )


def _ratio(one: float, other: float) -> float:
    return one / other if one > 0 and other > 0 else 1.0


def _levelled(joined: Joined) -> Joined:
    """Take out the steps that nothing in the file marks, as between two exposures."""
    y, seams = joined.y.copy(), list(joined.seams)
    for reach in _STEP_REACHES:
        for _ in range(MAX_SCANS):
            step = _clearest_step(y, reach)
            if step is None:
                break
            index, scale = step
            y[index:] *= scale
            seams.append(float(joined.x[index - 1]))
    return Joined(joined.x, y, tuple(sorted(seams)))


def _clearest_step(y: np.ndarray, reach: int) -> tuple[int, float] | None:
    """Where the intensity changes by a factor from one point to the next, and the scale that undoes that."""
    if len(y) < 8 * reach:
        return None
    logs, along = np.log(np.where(y > 0, y, np.nan)), np.arange(-reach, reach) + 0.5
    smooth = np.vander(along / reach, 4)
    with_step = np.c_[along > 0, smooth]
    # The step that fits best at each place. Away from a true one it shows the noise, smoothed or not.
    steps = np.nan_to_num(correlate1d(logs, np.linalg.pinv(with_step)[0]))
    sizes = np.abs(steps)
    places = find_peaks(sizes[reach:-reach], height=_LEAST_STEP, distance=reach // 2)[0] + reach
    for index in places[np.argsort(-sizes[places])][: 10 * MAX_SCANS]:
        around = np.r_[sizes[: index - reach][-8 * reach :], sizes[index + reach :][: 8 * reach]]
        window = logs[index - reach : index + reach]
        if sizes[index] > _STEP_SIGMAS * np.median(around) / 0.6745 and _is_step(window, along, with_step):
            return int(index), float(np.exp(-steps[index]))
    return None


def _is_step(window: np.ndarray, along: np.ndarray, with_step: np.ndarray) -> bool:
    """Whether a step leaves little but noise, and fits clearly better than any peak does."""
    (step, *_), (left,), *_ = np.linalg.lstsq(with_step, window)
    variance = left / (len(window) - with_step.shape[1])
    roughness = np.mean(np.diff(window - step * (along > 0)) ** 2) / 2
    if variance > max(1.5 * roughness, (0.08 * step) ** 2):
        return False
    smooth = np.linalg.qr(with_step[:, 1:])[0]
    offsets = along[:, None] - along
    peaks = np.hstack([2.0 ** -((offsets / half) ** 2) for half in np.geomspace(1, along[-1], 6)])
    rest, peaks = (values - smooth @ (smooth.T @ values) for values in (window, peaks))
    left_by_peak = rest @ rest - np.max((rest @ peaks).clip(0) ** 2 / (peaks**2).sum(axis=0))
    return bool(left_by_peak - left > _BEYOND_A_PEAK * variance)
