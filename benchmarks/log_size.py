"""How long the log takes to read and write, at the usual size and at ten times that.

    python -m benchmarks.log_size

The results are made up. Each is a proposal, with its cast, its XRD and its DSC in one imported row.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

from db.checking import check_log
from db.entries import Entry
from db.log import Log
from db.rounds import Proposal
from lab_interface.recording import record, record_table

_PREDICTIONS = {f"prediction_{number}": 1 / (number + 3) for number in range(16)}


def cpu_seconds(action: Callable[[], object], repeats: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        action()
        times.append(time.process_time() - began)
    return sorted(times)[repeats // 2]


def measure(log: Log, size: int) -> dict[str, float]:
    formulas = [
        f"Zr{30 + n % 30}Cu{10 + n // 30 % 20}Ni{3 + n // 600}Al{57 - n % 30 - n // 30 % 20 - n // 600}"
        for n in range(size)
    ]
    samples = []
    for start in range(0, size, size // 50):
        batch = [
            Proposal(text, "cast", 3, True, "made up", _PREDICTIONS)
            for text in formulas[start : start + size // 50]
        ]
        samples += log.add_round(revision=0, settings="", seed=0, versions={}, summary={}, proposals=batch)
    rows = [
        Entry(sample=sample, diameter_mm=3, structure="amorphous", tg_k=700, tx_k=760) for sample in samples
    ]
    return {
        "add them all": cpu_seconds(lambda: record_table(log, rows, "book.csv"), repeats=1),
        "add them again": cpu_seconds(lambda: record_table(log, rows, "book.csv")),
        "record one more": cpu_seconds(lambda: record(log, Entry(sample=samples[0], diameter_mm=5))),
        "read the results": cpu_seconds(log.results),
        "read the proposals": cpu_seconds(log.proposals),
        "check": cpu_seconds(lambda: check_log(log)),
    }


def main() -> None:
    for size in (300, 3000):
        with tempfile.TemporaryDirectory() as folder, Log.create(Path(folder, "campaign.db"), "alloy") as log:
            times = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in measure(log, size).items())
            click.echo(f"{size} results, {log.path.stat().st_size / 1e6:.1f} MB: {times}")


if __name__ == "__main__":
    main()
