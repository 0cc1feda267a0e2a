import numpy as np
import pytest

from glasschem.blends import Blends
from surrogates.explain.attribution import partial_dependence, shap_values, with_amounts

NAMES = ("A", "B", "C", "D", "E")


def blends(count, seed):
    return Blends(NAMES, np.random.default_rng(seed).dirichlet(np.ones(5), count))


def model(mixtures):
    a, b, c, d, e = mixtures.over(NAMES).T
    return np.column_stack([a * b + np.sin(5 * c) + d * e * a, b**2])


def test_the_values_match_the_shap_library():
    shap = pytest.importorskip("shap")
    explained, peers = blends(2, 0), blends(6, 1)
    values, start = shap_values(model, explained, peers, NAMES[:4])
    reference = shap.KernelExplainer(
        lambda rows: model(Blends(NAMES, rows / rows.sum(1, keepdims=True))), peers.fractions
    )
    assert start == pytest.approx(reference.expected_value)
    assert values == pytest.approx(reference.shap_values(explained.fractions, silent=True), abs=1e-9)


def test_the_values_add_up_when_several_components_play_as_one():
    explained, peers = blends(3, 0), blends(6, 1)
    values, start = shap_values(model, explained, peers, ["C", "A"])
    assert values.shape == (3, 3, 2)
    assert start + values.sum(1) == pytest.approx(model(explained))


def test_a_component_that_the_peers_have_as_much_of_gets_no_credit():
    explained = Blends(("A", "B", "C"), np.array([[0.5, 0.2, 0.3]]))
    peers = Blends(("A", "B", "D"), np.array([[0.5, 0.4, 0.1], [0.5, 0.1, 0.4]]))
    values, _ = shap_values(model, explained, peers, ["A", "B", "C"])
    assert values[0, 0] == pytest.approx(0)
    assert values[0, 1:, 0] != pytest.approx(0)


def test_varying_one_amount_keeps_the_rest_in_proportion():
    peers = Blends(("A", "B", "C"), np.array([[0.6, 0.1, 0.3], [0.5, 0.5, 0]]))
    varied = with_amounts(peers, ["B", "B"], np.array([0, 0.4]))
    expected = np.array([[2 / 3, 0, 1 / 3], [0.4, 0.4, 0.2], [1, 0, 0], [0.6, 0.4, 0]])
    assert varied.over("ABC") == pytest.approx(expected)
    assert partial_dependence(
        lambda each: each.over("A"), peers, ["B", "B"], np.array([0, 0.4])
    ).ravel() == pytest.approx([5 / 6, 0.5])


def test_many_components_each_get_their_value_and_it_is_near_the_exact_one():
    names = (*NAMES, "F", "G", "H", "I")
    explained, peers = (Blends(names, np.random.default_rng(n).dirichlet(np.ones(9), n)) for n in (1, 6))
    values, start = shap_values(model, explained, peers, names)
    assert start + values.sum(1) == pytest.approx(model(explained))
    reference = pytest.importorskip("shap").KernelExplainer(
        lambda rows: model(Blends(names, rows / rows.sum(1, keepdims=True))), peers.fractions
    )
    exact = reference.shap_values(explained.fractions, nsamples=512, l1_reg=False, silent=True)
    assert values[:, :9] == pytest.approx(exact, abs=0.05 * np.abs(exact).max())


def test_several_components_are_varied_one_at_a_time():
    varied = with_amounts(Blends(("A", "B"), np.array([[0.75, 0.25]])), ["A", "C"], np.array([0.5, 0.2]))
    assert varied.over("ABC") == pytest.approx(np.array([[0.5, 0.5, 0], [0.6, 0.2, 0.2]]))
