"""`validate`, `replay`, `simulate` and `demo`, which go through a real Prefect server."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from flows.server import prefect_session
from glassloop import Campaign
from glassloop.cli.main import main


@pytest.fixture(scope="module")
def server():
    with prefect_session():
        yield


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout) if "--json" in line else done.stdout

    return run


def test_validate_a_users_table(run, small_literature):
    small_literature.to_csv("mine.csv", index=False)
    rows = run("validate --table mine.csv --target screen --target dmax_mm --folds 2 --json")
    figures = {(row["target"], row["split"]): row for row in rows}
    assert figures["glass", "random"]["auc"] > 0.8
    assert figures["dmax_mm", "random"]["r2"] > figures["dmax_mm", "grouped"]["r2"]
    page = Path("validation.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("ROC", "Well-calibrated intervals", "without being seen"))


def test_validate_and_replay_in_a_campaign(run, small_literature):
    campaign = Campaign.create(".", ["Zr", "Cu", "Al"], literature=small_literature)
    campaign.import_table(Path(__file__).parent.parent / "data" / "lab-book.csv")
    assert "Rod amorphous or not" in run("validate --folds 2")
    replayed = run("replay --family Zr --draws 2 --casts --json")
    assert [(draw["draw"], len(draw["found_at"])) for draw in replayed["draws"]] == [(0, 3), (1, 3)]
    assert [row["family"] for row in replayed["summary"]] == ["Zr", "Sum"]
    assert replayed["aim"] == "the highest Dmax"
    assert "Random choice" in Path("replay.html").read_text(encoding="utf-8")


def test_simulate_follows_a_campaigns_own_settings(run, small_literature):
    Campaign.create(".", ["Ag", "Zr", "Cu", "Al"], literature=small_literature)
    settings = Path("campaign.toml")
    settings.write_text(settings.read_text().replace("budget = 60", "budget = 8"))
    simulated = run("simulate --truth hills --json")
    assert [(row["shelf"], row["method"]) for row in simulated["summary"]] == [
        ("Ag-Zr-Cu-Al", "glassloop"),
        ("Ag-Zr-Cu-Al", "Random choice"),
    ]
    assert [row["round"] for row in simulated["experiments"]] == ([1] * 6 + [2] * 2) * 2
    assert all(words in Path("simulation.html").read_text("utf-8") for words in ("Widest", "Random choice"))
    assert Campaign.open().status().rounds == 0


def test_the_demo_is_a_simulation_that_learns_and_ends_in_a_real_batch(run):
    shown = run("demo alloys --rounds 5 --json")
    first, *_, last = shown["simulated"]
    assert last["best"] > max(first["best"] or 0, last["best_at_random"])
    assert Campaign.open("alloys").results()["notes"].str.startswith("Simulated").sum() == 30
    assert len(shown["batch"]) == len(Campaign.open("alloys/real").status().waiting) == 6


def test_the_oxide_demo_is_a_replay_that_ends_in_a_real_batch(run):
    shown = run("demo oxides --oxide --rounds 2")
    assert "This is a replay" in shown
    assert "At random" in shown
    replayed, real = Campaign.open("oxides"), Campaign.open("oxides/real")
    assert replayed.results()["notes"].str.startswith("Replayed").sum() == 12
    assert (replayed.status().rounds, len(real.status().waiting), len(real.results())) == (2, 6, 0)
