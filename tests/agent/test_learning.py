"""What results do to the predictions, on the whole bundled literature."""

import numpy as np
import pandas as pd
import pytest

from glassloop import Campaign

ALLOY = "Zr55Cu30Al10Ni5"
NEIGHBOURS = ["Zr56Cu29Al10Ni5", "Zr54Cu30Al11Ni5", "Zr55Cu29Al10Ni6"]


@pytest.fixture
def campaign(tmp_path):
    return Campaign.create(tmp_path, ["Zr", "Cu", "Al", "Ni"])


def change(campaign, formula, /, **results):
    """Each prediction for an alloy before some results, and after."""
    before = campaign.predict([formula]).iloc[0]
    campaign.import_table(pd.DataFrame(results), confirm=True)
    return before, campaign.predict([formula]).iloc[0]


def rods(campaign, diameter_mm, structure):
    before, after = change(
        campaign, ALLOY, formula=NEIGHBOURS, process="cast", diameter_mm=diameter_mm, structure=structure
    )
    return after["dmax_mm"] / before["dmax_mm"]


def test_crystalline_thin_rods_of_neighbours_lower_dmax(campaign):
    assert rods(campaign, 2, "crystalline") < 0.5


def test_amorphous_thick_rods_raise_it(campaign):
    assert rods(campaign, 25, "amorphous") > 2


def test_amorphous_thin_rods_do_not_lower_it(campaign):
    assert 1 <= rods(campaign, 1, "amorphous") < 1.1


def test_the_screen_tells_high_entropy_crystals_from_bulk_glasses(campaign):
    chances = campaign.predict(["CoCrFeMnNi", "TiZrHfNbTa", ALLOY, "Pd40Cu30Ni10P20"])["p_bulk"]
    assert chances[:2].max() < 0.1
    assert chances[2:].min() > 0.9


def test_crystalline_ribbons_overrule_the_screen_and_leave_dmax_alone(campaign):
    before, after = change(campaign, ALLOY, formula=NEIGHBOURS, process="melt_spin", structure="crystalline")
    assert after["p_bulk"] <= after["p_glass"] < 0.5
    assert after["dmax_mm"] == before["dmax_mm"]
    assert campaign.predict(["Pd40Cu30Ni10P20"])["p_bulk"][0] > 0.9


def test_a_glassy_rod_overrules_the_screen(campaign):
    before, after = change(campaign, "CoCrFeMnNi", formula=["CoCrFeMnNi"], dmax_mm=[">3"])
    assert before["p_bulk"] < 0.1 < 0.5 < after["p_bulk"]


def test_a_failed_cast_teaches_nothing(campaign):
    before, after = change(
        campaign, ALLOY, formula=[ALLOY], process="cast", diameter_mm=2, outcome="oxidised"
    )
    assert after.equals(before)


def test_a_tg_in_the_wrong_unit_is_flagged_and_moves_nothing(campaign):
    before, after = change(campaign, ALLOY, sample=["W-1"], formula=NEIGHBOURS[:1], tg_k=[412])
    assert after["tg_k"] == pytest.approx(before["tg_k"], abs=1)
    campaign.propose(1, NEIGHBOURS[1:])
    assert any("Tg of W-1" in flag and "unit" in flag for flag in campaign.status().flags)


def test_a_believable_tg_is_learnt(campaign):
    before, after = change(campaign, ALLOY, formula=NEIGHBOURS, tg_k=[708, 710, 709])
    assert 709 - after["tg_k"] < (709 - before["tg_k"]) / 2


def test_predictions_are_ordered_name_their_neighbours_and_own_up_to_extrapolation(campaign):
    table = campaign.predict([ALLOY, "Al10Ni5Cu30Zr55", "Li40W30Bi30"])
    assert table.drop(columns="formula").iloc[0].equals(table.drop(columns="formula").iloc[1])
    assert (np.diff(table[["tg_k", "tx_k", "tl_k"]]) > 0).all()
    assert (np.diff(table[["dmax_low_mm", "dmax_mm", "dmax_high_mm"]]) > 0).all()
    assert table["nearest"][0].startswith(ALLOY)
    assert [bool(note) for note in table["note"]] == [False, False, True]
    widths = table["tg_high_k"] / table["tg_low_k"]
    assert widths[2] > 1.2 * widths[0]
