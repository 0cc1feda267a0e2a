"""Classifiers that scikit-learn fits, kept and run as plain arrays.

So they can come with the package, and a command that only predicts saves the time of importing it.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from surrogates.shipped import Arrays

# Each layer's (networks, inputs + 1, outputs) weights, with the bias last.
Layers = Sequence[np.ndarray]


def fit_network(
    x: np.ndarray, labels: np.ndarray, weights: np.ndarray | None, **options: Any
) -> list[np.ndarray]:
    """The layers of one `MLPClassifier`. With two classes it has one output: the log odds of the second."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it stops early by design
        fitted = MLPClassifier(max_iter=12, **options).fit(x, labels, weights)
    return [np.vstack(each)[None] for each in zip(fitted.coefs_, fitted.intercepts_, strict=True)]


def network_outputs(layers: Layers, x: np.ndarray) -> np.ndarray:
    """(networks, rows, outputs)"""
    for depth, weights in enumerate(layers):
        x = (x.clip(0) if depth else x) @ weights[:, :-1] + weights[:, -1:]
    return x


def fit_trees(
    x: np.ndarray, labels: np.ndarray, weights: np.ndarray, votes: np.ndarray, **options: Any
) -> Arrays:
    """The nodes of an `ExtraTreesClassifier`, depth first. Each leaf has its mean of `votes[label]`."""
    from sklearn.ensemble import ExtraTreesClassifier

    forest = ExtraTreesClassifier(**options, n_jobs=-1).fit(x, labels, weights)
    trees = [each.tree_ for each in forest.estimators_]
    feature, threshold, value = (
        np.concatenate([getattr(tree, name) for tree in trees]) for name in ("feature", "threshold", "value")
    )
    is_leaf = feature < 0
    right = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in trees])
    return {
        "sizes": np.array([tree.node_count for tree in trees]),
        # A leaf leads to itself.
        "feature": feature.clip(0).astype(np.int16),
        "threshold": np.where(is_leaf, -np.inf, threshold).astype(np.float32),
        "right": (right * ~is_leaf).astype(np.int32),
        "votes": (value[:, 0] @ votes[forest.classes_] * is_leaf[:, None]).astype(np.float16),
    }


def tree_votes(trees: Arrays, x: np.ndarray) -> np.ndarray:
    """(trees, rows, votes)"""
    roots, cells = trees["sizes"].cumsum() - trees["sizes"], x.astype(np.float32).ravel()
    leaves = np.empty(len(roots) * len(x), int)
    nodes, moving = roots.repeat(len(x)), np.arange(len(leaves))
    starts = np.tile(np.arange(len(x)) * x.shape[1], len(roots))
    while len(moving):
        for _ in range(5):  # setting aside those that have arrived costs as much as a step
            goes_left = cells.take(starts + trees["feature"].take(nodes)) <= trees["threshold"].take(nodes)
            steps = trees["right"].take(nodes)
            nodes += steps - goes_left * (steps - 1)
        leaves[moving], going = nodes, np.flatnonzero(steps)
        nodes, moving, starts = nodes.take(going), moving.take(going), starts.take(going)
    return trees["votes"].take(leaves, 0).reshape(len(roots), len(x), -1).astype(float)
