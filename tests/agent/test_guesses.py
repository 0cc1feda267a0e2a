"""A declared property's `guess` and `formula`. Results here are made up."""

import re

import numpy as np
import pandas as pd
import pytest

from agent.settings.model import parse_settings
from glasschem.errors import GlassloopError
from glasschem.rules import RULES
from glasschem.systems import ALLOY, OXIDE
from glassloop import Campaign
from tests.declaring import SPACE, campaign_with, series, settle


def declaring(**keys):
    return "[properties.own]\n" + "".join(f'{key} = "{value}"\n' for key, value in keys.items())


@pytest.mark.parametrize(
    ("rule", "unit", "formula", "published"),
    [
        ("young_modulus", "GPa", "Zr55Cu30Al10Ni5", 85),
        ("young_modulus", "MPa", "Mg65Cu25Y10", 50_000),
        ("hardness", "HV", "Zr55Cu30Al10Ni5", 510),
        ("hardness", "GPa", "Fe80B20", 10.8),
        ("saturation", "T", "Fe78Si9B13", 1.56),
        ("saturation", "mT", "Fe40Ni38Mo4B18", 880),
    ],
)
def test_a_rule_knows_the_glasses_that_everybody_does(tmp_path, rule, unit, formula, published):
    campaign = campaign_with(tmp_path, declaring(unit=unit, guess=rule))
    median, low, high = campaign.predict([formula]).filter(regex="^own").iloc[0]
    assert median == pytest.approx(published, rel=0.13)
    assert 0.6 * published < low < published < high < 1.6 * published


def test_an_alloy_without_iron_cobalt_or_much_nickel_is_no_magnet():
    assert list(RULES["saturation"](ALLOY.blends(["Zr55Cu30Al10Ni5", "Ni80P20", "Pd80Si20"]))) == [0, 0, 0]


def test_the_rules_are_those_that_the_benchmark_fits(shared_data):
    from benchmarks.guesses import fitted, measurements

    for name, table in measurements(shared_data).items():
        assert RULES[name].coefficients == pytest.approx(fitted(RULES[name], table).coefficients, abs=0.002)


def test_results_correct_the_level_of_a_guess_and_keep_its_trend(tmp_path):
    campaign = campaign_with(tmp_path, declaring(unit="GPa", guess="young_modulus"))
    formulas = ["Zr65Cu25Al10", "Cu60Zr30Al10"]
    before = campaign.predict(formulas)["own_gpa"]
    campaign.import_table(pd.DataFrame({"formula": formulas[:1], "own_gpa": [round(0.85 * before[0])]}))
    assert list(campaign.predict(formulas)["own_gpa"]) == pytest.approx(list(0.85 * before), rel=0.03)


@pytest.mark.parametrize("guess", ["Cu", "100 - Cu", "0.001*Cu - 5", "1", "Cu / Ni"])
def test_results_overrule_a_guess_in_another_unit_or_of_the_wrong_sign(tmp_path, guess):
    campaign = campaign_with(tmp_path, declaring(guess=guess))
    campaign.import_table(series(own=lambda copper: 300 + 5 * copper))
    assert list(campaign.predict(["Zr63Cu27Al10", "Zr43Cu47Al10"])["own"]) == pytest.approx(
        [435, 535], rel=0.02
    )


def test_a_guess_may_rest_on_what_the_literature_predicts(tmp_path, small_literature):
    campaign = campaign_with(tmp_path, declaring(guess="0.5 Tg + Al"), small_literature)
    row = campaign.predict(["Zr50Cu40Al10"]).iloc[0]
    assert row["own"] == pytest.approx(0.5 * row["tg_k"] + 10)


def test_a_guess_steers_a_batch_with_no_literature_at_all(tmp_path):
    campaign = campaign_with(tmp_path, declaring(guess="10 + Ni") + '[objective]\nmaximise = "own"\n')
    assert ALLOY.blends(campaign.propose(2)["formula"]).over(["Ni"]).min() > 0.8


def test_a_formula_is_exact_in_predictions_limits_and_the_best(tmp_path):
    campaign = Campaign.create(tmp_path, oxides=["SiO2", "Na2O", "K2O", "CaO"], literature=None)
    settle(
        campaign,
        '[space]\noxides = ["SiO2", "Na2O", "K2O", "CaO"]\nranges = { SiO2 = [40, 80] }\n'
        '[properties.alkali]\nformula = "na2o + K2O"\n'
        '[properties.connectivity]\nformula = "(4 SiO2 - 2 (alkali + CaO)) / SiO2"\n'
        '[objective]\nmaximise = "alkali"\n[limits]\nconnectivity = { min = 2, max = 2.4 }',
    )
    row = campaign.predict(["46.1SiO2-24.4Na2O-29.5CaO"]).iloc[0]
    assert (row["alkali"], row["connectivity"]) == pytest.approx((24.4, 4 - 2 * 53.9 / 46.1))
    batch = campaign.propose(2)
    assert batch["connectivity"].between(2, 2.4).all()
    assert list(batch["alkali"]) == pytest.approx(
        100 * OXIDE.blends(batch["formula"]).over(["Na2O", "K2O"]).sum(1)
    )
    assert (batch["alkali"].min() >= 40, list(batch["needs"])) == (True, [[], []])
    campaign.import_table(batch[["sample"]].assign(structure="amorphous"))
    assert campaign.status().best.shown == f"alkali {batch['alkali'].max():g}"


def test_a_formula_of_other_columns_has_their_intervals_and_asks_for_them(tmp_path, small_literature):
    text = declaring(formula="Tx / (Tg + Tl)") + '[objective]\nmaximise = "own"\n'
    campaign = campaign_with(tmp_path, text, small_literature)
    row = campaign.propose(1).iloc[0]
    assert row["own_low"] < row["own"] == pytest.approx(row["tx_k"] / (row["tg_k"] + row["tl_k"]))
    assert row["needs"] == ["tg_k", "tx_k", "tl_k"]
    campaign.import_table(pd.DataFrame([{"sample": row["sample"], "tg_k": 690, "tx_k": 760, "tl_k": 1210}]))
    assert campaign.status().best.shown == "own 0.4"


def test_nothing_is_proposed_for_which_an_exact_aim_has_no_value(tmp_path):
    campaign = campaign_with(tmp_path, declaring(formula="Cu / Ni") + '[objective]\nmaximise = "own"\n')
    assert np.isfinite(campaign.propose(3)["own"]).all()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"formula": "__import__('os').getcwd()"}, "is not allowed"),
        ({"formula": "Zr.real"}, "is not allowed"),
        ({"formula": "Zr +"}, "is not arithmetic"),
        ({"formula": "log(Zr)"}, "ln(x), log10(x)"),
        ({"formula": "-" * 400 + "Zr"}, "steps in a row"),
        ({"formula": "Zq + 1"}, "'Zq' is not an element"),
        ({"formula": "dmax_mm / 2"}, "nor one of"),
        ({"formula": "own + 1"}, "follows from itself"),
        ({"formula": "Zr", "guess": "Cu"}, "only one of"),
        ({"guess": "youngs_modulus"}, "Did you mean 'young_modulus'"),
        ({"guess": "saturation", "unit": "emu/g"}, "which is in T"),
    ],
)
def test_what_cannot_be_worked_out_is_refused(keys, said):
    with pytest.raises(GlassloopError, match=re.escape(said)):
        parse_settings(declaring(**keys) + SPACE)
