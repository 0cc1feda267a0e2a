"""What results do to the predictions, on the whole bundled literature."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from db.entries import Entry
from glassloop import Campaign
from glassloop.cli.main import main
from tests.db.logs import add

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


def test_crystalline_ribbons_overrule_the_screen_nearby(campaign):
    before, after = change(campaign, ALLOY, formula=NEIGHBOURS, process="melt_spin", structure="crystalline")
    assert after["p_bulk"] <= after["p_glass"] < 0.5
    assert after["dmax_mm"] < before["dmax_mm"]
    assert campaign.predict(["Pd40Cu30Ni10P20"])["p_bulk"][0] > 0.5


def test_a_glassy_rod_overrules_the_screen(campaign):
    before, after = change(campaign, "CoCrFeMnNi", formula=["CoCrFeMnNi"], dmax_mm=[">3"])
    assert before["p_bulk"] < 0.1 < 0.5 < after["p_bulk"]


def test_a_failed_cast_teaches_nothing(campaign):
    before, after = change(
        campaign, ALLOY, formula=[ALLOY], process="cast", diameter_mm=2, outcome="oxidised"
    )
    assert after.equals(before)


def test_a_tg_in_the_wrong_unit_that_nobody_stands_by_is_flagged_and_moves_nothing(campaign):
    before = campaign.predict(ALLOY)["tg_k"][0]
    with campaign._workspace.log() as log:
        add(log, [Entry(sample="W-1", formula=NEIGHBOURS[0], tg_k=412)])
    assert campaign.predict(ALLOY)["tg_k"][0] == pytest.approx(before, abs=1)
    campaign.propose(1, NEIGHBOURS[1:])
    assert any("Tg of W-1" in flag and "unit" in flag for flag in campaign.status().flags)


@pytest.mark.parametrize("how", ["record", "correct"])
def test_a_wild_value_that_a_person_stands_by_is_learnt(campaign, how):
    def run(line):
        assert CliRunner().invoke(main, ["-C", str(campaign.folder), *line.split()]).exit_code == 0

    run(f"record dsc W-1 --formula {ALLOY} --tg 600K {'--confirm' * (how == 'record')}")
    if how == "correct":
        assert campaign.predict(ALLOY)["tg_k"][0] > 670
        run("correct 1 --confirm --why repeated")
        run("correct 1 --notes checked --why remark")
    assert campaign.predict(ALLOY)["tg_k"][0] == pytest.approx(600, abs=12)
    campaign.propose(1, NEIGHBOURS)
    assert campaign.status().flags == []


def test_a_true_dmax_far_above_the_published_one_is_learnt(campaign):
    campaign.strike(ALLOY, "dmax", 30, who="AB", why="To leave only the report of 5.2 mm.")
    before, after = change(campaign, ALLOY, formula=[ALLOY], dmax_mm=[30])
    assert before["dmax_mm"] < 6
    assert after["dmax_low_mm"] < 30 < after["dmax_high_mm"]
    assert after["dmax_mm"] == pytest.approx(30, rel=0.2)
    campaign.propose(1, NEIGHBOURS)
    assert campaign.status().best.shown == "Dmax 30 mm"


def test_failures_where_the_literature_promised_success_lower_the_trust_everywhere(campaign):
    promising = [f"Zr{zr}Cu{82 - zr}Al{al}Ni{18 - al}" for zr in (46, 50, 54, 58) for al in (8, 10, 12)]
    far = "La62Al14Cu12Ni12"
    before, after = change(
        campaign, far, formula=promising, process="cast", diameter_mm=1, structure="crystalline"
    )
    campaign.propose(1, NEIGHBOURS)
    assert campaign.status().trust < 0.8
    assert after["dmax_mm"] < before["dmax_mm"] / 2


def test_good_results_make_no_extrapolation_sure(campaign):
    _, after = change(campaign, "Zr38Hf14Cu20Ni6Al10Pd12", formula=NEIGHBOURS, dmax_mm=">20")
    assert after["note"]
    assert 0.7 < after["p_bulk"] < 0.92


def test_a_liquidus_alone_is_learnt(campaign):
    before, after = change(campaign, ALLOY, formula=[ALLOY], tl_k=[1120])
    assert abs(after["tl_k"] - 1120) < abs(before["tl_k"] - 1120) / 2
    assert after["tg_k"] == before["tg_k"]


def test_a_tx_alone_moves_the_tg_under_it(campaign):
    before, after = change(campaign, ALLOY, formula=NEIGHBOURS, tx_k=[785, 787, 786])
    assert after["tg_k"] > before["tg_k"] + 5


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
