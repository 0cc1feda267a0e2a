"""The one GP is GPyTorch's."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern as Reference

from surrogates.gp.matern import Matern, distances, scaled
from surrogates.gp.model import GP, evaluate, tune


def test_the_kernel_is_matern_three_halves():
    x = np.random.default_rng(0).random((6, 3))
    assert evaluate(Matern([0, 3], 1.5, 4), x, x) == pytest.approx(Reference(0.5, nu=1.5)(x))


def test_the_quick_posterior_is_gpytorchs_own():
    rng = np.random.default_rng(0)
    gp, new = (
        GP(Matern([0, 2, 3], 0.5, 1), rng.random((20, 3)), rng.normal(size=20), 0.1),
        rng.random((5, 3)),
    )
    mean, variance, factors = gp.at(new)
    with torch.no_grad():
        own = gp.posterior(torch.from_numpy(new)).distribution
        assert mean == pytest.approx(own.mean.numpy())
        assert variance == pytest.approx(own.variance.numpy())
        assert gp.covariance(factors, factors) == pytest.approx(own.covariance_matrix.numpy())


def test_tuning_finds_the_noise_and_the_input_that_matters():
    rng, kernel = np.random.default_rng(0), scaled(Matern([0, 1, 2], 1.5, 1, weight_sd=2), 1)
    x = rng.random((200, 2))
    noise = tune(kernel, x, np.sin(6 * x[:, 0]) + rng.normal(0, 0.3, 200), 0.01, steps=40)
    assert noise**0.5 == pytest.approx(0.3, rel=0.15)
    assert kernel.base_kernel.log_weights[0] > kernel.base_kernel.log_weights[1] + 2


@pytest.mark.parametrize("rows", [0, 1, 5])
@pytest.mark.parametrize(("nu", "metric"), [(0.5, "cityblock"), (1.5, "sqeuclidean")])
def test_distances_are_scipys_though_some_columns_do_not_vary(rows, nu, metric):
    rng = np.random.default_rng(0)
    left, right, weights = rng.random((rows, 4)), rng.random((7, 4)), rng.random(4)
    left[:, 1], left[:, 2] = 0, 0.3
    assert distances(left, right, nu, weights).numpy() == pytest.approx(cdist(left, right, metric, w=weights))


@pytest.mark.parametrize(
    ("asked", "threads"), [({}, 1), ({"OPENBLAS_NUM_THREADS": "2"}, min(os.cpu_count(), 2))]
)
def test_numpy_and_scipy_leave_the_cores_to_torch_unless_asked(asked, threads):
    code = (
        "import surrogates.gp.model, threadpoolctl\n"
        "print({one['num_threads'] for one in threadpoolctl.threadpool_info() if one['user_api'] == 'blas'})"
    )
    env = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")} | asked
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == f"{{{threads}}}"
    )


def test_the_last_targets_weights_are_their_part_in_the_mean():
    rng, kernel = np.random.default_rng(0), Matern([0, 3], 1.5, 1)
    x, new = rng.random((20, 3)), rng.random((5, 3))
    gp = GP(kernel, x, rng.normal(size=20), 0.1)
    weights = evaluate(kernel, new, x) @ np.linalg.inv(evaluate(kernel, x, x) + 0.1 * np.eye(20))
    assert gp.weights(gp.at(new)[2], 7) == pytest.approx(weights[:, -7:])
