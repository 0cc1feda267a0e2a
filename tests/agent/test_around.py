"""Spaces around a composition, ranges by weight, and minor components."""

import numpy as np
import pandas as pd
import pytest

from agent.settings.model import parse_settings
from agent.space.grid import SearchSpace
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY, OXIDE

OXIDES = '[space]\noxides = ["SiO2", "Na2O", "CaO", "MgO", "Al2O3", "SnO2", "SO3"]\n'
METALS = '[space]\nelements = ["Zr", "Cu", "Al", "Ni", "Y"]\n'


def sampled(text, count=300):
    space = SearchSpace(parse_settings(text))
    blends = space.blends(space.sample(count, np.random.default_rng(0)))
    assert len(blends) == count and (blends.fractions >= 0).all()
    assert blends.fractions.sum(1) == pytest.approx(1)
    system = ALLOY if "elements" in text else OXIDE
    assert space.holds(system.blends(map(system.format, blends.compositions()))).all()
    return blends.compositions()


def table(compositions, by=None):
    return pd.DataFrame([by.weight_percent(one) if by else one.as_dict() for one in compositions]).fillna(0)


@pytest.mark.parametrize("within", [1, 5, 20])
def test_nothing_is_farther_than_within_and_the_whole_ball_is_used(within):
    start = "Zr52.5Cu17.9Ni14.6Al10Ti5"
    alloys = sampled(f'{METALS}around = "{start}"\nwithin = {within}')
    distances = [one.distance(ALLOY.parse(start)) for one in alloys]
    assert min(distances) < within / 2 and 0.9 * within < max(distances) <= within + 1e-6
    amounts = table(alloys)
    assert amounts["Ti"].to_numpy() == pytest.approx(5)  # it is not on the shelf
    assert amounts["Y"].min() == 0 < amounts["Y"].max() and np.ptp(amounts["Cu"]) > within / 2


def test_the_defaults_that_the_template_writes_give_way_and_other_values_hold():
    around = 'around = "Zr52.5Cu17.9Ni14.6Al10Y5"\n'
    written = "min_components = 3\nmax_components = 6\nmin_amount = 3\ngrid = 1\nspacing = 2"
    assert sampled(METALS + around + written) == sampled(METALS + around)
    assert (table(sampled(METALS + around + "grid = 0.5")).round(6) % 0.5 == 0).all(axis=None)


def test_a_trace_is_held_unless_it_has_a_range():
    text = f'{OXIDES}around = "72SiO2-14Na2O-13.6CaO-0.2SO3-0.2SnO2"\nranges = {{ SnO2 = [0.1, 0.3] }}'
    amounts = table(sampled(text))
    assert amounts["SO3"].to_numpy() == pytest.approx(0.2)
    assert sorted(set(amounts["SnO2"].round(6))) == pytest.approx(np.arange(0.1, 0.31, 0.02))


def test_ranges_by_weight_hold_exactly():
    ranges = 'SO3 = "0.25 wt%", SnO2 = "0,1 to 0,3 wt%", Na2O = "12-15 wt%", SiO2 = "65–75 wt%"'
    weights = table(sampled(f"{OXIDES}ranges = {{ {ranges} }}"), OXIDE)
    assert weights["SO3"].to_numpy() == pytest.approx(0.25)
    for name, (low, high) in {"SnO2": (0.1, 0.3), "Na2O": (12, 15), "SiO2": (65, 75)}.items():
        assert weights[name].between(low - 1e-6, high + 1e-6).all()
        assert np.ptp(weights[name]) > 0.7 * (high - low)


@pytest.mark.parametrize(
    ("written", "steps"),
    [
        ("[0, 2]", np.arange(11) / 5),
        ("[5.2, 5.6]", 5.2 + np.arange(9) / 20),
        ("[0.3, 0.3]", [0.3]),
        ("[1, 3]", 1 + np.arange(11) / 5),
    ],
)
def test_a_range_that_the_grid_misses_gets_its_own_steps(written, steps):
    amounts = table(sampled(f"{METALS}max_components = 4\nranges = {{ Y = {written} }}", 1000))
    assert sorted(set(amounts["Y"].round(6))) == pytest.approx(steps)
    others = amounts[["Cu", "Al", "Ni"]].round(6)
    assert ((others % 1 == 0) & ((others == 0) | (others >= 3))).all(axis=None) and amounts["Zr"].min() >= 3
    assert (amounts > 0).sum(axis=1).max() == 5  # a minor component is not counted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("within = 3", "needs space.around"),
        ('around = "Zr50Cu5o"', "Cannot read the formula"),
        ('around = "Zr50Cu50"\nbase = "Zr50Cu50"\nadditions = { Y = 2 }', "Keep one"),
        ('around = "Zr50Cu50"\nranges = { Al = [10, 20] }', "space.ranges.Al together with space.within"),
        ('ranges = { Al = "10-20" }', "Write it like"),
        ('ranges = { Al = "20-10 wt%" }', "from 20 down to 10"),
        ('ranges = { Al = "10-200 wt%" }', "from 0 to 100"),
        ('ranges = { heating_rate = "10-20 wt%" }', "the range of a condition"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(GlassloopError, match=message):
        SearchSpace(parse_settings(METALS + text))
