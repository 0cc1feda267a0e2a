"""The Matérn kernel with a weight for each set of inputs, and the terms that go with it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gpytorch.kernels import Kernel, ScaleKernel
from gpytorch.priors import LogNormalPrior, NormalPrior
from numpy.typing import ArrayLike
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
            own = slice(self.edges[0], self.edges[-1])
            each = weights.detach().numpy().repeat(np.diff(self.edges))
            return correlation(distances(x1[:, own], x2[:, own], self.nu, each), self.nu)
        # Tuning asks about the same rows at every step.
        if self._tuning_distances is None:
            sets = [distances(x1[:, a:b], x2[:, a:b], self.nu) for a, b in pairwise(self.edges)]
            self._tuning_distances = torch.stack(sets)
        return correlation(torch.tensordot(weights, self._tuning_distances, 1), self.nu)


class Constant(Kernel):
    """A level of a fixed variance. GPyTorch's ConstantKernel would make every prediction import SymPy."""

    def __init__(self, variance: float) -> None:
        super().__init__()
        self.variance = variance

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, diag: bool = False, **_: Any) -> torch.Tensor:
        return x1.new_tensor(self.variance).expand([len(x1)] if diag else [len(x1), len(x2)])


def distances(
    left: ArrayLike, right: ArrayLike, nu: Nu = 1.5, weights: np.ndarray | float = 1
) -> torch.Tensor:
    """City-block for ν = 0.5, and squared straight-line distances for the rest, with each column weighted."""
    left, right = np.asarray(left), np.asarray(right)
    # A column in which the left rows agree, such as an element that none has, is counted once for them all.
    origin, weights = left[:1].sum(0), np.broadcast_to(weights, left.shape[1])
    varies, right = (left != origin).any(0), right - origin
    left, used = left.compress(varies, 1) - origin[varies], right.compress(varies, 1)
    if nu == 0.5:
        found = cdist(left * weights[varies], used * weights[varies], "cityblock")
        found += np.abs(right) @ (weights * ~varies)
    else:
        found = left @ (-2 * weights[varies] * used).T
        found += np.square(right) @ weights
        found += (np.square(left) @ weights[varies])[:, None]
        found.clip(0, out=found)
    return torch.from_numpy(found)


def correlation(distance: torch.Tensor, nu: Nu = 1.5) -> torch.Tensor:
    if nu != 1.5:
        return distance.neg().exp_()
    reach = (3 * distance).add_(1e-12).sqrt_()
    return (1 + reach).mul_(reach.neg().exp_())


def scaled(kernel: Kernel, variance: float, ln_sd: float = 0.6) -> Kernel:
    """The kernel times a variance that has a log-normal prior."""
    outer = ScaleKernel(kernel, outputscale_prior=LogNormalPrior(np.log(variance), ln_sd)).double()
    outer.outputscale = variance
    return outer
