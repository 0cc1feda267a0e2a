"""What must hold of the posterior of glass forming, over random alloys and results."""

import numpy as np
import pandas as pd
import pytest
import torch
from botorch.acquisition.logei import qLogExpectedImprovement
from botorch.acquisition.objective import ScalarizedPosteriorTransform
from botorch.optim import optimize_acqf_discrete
from botorch.sampling import SobolQMCNormalSampler

from agent import policy
from agent.choosing.acquisition import AcquisitionSlots
from agent.choosing.batch import BatchSelection
from agent.choosing.history import History
from agent.evidence import evidence_of_tests
from agent.settings.model import parse_settings
from glasschem.evidence import as_evidence
from glasschem.schema.items import RIBBON_MM
from glasschem.systems import ALLOY
from surrogates.features.points import Points
from surrogates.model import Surrogate, models_of
from surrogates.quantities import FORMING

SIZES_MM = np.array([RIBBON_MM, 0.3, 1, 2, 3, 5, 8, 12, 20, 40])
SHELVES = [
    "Zr Cu Al Ni",
    "Ti Zr Cu Ni",
    "Fe B Si Nb",
    "Mg Cu Y",
    "Ni Nb",
    "Pd Ni P Cu",
    "La Al Ni",
    "Al Ni Y",
]


def alloys(rng, count):
    """Of one shelf, around one composition."""
    shelf = rng.choice(SHELVES).split()
    centre = rng.dirichlet([12, *[4] * (len(shelf) - 1)])
    percents = 1 + rng.multinomial(100 - len(shelf), centre, count)
    return ["".join(f"{name}{amount}" for name, amount in zip(shelf, row, strict=True)) for row in percents]


def given(formulas=(), sizes_mm=(), passed=()):
    sizes_mm = np.array(sizes_mm, float)
    tests = {
        "formula": pd.Series(formulas, dtype=str),
        "process": np.where(sizes_mm > RIBBON_MM, "cast", "melt_spin"),
        "diameter_mm": np.where(sizes_mm > RIBBON_MM, sizes_mm, np.nan),
        "structure": np.where(passed, "amorphous", "crystalline"),
    }
    evidence = evidence_of_tests(pd.DataFrame(tests))
    return Surrogate(ALLOY, models_of(ALLOY).literature, evidence)


def chances(surrogate, formula):
    return surrogate.pass_chances(ALLOY.blends([formula]), SIZES_MM)[0]


def history(rng, count):
    """Tests whose outcomes are drawn as the literature expects them."""
    formulas, sizes_mm = alloys(rng, count), rng.choice(SIZES_MM[:6], count)
    expected = given().pass_chances(ALLOY.blends(formulas), sizes_mm[:, None])[:, 0]
    return formulas, list(sizes_mm), list(rng.random(count) < expected)


@pytest.mark.parametrize("seed", range(16))
def test_a_pass_never_lowers_that_alloys_chances_and_a_failure_never_raises_them(seed):
    rng = np.random.default_rng(seed)
    (formula,) = alloys(rng, 1)
    before = chances(given(), formula)
    for size_mm in (RIBBON_MM, 1, rng.choice(SIZES_MM[3:])):
        passed, failed = (chances(given([formula], [size_mm], [each]), formula) for each in (True, False))
        assert (passed >= before - 1e-3).all() and (failed <= before + 1e-3).all()
        assert (passed - failed)[size_mm == SIZES_MM] > 0.1


@pytest.mark.parametrize("seed", range(16))
def test_that_holds_after_other_results_too(seed):
    rng = np.random.default_rng(100 + seed)
    formulas, sizes_mm, outcomes = history(rng, rng.integers(2, 20))
    formula, size_mm = formulas[0], rng.choice(SIZES_MM[:7])
    del formulas[: seed % 2], sizes_mm[: seed % 2], outcomes[: seed % 2]
    before = chances(given(formulas, sizes_mm, outcomes), formula)
    passed, failed = (
        chances(given([*formulas, formula], [*sizes_mm, size_mm], [*outcomes, each]), formula)
        for each in (True, False)
    )
    assert (passed >= before - 0.01).all() and (failed <= before + 0.01).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_result_that_was_all_but_certain_changes_little(seed):
    """By Bayes's rule, no chance moves by more than the chance of the other outcome."""
    (formula,) = alloys(np.random.default_rng(200 + seed), 1)
    before = chances(given(), formula)
    surest = np.abs(before - 0.5).argmax()
    after = chances(given([formula], [SIZES_MM[surest]], [before[surest] > 0.5]), formula)
    assert np.abs(after - before).max() <= min(before[surest], 1 - before[surest]) + 0.01


def test_six_thin_rods_of_wide_glasses_hardly_widen_them():
    formulas = [f"Zr{58 - step}Cu{16 + step}Ni13Al10Nb3" for step in range(6)]
    before, after = (
        each.estimate(ALLOY.blends(formulas)) for each in (given(), given(formulas, [5] * 6, [1] * 6))
    )
    assert (after["dmax_mm"] / before["dmax_mm"]).between(1, 1.15).all()


@pytest.mark.parametrize("seed", range(8))
def test_every_figure_is_read_from_one_curve_that_falls(seed):
    rng = np.random.default_rng(300 + seed)
    formulas, *tests = history(rng, 12)
    surrogate, blends = given(formulas, *tests), ALLOY.blends([*formulas, *alloys(rng, 12)])
    curves, table = (
        surrogate.pass_chances(blends, SIZES_MM),
        surrogate.estimate(blends, ["p_glass", "dmax_mm"]),
    )
    assert (np.diff(curves) <= 0).all()
    assert curves[:, [0, 2]] == pytest.approx(table[["p_glass", "p_bulk"]].to_numpy())
    sizes_mm = table[["dmax_low_mm", "dmax_mm", "dmax_high_mm"]].to_numpy()
    assert (sizes_mm >= 1).all()
    low, median, high = (surrogate.pass_chances(blends, sizes_mm) / table[["p_bulk"]].to_numpy()).T
    assert median == pytest.approx(0.5, abs=1e-3) and low - high == pytest.approx(0.9, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_what_the_acquisition_samples_is_what_the_user_sees(seed):
    rng = np.random.default_rng(400 + seed)
    formulas, *tests = history(rng, 10)
    surrogate, blends = given(formulas, *tests), ALLOY.blends([*formulas[:4], *alloys(rng, 4), "Ni60Nb40"])
    selection = BatchSelection(surrogate, parse_settings('[space]\nelements = ["Zr", "Cu"]'), History())
    utility = selection.acquisition(blends).utility
    for X in (utility.rows(blends), utility.rows(blends)[:, None]):
        ln_dmax = utility.sample(X, 8192).numpy().reshape(8192, -1, 1)
        assert (ln_dmax >= np.log(SIZES_MM)).mean(0) == pytest.approx(
            surrogate.pass_chances(blends, SIZES_MM), abs=0.01
        )


@pytest.mark.parametrize("name", ["greedy", "log_ei", "ucb"])
def test_slots_that_share_their_draws_agree_with_botorchs_own_acquisition(name):
    settings = (
        f'[space]\nelements = ["Zr", "Cu"]\n[objective]\nmaximise = "tg_k"\n[model]\nacquisition = "{name}"'
    )
    candidates = Points(ALLOY.blends([f"Zr{zr}Cu{92 - zr}Al8" for zr in range(40, 72, 4)]))
    acquisition = BatchSelection(models_of(ALLOY), parse_settings(settings), History()).acquisition(
        candidates
    )
    X, rows = acquisition.utility.rows(candidates), np.array([0, 1, 3, 4, 5, 6, 7])
    slots = AcquisitionSlots(acquisition, candidates, X[:0])
    slots.take(2, 0)
    theirs = acquisition.monte_carlo(acquisition.trade_offs[0])
    theirs.set_X_pending(X[[2]])
    ours = slots.values(rows, rows)[0] - policy.OWN_SHARE * acquisition.alone(candidates)[rows, 0]
    assert ours == pytest.approx(theirs(X[rows, None]).numpy(), abs=0.06)


@pytest.fixture(scope="module")
def surrogate(small_literature):
    rods = {"dmax_at_least_mm": [10, np.nan], "dmax_at_most_mm": [np.nan, 2], "tg_k": [705, np.nan]}
    return models_of(
        ALLOY,
        small_literature,
        as_evidence(pd.DataFrame({"formula": ["Zr50Cu40Al10", "Zr60Cu30Al10"], **rods})),
    )


def fractions(*formulas):
    return torch.from_numpy(ALLOY.blends(formulas).over(ALLOY.components))


def test_botorch_picks_a_joint_batch_of_compositions(surrogate):
    X = fractions("Zr49Cu41Al10", "Zr49.1Cu40.9Al10", "Cu46Zr42Al7Ag5", "Al90Ni5Zr5")
    picks, _ = optimize_acqf_discrete(qLogExpectedImprovement(surrogate.models[FORMING], np.log(10)), 2, X)
    assert sorted(torch.cdist(picks, X).argmin(1).tolist()) in ([0, 2], [1, 2])  # not both twins


@pytest.mark.parametrize("name", [FORMING, "ln_tg"])
def test_observation_noise_and_a_posterior_transform_are_obeyed(surrogate, name):
    model, X = surrogate.models[name], fractions("Zr50Cu40Al10", "Cu46Zr42Al7Ag5")[:, None]
    plain, noisy = model.posterior(X), model.posterior(X, observation_noise=True)
    assert (noisy.variance > plain.variance).all()
    samples = SobolQMCNormalSampler(torch.Size([4096]), seed=0)(plain)
    assert samples.mean(0).numpy() == pytest.approx(plain.mean.numpy(), abs=0.02)
    transform = ScalarizedPosteriorTransform(torch.tensor([-2.0], dtype=torch.float64), 1)
    scaled = model.posterior(X, posterior_transform=transform)
    assert scaled.mean.numpy() == pytest.approx(1 - 2 * plain.mean.numpy())
    assert scaled.variance.numpy() == pytest.approx(4 * plain.variance.numpy())


def test_a_temperatures_interval_is_its_posteriors(surrogate):
    posterior = surrogate.models["ln_tg"].posterior(fractions("Zr52Cu38Al10"), observation_noise=True)
    row = surrogate.estimate(ALLOY.blends(["Zr52Cu38Al10"])).iloc[0]
    assert posterior.quantile(torch.tensor(0.95)).exp().item() == pytest.approx(row["tg_high_k"], abs=0.2)
