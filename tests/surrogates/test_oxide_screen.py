import pytest

from glasschem.blends import Blends
from glasschem.systems import OXIDE
from surrogates.features.points import Points
from surrogates.priors.oxides.screen import OxideScreen


def glasses(*formulas):
    return Blends.of([OXIDE.parse(formula) for formula in formulas])


def chances(known, *formulas):
    return OxideScreen(known).chances(Points(glasses(*formulas)))[:, 0].tolist()


def test_a_new_oxide_counts_as_a_known_one_of_its_role():
    known = glasses("70SiO2-30CaO", "70SiO2-30Na2O")
    lime, lead, tellurite = chances(known, "70SiO2-30CaO", "70SiO2-30PbO", "70TeO2-30ZnO")
    assert lime > lead > 0.75
    assert tellurite == pytest.approx(0.5, abs=0.001)
    assert max(chances(known, "MgO", "70ZrO2-30CaO", "90Na2O-10TeO2")) < 0.1


def test_no_literature_gives_even_odds():
    assert chances(glasses(), "70SiO2-30PbO", "CaO") == pytest.approx([0.5, 0.5], abs=0.001)


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ("90SiO2-10CaO", "62SiO2-38CaO"),
        ("70SiO2-30MgO", "70SiO2-20MgO-10Al2O3"),
        ("85SiO2-7CaO-7MgO-1Na2O", "75SiO2-10CaO-15Na2O"),
        ("90B2O3-10CaO", "65B2O3-35CaO"),
        ("90B2O3-10PbO", "70B2O3-30PbO"),
        ("45B2O3-45SiO2-10ZnO", "99.5SiO2-0.5ZnO"),
    ],
)
def test_a_melt_in_a_two_liquid_gap_is_unlikely_though_it_was_published(inside, outside):
    separating, mixing = chances(glasses(inside, outside), inside, outside)
    assert separating < 0.15 and mixing > 0.9


def test_a_gap_that_opens_only_on_cooling_costs_less():
    formulas = ["88SiO2-12Li2O", "65SiO2-35Li2O", "83SiO2-12B2O3-4Na2O-1Al2O3"]
    slow, *clear = chances(glasses(*formulas), *formulas)
    assert 0.5 < slow < 0.75 and min(clear) > 0.85
