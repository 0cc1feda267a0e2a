from dataclasses import replace

import numpy as np
import pytest

from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from lab_interface.dsc.trace import Segment, Trace
from tests.lab_interface.dsc.synthetic import glass_file, glass_run, make_run, to_csv

KEYS = ("tg_k", "tx_k", "tm_k", "tl_k")


def analyse(*runs, exo="down", flip=False, **fields):
    segments = tuple(
        Segment(n, "heating", run.temperature_k, -run.endothermic if flip else run.endothermic, 20.0)
        for n, run in enumerate(runs, 1)
    )
    return analyse_trace(Trace("run", segments, 0, 0, 0, exo=exo, **fields))


def temperatures(analysis):
    return [getattr(analysis, key) for key in KEYS]


def between(run, low_k, high_k):
    keep = (run.temperature_k > low_k) & (run.temperature_k < high_k)
    return replace(run, temperature_k=run.temperature_k[keep], endothermic=run.endothermic[keep])


def test_95_percent_of_glasses_have_tg_within_4_k_and_tx_within_2_k():
    hits = []
    for seed in range(500, 540):
        run = make_run(seed, ("glass", "stops_early")[seed % 2])
        found = analyse(run, exo=None, flip=seed % 4 < 2)
        hits.append(
            found.tg_k == pytest.approx(run.truth["tg_k"], abs=4)
            and found.tx_k == pytest.approx(run.truth["tx_k"], abs=2)
        )
    assert np.mean(hits) >= 0.95


@pytest.mark.parametrize("kind", ["no_tg", "crystalline", "oxide", "blank", "stops_melting"])
def test_what_a_run_lacks_is_none(kind):
    for seed in range(2):
        run = make_run(seed, kind)
        found = analyse(run)
        for key, true_k in run.truth.items():
            if true_k is None:
                assert getattr(found, key) is None
            elif (kind, key) != ("stops_melting", "tm_k"):
                assert getattr(found, key) == pytest.approx(true_k, abs=6)


def test_derived_figures():
    summary = analyse_trace(read_trace(glass_file(), "run.csv")).summary()
    assert summary["delta_tx_k"] == pytest.approx(70, abs=1)
    assert summary["trg"] == pytest.approx(680 / 1150, abs=0.002)
    assert summary["gamma"] == pytest.approx(750 / (680 + 1150), abs=0.002)
    tops_k = [summary[key] for key in ("tg_midpoint_k", "tx_peak_k", "tm_peak_k")]
    assert tops_k == pytest.approx([688, 758, 1120], abs=1)


@pytest.mark.parametrize(("stop_k", "n_found"), [(670, 0), (740, 1), (900, 2), (1100, 2), (1135, 3)])
def test_a_run_that_stops_gives_only_what_it_reached(stop_k, n_found):
    expected = [680, 750, 1090][:n_found] + [None] * (4 - n_found)
    assert temperatures(analyse(between(glass_run(), 0, stop_k))) == pytest.approx(expected, abs=1.5)


def test_a_lone_peak_of_unknown_sign_is_not_named():
    run = between(glass_run(), 850, 2000)
    unknown = analyse_trace(read_trace(to_csv(run, "up", state_sign=False), "run.csv"))
    assert temperatures(unknown) == [None] * 4
    assert "--exo" in unknown.notes[0]
    assert unknown.peaks == ((pytest.approx(1120, abs=1), "down"),)
    assert analyse(run, exo=None, usual_exo="down").tm_k == pytest.approx(1090, abs=1)


def test_a_glasss_shape_overrules_the_makers_default_but_only_queries_a_stated_sign():
    assert analyse(glass_run(), exo=None, usual_exo="up").exo == "down"
    stated = analyse(glass_run(), exo="up")
    assert stated.exo == "up"
    assert "shape says down" in stated.notes[0]


def test_the_heating_that_crystallises_is_chosen_unless_another_is_asked_for():
    runs = between(glass_run(), 0, 740), glass_run(690, 770), make_run(0, "blank")
    assert analyse(*runs).tx_k == pytest.approx(770, abs=1)
    assert temperatures(analyse(*runs, chosen=1)) == pytest.approx([680, None, None, None], abs=1)


def test_spikes_and_self_heating_move_nothing():
    run = glass_run()
    signal = run.endothermic.copy()
    signal[[100, 300, 900]] -= 20
    bent_k = run.temperature_k + 9 * np.exp(-(((run.temperature_k - 760) / 3) ** 2))
    found = analyse(replace(run, temperature_k=bent_k, endothermic=signal))
    assert temperatures(found) == pytest.approx([680, 750, 1090, 1150], abs=1.5)


def test_a_cooling_gives_nothing():
    run = glass_run()
    cooling = replace(run, temperature_k=run.temperature_k[::-1], rate_k_min=-20)
    found = analyse_trace(read_trace(to_csv(cooling), "run.csv"))
    assert temperatures(found) == [None] * 4
    assert "no heating" in found.notes[0]
