"""The campaign's posterior over a table of candidates, as a BoTorch model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior
from gpytorch.distributions import MultitaskMultivariateNormal
from linear_operator.operators import DiagLinearOperator
from scipy.special import log_ndtr

from agent.objective import COST, Objective
from glasschem.blends import Blends
from glasschem.cost import cost_usd_kg
from surrogates.model import Surrogate
from surrogates.prior import Points
from surrogates.quantities import PROPERTIES


class Outlook(Model):
    """Inputs are row numbers in the table, since compositions are searched on a grid and not by gradient.

    The outputs are the independent latents that the objective needs. Cost is one too, with no variance.
    """

    def __init__(
        self, surrogate: Surrogate, objective: Objective, blends: Blends, joint: bool = False
    ) -> None:
        """With `joint`, covariances between the rows are kept, for `expect` and `draw`."""
        super().__init__()
        points, self.objective = Points(blends), objective
        needed = (latent for name in objective.names if name != COST for latent in PROPERTIES[name].latents)
        self.names = list(dict.fromkeys([objective.screen, *needed]))
        latents = [surrogate.latents[name] for name in self.names]
        estimates = [latent.at(points) for latent in latents]
        self.noises = [latent.noise for latent in latents]
        self.covariances = [each.covariance(at) for each, at in zip(latents, estimates, strict=True) if joint]
        means, variances = [each.mean for each in estimates], [each.variance for each in estimates]
        if COST in objective.names:
            self.names.append(COST)
            means.append(np.log(cost_usd_kg(blends)))
            variances.append(np.full(len(blends), 1e-12))
        self.means, self.variances = np.column_stack(means), np.column_stack(variances)

    @property
    def num_outputs(self) -> int:
        return len(self.names)

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size()

    @property
    def rows(self) -> torch.Tensor:
        """Every candidate as a batch of one: (n, 1, 1)."""
        return torch.arange(len(self.means), dtype=torch.float64).view(-1, 1, 1)

    def posterior(self, X: torch.Tensor, *_: Any, **__: Any) -> GPyTorchPosterior:
        """The posterior of single candidates, for X of shape (n, 1, 1)."""
        rows = X[..., 0].long()
        mean, variance = torch.from_numpy(self.means)[rows], torch.from_numpy(self.variances)[rows]
        return GPyTorchPosterior(MultitaskMultivariateNormal(mean, DiagLinearOperator(variance.flatten(-2))))

    @property
    def log_pass(self) -> np.ndarray:
        """The log of each candidate's chance of passing the screen."""
        return log_ndtr(self.means[:, 0] / np.sqrt(self.variances[:, 0] + self.noises[0]))

    def values(self, name: str, samples: torch.Tensor) -> torch.Tensor:
        """A property, from samples whose last dimension is this model's outputs."""
        draws = dict(zip(self.names, samples.unbind(-1), strict=True))
        return draws[COST].exp() if name == COST else PROPERTIES[name].of(draws)

    def merits(self, samples: torch.Tensor) -> torch.Tensor:
        """The merit of each aim, in the last dimension. With no aims it is the screen's own latent."""
        each = [aim.merit(self.values(aim.name, samples), torch.log) for aim in self.objective.aims]
        return torch.stack(each or [samples[..., 0]], dim=-1)

    def expect(self, row: int, shortfall: Sequence[float] | np.ndarray) -> None:
        """Go on as if `row` had been measured, each latent `shortfall` standard deviations under its mean."""
        for output, covariance in enumerate(self.covariances):
            link = covariance[row] / np.sqrt(covariance[row, row] + self.noises[output])
            covariance -= np.outer(link, link)
            self.means[:, output] -= shortfall[output] * link
            self.variances[:, output] = np.maximum(covariance.diagonal(), 1e-12)

    def draw(self, count: int, rng: np.random.Generator, measured: bool = False) -> torch.Tensor:
        """(count, n, outputs) joint samples; with `measured`, of new measurements, noise and all."""
        samples = np.tile(self.means, (count, 1, 1))
        for output, covariance in enumerate(self.covariances):
            spread, axes = np.linalg.eigh(covariance)
            spread = np.maximum(spread, 0) + measured * self.noises[output]
            samples[..., output] += rng.normal(size=samples.shape[:2]) * np.sqrt(spread) @ axes.T
        return torch.from_numpy(samples)
