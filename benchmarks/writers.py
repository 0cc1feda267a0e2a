"""Eight processes that write to one log at once.

    python -m benchmarks.writers --each 100

All eight first import the same table. Then each records rods of one shared sample, sending each form twice.
"""

import multiprocessing
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from agent.workspace import Workspace
from benchmarks.fault_scenarios import lab_book
from db.checking import check_log
from db.entries import Entry
from glasschem.errors import StorageError
from lab_interface.entries.recording import record
from lab_interface.tables.importing import import_table
from lab_interface.tables.sheets import Upload

WRITERS = 8
TABLE_ROWS = 20


@dataclass(frozen=True)
class Outcome:
    acknowledged: int
    refused: int
    lost: int
    doubled: int
    problems: list[str]
    longest_wait_s: float


def write_at_once(folder: Path, each: int) -> Outcome:
    workspace = Workspace.create(folder, elements=["Zr", "Cu", "Al"], literature=None)
    context = multiprocessing.get_context("fork")
    gate, reports = context.Barrier(WRITERS), context.Queue()

    def write(writer: int) -> None:
        gate.wait()
        import_table(workspace, Upload("book.csv", lab_book("A", TABLE_ROWS)))
        waits: dict[str, float] = {}
        for note in (f"{writer}/{number}" for number in range(each)):
            entry = Entry(sample="A1", diameter_mm=3, structure="amorphous", notes=note)
            began = time.monotonic()
            for _ in range(2):
                with suppress(StorageError), workspace.log() as log:
                    with log.transaction():
                        if log.claim(note, None):
                            record(log, entry)
                    waits.setdefault(note, time.monotonic() - began)
        reports.put(waits)

    processes = [context.Process(target=write, args=(writer,)) for writer in range(WRITERS)]
    for process in processes:
        process.start()
    waits = {note: wait for _ in processes for note, wait in reports.get(timeout=120 + 5 * each).items()}
    for process in processes:
        process.join()
    with workspace.log() as log:
        # The table's rows have no notes, and each rod has a specimen of its own.
        found = Counter(log.results().notes.fillna(""))
        problems = check_log(log)
    expected = Counter({"": TABLE_ROWS, **dict.fromkeys(waits, 1)})
    lost, doubled = (expected - found).total(), (found - expected).total()
    return Outcome(
        expected.total(), WRITERS * each - len(waits), lost, doubled, problems, max(waits.values())
    )


@click.command()
@click.option("--each", default=100, help="How many results each process records.")
def main(each: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        outcome = write_at_once(Path(folder), each)
    click.echo(outcome)
    if outcome.lost or outcome.doubled or outcome.problems:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
