"""The Matérn kernel with a weight for each set of inputs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gpytorch.kernels import Kernel, ScaleKernel
from gpytorch.priors import LogNormalPrior, NormalPrior
from scipy.spatial.distance import cdist

# The smoothness ν: 0.5, 1.5, or infinity for the squared exponential.
Nu = float


class Matern(Kernel):
    """A function of r = Σ w d, with one distance d and one fitted weight w for each set of inputs.

    Matérn 1/2 takes city-block distances. Like a forest, it still sees two alloys as related when a few of
    their features are far apart. The others take straight-line distances.
    """

    def __init__(self, edges: Sequence[int], nu: Nu, weight: float, weight_sd: float = 0.7) -> None:
        """Set i is columns `edges[i]` to `edges[i + 1]`. Each weight has a log-normal prior."""
        super().__init__()
        self.edges, self.nu = edges, nu
        start = torch.full((len(edges) - 1,), np.log(weight), dtype=torch.float64)
        self.register_parameter("log_weights", torch.nn.Parameter(start))
        self.register_prior("weights_prior", NormalPrior(np.log(weight), weight_sd), Matern._log_weights)
        self._clear_cache()

    def _log_weights(self) -> torch.Tensor:
        return self.get_parameter("log_weights")

    def _clear_cache(self) -> None:
        """GPyTorch calls this as training starts and ends."""
        self._tuning_distances: torch.Tensor | None = None

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, diag: bool = False, **_: Any) -> torch.Tensor:
        if diag:
            return torch.ones(len(x1), dtype=x1.dtype)
        weights = self._log_weights().exp()
        if not self.training:
            stretch = (weights.detach() ** (1 if self.nu == 0.5 else 0.5)).repeat_interleave(
                torch.tensor(self.edges).diff()
            )
            return correlation(distances(x1 * stretch, x2 * stretch, self.nu), self.nu)
        # Tuning asks about the same rows at every step.
        if self._tuning_distances is None:
            each = [distances(x1[:, a:b], x2[:, a:b], self.nu) for a, b in pairwise(self.edges)]
            self._tuning_distances = torch.stack(each)
        return correlation(torch.tensordot(weights, self._tuning_distances, 1), self.nu)


def distances(left: torch.Tensor, right: torch.Tensor, nu: Nu = 1.5) -> torch.Tensor:
    """City-block distances for ν = 0.5, and squared straight-line ones for the rest."""
    # An element that none of the left rows has is as far from each of them, so is counted once.
    used = left.any(0)
    rest, left, right = right[:, ~used], left[:, used], right[:, used]
    if nu > 0.5:
        return torch.cdist(left, right) ** 2 + rest.square().sum(1)
    return torch.from_numpy(cdist(left.contiguous(), right.contiguous(), "cityblock")) + rest.abs().sum(1)


def correlation(distance: torch.Tensor, nu: Nu = 1.5) -> torch.Tensor:
    if nu != 1.5:
        return torch.exp(-distance)
    reach = torch.sqrt(3 * distance + 1e-12)
    return (1 + reach) * torch.exp(-reach)


def scaled(kernel: Kernel, variance: float, ln_sd: float = 0.6) -> Kernel:
    """The kernel times a variance that has a log-normal prior."""
    outer = ScaleKernel(kernel, outputscale_prior=LogNormalPrior(np.log(variance), ln_sd)).double()
    outer.outputscale = variance
    return outer
