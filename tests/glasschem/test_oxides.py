import pytest
from hypothesis import given
from hypothesis import strategies as st

import glassloop
from glasschem.errors import GlassloopError
from glasschem.literature import bundled
from glasschem.oxides import format_oxides, oxide_molar_mass, oxide_name, read_oxide_amounts
from glasschem.raw_materials import choices_for, price_usd_kg, raw_material
from glasschem.systems import OXIDE

NBS = {"SiO2": 70, "B2O3": 14.5, "Na2O": 15.5}


@pytest.mark.parametrize(
    "text",
    [
        "70SiO2-14.5B2O3-15.5Na2O",
        "70SiO₂·14.5B₂O₃·15.5Na₂O",
        "70SiO₂14.5B₂O₃15.5Na₂O",
        "70 SiO2 – 14,5 B2O3 – 15,5 Na2O",
        "70SiO2,14,5B2O3,15,5Na2O",
        "70sio2.14.5b2o3.15.5na2o",
        "70% SIO2 + 14.5% B2O3 + 15.5% NA2O",
        "0.7SiO2 0.145B2O3 .155Na2O",
        "SiO2: 70; B2O3: 14.5; Na2O: 15.5",
        "SiO2-70, B2O3-14.5, Na2O-15.5",
        "SiO2 (70), B2O3 (14.5), Na2O (15.5)",
        "(SiO2)70(B2O3)14.5(Na2O)15.5",
        "70SiO2/14.5B2O3/15.5Na2O/0CaO",
        "70SiO$_2$−14.5B$_{2}$O$_{3}$−15.5Na<sub>2</sub>O",
    ],
)
def test_ways_of_writing_one_glass(text):
    assert OXIDE.parse(text).as_dict() == pytest.approx(NBS)


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("Na2O·2SiO2", {"Na2O": 1, "SiO2": 2}),
        ("Na2O.2SiO2", {"Na2O": 1, "SiO2": 2}),
        ("Na2O-CaO-6SiO2", {"Na2O": 1, "CaO": 1, "SiO2": 6}),
        ("CaO·SiO2", {"CaO": 1, "SiO2": 1}),
        ("1/3Li2O-2/3SiO2", {"Li2O": 1 / 3, "SiO2": 2 / 3}),
        ("B2O3", {"B2O3": 1}),
        ("90(0.8SiO2-0.2Na2O)-10Na2O", {"SiO2": 72, "Na2O": 28}),
        ("[(SiO2)75(Na2O)25]96(ZrO2)4", {"SiO2": 72, "Na2O": 24, "ZrO2": 4}),
    ],
)
def test_ratios_and_brackets(text, amounts):
    assert read_oxide_amounts(text) == pytest.approx(amounts)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("70Si02-30Na2O", "Did you mean SiO2"),
        ("70SiO2-30Na20", "Did you mean Na2O"),
        ("70SiO2-30A12O3", "Did you mean Al2O3"),
        ("70SiO2-30NaO2", "Did you mean Na2O"),
        ("70SiO2-30AlO1.5", "Did you mean Al2O3"),
        ("70SiO2-30Na2CO3", "raw materials"),
        ("70SiO2-30CaF2", "as F and Cl"),
        ("70SiO230Na2O", "dash"),
        ("(100-x)SiO2-xNa2O", "variable"),
        ("SiO2-B2O3-Na2O", "names a system"),
        ("SiO2-5Na2O", "balance"),
        ("70SiO2-Na2O", "balance"),
        ("70SiO2-15Na2O-15SiO2", "twice"),
        ("70SiO2-15Na2O-15", "no oxide"),
        ("105SiO2--5Na2O", "negative"),
        ("95(Na2O·2SiO2)-5CaO", "add up to 3"),
        ("95(0.7SiO2-0.3Na2O-5CaO", "not closed"),
        ("(" * 12 + "SiO2" + ")" * 12, "limit"),
        ("1/0SiO2", "zero"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(GlassloopError, match=cause):
        read_oxide_amounts(text)


@given(st.lists(st.sampled_from([*"()[]-.,/·% x²٣", "SiO2", "Na2O", "0", "70", "1e9"]), max_size=10))
def test_any_text_is_read_or_refused(pieces):
    try:
        amounts = read_oxide_amounts("".join(pieces))
    except GlassloopError:
        return
    assert amounts and all(amount >= 0 for amount in amounts.values())


def test_names_masses_and_writing():
    assert [oxide_name(text) for text in (" al₂o₃", "COO", "Pr6O11")] == ["Al2O3", "CoO", "Pr6O11"]
    assert oxide_molar_mass("SiO2") == pytest.approx(60.08, abs=0.01)
    assert format_oxides({"Na2O": 100 / 3, "SiO2": 200 / 3}) == "33.333Na2O-66.667SiO2"


@pytest.mark.parametrize(
    ("oxide", "formula", "factor"),
    [
        ("Na2O", "Na2CO3", 1.710),
        ("B2O3", "H3BO3", 1.776),
        ("CaO", "CaCO3", 1.785),
        ("P2O5", "NH4H2PO4", 1.621),
    ],
)
def test_gravimetric_factors(oxide, formula, factor):
    material = raw_material(oxide)
    assert (material.name, 1 / material.leaves[oxide]) == (formula, pytest.approx(factor, abs=0.001))


def test_an_oxide_weighed_as_itself_loses_nothing():
    assert raw_material("PbO").leaves == {"PbO": 1}
    assert "Toxic" in raw_material("PbO").hazard


def test_bundled_glasses_are_possible_distinct_and_credited():
    table, reports = bundled.literature(OXIDE), glassloop.literature("oxide", reports=True)
    assert (len(reports), table["n_reports"].sum()) == (181_231, 181_231)
    assert 150_000 < len(table) == table["formula"].nunique()
    assert reports[["author", "year"]].notna().all(axis=None)
    for name in OXIDE.properties:
        assert reports[name].dropna().between(*OXIDE.schema[name].published).all()
    silica = table.set_index("formula").loc["100SiO2"]
    values = silica[["density_g_cm3", "refractive_index", "cte_ppm_k", "young_gpa", "liquidus_k"]]
    assert values.tolist() == pytest.approx([2.2, 1.458, 0.55, 73, 1996], rel=0.01)
    assert silica["source"].startswith("Auerbach F. 1900; ") and silica["source"].endswith(" more")
    assert len(bundled.literature(OXIDE, 0)) == 4443


def test_every_bundled_glass_can_be_typed():
    formulas = bundled.literature(OXIDE)["formula"]
    blends = OXIDE.blends(formulas)
    widest, rarest = (blends.fractions > 0).sum(1).argmax(), (blends.fractions > 0).argmax(0)
    assert "H2O" in blends.components
    for row in (widest, *rarest, *range(0, len(formulas), 200)):
        typed = OXIDE.parse(formulas[row].replace("-", " ").lower())
        assert OXIDE.format(typed) == formulas[row]
        assert typed.distance(blends[[row]].compositions()[0]) < 1e-6


def test_every_raw_material_leaves_its_oxide_and_has_a_price():
    for oxide in OXIDE.components:
        assert price_usd_kg(oxide) > 0
        assert all(raw_material(oxide, each).leaves[oxide] > 0.05 for each in choices_for(oxide))
    assert raw_material("B2O3", "Na2B4O7·10H2O").leaves == pytest.approx(
        {"Na2O": 0.1625, "B2O3": 0.3651}, abs=1e-4
    )
    assert raw_material("MgO", "CaMg(CO3)2").leaves == pytest.approx({"CaO": 0.3041, "MgO": 0.2186}, abs=1e-4)
    assert raw_material("BaO", "Ba(NO3)2").leaves == pytest.approx({"BaO": 0.5867}, abs=1e-4)
