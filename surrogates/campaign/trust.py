"""How a lab may differ from the literature:  f(x) = a · literature(x) + b + local(x).

The trust `a` and the offset `b` are Gaussian, so they are part of the kernel and are learnt with the rest.
`local` takes in the conditions in which the lab's results vary, and those have a trend of their own.
The size and reach of `local`, and the lab's scatter, are averaged over a grid by how well each fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from gpytorch.kernels import Kernel
from scipy.special import softmax

from surrogates.features.dials import Dials
from surrogates.features.points import Points
from surrogates.gp.matern import correlation, distances
from surrogates.gp.pseudo import from_bounds
from surrogates.literature.prior import WIDE_DOUBT, Belief, Leeway, Prior

# The usual reach of a result, as a straight-line distance between fractions: about 20 at%.
_REACH = 0.28
# To `local`, one standard deviation of a condition is as far as this distance between fractions.
_DIAL_STEP = 0.05
# Multiples of the usual size, reach and scatter, and the standard deviation of their logarithms.
_GRID = np.log(list(product((0.5, 1, 2, 4, 12), (0.5, 1, 2), (0.6, 1, 2.5))))
_GRID_SD = np.array([0.5, 0.4, 0.4])


@dataclass(frozen=True)
class Multiples:
    size: float = 1
    reach: float = 1
    scatter: float = 1


class CampaignKernel(Kernel):
    """On rows that hold the literature's mean, variance and doubt, fractions, dials, and its traits."""

    def __init__(
        self, prior: Prior, leeway: Leeway, components: Sequence[str], dials: Dials, multiples: Multiples
    ) -> None:
        super().__init__()
        self.literature, self.leeway, self.multiples = prior, leeway, multiples
        self.components, self.dials = components, dials
        self._set = slice(3 + len(components), 3 + len(components) + dials.width)

    def rows(self, points: Points) -> tuple[Belief, np.ndarray]:
        belief = self.literature.at(points)
        doubt, fractions = np.broadcast_to(belief.doubt, len(points)), points.blends.over(self.components)
        columns = [
            belief.mean,
            belief.variance,
            doubt,
            fractions,
            _DIAL_STEP * self.dials(points),
            belief.traits,
        ]
        return belief, np.column_stack(columns)

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, diag: bool = False, **_: Any) -> torch.Tensor:
        if diag:
            wide = x1[:, 1] + self._promise(x1) ** 2 + self.leeway.offset_sd**2 + WIDE_DOUBT * x1[:, 2] ** 2
            wide = wide + self._trend(x1).square().sum(1)
            return wide + (self.multiples.size * self.leeway.local_sd) ** 2 + x1[:, 2] ** 2
        return self._wide(x1, x2) + self._local(x1, x2, self.multiples)

    def fitted(
        self, rows: np.ndarray, low: np.ndarray, high: np.ndarray, extra: np.ndarray
    ) -> "CampaignKernel":
        """With the multiples to expect, given these bounds on the lab's differences from the literature."""
        x, grid = torch.from_numpy(rows), [Multiples(*each) for each in np.exp(_GRID)]
        covariances = self._wide(x, x) + torch.stack([self._local(x, x, each) for each in grid])
        noises = np.array([self.noise(each) + extra for each in grid])
        log_prior = -0.5 * ((_GRID / _GRID_SD) ** 2).sum(1)
        weights = softmax(from_bounds(covariances.numpy(), low, high, noises).log_evidence + log_prior)
        return CampaignKernel(
            self.literature, self.leeway, self.components, self.dials, Multiples(*np.exp(weights @ _GRID))
        )

    def noise(self, multiples: Multiples | None = None) -> float:
        return self.literature.noise * (multiples or self.multiples).scatter ** 2

    def trust(self, rows: torch.Tensor, weights: torch.Tensor) -> float:
        """The expected `a`, from the training rows and their weights in the posterior mean."""
        return 1 + self.leeway.trust_sd * float(self._promise(rows) @ weights)

    def _promise(self, x: torch.Tensor) -> torch.Tensor:
        return self.leeway.trust_sd * (x[:, 0] - self.leeway.pivot)

    def _trend(self, x: torch.Tensor) -> torch.Tensor:
        return self.leeway.condition_sd / _DIAL_STEP * x[:, self._set]

    def _wide(self, x1: torch.Tensor, x2: torch.Tensor) -> torch.Tensor:
        """The literature's own errors, the trust, the offset and the conditions' trend."""
        own = self.literature.covariance(*(x[:, self._set.stop :].numpy() for x in (x1, x2)))
        offset = self.leeway.offset_sd**2 + WIDE_DOUBT * x1[:, 2].outer(x2[:, 2])
        offset = offset + self._trend(x1) @ self._trend(x2).T
        return torch.from_numpy(own) + self._promise(x1).outer(self._promise(x2)) + offset

    def _local(self, x1: torch.Tensor, x2: torch.Tensor, multiples: Multiples) -> torch.Tensor:
        """The lab's own local term, and the literature's doubt."""
        apart = distances(x1[:, 3 : self._set.stop], x2[:, 3 : self._set.stop], "smooth")
        variance = (multiples.size * self.leeway.local_sd) ** 2 + x1[:, 2].outer(x2[:, 2])
        return variance * correlation(apart / (_REACH * multiples.reach) ** 2, "smooth")
