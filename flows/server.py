"""A private Prefect server on loopback, for as long as a block lasts.

It is the embedded server that Prefect would start by itself, but with a secret, no time limit on its
start, no output, and no life after its parent's. Import Prefect only inside such a block: it reads its
settings, and would report home, on import.
"""

import importlib
import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path

from flows.children import child_process, last_error
from flows.environment import LOOPBACK, private_environment
from glasschem.errors import GlassloopError

_FLUSH_SECONDS = 10


@dataclass(frozen=True)
class LocalServer:
    url: str
    secret: str
    home: Path
    process: subprocess.Popen[bytes]


_running: list[LocalServer] = []


@contextmanager
def prefect_session() -> Iterator[LocalServer]:
    """Hold one server over any number of flows. Inside another session, share its server."""
    if _running:
        yield _running[-1]
        return
    with (
        tempfile.TemporaryDirectory(prefix="glassloop-", ignore_cleanup_errors=True) as home,
        local_server(Path(home).resolve()) as server,
    ):
        yield server


@contextmanager
def local_server(home: Path, scheduling: bool = False) -> Iterator[LocalServer]:
    """Start a server with its database in `home`. With `scheduling` it has a scheduler and the UI."""
    secret = f"glassloop:{secrets.token_urlsafe(18)}"
    options = ["--scheduling"] if scheduling else []
    with (
        private_environment(home, secret),
        child_process("flows.server_process", *options, home=home) as process,
    ):
        # Prefect also takes settings from .env and TOML files in the working folder; `home` has none.
        with chdir(home):
            importlib.import_module("prefect.flow_engine")  # while the server starts
            from prefect import context

            assert process.stdout
            if not (port := process.stdout.readline().decode().strip()):
                raise GlassloopError(f"Prefect's local server did not start: {last_error(home)}")
            server = LocalServer(f"http://{LOOPBACK}:{port}", secret, home, process)
            os.environ["PREFECT_API_URL"] = f"{server.url}/api"
            settings_before = context.GLOBAL_SETTINGS_CONTEXT
            context.refresh_global_settings_context()
        _running.append(server)
        try:
            yield server
        finally:
            _running.remove(server)
            _flush()
            context.GLOBAL_SETTINGS_CONTEXT = settings_before


def _flush() -> None:
    """Send queued logs and events while the server lives, or Prefect would try to at exit, and stall."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=_FLUSH_SECONDS)
