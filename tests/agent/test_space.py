from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from agent.settings.model import parse_settings
from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.errors import GlassloopError

SHELF = '[space]\nelements = ["Zr", "Hf", "Cu", "Al"]\n'


@settings(max_examples=25)
@given(
    grid=st.sampled_from([5, 10]),
    least=st.integers(0, 30),
    most=st.integers(3, 4),
    low=st.integers(0, 70),
    width=st.integers(0, 30),
    early=st.integers(0, 100),
)
def test_the_space_is_what_the_settings_say(grid, least, most, low, width, early):
    text = (
        f"{SHELF}grid = {grid}\nmin_amount = {least}\nmax_components = {most}\n"
        f'constraints = ["Zr + Hf >= {early}", "Al <= 2 Cu"]\nranges = {{ Cu = [{low}, {low + width}] }}'
    )
    # Any other range gets steps of its own.
    assume(low + width == 0 or any(max(low, least) <= cu <= low + width for cu in range(grid, 101, grid)))
    assume(width == 0 or low + width > least)
    expected = set()
    for zr, hf, cu in product(range(0, 101, grid), repeat=3):
        al = 100 - zr - hf - cu
        present = [amount for amount in (zr, hf, cu, al) if amount]
        fits = al >= 0 and 3 <= len(present) <= most and min(present) >= least
        if fits and zr + hf >= early and al <= 2 * cu and low <= cu <= low + width:
            expected.add((al, cu, hf, zr))
    if not expected:
        with pytest.raises(GlassloopError, match="no composition"):
            SearchSpace(parse_settings(text))
        return
    space = SearchSpace(parse_settings(text))
    found = (
        100 * space.blends(space.sample(40, np.random.default_rng(0))).over(["Al", "Cu", "Hf", "Zr"])
    ).round()
    assert set(map(tuple, found)) <= expected
    assert len(found) >= min(len(expected), 40) / 2


def test_a_thin_space_is_still_sampled():
    space = SearchSpace(
        parse_settings(SHELF + 'constraints = ["Zr = 3 Hf", "Cu = 2 Al", "Hf >= 3", "Al >= 3"]')
    )
    assert len(space.sample(50, np.random.default_rng(0))) == 7


def test_climbing_finds_a_peak_in_a_billion_alloys():
    space = SearchSpace(
        parse_settings('[space]\nelements = ["Zr", "Cu", "Al", "Ni", "Ti", "Co", "Hf", "Fe"]')
    )
    peak, rng = np.array([52, 18, 10, 15, 5, 0, 0, 0]), np.random.default_rng(0)
    points, scores = search.climb(
        space, space.sample(1000, rng), lambda rows: -abs(rows - peak).sum(1)[:, None], rng
    )
    assert list(points[scores.argmax()]) == list(peak)
    assert space.legal(points).all()


def test_jumps_add_drop_and_swap_an_element():
    space = SearchSpace(parse_settings('[space]\nelements = ["Ca", "Mg", "Zn", "Cu", "Ag"]'))
    jumps = space.jumps(np.array([[60, 17, 20, 3, 0]])).tolist()
    assert all(each in jumps for each in ([57, 17, 20, 3, 3], [60, 20, 20, 0, 0], [60, 17, 0, 3, 20]))
    assert space.legal(np.array(jumps)).all()
