"""The web app, a local Prefect server and the schedule, started and stopped together."""

import errno
import hashlib
import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies

import uvicorn
from filelock import FileLock, Timeout

from agent.workspace import Workspace
from flows.children import LOG_NAME, last_error
from flows.cron import describe_schedule
from flows.environment import LOOPBACK, state_folder
from flows.failures import plain_failure
from flows.round_process import RoundProcess, round_process
from flows.server import LocalServer, local_server
from glasschem.errors import GlassloopError
from lab_interface.web.security import Guard

if TYPE_CHECKING:
    from fastapi import FastAPI

    from flows.schedule import Schedule

USUAL_PORT = 8000
_CLOSING_SECONDS = 5


class AlreadyServing(GlassloopError):
    """Its `address` is empty while the other is still starting."""

    def __init__(self, folder: Path, address: str) -> None:
        super().__init__(f"Another glassloop is already serving {folder}.")
        self.address = address


@dataclass
class Hosted:
    """A port and a Prefect server, which are ready for an app."""

    host: str
    listener: socket.socket
    prefect: LocalServer
    rounds: RoundProcess
    # The user's own, which are kept from Prefect.
    proxies: dict[str, str]
    _web: uvicorn.Server | None = None

    @property
    def address(self) -> str:
        return _address(self.host, self.listener.getsockname()[1])

    @property
    def local_address(self) -> str:
        return _address(
            {"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host), self.listener.getsockname()[1]
        )

    @contextmanager
    def schedule(self, workspace: Workspace, name: str = "") -> Iterator["Schedule"]:
        from prefect import get_client

        from flows.schedule import Schedule

        with get_client(sync_client=True) as client:
            schedule = Schedule(workspace, self.prefect, client, self.rounds, name)
            with schedule.running(on_server_lost=self._stop):
                yield schedule

    def run(self, app: "FastAPI") -> None:
        """Until interrupted. Must be called from the main thread, which receives the signals."""
        options: dict[str, Any] = {"log_config": None, "access_log": False}
        self._web = uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=_CLOSING_SECONDS, **options))
        (self.prefect.home / "address").write_text(self.local_address, encoding="utf-8")
        self.rounds.start()
        self._web.run([self.listener])
        if self.prefect.process.poll() is not None:
            raise GlassloopError(
                f"Prefect's local server stopped ({last_error(self.prefect.home)}). "
                "No result is lost: start glassloop again."
            )

    def _stop(self) -> None:
        if self._web:
            self._web.should_exit = True


@contextmanager
def hosting(
    folder: Path, host: str, port: int | None, password: str | None, say: Callable[[str], None]
) -> Iterator[Hosted]:
    Guard(host, password)  # refuses an open address with no password, before anything listens on it
    proxies = getproxies()
    with plain_failure("Serving"), _own_home(folder) as home, _listen(host, port) as listener:
        say("Starting ...")
        with (
            local_server(home, scheduling=True) as prefect,
            _web_errors_to(home / LOG_NAME),
            round_process(home) as rounds,
        ):
            yield Hosted(host, listener, prefect, rounds, proxies)


def serve(
    workspace: Workspace, host: str, port: int, password: str | None, say: Callable[[str], None]
) -> None:
    with (
        hosting(workspace.folder, host, port, password, say) as hosted,
        hosted.schedule(workspace) as schedule,
    ):
        from lab_interface.web.app import create_app

        prefect = hosted.prefect
        app = create_app(workspace.folder, schedule.start_round, host, password, prefect.url, hosted.proxies)
        say(f"Web app:  {hosted.address}")
        say(f"Prefect:  {prefect.url}  (password {prefect.secret})")
        say(f"{describe_schedule(schedule.cron)} Ctrl-C stops everything.")
        hosted.run(app)


def _listen(host: str, port: int | None) -> socket.socket:
    """With no `port`, on the usual one or else on any."""
    try:
        address = host, USUAL_PORT if port is None else port
        return socket.create_server(address, family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        if error.errno == errno.EADDRINUSE:
            raise GlassloopError(
                f"Port {port} is in use, perhaps by another glassloop. Choose another with --port."
            ) from None
        raise GlassloopError(f"Cannot listen on '{host}', port {port}: {error.strerror}.") from None


def _address(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        return f"http://{socket.gethostname()}:{port}  (or this computer's IP address; here, {LOOPBACK})"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _own_home(folder: Path) -> Iterator[Path]:
    """The folder that keeps Prefect's history of this one, for one app at a time."""
    home = state_folder() / hashlib.sha256(bytes(folder)).hexdigest()[:16]
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "address").touch()
    try:
        lock = FileLock(home / "serve.lock").acquire(timeout=0)
    except Timeout:
        raise AlreadyServing(folder, (home / "address").read_text(encoding="utf-8")) from None
    with lock:
        for name in (LOG_NAME, "address"):
            (home / name).write_bytes(b"")
        yield home


@contextmanager
def _web_errors_to(path: Path) -> Iterator[None]:
    logger = logging.getLogger("uvicorn")
    with closing(logging.FileHandler(path, encoding="utf-8")) as handler:
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
