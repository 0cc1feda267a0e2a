"""The candidates that a batch is picked from: the best of a space, or some that spread over it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from agent import policy
from agent.choosing.utility import Utility
from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.blends import Blends
from surrogates.model import Surrogate

Score = Callable[[Blends], np.ndarray]


@dataclass(frozen=True, eq=False)
class Free:
    """Compositions that are legal, meltable and unpublished, and keep their spacing from those `taken`."""

    space: SearchSpace
    surrogate: Surrogate
    taken: Blends
    eligible: Score

    def best(self, score: Score, rough_score: Score, count: int, rng: np.random.Generator) -> Blends:
        """The `count` best, and then others farther and farther apart.

        Where there are rough models, they search the space, and the real ones go on from the best of that.
        """
        space, rough = self.space, replace(self, surrogate=self.surrogate.rough())
        known = rng.permutation(space.snap(self.surrogate.known_blends))[:500]
        around_known = space.move(np.repeat(known, 2, axis=0), rng)
        starts = np.vstack([self._sample(count, rng), known, around_known[space.legal(around_known)]])
        points, scores = search.climb(space, starts, partial(rough._scores, rough_score), rng)
        if rough.surrogate is not self.surrogate:
            finalists = self._apart(points, scores, policy.FINALISTS + count)
            points, scores = search.climb(space, finalists, partial(self._scores, score), rng, 1, 0)
        return space.blends(self._apart(points, scores, count))

    def _scores(self, score: Score, points: np.ndarray) -> np.ndarray:
        blends = self.space.blends(points)
        free = self._has(blends)
        scores = score(blends[free])
        every = np.full((len(points), scores.shape[1]), -np.inf)
        every[free] = scores
        return every

    def _apart(self, points: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
        space, order = self.space, search.ranked(scores)
        widening = np.linspace(0, policy.SHORTLIST_WIDENING * space.axes.extent, policy.SHORTLIST)
        spacings, order = space.spacing + np.pad(widening, (count, 0)), order[np.isfinite(scores[order, 0])]
        return points[search.spaced(space.blends(points).fractions, order, spacings)]

    def spread(self, utility: Utility, count: int, rng: np.random.Generator) -> Blends:
        sample = self.space.blends(self._sample(count, rng))
        free = sample[self._has(sample)]
        order = spread(free, utility, self.taken, count)
        return free[search.spaced(free.fractions, order, np.full(count, self.space.spacing))]

    def _sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.space.sample(max(search.SAMPLE, 20 * count), rng)

    @cached_property
    def _new(self) -> float:
        return max(policy.NEW_DISTANCE * self.space.axes.extent, self.space.min_distance - 1e-6)

    @cached_property
    def _published(self) -> Blends:
        published = self.surrogate.literature.blends
        return published[published.share_of(self.space.components) >= 1 - self._new / 100 - 1e-9]

    def _has(self, blends: Blends) -> np.ndarray:
        return (
            is_apart(blends, self.taken, self.space)
            & ~blends.within(self._published, self._new)
            & self.space.makeable(blends, self.surrogate)
            & self.eligible(blends)
        )


def spread(blends: Blends, utility: Utility, taken: Blends, count: int) -> np.ndarray:
    """Rows that cover each component's range, as far as they are likely to be glasses that keep the limits.

    All that are at least half as likely as the best count alike.
    """
    if not len(blends):
        return np.zeros(0, int)
    chances = np.concatenate([utility.chances(part) for part in blends.chunks()])
    return search.fill(
        blends.fractions, taken.over(blends.components), count, chances.clip(max=chances.max() / 2)
    )


def is_apart(blends: Blends, others: Blends, space: SearchSpace) -> np.ndarray:
    return ~blends.within(others, max(space.spacing, 1e-3) - 1e-6)
