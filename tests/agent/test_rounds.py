import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY
from glassloop import Campaign

COARSE = "grid = 5\nmin_amount = 5\n"


def gaps(formulas):
    return [a.distance(b) for a, b in combinations(map(ALLOY.parse, formulas), 2)]


def test_proposals_are_legal_new_and_apart_from_pending_ones(campaign_with, small_literature):
    campaign = campaign_with('constraints = ["Zr >= 45", "Al <= Ni"]\nranges = { Cu = [10, 30] }')
    batch = pd.concat([campaign.propose(4), campaign.propose(4)])
    for amounts in (ALLOY.parse(text).as_dict() for text in batch["formula"]):
        assert all(amount >= 3 and amount == round(amount) for amount in amounts.values())
        assert len(amounts) >= 3
        assert amounts["Zr"] >= 45
        assert 10 <= amounts["Cu"] <= 30
        assert amounts.get("Al", 0) <= amounts.get("Ni", 0)
    assert min(gaps(batch["formula"])) >= 2
    assert not set(batch["formula"]) & set(small_literature["formula"])
    assert batch["sample"].is_unique
    assert set(batch["mould_mm"]) <= {1, 2, 3, 5, 8, 10, 15, 20}
    assert (
        batch["reason"]
        .str.fullmatch(r".*\(published.*\. Its \d+ mm rod is \d+% likely to pass\. Dmax about .*\.")
        .all()
    )


def test_the_same_log_and_seed_give_the_same_batch_in_any_process_and_another_seed_does_not(campaign_with):
    def campaign(seed):
        started = campaign_with('[model]\nacquisition = "thompson"')
        settings = started.folder / "campaign.toml"
        settings.write_text(f"seed = {seed}\n{settings.read_text()}")
        return started

    command = [sys.executable, "-m", "glassloop", "-C", campaign(1).folder, "propose", "--json"]
    elsewhere = [row["formula"] for row in json.loads(subprocess.check_output(command))]
    assert list(campaign(1).propose()["formula"]) == elsewhere
    assert list(campaign(2).propose()["formula"]) != elsewhere


def test_with_nothing_known_the_first_batch_fills_the_space_and_the_next_learns(campaign_with):
    campaign = campaign_with(literature=None)
    first = campaign.propose(6)
    blends = ALLOY.blends(first["formula"])
    assert blends.fractions.max(0).min() > 0.85
    assert 100 * pdist(blends.fractions).min() > 40
    campaign.import_table(first[["sample"]].assign(dmax_mm=[12, 1, 1, 1, 1, 1]))
    best, *others = map(ALLOY.parse, first["formula"])
    pick = ALLOY.parse(campaign.propose(1)["formula"][0])
    assert 2 <= pick.distance(best) < min(pick.distance(other) for other in others)


def test_each_acquisition_proposes_and_only_greedy_keeps_to_the_best_guess(campaign_with):
    names = ["greedy", "log_ei", "ucb", "thompson", "uncertain"]
    batches = {name: campaign_with(f'{COARSE}[model]\nacquisition = "{name}"').propose(3) for name in names}
    expected = {name: (batch["p_bulk"] * batch["dmax_mm"])[0] for name, batch in batches.items()}
    # The variance of a test's outcome, from a ribbon to a wide rod.
    curves = {
        name: campaign_with().chances(batch["formula"], np.geomspace(0.05, 50, 20))
        for name, batch in batches.items()
    }
    doubt = {name: (each * (1 - each)).mean(axis=None) for name, each in curves.items()}
    assert {len(batch) for batch in batches.values()} == {3}
    assert expected["greedy"] >= 0.99 * max(expected.values())
    assert doubt["uncertain"] > doubt["greedy"]


@pytest.mark.parametrize("name", ["tg_k", "delta_tx_k", "trg"])
def test_maximising_and_minimising_pull_apart(campaign_with, name):
    high, low = (
        campaign_with(f'{COARSE}[objective]\n{way} = "{name}"').propose(2) for way in ("maximise", "minimise")
    )
    assert high[name].min() > low[name].max()


def test_a_target_is_hit(campaign_with):
    batch = campaign_with("[objective]\ntarget = { tg_k = 700 }").propose(3)
    assert list(batch["tg_k"]) == pytest.approx([700] * 3, abs=10)


def test_limits_on_other_properties_and_on_cost_are_kept(campaign_with):
    free = campaign_with(COARSE).propose(3)
    tg_k, cost = free["tg_k"].max() + 25, free["cost_usd_kg"].min() * 0.9
    limited = campaign_with(
        f"{COARSE}[limits]\ntg_k = {{ min = {tg_k} }}\ncost_usd_kg = {{ max = {cost} }}"
    ).propose(3)
    assert limited["tg_k"].min() >= tg_k
    assert limited["cost_usd_kg"].max() <= cost


def test_two_aims_spread_a_batch_along_the_trade_off_and_give_a_front(campaign_with):
    campaign = campaign_with(f'{COARSE}[objective]\nmaximise = "dmax_mm"\nminimise = "cost_usd_kg"')
    cheap, _, wide = campaign.propose(3).sort_values("dmax_mm").to_dict("records")
    assert wide["dmax_mm"] > cheap["dmax_mm"]
    assert wide["cost_usd_kg"] > cheap["cost_usd_kg"]
    formulas = ["Zr60Cu30Al10", "Cu60Zr30Al10", "Zr65Cu25Al10"]
    campaign.import_table(pd.DataFrame({"formula": formulas, "dmax_mm": [8, 2, 5]}))
    assert set(campaign.status().pareto.query("on_front")["formula"]) == set(formulas[:2])


@pytest.mark.parametrize("settings", ["[objective]\nany_glass = true", "[lab]\nmoulds_mm = []"])
def test_ribbons_are_proposed_for_any_glass_and_where_there_are_no_moulds(campaign_with, settings):
    batch = campaign_with(COARSE + settings).propose(3)
    assert batch["mould_mm"].isna().all()
    assert set(batch["process"]) == {"melt_spin"}


def test_a_hopeless_shelf_still_gets_a_batch_of_ribbons(tmp_path):
    batch = Campaign.create(tmp_path, ["Co", "Cr", "Ni"]).propose(3)
    assert len(batch) == 3
    assert batch["p_bulk"].max() < 0.2
    assert batch["mould_mm"].isna().all()


def test_a_pool_waives_the_space_and_keeps_its_spelling(campaign_with):
    pool = ["(Cu50Zr50)92Al8", "Al95Ni5", "Ti34Zr11Cu47Ni8"]
    assert set(campaign_with().propose(2, pool)["formula"]) == {pool[0], pool[2]}


def test_a_space_that_is_used_up_says_so(campaign_with):
    campaign = campaign_with("grid = 25\nmin_components = 4", literature=None)
    assert list(campaign.propose(3)["formula"]) == ["Al25Cu25Ni25Zr25"]
    with pytest.raises(GlassloopError, match="Widen"):
        campaign.propose(1)


def test_the_papers_recipe_can_drive_a_campaign(campaign_with):
    campaign = campaign_with(f'{COARSE}[model]\nrecipe = "zhou2021"')
    assert np.isfinite(campaign.propose(2)["dmax_mm"]).all()
    assert "AdaBoost" in campaign.status().screen


def test_predictions_are_judged_as_they_stood_before_the_experiment(campaign_with):
    campaign = campaign_with(COARSE)
    batch = campaign.propose(2)
    campaign.import_table(batch[["sample"]].assign(dmax_mm=[batch["dmax_mm"][0].round(1), 0.2]))
    campaign.propose(1)
    checks = campaign.status().checks
    assert list(checks["predicted"]) == pytest.approx(list(batch["dmax_mm"]))
    assert list(checks["agrees"]) == [True, False]
