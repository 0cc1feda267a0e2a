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
    if len(disordered := np.flatnonzero((np.diff(means, axis=0) < 0).any(0))):
        from sklearn.isotonic import isotonic_regression  # slow to import, and seldom needed

        for row in disordered:
            means[:, row] = isotonic_regression(means[:, row], sample_weight=weights[:, row])
    return [replace(each, mean=mean) for each, mean in zip(estimates, means + steps, strict=True)]
