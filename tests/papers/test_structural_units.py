import numpy as np
import pandas as pd
import pytest

from glasschem.blends import Blends
from glasschem.errors import GlassloopError
from glasschem.systems import OXIDE
from surrogates import three_step
from surrogates.structural_units import UNITS, structural_units
from surrogates.three_step import ThreeStep, papers_forest


def glasses(*formulas):
    return Blends.of([OXIDE.parse(formula) for formula in formulas])


def ternaries(count):
    return Blends(("SiO2", "B2O3", "Na2O"), np.random.default_rng(0).dirichlet([6, 3, 2], count))


def test_units_match_the_reference_package(shared_data):
    reference = pd.read_csv(shared_data / "oxide" / "statmech_reference.csv")
    amounts = reference[["SiO2", "B2O3", "Na2O", "K2O", "CaO"]]
    blends = Blends(tuple(amounts), amounts.div(amounts.sum(axis=1), axis=0).to_numpy())
    units = structural_units(blends, reference["T_K"].to_numpy())
    assert np.isfinite(units).all(axis=None)
    assert (units - reference[list(UNITS)]).abs().max(axis=None) < 1.5


def test_atoms_and_charge_are_conserved():
    blends = ternaries(200)
    blends = blends[blends.fractions[:, 2] < 0.35]
    silica, boria, soda = blends.fractions.T
    units, formers = structural_units(blends, 750), silica + 2 * boria
    assert units.filter(like="Q").sum(axis=1).to_numpy() == pytest.approx(100 * silica / formers)
    assert units.sum(axis=1).to_numpy() == pytest.approx(100)
    assert units.to_numpy() @ [0, 1, 2, 3, 4, 1, 0, 1, 2, 3] == pytest.approx(200 * soda / formers)


def test_binaries_behave_as_glasses_do():
    units = structural_units(glasses("SiO2", "Na2O·2SiO2", "90B2O3-10Na2O", "60B2O3-40Na2O"), 730)
    assert units.loc[0, "Q4"] == 100
    assert units.loc[1].idxmax() == "Q3"
    assert units.loc[2, "B4"] == pytest.approx(100 / 9, abs=0.5)
    assert units.loc[3, "B2"] > 20


def test_a_hotter_glass_is_more_disordered():
    units = structural_units(glasses("Na2O·2SiO2", "Na2O·2SiO2"), np.array([600, 1200]))
    assert units.loc[0, "Q3"] > units.loc[1, "Q3"] + 5


def test_units_are_continuous_and_blind_to_other_rows():
    units = structural_units(glasses("80SiO2-20Na2O", "79.99SiO2-20.01Na2O", "70SiO2-30K2O"), 750)
    assert 0 < units.loc[0, "Q4"] - units.loc[1, "Q4"] < 0.05
    assert units.loc[0].tolist() == pytest.approx(
        structural_units(glasses("80SiO2-20Na2O"), 750).loc[0].tolist()
    )


def test_glasses_with_no_parameters_have_no_units():
    blends = glasses("70SiO2-30Li2O", "70B2O3-30CaO", "Na2O", "99.99Na2O-0.01B2O3", "50SiO2-50CaO")
    assert structural_units(blends, 700).notna().all(axis=1).tolist() == [False, False, False, True, True]


def test_three_steps_do_not_read_a_glass_own_tg(monkeypatch):
    monkeypatch.setattr(three_step, "papers_forest", lambda _: papers_forest(10))
    blends = ternaries(40)
    tg_k = 500 + 400 * blends.fractions[:, 0]
    wild_k = tg_k + np.eye(40)[0] * 300
    model = ThreeStep.fit(blends, tg_k)
    assert ThreeStep.fit(blends, wild_k).fictive_k[0] == model.fictive_k[0]
    assert ThreeStep.fit(blends, wild_k, as_published=True).fictive_k[0] == wild_k[0]
    new = glasses("55SiO2-25B2O3-20Na2O", "55SiO2-25B2O3-19Na2O-1Li2O")
    assert model.predict(new) == pytest.approx(720, abs=20)
    assert model.predict(new)[1] == model.first_guess(new)[1]


def test_three_steps_need_glasses_with_units():
    with pytest.raises(GlassloopError, match="0 glasses have structural units"):
        ThreeStep.fit(glasses(*["70SiO2-30Li2O"] * 9), np.full(9, 730.0))
