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

from agent.choosing.plan import Plan
from agent.choosing.utility import Utility
from glasschem.blends import Blends
from surrogates.features.points import Points

# A joint draw costs the cube of its size, so only the latest of very many pending samples are counted.
_PENDING_ROWS = 40
_SCREENING_SAMPLES = 64


@dataclass(frozen=True, eq=False)
class BatchAcquisition:
    utility: Utility
    plan: Plan
    # What the samples have shown so far, as `Objective.achieved` gives it.
    achieved: pd.DataFrame

    def alone(self, where: Blends | Points) -> np.ndarray:
        """(candidates, rankings) scores for a search, each candidate taken by itself.

        Under each trade-off, one ranking is as bold as the plan, one more cautious and one bolder.
        """
        parts, optimism = (
            [],
            torch.tensor([self.plan.optimism, self.plan.optimism / 3, self.plan.optimism + 1]),
        )
        for part in where.chunks():
            X = self.utility.rows(part)[:, None]
            samples = self.utility.sample(X, _SCREENING_SAMPLES)
            utilities = torch.cat(
                [self.utility.under(each, samples, X) for each in self.utility.trade_offs], -1
            )
            parts.append(
                (utilities.mean(0)[:, None] + utilities.std(0)[:, None] * optimism[:, None]).flatten(1)
            )
        return torch.cat(parts).numpy() if parts else np.zeros((0, 3 * len(self.utility.trade_offs)))

    @torch.no_grad()
    def jointly(self, X: torch.Tensor, pending: torch.Tensor, place: int, for_record: bool) -> np.ndarray:
        """The score of each row of X for one place in the batch. Each place has its own trade-off."""
        utility, weights = self.utility, self.utility.trade_offs[place % len(self.utility.trade_offs)]
        objective = partial(utility.under, weights)
        if self.plan.acquisition == "thompson":
            return objective(utility.sample(X, _SCREENING_SAMPLES), X)[place % _SCREENING_SAMPLES].numpy()
        if for_record and utility.objective.is_widest_rod:
            objective = partial(utility.widening, self.achieved["dmax_mm"].to_numpy().max(initial=0))
        shared: dict[str, Any] = {
            "model": utility.model,
            "objective": GenericMCObjective(objective),
            "sampler": utility.sampler(),
            "X_pending": pending[-_PENDING_ROWS:] if len(pending) else None,
        }
        acquisition: AcquisitionFunction
        if self.plan.acquisition == "log_ei":
            acquisition = qLogExpectedImprovement(best_f=utility.best(weights, self.achieved), **shared)
        elif for_record or self.plan.acquisition == "greedy":
            acquisition = qSimpleRegret(**shared)
        else:
            acquisition = qUpperConfidenceBound(beta=self.plan.optimism**2, **shared)
        return acquisition(X[:, None]).numpy()
