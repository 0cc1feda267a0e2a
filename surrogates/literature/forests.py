"""Ask a fitted forest, quickly."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor


def forest_mean(forest: ExtraTreesClassifier | ExtraTreesRegressor, features: np.ndarray) -> np.ndarray:
    """A regressor's `predict` as one column, or a classifier's `predict_proba`.

    Those check their input again for every tree, which is most of their time in a search's small steps.
    """
    inputs = np.ascontiguousarray(features, np.float32)
    return np.mean([each.tree_.predict(inputs) for each in forest.estimators_], axis=0)
