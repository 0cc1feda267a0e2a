"""BoTorch's joint acquisitions: what a candidate adds to the samples that are pending or already picked."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch.acquisition import AcquisitionFunction
from botorch.acquisition.logei import qLogExpectedImprovement
from botorch.acquisition.monte_carlo import qSimpleRegret, qUpperConfidenceBound
from botorch.acquisition.objective import GenericMCObjective

from agent import policy
from agent.choosing.utility import Utility
from agent.settings.sections import Acquisition
from glasschem.blends import Blends
from surrogates.features.points import Points


@dataclass(frozen=True, eq=False)
class BatchAcquisition:
    utility: Utility
    name: Acquisition | None
    # What the samples have shown so far, as `Objective.achieved` gives it.
    achieved: pd.DataFrame
    # (trade-offs, aims) weights, which the slots take in turn.
    trade_offs: torch.Tensor

    def alone(self, where: Blends | Points) -> np.ndarray:
        """Scores for a search, of each candidate by itself: under each trade-off, and again more boldly."""
        parts, exploration = [torch.zeros(0, 2 * len(self.trade_offs))], policy.EXPLORATION[self.name]
        for part in where.chunks():
            X = self.utility.rows(part)[:, None]
            samples = self.utility.sample(X, policy.SEARCH_DRAWS)
            utilities = torch.cat([self.utility.under(each, samples, X) for each in self.trade_offs], -1)
            mean, sd = utilities.mean(0), utilities.std(0)
            parts.append(torch.cat([mean + exploration * sd, mean + (exploration + 1) * sd], -1))
        return torch.cat(parts).numpy()

    @torch.no_grad()
    def jointly(self, X: torch.Tensor, pending: torch.Tensor, slot: int) -> np.ndarray:
        """The score of each row of X for one slot in the batch."""
        utility, weights = self.utility, self.trade_offs[slot % len(self.trade_offs)]
        objective = partial(utility.under, weights)
        if self.name == "thompson":
            return objective(utility.sample(X, policy.SEARCH_DRAWS), X)[slot % policy.SEARCH_DRAWS].numpy()
        shared: dict[str, Any] = {
            "model": utility.model,
            "objective": GenericMCObjective(objective),
            "sampler": utility.sampler(),
            "X_pending": pending[-policy.PENDING :] if len(pending) else None,
        }
        acquisition: AcquisitionFunction
        if self.name == "log_ei":
            acquisition = qLogExpectedImprovement(best_f=utility.best(weights, self.achieved), **shared)
        elif self.name == "greedy":
            acquisition = qSimpleRegret(**shared)
        else:
            acquisition = qUpperConfidenceBound(beta=policy.EXPLORATION[self.name] ** 2, **shared)
        return acquisition(X[:, None]).numpy()


class AcquisitionSlots:
    """Each slot takes the candidate that adds most, with the test that is best for that candidate."""

    def __init__(self, acquisition: BatchAcquisition, candidates: Points, pending: torch.Tensor) -> None:
        self._acquisition, self._pending, self._slot = acquisition, pending, 0
        self._X, self._own = acquisition.utility.rows(candidates), acquisition.alone(candidates)

    def values(self, rows: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `WidestRodSlots.values`, with it all counted as learning."""
        own = self._own[rows, self._slot % len(self._acquisition.trade_offs)]
        added = self._acquisition.jointly(self._X[rows], self._pending, self._slot)
        return added + policy.OWN_SHARE * own, np.zeros(len(rows))

    def take(self, row: int, _: int) -> None:
        self._pending, self._slot = torch.cat([self._pending, self._X[[row]]]), self._slot + 1
