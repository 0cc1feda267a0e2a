import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glasschem.blends import Blends
from glasschem.errors import GlassloopError
from glasschem.estimates import estimate
from glasschem.lab_tests import LabTest
from glasschem.systems import ALLOY, OXIDE
from lab_interface.weighing.glass_batch import materials_of
from lab_interface.weighing.master_alloys import read_master_alloy, read_master_alloys
from lab_interface.weighing.weighout import Choices, weigh_out


def charge_of(formula, mould_mm=None, masters=(), system=ALLOY, **choices):
    masters = [read_master_alloy(text) for text in masters]
    test = LabTest("cast", mould_mm) if mould_mm else None
    return weigh_out(system, system.parse(formula), Choices(master_alloys=masters, **choices), test)


def grams(charge):
    return {line.material: line.grams for line in charge.lines}


def test_grams_follow_the_atomic_masses():
    zirconium = 10 * 91.224 / (91.224 + 63.546)
    assert grams(charge_of("Cu50Zr50", mass_g=10)) == pytest.approx(
        {"Zr": zirconium, "Cu": 10 - zirconium}, 1e-4
    )


def test_a_master_alloy_carries_all_the_boron_and_the_iron_is_topped_up():
    boron = 20 * 20 * 10.81 / (20 * 10.81 + 80 * 55.845)
    charge = charge_of("Fe80B20", masters=["Fe82B18"], mass_g=20)
    assert grams(charge) == pytest.approx({"Fe-B": boron / 0.18, "Fe": 20 - boron / 0.18}, 1e-4)
    assert "18 wt% B" in charge.lines[0].note


def test_a_master_alloy_in_at_percent_can_be_the_whole_charge():
    assert grams(charge_of("Fe80B20", masters=["Fe80B20 at%"])) == pytest.approx({"Fe-B": 10})


def test_a_master_alloy_never_overshoots_its_host_or_brings_a_stranger():
    pure = grams(charge_of("Pd40Cu30Ni10P20"))
    mixed = grams(charge_of("Pd40Cu30Ni10P20", masters=["Ni80P20", "Fe75P25"]))
    assert set(mixed) == {"Ni-P", "Pd", "Cu", "P"}
    assert mixed["Ni-P"] * 0.8 == pytest.approx(pure["Ni"])
    assert mixed["Ni-P"] * 0.2 + mixed["P"] == pytest.approx(pure["P"])


@given(st.lists(st.integers(1, 24), min_size=4, max_size=4), st.floats(0, 10))
def test_what_is_left_after_evaporation_is_the_alloy(amounts, extra):
    formula = "Fe{}Ni{}P{}B{}Mn{}".format(*amounts, 100 - sum(amounts))
    masters = {
        "Fe-B": {"Fe": 0.82, "B": 0.18},
        "Ni-P": {"Ni": 0.8, "P": 0.2},
        "Fe-P": {"Fe": 0.75, "P": 0.25},
    }
    charge = charge_of(
        formula,
        masters=["Fe82B18", "Ni80P20", "Fe75P25"],
        allowance_percent={"P": extra, "Mn": 3},
        mass_g=100,
    )
    for name, percent in ALLOY.weight_percent(ALLOY.parse(formula)).items():
        weighed = sum(
            masters.get(kind, {kind: 1}).get(name, 0) * mass for kind, mass in grams(charge).items()
        )
        assert weighed / (1 + {"P": extra, "Mn": 3}.get(name, 0) / 100) == pytest.approx(percent, abs=1e-4)
    assert charge.total_g - sum(line.loss_g for line in charge.lines) == pytest.approx(100, abs=1e-4)


def test_only_volatile_elements_get_an_allowance_and_it_is_stated():
    usual, exact = charge_of("Mg65Cu25Y10"), charge_of("Mg65Cu25Y10", allowance_percent={"Mg": 0})
    assert grams(usual) == pytest.approx(grams(exact) | {"Mg": grams(exact)["Mg"] * 1.02})
    assert [line.note for line in usual.lines] == ["includes 2% extra Mg for evaporation", "", ""]


@pytest.mark.parametrize(
    ("formula", "published"),
    [("Zr41.2Ti13.8Cu12.5Ni10Be22.5", 6.1), ("Pd40Cu30Ni10P20", 9.27), ("Zr55Cu30Al10Ni5", 6.82)],
)
def test_density_is_near_the_published_one(formula, published):
    assert estimate("density", Blends.of([ALLOY.parse(formula)]))[0] == pytest.approx(published, rel=0.05)


def test_the_ingot_is_enough_for_the_mould_unless_the_lab_chooses_less():
    rod_g = math.pi * 0.5**2 * 5 * estimate("density", Blends.of([ALLOY.parse("Zr55Cu30Al10Ni5")]))[0]
    charge = charge_of("Zr55Cu30Al10Ni5", mould_mm=10)
    assert charge.mould_needs_g == pytest.approx(1.25 * rod_g)
    assert (charge.mass_g, charge.too_small) == (35, False)
    assert charge_of("Zr55Cu30Al10Ni5", mould_mm=10, mass_g=20).too_small
    assert charge_of("Zr55Cu30Al10Ni5", mould_mm=10, max_ingot_g=34).mass_g == 34
    assert charge_of("Zr55Cu30Al10Ni5").mould_needs_g is None


def test_beryllium_and_phosphorus_have_hazard_lines_even_inside_a_master_alloy():
    assert list(charge_of("Zr60Cu30Be10").hazards) == ["Be"]
    assert list(charge_of("Ni80P20", masters=["Ni80P20"]).hazards) == ["P"]
    assert not charge_of("Zr50Cu50").hazards


def test_a_glass_is_batched_from_raw_materials_with_their_loss():
    charge = charge_of("70SiO2-15B2O3-15Na2O", system=OXIDE, mass_g=100)
    moles = 100 / (0.7 * 60.083 + 0.15 * 69.617 + 0.15 * 61.979)
    expected = {"SiO2": 0.7 * 60.083, "H3BO3": 0.3 * 61.831, "Na2CO3": 0.15 * 105.988}
    assert grams(charge) == pytest.approx({name: moles * mass for name, mass in expected.items()}, 1e-4)
    assert charge.total_g - sum(line.loss_g for line in charge.lines) == pytest.approx(100)
    assert "H3BO3" in charge.hazards


@pytest.mark.parametrize(
    "choice", [{"mass_g": 0}, {"mass_g": math.nan}, {"rod_length_mm": -5}, {"allowance_percent": {"Mg": 200}}]
)
def test_impossible_choices_are_refused(choice):
    with pytest.raises(GlassloopError, match="must be from"):
        Choices(**choice)


@pytest.mark.parametrize(("text", "cause"), [("Fe-B", "Give the amounts"), ("Fe100", "only one element")])
def test_a_master_alloy_is_never_guessed(text, cause):
    with pytest.raises(GlassloopError, match=cause):
        read_master_alloy(text)


@pytest.mark.parametrize(
    ("text", "element", "by_weight"),
    [
        ("FeB18", "B", 18),
        ("Fe2B", "B", 8.83),
        ("Fe3P", "P", 15.6),
        ("FeSi75", "Si", 75),
        ("AlTi5B1", "Ti", 5),
        ("Fe82B18", "B", 18),
    ],
)
def test_a_master_alloy_is_read_as_it_is_sold(text, element, by_weight):
    assert ALLOY.weight_percent(read_master_alloy(text))[element] == pytest.approx(by_weight, abs=0.01)


@pytest.mark.parametrize("text", ["TiB2", "Al5Ti", "Fe18B", "Fe23B6"])
def test_a_master_alloy_that_can_be_read_two_ways_is_refused(text):
    with pytest.raises(GlassloopError, match="could be a compound, or a share by weight"):
        read_master_alloy(text)


def test_a_master_alloy_with_a_trace_is_used_and_one_with_more_is_named():
    charge = charge_of("Fe80B20", masters=["Fe81.7B18C0.3", "Ni85B15"], mass_g=20)
    assert grams(charge)["Fe-B"] == pytest.approx(grams(charge_of("Fe80B20", mass_g=20))["B"] / 0.18)
    assert "brings 15.4 mg of C" in charge.lines[0].note
    assert charge.unused == ("Ni-B is not used: it would bring Ni.",)


def batch_of(formula, chosen=None, assays=""):
    return charge_of(formula, system=OXIDE, mass_g=100, raw_materials=materials_of(chosen or {}, assays))


def test_a_material_that_brings_two_oxides_counts_for_both():
    charge = batch_of("70SiO2-20Na2O-10B2O3 wt%", {"B2O3": "Na2B4O7", "Na2O": "NaNO3"})
    borax_g = 10 / 0.69198
    expected = {"SiO2": 70, "Na2B4O7": borax_g, "NaNO3": (20 - 0.30802 * borax_g) / 0.36461}
    assert grams(charge) == pytest.approx(expected, 1e-3)
    assert "nitrogen oxides" in charge.hazards["NaNO3"]
    # With little soda, boric acid makes up what borax cannot.
    charge = batch_of("81SiO2-15B2O3-4Na2O wt%", {"B2O3": "Na2B4O7"})
    assert grams(charge) == pytest.approx({"SiO2": 81, "Na2B4O7": 12.986, "H3BO3": 10.682}, 1e-3)
    assert charge.total_g - sum(line.loss_g for line in charge.lines) == pytest.approx(100)


def test_a_material_that_would_bring_a_stranger_is_left_out():
    charge = batch_of("80B2O3-20Li2O", {"B2O3": "Na2B4O7"})
    assert set(grams(charge)) == {"H3BO3", "Li2CO3"}
    assert charge.unused == ("Na2B4O7 is not used: it would bring Na2O.",)


@pytest.mark.parametrize(
    "assays",
    [
        "Na2CO3: 98%\nsand: SiO2 99, Al2O3 0.5, Fe2O3 0.1",
        "na2co3 98\n\n sand : 99 SiO₂; 0,5 al2o3; 0,1 Fe2O3; 0,4 LOI",
        "Na₂CO₃: 98,0 %\nsand: SiO2 99%, Al2O3 = 0.5 wt%, Fe2O3 .1",
    ],
)
def test_an_assay_changes_the_masses_and_its_impurities_count(assays):
    charge, sand_g = batch_of("75SiO2-20Na2O-5Al2O3 wt%", assays=assays), 75 / 0.99
    expected = {"sand": sand_g, "Na2CO3": 20 * 1.7101 / 0.98, "Al2O3": 5 - 0.005 * sand_g}
    assert grams(charge) == pytest.approx(expected, 1e-4)
    assert "brings 75.8 mg of Fe2O3" in charge.lines[0].note


def test_an_impurity_never_overshoots_its_oxide():
    glass = "79.5SiO2-20Na2O-0.5Al2O3 wt%"
    weighed = grams(batch_of(glass, assays="sand: SiO2 99, Al2O3 1"))
    assert weighed == pytest.approx({"sand": 50, "SiO2": 30, "Na2CO3": 34.2}, 1e-3)
    with pytest.raises(GlassloopError, match="impurities bring too much"):
        batch_of(glass, assays="SiO2: SiO2 99, Al2O3 1")


@pytest.mark.parametrize(
    ("assays", "cause"),
    [
        ("Na2CO3: 0.99", "from 50 to 100%"),
        ("sand: 99.5%", "not a raw material"),
        ("sand: SiO2 99, Al2O3 5", "add up to 104"),
        ("sand: Si02 99", "Did you mean SiO2"),
        ("sand", "Cannot read"),
        ("sand: SiO2 99, Al2O3", "Cannot read"),
        ("Na2CO3: SiO2 99", "mostly Na2O"),
        ("Na2CO3: 99\nna2co3: 98", "two assays"),
    ],
)
def test_an_assay_is_never_guessed(assays, cause):
    with pytest.raises(GlassloopError, match=cause):
        materials_of({}, assays)


@pytest.mark.parametrize(
    "text",
    [
        "FeB18 FeNb65",
        "Fe82 B18; Fe35 Nb65",
        "Fe-18B, Fe-65Nb",
        "Fe–18 wt.% B Fe-65 wt% Nb",
        "Fe82B18 wt% and Fe35Nb65",
        "fe82b18 fe35nb65",
    ],
)
def test_master_alloys_are_told_apart_however_they_are_listed(text):
    found = [ALLOY.weight_percent(one) for one in read_master_alloys(text)]
    assert found == [pytest.approx({"Fe": 82, "B": 18}), pytest.approx({"Fe": 35, "Nb": 65})]


def test_a_dash_leaves_no_doubt_about_a_small_share_and_two_alloys_run_together_are_refused():
    (refiner,), (by_atoms,) = map(read_master_alloys, ("Al-5Ti-1B", "Fe-20 at.% B"))
    assert ALLOY.weight_percent(refiner) == pytest.approx({"Al": 94, "Ti": 5, "B": 1})
    assert by_atoms.as_dict() == {"Fe": 80, "B": 20}
    with pytest.raises(GlassloopError, match="an element twice"):
        read_master_alloys("FeB18FeNb65")


@pytest.mark.parametrize("assay", ["NaNO3: 99%", "NaNO3: Na2O 36"])
def test_an_assay_does_not_replace_the_material_that_was_chosen(assay):
    charge = batch_of("80SiO2-20Na2O wt%", {"Na2O": "Na2CO3"}, assay)
    assert grams(charge) == pytest.approx({"SiO2": 80, "Na2CO3": 34.2}, 1e-3)
    assert charge.unused[0].startswith("NaNO3 is not used")
