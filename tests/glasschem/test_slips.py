import pytest

from glasschem.literature import bundled
from glasschem.slips import formula_doubts, how_read
from glasschem.systems import ALLOY, OXIDE, system_of


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("Zr412Ti13.8Cu12.5Ni10Be22.5", "adds up to 470.8"),
        ("Mg6Cu25Y10", "adds up to 41"),
        ("Fe8B20", "adds up to 28"),
        ("Pd8Si18", "adds up to 26"),
        ("Zr0.055Cu0.3Al0.1", "adds up to 0.455"),
        ("(Cu500Zr50)92Al8", "bracket that adds up to 550"),
        ("Ti6Al4V", "name by weight"),
        ("AlSi10Mg", "name by weight"),
        ("Zr55Cu30Al10Cu5", "has Cu twice"),
        ("7SiO2-15B2O3-15Na2O", "adds up to 37"),
        ("700SiO2-15B2O3-15Na2O", "adds up to 730"),
    ],
)
def test_what_is_as_likely_a_slip_is_doubted(formula, cause):
    (doubt,) = formula_doubts(system_of(formula), formula)
    assert cause in doubt


@pytest.mark.parametrize(
    "formula",
    [
        *(
            "Cu2Zr",
            "Nd2Fe14B",
            "CoCrFeMnNi",
            "Al0.5CoCrFeNi",
            "Fe23B6",
            "Cu10Zr7",
            "Cu3Zr7",
            "Zr",
            "Cu0.5Zr0.5",
        ),
        *(
            "(Fe40Ni40)80B20",
            "(Cu50Zr50)90Cu10",
            "[(Fe0.5Co0.5)0.75B0.2Si0.05]96Nb4",
            "Na2O·2SiO2",
            "zr50cu50",
        ),
    ],
)
def test_percentages_and_small_ratios_are_not(formula):
    assert formula_doubts(system_of(formula), formula) == []


@pytest.mark.parametrize("system", [ALLOY, OXIDE])
def test_no_published_formula_is_doubted(system):
    formulas = bundled.literature(system)["formula"][:: 1 if system is ALLOY else 20]
    assert all("seldom meant" in doubt for text in formulas for doubt in formula_doubts(system, text))


def test_an_oxide_that_hardly_any_glass_has_is_doubted():
    assert "has Nb2O3, which is seldom meant" in formula_doubts(OXIDE, "80SiO2-15Na2O-5Nb2O3")[0]
    assert formula_doubts(OXIDE, "80SiO2-19.9Na2O-0.1H2O") == []


def test_a_formula_that_is_not_in_percent_is_shown_as_it_was_read():
    assert [how_read(ALLOY, text) for text in ("Cu2Zr", "Zr50Cu50")] == ["Cu66.667Zr33.333", ""]
