import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, RationalQuadratic
from sklearn.metrics import r2_score
from sklearn.preprocessing import StandardScaler

from benchmarks.zhou_data import published_elements
from benchmarks.zhou_descriptors import matching_rows
from glasschem.errors import GlassloopError
from papers.zhou import gp, rule
from papers.zhou.classifiers import CLASSIFIERS, oversample
from papers.zhou.network import OPTIMISERS, Errors, fit_network
from papers.zhou.recipe import fit_gp, fit_screen
from papers.zhou.regressors import REGRESSORS
from surrogates.features.descriptors import ElementData


def made_up(count, seed, noise=0.1):
    """Eight descriptors on very different scales that follow two hidden variables, and a smooth target."""
    random = np.random.default_rng(seed)
    hidden = random.uniform(-1, 1, (count, 2))
    descriptors = hidden @ np.random.default_rng(0).normal(size=(2, 8)) * np.logspace(-3, 2, 8)
    return descriptors, 1 + 2 * hidden[:, 0] - hidden[:, 1] ** 2 + random.normal(0, noise, count)


@pytest.mark.parametrize(
    ("stated", "reference"),
    [
        (gp.RATIONAL_QUADRATIC, 2.19**2 * RationalQuadratic(0.89, 0.16)),
        (gp.SQUARED_EXPONENTIAL, 1.48**2 * RBF(0.70)),
        (gp.EXPONENTIAL, 1.86**2 * Matern(2.79, nu=0.5)),
    ],
)
def test_the_posterior_matches_scikit_learn(stated, reference):
    (x, y), (new, _) = made_up(60, 1), made_up(7, 2)
    model, scaler = gp.StatedGP.fit(x, y, stated), StandardScaler().fit(x)
    other = GaussianProcessRegressor(reference, alpha=model.noise, optimizer=None)
    other.fit(scaler.transform(x), y - model.constant)
    mean, covariance = other.predict(scaler.transform(new), return_cov=True)
    assert model.mean(new) == pytest.approx(mean + model.constant)
    _, variance, traits = model.at(new)
    assert variance == pytest.approx(np.diag(covariance))
    assert model.gp.covariance(traits[:3], traits) == pytest.approx(covariance[:3], abs=1e-8)


def test_the_unstated_noise_and_mean_are_learnt():
    x, y = made_up(400, 1, noise=0.5)
    model = fit_gp(x, y)
    assert np.sqrt(model.noise) == pytest.approx(0.5, abs=0.1)
    assert fit_gp(x, y + 5).constant == pytest.approx(model.constant + 5, abs=1e-3)


def test_the_pair_survives_pickling_and_tiny_tables():
    x, y = made_up(40, 1)
    screen, model = pickle.loads(pickle.dumps((fit_screen(x, y > np.sort(y)[1], 0), fit_gp(x[:1], y[:1]))))
    assert screen.predict_proba(x)[y.argmax(), 1] > 0.5 > screen.predict_proba(x)[y.argmin(), 1]
    assert model.mean(x[:2]) == pytest.approx(y[0])


def test_the_pair_says_what_it_lacks():
    x, y = made_up(5, 1)
    with pytest.raises(GlassloopError, match="5 of the 5"):
        fit_screen(x, np.ones(5), 0)
    with pytest.raises(GlassloopError, match="measured diameter"):
        fit_gp(x[:0], y[:0])


def test_oversampling_levels_the_classes_and_keeps_the_real_rows_first():
    x, y = made_up(100, 1)
    labels = (y > 0).astype(int)
    more, more_labels = oversample(x, labels, 0)
    assert more_labels.mean() == 0.5
    assert np.array_equal(more[:100], x)
    assert not more_labels[100:].any()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_learns_a_boundary(name):
    (x, y), (new, truth) = made_up(300, 1), made_up(100, 2)
    scaler = StandardScaler().fit(x)
    model = CLASSIFIERS[name](0).fit(scaler.transform(x), y > 0)
    assert model.score(scaler.transform(new), truth > 0) > 0.88


@pytest.mark.parametrize("name", REGRESSORS)
def test_each_regressor_learns_a_surface(name):
    new, truth = made_up(100, 2)
    assert r2_score(truth, REGRESSORS[name](*made_up(300, 1))(new)) > 0.9


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_each_optimiser_trains_the_network(optimiser):
    new, truth = made_up(100, 2)
    assert r2_score(truth, fit_network(*made_up(300, 1), optimiser, seed=0)(new)) > 0.85


def test_the_networks_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    errors, weights = Errors(random.normal(size=(30, 9)), random.normal(size=30)), random.normal(size=201)
    assert errors.gradient(weights) == pytest.approx(approx_fprime(weights, errors.mean_square), abs=1e-4)


def test_the_rule_needs_both_unlike_sizes_and_attraction():
    enthalpy = np.array([[0, -20, -1, -30], [-20, 0, 0, 0], [-1, 0, 0, 0], [-30, 0, 0, 0]])
    data = ElementData(tuple("ABCD"), np.array([1.6, 1.2, 1.2, 1.6]), *np.ones((3, 4)), enthalpy)
    halves = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 1]]) / 2
    assert rule.size_mismatch(halves, data) == pytest.approx([1 / 7, 1 / 7, 0])
    assert rule.mixing_enthalpy_kj_mol(halves, data) == pytest.approx([-20, -1, -30])
    assert rule.passes_rule(halves, data).tolist() == [True, False, False]


def test_the_descriptors_as_written_match_the_published_ones(shared_data):
    folder = shared_data / "zhou2021"
    assert matching_rows(pd.read_csv(folder / "classification.csv"), published_elements(folder)).sum() >= 6926
