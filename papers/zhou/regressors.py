"""The paper's regressors of ln Dmax, each as a function that fits one and returns its predictor."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from papers.zhou.classifiers import GAUSSIAN_GAMMA
from papers.zhou.gp import EXPONENTIAL, RATIONAL_QUADRATIC, SQUARED_EXPONENTIAL, StatedGP, StatedKernel

Predictor = Callable[[np.ndarray], np.ndarray]


def _gp(descriptors: np.ndarray, ln_dmax: np.ndarray, kernel: StatedKernel) -> Predictor:
    return StatedGP.fit(descriptors, ln_dmax, kernel).mean


def _svr(descriptors: np.ndarray, ln_dmax: np.ndarray) -> Predictor:
    model = make_pipeline(StandardScaler(), SVR(C=0.93, epsilon=0.093, gamma=GAUSSIAN_GAMMA))
    return model.fit(descriptors, ln_dmax).predict


def _boosted_trees(descriptors: np.ndarray, ln_dmax: np.ndarray) -> Predictor:
    """The paper calls this a random forest, but the settings it gives are those of boosting."""
    model = GradientBoostingRegressor(
        n_estimators=30, learning_rate=0.1, min_samples_leaf=8, max_depth=None, random_state=0
    )
    return model.fit(descriptors, ln_dmax).predict


REGRESSORS: dict[str, Callable[[np.ndarray, np.ndarray], Predictor]] = {
    "Rational-quadratic GP": partial(_gp, kernel=RATIONAL_QUADRATIC),
    "Squared-exponential GP": partial(_gp, kernel=SQUARED_EXPONENTIAL),
    "Exponential GP": partial(_gp, kernel=EXPONENTIAL),
    "SVR": _svr,
    "Boosted trees": _boosted_trees,
}
