import numpy as np
import pytest

from glasschem.errors import GlassloopError
from lab_interface.xrd.reading import read_scan
from tests.lab_interface.xrd import synthetic

X, Y = synthetic.pattern(step=0.25)
Q = 4 * np.pi * np.sin(np.radians(X / 2)) / 1.5406


def table(row, header=""):
    return header + "".join(
        row.format(x=x, y=y, n=n, e=y**0.5, c=y / 2) + "\n" for n, (x, y) in enumerate(zip(X, Y, strict=True))
    )


def assert_is_the_pattern(scan):
    np.testing.assert_allclose(scan.x, X)
    np.testing.assert_allclose(scan.intensity, Y)


@pytest.mark.parametrize("kind", [kind for kind in synthetic.WRITERS if kind != "xy"])
def test_vendor_formats_give_points_and_wavelength_whatever_their_name(kind):
    scan = read_scan(synthetic.WRITERS[kind](X, Y, wavelength=1.789), "scan.txt")
    assert_is_the_pattern(scan)
    assert (scan.axis, scan.wavelength_angstrom, scan.notes) == ("2theta", 1.789, ())


@pytest.mark.parametrize(
    "text",
    [
        table("{x} {y}"),
        table("{x},{y}", "Sample 7, 40 kV\n\nAngle,Intensity\n"),
        table("{x};{y}", "2θ (°);Zählrate\n").replace(".", ","),
        table("{x}\t{y}\r", "2Theta\tI\ndeg\tcounts\n").replace(".", ","),
        table("{x} {y}").replace(".", ","),
        table('"{x}","{y}"'),
        table("{x:.6E}  {y:.6E}  {e:.3f}"),
        table("{x},{y},{e:.3f},{c}", "2theta,counts,sigma,cps\n"),
        table("{n},{x},{y}", "No.,Pos. [°2Th.],Iobs [cts]\n"),
        table("{n},{x},{y}"),
        table("{y},{x}", "Intensity,2theta\n"),
        table("{x},1.5,{y},{e:.2f}", "[Scan points]\nAngle, TimePerStep, Intensity, ESD\n"),
        table("{x},{y},\n,,"),
        "\n".join(reversed(table("{x} {y}").splitlines())),
        "\n".join(sorted(table("{x} {y}").splitlines(), key=lambda row: row.split()[1])),
        table("{x} {y}") + "End of scan\n",
        table("{x} {y}").replace("\n50.0 ", "\n# shutter checked\n50.0 "),
        table("{x} {y}", "scan.tif: 2-theta Scan\n2-Theta Angle (Degrees)\nIntensity\n241\n"),
    ],
    ids=range(18),
)
def test_plain_columns_as_programs_and_people_save_them(text):
    assert_is_the_pattern(read_scan(text.encode(), "scan.csv"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_encodings(encoding):
    assert_is_the_pattern(read_scan(table("{x}\t{y}", "2Theta (°)\tIntensité\n").encode(encoding), "a.txt"))


@pytest.mark.parametrize(
    ("header", "x"),
    [
        ("# q_A^-1\t I\n", Q),
        ("Q (1/Å) Intensity (a.u.)\n", Q),
        ("# q_nm^-1 I\n", 10 * Q),
        ("Q (Inverse Nanometres)\nIntensity\n", 10 * Q),
        ("d (Å) counts\n", 2 * np.pi / Q),
        ("", Q),
    ],
)
def test_q_and_d_axes_become_q(header, x):
    scan = read_scan(synthetic.xy(x, Y, header), "a.xy")
    assert scan.axis == "q"
    np.testing.assert_allclose(scan.q, Q, rtol=1e-4)
    np.testing.assert_allclose(scan.intensity, Y)


def test_an_axis_that_could_be_either_needs_the_option():
    data = synthetic.xy(np.linspace(0.7, 18, len(Y)), Y, "")
    with pytest.raises(GlassloopError, match=r"could be 2θ or Q.*--axis"):
        read_scan(data, "a.xy")
    assert read_scan(data, "a.xy", "q").axis == "q"
    assert read_scan(data, "a.xy", wavelength_angstrom=0.2).axis == "2theta"


@pytest.mark.parametrize(
    ("header", "wavelength"),
    [
        ('\'Id: "" Anode: "Co" Scantype: "TwoTheta"\n', 1.789),
        ("Zr glass, Mo Kα\n", 0.7093),
        ("# Wavelength: 2.064e-11\n", 0.2064),
        ("wavelength = 0,17890 nm\n", 1.789),
        ("K-Beta wavelength 1.39225\nK-Alpha1 wavelength 1.54060\n", 1.5406),
    ],
)
def test_a_header_gives_the_radiation(header, wavelength):
    scan = read_scan(synthetic.xy(X, Y, header), "a.xy")
    assert scan.wavelength_angstrom == pytest.approx(wavelength)
    assert not scan.notes


def test_options_fill_in_for_a_file_but_do_not_overrule_it():
    assert "Cu Kα was assumed" in read_scan(synthetic.xy(X, Y), "a").notes[0]
    assert read_scan(synthetic.xy(X, Y), "a", anode="mo").wavelength_angstrom == 0.7093
    stated = read_scan(synthetic.xrdml(X, Y), "a", "q", anode="Mo")
    assert (stated.axis, stated.wavelength_angstrom, len(stated.notes)) == ("2theta", 1.5406, 2)


@pytest.mark.parametrize(
    "data",
    [
        synthetic.xrdml(X, 2 * Y[::-1], more=[(X, Y)]),
        synthetic.xy(X, Y[::-1]) + synthetic.xy(X, Y),
        (
            "2theta,as cast,annealed\n"
            + "".join(f"{x},{a},{b}\n" for x, a, b in zip(X, Y[::-1], Y, strict=True))
        ).encode(),
    ],
    ids=["xrdml", "stacked", "side by side"],
)
def test_one_of_several_scans_must_be_chosen(data):
    with pytest.raises(GlassloopError, match=r"holds 2 scans.*--scan"):
        read_scan(data, "a")
    assert_is_the_pattern(read_scan(data, "a", scan_number=2))
    with pytest.raises(GlassloopError, match="no scan 3"):
        read_scan(data, "a", scan_number=3)


def test_ranges_counted_for_different_times_join_without_a_step():
    scan = read_scan(synthetic.xrdml(X[:131], Y[:131], more=[(X[130:], 4 * Y[130:])]), "a")
    np.testing.assert_allclose(scan.x, X)
    np.testing.assert_allclose(scan.intensity, Y, rtol=0.1)


def test_rows_without_a_number_are_left_out_and_counted():
    y = Y.astype(float)
    y[[5, 90]] = np.nan, np.inf
    scan = read_scan(synthetic.xy(X, y, "2theta,I\n", ","), "a")
    assert scan.n_points == len(X) - 2
    assert "missing number: 2" in scan.notes[0]
