import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from glassloop.cli.main import main

LAB_BOOK = Path(__file__).parent.parent / "data" / "lab-book.csv"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_a_loop_from_the_terminal(run, small_literature):
    small_literature.to_csv("papers.csv", index=False)
    run("init", "zr", "--elements", "zr, cu, al", "--literature", "papers.csv")
    Path("pool.txt").write_text("Zr50Cu40Al10\nAl90Zr5Cu5\nZr48Cu45Al7\n")
    first, _ = json.loads(run("-C", "zr", "propose", "-n", 2, "--pool", "pool.txt", "--json").stdout)
    run("-C", "zr", "record", "cast", first["sample"], "--diameter", 20, "--structure", "amorphous")
    (after,) = json.loads(run("predict", "-C", "zr", first["formula"], "--json").stdout)
    assert after["dmax_mm"] > first["dmax_mm"]
    standing = run("-C", "zr", "status").stdout
    assert f"{first['formula']} ({first['sample']}): Dmax at least 20 mm" in standing
    assert "widest mould" in standing
    assert json.loads(run("-C", "zr", "status", "--json").stdout)["waiting"][0]["sample"] == "R1-02"


def test_predict_works_outside_a_campaign_and_shows_p_bulk_with_the_diameter(run):
    shown = run("predict", "Zr55Cu30Al10Ni5").stdout
    assert "in bulk" in shown
    assert "Dmax" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("propose", "no campaign"),
        ("predict Zr55Cu30Al10", "add up to 95"),
        ("predict --file nowhere.csv", "nowhere.csv"),
        ("-C nowhere predict Zr50Cu50", "no campaign"),
        ("init x --elements Zr,Xx", "Xx"),
        ("init x", "elements or oxides"),
        ("validate --target colour", "--target takes"),
        ("validate --plot results.csv", ".html"),
        ("replay --family Au", "a replay needs"),
        ("simulate --elements Sn,Pb,Bi", "nothing to build a simulated lab from"),
        ("replay --oxide --casts", "--casts needs"),
    ],
)
def test_an_error_is_one_plain_message_and_leaves_nothing(run, arguments, cause):
    done = run(*arguments.split())
    assert (done.exit_code, done.stdout) == (1, "")
    assert cause in done.stderr
    assert not list(Path().iterdir())


def test_a_campaign_is_never_overwritten(run):
    run("init", "x", "--elements", "Zr,Cu")
    run("-C", "x", "import", LAB_BOOK)
    assert "already holds" in run("init", "x", "--elements", "Fe,B").stderr
    assert "already holds" in run("demo", "x").stderr
    assert json.loads(run("-C", "x", "status", "--json").stdout)["samples"] == 5


@pytest.mark.parametrize("arguments", ["--help", "record cast A --formula Zr50Cu50 --diameter 2", "status"])
def test_quick_commands_import_neither_torch_nor_prefect(run, arguments):
    run("init", ".", "--elements", "Zr,Cu")
    command = [sys.executable, "-X", "importtime", "-m", "glassloop", *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert {line.split()[-1] for line in lines} & {"click", "torch", "prefect"} == {"click"}
