import numpy as np
import pytest

from glasschem.durability import water_attack
from glasschem.elements import atomic_mass
from glasschem.estimates import estimate
from glasschem.oxides import formula_mass
from glasschem.raw_materials import price_usd_kg
from glasschem.systems import OXIDE

BIOGLASS, CONTAINER = "46.1SiO2-24.4Na2O-26.9CaO-2.6P2O5", "72SiO2-13Na2O-12CaO-2MgO-1Al2O3"


@pytest.mark.parametrize(
    ("kind", "formula", "value"),
    [
        ("connectivity", BIOGLASS, 2.11),
        ("connectivity", "SiO2", 4),
        ("connectivity", "Na2O·2SiO2", 3),
        ("connectivity", "B2O3", 3),
        ("connectivity", "70SiO2-20Al2O3-10CaO", 4),
        ("connectivity", "50P2O5-50CaO", np.nan),
        ("nbo_t", "50SiO2-25CaO-25MgO", 2),
        ("nbo_t", "75SiO2-12.5Al2O3-12.5Na2O", 0),
        ("optical_basicity", "SiO2", 0.48),
        ("optical_basicity", "50SiO2-50CaO", 0.65),
    ],
)
def test_textbook_values(kind, formula, value):
    assert estimate(kind, OXIDE.blends([formula]))[0] == pytest.approx(value, abs=0.005, nan_ok=True)


def test_water_attacks_what_it_is_known_to():
    weak = [
        BIOGLASS,
        "75SiO2-25Na2O",
        "85SiO2-15K2O",
        "70B2O3-30Na2O",
        "50P2O5-50Na2O",
        "68SiO2-22Na2O-10CaO",
    ]
    durable = [
        CONTAINER,
        "83SiO2-12B2O3-4Na2O-1Al2O3",
        "SiO2",
        "60P2O5-40Fe2O3",
        "66SiO2-16Na2O-11Al2O3-7MgO",
    ]
    durable += ["74SiO2-10B2O3-9Na2O-6K2O-1BaO", "60SiO2-40PbO"]
    said = water_attack(OXIDE.blends(weak + durable))
    assert ["rule of thumb" in each for each in said] == [True] * len(weak) + [False] * len(durable)


@pytest.mark.parametrize("oxides", [("V2O5", "VO2"), ("Fe2O3", "FeO"), ("CeO2", "Ce2O3"), ("SnO2", "SnO")])
def test_an_element_costs_the_same_in_any_oxide(oxides):
    first, second = (price_usd_kg(name) for name in oxides)
    assert first == pytest.approx(second, rel=0.13)


def test_fluorine_is_typed_by_the_atom():
    glass = OXIDE.parse("73SiO2-14Na2O-12.85CaO-0.15F wt%").as_dict()
    assert glass["F"] / glass["SiO2"] == pytest.approx(0.15 / atomic_mass("F") / (73 / formula_mass("SiO2")))
