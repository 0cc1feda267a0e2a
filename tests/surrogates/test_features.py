import numpy as np
import pandas as pd
import pytest

from glasschem.elements import ALLOY_ELEMENTS
from surrogates.features.alloys import FEATURE_SETS, alloy_features
from surrogates.features.descriptors import DESCRIPTORS, ElementData, descriptors

SETS = list(FEATURE_SETS)


def test_the_descriptors_of_a_worked_example(shared_data):
    folder = shared_data / "zhou2021"
    properties = pd.read_csv(folder / "elements.csv", index_col=0).loc[["Zr", "Cu", "Al"]]
    data = ElementData.from_tables(
        properties, pd.read_csv(folder / "mixing_enthalpy_kj_mol.csv", index_col=0)
    )
    found = dict(zip(DESCRIPTORS, descriptors(np.array([[0.5, 0.4, 0.1]]), data)[0], strict=True))
    expected = {"dc_rms": 0.00575, "dn_rms": 0.11385, "strain_rms": 0.10703, "s_corr": 0.68916}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_mixing_enthalpy_of_a_binary_is_its_pair_value():
    assert alloy_features(np.array([[0.5, 0.5]]), ["Zr", "Cu"])["mixing_enthalpy_kj_mol"][0] == -23


def test_features_ignore_the_order_of_elements_and_the_other_rows():
    rng, elements = np.random.default_rng(0), np.array(["Zr", "Hf", "Cu", "Al", "B", "La"])
    fractions = rng.dirichlet(np.ones(6), 20) * (rng.random((20, 6)) < 0.7) + [0.1, 0, 0, 0, 0, 0]
    fractions /= fractions.sum(1, keepdims=True)
    order, features = rng.permutation(6), alloy_features(fractions, elements, SETS)
    assert np.allclose(alloy_features(fractions[:, order], elements[order], SETS), features, atol=1e-7)
    assert np.allclose(alloy_features(fractions[3:4], elements, SETS), features[3:4], atol=1e-7)


def test_a_vanishing_element_makes_no_jump():
    fractions = np.array([[0.5, 0.4, 0.1, 0], [0.5, 0.4, 0.1 - 1e-10, 1e-10]])
    without, trace = alloy_features(fractions, ["Zr", "Cu", "Al", "B"], SETS).to_numpy()
    assert np.allclose(without, trace, atol=1e-3)


def test_every_pure_element_has_finite_features():
    assert np.isfinite(alloy_features(np.eye(len(ALLOY_ELEMENTS)), ALLOY_ELEMENTS, SETS)).all(axis=None)
