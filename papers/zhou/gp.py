"""The paper's three Gaussian processes on ln Dmax, whose kernels are fixed at its stated values."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import torch
from gpytorch.kernels import Kernel, MaternKernel, RBFKernel, RQKernel, ScaleKernel
from scipy.linalg import eigh
from scipy.optimize import minimize_scalar
from sklearn.preprocessing import StandardScaler

from surrogates.gp.model import GP, evaluate

# The noise variance is searched between these, in (ln mm)². Below a scatter of 5%, a fit would take
# diameters that were rounded to the nearest mould for exact.
_NOISE_LIMITS = (0.05**2, 2.0**2)


@dataclass(frozen=True)
class StatedKernel:
    """A kernel on standardised descriptors. A constant mean or noise left as None is fitted."""

    shape: Literal["rational quadratic", "squared exponential", "exponential"]
    signal_sd: float
    length: float
    alpha: float = 1.0
    constant: float | None = None
    noise_sd: float | None = None

    def build(self) -> Kernel:
        alpha, length, variance = torch.tensor(
            [self.alpha, self.length, self.signal_sd**2], dtype=torch.float64
        )
        match self.shape:
            case "rational quadratic":
                correlation = RQKernel().double().initialize(alpha=alpha)
            case "squared exponential":
                correlation = RBFKernel().double()
            case "exponential":
                correlation = MaternKernel(nu=0.5).double()
        kernel = ScaleKernel(correlation.initialize(lengthscale=length)).double()
        return kernel.initialize(outputscale=variance)


RATIONAL_QUADRATIC = StatedKernel("rational quadratic", 2.19, 0.89, alpha=0.16)
SQUARED_EXPONENTIAL = StatedKernel("squared exponential", 1.48, 0.70, constant=0.50, noise_sd=0.48)
EXPONENTIAL = StatedKernel("exponential", 1.86, 2.79, constant=0.53, noise_sd=0.28)


@dataclass(frozen=True, eq=False)
class StatedGP:
    """A fitted GP. Its methods take (n, 8) raw descriptors, and leave out the noise variance `noise`."""

    scaler: StandardScaler
    gp: GP
    constant: float
    noise: float

    @classmethod
    def fit(cls, descriptors: np.ndarray, ln_dmax: np.ndarray, kernel: StatedKernel) -> Self:
        scaler = StandardScaler().fit(descriptors)
        inputs = scaler.transform(descriptors)
        # In the kernel's eigenvectors the rows are independent, so each trial of a noise is cheap.
        spectrum, vectors = eigh(evaluate(kernel.build(), inputs, inputs), driver="evd")
        targets, ones = vectors.T @ np.asarray(ln_dmax, float), vectors.sum(0)

        def constant_at(noise: float) -> float:
            if kernel.constant is not None:
                return kernel.constant
            return float(ones / (spectrum + noise) @ targets / (ones / (spectrum + noise) @ ones))

        def deviance(log_noise: float) -> float:
            variances = spectrum + np.exp(log_noise)
            residuals = targets - constant_at(np.exp(log_noise)) * ones
            return float((residuals**2 / variances + np.log(variances)).sum())

        if kernel.noise_sd is None:
            noise = float(np.exp(minimize_scalar(deviance, bounds=np.log(_NOISE_LIMITS)).x))
        else:
            noise = kernel.noise_sd**2
        constant = constant_at(noise)
        return cls(
            scaler, GP(kernel.build(), inputs, np.asarray(ln_dmax, float) - constant, noise), constant, noise
        )

    def at(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `GP.at`."""
        mean, variance, factors = self.gp.at(self.scaler.transform(descriptors))
        return self.constant + mean, variance, factors

    def mean(self, descriptors: np.ndarray) -> np.ndarray:
        return self.at(descriptors)[0]
