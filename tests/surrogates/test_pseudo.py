"""Pseudo-observations against the posterior that numerical integration gives."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from surrogates.gp.pseudo import DEGREES_OF_FREEDOM, from_bounds, heavy_tailed_noise, left_out

MEAN = np.array([0.5, 1.0, 0.2])
COVARIANCE = 0.6 * np.array([[1, 0.7, 0.4], [0.7, 1, 0.6], [0.4, 0.6, 1]])
NOISE_SD = 0.25


def weighted_grid(low, high):
    axis = np.linspace(-4, 5, 91)
    f = np.stack(np.meshgrid(axis, axis, axis), -1).reshape(-1, 3)
    bound = norm.cdf((high - f) / NOISE_SD) - norm.cdf((low - f) / NOISE_SD)
    likelihood = np.where(low == high, norm.pdf(low, f, NOISE_SD), bound).prod(1)
    return f, multivariate_normal(MEAN, COVARIANCE).pdf(f) * likelihood


def integrated(low, high):
    f, weights = weighted_grid(low, high)
    mean = np.average(f, axis=0, weights=weights)
    return mean, np.sqrt(np.average((f - mean) ** 2, axis=0, weights=weights))


def pseudo(low, high):
    return from_bounds(COVARIANCE, low - MEAN, high - MEAN, np.full(3, NOISE_SD**2))


def propagated(low, high):
    seen = pseudo(low, high)
    gain = COVARIANCE @ np.linalg.inv(COVARIANCE + np.diag(seen.noise))
    return MEAN + gain @ seen.values, np.sqrt((COVARIANCE - gain @ COVARIANCE).diagonal())


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ([1.1, -np.inf, 0.3], [np.inf, 0.7, 0.3]),  # a pass, a failure and a value
        ([1.1, 1.6, 0.0], [1.6, np.inf, np.inf]),  # a bracket and two passes
        ([2.0, -np.inf, -np.inf], [np.inf, 0.0, 0.0]),  # neighbours that contradict each other
    ],
)
def test_the_posterior_matches_numerical_integration(low, high):
    bounds = np.array(low), np.array(high)
    assert np.array(propagated(*bounds)) == pytest.approx(np.array(integrated(*bounds)), abs=0.015)
    constant = (bounds[0] == bounds[1]).sum() * np.log(2 * np.pi) / 2
    chance = weighted_grid(*bounds)[1].sum() * 0.1**3
    assert pseudo(*bounds).log_evidence - constant == pytest.approx(np.log(chance), abs=0.03)


def test_a_bound_that_was_certain_changes_nothing_and_one_far_out_stays_finite():
    above = np.full(3, np.inf)
    assert propagated(np.full(3, -30.0), above)[0] == pytest.approx(MEAN, abs=1e-4)
    assert (propagated(np.full(3, 60.0), above)[0] > 45).all()


def test_heavy_tailed_noise_has_the_degrees_of_freedom_that_it_says():
    """With the function known to be zero, Student's t gives a residual r the noise (ν s² + r²) / (ν + 1)."""
    values, nu = np.array([0.0, 2, 20]), DEGREES_OF_FREEDOM
    noises = heavy_tailed_noise(1e-9 * np.eye(3), values, 4.0)
    assert noises == pytest.approx((nu * 4 + values**2) / (nu + 1))


def test_a_bounds_error_when_left_out_counts_the_values_too():
    seen = pseudo(np.array([1.1, 0.3, -np.inf]), np.array([np.inf, 0.3, 0.7]))
    errors, variances = left_out(np.linalg.inv(COVARIANCE + np.diag(seen.noise)), seen.values)
    assert seen.errors == pytest.approx(errors[[0, 2]])
    assert seen.variances == pytest.approx(variances[[0, 2]])
