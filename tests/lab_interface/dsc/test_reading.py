import numpy as np
import pytest

from glasschem.errors import GlassloopError
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from tests.lab_interface.dsc.exports import EXPORTS
from tests.lab_interface.dsc.synthetic import glass_run

RUN = glass_run()


def table(heading, row="{x},{y}", temperatures=range(400, 460), **options):
    rows = [
        row.format(n=n, x=x, y=n / 8, comma=f"{n / 8}".replace(".", ",")) for n, x in enumerate(temperatures)
    ]
    return read_trace("\n".join([heading, *rows]).encode(), "run.csv", **options)


@pytest.mark.parametrize("maker", EXPORTS)
def test_each_makers_export_gives_the_same_run(maker):
    trace = read_trace(EXPORTS[maker](RUN), "run.txt")
    analysis = analyse_trace(trace)
    assert (trace.format, trace.n_points) == (maker, len(RUN.temperature_k))
    assert (trace.first_k, trace.last_k) == pytest.approx(RUN.temperature_k[[0, -1]], abs=0.01)
    assert analysis.heating_rate_k_min == 20
    assert {key: getattr(analysis, key) for key in RUN.truth} == pytest.approx(RUN.truth, abs=1)


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("T (K),Heat flow (mW)", "{x},{y}"),
        ("temperature_K,heat_flow_W_g", "{x},{y}"),
        ("# T_K dsc", "{x} {y}"),
        ("Temperature (K) Heat Flow (mW)", "{x} {y}"),
        ("Sample Temperature / K   DSC / mW", "  {x}   {y}"),
        ("My run, 3 March\n\nTEMPERATURE [K];HEAT FLOW [MW];;", "{x},0;{comma};;\n;;;"),
        ('"Temp (K)","Heat flow (mW)"', '"{x},0","{comma}"'),
        ("Heat flow\tt\tT\nmW\ts\tK", "{y}\t{n}\t{x}"),
        ("Clock,Temperature (K),Gas flow,Signal (µV),Phase", "2026-01-05 10:00:00,{x},50,{y},ramp"),
        ("Temperatur/K;Wärmestrom/mW", "{x};{comma}"),
        ("温度(K),热流(mW)", "{x},{y}"),
        ("Temp (K),Zr55Cu30Al10Ni5", "{x},{y}"),
    ],
)
def test_plain_columns_as_people_save_them(heading, row):
    (segment,) = table(heading, row).segments
    assert segment.temperature_k.tolist() == list(range(400, 460))
    assert segment.signal.tolist() == [n / 8 for n in range(60)]


@pytest.mark.parametrize(
    ("heading", "first_k"),
    [("T (°C)", 673.15), ("Temp/℃", 673.15), ("temp_c", 673.15), ("T [degC]", 673.15), ("T (°F)", 477.59)],
)
def test_temperatures_become_kelvin(heading, first_k):
    assert table(f"{heading},DSC").first_k == pytest.approx(first_k, abs=0.01)


def test_an_unstated_unit_is_asked_for_unless_kelvin_is_impossible():
    with pytest.raises(GlassloopError, match="--unit"):
        table("Temperature,Heat flow")
    assert table("Temperature,Heat flow", unit="K").first_k == 400
    assert table("", temperatures=range(25, 90)).first_k == 298.15


@pytest.mark.parametrize(
    ("heading", "exo"),
    [
        ("T (K),Heat Flow Endo Up (mW)", "down"),
        ("T (K),heat_flow_exo_up", "up"),
        ("# exothermic: down\nT (K),DSC", "down"),
        ("^exo\nT (K),DSC", "up"),
        ("T (K),DSC", None),
    ],
)
def test_the_stated_sign(heading, exo):
    assert table(heading).exo == exo
    assert table(heading, exo="up").exo == "up"


def test_the_rate_comes_from_the_clock_the_text_or_the_user():
    assert table("Time (s),T (K),DSC", "{n},{x},{y}").segments[0].rate_k_min == 60
    assert table("Heated at 0,5 K/min\nT (K),DSC").segments[0].rate_k_min == 0.5
    assert table("Time,T (K),DSC", "{n},{x},{y}").segments[0].rate_k_min is None
    assert table("T (K),DSC", heating_rate_k_min=40).segments[0].rate_k_min == 40


def test_unnamed_columns_need_their_places():
    with pytest.raises(GlassloopError, match="--columns"):
        table("", "{n},{x},{y}")
    assert table("", "{n},{x},{y}", columns=(2, 3), unit="K").last_k == 459


@pytest.mark.parametrize("heading", ["Strain,Stress", "Temperature (K),Mass (mg)"])
def test_another_instruments_file_is_refused(heading):
    with pytest.raises(GlassloopError, match="does not name a temperature and a heat flow"):
        table(heading)


def test_a_programme_is_cut_at_its_turns_and_holds():
    programme = [*range(300, 400), *[400] * 200, *range(400, 500), *range(500, 350, -1), *range(350, 600)]
    trace = table("T (K),DSC", temperatures=programme)
    assert [each.kind for each in trace.segments] == ["heating", "hold", "heating", "cooling", "heating"]
    with pytest.raises(GlassloopError, match=r"no segment 9\. It has 1 \(heating, 300 to 399 K\)"):
        table("T (K),DSC", temperatures=programme, segment=9)


def test_curves_side_by_side_are_segments():
    heading = "#RANGE: 100°C/5.0(K/min)/200°C  200°C/10.0(K/min)/100°C\n##Temp./K;DSC/(mW/mg);DSC/(mW/mg)"
    trace = table(heading, "{x};{y};-{y}")
    assert [(each.kind, each.rate_k_min) for each in trace.segments] == [("heating", 5), ("cooling", 10)]


def test_rows_without_a_number_are_left_out_and_named():
    rows = [f"{400 + n},{'NaN' if n == 3 else 'inf' if n == 9 else n}" for n in range(40)]
    trace = read_trace("\n".join(["T (K),DSC", *rows]).encode(), "run.csv")
    assert np.isfinite(trace.segments[0].signal).sum() == len(trace.segments[0].signal) == 38
    assert "2, the first at line 5" in trace.notes[0]
