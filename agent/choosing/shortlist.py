"""The few hundred candidates that a batch is picked from: the best, and others farther and farther apart."""

from collections.abc import Callable

import numpy as np

from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.blends import Blends
from surrogates.model import Surrogate

SIZE = 160
# Nearer than this to a published composition, in percent, is that composition again.
_NEW_DISTANCE = 0.501
# The last of a shortlist are this much farther apart than the first, in percent.
_WIDENING = 10
Score = Callable[[Blends], np.ndarray]


def from_space(
    space: SearchSpace,
    surrogate: Surrogate,
    score: Score | None,
    count: int,
    taken: Blends,
    rng: np.random.Generator,
) -> Blends:
    """Compositions that are legal, meltable and unpublished, and keep their spacing from those `taken`.

    With nothing to `score` them by, they are `count` that spread over the space.
    """
    new = max(_NEW_DISTANCE * space.axes.extent, space.min_distance - 1e-6)
    published = surrogate.literature.blends
    published = published[published.over(space.components).sum(1) >= 1 - new / 100 - 1e-9]

    def is_free(blends: Blends) -> np.ndarray:
        return (
            is_apart(blends, taken, space)
            & (blends.nearest(published) > new)
            & space.makeable(blends, surrogate)
        )

    sample = space.sample(max(search.SAMPLE, 20 * count), rng)
    if score is None:
        free = space.blends(sample[is_free(space.blends(sample))])
        spread = search.fill(free.fractions, free.nearest(taken), count)
        return free[search.spaced(free.fractions, spread, np.full(count, space.spacing))]

    def score_points(points: np.ndarray) -> np.ndarray:
        blends = space.blends(points)
        free = is_free(blends)
        scores = score(blends[free])
        every = np.full((len(points), scores.shape[1]), -np.inf)
        every[free] = scores
        return every

    known = rng.permutation(space.snap(surrogate.known_blends))[:500]
    around_known = space.move(np.repeat(known, 2, axis=0), rng)
    starts = np.vstack([sample, known, around_known[space.legal(around_known)]])
    points, scores = search.climb(space, starts, score_points, rng)
    order = search.ranked(scores)
    spacings = space.spacing + np.pad(np.linspace(0, _WIDENING * space.axes.extent, SIZE), (count, 0))
    found = space.blends(points)
    return found[search.spaced(found.fractions, order[np.isfinite(scores[order, 0])], spacings)]


def is_apart(blends: Blends, others: Blends, space: SearchSpace) -> np.ndarray:
    return blends.nearest(others) >= max(space.spacing, 1e-3) - 1e-6
