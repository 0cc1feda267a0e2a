"""Scans measured in pieces or behind an attenuator, smoothed ones, and scans that are not what they seem."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.signal import savgol_filter

from benchmarks.xrd_scans import make_scan
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.reading import read_scan
from lab_interface.xrd.scan import Scan
from tests.lab_interface.xrd import synthetic

X, Y = synthetic.pattern()
FACTORS = np.where(Y > 800, 8, 1)
NOT_AMORPHOUS = {"partial", "crystalline", "unknown"}


def verdict(data, name="a"):
    return analyse_scan(read_scan(data, name)).structure


def columns(heading, *values, separator=","):
    return (
        heading + "".join(separator.join(map(str, row)) + "\n" for row in zip(*values, strict=True))
    ).encode()


@pytest.mark.parametrize(
    ("name", "verdicts", "tallest", "ends"),
    [
        ("a-attenuator-glass.ras", {"amorphous"}, None, (20, 80)),
        ("a-attenuator-crystal.ras", {"crystalline"}, 37.5, (20, 80)),
        ("b-reflectivity.csv", {"unknown"}, None, (0, 6)),
        ("c-savitzky-golay.csv", {"amorphous", "unknown"}, None, (20, 80)),
        ("c-moving-average.csv", {"amorphous", "unknown"}, None, (20, 80)),
        ("d-overlap-glass.ras", {"amorphous"}, None, (20, 80)),
        ("d-overlap-peak.csv", {"partial"}, 37.5, (10, 80)),
        ("e-frame-column.csv", {"partial"}, 37.5, (18, 82)),
        ("e-two-exposures.xy", {"amorphous"}, None, (18, 82)),
        ("f-nanocrystal.csv", {"unknown"}, None, (25, 100)),
        ("f-glass-with-nanocrystals.csv", NOT_AMORPHOUS, ..., (20, 90)),
    ],
)
def test_the_known_cases(shared_data, name, verdicts, tallest, ends):
    found = analyse_scan(read_scan((shared_data / "cases" / name).read_bytes(), name)).summary()
    assert found["structure"] in verdicts
    assert (found["x_first"], found["x_last"]) == pytest.approx(ends, abs=0.1)
    if tallest is not ...:
        assert [peak["position"] for peak in found["peaks"][:1]] == pytest.approx(
            [tallest] * bool(tallest), abs=0.1
        )


def rasx():
    plain = zipfile.ZipFile(io.BytesIO(synthetic.rasx(X, Y)))
    members = {name: plain.read(name) for name in plain.namelist()}
    return synthetic.archive(
        members | {"Data0/Profile0.txt": columns("\ufeff", X, Y / FACTORS, FACTORS, separator="\t")}
    )


def brml(counts):
    plain = zipfile.ZipFile(
        io.BytesIO(synthetic.brml(X, [f"{a},{b}" for a, b in zip(counts, FACTORS, strict=True)]))
    )
    view = b'<RawDataView xsi:type="FixedRawDataView" Start="2" Length="1" LogicName="AbsorptionFactor"/>'
    return synthetic.archive(
        {name: plain.read(name).replace(b"</DataViews>", view + b"</DataViews>") for name in plain.namelist()}
    )


@pytest.mark.parametrize(
    "data",
    [
        rasx(),
        brml(Y / FACTORS),
        brml(Y),
        columns("2theta,counts,attenuation\n", X, Y / FACTORS, FACTORS),
        columns("2theta,corrected,attenuation\n", X, Y, FACTORS),
        columns("", X, Y / FACTORS, FACTORS),
        columns("2theta,counts,time\n", X, Y * FACTORS, FACTORS),
    ],
    ids=["rasx", "brml", "brml, applied", "column", "column, applied", "bare", "time"],
)
def test_a_factor_is_applied_once(data):
    np.testing.assert_allclose(read_scan(data, "a").intensity, Y)


@pytest.mark.parametrize("overlap", [0, 1, 4, 60, 250])
@pytest.mark.parametrize("structure", ["amorphous", "partial"])
def test_ranges_join_whatever_their_overlap_order_and_exposure(structure, overlap):
    first, second = (synthetic.pattern(structure, seed)[1] for seed in (1, 2))
    data = synthetic.xrdml(X[500:], 3 * second[500:], more=[(X[: 500 + overlap], first[: 500 + overlap])])
    assert read_scan(data, "a").n_points == len(X)
    assert verdict(data) == structure


def test_a_peak_that_only_one_of_two_ranges_shows_is_kept():
    spotty = synthetic.pattern(seed=1)[1] + np.round(500 * 2 ** -(((X - 50) / 0.12) ** 2)).astype(int)
    assert verdict(synthetic.xrdml(X[:700], Y[:700], more=[(X[500:], spotty[500:])])) == "partial"


@pytest.mark.parametrize("ratio", [0.25, 0.6, 2, 5])
@pytest.mark.parametrize("at", [36, 50, 64])
def test_an_unmarked_change_of_exposure_is_no_peak(ratio, at):
    assert verdict(synthetic.xy(X, Y * np.where(at < X, ratio, 1))) == "amorphous"


@pytest.mark.parametrize("structure", ["amorphous", "partial", "crystalline"])
def test_a_scan_in_one_piece_is_left_as_it_is(structure):
    x, y = synthetic.pattern(structure)
    np.testing.assert_array_equal(read_scan(synthetic.xy(x, y), "a").intensity, y)


@pytest.mark.parametrize("heading", ["2theta,counts\n", ""])
@pytest.mark.parametrize("stop", [4, 9])
def test_reflectivity_fringes_are_no_peaks(heading, stop):
    x = np.arange(0.1, stop, 0.005)
    y = np.random.default_rng(0).poisson(1e7 * np.minimum(0.6 / x, 1) ** 4 * (1.2 + np.cos(20 * x)) + 3)
    analysis = analyse_scan(read_scan(columns(heading, x.round(3), y), "a"))
    assert (analysis.structure, "reflectivity" in analysis.reason) == ("unknown", True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("width", [25, 51, 101])
def test_the_ripples_of_smoothing_are_no_peaks(seed, width):
    x, y = synthetic.pattern(seed=seed, step=0.03)
    y = np.random.default_rng(seed).poisson(y / 8).astype(float)
    for smooth in (savgol_filter(y, width, 0), savgol_filter(y, width, 3), gaussian_filter1d(y, width / 4)):
        assert analyse_scan(Scan("a", x, smooth)).pattern.peaks == ()


@pytest.mark.parametrize(("width", "order"), [(5, 2), (11, 2), (15, 4), (21, 4), (31, 6), (51, 3)])
def test_spikes_that_a_filter_has_spread_are_no_peaks(width, order):
    x, y = synthetic.pattern(step=0.03)
    y = y + 40 * np.sqrt(y) * np.isin(np.arange(len(y)), [300, 700, 1500])
    assert analyse_scan(Scan("a", x, savgol_filter(y, width, order))).structure in ("amorphous", "unknown")


def test_smoothing_does_not_hide_clear_peaks():
    x, y = synthetic.pattern("partial", step=0.02)
    assert analyse_scan(Scan("a", x, savgol_filter(y, 35, 2))).structure == "partial"


def test_grains_under_two_nanometres_are_not_called_amorphous():
    seeds = (28, 50, 54, 60, 70, 99, 108, 127)  # each has a halo as broad as a glass's
    assert {
        analyse_scan(make_scan("crystal of 1.5-2 nm grains", s)).structure for s in seeds
    } <= NOT_AMORPHOUS


@pytest.mark.parametrize("seed", [34, 47, 64, 102])
def test_lines_that_are_each_too_faint_tell_together(seed):
    assert analyse_scan(make_scan("glass with 1-3% crystal", seed)).structure == "unknown"


def test_a_hot_pixel_or_a_substrate_does_not_make_a_glassy_film_partial(shared_data):
    scan = read_scan((shared_data / "xrd" / "ren_CoVZr_0376.csv").read_bytes(), "film", "q")
    hot = scan.intensity.copy()
    hot[600:602] *= [1.05, 1.035]
    substrate = scan.intensity + 30 * 2 ** -(((scan.x - 3.5) / 0.13) ** 2) * (scan.intensity > 0)
    for y in (hot, substrate):
        assert analyse_scan(replace(scan, intensity=y)).structure in ("amorphous", "unknown")
