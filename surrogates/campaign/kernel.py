"""How a lab may differ from the literature:  f(x) = a · literature(x) + b + local(x).

The trust `a` and the offset `b` are Gaussian, so they are part of the kernel and are learnt with the rest.
`local` takes in the conditions in which the lab's results vary, and those have a trend of their own.
For glass forming, f is scaled to be a normal score: with its noise, it has a variance of 1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from gpytorch.kernels import Kernel
from scipy.special import softmax

from surrogates import policy
from surrogates.features.conditions import ConditionEncoding
from surrogates.features.points import Points
from surrogates.gp.matern import correlation, distances
from surrogates.gp.pseudo import from_bounds
from surrogates.priors.base import Moments, Prior

# The first columns of a row. A DSC run has two errors of its own, which are zero for any other row.
_MEAN, _VARIANCE, _LOCAL_SD, _DSC_FAMILY_SD, _DSC_LOCAL_SD, _FRACTIONS = range(6)


@dataclass(frozen=True)
class Multiples:
    """Of the usual size and reach of `local`, and of the usual scatter."""

    size: float = 1
    reach: float = 1
    scatter: float = 1


class CampaignKernel(Kernel):
    """On rows of the prior's moments, a DSC run's errors, the fractions, the conditions, and its factors."""

    def __init__(
        self, prior: Prior, components: Sequence[str], conditions: ConditionEncoding, is_score: bool
    ) -> None:
        super().__init__()
        self.literature, self.discrepancy, self.multiples = prior, prior.discrepancy, Multiples()
        self.components, self.conditions, self.is_score = components, conditions, is_score
        self._set = slice(_FRACTIONS + len(components), _FRACTIONS + len(components) + conditions.width)

    def rows(self, points: Points, moments: Moments, dsc_sds: np.ndarray | float = 0) -> np.ndarray:
        local_sd, dsc_sds = (
            np.broadcast_to(moments.local_sd, len(points)),
            np.broadcast_to(dsc_sds, (len(points), 2)),
        )
        place = points.blends.over(self.components), policy.CONDITION_STEP * self.conditions(points)
        return np.column_stack([moments.mean, moments.variance, local_sd, dsc_sds, *place, moments.factors])

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, diag: bool = False, **_: Any) -> torch.Tensor:
        if diag:
            variance = self._variance(x1, self.multiples) * self._scale(x1, self.multiples) ** 2
            return variance * (1 + x1[:, _DSC_LOCAL_SD] ** 2) + x1[:, _DSC_FAMILY_SD] ** 2
        return next(self._covariances(x1, x2, [self.multiples]))

    def noise(self, rows: np.ndarray, multiples: Multiples | None = None) -> np.ndarray:
        """The variance of a measurement at each row."""
        x, multiples = torch.from_numpy(rows), multiples or self.multiples
        own = policy.DSC_SCATTER * x[:, _DSC_LOCAL_SD]
        return (self.literature.noise * (multiples.scatter * self._scale(x, multiples)) ** 2 + own**2).numpy()

    def fit(self, rows: np.ndarray, low: np.ndarray, high: np.ndarray, extra: np.ndarray) -> None:
        """Take the multiples to expect, given these bounds on f: their mean over a grid, by its evidence."""
        logs, x = np.log(list(product(*policy.MULTIPLES))), torch.from_numpy(rows)
        grid = [Multiples(*each) for each in np.exp(logs)]
        noises = np.array([self.noise(rows, each) + extra for each in grid])
        covariances = torch.stack([*self._covariances(x, x, grid)]).numpy()
        evidence = from_bounds(covariances, low, high, noises).log_evidence
        weights = softmax(evidence - 0.5 * ((logs / policy.MULTIPLES_SD) ** 2).sum(1))
        self.multiples = Multiples(*np.exp(weights @ logs))

    def trust(self, rows: torch.Tensor, weights: torch.Tensor) -> float:
        """The expected `a`, from the training rows and their weights in the posterior mean."""
        promises = self._linear(rows)[:, 0] * self._scale(rows, self.multiples)
        return 1 + self.discrepancy.trust_sd * float(promises @ weights)

    def _linear(self, x: torch.Tensor) -> torch.Tensor:
        """What the trust, the offsets and the conditions' trends multiply, in their standard deviations."""
        lab = self.discrepancy
        promise, offset = lab.trust_sd * (x[:, _MEAN] - lab.pivot), x.new_full([len(x)], lab.offset_sd)
        trends = lab.condition_sd / policy.CONDITION_STEP * x[:, self._set]
        return torch.column_stack([promise, offset, lab.global_error**0.5 * x[:, _LOCAL_SD], trends])

    def _variance(self, x: torch.Tensor, multiples: Multiples) -> torch.Tensor:
        local = (multiples.size * self.discrepancy.local_sd) ** 2 + x[:, _LOCAL_SD] ** 2
        return x[:, _VARIANCE] + self._linear(x).square().sum(1) + local

    def _scale(self, x: torch.Tensor, multiples: Multiples) -> torch.Tensor:
        if not self.is_score:
            return x.new_ones(len(x))
        return (self._variance(x, multiples) + self.literature.noise * multiples.scatter**2).rsqrt()

    def _covariances(
        self, x1: torch.Tensor, x2: torch.Tensor, grid: Sequence[Multiples]
    ) -> Iterator[torch.Tensor]:
        """With thousands of results these matrices are large, so they are worked on in place."""
        shared = self.literature.covariance(*(x[:, self._set.stop :].numpy() for x in (x1, x2)))
        wide = torch.from_numpy(shared).addmm_(self._linear(x1), self._linear(x2).T)
        here, there = (x[:, _FRACTIONS : self._set.stop] / self.discrepancy.reach for x in (x1, x2))
        apart = distances(here, there)
        # A DSC run's own error varies as z does, so that no number of runs can tell the two apart.
        first, second = (x[:, _DSC_LOCAL_SD].nonzero()[:, 0] for x in (x1, x2))
        runs = first[:, None], second
        own, family = (x1[first, at].outer(x2[second, at]) for at in (_DSC_LOCAL_SD, _DSC_FAMILY_SD))
        family *= correlation(apart[runs] / policy.FAMILY_REACHES**2)
        for each in grid:
            local = x1[:, _LOCAL_SD].outer(x2[:, _LOCAL_SD])
            local += (each.size * self.discrepancy.local_sd) ** 2
            covariance = local.mul_(correlation(apart / each.reach**2)).add_(wide)
            covariance.mul_(self._scale(x1, each)[:, None]).mul_(self._scale(x2, each))
            covariance[runs] = covariance[runs] * (1 + own) + family
            yield covariance
