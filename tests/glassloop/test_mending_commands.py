"""The commands that follow a book, and take things back."""

import json
import shlex

import pytest
from click.testing import CliRunner

from agent.workspace import Workspace
from glassloop import Campaign
from glassloop.cli.main import main
from lab_interface.entries.inbox import read_inbox
from tests.db.logs import DATA, propose
from tests.flows.campaigns import drop_table, notices
from tests.lab_interface.xrd.synthetic import scan_file

BOOK = (DATA / "lab-book.csv").read_text(encoding="utf-8")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workspace.create(tmp_path, ["Zr", "Cu", "Al"], literature=None)


def run(line, code=0):
    done = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def test_a_book_is_previewed_followed_and_undone(workspace, tmp_path):
    book, campaign = tmp_path / "book.csv", Campaign(workspace)
    book.write_text(BOOK.replace("cast,3,amorphous,,685", "cast,30,amorphous,,685"), encoding="utf-8")
    run("import book.csv")
    book.write_text(BOOK, encoding="utf-8")
    assert "Row 2 (A-01): Diameter from 30 mm to 3 mm." in run("import book.csv --dry-run")
    (change,) = json.loads(run("import book.csv --json"))["changes"]
    assert (change["old"], change["new"], campaign.status().best.shown) == (30, 3, "Dmax at least 5 mm")
    assert "Undid import 2" in run("import --undo")
    assert campaign.status().best.shown == "Dmax at least 30 mm"
    assert [one["undone"] for one in json.loads(run("import --list --json"))] == [True, False]
    campaign.undo_import(1)
    assert campaign.results().empty


def test_the_inbox_follows_a_mend_and_sets_aside_what_it_would_have_to_ask(workspace):
    for table in (BOOK, BOOK.replace("685", "688"), "sample,tg_k\nA-02,705\n"):
        drop_table(workspace, table, "book.csv")
        report = read_inbox(workspace)
    assert list(report.set_aside) == ["book.csv"]
    assert "Preview it" in notices(workspace)[0] and "Tg from 701 K to 705 K" in notices(workspace)[0]
    run("import inbox/set-aside/book.csv --changed new")
    assert list(Campaign(workspace).results()["tg_k"].dropna()) == [688, 701, 675, 705]


def test_proposals_are_closed_reopened_and_renamed_and_a_file_is_taken_back(workspace, tmp_path):
    with workspace.log() as log:
        propose(log, "Cu50Zr50", "Cu60Zr40")
    run("record cast R1-01 --diameter 2 --casting suction")
    (tmp_path / "a.xy").write_bytes(scan_file("amorphous"))
    for step in ("--file a.xy", "--reject", "--reopen", "--accept"):
        run(f"record xrd R1-01 {step}")
    assert "a 3 mm rod" in run("status")
    assert [run(line) for line in ("close R1-01", "cancel --all", "reopen R1-02", "rename R1-02 B")] == [
        "Closed R1-01.\n",
        "Cancelled R1-02.\n",
        "Reopened R1-02.\n",
        "R1-02 is now B.\n",
    ]
    assert list(Campaign(workspace).status().waiting["sample"]) == ["B"]
    assert "Reopened by" in run("history R1-02") and "suction cast" in run("history R1-01")


def test_a_doubtful_formula_needs_confirming_and_predict_shows_how_it_is_read(workspace):
    assert "--confirm" in run("record dmax T --formula Ti6Al4V --dmax '<1'", code=1)
    run("record dmax T --formula Ti6Al4V --dmax '<1' --confirm")
    assert "Cu2Zr, read as Cu66.667Zr33.333 (at%)" in run("predict Cu2Zr")
