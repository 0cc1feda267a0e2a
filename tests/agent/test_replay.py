from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from agent.settings.model import parse_settings
from agent.studies.replay import Draw, outcome, replay, single_casts
from agent.studies.replay_protocol import (
    BATCH,
    best_tenth,
    draw_pool,
    needed,
    play,
    random_best,
    random_cost,
    split_family,
)
from glasschem.evidence import findings
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from glassloop import Campaign

SETTINGS = parse_settings('[space]\nelements = ["Zr", "Cu"]')


@pytest.fixture(scope="module")
def family(small_literature):
    return split_family("Zr", ALLOY, "dmax_mm", small_literature, bundled.literature(ALLOY)[::12])


def test_the_family_is_hidden_whole(family):
    assert not family.others["formula"].str.contains("Zr").any()
    amounts = [ALLOY.parse(text).as_dict() for text in family.members["formula"]]
    assert all(each["Zr"] == max(each.values()) for each in amounts)


def test_the_best_tenth_rounds_up_and_includes_ties():
    merit = np.array([9, 8, 8, *[1] * 8])
    assert (best_tenth(merit).sum(), needed(merit)) == (3, 2)


def test_the_formulas_for_random_choice_match_a_simulation():
    rng, merit = np.random.default_rng(0), np.arange(50)
    orders = [rng.permutation(50) for _ in range(3000)]
    assert np.mean([len(play(merit, lambda _, order=order: order)) for order in orders]) == pytest.approx(
        random_cost(merit), rel=0.03
    )
    assert np.median([order[:6].min() for order in orders]) == random_best(50, 6)


def test_a_replay_makes_what_a_real_campaign_would(family, tmp_path):
    pool = draw_pool(family, 0)
    campaign = Campaign.create(tmp_path, ["Zr", "Cu"], literature=family.others)

    def choose(made):
        batch = campaign.propose(BATCH, list(pool["formula"].drop(made)))
        rows = pd.Index(pool["formula"]).get_indexer(batch["formula"])
        campaign.import_table(pool.loc[rows, ["formula", "dmax_mm"]])
        return rows

    merit = pool["dmax_mm"].to_numpy()
    stored = replace(family, others=campaign.literature())
    assert replay(Draw(stored, SETTINGS)) == outcome("Zr", 0, merit, play(merit, choose))
    assert len(campaign.status().waiting) == 0


def test_found_at_counts_the_alloys_made_up_to_each_of_the_best():
    merit = np.arange(40.0)  # the best tenth is rows 36 to 39
    assert outcome("Zr", 0, merit, [3, 38, 35, 0, 36]).found_at == [2, 5]


def test_single_casts_reveal_only_bounds():
    made = pd.DataFrame({"formula": "Zr50Cu50", "dmax_mm": [3, 3, 3, 3], "mould_mm": [2, 3, 5, np.nan]})
    made["process"] = ["cast"] * 3 + ["melt_spin"]
    found = findings(single_casts(made, ALLOY.schema))[
        ["glass", "dmax_at_least_mm", "dmax_at_most_mm", "dmax_mm"]
    ].fillna(-1)
    assert found.to_numpy().tolist() == [[1, 2, -1, -1], [1, 3, -1, -1], [-1, -1, 5, -1], [1, -1, -1, -1]]
