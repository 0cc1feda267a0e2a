import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from surrogates.literature.forests import forest_mean


def test_it_gives_what_scikit_learn_does():
    rng = np.random.default_rng(0)
    known, unseen = rng.random((2, 60, 4))
    classifier = ExtraTreesClassifier(9, min_samples_leaf=3).fit(known, known[:, 0] > 0.5, rng.random(60))
    regressor = ExtraTreesRegressor(9).fit(known, known.sum(1))
    assert np.allclose(forest_mean(classifier, unseen), classifier.predict_proba(unseen))
    assert np.allclose(forest_mean(regressor, unseen)[:, 0], regressor.predict(unseen))
