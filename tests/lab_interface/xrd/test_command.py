import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from glassloop.cli.main import main
from lab_interface.reports.plot_page import plot_page
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.plot import plot_scan
from lab_interface.xrd.reading import read_scan
from lab_interface.xrd.scan import Scan
from tests.lab_interface.xrd.synthetic import scan_file


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "glass.xy").write_bytes(scan_file("amorphous"))
    (tmp_path / "rod.ras").write_bytes(scan_file("crystalline", kind="ras"))
    return lambda *arguments: CliRunner().invoke(main, ["xrd", *arguments])


def test_json_lists_each_file(run):
    rows = json.loads(run("glass.xy", "rod.ras", "--anode", "Co", "--json").stdout)
    assert [(row["file"], row["n_points"], row["structure"], row["wavelength_angstrom"]) for row in rows] == [
        ("glass.xy", 1201, "amorphous", 1.789),
        ("rod.ras", 1201, "crystalline", 1.5406),
    ]


def test_a_bad_file_fails_the_command_but_not_the_other_files(run):
    result = run("missing.xy", "glass.xy")
    assert result.exit_code == 1
    assert "Cannot read missing.xy" in result.stderr
    assert "amorphous" in result.stdout


def test_plots_are_saved_but_never_over_a_scan(run, tmp_path):
    assert "ends in .html" in run("--plot", "glass.xy", "rod.ras").stderr
    assert (tmp_path / "glass.xy").read_bytes() == scan_file("amorphous")
    assert run("glass.xy", "rod.ras", "--plot", "scans.html").exit_code == 0
    assert "rod.ras: crystalline" in (tmp_path / "scans.html").read_text(encoding="utf-8")


def test_a_very_long_scan_is_drawn_with_few_points_and_all_its_peaks():
    y = np.random.default_rng(0).poisson(100, 50_001).astype(float)
    y[-1] = y[12_345] = 900
    scan = Scan("long", np.linspace(10, 90, len(y)), y)
    drawn = plot_scan(analyse_scan(scan)).data[0].y
    assert len(drawn) <= 12_000
    assert (drawn == 900).sum() == 2


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")
def test_the_page_draws_offline_and_a_file_name_stays_text(tmp_path):
    name = '</script><a href="x">R1</a> & <b>co'
    scan = read_scan(scan_file("partial"), name)
    page_file = tmp_path / "plot.html"
    page_file.write_text(plot_page("XRD", [(plot_scan(analyse_scan(scan)), [name])]), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.goto(page_file.as_uri(), timeout=180_000)
        assert page.locator(".gtitle").text_content() == f"{name}: partial"
        assert page.locator("body > p").text_content() == name
        assert page.locator(".scatterlayer .point").count() == 4
        browser.close()
