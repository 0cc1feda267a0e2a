import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import savgol_filter

from benchmarks.xrd import read_as_listed, real_scans
from benchmarks.xrd_scans import KINDS, make_scan
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.scan import Scan
from tests.lab_interface.xrd.synthetic import pattern

X = np.arange(20, 80, 0.04)


def bump(centre, width, height, x=X):
    return height * 2 ** -((2 * (x - centre) / width) ** 2)


def counted(expected, x=X):
    return Scan("scan", x, np.random.default_rng(0).poisson(expected).astype(float))


GLASS = counted(200 + bump(38, 6.5, 900))


@pytest.mark.parametrize("structure", ["amorphous", "partial", "crystalline", "unknown"])
def test_the_verdict_does_not_depend_on_the_unit_of_intensity(structure):
    x, y = pattern(structure)
    for intensity in (y * 1.0, y * 1e-6, y - np.median(y)):
        assert analyse_scan(Scan("scan", x, intensity)).structure == structure


def test_the_summary_gives_the_figures_that_went_in():
    scan = counted(200 + bump(38, 6.5, 900) + bump(52, 0.3, 600))
    summary = json.loads(json.dumps(analyse_scan(scan).summary(), allow_nan=False))
    assert summary["halo"]["position"] == pytest.approx(38, abs=0.2)
    assert summary["halo"]["width"] == pytest.approx(6.5, rel=0.05)
    assert [peak["position"] for peak in summary["peaks"]] == [pytest.approx(52, abs=0.05)]
    assert summary["peak_share"] == pytest.approx(0.03, abs=0.01)


@pytest.mark.parametrize(("centre", "width"), [(44.5, 5.2), (32, 7), (40, 12), (26, 9)])
def test_halos_of_any_glass_are_amorphous(centre, width):
    x = np.arange(10, 80, 0.04)
    assert analyse_scan(counted(300 + bump(centre, width, 2000, x), x)).structure == "amorphous"


def test_a_peak_above_the_stated_detection_limit_is_found():
    area = 1.5 * analyse_scan(GLASS).pattern.detection_limit * 900 * 6.5
    assert (
        analyse_scan(counted(200 + bump(38, 6.5, 900) + bump(38.5, 0.3, area / 0.3))).structure == "partial"
    )


def test_nanocrystals_on_top_of_the_halo_are_found():
    assert analyse_scan(counted(200 + bump(38, 6.5, 900) + bump(38, 1.8, 200))).structure == "partial"


def test_a_spike_is_no_peak_unless_the_steps_are_coarse():
    y = GLASS.intensity.copy()
    y[600] += 3000
    fine = analyse_scan(replace(GLASS, intensity=y))
    assert (fine.structure, fine.notes) == ("amorphous", ("Single-point spikes left out of the fit: 1.",))
    coarse = analyse_scan(Scan("scan", X[::4], y[::4]))
    assert coarse.structure == "unknown"
    assert "one high point at 2θ = 44.0°" in coarse.reason


def test_smoothed_noise_is_not_taken_for_peaks():
    smoothed = replace(GLASS, intensity=savgol_filter(GLASS.intensity, 11, 0))
    assert analyse_scan(smoothed).structure == "amorphous"


def test_padding_and_detector_gaps_are_not_taken_for_peaks():
    y = GLASS.intensity.copy()
    y[:20] = y[800:815] = y[830:845] = y[-100:] = 0
    assert analyse_scan(replace(GLASS, intensity=y)).structure == "amorphous"


@pytest.mark.parametrize(
    ("scan", "reason"),
    [
        (counted(8 + bump(38, 6.5, 7)), "noise could hide"),
        (counted(200 + bump(44, 4.5, 2000)), "crystals of 2 to 3 nm"),
        (counted(200 + bump(38, 6.5, 900) + bump(79.95, 0.3, 500)), "ends on what could be a peak"),
        (counted(200 + bump(38, 6.5, 900) + bump(20, 0.3, 500)), "ends on what could be a peak"),
        (Scan("half a halo", X[:470], GLASS.intensity[:470]), "no whole halo"),
        (Scan("coarse", X[::12], GLASS.intensity[::12]), "between the points"),
        (Scan("flat", X, np.full_like(X, 5)), "hold any signal"),
        (Scan("few", X[:30], GLASS.intensity[:30]), "Fewer than 60"),
    ],
)
def test_a_scan_that_cannot_tell_says_why(scan, reason):
    analysis = analyse_scan(scan)
    assert analysis.structure == "unknown"
    assert reason in analysis.reason


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "1-3%" not in kind and "1.5-2 nm" not in kind])
def test_synthetic_glasses_and_crystals_are_not_confused(kind):
    verdicts = {analyse_scan(make_scan(kind, seed)).structure for seed in range(2)}
    if KINDS[kind] in ("amorphous", "unknown"):
        assert verdicts <= {KINDS[kind], "unknown"}
    else:
        assert "amorphous" not in verdicts


def test_real_files_are_read_and_judged(shared_data):
    allowed = {
        "amorphous": {"amorphous"},
        "partly crystalline": {"partial", "crystalline"},
        "crystalline": {"partial", "crystalline"},
        "too poor to judge": {"unknown"},
    }
    scans = list(real_scans(shared_data))
    assert len(scans) == 30
    for row, truth, scan in scans:
        assert read_as_listed(row, scan), row["file"]
        expected = allowed.get(truth, {"amorphous", "partial", "crystalline"})
        assert analyse_scan(scan).structure in expected, scan.name
