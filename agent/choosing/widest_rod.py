"""The search for the widest rod. Each slot takes the alloy and the test that would teach or win most:

    value = ahead · LEARNING · promise · teaches  +  (1 − ahead) · wins

`ahead` is the share of the budget that is left to use what is learnt. `promise` is what the alloy adds to the
best true Dmax, weighted by how good it is expected to be. `teaches` is 1 for its most telling test. `wins` is
what its rod adds to the widest rod. Each counts only what earlier picks and pending samples would not give.
"""

import numpy as np
import torch
from scipy.special import entr

from agent import policy
from agent.choosing.test_selection import Prospects, TestSelection
from agent.choosing.utility import Utility
from glasschem.blends import Blends
from glasschem.schema.items import RIBBON_MM
from surrogates.features.points import Points
from surrogates.quantities import FORMING


def scores(utility: Utility, where: Blends | Points) -> np.ndarray:
    """(candidates, 2) for a search: the logarithms of two power means of Dmax."""
    parts, powers = [torch.zeros(0, 2)], policy.DMAX_POWER * torch.tensor([1, 2])
    for part in where.chunks():
        X = utility.rows(part)[:, None]
        samples = utility.sample(X, policy.SEARCH_DRAWS)
        parts.append((powers * samples[..., 0]).exp().mean(0).log() / powers + utility.log_limits(samples, X))
    return torch.cat(parts).numpy()


class WidestRodSlots:
    """It works on joint draws of the candidates, the `pending` samples and the best that were cast."""

    def __init__(
        self,
        utility: Utility,
        testing: TestSelection,
        candidates: Points,
        prospects: Prospects,
        pending: torch.Tensor,
        ahead: float,
    ) -> None:
        (tried, made), self._ahead, self._lab = testing.tried, ahead, testing.lab
        made = made[(tried["shown_mm"] > RIBBON_MM).to_numpy()]
        best_made = made[np.argsort(-scores(utility, made)[:, 0])[: policy.INCUMBENTS]]
        X = torch.cat([utility.rows(candidates), pending, utility.rows(best_made)])
        samples, forming = utility.sample(X, policy.JOINT_DRAWS), utility.models[FORMING]
        true = utility.sampler(policy.JOINT_DRAWS).samplers[0](forming.posterior(X))[..., 0].numpy()
        limits = utility.log_limits(samples, X).numpy()
        self._keeps = np.exp((limits - limits[: len(candidates)].max()).clip(-600, 0))
        self._utility = np.exp(policy.DMAX_POWER * true) * self._keeps
        self._castings = samples[..., 0].numpy()
        # A rod waits for a wedge that could show as much, and then confirms it.
        wedge_mm = self._lab.reach_mm[1, ~self._lab.is_rod].max(initial=0)
        is_shown = testing.bracket_mm(candidates.blends)[0] > RIBBON_MM
        self._prizes = testing.prizes * (is_shown[:, None] | (self._lab.reach_mm[0] > wedge_mm))
        self._teaches = prospects.teaches
        self._is_sure = self._lab.is_rod & (prospects.p_pass > 1 - policy.ALL_BUT_SURE)

        # In each draw: the best utility and prize so far, and the outcomes of the latest tests, as bits.
        # With nothing cast yet, half the Dmax that the best candidate should have is there to beat.
        self._best = self._utility[:, len(candidates) :].max(1, initial=0)
        self._best += (not self._best.any()) * self._utility.mean(0).max() / 2**policy.DMAX_POWER
        self._won, self._outcomes = np.zeros(len(samples)), np.zeros(len(samples), int)
        for row, size_mm in enumerate(pending[:, -1].numpy(), len(candidates)):
            self._add(row, size_mm, float(testing.rod_prize(np.array(size_mm))))

    def values(self, rows: np.ndarray, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of pairs of a candidate and a test: the part that is learning, and the part that is winning."""
        expected = np.log(self._utility.mean(0)[rows]) / policy.DMAX_POWER
        gains = np.log(np.maximum(self._utility, self._best[:, None]).mean(0) / self._best.mean())[rows]
        promise = np.exp(expected - expected.max()) * (gains / policy.DMAX_POWER + policy.OWN_PROMISE)

        passes = self._castings[:, rows] >= np.log(self._lab.reach_mm[0, tests])
        teaches = self._teaches[rows, tests] * np.where(self._lab.is_rod[tests], self._unforeseen(passes), 1)
        wins = (passes * self._prizes[rows, tests] - self._won[:, None]).clip(0).mean(0) * self._keeps[rows]
        # All but sure to pass, it must add to the widest rod: what it would win, another pick may have won.
        teaches *= ~(self._is_sure[rows, tests] & (wins < policy.ALL_BUT_SURE))
        most = np.full(len(self._teaches), 1e-12)
        np.maximum.at(most, rows, teaches)
        # Even the last batch learns, where it has nothing left to win.
        learning = max(self._ahead, 0.01) * policy.LEARNING * promise * teaches / most[rows]
        return learning, (1 - self._ahead) * wins

    def take(self, row: int, test: int) -> None:
        self._add(row, self._lab.reach_mm[0, test], self._prizes[row, test])

    def _add(self, row: int, size_mm: float, prize: float) -> None:
        passes = self._castings[:, row] >= np.log(size_mm)
        self._best = np.maximum(self._best, self._utility[:, row])
        self._won = np.maximum(self._won, prize * passes)
        self._outcomes = (2 * self._outcomes + passes) % 2**policy.OUTCOMES

    def _unforeseen(self, passes: np.ndarray) -> np.ndarray:
        """How much of each outcome's entropy the other tests leave. So like alloys get different moulds."""
        groups = np.equal.outer(np.unique(self._outcomes), self._outcomes).astype(float)
        within, overall = groups @ passes / groups.sum(1, keepdims=True), passes.mean(0)
        left, whole = groups.mean(1) @ (entr(within) + entr(1 - within)), entr(overall) + entr(1 - overall)
        return left / whole.clip(1e-9)
