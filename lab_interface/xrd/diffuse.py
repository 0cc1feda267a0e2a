"""What lies under the sharp peaks: a smooth background, and humps that are halos or broad peaks."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter1d
from scipy.optimize import least_squares

from lab_interface.xrd.cleaning import Signal, binned
from lab_interface.xrd.peaks import Feature

# The first halo of every glass, and its neighbours, lie in this range of Q (1/Å).
FIT_RANGE_Q = (0.7, 7.0)
NARROWEST_HUMP_Q = 0.04
_BINS = 260
_MAX_HUMPS = 8
_WIDTHS_Q = np.geomspace(0.09, 1.5, 7)
_MAX_SKEW = 0.2
# No formula matches a real halo exactly: misfit below this share of the scan's span counts as noise.
SHAPE_ERROR = 0.004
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
    group = -(-inside.sum() // _BINS)
    q, y, variance, hidden = (
        binned(values[inside], group)
        for values in (signal.q, _bridged(signal, under_peaks), signal.noise**2, under_peaks)
    )
    span = max(np.ptp(y), 1e-6 * np.ptp(signal.y))
    weight = 1 / np.sqrt(variance / group / span**2 + SHAPE_ERROR**2) / (1 + 3 * hidden)
    problem = _Problem(q, y / span, weight)
    humps = problem.add_humps()

    everywhere = np.clip(signal.q, *FIT_RANGE_Q)
    return Diffuse(
        span * _background_terms(everywhere, q) @ problem.background_coefficients(_profiles(q, humps)[0]),
        [Feature(c, w, span * h, problem.sigmas(humps, n)) for n, (h, c, w, _, _) in enumerate(humps)],
        span * _profiles(everywhere, humps)[0].T,
    )


def _bridged(signal: Signal, under_peaks: np.ndarray) -> np.ndarray:
    """The intensity with a straight line across each peak, kept between its valleys and the data."""
    smooth = uniform_filter1d(signal.y, signal.points_in(0.015))
    valleys = grey_opening(smooth, signal.points_in(0.25))
    line = np.interp(signal.q, signal.q[~under_peaks], smooth[~under_peaks])
    return np.where(under_peaks, np.clip(line, valleys, smooth), signal.y)


class Background:
    """The smooth background of a weighted fit. It is linear, so it is projected out."""

    def __init__(self, q: np.ndarray, weight: np.ndarray) -> None:
        self.q, self.weight = q, weight[:, None]
        self.terms = _background_terms(q, q)
        self.solver = np.linalg.pinv(self.terms * self.weight) * weight

    def flatten(self, columns: np.ndarray) -> np.ndarray:
        """Remove from columns all that the background could explain, and weigh them."""
        return (columns - self.terms @ (self.solver @ columns)) * self.weight


class _Problem(Background):
    """Weighted least squares for the humps."""

    def __init__(self, q: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        super().__init__(q, weight)
        self.y = y
        self.lowest = 0.5 * y.min() if y.min() > 0 else y.min() - 0.1

    def background_coefficients(self, curves: np.ndarray) -> np.ndarray:
        return self.solver @ (self.y - curves.sum(axis=1))

    def _sinking(self, curves: np.ndarray) -> np.ndarray:
        """Wide humps and a background far below the scan would cancel: that is penalised."""
        return np.minimum(self.terms[::8] @ self.background_coefficients(curves) - self.lowest, 0)

    def _misfit(self, flat: np.ndarray) -> np.ndarray:
        curves = _profiles(self.q, flat.reshape(-1, 5))[0]
        misfit = self.flatten((curves.sum(axis=1) - self.y)[:, None])[:, 0]
        return np.r_[misfit, self._sinking(curves) * self.weight[::8, 0]]

    def _slopes(self, flat: np.ndarray) -> np.ndarray:
        curves, slopes = _profiles(self.q, flat.reshape(-1, 5))
        sunk = (self._sinking(curves) < 0)[:, None] * self.weight[::8]
        return np.vstack([self.flatten(slopes), -sunk * (self.terms[::8] @ (self.solver @ slopes))])

    def add_humps(self) -> np.ndarray:
        """Add the hump that best matches what is left, refit them all, and go on while that pays."""
        q = self.q
        trials = np.array([(1, c, w, 0.4, 0) for w in _WIDTHS_Q for c in np.arange(q[0], q[-1], w / 3)])
        shapes = self.flatten(_profiles(q, trials)[0])
        norms = np.linalg.norm(shapes, axis=0) + 1e-9
        low = np.array([0, q[0], NARROWEST_HUMP_Q, 0, -_MAX_SKEW])
        high = np.array([1.5, q[-1], 1.2 * _WIDTHS_Q[-1], 1, _MAX_SKEW])
        humps = np.empty((0, 5))
        misfit = self._misfit(humps)
        while len(humps) < _MAX_HUMPS:
            scores = -misfit[: len(q)] @ shapes / norms
            best = np.argmax(scores)
            if scores[best] < 3:
                break
            start = np.clip(np.vstack([humps, [scores[best] / norms[best], *trials[best, 1:]]]), low, high)
            bounds = np.tile(low, len(start)), np.tile(high, len(start))
            fit = least_squares(self._misfit, start.ravel(), self._slopes, bounds, ftol=3e-3, max_nfev=20)
            if misfit @ misfit - 2 * fit.cost < _MIN_GAIN:
                break
            humps, misfit = fit.x.reshape(-1, 5), fit.fun
        return humps

    def sigmas(self, humps: np.ndarray, n: int) -> float:
        """How far hump `n` stands out of the noise, beyond what reshaping much wider ones could mimic."""
        own = self.flatten(_profiles(self.q, humps[[n]])[0])
        wider = self.flatten(_profiles(self.q, humps[humps[:, 2] > 2.5 * humps[n, 2]])[1])
        return float(np.linalg.norm(own - wider @ np.linalg.lstsq(wider, own)[0]))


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
    return height * shape, np.stack(slopes, axis=2).reshape(len(q), humps.size)
