"""About how many compositions a space holds."""

import numpy as np
from scipy.special import comb

from agent.space.grid import SearchSpace

_DRAWS, _LISTED = 40_000, 2000


def estimated_size(space: SearchSpace, rng: np.random.Generator) -> float:
    """Knuth's estimate: each legal draw counts for the product of the choices that it had.

    A thin space, which few draws hit, has at least as many as a walk through it finds.
    """
    width, required = len(space.least), space.required.sum()
    sizes = rng.integers(*space.counts, _DRAWS, endpoint=True)
    present = (rng.random((_DRAWS, width)) - space.required).argsort(1).argsort(1) < sizes[:, None]
    weights = (np.ptp(space.counts) + 1) * comb(width - required, sizes - required)
    least, most, points = present * space.least, present * space.most, np.zeros((_DRAWS, width), int)
    for axis in range(width):
        left = space.total - points.sum(1)
        low = np.maximum(least[:, axis], left - most[:, axis + 1 :].sum(1))
        high = np.minimum(most[:, axis], left - least[:, axis + 1 :].sum(1))
        weights = weights * (high - low + 1).clip(0)
        points[:, axis] = rng.integers(low, np.maximum(low, high), endpoint=True)
    return max(float((weights * space.legal(points)).mean()), len(space.sample(_LISTED, rng)))
