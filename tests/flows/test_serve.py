import os
import signal
import socket

from tests.flows.campaigns import count_rounds, drop_table, is_trained_on, set_cron
from tests.flows.commands import posix_only, serving, wait_for


@posix_only
def test_the_schedule_imports_a_dropped_table_and_retrains(user, workspace):
    set_cron(workspace, "")
    # A `serve` that was killed leaves no process, and no lock in the way of the next.
    with user.start("serve", "-C", workspace.folder, "--port", 0) as killed:
        wait_for(lambda: user.pids("flows.server_process"))
        killed.kill()
    user.assert_no_orphans()

    user.env["GLASSLOOP_PASSWORD"] = "open sesame"
    with serving(user, workspace) as up:
        assert up.web.get("/").status_code == 401
        up.web.auth = ("", "open sesame")
        assert up.web.get("/").status_code == 200
        assert "already serving" in user.run("serve", "-C", workspace.folder, "--port", 0).stderr

        drop_table(workspace)
        set_cron(workspace, "* * * * * */10")  # a sixth field counts seconds
        started = {"flow_runs": {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}}
        wait_for(lambda: up.prefect.post("/api/flow_runs/count", json=started).json())
        set_cron(workspace, "")
        ended = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}
        query = {"flow_runs": ended, "sort": "START_TIME_ASC"}
        run, *_ = wait_for(lambda: up.prefect.post("/api/flow_runs/filter", json=query).json())
        assert run["auto_scheduled"]
        assert "imported: results.csv" in run["state"]["message"]
        assert is_trained_on(workspace, 3)
        assert count_rounds(workspace) == 1

        assert "Prefect" in up.prefect.get("/v2/").text
        assert up.prefect.get("/api/collections/views/aggregate-worker-metadata").status_code == 200
        assert up.prefect.post("/api/deployments/filter", auth=None).status_code == 401

        # Ctrl-C, in the middle of a round that the button started.
        up.web.post("/round", headers={"Origin": str(up.web.base_url)})
        wait_for(lambda: up.web.get("/round").json()["running"])
        os.killpg(up.process.pid, signal.SIGINT)
        assert (up.process.stdout.read(), up.process.stderr.read(), up.process.wait()) == (
            "Stopped.\n",
            "",
            0,
        )
    user.assert_no_orphans()
    user.assert_stayed_on_loopback("flows.server_process", "flows.round_process")
    user.assert_own_prefect_untouched()


def test_a_busy_port_is_named(user, workspace):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        done = user.run("serve", "-C", workspace.folder, "--port", port)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Port {port} is in use")
    assert user.pids("flows.server_process") == []


def test_an_open_address_needs_a_password(user, workspace):
    done = user.run("serve", "-C", workspace.folder, "--host", "0.0.0.0")
    assert done.returncode == 1
    assert "needs a password" in done.stderr
    assert [event for event in user.events() if event["host"]] == []
