"""How long the log takes to read and write, at the usual size and at ten times that.

    python -m benchmarks.log_size

The results are made up. Each is a proposal whose melt, cast, XRD and DSC are four entries.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import pandas as pd

from db.checking import check_log
from db.entries import Entry
from db.log import Log
from db.rounds import Proposal
from lab_interface.entries.recording import record
from lab_interface.tables.importing import import_into
from lab_interface.tables.options import TableOptions

_PREDICTIONS = {f"prediction_{number}": 1 / (number + 3) for number in range(16)}
_STEPS: tuple[dict[str, Any], ...] = (
    {"melt_method": "arc", "mass_in_g": 10, "mass_out_g": 9.98},
    {"diameter_mm": 3},
    {"structure": "amorphous"},
    {"tg_k": 700, "tx_k": 760},
)


def cpu_seconds(path: Path, action: Callable[[Log], object], repeats: int = 3) -> float:
    """The median, with the log opened afresh each time, as a command or a page opens it."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        with Log.open(path) as log:
            action(log)
        times.append(time.process_time() - began)
    return sorted(times)[repeats // 2]


def propose_all(log: Log, size: int) -> list[str]:
    formulas = [
        f"Zr{30 + n % 30}Cu{10 + n // 30 % 20}Ni{3 + n // 600}Al{57 - n % 30 - n // 30 % 20 - n // 600}"
        for n in range(size)
    ]
    samples = []
    for start in range(0, size, size // 50):
        batch = [
            Proposal(text, "cast", 3, ["tg_k"], "made up", _PREDICTIONS)
            for text in formulas[start : start + size // 50]
        ]
        samples += log.add_round(revision=0, settings="", seed=0, versions={}, summary={}, proposals=batch)
    return samples


def measure(path: Path, size: int) -> dict[str, float]:
    with Log.create(path, "alloy") as log:
        samples = propose_all(log, size)
    rows = pd.DataFrame([{"sample": sample, **step} for sample in samples for step in _STEPS])
    return {
        "add them all": cpu_seconds(path, lambda log: import_into(log, rows, TableOptions()), repeats=1),
        "add them again": cpu_seconds(path, lambda log: import_into(log, rows, TableOptions())),
        "record one more": cpu_seconds(
            path, lambda log: record(log, Entry(sample=samples[0], diameter_mm=5))
        ),
        "read the results": cpu_seconds(path, Log.results),
        "read results and proposals": cpu_seconds(path, lambda log: (log.results(), log.proposals())),
        "check": cpu_seconds(path, check_log),
    }


def main() -> None:
    for size in (300, 3000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "campaign.db")
            times = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in measure(path, size).items())
            click.echo(f"{size} results, {path.stat().st_size / 1e6:.1f} MB: {times}")


if __name__ == "__main__":
    main()
