"""The operations that `benchmarks.faults` interrupts, on made-up results."""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

import numpy as np
from sqlite_utils import Database

from agent.workspace import Workspace
from db import migrations
from lab_interface.inbox import read_inbox
from lab_interface.tables.importing import import_table
from lab_interface.tables.sheets import Upload

if TYPE_CHECKING:
    from fastapi.testclient import TestClient

Step = Callable[[Workspace], object]


@dataclass(frozen=True)
class Scenario:
    """Steps to run on a campaign. Each is acknowledged once it returns, and is repeated after a kill."""

    name: str
    steps: Sequence[Step]
    # Its part of a benchmark's kills.
    share: float = 1
    prepare: Step = lambda workspace: None
    release: Callable[[], AbstractContextManager[object]] = nullcontext


def lab_book(prefix: str, rows: int) -> bytes:
    """A table in which each row occurs twice, as replicates do."""
    lines = ["sample,formula,process,diameter_mm,structure,tg_k"]
    for number in (row // 2 for row in range(rows)):
        zr, al = 35 + 7 * number % 30, 4 + number % 11
        structure = "crystalline" if number % 3 == 0 else "amorphous"
        lines.append(
            f"{prefix}{number},Zr{zr}Cu{100 - zr - al}Al{al},cast,{2 + number % 4},{structure},{780 - 2 * zr}"
        )
    return "\n".join([*lines, ""]).encode()


def new_campaign(folder: Path) -> Workspace:
    workspace = Workspace.create(folder, elements=["Zr", "Cu", "Al"], literature=None)
    _import("OLD", 12, workspace)
    return workspace


@contextmanager
def a_later_format() -> Iterator[None]:
    """Stand in for a later release: only one format exists, so this adds a second that rewrites much."""
    later = copy.deepcopy(migrations.MIGRATIONS)

    @later()
    def format_2(db: Database) -> None:
        db.execute("CREATE TABLE later AS SELECT * FROM entries")
        db.execute("ALTER TABLE entries ADD COLUMN atmosphere TEXT")
        db.execute("CREATE INDEX entries_by_date ON entries (date)")

    with mock.patch.object(migrations, "MIGRATIONS", later):
        yield


def _import(prefix: str, rows: int, workspace: Workspace) -> None:
    import_table(workspace, Upload(f"{prefix}.csv", lab_book(prefix, rows)))


@cache
def _client(folder: Path) -> "TestClient":
    from fastapi.testclient import TestClient

    from lab_interface.web.app import create_app

    app = create_app(folder, start_round=lambda: None)
    return TestClient(app, "http://localhost", headers={"Origin": "http://localhost"}, follow_redirects=False)


def _post(number: int, workspace: Workspace) -> None:
    """The same form each time, token and all, as a browser sends it again after an error."""
    form = {
        "token": f"form-{number}",
        "diameter_mm": "3",
        "structure": "amorphous",
        "date": "2026-03-14",
    }
    response = _client(workspace.folder).post("/sample/record?id=OLD1&form=cast", data=form)
    if response.status_code != 303:
        raise RuntimeError(f"The form was answered with {response.status_code}: {response.text[:200]}")


def _round(workspace: Workspace) -> None:
    """Propose unless a batch is waiting, as the schedule does."""
    from agent.rounds import propose

    with workspace.log() as log:
        waiting = log.open_samples()
    if not waiting:
        propose(workspace, n=3)


def _fill_inbox(workspace: Workspace) -> None:
    angles = np.arange(20, 80, 0.2)
    counts = np.random.default_rng(0).poisson(200 + 900 * np.exp(-(((angles - 38) / 4) ** 2)))
    files = {
        "first.csv": lab_book("A", 20),
        "bad.csv": b"formula,tg_k\nXx50Zr50,700\n",
        "second.csv": lab_book("B", 20),
        "A1-a.xy": "".join(
            f"{angle:.1f} {count}\n" for angle, count in zip(angles, counts, strict=True)
        ).encode(),
    }
    for age, (name, data) in enumerate(files.items()):
        (workspace.inbox / name).write_bytes(data)
        os.utime(workspace.inbox / name, (1e9 + age, 1e9 + age))  # long since finished


SCENARIOS = (
    Scenario("import", [partial(_import, prefix, 40) for prefix in "ABC"], 0.25),
    Scenario("form", [partial(_post, number) for number in range(4)], 0.25),
    Scenario("round", [_round], 0.1),
    Scenario(
        "migration",
        [lambda workspace: workspace.log().close()],
        0.2,
        partial(_import, "A", 200),
        a_later_format,
    ),
    Scenario("inbox", [read_inbox], 0.2, _fill_inbox),
)
