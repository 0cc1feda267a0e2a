"""Expectation propagation: a Gaussian process that learns from bounds as well as values.

Each observation says that `low <= f + noise <= high`. It is replaced by the Gaussian *site* that gives the
same posterior mean and variance (Rasmussen and Williams 2006, section 3.6).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import log_ndtr
from scipy.stats import norm

# All sites move at once, which overshoots where many of them say the same, so each takes a part step.
_DAMPING, _LEAST_SWEEPS, _SWEEPS, _TOLERANCE = 0.6, 7, 60, 3e-3


@dataclass(frozen=True, eq=False)
class Observations:
    """`low` equals `high` for a value, and is infinite on the open side of a bound.

    `doubt` is the likelihood of a bound's report when the bound is false, from 0 (never) to 1 (as often).
    """

    low: np.ndarray
    high: np.ndarray
    doubt: np.ndarray | float = 0

    @property
    def exact(self) -> np.ndarray:
        return self.low == self.high


@dataclass(frozen=True, eq=False)
class Sites:
    """Gaussian pseudo-observations of f minus its prior mean. `shift` is precision times value.

    In this form a bound that says nothing new, with a precision of zero, needs no special case.
    """

    precision: np.ndarray
    shift: np.ndarray


class Posterior:
    """A zero-mean GP conditioned on sites."""

    def __init__(self, covariance: np.ndarray, sites: Sites) -> None:
        self._root = np.sqrt(sites.precision)
        balanced = self._root[:, None] * covariance * self._root + np.eye(len(covariance))
        self._factor = cholesky(balanced, lower=True, overwrite_a=True)
        pulled = cho_solve((self._factor, True), self._root * (covariance @ sites.shift))
        self.weights = sites.shift - self._root * pulled
        # Up to a constant that depends on the sites alone.
        self.log_evidence = (
            0.5 * sites.shift @ covariance @ self.weights - np.log(self._factor.diagonal()).sum()
        )

    def explained(self, cross: np.ndarray) -> np.ndarray:
        """For (n, sites) prior covariances, the rows e by which the covariance falls: k - e·e'."""
        return solve_triangular(self._factor, (cross * self._root).T, lower=True, check_finite=False).T


def cavities(covariance: np.ndarray, sites: Sites) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of f at each site, given all the others."""
    posterior = Posterior(covariance, sites)
    variance = np.maximum(covariance.diagonal() - (posterior.explained(covariance) ** 2).sum(1), 1e-14)
    left_out = 1 / np.maximum(1 / variance - sites.precision, 1e-9)
    return left_out * (covariance @ posterior.weights / variance - sites.shift), left_out


def fit_sites(mean: np.ndarray, covariance: np.ndarray, seen: Observations, noise: np.ndarray) -> Sites:
    """Sites for observations of f ~ N(mean, covariance), each with its own noise variance."""
    bound = ~seen.exact
    low, high = seen.low - mean, seen.high - mean
    sites = Sites(np.where(bound, 0, 1 / noise), np.where(bound, 0, low) / noise)
    doubt = np.broadcast_to(seen.doubt, low.shape)[bound]
    before = np.full(bound.sum(), np.inf)
    for sweep in range(_SWEEPS if bound.any() else 0):
        centre, variance = (values[bound] for values in cavities(covariance, sites))
        spread = np.sqrt(variance + noise[bound])
        pull, squeeze = _tilt((low[bound] - centre) / spread, (high[bound] - centre) / spread, doubt)
        pull, squeeze = pull / spread, squeeze / spread**2
        precision = squeeze / (1 - squeeze * variance)
        shift = precision * centre + pull * (1 + precision * variance)
        sites.precision[bound] += _DAMPING * (precision - sites.precision[bound])
        sites.shift[bound] += _DAMPING * (shift - sites.shift[bound])
        if sweep >= _LEAST_SWEEPS and np.max(np.abs(centre - before) / spread) < _TOLERANCE:
            break
        before = centre
    return sites


def _tilt(low: np.ndarray, high: np.ndarray, doubt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far a standard normal's mean rises, and its variance falls, once it is known to be in bounds."""
    flip = np.where(low > -high, -1, 1)  # work in the lower tail, where the logarithms are accurate
    low, high = np.sort(np.clip([flip * low, flip * high], -1e3, 1e3), axis=0)
    log_mass = log_ndtr(high) + np.log(-np.expm1(np.minimum(log_ndtr(low) - log_ndtr(high), -1e-12)))
    with np.errstate(divide="ignore"):
        log_total = np.logaddexp(np.log(doubt), np.log1p(-doubt) + log_mass)
    at_low, at_high = (1 - doubt) * np.exp(norm.logpdf([low, high]) - log_total)
    rise = at_low - at_high
    # A doubted bound can widen the posterior, which no Gaussian site can do: then it moves the mean only.
    return flip * rise, np.clip(rise**2 + high * at_high - low * at_low, 0, 1)
