"""The one GP is GPyTorch's, and BoTorch takes it as it is."""

import numpy as np
import pandas as pd
import pytest
import torch
from botorch.acquisition.logei import qLogExpectedImprovement
from botorch.optim import optimize_acqf_discrete
from sklearn.gaussian_process.kernels import Matern as Reference

from glasschem.evidence import as_evidence
from glasschem.systems import ALLOY
from surrogates.features.points import Points
from surrogates.gp.matern import Matern, scaled
from surrogates.gp.model import GP, evaluate, tune
from surrogates.model import models_of


def test_the_smooth_kernel_is_matern_three_halves():
    x = np.random.default_rng(0).random((6, 3))
    assert evaluate(Matern([0, 3], "smooth", 4), x, x) == pytest.approx(Reference(0.5, nu=1.5)(x))


def test_the_quick_posterior_is_gpytorchs_own():
    rng = np.random.default_rng(0)
    gp, new = (
        GP(Matern([0, 2, 3], "rough", 1), rng.random((20, 3)), rng.normal(size=20), 0.1),
        rng.random((5, 3)),
    )
    mean, variance, traits = gp.at(new)
    with torch.no_grad():
        own = gp.posterior(torch.from_numpy(new)).distribution
        assert mean == pytest.approx(own.mean.numpy())
        assert variance == pytest.approx(own.variance.numpy())
        assert gp.covariance(traits, traits) == pytest.approx(own.covariance_matrix.numpy())


def test_tuning_finds_the_noise_and_the_input_that_matters():
    rng, kernel = np.random.default_rng(0), scaled(Matern([0, 1, 2], "smooth", 1, weight_doubt=2), 1)
    x = rng.random((200, 2))
    noise = tune(kernel, x, np.sin(6 * x[:, 0]) + rng.normal(0, 0.3, 200), 0.01, steps=40)
    assert noise**0.5 == pytest.approx(0.3, rel=0.15)
    assert kernel.base_kernel.log_weights[0] > kernel.base_kernel.log_weights[1] + 2


@pytest.fixture(scope="module")
def surrogate(small_literature):
    rods = pd.DataFrame(
        {
            "formula": ["Zr50Cu40Al10", "Zr60Cu30Al10"],
            "dmax_at_least_mm": [10, np.nan],
            "dmax_at_most_mm": [np.nan, 2],
        }
    )
    return models_of(ALLOY, small_literature, as_evidence(rods))


def test_botorch_picks_a_joint_batch_of_compositions_from_a_campaigns_gp(surrogate):
    blends = ALLOY.blends(["Zr49Cu41Al10", "Zr49.1Cu40.9Al10", "Cu46Zr42Al7Ag5", "Al90Ni5Zr5"])
    latent, X = surrogate.latents["ln_dmax"], torch.from_numpy(blends.over(ALLOY.components))
    posterior, estimate = latent.posterior(X), latent.estimate(Points(blends))
    assert posterior.mean[:, 0].numpy() == pytest.approx(estimate.mean)
    assert posterior.variance[:, 0].numpy() + latent.noise == pytest.approx(estimate.sd**2, rel=1e-3)
    picks, _ = optimize_acqf_discrete(qLogExpectedImprovement(latent, np.log(10)), 2, X)
    rows = sorted(torch.cdist(picks, X).argmin(1).tolist())
    assert rows in ([0, 2], [1, 2])  # not both twins


def test_a_1_mm_rod_passes_as_often_as_the_alloy_is_bulk_and_wider_ones_less(surrogate, small_literature):
    blends = ALLOY.blends(["Zr65Cu25Ni10", "Cu60Zr25Ti15", "Zr52Cu38Al10"])
    for model in (surrogate, models_of(ALLOY, small_literature)):
        chances = model.pass_chances(blends, np.array([0.05, 0.5, 1, 3, 20]))
        assert chances[:, [0, 2]] == pytest.approx(model.estimate(blends)[["p_glass", "p_bulk"]].to_numpy())
        assert (np.diff(chances) <= 0).all()
