"""Shapes that the random runs do not make. Heights are in units of the step in heat capacity."""

import numpy as np
import pytest
from scipy.special import expit

from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.trace import Segment, Trace

T = np.arange(300, 1250, 0.5)


def step(onset_k, width_k=20):
    return expit(4 * (T - onset_k) / width_k - 2)


def peak(onset_k, sigma_k, tail=1):
    x = (T - onset_k) / sigma_k - 2
    return np.exp(-((x / np.where(x > 0, tail, 1)) ** 2) / 2)


def analyse(signal, **sign):
    noisy = signal + 1e-3 * T + 1e-6 * T**2 + np.random.default_rng(0).normal(0, 0.01, len(T))
    return analyse_trace(Trace("run", (Segment(1, "heating", T, noisy, 20.0),), 0, 0, 0, **sign))


LIQUID = step(680) - step(790, 8)
ANNEALED = np.where(T < 810, np.exp((T - 810) / 14), np.exp(-(((T - 810) / 4) ** 2)))
SHAPES = {
    "small first exotherm": (LIQUID - peak(725, 5) - 10 * peak(780, 5), 680, 725),
    "Curie point and relaxation": (
        LIQUID + 0.7 * peak(480, 8) - 0.5 * peak(540, 30) - 15 * peak(780, 4),
        680,
        780,
    ),
    "primary crystallisation": (-1.5 * peak(435, 8, tail=4) - 8 * peak(590, 4), None, 435),
    "broad exotherm of unclear start": (-2 * peak(435, 22) - 8 * peak(590, 4), None, None),
    "annealed oxide": (step(785) + 3 * ANNEALED, 789, None),
    "damp oxide powder": (step(820, 35) + 2.5 * peak(335, 22), 820, None),
    "oxide that sinters": (step(800, 30) + 1.5 * step(980, 50), 800, None),
    "oxide on a steep baseline": (step(820, 35) + 0.03 * T, 820, None),
    "oxide that crystallises slowly": (step(720, 30) - 2.5 * peak(900, 40), 720, 900),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_tg_and_tx_are_found_or_left_empty(shape):
    signal, tg_k, tx_k = SHAPES[shape]
    found = analyse(signal, exo="down")
    assert (found.tg_k, found.tx_k, found.tm_k) == pytest.approx((tg_k, tx_k, None), abs=4)


def test_a_glass_transition_seen_upside_down_is_no_crystallisation():
    signal = step(785) + 3 * ANNEALED
    assert analyse(signal).tg_k == pytest.approx(789, abs=4)
    in_doubt = analyse(signal, usual_exo="up")
    assert (in_doubt.tg_k, in_doubt.tx_k) == (None, None)
    assert "--exo" in in_doubt.notes[0]


def test_an_exotherm_passed_over_as_relaxation_is_named():
    found = analyse(-0.6 * peak(500, 35) - 10 * peak(750, 4), exo="down")
    assert found.tx_k == pytest.approx(750, abs=2)
    assert "taken for relaxation" in " ".join(found.notes)
