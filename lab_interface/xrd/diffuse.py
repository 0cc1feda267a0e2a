"""What lies under the sharp peaks: a smooth background, and humps that are halos or broad peaks."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter1d
from scipy.optimize import least_squares

from lab_interface.xrd.cleaning import Signal, binned
from lab_interface.xrd.peaks import Feature

# The first halo of every glass, and its neighbours, lie in this range of Q (1/Å).
FIT_RANGE_Q = (0.7, 7.0)
NARROWEST_HUMP_Q = 0.06
_BINS = 260
_MAX_HUMPS = 8
_WIDTHS_Q = np.geomspace(0.09, 1.5, 7)
_MAX_SKEW = 0.2
# No formula matches a real halo exactly: misfit below this share of the scan's span counts as noise.
_SHAPE_ERROR = 0.004
_MIN_GAIN = 25.0
_LN2 = np.log(2)


@dataclass(frozen=True, eq=False)
class Diffuse:
    """The fit on the signal's points: the background, and a row of `curves` for each hump."""

    background: np.ndarray
    humps: list[Feature]
    curves: np.ndarray


def fit_diffuse(signal: Signal, under_peaks: np.ndarray) -> Diffuse | None:
    """Add pseudo-Voigt humps to a smooth background for as long as each is needed.

    Points marked `under_peaks` are bridged, and count for less. None where the scan misses the range.
    """
    inside = (signal.q >= FIT_RANGE_Q[0]) & (signal.q <= FIT_RANGE_Q[1])
    if (inside & ~under_peaks).sum() < 30 or np.ptp(signal.q[inside]) < 0.2:
        return None
    smooth = uniform_filter1d(signal.y, signal.points_in(0.015))
    valleys = grey_opening(smooth, signal.points_in(0.25))
    bridge = np.clip(np.interp(signal.q, signal.q[~under_peaks], smooth[~under_peaks]), valleys, smooth)
    bridge = np.where(under_peaks, bridge, signal.y)
    group = -(-inside.sum() // _BINS)
    q, y, variance, hidden = (
        binned(values[inside], group) for values in (signal.q, bridge, signal.noise**2, under_peaks)
    )
    span = np.ptp(y) or 1.0
    weight = 1 / np.sqrt(variance / group / span**2 + _SHAPE_ERROR**2) / (1 + 3 * hidden)
    basis = np.linalg.qr(_background_terms(q, q) * weight[:, None])[0]

    def flatten(columns: np.ndarray) -> np.ndarray:
        """Weigh columns, and remove all that the background could explain."""
        weighed = columns * weight[:, None]
        return weighed - basis @ (basis.T @ weighed)

    target = flatten(y[:, None] / span)[:, 0]
    centres, widths = np.array([(c, w) for w in _WIDTHS_Q for c in np.arange(q[0], q[-1], w / 3)]).T
    trials = np.c_[np.ones_like(centres), centres, widths, np.full_like(centres, 0.4), 0 * centres]
    shapes = flatten(_profiles(q, trials)[0])
    norms = np.linalg.norm(shapes, axis=0) + 1e-9
    low = np.array([0, q[0], 0.8 * NARROWEST_HUMP_Q, 0, -_MAX_SKEW])
    high = np.array([20, q[-1], 1.2 * _WIDTHS_Q[-1], 1, _MAX_SKEW])

    def misfit(flat: np.ndarray) -> np.ndarray:
        return flatten(_profiles(q, flat.reshape(-1, 5))[0]).sum(axis=1) - target

    humps, residual, gains = np.empty((0, 5)), target, []
    while len(humps) < _MAX_HUMPS:
        scores = residual @ shapes / norms
        best = np.argmax(scores)
        if scores[best] < 3:
            break
        start = np.vstack([humps, trials[best] * [scores[best] / norms[best], 1, 1, 1, 1]])
        fit = least_squares(
            misfit,
            np.clip(start, low, high).ravel(),
            lambda flat: flatten(_profiles(q, flat.reshape(-1, 5))[1]),
            bounds=(np.tile(low, len(start)), np.tile(high, len(start))),
            ftol=2e-3,
            max_nfev=25,
        )
        gains.append(residual @ residual - 2 * fit.cost)
        if gains[-1] < _MIN_GAIN:
            break
        humps, residual = fit.x.reshape(-1, 5), -fit.fun

    fitted = _profiles(q, humps)[0]
    terms = _background_terms(q, q) * weight[:, None]
    coefficients = np.linalg.lstsq(terms, (y - span * fitted.sum(axis=1)) * weight)[0]
    sigmas = np.linalg.norm(flatten(fitted), axis=0)
    return Diffuse(
        _background_terms(np.clip(signal.q, *FIT_RANGE_Q), q) @ coefficients,
        [Feature(c, w, span * h, z) for (h, c, w, _, _), z in zip(humps, sigmas, strict=True)],
        span * _profiles(np.clip(signal.q, *FIT_RANGE_Q), humps)[0].T,
    )


def _background_terms(q: np.ndarray, fitted_q: np.ndarray) -> np.ndarray:
    """A slope; over a wider range also a curve, and the fall of air scatter at low angles."""
    u = (q - fitted_q[0]) / np.ptp(fitted_q)
    terms = [np.ones_like(u), u]
    if np.ptp(fitted_q) > 2:
        terms.append(u**2)
    if fitted_q[0] < 1.5 and np.ptp(fitted_q) > 1.5:
        terms.append(q**-2.0)
    return np.column_stack(terms)


def _profiles(q: np.ndarray, humps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split pseudo-Voigt curves (points × humps), and their derivatives (points × 5 humps).

    A hump's row holds its height, centre, full width, Lorentzian share and skew.
    """
    height, centre, width, share, skew = humps.T
    offset = q[:, None] - centre
    side = np.sign(offset)
    half = width * (1 + skew * side) / 2
    u = offset / half
    gauss, lorentz = np.exp(-_LN2 * u**2), 1 / (1 + u**2)
    shape = share * lorentz + (1 - share) * gauss
    fall = 2 * height * u * (share * lorentz**2 + (1 - share) * _LN2 * gauss)
    slopes = [
        shape,
        fall / half,
        fall * u / width,
        height * (lorentz - gauss),
        fall * u * side / (1 + skew * side),
    ]
    return height * shape, np.stack(slopes, axis=2).reshape(len(q), -1)
