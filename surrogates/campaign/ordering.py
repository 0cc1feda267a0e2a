"""Properties that must come out in order, as the annealing, softening and working points do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from surrogates.posterior import Marginals

# In logarithms, each is at least this far above the one before.
_APART = 0.01


def in_order(estimates: Sequence[Marginals]) -> list[Marginals]:
    """Moved as little as their errors allow, by isotonic regression: the surer of two moves less."""
    steps = _APART * np.arange(len(estimates))[:, None]
    means = np.array([each.mean for each in estimates]) - steps
    weights = np.array([each.sd for each in estimates]) ** -2

    def pooled(first: int, last: int) -> np.ndarray:
        return np.average(means[first : last + 1], 0, weights[first : last + 1])

    def fitted(at: int) -> np.ndarray:
        spans = [[pooled(first, last) for last in range(at, len(means))] for first in range(at + 1)]
        return np.min(spans, 1).max(0)

    return [replace(each, mean=fitted(at) + steps[at]) for at, each in enumerate(estimates)]
