"""An exact Gaussian process on arrays, with a GPyTorch kernel."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from gpytorch.kernels import Kernel
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize


@dataclass(frozen=True, eq=False)
class Belief:
    """A latent quantity at n compositions, with what a model needs to give its covariance later.

    Each array has n rows. `mean` and `variance` leave out measurement noise.
    """

    mean: np.ndarray
    variance: np.ndarray
    inputs: np.ndarray
    explained: np.ndarray


def evaluate(kernel: Kernel, left: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
    """The kernel between two sets of rows; or, given one set, between each row and itself."""
    with torch.no_grad():
        if right is None:
            return kernel(torch.tensor(left), diag=True).numpy()
        if not len(left) or not len(right):
            return np.zeros((len(left), len(right)))
        return kernel(torch.tensor(left), torch.tensor(right)).to_dense().numpy()


def tune(
    kernel: Kernel,
    inputs: np.ndarray,
    targets: np.ndarray,
    noise: float,
    iterations: int = 40,
    noise_factors: np.ndarray | float = 1,
) -> float:
    """Fit a float64 kernel in place, by marginal likelihood under its priors. Returns the noise variance.

    The targets are standardised, and `noise` is both the start and the centre of a log-normal prior. Each
    row's noise is that variance times its factor.
    """
    x, y = torch.tensor(inputs), torch.tensor(targets)
    factors = torch.diag(torch.from_numpy(noise_factors * np.ones(len(y))))
    log_noise = torch.tensor(np.log(noise), requires_grad=True)
    parameters = [log_noise, *(each for each in kernel.parameters() if each.requires_grad)]

    def loss(vector: np.ndarray) -> tuple[float, np.ndarray]:
        torch.nn.utils.vector_to_parameters(torch.tensor(vector), parameters)
        covariance = kernel(x).to_dense() + (log_noise.exp() + 1e-5) * factors
        log_prior = -0.5 * (log_noise - np.log(noise)) ** 2
        for _, module, prior, value_of, _ in kernel.named_priors():
            log_prior = log_prior + prior.log_prob(value_of(module)).sum()
        # The likelihood's slope in the covariance is known: far cheaper than tracing the factorisation.
        with torch.no_grad():
            factor = torch.linalg.cholesky(covariance)
            inverse = torch.cholesky_inverse(factor)
            weights = inverse @ y
            value = 0.5 * y @ weights + factor.diagonal().log().sum() - log_prior
            slope = 0.5 * (inverse - weights.outer(weights))
        gradients = torch.autograd.grad((slope * covariance).sum() - log_prior, parameters)
        return float(value), torch.cat([each.flatten() for each in gradients]).numpy()

    start = torch.nn.utils.parameters_to_vector(parameters).detach().numpy()
    bounds = [(value - 8, value + 8) for value in start]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": iterations})
    torch.nn.utils.vector_to_parameters(torch.tensor(best.x), parameters)
    return float(log_noise.detach().exp()) + 1e-5


@dataclass(frozen=True, eq=False)
class ExactGP:
    """The posterior of `offset + scale * f`, where f has a zero mean and the covariance `kernel`."""

    kernel: Kernel
    inputs: np.ndarray
    factor: np.ndarray
    weights: np.ndarray
    offset: float
    scale: float

    @classmethod
    def given(
        cls,
        kernel: Kernel,
        inputs: np.ndarray,
        targets: np.ndarray,
        noise: float | np.ndarray,
        offset: float,
        scale: float,
    ) -> Self:
        """Condition on `targets`, in their own units. `noise` is a variance in units of `scale`."""
        covariance = evaluate(kernel, inputs, inputs)
        covariance[np.diag_indices_from(covariance)] += noise
        factor = cholesky(covariance, lower=True, overwrite_a=True)
        return cls(
            kernel, inputs, factor, cho_solve((factor, True), (targets - offset) / scale), offset, scale
        )

    def at(self, inputs: np.ndarray) -> Belief:
        cross = evaluate(self.kernel, inputs, self.inputs)
        explained = solve_triangular(self.factor, cross.T, lower=True, check_finite=False).T
        variance = evaluate(self.kernel, inputs) - np.einsum("ij,ij->i", explained, explained)
        mean = self.offset + self.scale * cross @ self.weights
        return Belief(mean, self.scale**2 * np.maximum(variance, 1e-12), inputs, explained)

    def covariance(self, left: Belief, right: Belief) -> np.ndarray:
        prior = evaluate(self.kernel, left.inputs, right.inputs)
        return self.scale**2 * (prior - left.explained @ right.explained.T)

    def left_out(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each training row's error when its whole group is left out, and that error's expected variance."""
        precision = cho_solve((self.factor, True), np.eye(len(self.factor)))
        errors, variances = np.zeros((2, len(groups)))
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            covariance = np.linalg.inv(precision[np.ix_(rows, rows)])
            errors[rows], variances[rows] = covariance @ self.weights[rows], covariance.diagonal()
        return self.scale * errors, self.scale**2 * variances
