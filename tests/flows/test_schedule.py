"""The schedule on a real server, polled by hand."""

import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import psutil
import pytest

from agent.settings.checks import never_comes
from flows.cron import next_round
from flows.round_process import round_process
from flows.server import local_server
from glasschem.errors import GlassloopError
from tests.flows.campaigns import count_rounds, notices, set_cron
from tests.flows.commands import PATIENCE_SECONDS, posix_only, wait_for


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with local_server(tmp_path_factory.mktemp("prefect"), scheduling=True) as running:
        yield running


@pytest.fixture
def client(server):
    from prefect import get_client

    with get_client(sync_client=True) as connected:
        yield connected


@pytest.fixture
def rounds(server):
    with round_process(server.home) as process:
        yield process


@pytest.fixture
def schedule(workspace, server, client, rounds):
    from flows.schedule import Schedule

    set_cron(workspace, "")
    made = Schedule(workspace, server, client, rounds)
    yield made
    client.delete_deployment(made.deployment_id)


def runs(client, schedule):
    from prefect.client.schemas.filters import DeploymentFilter

    return client.read_flow_runs(deployment_filter=DeploymentFilter(id={"any_": [schedule.deployment_id]}))


def states(client, schedule):
    return Counter(run.state.name for run in runs(client, schedule))


def crons(client, schedule):
    return [each.schedule.cron for each in client.read_deployment(schedule.deployment_id).schedules]


def running_round():
    def is_round(child):
        with suppress(psutil.NoSuchProcess):  # other tests' children may be ending
            return "flows.round_process" in child.cmdline()

    return wait_for(lambda: next(filter(is_round, psutil.Process().children()), None))


def test_of_the_runs_that_piled_up_only_the_last_starts(schedule, client, workspace):
    def overdue():
        return client.get_scheduled_flow_runs_for_deployments([schedule.deployment_id], datetime.now(UTC))

    # While a command holds the lock, the run that starts must give way.
    with workspace.round_lock():
        set_cron(workspace, "* * * * * */4")  # a sixth field counts seconds
        schedule.poll()
        before = wait_for(lambda: len(overdue()) > 1 and states(client, schedule))
        schedule.poll()
    after = states(client, schedule)
    assert after["Missed"] > before["Missed"]
    assert after["Skipped"] == before["Skipped"] + 1
    assert count_rounds(workspace) == 0


def test_it_follows_the_settings_and_keeps_the_last_good_ones(schedule, client, workspace):
    set_cron(workspace, "30 7 29 2 *")
    schedule.poll()
    assert crons(client, schedule) == ["30 7 29 2 *"]

    set_cron(workspace, "75 7 * * *")
    schedule.poll()
    schedule.poll()
    assert crons(client, schedule) == ["30 7 29 2 *"]
    [notice] = notices(workspace)
    assert "75 7 * * *" in notice

    set_cron(workspace, "")
    schedule.poll()
    assert (crons(client, schedule), notices(workspace)) == ([], [])


def test_cron_is_in_local_time(client, workspace, server, monkeypatch):
    from flows.deployment import register

    monkeypatch.setattr("flows.cron.get_localzone_name", lambda: "Asia/Kolkata")
    due = next_round("0 6 * * *").astimezone(UTC)
    assert (due.hour, due.minute) == (0, 30)
    made = register(client, "far east", str(workspace.folder), "0 6 * * *", paused=True)
    assert client.read_deployment(made).schedules[0].schedule.timezone == "Asia/Kolkata"
    client.delete_deployment(made)


@pytest.mark.parametrize("cron", ["0 0 31 2 *", "61 * * * *", "@sometimes", "a b c d e"])
def test_a_cron_that_never_comes_is_refused(server, cron):
    with pytest.raises(GlassloopError, match=r"schedule\.cron is"):
        next_round(cron)
    assert never_comes(cron)


@pytest.mark.parametrize("cron", ["0 0 29 2 *", "@hourly", "* * * * * */4", "0 6 L * *", "0 6 * * mon-fri"])
def test_a_cron_that_prefect_can_keep_can_be_saved(server, cron):
    assert next_round(cron) and not never_comes(cron)


@pytest.mark.parametrize("cron", ["0 0 31 2 *", 'not even "TOML'])
def test_the_schedule_starts_on_bad_settings_and_says_so(cron, workspace, server, client, rounds):
    from flows.schedule import Schedule

    set_cron(workspace, cron)
    schedule = Schedule(workspace, server, client, rounds)
    schedule.poll()
    assert (crons(client, schedule), len(notices(workspace))) == ([], 1)
    client.delete_deployment(schedule.deployment_id)


@posix_only
def test_a_round_that_is_killed_leaves_a_notice(schedule, client, workspace):
    with ThreadPoolExecutor(1) as button:
        pressed = button.submit(schedule.start_round)
        running_round().kill()
        with pytest.raises(GlassloopError, match="was killed"):
            pressed.result()
    assert states(client, schedule)["Crashed"] == 1
    assert "was killed" in notices(workspace)[0]


def test_a_round_can_be_cancelled_from_prefect(schedule, client, workspace):
    from prefect.states import Cancelling

    with ThreadPoolExecutor(1) as button:
        pressed = button.submit(schedule.start_round)
        process = running_round()
        [run] = runs(client, schedule)
        client.set_flow_run_state(run.id, Cancelling())
        with pytest.raises(GlassloopError, match="stopped"):
            pressed.result()
    assert not process.is_running()
    assert (states(client, schedule)["Cancelled"], count_rounds(workspace), notices(workspace)) == (1, 0, [])


def test_the_loss_of_the_server_is_noticed(workspace, server, client, schedule, rounds):
    from flows.schedule import Schedule

    lost = threading.Event()
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        orphaned = Schedule(workspace, replace(server, process=ended), client, rounds)
    with orphaned.running(on_server_lost=lost.set):
        assert lost.wait(PATIENCE_SECONDS)


def test_runs_left_by_an_earlier_serve_are_closed(schedule, client, workspace, server, rounds):
    from prefect.states import Running

    from flows.schedule import Schedule

    run = client.create_flow_run_from_deployment(schedule.deployment_id, state=Running())
    Schedule(workspace, server, client, rounds)
    assert client.read_flow_run(run.id).state.is_crashed()
