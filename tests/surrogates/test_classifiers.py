import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from surrogates.priors.classifiers import fit_trees, tree_votes


def test_trees_as_arrays_vote_as_scikit_learns_do():
    rng = np.random.default_rng(0)
    x, asked, weights = rng.random((400, 6)), rng.random((150, 6)), rng.random(400)
    labels, options = rng.choice([0, 2], 400), {"n_estimators": 7, "min_samples_leaf": 2, "random_state": 0}
    ours = tree_votes(fit_trees(x, labels, weights, np.eye(3), **options), asked).mean(0)
    theirs = ExtraTreesClassifier(**options).fit(x, labels, weights).predict_proba(asked)
    assert np.allclose(ours[:, [0, 2]], theirs, atol=1e-3) and not ours[:, 1].any()
