import pytest

from glasschem.blends import Blends
from glasschem.systems import OXIDE
from surrogates.features.points import Points
from surrogates.literature.oxides.screen import OxideScreen


def glasses(*formulas):
    return Blends.of([OXIDE.parse(formula) for formula in formulas])


def chances(known, *formulas):
    return OxideScreen(known).chances(Points(glasses(*formulas)))[:, 0].tolist()


def test_a_new_oxide_counts_as_a_known_one_of_its_role():
    known = glasses("70SiO2-30CaO", "70SiO2-30Na2O")
    lime, lead, tellurite = chances(known, "70SiO2-30CaO", "70SiO2-30PbO", "70TeO2-30ZnO")
    assert lime > lead > 0.75
    assert tellurite == pytest.approx(0.5)
    assert max(chances(known, "MgO", "70ZrO2-30CaO", "90Na2O-10TeO2")) < 0.1


def test_no_literature_gives_even_odds():
    assert chances(glasses(), "70SiO2-30PbO", "CaO") == [0.5, 0.5]
