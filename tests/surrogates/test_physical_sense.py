"""Far from the literature, on the whole of it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glasschem.systems import ALLOY
from surrogates.features.points import Points
from surrogates.model import models_of


def predicted(*formulas):
    return models_of(ALLOY).predict([ALLOY.parse(text) for text in formulas])


def alloys(formulas):
    return Points(ALLOY.blends(formulas)).alloys


def test_it_does_not_believe_in_solders_borides_or_what_does_not_mix():
    table = predicted(*pd.read_csv(Path(__file__).parent.parent / "data" / "not-glasses.csv")["formula"])
    assert ((table["p_glass"] > 0.35) | (table["p_bulk"] > 0.2)).sum() <= 1


@pytest.mark.parametrize(("formula", "true_k"), [("Ti5Si3", 2403), ("HfB2", 3650), ("Sn74Pb26", 456)])
def test_the_liquidus_of_a_crystal_follows_its_elements_and_compounds(formula, true_k):
    row = predicted(formula).iloc[0]
    assert row["tl_low_k"] < true_k < row["tl_high_k"]
    assert row["tl_k"] == pytest.approx(true_k, rel=0.25)


def test_an_extrapolation_is_never_sure():
    table = predicted("Hf30Zr20Cu15Ni10Al15Pd10", "Pr30Tb25Al20Co15Ni10", "Sr40Yb20Mg20Zn20")
    assert table["note"].all()
    assert 0.5 < table["p_bulk"].max() < 0.92


def test_every_published_liquidus_is_learnt():
    gp = models_of(ALLOY).literature.priors["ln_tl"].published.gp
    assert len(gp.train_targets) == ALLOY.literature()["tl_k"].count() == 1004


def test_a_compounds_energy_is_the_bundled_one_and_dilution_lowers_it():
    energies = alloys(["HfB2", "B66.7Hf33.3", "Hf20B40Ag40", "Fe50Pb50"]).compound_kj_mol
    assert energies == pytest.approx(np.array([1, 1, 0.36, 0]) * -1.024 * 96.485, abs=3)


def test_every_published_glass_can_be_melted_and_magnesium_with_tantalum_cannot():
    assert alloys(ALLOY.literature().query("glass == 1")["formula"]).meltable.all()
    assert alloys(["Fe80P13C7", "Pd40Ni40P20", "Mo45Ni35P20", "Ca65Mg15Zn20"]).meltable.all()
    assert not alloys(
        ["Mg70Ta30", "Mg94Ta3Cu3", "Ni37Ta35Mg28", "Mg41Ni41Ta18", "Ti57Si38Mg5", "W60Ni30Zn10"]
    ).meltable.any()
