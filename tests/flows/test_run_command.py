import json
import os
import signal

from tests.flows.campaigns import count_rounds, drop_table
from tests.flows.commands import noise, posix_only, wait_for


def test_after_a_kill_run_does_the_job_quietly_and_stays_on_loopback(user, workspace):
    drop_table(workspace)
    before = {path.name for path in workspace.folder.iterdir()}
    with user.start("run", "-C", workspace.folder) as killed:
        wait_for(lambda: user.pids("flows.server_process"))
        killed.kill()
    user.assert_no_orphans()

    done = user.run("run", "-C", workspace.folder, "-n", 2, "--json")
    assert (done.returncode, noise(done.stderr)) == (0, [])
    outcome = json.loads(done.stdout)
    assert (len(outcome["batch"]), outcome["retrained"]) == (2, True)
    added = {path.name for path in workspace.folder.iterdir()} - before
    assert {name for name in added if not name.endswith(".lock")} == {"report.html", "backups"}
    user.assert_stayed_on_loopback("flows.server_process")
    user.assert_own_prefect_untouched()
    user.assert_no_orphans()


def test_a_misspelt_setting_is_one_line_and_starts_no_server(user, workspace):
    workspace.settings_path.write_text("bach_size = 3\n" + workspace.settings_text(), encoding="utf-8")
    done = user.run("run", "-C", workspace.folder)
    [line] = noise(done.stderr)
    assert done.returncode == 1
    assert line.startswith("Error: campaign.toml") and "bach_size" in line
    assert user.pids("flows.server_process") == []


@posix_only
def test_stopping_a_round_is_quiet_and_leaves_nothing_behind(user, workspace):
    with user.start("run", "-C", workspace.folder) as process:
        assert any("Retrain" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGTERM)
        assert noise(process.stderr.read()) == ["Aborted!"]
        assert process.wait() == 1
    assert count_rounds(workspace) == 0
    user.assert_no_orphans()
