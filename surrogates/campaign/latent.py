"""One quantity in one campaign: the literature, given the lab's results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch.posteriors import GPyTorchPosterior
from gpytorch.distributions import MultivariateNormal

from glasschem.blends import Blends
from glasschem.systems import MaterialSystem
from surrogates.campaign.trust import CampaignKernel, Multiples
from surrogates.campaign.wild import judge_values
from surrogates.features.points import Points
from surrogates.gp.model import GP, evaluate
from surrogates.gp.pseudo import from_bounds
from surrogates.literature.prior import Belief, Prior
from surrogates.quantities import Leeway

# An exact GP needs memory as the square of its rows, so each quantity learns from this many of the latest.
MAX_LAB_ROWS = 6000
# And the grid of hyperparameters is weighed on this many.
_GRID_ROWS = 200


@dataclass(frozen=True, eq=False)
class Estimate:
    """A quantity at n compositions, for a new measurement; and how it stood before the lab's results."""

    mean: np.ndarray
    sd: np.ndarray
    literature: Belief
    sd_before: np.ndarray


class Latent(GP):
    """To BoTorch, its inputs are the fractions of `system.components`. Later columns are passed over."""

    def __init__(self, prior: Prior, leeway: Leeway, system: MaterialSystem, seen: pd.DataFrame) -> None:
        """Each row `seen` puts the quantity of a `formula` from `low` to `high`, with `extra` noise."""
        seen, components = seen[-MAX_LAB_ROWS:], system.components
        kernel = CampaignKernel(prior, leeway, len(components), Multiples())
        rows, values, noises, surprises = np.zeros((0, 0)), np.zeros(0), np.zeros(0), seen.assign(wild=False)
        if len(seen):
            blends = system.blends(seen["formula"])
            rows = kernel.rows(prior.at(Points(blends)), blends.over(components))
            low, high = seen[["low", "high"]].to_numpy(float).T - rows[:, 0]
            extra = seen["extra"].to_numpy(float)
            surprising, wild = judge_values(kernel, rows, low, high, extra, blends)
            wild &= ~seen["confirmed"].to_numpy(bool)
            surprises = seen.assign(wild=wild)[surprising & ~seen["confirmed"]]
            rows, low, high, extra = (each[~wild] for each in (rows, low, high, extra))
        if len(rows):
            kernel = kernel.fitted(*(each[-_GRID_ROWS:] for each in (rows, low, high, extra)))
            pseudo = from_bounds(evaluate(kernel, rows, rows), low, high, kernel.noise() + extra)
            values, noises = pseudo.values, pseudo.noise
        super().__init__(kernel, rows, values, noises)
        # The values that are far from what was expected, and whether each is left out as `wild`.
        self.surprises = surprises
        self.prior, self.components, self.noise = prior, components, kernel.noise()

    @property
    def trust(self) -> float:
        """How much of the literature's promise holds in this lab: 1 before any result."""
        return (
            self.covar_module.trust(self.train_inputs[0], self.caches.mean_cache) if self.train_inputs else 1
        )

    def estimate(self, points: Points) -> Estimate:
        belief, rows = self._rows(points)
        difference, variance, _ = self.at(rows)
        before = self.covar_module(torch.from_numpy(rows), diag=True).numpy()
        return Estimate(
            belief.mean + difference, np.sqrt(variance + self.noise), belief, np.sqrt(before + self.noise)
        )

    def posterior(self, X: torch.Tensor, *_: Any, **__: Any) -> GPyTorchPosterior:
        """For X of shape (..., q, columns). BoTorch repeats compositions, so each is asked just once."""
        fractions = X[..., : len(self.components)].flatten(end_dim=-2).numpy()
        distinct, which = Blends(self.components, fractions).distinct()
        belief, rows = self._rows(Points(distinct))
        difference, variance, traits = self.at(rows)
        index = which.reshape(X.shape[:-1])
        if X.shape[-2] == 1:
            covariance = variance[index, None]
        else:
            covariance = self.covariance(traits, traits)[index[..., None], index[..., None, :]]
            covariance += 1e-4 * self.noise * np.eye(X.shape[-2])  # in case a composition stands twice
        mean = (belief.mean + difference)[index]
        return GPyTorchPosterior(MultivariateNormal(torch.from_numpy(mean), torch.from_numpy(covariance)))

    def _rows(self, points: Points) -> tuple[Belief, np.ndarray]:
        belief = self.prior.at(points)
        return belief, CampaignKernel.rows(belief, points.blends.over(self.components))
