import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glasschem.elements import ALLOY_ELEMENTS
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY

with (Path(__file__).parent.parent / "data" / "formulas.csv").open(encoding="utf-8") as file:
    WRITTEN = [(row["written"], row["means"]) for row in csv.DictReader(file)]

alloys = st.dictionaries(st.sampled_from(ALLOY_ELEMENTS), st.integers(1, 60), min_size=1, max_size=8).map(
    lambda parts: {symbol: round(100 * part / sum(parts.values()), 3) for symbol, part in parts.items()}
)


@pytest.mark.parametrize(("written", "means"), [row for row in WRITTEN if row[1] != "REFUSE"])
def test_formulas_as_people_write_them(written, means):
    assert ALLOY.format(ALLOY.parse(written)) == means


@pytest.mark.parametrize("written", [written for written, means in WRITTEN if means == "REFUSE"])
def test_doubtful_formulas_are_refused(written):
    with pytest.raises(GlassloopError, match="Cannot read"):
        ALLOY.parse(written)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("Zr55Cu30Al10Ni15", "110"),
        ("Zr55Cu30AI10Ni5", "Did you mean Al"),
        ("Zr50Es50", "Es"),
        ("Zr55Cu30Al10Ni5, Cu50Zr50", "two alloys"),
        ("Zr-Cu-Al", "names a system"),
        ("(" * 11 + "Zr" + ")" * 11, "limit of 10"),
        ("Zr" * 300, "limit is 500"),
        ("Zr0Cu0", "zero"),
    ],
)
def test_a_refusal_names_its_cause(written, cause):
    with pytest.raises(GlassloopError, match=cause):
        ALLOY.parse(written)


def test_weight_percent_of_a_known_alloy():
    # Vitreloy 105, as its data sheets give it.
    weights = ALLOY.weight_percent(ALLOY.parse("Zr52.5Cu17.9Ni14.6Al10Ti5"))
    assert weights == pytest.approx({"Zr": 65.7, "Cu": 15.6, "Ni": 11.8, "Al": 3.7, "Ti": 3.3}, abs=0.06)


@given(alloys, st.randoms())
def test_order_and_weight_percent_change_nothing(amounts, random):
    composition = ALLOY.parse(ALLOY.format_amounts(amounts))
    shuffled = dict(random.sample(list(amounts.items()), len(amounts)))
    assert ALLOY.parse(ALLOY.format_amounts(shuffled)) == composition
    assert ALLOY.from_amounts(ALLOY.weight_percent(composition), weight=True).distance(composition) < 1e-6


@given(st.text("ZrCuAlNiB0123456789.,/()[]{} -x%", max_size=24))
def test_any_text_is_read_or_refused(text):
    try:
        composition = ALLOY.parse(text)
    except GlassloopError:
        return
    assert sum(composition.as_dict().values()) == pytest.approx(100, abs=0.01)
