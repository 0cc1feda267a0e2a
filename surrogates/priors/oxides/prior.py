"""The prior of each property that the networks have learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from glasschem.oxides import OXIDES
from surrogates.features.points import Points
from surrogates.gp.matern import correlation, distances
from surrogates.policy import GLOBAL_ERROR
from surrogates.priors.base import Discrepancy, Moments, Prior
from surrogates.priors.oxides.curve import Curve
from surrogates.priors.oxides.network import amounts
from surrogates.priors.oxides.output import Output

# At a mole fraction x, an oxide that no glass has errs by _NEW * x ** _NEW_POWER of the property's spread.
# That variance is halved once this many glasses have the oxide.
_NEW, _NEW_POWER, _FAMILIAR = 1.5, 0.6, 3
# As shares of a typical error: one lab's scatter, offset and local differences, and a condition's effect.
_SCATTER, _OFFSET, _LOCAL, _CONDITION = 0.5, 0.2, 0.2, 0.4


@dataclass(frozen=True, eq=False)
class JointPrior(Prior):
    output: Output
    curve: Curve
    # For each of `OXIDES`: how much of the uncertainty of a new oxide is left.
    novelty: np.ndarray
    # If so, it is the networks' word alone, with the usual error.
    is_rough: bool = False

    @property
    def rough(self) -> Prior:
        return replace(self, is_rough=True)

    def at(self, points: Points) -> Moments:
        if self.is_rough:
            mean, whole = self.output.roughly(points)
        else:
            mean, whole = self.curve.at(self.output.item.column, points)
        own = self.noise + self.discrepancy.offset_sd**2 + self.discrepancy.local_sd**2
        fractions = points.blends.over(OXIDES)
        variance = (self._novel_sds(fractions, np.flatnonzero(fractions.any(0))) ** 2).sum(1)
        return Moments(
            mean, variance, fractions, np.sqrt(np.maximum(whole - own, whole / 2) / (1 + GLOBAL_ERROR))
        )

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Each new oxide has an effect of its own, which drifts with the rest of the glass."""
        shared = np.flatnonzero(left.any(0) & right.any(0))
        ours, theirs = (self._novel_sds(fractions, shared) for fractions in (left, right))
        return ours @ theirs.T * correlation(distances(left, right)).numpy()

    def _novel_sds(self, fractions: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """How far the oxide of each of these columns may put a glass out, for being little known."""
        return self.output.scale * _NEW * self.novelty[columns] * fractions[:, columns] ** _NEW_POWER


def joint_priors(outputs: Sequence[Output]) -> dict[str, JointPrior]:
    """By column."""
    named = {one.item.column: one for one in outputs}
    levels = {name: one.item.viscosity for name, one in named.items() if one.item.viscosity is not None}
    curve = Curve(levels, named)
    return {name: _prior(output, curve) for name, output in named.items()}


def _prior(output: Output, curve: Curve) -> JointPrior:
    local, typical = output.local, output.scale * output.spread.typical
    having = (local.amounts > amounts(np.array(0.01))).sum(0)
    return JointPrior(
        output,
        curve,
        (1 + having / _FAMILIAR) ** -0.5,
        noise=(_SCATTER * typical) ** 2,
        discrepancy=Discrepancy(0, _OFFSET * typical, _LOCAL * typical, output.offset, _CONDITION * typical),
        logged=output.item.scale == "log",
    )
