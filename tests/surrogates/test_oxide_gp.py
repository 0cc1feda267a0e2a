import pickle

import numpy as np
import pytest

from glasschem.blends import Blends
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from surrogates.features.points import Points
from surrogates.priors.oxides.tg import fit_oxide_tg


def glasses(*formulas):
    return Blends.of([OXIDE.parse(formula) for formula in formulas])


@pytest.fixture(scope="module")
def literature():
    table = bundled.literature(OXIDE, 0).sample(1100, random_state=0)
    return glasses(*table["formula"]), table["tg_k"].to_numpy()


@pytest.fixture(scope="module")
def model(literature):
    return fit_oxide_tg(literature[0][:400], literature[1][:400])


def coverage(model, blends, tg_k):
    belief = model.at(Points(blends))
    return np.mean(np.abs(np.log(tg_k) - belief.mean) < 1.645 * np.sqrt(belief.variance + model.noise))


def test_held_out_glasses_are_predicted_with_honest_intervals(model, literature):
    blends, tg_k = literature[0][400:], literature[1][400:]
    assert np.abs(np.exp(model.at(Points(blends)).mean) - tg_k).mean() < 28
    assert 0.87 < coverage(model, blends, tg_k) < 0.97


def test_a_wild_row_hardly_moves_its_own_prediction():
    blends = Blends(("SiO2", "B2O3", "Na2O"), np.random.default_rng(0).dirichlet([6, 3, 2], 80))
    true_k = 500 + 400 * blends.fractions[:, 0]
    in_celsius = true_k - 273 * (np.arange(80) < 3)
    predicted_k = np.exp(fit_oxide_tg(blends, in_celsius).at(Points(blends[:3])).mean)
    assert predicted_k == pytest.approx(true_k[:3], abs=15)


def test_doubt_grows_with_a_new_oxide_and_a_result_removes_it(model):
    leads = [f"{75 - lead}SiO2-25Na2O-{lead}PbO" for lead in (0, 0.01, 5, 20, 22)]
    belief = model.at(Points(glasses(*leads, "55SiO2-25Na2O-20ZrO2", "70TeO2-30ZnO")))
    assert belief.mean[1] == pytest.approx(belief.mean[0], abs=0.005)
    assert belief.mean[3] < belief.mean[0] < belief.mean[5]
    assert (np.diff(belief.variance[1:5]) > 0).all()
    assert belief.variance[3] > 0.1**2
    covariance = model.covariance(belief.factors, belief.factors)
    assert np.diag(covariance) == pytest.approx(belief.variance)
    assert np.linalg.eigvalsh(covariance).min() > -1e-12
    left = 1 - covariance[3] ** 2 / (belief.variance[3] + model.noise) / belief.variance
    assert left[4] < 0.15
    assert left[5] > 0.9


def test_a_few_like_glasses_do_not_make_it_sure_of_far_ones():
    known = glasses(*[f"{70 + step}SiO2-{30 - step}Na2O" for step in range(5)] * 2)
    model = pickle.loads(pickle.dumps(fit_oxide_tg(known, np.full(10, 740.0))))
    assert coverage(model, glasses("SiO2", "B2O3", "50SiO2-50CaO"), np.array([1000, 530, 1060])) == 1
    assert model.noise > 0.005**2
