"""The web app, a local Prefect server and the schedule, started and stopped together."""

import errno
import hashlib
import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from agent.workspace import Workspace
from flows.children import LOG_NAME, last_error
from flows.cron import describe_schedule
from flows.environment import LOOPBACK, state_folder
from flows.failures import plain_failure
from flows.server import local_server
from glasschem.errors import GlassloopError
from lab_interface.web.security import Guard

_CLOSING_SECONDS = 5


def serve(
    workspace: Workspace, host: str, port: int, password: str | None, say: Callable[[str], None]
) -> None:
    """Serve until interrupted. Must be called from the main thread, which receives the signals."""
    Guard(host, password)  # refuses an open address with no password, before anything listens on it
    with plain_failure("Serving"), _listen(host, port) as listener, _own_home(workspace) as home:
        say("Starting ...")
        with local_server(home, scheduling=True) as prefect, _web_errors_to(home / LOG_NAME):
            from flows.schedule import open_schedule
            from lab_interface.web.app import create_app

            with open_schedule(workspace, prefect) as schedule:
                app = create_app(workspace.folder, schedule.start_round, host, password, prefect.url)
                web = uvicorn.Server(
                    uvicorn.Config(
                        app, log_config=None, access_log=False, timeout_graceful_shutdown=_CLOSING_SECONDS
                    )
                )
                say(f"Web app:  {_address(host, listener.getsockname()[1])}")
                say(f"Prefect:  {prefect.url}  (password {prefect.secret})")
                say(f"{describe_schedule(schedule.cron)} Ctrl-C stops everything.")
                with schedule.running(on_server_lost=lambda: setattr(web, "should_exit", True)):
                    web.run([listener])
            if prefect.process.poll() is not None:
                raise GlassloopError(
                    f"Prefect's local server stopped ({last_error(home)}). "
                    "No result is lost: start `glassloop serve` again."
                )


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise GlassloopError(
                f"Port {port} is in use, perhaps by another `glassloop serve`. Choose another with --port."
            ) from None
        raise GlassloopError(f"Cannot listen on '{host}', port {port}: {error.strerror}.") from None


def _address(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        return f"http://{socket.gethostname()}:{port}  (or this computer's IP address; here, {LOOPBACK})"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _own_home(workspace: Workspace) -> Iterator[Path]:
    """The folder that keeps this campaign's Prefect history, for one `serve` at a time."""
    home = state_folder() / hashlib.sha256(bytes(workspace.folder)).hexdigest()[:16]
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(home / "serve.lock").acquire(timeout=0)
    except Timeout:
        raise GlassloopError(f"Another `glassloop serve` is already serving {workspace.folder}.") from None
    with lock:
        (home / LOG_NAME).write_bytes(b"")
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
