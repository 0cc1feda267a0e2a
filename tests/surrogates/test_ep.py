"""Expectation propagation against the posterior that numerical integration gives."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from surrogates.gp.pseudo import Observations, Posterior, fit_sites

MEAN = np.array([0.5, 1.0, 0.2])
COVARIANCE = 0.6 * np.array([[1, 0.7, 0.4], [0.7, 1, 0.6], [0.4, 0.6, 1]])
NOISE_SD = 0.25


def integrated(low, high):
    axis = np.linspace(-4, 5, 91)
    f = np.stack(np.meshgrid(axis, axis, axis), -1).reshape(-1, 3)
    bound = norm.cdf((high - f) / NOISE_SD) - norm.cdf((low - f) / NOISE_SD)
    likelihood = np.where(low == high, norm.pdf(low, f, NOISE_SD), bound).prod(1)
    weights = multivariate_normal(MEAN, COVARIANCE).pdf(f) * likelihood
    mean = np.average(f, axis=0, weights=weights)
    return mean, np.sqrt(np.average((f - mean) ** 2, axis=0, weights=weights))


def propagated(low, high):
    sites = fit_sites(MEAN, COVARIANCE, Observations(low, high), np.full(3, NOISE_SD**2))
    posterior = Posterior(COVARIANCE, sites)
    variance = COVARIANCE.diagonal() - (posterior.explained(COVARIANCE) ** 2).sum(1)
    return MEAN + COVARIANCE @ posterior.weights, np.sqrt(variance)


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


def test_a_bound_that_was_certain_changes_nothing_and_one_far_out_stays_finite():
    above = np.full(3, np.inf)
    assert propagated(np.full(3, -30.0), above)[0] == pytest.approx(MEAN)
    assert (propagated(np.full(3, 60.0), above)[0] > 45).all()
