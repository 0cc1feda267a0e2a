"""Spaces as people pose them."""

import re

import numpy as np
import pytest

from agent.settings.model import parse_settings
from agent.space.grid import SearchSpace
from glasschem.errors import GlassloopError
from glasschem.estimates import estimate
from glasschem.systems import ALLOY
from tests.declaring import SPACE, campaign_with, imported, settle

BASE = 'base = "Zr55Cu30Al10Ni5"\nadditions = { Y = 3, Nb = 3 }\ngrid = 0.25\n'


def sampled(text):
    space = SearchSpace(parse_settings(SPACE + text))
    return space.blends(space.sample(500, np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("more", "count"), [("", 25), ("max_additions = 2", 169), ("ranges = { Y = [1, 2] }", 5)]
)
def test_a_base_keeps_its_proportions_as_additions_come_in(more, count):
    blends = sampled(BASE + more)
    base, added = blends.over(["Zr", "Cu", "Al", "Ni"]), 100 * blends.over(["Y", "Nb"])
    assert len(blends) == count
    assert base / base.sum(1, keepdims=True) == pytest.approx(np.tile([0.55, 0.3, 0.1, 0.05], (count, 1)))
    assert added.max() <= 3 + 1e-9
    assert 4 * added == pytest.approx(np.rint(4 * added))


def test_a_campaign_of_additions_proposes_recasts_and_new_amounts(tmp_path, small_literature):
    campaign = campaign_with(tmp_path, SPACE + BASE, small_literature)
    space, made = SearchSpace(campaign._workspace.settings), []
    for _ in range(3):
        batch = campaign.propose(4)
        assert space.holds(ALLOY.blends(batch["formula"])).all()
        made += zip(batch["formula"], batch["mould_mm"], strict=True)
        imported(campaign, batch[["sample", "mould_mm"]].assign(structure="amorphous").to_csv(index=False))
    assert len(set(made)) == 12 > len(dict(made))


def test_a_limit_in_weight_percent():
    nickel = [
        ALLOY.weight_percent(one).get("Ni", 0)
        for one in sampled('constraints = ["4 <= Ni <= 8 wt%"]').compositions()
    ]
    assert 4 <= min(nickel) < 4.2
    assert 7.8 < max(nickel) <= 8


def test_a_limit_on_density():
    assert 4.9 < estimate("density", sampled("[limits]\ndensity_g_cm3 = { max = 5 }")).max() <= 5
    # It was measured at 6.8.
    assert estimate("density", ALLOY.blends(["Zr55Cu30Al10Ni5"]))[0] == pytest.approx(6.8, rel=0.03)


def test_an_entropy_at_the_edge_of_what_is_possible_is_still_searched():
    fractions = sampled("min_entropy = 1.38").fractions
    assert len(fractions) > 100
    assert (-(fractions * np.log(fractions)).sum(1)).min() >= 1.38


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("min_entropy = 12.5", "in units of R, but 4 elements reach only 1.39"),
        ("min_entropy = 1.3\nranges = { Zr = [60, 80] }", "meets space.min_entropy"),
        ('base = "Vit 105"', "go together"),
        ('base = "Vit 105"\nadditions = { Y = 0.5 }', "less than one step"),
        (BASE + "ranges = { Zr = [60, 80] }", "space.ranges.Zr"),
        ('constraints = ["Ni <= 5 wt% + Al at%"]', "mixes two units"),
        ('constraints = ["Ni = 5 wt%"]', "give a range"),
        ("ranges = { diameter = [1, 5] }", "lab.moulds_mm"),
        ("choices = { anneal = [1] }", "must be a condition"),
        ("ranges = { casting_method = [1, 2] }", "choices are"),
    ],
)
def test_a_space_that_cannot_hold_is_refused(tmp_path, text, said):
    with pytest.raises(GlassloopError, match=re.escape(said)):
        settle(campaign_with(tmp_path, ""), SPACE + text)


@pytest.mark.parametrize("name", ["Vit 105", "vitreloy-105", "VIT105"])
def test_a_trade_name_is_a_formula(name):
    assert ALLOY.parse(name).same_as(ALLOY.parse("Zr52.5Cu17.9Ni14.6Al10Ti5"))


@pytest.mark.parametrize(("least", "mould"), [(3, 3), (4, 5)])
def test_a_least_dmax_is_tested_in_the_narrowest_mould_that_shows_it(tmp_path, least, mould):
    campaign = campaign_with(
        tmp_path, f'[objective]\nminimise = "tg_k"\n[limits]\ndmax_mm = {{ min = {least} }}\n'
    )
    assert campaign.propose(3)["mould_mm"].tolist() == [mould] * 3
