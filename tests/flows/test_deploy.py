"""Deploying to a server that stands for the lab's own, with a real worker."""

import os
import shutil
import socket
import subprocess
import sys
from unittest import mock

import pytest

from agent.workspace import Workspace
from flows.environment import NO_TELEMETRY
from flows.lab_server import deploy
from glasschem.errors import GlassloopError
from tests.flows.campaigns import count_rounds, drop_table, is_trained_on, set_cron
from tests.flows.commands import PATIENCE_SECONDS, wait_for


@pytest.fixture(scope="module")
def client(server):
    from prefect import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as connected:
        connected.create_work_pool(WorkPoolCreate(name="lab", type="process", base_job_template=template))
        yield connected


@pytest.fixture(autouse=True)
def keep_environment(server):
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def member(user, server):
    """A user whose only Prefect setting is a profile that names the lab's server."""
    for path in user.files:
        path.unlink()
    for name in ("PREFECT_API_URL", "http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        del user.env[name]
    (user.home / ".prefect" / "profiles.toml").write_text(
        f'active = "lab"\n[profiles.lab]\nPREFECT_API_URL = "{server.url}/api"\n'
        f'PREFECT_API_AUTH_STRING = "{server.secret}"\n',
        encoding="utf-8",
    )
    return user


def test_a_worker_runs_the_deployed_round(member, client, workspace):
    set_cron(workspace, "0 6 1 1 *")
    done = member.run("deploy", "-C", workspace.folder, "--work-pool", "lab")
    assert (done.returncode, done.stderr) == (0, "")
    [deployed] = client.read_deployments()
    assert deployed.name in done.stdout
    assert (deployed.work_pool_name, deployed.schedules[0].schedule.cron) == ("lab", "0 6 1 1 *")

    drop_table(workspace)
    piled_up = [client.create_flow_run_from_deployment(deployed.id).id for _ in range(3)]
    subprocess.run(
        [sys.executable, "-m", "prefect", "worker", "start", "--pool", "lab", "--run-once"],
        cwd=member.home,
        env=member.env | NO_TELEMETRY | {"PREFECT_LOGGING_LEVEL": "INFO"},
        timeout=PATIENCE_SECONDS,
        check=True,
    )
    wait_for(lambda: all(client.read_flow_run(run).state.is_final() for run in piled_up))
    ended = sorted(client.read_flow_run(run).state.name for run in piled_up)
    assert ended == ["Cancelled", "Cancelled", "Completed"]
    assert is_trained_on(workspace, 3)
    assert count_rounds(workspace) == 1

    namesake = Workspace.open(shutil.copytree(workspace.folder, member.home / workspace.folder.name))
    with pytest.raises(GlassloopError, match="already runs the campaign in"):
        deploy(namesake, "lab")
    deploy(namesake, "lab", name="copy", worker_folder="/mnt/lab/zr")
    folders = {each.name: each.parameters["folder"] for each in client.read_deployments()}
    assert folders == {deployed.name: str(workspace.folder), "copy": "/mnt/lab/zr"}


def test_a_missing_work_pool_is_named(client, workspace):
    with pytest.raises(GlassloopError, match=r"^The server has no work pool 'labb'\. It has: lab\.$"):
        deploy(workspace, "labb")


def test_deploy_needs_a_server_that_answers(workspace):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: ""}), pytest.raises(GlassloopError, match="No Prefect server"):
        deploy(workspace, "lab")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/api"
        with temporary_settings({PREFECT_API_URL: url}), pytest.raises(GlassloopError, match="not answer"):
            deploy(workspace, "lab")
