"""The search for the widest rod. Each slot takes the alloy and the test that would teach or win most:

    value = ahead · LEARNING · promise · teaches  +  (1 − ahead) · wins

`ahead` is the share of the budget that is left to use what is learnt. `promise` is what the alloy adds to the
best true Dmax, and `wins` what its rod adds to the widest rod, both in logarithms. All three count only what
the picks before it, and the pending samples, would not give already.
"""

import numpy as np
import torch
from scipy.special import entr

from agent import policy
from agent.choosing.test_selection import Prospects, TestSelection
from agent.choosing.utility import Utility
from glasschem.blends import Blends
from surrogates.features.points import Points
from surrogates.quantities import FORMING


def scores(utility: Utility, where: Blends | Points) -> np.ndarray:
    """(candidates, 2) for a search: the logarithms of two power means of Dmax, which its upper tail decides."""
    parts, powers = [torch.zeros(0, 2)], policy.DMAX_POWER * torch.tensor([1, 2])
    for part in where.chunks():
        X = utility.rows(part)[:, None]
        samples = utility.sample(X, policy.SEARCH_DRAWS)
        parts.append((powers * samples[..., 0]).exp().mean(0).log() / powers + utility.log_limits(samples, X))
    return torch.cat(parts).numpy()


class WidestRodSlots:
    """It works on one set of joint draws of the candidates, the `pending` samples and the best that were made."""

    def __init__(
        self,
        utility: Utility,
        testing: TestSelection,
        candidates: Points,
        prospects: Prospects,
        pending: torch.Tensor,
        ahead: float,
    ) -> None:
        made, self._ahead, self._lab = testing.tried[1], ahead, testing.lab
        best_made = made[np.argsort(-scores(utility, made)[:, 0])[: policy.INCUMBENTS]]
        X = torch.cat([utility.rows(candidates), pending, utility.rows(best_made)])
        samples, forming = utility.sample(X, policy.JOINT_DRAWS), utility.models[FORMING]
        true = utility.sampler(policy.JOINT_DRAWS).samplers[0](forming.posterior(X))[..., 0].numpy()
        limits = utility.log_limits(samples, X).numpy()
        self._keeps = np.exp(limits - limits[: len(candidates)].max()).clip(max=1)
        self._utility, self._castings = (
            np.exp(policy.DMAX_POWER * true) * self._keeps,
            samples[..., 0].numpy(),
        )
        self._prizes, self._teaches = testing.prizes, prospects.teaches

        # In each draw: the best utility and prize so far, and the outcomes of the latest tests, as bits.
        # With nothing made yet, half of what the best candidate should give is there to beat.
        self._best = self._utility[:, len(candidates) :].max(1, initial=0)
        self._best += (not self._best.any()) * self._utility.mean(0).max() / 2
        self._won, self._outcomes = np.zeros(len(samples)), np.zeros(len(samples), int)
        for row, size_mm in enumerate(pending[:, -1].numpy(), len(candidates)):
            self._add(row, size_mm, float(testing.rod_prize(np.array(size_mm))))

    def values(self, rows: np.ndarray, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of pairs of a candidate and a test: the part that is learning, and the part that is winning."""
        promise = np.log(np.maximum(self._utility, self._best[:, None]).mean(0) / self._best.mean())
        passes = self._castings[:, rows] >= np.log(self._lab.reach_mm[0, tests])
        teaches = self._teaches[rows, tests] * np.where(self._lab.is_rod[tests], self._unforeseen(passes), 1)
        wins = (passes * self._prizes[tests] - self._won[:, None]).clip(0).mean(0) * self._keeps[rows]
        # Even the last batch learns, where it has nothing left to win.
        weight = max(self._ahead, 0.01) * policy.LEARNING / policy.DMAX_POWER
        return weight * (promise[rows] + 1e-9 * self._keeps[rows]) * teaches, (1 - self._ahead) * wins

    def take(self, row: int, test: int) -> None:
        self._add(row, self._lab.reach_mm[0, test], self._prizes[test])

    def _add(self, row: int, size_mm: float, prize: float) -> None:
        passes = self._castings[:, row] >= np.log(size_mm)
        self._best, self._won = (
            np.maximum(self._best, self._utility[:, row]),
            np.maximum(self._won, prize * passes),
        )
        self._outcomes = (2 * self._outcomes + passes) % 2**policy.OUTCOMES

    def _unforeseen(self, passes: np.ndarray) -> np.ndarray:
        """How much of each outcome's entropy the other tests leave. So like alloys get different moulds."""
        groups = np.equal.outer(np.unique(self._outcomes), self._outcomes).astype(float)
        within, overall = groups @ passes / groups.sum(1, keepdims=True), passes.mean(0)
        left, whole = groups.mean(1) @ (entr(within) + entr(1 - within)), entr(overall) + entr(1 - overall)
        return ((left + 1e-3) / (whole + 1e-3)) ** policy.REDUNDANCY
