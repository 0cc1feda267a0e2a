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
    """By column: each fixed point's log10 of Pa·s; and the outputs of all the properties."""

    levels: Mapping[str, float]
    outputs: Mapping[str, Output]

    def at(self, column: str, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """As the column's `Output`, made to agree with the others."""
        if column in self.levels:
            return points.once(self._fixed_points)[column]
        return self._tg(points) if self._is_tied and column == TIED[0] else self.outputs[column](points)

    @property
    def _is_tied(self) -> bool:
        return self.outputs.keys() >= set(TIED)

    def _fixed_points(self, points: Points) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """With the corrections averaged along the curve."""
        expected = np.array([self.outputs[name].networks_mean(points) for name in self.levels])
        means, variances = np.transpose([points.once(self.outputs[name]) for name in self.levels], (1, 0, 2))
        along = np.log(np.array(list(self.levels.values())) - LIMIT)
        weights = np.exp(-np.abs(along[:, None] - along) / _REACH)
        means = expected + weights @ ((means - expected) / variances) / (weights @ (1 / variances))
        if self._is_tied:
            tg, place = self._tg(points)[0], list(self.levels).index(TIED[1])
            means[place] = means[place].clip(tg - TG_APART, tg + TG_APART)
        return dict(zip(self.levels, zip(means, variances, strict=True), strict=True))

    def _tg(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """If it is too far from the annealing point, it moves by its share of the two variances."""
        (tg, tg_variance), (point, variance) = (points.once(self.outputs[name]) for name in TIED)
        excess = tg - point - (tg - point).clip(-TG_APART, TG_APART)
        return tg - excess * tg_variance / (tg_variance + variance), tg_variance
