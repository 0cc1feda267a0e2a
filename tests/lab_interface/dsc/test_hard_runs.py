"""Runs that mislead, and the ways that a file can state its signal and rate."""

import io
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

from glasschem.errors import GlassloopError
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from lab_interface.xrd.reading import read_scan
from tests.lab_interface.dsc.hard_runs import HARD_KINDS, make_hard_run
from tests.lab_interface.dsc.synthetic import glass_run, to_csv
from tests.lab_interface.xrd import synthetic as scans

RUN = glass_run()
NAMES = ("tg_k", "tx_k", "tm_k", "tl_k")


def found(data, **options):
    return analyse_trace(read_trace(data, "run", **options)).summary()


def near(values, tolerances):
    return [
        value and pytest.approx(value, abs=within) for value, within in zip(values, tolerances, strict=False)
    ]


def table(heading, *columns):
    return "\n".join([heading, *(",".join(map(str, row)) for row in zip(*columns, strict=True))]).encode()


def workbook(sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "truth", "rate"),
    [
        ("g-aged-stopped-before-tx.csv", (680.7, None, None, None), 20),
        ("g-aged-to-melting.csv", (682.7, 766, 1096, 1152), 20),
        ("h-start-up.csv", (803, None, None, None), 20),
        ("i-weak-step.csv", (780, 845, None, None), 20),
        ("i-oxide.csv", (810, None, None, None), 10),
        ("i-liquid-baseline.csv", (682, 766, 1096, 1152), 20),
        ("i-liquidus-tail.csv", (682, 766, 1098, 1246), 20),
        ("j-rate-per-second.csv", (682, 766, 1096, 1152), 40),
        ("k-workbook.xlsx", (682, 766, 1096, 1152), 20),
    ],
)
def test_the_known_cases(shared_data, name, truth, rate):
    summary = found((shared_data / "cases" / name).read_bytes())
    assert [summary[key] for key in NAMES] == near(truth, (6, 3, 5, 8))
    assert summary["heating_rate_k_min"] == pytest.approx(rate, rel=0.03)


@pytest.mark.parametrize("kind", HARD_KINDS)
@pytest.mark.parametrize("seed", [0, 1, 3])
def test_each_hard_shape(kind, seed):
    run = make_hard_run(seed, kind)
    summary = found(to_csv(run))
    assert [summary[key] for key in NAMES] == near(run.truth.values(), (8, 3, 8, 8))


def test_with_no_times_an_early_step_gives_way_to_a_later_one():
    run = make_hard_run(1, "slow_start")
    summary = found(table("Temperature (K),Heat flow (mW) exo down", run.temperature_k, run.endothermic))
    assert summary["tg_k"] == pytest.approx(run.truth["tg_k"], abs=5)


def test_a_change_of_rate_starts_a_segment_with_a_rate_of_its_own():
    run = glass_run(800, None, None, None)
    temperature_k = np.r_[np.arange(300, 600, 0.5), run.temperature_k]
    rates = np.where(temperature_k < 620, 40, 10)
    signal = (np.interp(temperature_k, run.temperature_k, run.endothermic) + 5) * rates
    both = replace(run, temperature_k=temperature_k, endothermic=signal, time_min=np.cumsum(0.5 / rates))
    summary = found(to_csv(both))
    assert [each["rate_k_min"] for each in summary["segments"]] == [40, 10]
    assert (summary["tg_k"], summary["heating_rate_k_min"]) == (pytest.approx(800, abs=2), 10)


@pytest.mark.parametrize("heading", ["Cp (J/(g*K))", "Heat capacity (J/g/K)", "Specific heat", "c_p"])
@pytest.mark.parametrize("sign", ["Exo up", "#EXO: +1", "Exo down", ""])
def test_a_heat_capacity_rises_with_endotherms_whatever_the_header_says(heading, sign):
    summary = found(table(f"{sign}\nTemperature (K),{heading}", RUN.temperature_k, RUN.endothermic + 1))
    assert [summary[key] for key in NAMES] == near(RUN.truth.values(), (2, 2, 2, 2))


def test_a_heat_flow_goes_before_a_heat_capacity_and_keeps_its_own_sign():
    data = table(
        "Exo up\nT (K),Cp (J/g/K),Signal (mW)", RUN.temperature_k, RUN.endothermic + 1, -RUN.endothermic
    )
    assert (found(data)["exo"], found(data)["tx_k"]) == ("up", pytest.approx(750, abs=2))


@pytest.mark.parametrize(
    "line",
    [
        "Rate: 0.5 K/s",
        "0,5 °C/sec",
        "Heating rate (K/s),0.5",
        "1800 K/h",
        "30 K min-1",
        "0.5 K·s⁻¹",
        "Rate,30,K/min",
    ],
)
def test_a_rate_in_any_unit(line):
    data = table(f"{line}\nTemperature (K),Heat flow (mW)", RUN.temperature_k, RUN.endothermic)
    assert found(data)["heating_rate_k_min"] == 30


def test_a_workbook_with_its_details_on_one_sheet_and_the_run_on_another():
    rows = zip(RUN.temperature_k - 273.15, -RUN.endothermic, strict=True)
    data = workbook(
        {
            "Details": [("Sample", "rod 3"), ("Rate", 20, "K/min"), ("Exotherm direction", "Up")],
            "Ramp": [("Ramp",), ("Temperature", "Heat flow"), ("°C", "W/g"), *rows],
        }
    )
    summary = found(data)
    assert [summary[key] for key in NAMES] == near(RUN.truth.values(), (2, 2, 2, 2))
    assert (summary["heating_rate_k_min"], summary["exo_basis"]) == (20, "stated")


def test_a_scan_in_a_workbook():
    x, y = scans.pattern()
    scan = read_scan(workbook({"XRD": [("2theta", "counts"), *zip(x, y.tolist(), strict=True)]}), "a.xlsx")
    np.testing.assert_allclose(np.c_[scan.x, scan.intensity], np.c_[x, y])


@pytest.mark.parametrize("kind", [*scans.WRITERS, "bare"])
def test_no_kind_of_scan_is_taken_for_a_run(kind):
    data = scans.xy(*scans.pattern(), "") if kind == "bare" else scans.scan_file(kind=kind)
    with pytest.raises(GlassloopError, match=r"XRD scan|not a text file|columns"):
        read_trace(data, "scan")
