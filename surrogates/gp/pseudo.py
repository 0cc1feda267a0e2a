"""Gaussian pseudo-observations, which stand in for bounds and for heavy-tailed noise.

Covariances may be stacked, as (..., n, n), to try several hyperparameters at once.
"""

from dataclasses import dataclass, replace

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
    # For those that stand in for bounds: what `left_out` gives.
    errors: np.ndarray
    variances: np.ndarray


def precision_of(covariance: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of the observations' covariance, and the log of its determinant's square root."""
    factor, log_root = _factorised(covariance, noise)
    return torch.cholesky_inverse(factor).numpy(), log_root


def _factorised(covariance: np.ndarray, noise: np.ndarray) -> tuple[torch.Tensor, np.ndarray]:
    noisy = torch.tensor(covariance)
    noisy.diagonal(0, -2, -1).add_(torch.tensor(noise))
    factor = torch.linalg.cholesky(noisy)
    return factor, -factor.diagonal(0, -2, -1).log().sum(-1).numpy()


def left_out(precision: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's error when it is predicted from the others, and that error's expected variance."""
    variances = 1 / precision.diagonal(0, -2, -1)
    return np.einsum("...ij,...j->...i", precision, values) * variances, variances


def from_bounds(
    covariance: np.ndarray, low: np.ndarray, high: np.ndarray, noise: np.ndarray
) -> PseudoObservations:
    """For observations that `low <= f + noise <= high`, with f ~ N(0, covariance). A value stays as it is.

    The values are taken into account first, and once, so that only the bounds are gone over again and again.
    """
    exact, bound = np.flatnonzero(low >= high), np.flatnonzero(low < high)
    factor, log_root = _factorised(covariance[..., exact[:, None], exact], noise[..., exact])
    cross, whitened = (
        torch.linalg.solve_triangular(factor, torch.from_numpy(each), upper=False)
        for each in (covariance[..., exact[:, None], bound], low[exact, None])
    )
    mean = (cross.mT @ whitened)[..., 0].numpy()
    remaining = covariance[..., bound[:, None], bound] - (cross.mT @ cross).numpy()
    pseudo = _propagated(remaining, low[bound] - mean, high[bound] - mean, noise[..., bound])
    values, own = np.broadcast_to(low, noise.shape).copy(), noise.copy()
    values[..., bound], own[..., bound] = mean + pseudo.values, pseudo.noise
    log_evidence = pseudo.log_evidence + log_root - whitened.square().sum((-2, -1)).numpy() / 2
    return replace(pseudo, values=values, noise=own, log_evidence=log_evidence)


def _propagated(
    covariance: np.ndarray, low: np.ndarray, high: np.ndarray, noise: np.ndarray
) -> PseudoObservations:
    """As `from_bounds`, where all are bounds.

    Expectation propagation gives each the Gaussian with the same effect on the posterior's mean and variance
    (Rasmussen and Williams 2006, section 3.6).
    """
    weight, shift, before = 1 / (_VAGUE * noise), np.zeros_like(noise), np.inf
    for sweep in range(_SWEEPS):
        values, own = shift / weight, 1 / weight
        precision, log_root = precision_of(covariance, own)
        errors, variances = left_out(precision, values)
        centre, variance = values - errors, np.maximum(variances - own, 1e-12)
        spread = np.sqrt(variance + noise)
        log_mass, rise, squeeze = _tilt((low - centre) / spread, (high - centre) / spread)
        if sweep >= _LEAST_SWEEPS and np.all(abs(centre - before) < _TOLERANCE * spread):
            break
        wanted = np.maximum(squeeze / (spread**2 - squeeze * variance), 1 / (_VAGUE * noise))
        shift = shift + _DAMPING * (wanted * centre + rise / spread * (1 + wanted * variance) - shift)
        weight, before = weight + _DAMPING * (wanted - weight), centre
    swapped = log_mass + 0.5 * np.log(variances) - 0.5 * centre * errors / variances
    return PseudoObservations(values, own, log_root + swapped.sum(-1), errors, variances)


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
