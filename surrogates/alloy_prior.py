"""The literature's model of one property of alloys: a GP, with extra trees sharing in its mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import ndtri
from sklearn.ensemble import ExtraTreesRegressor

from surrogates.alloy_kernels import Inputs, Shape
from surrogates.forests import forest_mean
from surrogates.gp import Belief, ExactGP, evaluate, tune
from surrogates.prior import Points
from surrogates.screen import element_sets

# Exact inference costs the cube of the rows. Past these, a random subset stands for a user's larger table.
_TUNING_ROWS, _GP_ROWS = 900, 4000
_USUAL_NOISE = {"rough": 0.03, "smooth": 0.004}
# Published temperatures hold misprints, so their noise is Student's t with this many degrees of freedom.
_DEGREES_OF_FREEDOM = 3


@dataclass(frozen=True, eq=False)
class AlloyPrior:
    inputs: Inputs
    gp: ExactGP
    sets: tuple[str, ...]
    trees: ExtraTreesRegressor | None
    tree_share: float
    # The factor on every variance that makes the intervals hold for element sets not yet seen.
    widening: float
    noise: float

    def at(self, points: Points) -> Belief:
        belief = self.gp.at(self.inputs(points))
        mean = belief.mean
        if self.trees is not None:
            mean = mean + self.tree_share * (
                forest_mean(self.trees, points.features(*self.sets))[:, 0] - mean
            )
        return replace(belief, mean=mean, variance=self.widening * belief.variance)

    def covariance(self, left: Belief, right: Belief) -> np.ndarray:
        return self.widening * self.gp.covariance(left, right)


def fit_alloy_prior(
    points: Points, values: np.ndarray, least_sd: float, sets: Sequence[str], shape: Shape, tree_share: float
) -> AlloyPrior:
    """Fit scaling, hyperparameters, trees and calibration to these rows alone.

    `least_sd` keeps a narrow table, whose values hardly vary, from making the model sure of every alloy.
    """
    forest = ExtraTreesRegressor(150, max_features=0.2, random_state=0)
    trees = forest.fit(points.features(*sets), values) if tree_share else None
    rows = np.random.default_rng(0).permutation(len(points))[:_GP_ROWS]
    points, values = points[rows], values[rows]
    inputs = Inputs.fit(points, sets, shape)
    x, kernel = inputs(points), inputs.kernel()
    offset, scale = float(values.mean()), max(float(values.std()), least_sd)
    standard, some = (values - offset) / scale, slice(_TUNING_ROWS)

    distrust = np.ones(len(values))
    noise = tune(kernel, x[some], standard[some], _USUAL_NOISE[shape], iterations=8)
    if shape == "smooth":
        distrust = _distrust(evaluate(kernel, x, x), standard, noise)
        noise = tune(kernel, x[some], standard[some], noise, iterations=6, noise_factors=distrust[some])
    gp = ExactGP.given(kernel, x, values, noise * distrust, offset, scale)

    errors, variances = gp.left_out(element_sets(points.blends))
    widening = _widening(errors**2 / (variances - noise * scale**2 * (distrust - 1)))
    return AlloyPrior(inputs, gp, tuple(sets), trees, tree_share, widening, widening * noise * scale**2)


def _distrust(covariance: np.ndarray, targets: np.ndarray, noise: float) -> np.ndarray:
    """The factor on each row's noise under Student's t, by expectation-maximisation.

    The first fits are blurred, or the GP would bend to pass through a misprint and then trust it.
    """
    factors = np.ones(len(targets))
    for blur in (100, 30, 10, 3, 1):
        own = blur * noise * factors
        precision = cho_solve(cho_factor(covariance + np.diag(own)), np.eye(len(own)))
        expected_square = (own * (precision @ targets)) ** 2 + (own - own**2 * precision.diagonal()) / blur
        factors = (_DEGREES_OF_FREEDOM + 2 * expected_square / noise) / (_DEGREES_OF_FREEDOM + 2)
    return factors


def _widening(squared_z: np.ndarray) -> float:
    """The factor that puts 90% of these errors inside their 90% intervals. A few rows count for little."""
    needed = np.quantile(squared_z, 0.9) / ndtri(0.95) ** 2
    return float(np.average([needed, 1], weights=[len(squared_z), 50]))
