"""Far from the literature, on the whole of it."""

from pathlib import Path

import pandas as pd
import pytest

from glasschem.literature import bundled
from glasschem.systems import ALLOY
from surrogates.model import models_of


def predicted(*formulas):
    return models_of(ALLOY).predict([ALLOY.parse(text) for text in formulas])


def meltable(formulas):
    return models_of(ALLOY).meltable(ALLOY.blends(formulas))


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
    gp = models_of(ALLOY).literature.priors["ln_tl"].gp.gp
    assert len(gp.train_targets) == bundled.literature(ALLOY)["tl_k"].count() == 1004


def test_every_published_glass_can_be_melted_and_magnesium_with_tantalum_cannot():
    assert meltable(bundled.literature(ALLOY).query("glass == 1")["formula"]).all()
    assert meltable(["Fe80P13C7", "Pd40Ni40P20", "Mo45Ni35P20", "Ca65Mg15Zn20"]).all()
    assert not meltable(
        ["Mg70Ta30", "Mg94Ta3Cu3", "Ni37Ta35Mg28", "Mg41Ni41Ta18", "Ti57Si38Mg5", "W60Ni30Zn10"]
    ).any()


def test_the_best_glass_formers_are_bulk_though_no_rod_of_them_is_listed():
    table = bundled.literature(ALLOY).set_index("formula")
    assert table["dmax_mm"][["Pd42.5Cu30P20Ni7.5", "Zr44Be25Ti11Cu10Ni10"]].isna().all()
    assert predicted("Pd42.5Cu30Ni7.5P20", "Vit 1b")["p_bulk"].min() > 0.8


def test_classic_ribbons_are_glasses_and_not_bulk():
    table = predicted("Fe80B20", "Fe78B13Si9", "Al85Ni5Y10", "Ti50Cu40Ni10")
    assert table["p_glass"].min() > 0.9 and table["p_bulk"].max() < 0.2
    assert table["dmax_low_mm"].min() >= 1


def test_one_report_makes_no_spike_and_no_certainty():
    table = predicted("Zr55Cu30Al10Ni5", "Zr56Cu29Al10Ni5")
    assert table["dmax_mm"].max() / table["dmax_mm"].min() < 1.4
    chances = models_of(ALLOY).estimate(ALLOY.blends(bundled.literature(ALLOY)["formula"][::5]), ["p_glass"])
    assert chances.max(axis=None) < 0.99 and chances["p_glass"].min() > 0.001


def test_the_phase_diagram_tells_a_ribbon_from_a_silicide():
    ribbon, silicide = predicted("Zr70Pd30", "Ti50Si14Ge12Sn11Fe7Pd6").to_dict("records")
    assert ribbon["p_glass"] > 0.5 and ribbon["tl_k"] < 1650
    assert silicide["p_bulk"] < 0.2 and silicide["tl_k"] > 1500
