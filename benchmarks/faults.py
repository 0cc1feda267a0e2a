"""Kill glassloop at random moments, and see whether a result is ever lost or doubled.

    python -m benchmarks.faults --kills 1000

Each victim is forked from this process, so this needs Linux or macOS. What it leaves is compared with
an undisturbed run of the same steps. The seed fixes the delays; where they land depends on the machine.
"""

import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

import click
from filelock import FileLock

from agent.workspace import Workspace
from benchmarks.fault_scenarios import SCENARIOS, Scenario, new_campaign
from db.checking import check_log
from db.log import Log
from db.rounds import read_decisions

Facts = Counter[tuple[str, str]]


@dataclass
class Tally:
    """`killed` counts only kills that landed before the last step was acknowledged. The rest are `late`."""

    killed: int = 0
    # Of those, how many left a journal, and so fell inside a write.
    in_a_write: int = 0
    late: int = 0
    faults: list[str] = field(default_factory=list)


def facts(log: Log) -> Facts:
    """What a log holds, in the pieces that must be there whole or not at all."""
    pieces = defaultdict(list)
    for entry in log.ledger().versions:
        pieces["results", entry.revision].append(repr(entry.values() | {"formula": None}))
    for row in log.query("SELECT * FROM replaced_compositions"):
        pieces["results", row["revision"]].append(repr(row))
    for row in log.query(
        "SELECT round, sample, formula FROM rounds "
        "LEFT JOIN proposals USING (round) LEFT JOIN samples USING (sample)"
    ):
        pieces["batch", row["round"]].append(repr(row))
    found = Counter((kind, "".join(rows)) for (kind, _), rows in pieces.items())
    found.update(("file", repr(log.raw_file(one))) for one in log.suggestions())
    found.update(("book", repr(row)) for row in log.query("SELECT * FROM book_rows"))
    found.update(("decision", repr(row["decision"] + row["sample"])) for row in read_decisions(log))
    found.update(("notice", notice.subject) for notice in log.notices())
    return found


class Trial:
    """A scenario, the states that an undisturbed run goes through, and a folder to try it in."""

    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self.scenario, self.start = scenario, folder / "start"
        self.workspace = Workspace(folder.resolve() / "опыт 试验")
        scenario.prepare(new_campaign(self.start))
        self.is_old = _format(self.start / "campaign.db") == 1
        self._reset()
        with self.workspace.log() as log:
            self.states = [facts(log)]
        for step in scenario.steps:
            step(self.workspace)
            self.states.append(self._facts())
        self.inbox = self._inbox_files()
        self.seconds = 0.0

    def run(self, kills: int, rng: random.Random) -> Tally:
        tally = Tally()
        self.interrupt(None)
        while tally.killed < kills:
            # Writing takes little of the time, so half the kills wait for the next write to begin.
            aimed = rng.random() < 0.5
            acknowledged = self.interrupt(rng.random(), aimed, rng.uniform(0, 0.002))
            if acknowledged == len(self.scenario.steps):
                tally.late += 1
            else:
                tally.killed += 1
                tally.in_a_write += self._is_writing()
            try:
                tally.faults += self.faults(acknowledged)
            except Exception as error:  # the log did not open, a lock was stuck, or the next run failed
                tally.faults.append(repr(error))
        return tally

    def interrupt(self, moment: float | None, aimed: bool = False, lag_s: float = 0) -> int:
        """Kill a run at a `moment` from 0 to 1, or never, and return how many steps it had acknowledged."""
        self._reset()
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe(duplex=False)
        victim = context.Process(target=self._work, args=(theirs,))
        victim.start()
        theirs.close()
        with ours:
            ours.recv()
            began = time.monotonic()
            victim.join(None if moment is None else moment * self.seconds)
            while aimed and victim.is_alive() and not self._is_writing():
                time.sleep(0.0003)
            time.sleep(lag_s)
            victim.kill()
            victim.join()
            if victim.exitcode not in (0, -signal.SIGKILL):
                raise RuntimeError(f"The {self.scenario.name} failed by itself.")
            stamps = []
            with suppress(EOFError):
                while True:
                    stamps.append(ours.recv())
        if len(stamps) == len(self.scenario.steps):
            self.seconds = stamps[-1] - began
        else:  # creep upwards, so that the last moments are reached when the machine slows down
            self.seconds *= 1.03
        return len(stamps)

    def _work(self, pipe: Connection) -> None:
        pipe.send(time.monotonic())
        for step in self.scenario.steps:
            step(self.workspace)
            pipe.send(time.monotonic())

    def faults(self, acknowledged: int) -> list[str]:
        """What is wrong with the folder that a victim left, before and after its steps are run again."""
        for lock in self.workspace.folder.glob(".*.lock"):
            with FileLock(lock, timeout=0):
                pass
        least, most = self.states[acknowledged], self.states[min(acknowledged + 1, len(self.states) - 1)]
        faults = _compare(self._facts(), least, most, "after the kill")
        for step in self.scenario.steps:
            step(self.workspace)
        faults += _compare(self._facts(), self.states[-1], self.states[-1], "after the next run")
        with self.workspace.log() as log:
            faults += check_log(log)
        if self._inbox_files() != self.inbox:
            faults.append("The next run left other files in the inbox.")
        backups = list(self.workspace.folder.glob("backups/*.db"))
        if self.is_old and not backups:
            faults.append("The migration left no backup.")
        for path in backups:
            faults += ["The backup is not of the old format."] * (_format(path) != 1)
            with Log.open(path) as backup:
                faults += _compare(facts(backup), self.states[0], self.states[0], "in the backup")
        return faults

    def _reset(self) -> None:
        shutil.rmtree(self.workspace.folder, ignore_errors=True)
        shutil.copytree(self.start, self.workspace.folder)

    def _facts(self) -> Facts:
        with self.workspace.log() as log:
            return facts(log)

    def _is_writing(self) -> bool:
        return (self.workspace.folder / "campaign.db-journal").exists()

    def _inbox_files(self) -> set[Path]:
        return set(self.workspace.inbox.rglob("*"))


def _format(path: Path) -> int:
    with closing(sqlite3.connect(path)) as plain:
        return plain.execute("SELECT count(*) FROM _sqlite_migrations").fetchone()[0]


def _compare(found: Facts, least: Facts, most: Facts, when: str) -> list[str]:
    return [f"Lost {when}: {kind}." for kind, _ in least - found] + [
        f"Doubled or half-written {when}: {kind}." for kind, _ in found - most
    ]


@click.command()
@click.option("--kills", default=1000, help="How many kills must land in mid-operation.")
@click.option("--seed", default=0)
@click.option("--only", type=click.Choice([one.name for one in SCENARIOS]), multiple=True)
def main(kills: int, seed: int, only: tuple[str, ...]) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # a process that is forked after OpenMP has started threads hangs
    click.echo("| Operation | Killed in mid-operation | Of those, inside a write | Came too late | Faults |")
    click.echo("|---|--:|--:|--:|--:|")
    faults = []
    for scenario in (one for one in SCENARIOS if not only or one.name in only):
        with tempfile.TemporaryDirectory() as folder:
            tally = Trial(scenario, Path(folder)).run(round(kills * scenario.share), random.Random(seed))
        click.echo(
            f"| {scenario.name} | {tally.killed} | {tally.in_a_write} | {tally.late} | {len(tally.faults)} |"
        )
        faults += [f"{scenario.name}: {fault}" for fault in tally.faults]
    click.echo(f"\nCPU time: {sum(os.times()[:4]):.0f} s")
    if faults:
        raise click.ClickException("\n".join(dict.fromkeys(faults)))


if __name__ == "__main__":
    main()
