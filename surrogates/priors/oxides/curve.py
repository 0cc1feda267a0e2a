"""The fixed points of one viscosity curve, whose neighbours' corrections must not pull it apart."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from glasschem.viscosity import LIMIT
from surrogates.features.points import Points
from surrogates.priors.oxides.head import TG_APART, TIED
from surrogates.priors.oxides.output import Output

# Along the curve, in ln(log η - A), a correction's weight falls by e over this.
_REACH = 0.4


@dataclass(frozen=True, eq=False)
class Curve:
    """By column: each fixed point's log10 of Pa·s; and the outputs of those, and of Tg."""

    levels: Mapping[str, float]
    outputs: Mapping[str, Output]

    def __call__(self, points: Points) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """As each `Output`, with the corrections averaged along the curve, and Tg kept near 10¹² Pa·s."""
        found = {name: output(points) for name, output in self.outputs.items()}
        expected = np.array([self.outputs[name].networks_mean(points) for name in self.levels])
        means, variances = np.transpose([found[name] for name in self.levels], (1, 0, 2))
        along = np.log(np.array(list(self.levels.values())) - LIMIT)
        weights = np.exp(-np.abs(along[:, None] - along) / _REACH)
        means = expected + weights @ ((means - expected) / variances) / (weights @ (1 / variances))
        found |= zip(self.levels, zip(means, variances, strict=True), strict=True)
        if found.keys() >= set(TIED):
            (tg, tg_variance), (point, variance) = (found[name] for name in TIED)
            # The less certain of the two gives way.
            excess = (tg - point - (tg - point).clip(-TG_APART, TG_APART)) / (tg_variance + variance)
            found[TIED[0]] = tg - excess * tg_variance, tg_variance
            found[TIED[1]] = point + excess * variance, variance
        return found
