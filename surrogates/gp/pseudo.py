"""Gaussian pseudo-observations, which stand in for bounds and for heavy-tailed noise.

Covariances may be stacked, as (..., n, n), to try several hyperparameters at once.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import log_ndtr

# All bounds move at once, which overshoots where many of them say the same, so each takes a part step.
_DAMPING, _LEAST_SWEEPS, _SWEEPS, _TOLERANCE = 0.6, 6, 60, 5e-3
# A bound that says nothing new still needs a finite noise: this many times a value's.
_VAGUE = 1e6
DEGREES_OF_FREEDOM = 5


@dataclass(frozen=True, eq=False)
class PseudoObservations:
    values: np.ndarray
    noise: np.ndarray
    # The log of the chance of what was really observed, up to a constant.
    log_evidence: np.ndarray


def precision_of(covariance: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of the observations' covariance, and the log of its determinant's square root."""
    factor = torch.linalg.cholesky(torch.from_numpy(covariance) + torch.diag_embed(torch.tensor(noise)))
    return torch.cholesky_inverse(factor).numpy(), -factor.diagonal(0, -2, -1).log().sum(-1).numpy()


def left_out(precision: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's error when it is predicted from the others, and that error's expected variance."""
    variances = 1 / precision.diagonal(0, -2, -1)
    return np.einsum("...ij,...j->...i", precision, values) * variances, variances


def from_bounds(
    covariance: np.ndarray, low: np.ndarray, high: np.ndarray, noise: np.ndarray
) -> PseudoObservations:
    """For observations that `low <= f + noise <= high`, with f ~ N(0, covariance). A value stays as it is.

    Expectation propagation gives each bound the Gaussian with the same effect on the posterior's mean and
    variance (Rasmussen and Williams 2006, section 3.6).
    """
    bound = low < high
    weight = np.where(bound, 1 / _VAGUE, 1) / noise
    shift, before = np.where(bound, 0, low) * weight, np.inf
    for sweep in range(_SWEEPS):
        values, own = shift / weight, 1 / weight
        precision, log_root = precision_of(covariance, own)
        errors, variances = left_out(precision, values)
        centre, variance = values - errors, np.maximum(variances - own, 1e-12)
        spread = np.sqrt(variance + noise)
        log_mass, rise, squeeze = _tilt((low - centre) / spread, (high - centre) / spread)
        if not bound.any() or (sweep >= _LEAST_SWEEPS and np.max(abs(centre - before) / spread) < _TOLERANCE):
            break
        wanted = np.maximum(squeeze / (spread**2 - squeeze * variance), 1 / (_VAGUE * noise))
        shift = shift + _DAMPING * bound * (wanted * centre + rise / spread * (1 + wanted * variance) - shift)
        weight, before = weight + _DAMPING * bound * (wanted - weight), centre
    swapped = bound * (log_mass + 0.5 * np.log(variances) + 0.5 * errors**2 / variances)
    return PseudoObservations(values, own, log_root + (swapped - 0.5 * values * errors / variances).sum(-1))


def _tilt(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A standard normal's log chance to be in bounds, its mean's rise if so, and its variance's fall."""
    flip = np.where(low > -high, -1, 1)  # work in the lower tail, where the logarithms are accurate
    low, high = np.sort(np.clip([flip * low, flip * high], -1e3, 1e3), axis=0)
    log_mass = log_ndtr(high) + np.log(-np.expm1(np.minimum(log_ndtr(low) - log_ndtr(high), -1e-12)))
    at_low, at_high = np.exp(-0.5 * np.square([low, high]) - log_mass) / np.sqrt(2 * np.pi)
    rise = at_low - at_high
    return log_mass, flip * rise, np.clip(rise**2 + high * at_high - low * at_low, 0, 1)


def heavy_tailed_noise(covariance: np.ndarray, values: np.ndarray, noise: float) -> np.ndarray:
    """Each value's noise variance under Student's t of squared scale `noise`, by expectation-maximisation.

    The first fits are blurred, or the GP would bend to pass through a misprint and then trust it.
    """
    noises = np.full(len(values), noise)
    for blur in (100, 30, 10, 3, 1):
        own = blur * noises
        errors, variances = left_out(precision_of(covariance, own)[0], values)
        expected_square = (own * errors / variances) ** 2 + own * (1 - own / variances) / blur
        noises = (DEGREES_OF_FREEDOM * noise + expected_square) / (DEGREES_OF_FREEDOM + 1)
    return noises
