"""What goes into a batch: its spread, its tests, its odds, and how the budget is spent."""

import numpy as np
import pandas as pd
import pytest

from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY
from glassloop import Campaign

COARSE = "grid = 5\nmin_amount = 5\n"


def know(campaign, formula, **result):
    campaign.import_table(pd.DataFrame([{"formula": formula, **result}]), confirm=True)


def test_a_first_batch_spreads_over_regions_and_moulds(campaign_with):
    batch = campaign_with().propose(6)
    blends = ALLOY.blends(batch["formula"])
    assert blends.distances(blends)[np.triu_indices(6, 1)].mean() >= 8
    assert batch["mould_mm"].nunique() > 1
    assert batch["p_pass"].between(0.15, 0.9).all()
    assert set(batch["purpose"]) == {"explore"}


def test_the_last_batch_of_the_budget_goes_for_the_record_in_wider_moulds(campaign_with):
    campaign = campaign_with("[objective]\nbudget = 40")
    know(campaign, "Zr50Cu40Al10", dmax_mm=">8")
    early = campaign.propose(36)
    campaign.import_table(early[["sample"]].assign(process="cast", diameter_mm=1, outcome="oxidised"))
    last = campaign.propose(3)
    assert set(last["purpose"]) == {"record"}
    assert last["reason"].str.contains("would beat the widest, 8 mm").all()
    assert last["mould_mm"].min() > 8


def test_a_ribbon_that_passed_is_recast_as_a_rod(campaign_with):
    campaign = campaign_with(COARSE)
    ribbon = campaign_with(COARSE).propose(1)["formula"][0]
    know(campaign, ribbon, process="melt_spin", structure="amorphous")
    again = campaign.propose(3).set_index("formula").loc[ribbon]
    assert again["process"] == "cast"
    assert "passed as a ribbon, so it is due a harder test" in again["reason"]


def test_an_alloy_is_recast_only_between_what_it_passed_and_what_it_failed(campaign_with):
    campaign, alloy = campaign_with(), "Zr52Cu33Al10Ni5"
    for diameter_mm, structure in ((2, "amorphous"), (5, "crystalline")):
        know(campaign, alloy, process="cast", diameter_mm=diameter_mm, structure=structure)
    assert campaign.propose(1, [alloy])["mould_mm"][0] == 3


@pytest.mark.parametrize("written", [True, False])
def test_an_alloy_that_did_not_fill_its_mould_gets_another(campaign_with, written):
    campaign = campaign_with(COARSE)
    first = campaign.propose(1).iloc[0]
    cast = {"sample": first["sample"], "process": "cast", "outcome": "not_filled"}
    campaign.import_table(pd.DataFrame([cast | ({"diameter_mm": first["mould_mm"]} if written else {})]))
    again = campaign.propose(1, [first["formula"]]).iloc[0]
    assert again["mould_mm"] > 0
    assert again["mould_mm"] != first["mould_mm"]


def test_a_least_dmax_is_tested_in_the_mould_that_shows_it(campaign_with):
    batch = campaign_with(
        f'{COARSE}[objective]\nmaximise = "tg_k"\n[limits]\ndmax_mm = {{ min = 2.5 }}'
    ).propose(2)
    assert set(batch["mould_mm"]) == {3}


def test_the_chance_to_beat_the_best_counts_the_moulds(campaign_with):
    def standing(moulds_mm):
        campaign = campaign_with(f"{COARSE}[lab]\nmoulds_mm = {moulds_mm}")
        know(campaign, "Pd40Cu30Ni10P20", dmax_mm=">2")
        return campaign.propose(3), campaign.status()

    batch, roomy = standing([1, 2, 3, 5])
    beating = batch["p_pass"][batch["mould_mm"] > 2]
    assert beating.max() - 0.03 <= roomy.chance_to_beat <= beating.sum()
    batch, cramped = standing([1, 2])
    assert cramped.chance_to_beat == 0
    assert "outgrown" in cramped.advice[0]
    assert set(batch["purpose"]) == {"explore"}


def test_a_tx_below_its_tg_spoils_no_score(campaign_with):
    campaign = campaign_with(f'{COARSE}[objective]\nmaximise = "delta_tx_k"\n[model]\nacquisition = "log_ei"')
    know(campaign, "Zr60Cu30Al10", tg_k=690, tx_k=685)
    know(campaign, "Zr50Cu40Al10", tg_k=700, tx_k=760)
    assert (campaign.propose(2)["delta_tx_k"] > 50).all()
    assert campaign.status().best.shown == "Tx - Tg 60 K"
    assert 0 < campaign.status().chance_to_beat <= 1


def test_nothing_is_proposed_that_cannot_be_melted_unless_that_is_asked_for(tmp_path):
    campaign = Campaign.create(tmp_path, ["Mg", "Ta", "Ni"])
    assert ALLOY.blends(campaign.propose(6)["formula"]).over(["Ta"]).max() < 0.25
    space = '[space]\nelements = ["Mg", "Ta", "W"]\n'
    (tmp_path / "campaign.toml").write_text(space)
    with pytest.raises(GlassloopError, match="boil away"):
        campaign.propose(1)
    (tmp_path / "campaign.toml").write_text(f"{space}meltable_only = false")
    assert len(campaign.propose(1)) == 1


def test_phosphorus_stays_usable(tmp_path):
    batch = Campaign.create(tmp_path, ["Pd", "Cu", "Ni", "P"]).propose(3)
    assert np.median(ALLOY.blends(batch["formula"]).over(["P"])) > 0.15
