"""The paper's three classifiers of glass against crystal, and its oversampling."""

from collections.abc import Callable

import numpy as np
from imblearn.over_sampling import SMOTE
from sklearn.base import ClassifierMixin
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

# The paper's Gaussian kernel is exp(-|x - x'|² / scale²), with a scale of 0.71.
GAUSSIAN_GAMMA = 1 / 0.71**2
_SMOTE_NEIGHBOURS = 5


def adaboost(seed: int) -> AdaBoostClassifier:
    # 342 splits make 343 leaves.
    tree = DecisionTreeClassifier(max_leaf_nodes=343)
    return AdaBoostClassifier(tree, n_estimators=143, learning_rate=0.961, random_state=seed)


# Each takes a seed, and expects standardised descriptors.
CLASSIFIERS: dict[str, Callable[[int], ClassifierMixin]] = {
    "AdaBoost": adaboost,
    "SVM": lambda seed: SVC(C=1, gamma=GAUSSIAN_GAMMA),
    "KNN": lambda seed: KNeighborsClassifier(10),
}


def oversample(scaled: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Add synthetic rows of the rarer class, after the real ones, until the classes are level (SMOTE)."""
    rarer = min(np.count_nonzero(labels), np.count_nonzero(labels == 0))
    if rarer < 2:
        # A synthetic row lies between two real ones.
        return scaled, labels
    smote = SMOTE(k_neighbors=min(_SMOTE_NEIGHBOURS, rarer - 1), random_state=seed)
    return smote.fit_resample(scaled, labels)
