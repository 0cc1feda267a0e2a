import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from glasschem.elements import ALLOY_ELEMENTS, element_table
from glasschem.systems import ALLOY
from surrogates.explain.crystals import competing_crystals
from surrogates.features.points import Points
from surrogates.thermodynamics.melt import Melts
from surrogates.thermodynamics.phases import crystals, interactions


def melts(*formulas):
    return Points(ALLOY.blends(formulas)).alloys.melts


def test_a_pure_metal_melts_at_its_melting_point():
    symbols = ["Al", "Cu", "Fe", "Mg", "Ti", "Zr", "Sn", "W"]
    found = melts(*(f"{symbol}100" for symbol in symbols)).liquidus_k
    assert found == pytest.approx(element_table()["melting_k"][symbols].to_numpy(), rel=0.01)


@pytest.mark.parametrize(
    ("formula", "true_k"),
    [("Ti5Si3", 2403), ("NiAl", 1911), ("Mg2Si", 1358), ("Fe83B17", 1447), ("CuZr", 1208)],
)
def test_compounds_and_eutectics_melt_near_their_handbook_temperatures(formula, true_k):
    assert melts(formula).liquidus_k[0] == pytest.approx(true_k, rel=0.12)


def test_the_driving_force_is_the_tangent_of_the_melts_energy_less_the_crystals():
    melt, temperature_k = melts("Zr50Cu35Al15"), np.array([900.0])
    forces, rows, step = melt.driving_forces(temperature_k)[0], melt.candidates[0], 1e-6
    moved = melt.fractions + step * (melt.crystals[0] - melt.fractions)
    energy = melt.energy(temperature_k)
    slopes = (Melts(moved, melt.places.repeat(len(moved), 0)).energy(temperature_k) - energy) / step
    solid = crystals().enthalpy[rows] - temperature_k * crystals().entropy[rows]
    assert len(rows) > 15
    assert forces == pytest.approx(energy + slopes - solid, abs=60)  # a trace's fading is 50 J at 15%


def test_the_lowest_mixture_is_that_of_a_linear_programme():
    rng, shelf = np.random.default_rng(0), ["Zr", "Cu", "Al", "Ni", "Ti", "B", "Si", "Fe", "Y", "Mg"]
    places = rng.permuted(np.tile(list(map(ALLOY_ELEMENTS.index, shelf)), (40, 1)), axis=1)[:, :6]
    # Whole ratios put many on a compound or a tie line, where a simplex method can stall.
    amounts = rng.integers(0, 4, places.shape) + np.eye(6)[0]
    melt = Melts(amounts / amounts.sum(1, keepdims=True), places)
    energies, _, shares = melt.frozen
    for row, real in enumerate(melt.is_real):
        costs = crystals().enthalpy[melt.candidates[row, real]]
        best = linprog(costs, A_eq=melt.crystals[row, real].T, b_eq=melt.fractions[row])
        assert energies[row] == pytest.approx(best.fun, abs=0.01)
    assert shares.sum(1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("formula", "crystal"), [("Zr65Cu35", "Zr2Cu"), ("Al92Ni8", "Al3Ni"), ("Ti70Si30", "Ti5Si3")]
)
def test_the_crystals_that_compete_are_those_of_the_phase_diagram(formula, crystal):
    table = competing_crystals(ALLOY.blends([formula]))
    assert crystal in list(table["crystal"][:3])
    assert table["driving_force_kj_mol"].between(0, 40).all() and table["share"].sum() <= 100.001


def test_the_liquid_parameters_are_gliquids(shared_data):
    theirs = pd.read_csv(shared_data / "alloys/gliquid-pairs.csv")
    theirs = theirs[theirs[["first", "second"]].isin(ALLOY_ELEMENTS).all(axis=1)]
    ours = interactions()[:, *(theirs[side].map(ALLOY_ELEMENTS.index) for side in ("first", "second"))]
    assert len(theirs) > 1700
    assert pytest.approx(theirs[["L0_a", "L0_b", "L1_a"]].to_numpy(), rel=1e-3, abs=0.6) == ours.T
