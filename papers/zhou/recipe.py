"""The pair of models that the paper designed its alloys with: AdaBoost, then a rational-quadratic GP."""

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from glasschem.errors import GlassloopError
from papers.zhou.classifiers import adaboost, oversample
from papers.zhou.gp import RATIONAL_QUADRATIC, StatedGP


def fit_screen(descriptors: np.ndarray, is_glass: np.ndarray, seed: int) -> Pipeline:
    """Scale, oversample and boost. Column 1 of `predict_proba` is the vote for a glass.

    The vote passes an alloy above 0.5, but it is not a calibrated probability.
    """
    labels = np.asarray(is_glass).astype(int)
    if labels.all() or not labels.any():
        raise GlassloopError(
            f"The paper's screen needs both glasses and crystals to learn from, but {labels.sum()} "
            f"of the {len(labels)} known alloys are glasses."
        )
    scaler = StandardScaler().fit(descriptors)
    return make_pipeline(scaler, adaboost(seed).fit(*oversample(scaler.transform(descriptors), labels, seed)))


def fit_gp(descriptors: np.ndarray, ln_dmax: np.ndarray) -> StatedGP:
    """The stated kernel. The constant mean and the noise are not stated, and are fitted by likelihood."""
    if not len(descriptors):
        raise GlassloopError("The paper's GP needs at least one measured diameter, and there is none.")
    return StatedGP.fit(descriptors, ln_dmax, RATIONAL_QUADRATIC)
