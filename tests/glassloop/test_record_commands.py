import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest
from click.testing import CliRunner

from agent.workspace import Workspace
from db.entries import Logged
from glassloop.cli.main import main
from tests.db.logs import ZR, propose
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.xrd.synthetic import scan_file


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    created = Workspace.create(tmp_path, elements=["Zr", "Cu", "Al"], literature=None)
    with created.log() as log:
        propose(log, ZR, "Zr45Cu45Al10")
    return created


def run(line, fails=False):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


def results(workspace):
    with workspace.log() as log:
        return log.results()


def test_from_melt_to_dsc(workspace):
    assert "mass loss 1 %" in run("record melt R1-01 --method arc --mass-in 10 --mass-out 9,9 --remelts 4")
    assert "R1-01-a" in run("record cast R1-01 --diameter 3")
    run("record xrd r1-01 --structure partial")
    run("record dsc R1-01 --tg 412C --tx 767")
    assert "2.0 at% from" in run("record edx R1-01 --measured Zr48Cu42Al10")
    run("record spin N-1 --formula Cu50Zr50 --wheel-speed 30 --structure amorphous")
    run("record dmax --formula Zr45Cu45Al10 --dmax '>5'")
    rod, ribbon, stated = results(workspace).itertuples()
    assert (rod.formula, rod.diameter_mm, rod.structure, rod.tg_k) == (ZR, 3, "partial", 685.15)
    assert (ribbon.sample, ribbon.process, stated.sample, stated.dmax_mm) == (
        "N-1",
        "melt_spin",
        "R1-02",
        ">5",
    )


def test_a_quench_takes_its_outcome_in_the_labs_words(tmp_path):
    glasses = Workspace.create(tmp_path, oxides=["SiO2", "B2O3", "Na2O"], literature=None)
    for outcome in ("glass", "crystallised", "phase-separated", "failed"):
        run(
            f"-C '{tmp_path}' record quench G --formula 70SiO2-30Na2O --temperature 1450C --outcome {outcome}"
        )
    assert "phase-separated or failed" in run(f"-C '{tmp_path}' record quench G --outcome milky", fails=True)
    assert "1723.15 K (1450 °C)" in run(f"-C '{tmp_path}' history G")
    table = results(glasses)
    assert list(table.structure[:3]) == ["amorphous", "crystalline", "phase_separated"]
    assert list(table.failed) == [False, False, False, True]


def test_a_query_says_how_to_confirm(workspace):
    assert "--confirm" in run("record dsc R1-01 --tg 700 --tx 650", fails=True)
    assert results(workspace).empty
    assert json.loads(run("record dsc R1-01 --tg 700 --tx 650 --confirm --json"))["confirmed"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dsc R1-01 --tg ''", "Give a temperature"),
        ("dsc R1-01 --tg nan", "must be a number"),
        ("dsc R1-01 --tg 412 --unit C", "like 412C"),
        ("dsc R1-01 --accept --exo down", "go with --file"),
        ("xrd R1-01 --structure failed", "Give a structure"),
        ("xrd R1-01 --reject --structure partial", "--reject goes alone"),
        ("melt R1-01 --outcome amorphous", "belongs to a specimen"),
        ("melt R1-01 --mass-in 10 --mass-out 100 --confirm", "cannot come out at"),
        ("quench R1-01 --outcome glass", "not by quench"),
    ],
)
def test_a_slip_is_named_and_records_nothing(workspace, line, message):
    run("record cast R1-01 --diameter 3")
    assert message in run(f"record {line}", fails=True)
    assert len(json.loads(run("history R1-01 --json"))["entries"]) == 1


def test_files_wait_until_they_are_accepted_edited_or_rejected(workspace):
    for name, data in {"a.xy": scan_file(), "b.xy": scan_file("partial"), "run.csv": glass_file()}.items():
        (workspace.folder / name).write_bytes(data)
    run("record cast R1-01 --diameter 3")
    assert "glassloop record xrd R1-01-a --accept" in run("record xrd R1-01 --file a.xy")
    run("record xrd R1-01 --file b.xy")
    assert "Several files" in run("record xrd R1-01 --accept", fails=True)
    run("record xrd R1-01 --reject --number 2")
    assert results(workspace).structure.isna().all()
    run("record xrd R1-01-a --accept")
    run("record dsc R1-01 --file run.csv --tg 675 --tl ''")
    (row,) = results(workspace).itertuples()
    assert (row.structure, row.tg_k, row.tx_k) == ("amorphous", 675, pytest.approx(750, abs=2))
    assert results(workspace).tl_k.isna().all()


def test_history_gives_the_numbers_that_correct_takes(workspace):
    run("record cast R1-01 --diameter 3 --structure amorphous --notes '[bold]x'")
    run("correct R1-01 --structure partial --why 'slower scan' --who AB")
    run("record cast R1-01 --diameter 5 --structure crystalline --outcome ok")
    assert "entry 2, cast of R1-01-b" in run("correct R1-01 --diameter 4 --why typo", fails=True)
    run("correct 2 --void --why 'never cast'")
    run("correct R1-01 --formula Zr51Cu39Al10 --why misweighed")
    shown = run("history R1-01")
    assert all(
        part in shown for part in ("corrected by AB", "slower scan", "never cast", f"It was {ZR}", "[bold]x")
    )
    assert json.loads(run("history --json"))[0]["entries"] == [1]
    first = json.loads(run("history R1-01 --json"))["entries"][0]
    assert list(first) == [item.name for item in fields(Logged)]
    assert results(workspace)[["formula", "structure"]].values.tolist() == [["Zr51Cu39Al10", "partial"]]


def test_a_number_that_is_also_a_samples_id_is_not_guessed_at(workspace):
    run("record cast R1-01 --diameter 3")
    run(f"record cast 1 --formula {ZR} --diameter 3")
    assert "--entry" in run("correct 1 --diameter 4 --why typo", fails=True)
    assert json.loads(run("correct --entry 2 --diameter 4 --why typo --json"))["version"] == 2
    assert list(results(workspace).diameter_mm) == [3, 4]


def test_cancel(workspace):
    assert run("cancel R1-02 --why 'no copper'") == "Cancelled R1-02.\n"
    assert "no copper" in run("history R1-02")
    assert json.loads(run("cancel --all --json")) == ["R1-01"]


def test_a_backup_restores_and_check_tells_sound_from_damaged(workspace):
    run("record cast R1-01 --diameter 3 --notes original")
    run("backup stick/campaign.db")
    assert "already exists" in run("backup stick/campaign.db", fails=True)
    workspace.log_path.write_bytes(workspace.log_path.read_bytes().replace(b"original", b"originaI"))
    assert "Entry 1 is not as it was written" in run("check", fails=True)
    assert json.loads(run("check -C stick --json"))["entries"] == 1
    assert Workspace.open("stick").settings == workspace.settings
    shutil.copy("stick/campaign.db", workspace.log_path)
    assert "sound" in run("check")


def test_predict_imports_none_of_what_only_fitting_and_choosing_need(workspace):
    code = (
        "import sys; from glassloop.cli.main import main;"
        "main('record cast R1-01 --diameter 3 --structure amorphous'.split(), standalone_mode=False);"
        "main('predict Zr50Cu50'.split(), standalone_mode=False);"
        "assert not {'sympy', 'sklearn', 'botorch.optim'} & set(sys.modules)"
    )
    assert "Zr50Cu50" in subprocess.check_output([sys.executable, "-c", code], text=True, encoding="utf-8")


def test_record_imports_neither_torch_nor_prefect(workspace):
    code = (
        "import sys; from glassloop.cli.main import main;"
        "main('record cast R1-01 --diameter 3'.split(), standalone_mode=False);"
        "import lab_interface.entries.instruments; assert not {'torch', 'prefect'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert len(results(workspace)) == 1
