"""The operations that `benchmarks.faults` interrupts, on made-up results."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from agent.workspace import Workspace
from lab_interface.entries.inbox import read_inbox
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.sheets import Upload

if TYPE_CHECKING:
    from fastapi.testclient import TestClient

Step = Callable[[Workspace], object]
FORMAT_1 = Path(__file__).parent.parent / "tests" / "data" / "campaign-format-1"


@dataclass(frozen=True)
class Scenario:
    """Steps to run on a campaign. Each is acknowledged once it returns, and is repeated after a kill."""

    name: str
    steps: Sequence[Step]
    # Its part of a benchmark's kills.
    share: float = 1
    prepare: Step = lambda workspace: None


def lab_book(prefix: str, rows: int) -> bytes:
    """A table in which each row occurs twice, as replicates do."""
    lines = ["sample,formula,process,diameter_mm,structure,tg_k"]
    for number in (row // 2 for row in range(rows)):
        tg_k = 780 + sum(prefix.encode()) % 223  # each book has its own
        zr, al = 35 + 7 * number % 30, 4 + number % 11
        structure = "crystalline" if number % 3 == 0 else "amorphous"
        cells = [f"{prefix}{number}", f"Zr{zr}Cu{100 - zr - al}Al{al}", "cast", 2 + number % 4, structure]
        lines.append(",".join(map(str, [*cells, tg_k - 2 * zr])))
    return "\n".join([*lines, ""]).encode()


def new_campaign(folder: Path) -> Workspace:
    workspace = Workspace.create(folder, elements=["Zr", "Cu", "Al"], literature=None)
    _import("OLD", 12, workspace)
    return workspace


def _store_format_1(workspace: Workspace) -> None:
    """Put in its place the campaign that commit 28278c9 wrote."""
    shutil.copytree(FORMAT_1, workspace.folder, dirs_exist_ok=True)


def _mend(workspace: Workspace) -> None:
    """The first book again, with a Tg, an id and a formula mended, and its last row gone."""
    book = lab_book("OLD", 12).replace(b",710", b",712").replace(b"OLD1,", b"OLD9,")
    rows = book.replace(b"Zr49Cu45Al6", b"Zr45Cu49Al6").splitlines(keepends=True)[:-1]
    import_table(workspace, Upload("OLD.csv", b"".join(rows)), TableOptions(withdraw=True))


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
    Scenario("import", [partial(_import, prefix, 40) for prefix in "ABC"], 0.15),
    Scenario("mended book", [_mend], 0.1),
    Scenario("form", [partial(_post, number) for number in range(4)], 0.25),
    Scenario("round", [_round], 0.1),
    Scenario("migration", [lambda workspace: workspace.log().close()], 0.2, _store_format_1),
    Scenario("inbox", [read_inbox], 0.2, _fill_inbox),
)
