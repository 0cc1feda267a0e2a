"""BoTorch's joint acquisitions: what a candidate adds to the samples that are pending or already picked."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch.acquisition.logei import qLogExpectedImprovement
from botorch.acquisition.monte_carlo import (
    SampleReducingMCAcquisitionFunction,
    qSimpleRegret,
    qUpperConfidenceBound,
)
from botorch.acquisition.objective import GenericMCObjective
from scipy.special import logsumexp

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
        """Scores for a search, of each candidate by itself: under each trade-off, and exploring more."""
        parts, exploration = [torch.zeros(0, 2 * len(self.trade_offs))], policy.EXPLORATION[self.name]
        for part in where.chunks():
            X = self.utility.rows(part)[:, None]
            samples = self.utility.sample(X, policy.SEARCH_DRAWS)
            utilities = torch.cat([self.utility.under(each, samples, X) for each in self.trade_offs], -1)
            mean, sd = utilities.mean(0), utilities.std(0)
            parts.append(torch.cat([mean + exploration * sd, mean + (exploration + 1) * sd], -1))
        return torch.cat(parts).numpy()

    def rough(self) -> "BatchAcquisition":
        return replace(self, utility=self.utility.rough())

    def monte_carlo(self, weights: torch.Tensor) -> SampleReducingMCAcquisitionFunction:
        """BoTorch's acquisition under one trade-off."""
        utility = self.utility
        shared: dict[str, Any] = {
            "model": utility.model,
            "objective": GenericMCObjective(partial(utility.under, weights)),
            "sampler": utility.sampler(policy.JOINT_DRAWS),
        }
        if self.name == "log_ei":
            return qLogExpectedImprovement(best_f=utility.best(weights, self.achieved), **shared)
        if self.name in ("greedy", "thompson"):
            return qSimpleRegret(**shared)
        return qUpperConfidenceBound(beta=policy.EXPLORATION[self.name] ** 2, **shared)


class AcquisitionSlots:
    """Each slot takes the candidate that adds most, with the test that is best for that candidate.

    A joint acquisition is the mean, over draws, of the best that any pick gives in that draw. So all the
    candidates are drawn once, together, and the slots share those draws.
    """

    def __init__(self, acquisition: BatchAcquisition, candidates: Points, pending: torch.Tensor) -> None:
        utility, self._name, self._slot = acquisition.utility, acquisition.name, 0
        X, self._own = torch.cat([utility.rows(candidates), pending]), acquisition.alone(candidates)
        samples = utility.sample(X, policy.JOINT_DRAWS)
        # (trade-offs, draws, rows): what each row would give in each draw, by BoTorch's own formula.
        self._draws = torch.stack(
            [
                acquisition.monte_carlo(each)._sample_forward(utility.under(each, samples, X))
                for each in acquisition.trade_offs
            ]
        ).numpy()
        self._best = self._draws[..., len(candidates) :].max(2, initial=-np.inf)

    def values(self, rows: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `WidestRodSlots.values`, with it all counted as learning."""
        turn = self._slot % len(self._draws)
        draws = self._draws[turn][:, rows]
        if self._name == "thompson":
            added = draws[self._slot % len(draws)]
        else:
            best = np.maximum(draws, self._best[turn, :, None])
            added = logsumexp(best, 0, 1 / len(best)) if self._name == "log_ei" else best.mean(0)
        return added + policy.OWN_SHARE * self._own[rows, turn], np.zeros(len(rows))

    def take(self, row: int, _: int) -> None:
        self._best, self._slot = np.maximum(self._best, self._draws[..., row]), self._slot + 1
