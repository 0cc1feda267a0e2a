"""Runs the real command under the network guard, as a user who has Prefect settings of their own."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

PATIENCE_SECONDS = 300
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def wait_for(condition):
    """Return the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def guarded_environment(record):
    """Variables for a process that knows nothing of Prefect, and whose network use goes into `record`."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("PREFECT_", "DO_NOT_TRACK", "NO_PROXY")) and name != "CI"
    }
    return inherited | {
        "PYTHONPATH": str(Path(__file__).parent / "guard"),
        "NETWORK_GUARD_RECORD": str(record),
    }


@dataclass
class User:
    """Their profile, .env, prefect.toml, variables and proxy all point at a decoy that nothing may call."""

    home: Path
    decoy: socket.socket

    def __post_init__(self):
        url = f"http://127.0.0.1:{self.decoy.getsockname()[1]}"
        self.record = self.home.parent / "network.jsonl"
        self.record.touch()
        self.files = {
            self.home / ".prefect" / "profiles.toml": (
                f'active = "lab"\n[profiles.lab]\nPREFECT_API_URL = "{url}/api"\nPREFECT_DEBUG_MODE = true\n'
            ),
            self.home / ".env": f"PREFECT_API_URL={url}/api\nPREFECT_RESULTS_PERSIST_BY_DEFAULT=perhaps\n",
            self.home / "prefect.toml": "[not even TOML",
        }
        for path, text in self.files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        self.env = guarded_environment(self.record) | {
            "PREFECT_HOME": str(self.home / ".prefect"),
            "PREFECT_API_URL": f"{url}/api",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "true",
            "PREFECT_LOGGING_LEVEL": "DEBUG",
            "http_proxy": url,
            "https_proxy": url,
            "all_proxy": url.replace("http", "socks5"),
            "no_proxy": "10.0.0.0/8,fd00::/8",
        }

    @contextmanager
    def start(self, *arguments):
        with subprocess.Popen(
            [sys.executable, "-m", "glassloop", *map(str, arguments)],
            cwd=self.home,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *arguments):
        with self.start(*arguments) as process:
            out, err = process.communicate(timeout=3 * PATIENCE_SECONDS)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def events(self):
        return [json.loads(line) for line in self.record.read_text(encoding="utf-8").splitlines()]

    def pids(self, module):
        return [e["pid"] for e in self.events() if e["event"] == "start" and module in e["command"]]

    def assert_no_orphans(self):
        wait_for(lambda: not any(is_alive(pid) for pid in {event["pid"] for event in self.events()}))

    def assert_stayed_on_loopback(self, *children):
        events = self.events()
        blocked = [event for event in events if not event["allowed"]]
        assert not blocked, f"beyond loopback: {blocked}"
        # The guard saw real traffic from the command, and from each kind of child.
        for module in ("glassloop", *children):
            assert any(event["host"] and module in event["command"] for event in events), module

    def assert_own_prefect_untouched(self):
        self.decoy.setblocking(False)
        with pytest.raises(BlockingIOError):
            self.decoy.accept()
        assert {path: path.read_text(encoding="utf-8") for path in self.files} == self.files
        assert [path.name for path in (self.home / ".prefect").iterdir()] == ["profiles.toml"]


def noise(stderr):
    """What was written to standard error, progress aside."""
    return [line for line in stderr.splitlines() if line and not line.startswith("... ")]


@contextmanager
def serving(user, workspace, *options):
    with user.start("serve", "-C", workspace.folder, "--port", 0, *options) as process:
        said = "".join(process.stdout.readline() for _ in range(4))
        found = re.search(r"Web app: +(\S+)\nPrefect: +(\S+) +\(password (\S+):(\S+)\)", said)
        assert found, process.stderr.read()
        with (
            httpx.Client(base_url=found[1], timeout=120, trust_env=False) as web,
            httpx.Client(base_url=found[2], auth=(found[3], found[4]), timeout=120, trust_env=False) as ui,
        ):
            yield SimpleNamespace(process=process, web=web, prefect=ui)
