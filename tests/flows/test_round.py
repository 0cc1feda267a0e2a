import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from agent.workspace import RoundInProgress
from flows.failures import plain_failure
from flows.round import run_round
from glasschem.errors import GlassloopError
from glassloop.cli.main import main
from tests.flows.campaigns import count_rounds, drop_table, is_trained_on, notices
from tests.flows.commands import wait_for

pytestmark = pytest.mark.usefixtures("server")
STEPS = ["Read the inbox", "Retrain", "Screen and propose", "Write the report"]


def steps_of_latest_run():
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    with get_client(sync_client=True) as client:
        latest = client.read_flow_runs(sort="START_TIME_DESC", limit=1)[0]
        runs = client.read_task_runs(flow_run_filter=FlowRunFilter(id={"any_": [latest.id]}))
    done = [run for run in runs if run.state and run.state.is_completed()]
    return [run.name for run in sorted(done, key=lambda run: run.start_time)]


def test_a_round_is_a_flow_of_named_tasks(workspace, capfd):
    said = []
    outcome = run_round(workspace.folder, n=2, progress=said.append)
    assert len(outcome.batch) == 2
    assert outcome.batch["sample"][0] in (workspace.folder / "report.html").read_text(encoding="utf-8")
    assert [line for line in said if line in STEPS] == STEPS
    wait_for(lambda: steps_of_latest_run() == STEPS)
    assert capfd.readouterr() == ("", "")


def test_it_retrains_only_on_news_and_proposes_only_when_the_batch_is_closed(workspace):
    first, second = run_round(workspace.folder, n=2).batch["sample"]

    idle = run_round(workspace.folder)
    assert (idle.retrained, idle.batch, idle.waiting) == (False, None, [first, second])

    drop_table(workspace, f"sample,process,structure\n{first},melt_spin,crystalline\n")
    partly = run_round(workspace.folder)
    assert (partly.retrained, partly.batch, partly.waiting) == (True, None, [second])
    assert f"{second} (waiting for melting)" in partly.message
    assert is_trained_on(workspace, 1)

    with workspace.log() as log:
        log.decide([second], "cancelled", who="Lab", why="out of zirconium")
    assert len(run_round(workspace.folder, n=1).batch) == 1
    assert count_rounds(workspace) == 2


def test_a_bad_file_stops_nothing_else(workspace, monkeypatch):
    drop_table(workspace, "formula,tg_k\nZr50Qq50,700\n", "bad.csv")
    drop_table(workspace)
    pool = workspace.folder / "pool.txt"
    pool.write_text("Zr55Cu35Al10\n", encoding="utf-8")
    monkeypatch.setattr("signal.signal", lambda *_: None)  # the test's process keeps its own handlers
    done = CliRunner().invoke(main, ["run", "-C", str(workspace.folder), "--pool", str(pool), "-n", "1"])
    assert done.exit_code == 0, done.output
    assert "imported: results.csv; set aside: bad.csv" in done.stdout
    assert "Qq" in done.stdout
    assert "Zr55Cu35Al10" in done.stdout


def test_rounds_never_overlap(workspace):
    from flows.round_flow import scheduled_round

    with workspace.round_lock(), ThreadPoolExecutor(1) as other:
        with pytest.raises(RoundInProgress):
            other.submit(run_round, workspace.folder).result()
        state = other.submit(scheduled_round, str(workspace.folder), return_state=True).result()
    assert state.name == "Skipped"
    assert (count_rounds(workspace), notices(workspace)) == (0, [])


def test_a_failure_names_its_step_and_frees_the_lock(workspace, monkeypatch, capfd):
    def full_disk(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("flows.round_flow.read_inbox", full_disk)
        with pytest.raises(GlassloopError, match=r"'Read the inbox' failed .*No space left"):
            run_round(workspace.folder)
    assert capfd.readouterr() == ("", "")
    with ThreadPoolExecutor(1) as other:
        assert len(other.submit(run_round, workspace.folder, n=1).result().batch) == 1


@pytest.mark.parametrize("sigterm", [False, True])
def test_an_interruption_that_prefect_hides_is_no_failure(sigterm):
    from prefect.exceptions import TerminationSignal

    interruption = TerminationSignal(signal.SIGTERM) if sigterm else KeyboardInterrupt()
    with pytest.raises(type(interruption)), plain_failure("The round"):
        try:
            raise interruption
        finally:
            raise ValueError("Task run is not set")


def test_a_scheduled_round_that_keeps_failing_leaves_one_notice_until_one_succeeds(workspace):
    from flows.round_flow import scheduled_round

    workspace.settings_path.write_text("bach_size = 3\n" + workspace.settings_text(), encoding="utf-8")
    for _ in range(2):
        assert scheduled_round(str(workspace.folder), return_state=True).is_failed()
    [notice] = notices(workspace)
    assert notice.startswith("A round failed")
    assert "bach_size" in notice

    workspace.save_settings(workspace.settings_text().removeprefix("bach_size = 3\n"))
    assert scheduled_round(str(workspace.folder), return_state=True).is_completed()
    assert notices(workspace) == []


def test_a_space_that_is_used_up_still_gets_its_report(workspace):
    workspace.save_settings('[space]\nelements = ["Zr", "Cu"]\ngrid = 50\nmin_components = 2')
    drop_table(workspace, "formula,diameter_mm,structure\nCu50Zr50,1,crystalline\nCu50Zr50,0.5,amorphous\n")
    with pytest.raises(GlassloopError, match="Every alloy in the space"):
        run_round(workspace.folder)
    report = (workspace.folder / "report.html").read_text(encoding="utf-8")
    assert "Dmax at least 0.5 mm" in report and "Every alloy in the space" in report
