"""Fuzz glassloop's own parsers, and give them files past the stated limits, under caps on memory and time.

    python -m benchmarks.bad_input [--scale 1] [--seed 0] [--only PARSER] [--data FOLDER]

A fault is anything other than a result or a GlassloopError: another exception, a warning, a number that is
not finite, a crash, or passing a cap. The caps need Linux.
"""

import argparse
import logging
import math
import multiprocessing
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import numpy as np

from agent.settings.model import parse_settings
from agent.space.constraints import parse_constraint
from agent.space.grid import SearchSpace
from benchmarks.mutations import TABLES, mutate, seeds
from benchmarks.over_limit import FILES
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY, OXIDE
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from lab_interface.literature.reading import read_published
from lab_interface.tables.importing import import_into
from lab_interface.tables.options import TableOptions
from lab_interface.tables.reading import read_formulas
from lab_interface.tables.sheets import Upload
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.reading import read_scan

MEMORY_BYTES, CPU_SECONDS = 3_000_000_000, 10
COUNTS = {
    **{"alloy formula": 20_000, "oxide formula": 20_000, "constraint": 20_000, "settings": 3000},
    **{"table": 3000, "workbook": 150, "formula list": 2000, "literature": 300, "xrd": 1000, "dsc": 1000},
}
# Analysis takes far longer than reading, so it is run on one in this many of the files that can be read.
_ANALYSE_EVERY = 10


class TooSlow(BaseException):
    """No parser's own handler of errors can catch this."""


def parse(parser: str, data: bytes, log: Log, analyse: bool) -> list[Any]:
    """Run a parser as the product does, and return the numbers that would go on from it."""
    if parser in ("table", "workbook"):
        options = TableOptions(confirm=True, changed="mend")
        entries = import_into(log, Upload("fuzz", data), options, dry_run=True).new.values()
        return [value for entry in entries for value in entry.values().values()]
    if parser == "formula list":
        return read_formulas(Upload("fuzz", data))
    if parser == "literature":
        return (
            read_published(Upload("fuzz", data), ALLOY)
            .table()
            .select_dtypes("number")
            .stack()
            .dropna()
            .tolist()
        )
    if parser == "xrd":
        scan = read_scan(data, "fuzz")
        return [scan.x, scan.intensity, *(analyse_scan(scan).summary().values() if analyse else ())]
    if parser == "dsc":
        trace = read_trace(data, "fuzz")
        return list(analyse_trace(trace).summary().values()) if analyse else []
    text = data.decode(errors="replace")
    if parser == "settings":
        return [SearchSpace(parse_settings(text))]
    if parser == "constraint":
        return [
            weight
            for one in parse_constraint(text, ["Zr", "Cu", "Al"], ALLOY.molar_mass)
            for weight in one.weights.values()
        ]
    return list((ALLOY if parser == "alloy formula" else OXIDE).parse(text).as_dict().values())


def outcomes(parser: str, inputs: Iterator[bytes]) -> Iterator[tuple[str, bytes]]:
    """For each input: "read", "refused", or a line that describes the fault."""
    with tempfile.TemporaryDirectory() as folder, Log.create(Path(folder, "log.db"), "alloy") as log:
        import_into(log, TABLES / "lab-book.csv", TableOptions())
        for number, data in enumerate(inputs):
            try:
                with warnings.catch_warnings(action="error"):
                    values = parse(parser, data, log, analyse=number % _ANALYSE_EVERY == 0)
                finite = all(np.isfinite(v).all() for v in values if isinstance(v, float | np.ndarray))
                outcome = "read" if finite else "a number that is not finite"
            except GlassloopError:
                outcome = "refused"
            except (Exception, TooSlow) as error:
                frames = traceback.extract_tb(error.__traceback__)
                place = [frame for frame in frames if "-packages" not in frame.filename][-1]
                outcome = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            yield outcome, data


def _timed(inputs: Iterator[bytes]) -> Iterator[bytes]:
    def expire(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGPROF, expire)
    for data in inputs:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        yield data
    signal.setitimer(signal.ITIMER_PROF, 0)


def fuzz(parser: str, count: int, seed: int, data: Path | None, keep: Path | None) -> Counter[str]:
    rng, good = random.Random(f"{parser} {seed}"), seeds(parser, data)
    tally: Counter[str] = Counter()
    for outcome, given in outcomes(parser, _timed(mutate(rng.choice(good), rng) for _ in range(count))):
        tally[outcome] += 1
        if keep and outcome not in ("read", "refused") and tally[outcome] == 1:
            (keep / re.sub(r"\W+", "-", f"{parser} {outcome}")).write_bytes(given)
    return tally


def over_limit(name: str) -> tuple[str, float, float]:
    """The outcome, and the CPU seconds and peak MB of this process and any that it started."""
    parser, make = FILES[name]
    data, start = make(), time.process_time()
    ((outcome, _),) = outcomes(parser, _timed(iter([data])))
    ours, theirs = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    seconds = time.process_time() - start + theirs.ru_utime + theirs.ru_stime
    return outcome, seconds, max(ours.ru_maxrss, theirs.ru_maxrss) / 1000


def capped(function: Callable[..., Any], *arguments: object, crashed: Any) -> Any:
    """Call a function in a process of its own, under the cap on memory."""
    limit = (resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), resource.setrlimit, limit) as pool:
        try:
            return pool.submit(function, *arguments).result()
        except BrokenProcessPool:
            return crashed


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--scale", type=float, default=1, help="multiplies the number of inputs")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--only", action="append", choices=[*COUNTS, "limits"])
    options.add_argument("--data", type=Path, help="a folder with real files in xrd/ and dsc/, as more seeds")
    options.add_argument("--keep", type=Path, help="a folder for the first input of each kind of fault")
    args = options.parse_args()
    logging.getLogger("glassloop").setLevel(logging.ERROR)
    chosen, tried, faults = args.only or [*COUNTS, "limits"], 0, Counter[str]()
    print("| Parser | Inputs | Read | Refused | Faults |\n|---|---|---|---|---|")
    for parser in (parser for parser in COUNTS if parser in chosen):
        count = math.ceil(COUNTS[parser] * args.scale)
        tally = capped(fuzz, parser, count, args.seed, args.data, args.keep, crashed=Counter(crash=1))
        tried += (total := tally.total())
        read, refused = tally.pop("read", 0), tally.pop("refused", 0)
        print(f"| {parser} | {total:,} | {read:,} | {refused:,} | {tally.total()} |", flush=True)
        faults.update({f"{parser}: {fault}": times for fault, times in tally.items()})
    if "limits" in chosen:
        print("\n| Past a limit | Outcome | CPU s | Peak MB |\n|---|---|---|---|")
        for name in FILES:
            outcome, seconds, peak = capped(over_limit, name, crashed=("crash", math.nan, math.nan))
            print(f"| {name} | {outcome} | {seconds:.1f} | {peak:.0f} |", flush=True)
            tried += 1
            faults.update([f"{name}: {outcome}"] * (outcome != "refused"))
    print(
        f"\n{tried:,} inputs tried; {faults.total()} gave anything other than a result or a GlassloopError."
    )
    for fault, times in faults.most_common():
        print(f"  {times} × {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
