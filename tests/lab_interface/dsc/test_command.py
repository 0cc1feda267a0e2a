import json

import pytest
from click.testing import CliRunner

from glassloop.cli.main import main
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.plot import plot_trace
from lab_interface.dsc.reading import read_trace
from tests.lab_interface.dsc.synthetic import glass_file, glass_run


@pytest.fixture
def dsc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "full.csv").write_bytes(glass_file())
    (tmp_path / "short.csv").write_bytes(glass_file(tm_k=None, tl_k=None))
    return lambda *arguments: CliRunner().invoke(main, ["dsc", *arguments])


def test_json_lists_each_file_with_null_for_what_is_missing(dsc):
    full, short = json.loads(dsc("full.csv", "short.csv", "--json").stdout)
    assert (full["file"], full["n_points"]) == ("full.csv", len(glass_run().temperature_k))
    assert full["tl_k"] == pytest.approx(1150, abs=1)
    assert [short[key] for key in ("tg_k", "tx_k", "tm_k", "tl_k")] == pytest.approx(
        [680, 750, None, None], abs=1
    )


def test_a_bad_file_fails_the_command_but_not_the_other_files(dsc):
    result = dsc("absent.csv", "full.csv")
    assert result.exit_code == 1
    assert "absent.csv" in result.stderr
    assert "Tg midpoint: 68" in result.stdout


def test_options_settle_a_bare_file(dsc, tmp_path):
    run = glass_run()
    rows = [f"0 {x} {y}" for x, y in zip(run.temperature_k, run.endothermic, strict=True)]
    (tmp_path / "bare.txt").write_text("\n".join(rows), encoding="utf-8")
    options = ["--columns", "2", "3", "--unit", "k", "--exo", "down", "--rate", "40", "--segment", "1"]
    (found,) = json.loads(dsc("bare.txt", *options, "--json").stdout)
    assert (found["tg_k"], found["heating_rate_k_min"]) == pytest.approx((680, 40), abs=1)


def test_the_plot_is_one_offline_page_and_never_replaces_a_run(dsc, tmp_path):
    assert dsc("full.csv", "short.csv", "--plot", "plots.html").exit_code == 0
    page = (tmp_path / "plots.html").read_text(encoding="utf-8")
    assert page.count('class="plotly-graph-div"') == 3  # each, and then both together
    assert "<script src" not in page
    assert dsc("--plot", "full.csv", "short.csv").exit_code == 1
    assert (tmp_path / "full.csv").read_bytes() == glass_file()


def test_tangents_meet_on_the_baseline_and_a_file_name_stays_text():
    trace = read_trace(glass_file(), '<a href="x">run</a>.csv')
    figure = plot_trace(analyse_trace(trace))
    assert "<" not in figure.layout.title.text
    marks = {mark.text[:2]: (mark.x, mark.y) for mark in figure.layout.annotations}
    assert list(marks) == ["Tg", "Tx", "Tm", "Tl"]
    assert marks["Tg"][1] == pytest.approx(0, abs=0.1)
    assert marks["Tx"][1] == pytest.approx(-1, abs=0.2)
