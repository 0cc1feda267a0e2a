"""Choose a batch: from a given pool, or from the whole search space."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from agent import search
from agent.acquisition import Policy, Scorer
from agent.objective import Objective, pareto_front
from agent.outlook import Outlook
from agent.space import SearchSpace
from glasschem.blends import Blends
from surrogates.model import Surrogate, chunks

# Nearer than this to a published composition, in percent, is that composition again.
_NEW_DISTANCE = 0.501
_PENDING_ROWS = 300


@dataclass(frozen=True, eq=False)
class Chooser:
    surrogate: Surrogate
    objective: Objective
    policy: Policy
    # What the samples have shown so far, as `Objective.achieved` gives it.
    achieved: pd.DataFrame
    pending: Blends
    rng: np.random.Generator

    @property
    def blind(self) -> bool:
        """With no literature and no results, there is nothing to prefer one composition by."""
        return self.surrogate.known.empty and not self.objective.limits

    def from_pool(self, pool: Blends, count: int) -> np.ndarray:
        """The rows of the pool to make."""
        if self.blind:
            return search.fill(pool.fractions, _gaps(pool, self.pending), count)
        scorer = self.scorer(pool[self.rng.permutation(len(pool))[:500]])
        shortlist = np.arange(len(pool))
        if len(pool) > _shortlist_size(count):
            shortlist = search.ranked(self.scores(scorer, pool))[: _shortlist_size(count)]
        return shortlist[self._pick(scorer, pool[shortlist], count, np.zeros(len(shortlist), bool))]

    def from_space(
        self, space: SearchSpace, count: int, spacing: float, tried: Blends, again: Blends
    ) -> Blends:
        """Legal compositions, `spacing` from each other and from those `tried` or pending, and not published.

        Those in `again` have been tried, but compete for up to half of the places, for a harder test.
        """
        taken, published = self.pending.join(tried), _near(self.surrogate.literature.blends, space)
        least = max(spacing, 1e-3) - 1e-6

        def is_new(blends: Blends) -> np.ndarray:
            return (_gaps(blends, taken) >= least) & (_gaps(blends, published) > _NEW_DISTANCE)

        sample = space.sample(max(search.SAMPLE, 20 * count), self.rng)
        if self.blind:
            free = space.blends(sample[is_new(space.blends(sample))])
            spread = search.fill(free.fractions, _gaps(free, taken), count) if len(free) else np.zeros(0, int)
            return free[search.spaced(free.fractions, spread, spacing, count)]

        scorer = self.scorer(space.blends(sample[:500]))

        def score(points: np.ndarray) -> np.ndarray:
            blends = space.blends(points)
            return np.where(is_new(blends)[:, None], self.scores(scorer, blends), -np.inf)

        known = self.rng.permutation(space.snap(self.surrogate.known_blends))[:1000]
        around_known = space.move(np.repeat(known, 2, axis=0), self.rng)
        starts = np.vstack([sample, known, around_known[space.legal(around_known)]])
        points, scores = search.climb(space, starts, score, self.rng)
        order = search.ranked(scores)
        order = order[np.isfinite(scores[order, 0])]
        shortlist = space.blends(
            points[search.spaced(points / space.total, order, spacing, _shortlist_size(count))]
        )

        again = again[_gaps(again, self.pending) >= least]
        if len(again):
            again = again[
                search.spaced(again.fractions, search.ranked(self.scores(scorer, again)), spacing, count)
            ]
        shortlist = shortlist.join(again)
        repeats = np.arange(len(shortlist)) >= len(shortlist) - len(again)
        return shortlist[self._pick(scorer, shortlist, count, repeats)] if len(shortlist) else shortlist

    def scorer(self, typical: Blends) -> Scorer:
        outlook = Outlook(self.surrogate, self.objective, typical)
        return Scorer(self.policy, outlook, self.objective.merits(self.achieved), self.rng)

    def scores(self, scorer: Scorer, blends: Blends) -> np.ndarray:
        return np.vstack([scorer(Outlook(self.surrogate, self.objective, part)) for part in chunks(blends)])

    def chance_to_beat(self, batch: Blends) -> float | None:
        """The chance that some member is a glass, keeps the limits, and measures better than all so far.

        With several aims, better means that no sample so far matches it on every aim.
        """
        if self.achieved.empty and self.objective.aims:
            return None
        outlook = Outlook(self.surrogate, self.objective, batch, joint=True)
        samples = outlook.draw(2000, self.rng, measured=True)
        wins = (samples[..., 0] > 0).numpy()
        for name, limit in self.objective.limits.items():
            values = outlook.values(name, samples).numpy()
            wins &= (values >= (limit.min or 0)) & (values <= (limit.max or np.inf))
        if self.objective.aims:
            merits, so_far = outlook.merits(samples).numpy(), self.objective.merits(self.achieved)
            for rival in so_far[pareto_front(so_far)]:
                wins &= (merits > rival).any(-1)
        return float(wins.any(1).mean())

    def _pick(self, scorer: Scorer, shortlist: Blends, count: int, repeats: np.ndarray) -> np.ndarray:
        """Fill the places in turn, each as if the pending samples and earlier picks had been measured."""
        size = len(shortlist)
        candidates = shortlist.join(self.pending[-_PENDING_ROWS:])
        outlook = Outlook(self.surrogate, self.objective, candidates, joint=True)
        for row in range(size, len(candidates)):
            outlook.expect(row, scorer.shortfall(outlook, row))
        picks: list[int] = []
        free = np.ones(size, bool)
        while len(picks) < count and free.any():
            scores = scorer.for_slot(outlook, len(picks), self.rng)[:size]
            picks.append(int(np.flatnonzero(free)[np.argmax(scores[free])]))
            outlook.expect(picks[-1], scorer.shortfall(outlook, picks[-1]))
            free[picks[-1]] = False
            if repeats[picks].sum() >= max(count // 2, 1):
                free &= ~repeats
        return np.array(picks, int)


def _shortlist_size(count: int) -> int:
    return 300 + 4 * count


def _gaps(blends: Blends, others: Blends) -> np.ndarray:
    """Each row's distance to the nearest of the others."""
    return np.concatenate([[], *(part.distances(others).min(1, initial=np.inf) for part in chunks(blends))])


def _near(published: Blends, space: SearchSpace) -> Blends:
    return published[published.over(space.components).sum(1) >= 1 - _NEW_DISTANCE / 100 - 1e-9]
