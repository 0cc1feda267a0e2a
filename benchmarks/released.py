"""An earlier commit of glassloop, driven through its public Python names in a process of its own."""

import io
import multiprocessing
import os
import subprocess
import sys
import tarfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd

# The releases of format 1 and of format 2.
COMMIT = "28278c9"
LATEST = "cdb0bf0"


def unpack(folder: Path, commit: str = COMMIT) -> Path:
    """The commit's files, from this clone's history."""
    tree = (folder / commit).resolve()
    if not tree.exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parent.parent)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(tree, filter="data")
    return tree


class Release:
    """Calls this module's functions with the commit's packages in place of today's."""

    def __init__(self, folder: Path, commit: str = COMMIT) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._process = ProcessPoolExecutor(1, spawn, _prefer, (unpack(folder, commit),))

    def __call__(self, function: Callable[..., Any], *arguments: object, **options: object) -> Any:
        return self._process.submit(function, *arguments, **options).result()


def _prefer(tree: Path) -> None:
    sys.path.insert(0, str(tree))
    os.environ["PYTHONPATH"] = str(tree)  # for the processes that it starts
    import agent
    import glassloop

    assert all(Path(package.__file__ or "").is_relative_to(tree) for package in (agent, glassloop))


def start(folder: Path, shelf: list[str], literature: Any, settings: str) -> None:
    from glassloop import Campaign

    named: dict[str, Any] = {"oxides" if "oxides" in settings else "elements": shelf}
    Campaign.create(folder, **named, literature=literature)
    (folder / "campaign.toml").write_text(settings, encoding="utf-8")


def ask(folder: Path, method: str, *arguments: object, **options: object) -> pd.DataFrame | None:
    """Call a method of the campaign in this folder, and give its answer if that is a table."""
    from glassloop import Campaign

    answer = getattr(Campaign.open(folder), method)(*arguments, **options)
    return answer if isinstance(answer, pd.DataFrame) else None
