"""One quantity in one campaign: the literature, given the lab's results."""

from dataclasses import dataclass
from functools import lru_cache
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
from surrogates.features.dials import Dials
from surrogates.features.points import Points
from surrogates.gp.model import GP, evaluate
from surrogates.gp.pseudo import from_bounds
from surrogates.literature.prior import Belief, Leeway, Prior, PropertyPrior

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
    """To BoTorch, its inputs are the fractions of `system.components`, then the codes of its `influences`.

    Those may be left out, and later columns are passed over.
    """

    def __init__(
        self, prior: Prior, leeway: Leeway, system: MaterialSystem, column: str, seen: pd.DataFrame
    ) -> None:
        """Each row `seen` of the evidence puts the quantity from `low` to `high`, with `extra` noise."""
        seen, schema = seen[-MAX_LAB_ROWS:], system.schema
        points, own = Points.of(seen, system), prior if isinstance(prior, PropertyPrior) else None
        dials = Dials.fit(points, [schema[name] for name in schema.bearing_on(column) if leeway.condition_sd])
        kernel = CampaignKernel(prior, leeway, system.components, dials, Multiples())
        rows, values, noises, surprises = np.zeros((0, 0)), np.zeros(0), np.zeros(0), seen.assign(wild=False)
        if len(seen):
            rows = kernel.rows(points)[1]
            low, high = seen[["low", "high"]].to_numpy(float).T - rows[:, 0]
            extra = seen["extra"].to_numpy(float)
            surprising, alone, beyond = judge_values(kernel, rows, low, high, extra, points.blends)
            # With no literature to go by, a value may just mark a cliff, unless it is unlike all the others.
            wild = alone & (beyond | (not own or own.published)) & ~seen["confirmed"].to_numpy(bool)
            surprises = seen.assign(alone=alone, wild=wild)[surprising & ~seen["confirmed"]]
            rows, low, high, extra = (each[~wild] for each in (rows, low, high, extra))
        if len(rows):
            kernel = kernel.fitted(*(each[-_GRID_ROWS:] for each in (rows, low, high, extra)))
            pseudo = from_bounds(evaluate(kernel, rows, rows), low, high, kernel.noise() + extra)
            values, noises = pseudo.values, pseudo.noise
        super().__init__(kernel, rows, values, noises)
        # The values that were not expected: whether each stands `alone`, and is left out as `wild`.
        self.surprises = surprises
        self.prior, self.noise = prior, kernel.noise()
        # The conditions that make a difference to it.
        self.conditions = list(dict.fromkeys([*(own.columns if own else ()), *dials.columns]))
        self._inputs = system.components, schema.influences

    @property
    def trust(self) -> float:
        """How much of the literature's promise holds in this lab: 1 before any result."""
        return (
            self.covar_module.trust(self.train_inputs[0], self.caches.mean_cache) if self.train_inputs else 1
        )

    def estimate(self, points: Points) -> Estimate:
        belief, rows = self.covar_module.rows(points)
        difference, variance, _ = self.at(rows)
        before = self.covar_module(torch.from_numpy(rows), diag=True).numpy()
        return Estimate(
            belief.mean + difference, np.sqrt(variance + self.noise), belief, np.sqrt(before + self.noise)
        )

    def posterior(self, X: torch.Tensor, *_: Any, **__: Any) -> GPyTorchPosterior:
        """For X of shape (..., q, columns). BoTorch repeats compositions, so each is asked just once."""
        components, conditions = self._inputs
        columns = X[..., : len(components) + len(conditions)].flatten(end_dim=-2).numpy()
        points, which = _distinct(
            columns.tobytes(), components, conditions[: columns.shape[1] - len(components)]
        )
        belief, rows = self.covar_module.rows(points)
        difference, variance, traits = self.at(rows)
        index = which.reshape(X.shape[:-1])
        if X.shape[-2] == 1:
            covariance = variance[index, None]
        else:
            covariance = self.covariance(traits, traits)[index[..., None], index[..., None, :]]
            covariance += 1e-4 * self.noise * np.eye(X.shape[-2])  # in case a composition stands twice
        mean = (belief.mean + difference)[index]
        return GPyTorchPosterior(MultivariateNormal(torch.from_numpy(mean), torch.from_numpy(covariance)))


@lru_cache(maxsize=1)
def _distinct(
    inputs: bytes, components: tuple[str, ...], conditions: tuple[str, ...]
) -> tuple[Points, np.ndarray]:
    """Each quantity is asked about the same candidates in turn, so they share the features."""
    fractions, codes = np.hsplit(
        np.frombuffer(inputs).reshape(-1, len(components) + len(conditions)), [len(components)]
    )
    known = dict(zip(conditions, codes.T, strict=True))
    return Points(Blends(components, fractions), known).distinct()
