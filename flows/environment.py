"""Prefect's settings, kept apart from any that the user has."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from glasschem.folders import cache_folder

LOOPBACK = "127.0.0.1"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
# What flows and tasks log goes to the server, for its UI. Nothing reaches the terminal.
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {
        "nowhere": {"class": "logging.NullHandler"},
        "api": {"class": "prefect.logging.handlers.APILogHandler"},
    },
    "loggers": {
        name: {"handlers": [handler], "level": "INFO", "propagate": False}
        for handler, names in {
            "nowhere": ["prefect", "APILogWorker", "EventsWorker", "asyncio", "websockets", "distributed"],
            "api": ["prefect.flow_runs", "prefect.task_runs"],
        }.items()
        for name in names
    },
}


def state_folder() -> Path:
    """Where Prefect's own files are kept. None of them is needed to open a campaign."""
    return cache_folder().resolve() / f"prefect-{version('prefect')}"


def quiet_logging(folder: Path) -> dict[str, str]:
    """Write the logging configuration into `folder`, and return the setting that names it."""
    path = folder / "logging.yml"
    path.write_text(json.dumps(_LOGGING), encoding="utf-8")
    return {"PREFECT_LOGGING_SETTINGS_PATH": str(path)}


@contextmanager
def private_environment(home: Path, secret: str) -> Iterator[None]:
    """Swap the user's Prefect and proxy variables for ours, in children too, until the block ends."""
    before = dict(os.environ)
    for name in before:
        if name.upper().startswith("PREFECT_") or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ.update(
        NO_TELEMETRY | quiet_logging(home),
        # All traffic is to loopback, and a lab's proxy must be sent neither that nor the secret.
        NO_PROXY="*",
        GLASSLOOP_CACHE=str(cache_folder().resolve()),  # children work in another folder
        PREFECT_HOME=str(home),
        PREFECT_API_AUTH_STRING=secret,
        PREFECT_SERVER_API_AUTH_STRING=secret,
        # Client and server are one installation, and a Dask worker elsewhere cannot reach the server to ask.
        PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED="false",
    )
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
