"""The Gaussian process behind every prediction: a GPyTorch model that BoTorch takes as it is."""

from typing import Any

import numpy as np
import torch
from botorch.models.gpytorch import GPyTorchModel
from gpytorch.constraints import GreaterThan
from gpytorch.distributions import MultivariateNormal
from gpytorch.kernels import Kernel
from gpytorch.likelihoods import FixedNoiseGaussianLikelihood
from gpytorch.models import ExactGP
from gpytorch.priors import LogNormalPrior
from gpytorch.settings import lazily_evaluate_kernels
from scipy.linalg import cho_solve, cholesky, solve_triangular

from surrogates.gp.pseudo import precision_of
from surrogates.gp.threads import leave_cores_to_torch

_LEAST_NOISE = 1e-5

leave_cores_to_torch()


class GP(ExactGP, GPyTorchModel):
    """A function with a zero mean, given `targets` that each have a noise variance of their own.

    Bounds and heavy-tailed noise reach it as such targets too: see `pseudo`.
    """

    _num_outputs = 1
    train_inputs: Any
    likelihood: Any

    def __init__(
        self,
        kernel: Kernel,
        inputs: np.ndarray,
        targets: np.ndarray,
        noise: np.ndarray | float,
        covariance: np.ndarray | None = None,
        **learnt: Any,
    ) -> None:
        """The kernel's `covariance` of the inputs saves time, if it is known already."""
        noises = torch.from_numpy(np.maximum(noise * np.ones(len(targets)), _LEAST_NOISE))
        rows = (torch.from_numpy(inputs), torch.from_numpy(targets)) if len(targets) else (None, None)
        super().__init__(*rows, FixedNoiseGaussianLikelihood(noises, bool(learnt), **learnt))
        self.covar_module = kernel
        self.double().eval()
        if len(targets) and not learnt:
            # Kept with the model, so that a cached one is ready to predict.
            covariance = evaluate(kernel, inputs, inputs) if covariance is None else covariance
            self._root = cholesky(covariance + np.diag(noises), lower=True)
            self.target_weights = torch.from_numpy(cho_solve((self._root, True), targets))

    def forward(self, x: torch.Tensor) -> MultivariateNormal:
        return MultivariateNormal(torch.zeros(len(x), dtype=x.dtype), self.covar_module(x))

    @torch.no_grad()
    def at(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The posterior's mean and variance, and the factors from which `covariance` follows later.

        Calling the model would work out every covariance among the inputs, which a search cannot afford.
        The factors are the inputs, then the row e in the covariance k - e·e'.
        """
        mean, explained = np.zeros(len(inputs)), inputs[:, :0]
        if self.train_inputs:
            cross = evaluate(self.covar_module, inputs, self.train_inputs[0].numpy())
            mean = cross @ self.target_weights.numpy()
            explained = solve_triangular(
                self._root, cross.T, lower=True, overwrite_b=True, check_finite=False
            ).T
        before = self.covar_module(torch.from_numpy(inputs), diag=True).numpy()
        return mean, (before - np.vecdot(explained, explained)).clip(1e-12), np.hstack([inputs, explained])

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        width = self.train_inputs[0].shape[1] if self.train_inputs else left.shape[1]
        before = evaluate(self.covar_module, left[:, :width], right[:, :width])
        return before - left[:, width:] @ right[:, width:].T

    def weights(self, factors: np.ndarray, last: int) -> np.ndarray:
        """(n, last): how much each of the last targets counts in the posterior mean."""
        root = np.asfortranarray(self._root[-last:, -last:])  # SciPy would make a far slower copy
        return solve_triangular(root, factors[:, -last:].T, "T", lower=True, check_finite=False).T


@torch.no_grad()
def evaluate(kernel: Kernel, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    with lazily_evaluate_kernels(False):  # to find a lazy one's shape, torch would import SymPy
        return kernel.eval()(torch.from_numpy(left), torch.from_numpy(right)).to_dense().numpy()


def tune(
    kernel: Kernel,
    inputs: np.ndarray,
    targets: np.ndarray,
    noise: float,
    steps: int,
    extra: np.ndarray | float = 0,
) -> float:
    """Fit a kernel in place, by marginal likelihood under its priors. Returns the noise variance.

    `noise` is both the start and the centre of a log-normal prior. Each row has its `extra` noise on top.
    """
    from botorch.optim.closures import ForwardBackwardClosure
    from botorch.optim.core import scipy_minimize

    priors: dict[str, Any] = {
        "noise_prior": LogNormalPrior(np.log(noise), 1),
        "noise_constraint": GreaterThan(_LEAST_NOISE),
    }
    model: Any = GP(kernel, inputs, targets, extra, **priors).train()
    model.likelihood.second_noise = noise

    def loss() -> torch.Tensor:
        covariance = model.likelihood(model(*model.train_inputs)).covariance_matrix
        # The likelihood's slope in the covariance is known: far cheaper than tracing the factorisation.
        precision, log_root = precision_of(covariance.detach().numpy(), np.zeros(len(targets)))
        weights = precision @ targets
        sloped = (covariance * torch.from_numpy(precision - np.outer(weights, weights))).sum() / 2
        log_prior = sum(
            prior.log_prob(value(part)).sum() for _, part, prior, value, _ in model.named_priors()
        )
        return targets @ weights / 2 - float(log_root) + sloped - sloped.detach() - log_prior

    parameters: dict[str, torch.Tensor] = {
        name: each for name, each in model.named_parameters() if each.requires_grad
    }
    scipy_minimize(ForwardBackwardClosure(loss, parameters), parameters, options={"maxfun": steps})
    return float(model.eval().likelihood.second_noise.detach())
