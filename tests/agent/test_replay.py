from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from agent.objective import Aim
from agent.studies.replay import Draw, SingleCasts, outcome, replay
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
from glasschem.systems import ALLOY
from glassloop import Campaign


@pytest.fixture(scope="module")
def family(small_literature):
    return split_family("Zr", ALLOY, "dmax_mm", small_literature, ALLOY.literature()[::12])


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
    assert replay(Draw(family, 0, Aim("dmax_mm"))) == outcome("Zr", 0, merit, play(merit, choose))
    assert len(campaign.status().waiting) == 0


def test_single_casts_reveal_only_bounds(family):
    seen = []

    def lab(*arguments):
        seen.append(SingleCasts([2, 5])(*arguments).assign(truth=arguments[1]["dmax_mm"]))
        return seen[-1]

    replay(replace(Draw(family, 0, Aim("dmax_mm")), lab=lab))
    rods = pd.concat(seen)
    assert (rods["dmax_low_mm"].isna() != rods["dmax_high_mm"].isna()).all()
    assert set(rods["dmax_low_mm"].fillna(rods["dmax_high_mm"])) <= {2, 5}
    assert not ((rods["truth"] < rods["dmax_low_mm"]) | (rods["truth"] >= rods["dmax_high_mm"])).any()
