import os
import socket
import subprocess
import sys
from dataclasses import dataclass
from subprocess import PIPE

import numpy as np
import pytest

from flows import studies
from flows.studies import run_jobs
from glasschem.errors import GlassloopError
from tests.flows.commands import guarded_environment, wait_for

pytestmark = pytest.mark.usefixtures("server")


@dataclass(frozen=True)
class Draw:
    seed: int


# Without addresses of their own, the dashboards would listen on every interface.
CLUSTER = """
import time
from distributed import LocalCluster
with LocalCluster(
    n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", host="127.0.0.1",
    dashboard_address="127.0.0.1:0", worker_dashboard_address="127.0.0.1:0", local_directory=".",
) as cluster:
    print(cluster.scheduler_address, flush=True)
    time.sleep(3600)  # on Windows, a read of standard input would stall its imports
"""


@pytest.fixture(scope="module")
def dask():
    if os.name == "nt" and "WINEPREFIX" in os.environ:
        pytest.skip("Dask waits for ever for the coarse clock of Windows, which Wine does not have")
    pytest.importorskip("prefect_dask")


@pytest.fixture(scope="module")
def cluster(dask, tmp_path_factory):
    """The address of a cluster in another process, which has none of our Prefect settings."""
    home = tmp_path_factory.mktemp("cluster")
    env = guarded_environment(home / "network.jsonl") | {"DO_NOT_TRACK": "1", "PREFECT_HOME": str(home)}
    with subprocess.Popen(
        [sys.executable, "-c", CLUSTER], cwd=home, env=env, stdin=PIPE, stdout=PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, "the cluster did not start"
            yield address
        finally:
            process.kill()


@pytest.fixture
def no_scheduler(dask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{unused.getsockname()[1]}"


def task_runs(flow_name):
    from prefect import get_client
    from prefect.client.schemas.filters import FlowFilter

    with get_client(sync_client=True) as client:
        runs = client.read_task_runs(flow_filter=FlowFilter(name={"any_": [flow_name]}))
    return sorted(run.name for run in runs if run.state and run.state.is_completed())


def test_each_job_is_a_named_task_and_results_keep_their_order():
    said = []
    results = run_jobs("Fold", lambda draw: draw.seed * 2, [Draw(3), Draw(1), Draw(3)], progress=said.append)
    assert results == [6, 2, 6]
    assert said == [f"Fold: {done} of 3 done" for done in range(4)]
    wait_for(lambda: task_runs("Fold") == ["Fold 1", "Fold 2", "Fold 3"])


def test_a_repeated_job_is_run_again_on_the_very_same_data():
    seen, job = [], {"rows": [1, 2]}
    run_jobs("Repeat", seen.append, [job, job])
    assert [each is job for each in seen] == [True, True]


def test_a_failing_job_gives_one_plain_error(capfd):
    def refuse(_):
        raise GlassloopError("Too few results.")

    with pytest.raises(GlassloopError, match=r"^Too few results\.$"):
        run_jobs("Fold", refuse, [1])
    with pytest.raises(GlassloopError, match=r"Draw failed \(ZeroDivisionError"):
        run_jobs("Draw", lambda job: 1 / job, [1, 0])
    assert capfd.readouterr() == ("", "")


def test_a_cluster_gives_the_same_results(cluster):
    def fit(seed):
        rng = np.random.default_rng(seed)
        return np.linalg.lstsq(rng.normal(size=(30, 3)), rng.normal(size=30))[0].tolist(), os.getpid()

    here, here_pids = zip(*run_jobs("Here", fit, range(5)), strict=True)
    there, there_pids = zip(*run_jobs("There", fit, range(5), cluster), strict=True)
    assert there == here
    assert set(here_pids) == {os.getpid()}
    assert os.getpid() not in there_pids
    wait_for(lambda: len(task_runs("There")) == 5)


def test_a_failure_on_the_cluster_comes_back(cluster):
    with pytest.raises(GlassloopError, match=r"Draw failed \(ZeroDivisionError"):
        run_jobs("Draw", lambda job: 1 / job, [1, 0], cluster)


def test_workers_need_not_reach_our_prefect_server(cluster, server):
    """On another computer they cannot, since it listens on loopback."""
    port = int(server.url.rsplit(":", 1)[1])

    def cut_off():
        def hook(event, arguments):
            if event == "socket.connect" and arguments[1][1] == port:
                raise ConnectionRefusedError

        sys.addaudithook(hook)

    from distributed import Client

    with Client(cluster, timeout=120, set_as_default=False) as client:
        client.run(cut_off)
    assert run_jobs("Far", abs, [-1, -2, 3], cluster) == [1, 2, 3]


def test_an_address_with_no_scheduler_is_named(monkeypatch, no_scheduler):
    pytest.importorskip("prefect_dask")
    monkeypatch.setattr(studies, "CONNECT_SECONDS", 0.5)
    with pytest.raises(GlassloopError, match=f"No Dask scheduler answers at '{no_scheduler}'"):
        run_jobs("Fold", abs, [1], no_scheduler)


def test_a_missing_extra_is_named(monkeypatch, no_scheduler):
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    with pytest.raises(GlassloopError, match=r"\[dask\]"):
        run_jobs("Fold", abs, [1], no_scheduler)
