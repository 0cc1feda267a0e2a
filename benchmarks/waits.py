"""Where people wait: commands and a running app, beside the released commit. Linux only.

Each time is the CPU time of the process and its children. The lab's results are synthetic.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

from benchmarks import released
from benchmarks.commands import timed
from benchmarks.store import Store, Tables

_SHELVES = {
    "alloys": ("--elements", "Ti,Zr,Cu,Ni,Pd,Sn,Si,Nb", "Ti40Zr10Cu36Pd14"),
    "oxides": ("--oxides", "SiO2,B2O3,Al2O3,Na2O,K2O,CaO,MgO,ZnO", "70SiO2-15Na2O-10CaO-5B2O3"),
}
_FORTY = (
    "SiO2 B2O3 P2O5 GeO2 TeO2 Al2O3 Ga2O3 Li2O Na2O K2O Rb2O Cs2O MgO CaO SrO BaO ZnO CdO PbO "
    "Bi2O3 TiO2 ZrO2 "
    "HfO2 Nb2O5 Ta2O5 WO3 MoO3 V2O5 Y2O3 La2O3 CeO2 Nd2O3 Gd2O3 Er2O3 Yb2O3 Fe2O3 MnO CuO SnO2 Sb2O3"
)
_TURNS = 3
# An app that uses less CPU time than this in half a second is idle.
_IDLE_SECONDS = 0.1
# For each wait, or each start of its name: the share of the released commit's that is aimed at.
_TARGETS = {
    "`": 0.85,
    "Start": 0.35,
    "A batch": 0.25,
    "Oxides: striking": 0.1,
    "Oxides: adding": 0.1,
    "Peak": 0.6,
}
Waits = dict[str, float]


def book(kind: str, count: int, seed: int) -> pd.DataFrame:
    """Results around the shelf's known glass."""
    rng, (_, shelf, _) = np.random.default_rng(seed), _SHELVES[kind]
    shares = [40, 10, 32, 5, 9, 2, 1, 1] if kind == "alloys" else [64, 6, 4, 11, 3, 7, 3, 2]
    amounts = pd.DataFrame(100 * rng.dirichlet(shares, count), columns=shelf.split(","))
    if kind == "oxides":
        return amounts.assign(structure="glass", tg_k=870 - 4.5 * amounts["Na2O"] + rng.normal(0, 5, count))
    passed = rng.random(count) < amounts["Cu"] / 60
    return amounts.assign(
        diameter_mm=rng.choice([2, 3, 5], count), structure=np.where(passed, "amorphous", "crystalline")
    )


@dataclass(frozen=True)
class Trial:
    """One commit's campaign, with a cache of its own."""

    tree: Path | None
    folder: Path

    def __call__(self, *arguments: object) -> float:
        named = [] if arguments[0] == "init" else ["-C", self.folder / "campaign"]
        return timed(*named, *arguments, cache=self.folder / "cache", tree=self.tree)["cpu"]

    def start(self, kind: str, results: int) -> None:
        self("init", self.folder / "campaign", *_SHELVES[kind][:2])
        self.record(kind, results, 0)

    def record(self, kind: str, count: int, seed: int) -> None:
        book(kind, count, seed).to_csv(path := self.folder / f"book-{seed}.csv", index=False)
        self("import", path, "--confirm")

    @contextmanager
    def served(self) -> Iterator["App"]:
        command = [
            sys.executable,
            "-m",
            "glassloop",
            "-C",
            str(self.folder / "campaign"),
            "serve",
            "--port",
            "0",
        ]
        environment = os.environ | {"GLASSLOOP_CACHE": str(self.folder / "cache"), "PYTHONUNBUFFERED": "1"}
        environment |= {"PYTHONPATH": str(self.tree)} if self.tree else {}  # for its children
        with psutil.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment, cwd=self.tree
        ) as process:
            try:
                address = next(filter(None, (re.search(r"http\S+", line) for line in process.stdout)))[0]
                options = {"headers": {"Origin": address}, "timeout": 600, "trust_env": False}
                with httpx.Client(base_url=address, **options) as client:  # type: ignore[arg-type]
                    yield App(process, client)
            finally:
                process.terminate()


@dataclass(frozen=True)
class App:
    process: psutil.Process
    client: httpx.Client

    def cpu(self, work: Callable[[], object]) -> float:
        def total() -> float:
            seconds = 0.0
            for each in (self.process, *self.process.children(True)):
                with suppress(psutil.Error):
                    seconds += sum(each.cpu_times()[:4])
            return seconds

        # What the app does as it starts, such as loading the process for rounds, is no part of this wait.
        earlier = -np.inf
        while (before := total()) > earlier + _IDLE_SECONDS:
            earlier = before
            time.sleep(0.5)
        work()
        return total() - before

    def get(self, path: str, **query: str) -> None:
        self.client.get(path, params=query).raise_for_status()

    def post(self, path: str, then: str, **options: object) -> None:
        """And wait until the address `then` says that the work has ended."""
        assert self.client.post(path, **options).is_redirect  # type: ignore[arg-type]
        while self.client.get(then).json()["running"]:
            time.sleep(0.25)

    def round(self) -> None:
        self.post("/round", "/round")
        assert "6 of 6 still open" in self.client.get("/batch").text

    @property
    def peak_gb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text(encoding="ascii")
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1e6


def commands(trial: Trial, kind: str, results: int) -> Waits:
    trial.start(kind, results)
    shutil.rmtree(trial.folder / "cache", ignore_errors=True)  # the import may have begun on the literature
    waits = {f"`propose`, the first time, {kind}": trial("propose")}
    trial.record(kind, 1, 1)
    waits[f"`propose`, later, {kind}"] = trial("propose")
    return waits | {f"`predict`, {kind}": trial("predict", _SHELVES[kind][2])}


def alloys(trial: Trial, results: int) -> Waits:
    waits = commands(trial, "alloys", results)
    with trial.served() as app:
        for number in (2, 3):
            app.client.post("/batch/cancel", params={"round": number}, data={"who": "A benchmark"})
            trial.record("alloys", 1, number)
            waits["Start a round, to the batch on the page"] = app.cpu(app.round)
    return waits | {"A batch of 100 alloys": trial("propose", "-n", 100)}


def oxides(trial: Trial, results: int) -> Waits:
    waits, glass = commands(trial, "oxides", results), _SHELVES["oxides"][2]
    struck = {"formula": "75SiO2-25Na2O", "property": "tg_k", "who": "A benchmark", "why": "To time it."}
    source = {"file": ("paper.csv", book("oxides", 20, 9).to_csv(index=False))}
    with trial.served() as app:
        predict = partial(app.get, "/predict/part", formula=glass)
        predict()

        def change(path: str, then: str, **options: object) -> None:
            app.post(path, then, **options)
            predict()

        pages: dict[str, Callable[[], object]] = {
            "Explain": partial(app.get, "/explain/part", formula=glass),
            "Maps": partial(app.get, "/maps/part", left="SiO2", right="Na2O", top="CaO"),
            "look-up": partial(app.get, "/literature", q=glass),
            "misprints": partial(app.get, "/literature/misprints"),
            "striking a value, then a prediction": partial(change, "/literature/rule", "/round", data=struck),
        }
        for name, work in pages.items():
            waits["Peak memory of the oxide app (GB)"] = app.peak_gb
            waits[f"Oxides: {name}"] = app.cpu(work)
        adding = partial(change, "/literature/add", "/literature/adding", files=source)
        waits["Oxides: adding a source, then a prediction"] = app.cpu(adding)
        waits["Peak memory after those changes (GB)"] = app.peak_gb
    settings = f"[space]\noxides = {json.dumps(_FORTY.split())}\ngrid = 0.1\n"
    (trial.folder / "campaign" / "campaign.toml").write_text(settings, encoding="utf-8")
    return waits | {"A batch from 40 oxides on a grid of 0.1": trial("propose")}


def measured(tree: Path | None, results: int) -> Waits:
    waits: Waits = {}
    for work in (alloys, oxides):
        with tempfile.TemporaryDirectory() as folder:
            waits |= work(Trial(tree, Path(folder)), results)
    return waits


def tables(store: Store) -> Tables:
    trees = {"released": released.unpack(store.folder, released.LATEST), "today": None}
    medians = {}
    for results, turns in ((60, _TURNS), (600, 1)):
        runs = [
            {
                name: store.kept(f"waits-{name}-{results}-{turn}", measured, tree, results)
                for name, tree in trees.items()
            }
            for turn in range(turns)
        ]
        medians[results] = {name: pd.DataFrame([run[name] for run in runs]).median() for name in trees}
    rows = [["CPU seconds", "Released", "glassloop", "Share", "Share with 600 results", "Target"]]
    for wait, before in medians[60]["released"].items():
        shares = (each["today"][wait] / each["released"][wait] for each in medians.values())
        target = next((share for start, share in _TARGETS.items() if str(wait).startswith(start)), 0.4)
        rows.append(
            [
                str(wait),
                f"{before:.1f}",
                f"{medians[60]['today'][wait]:.1f}",
                *(f"{one:.2f}" for one in shares),
                f"{target:g}",
            ]
        )
    return {"waits": rows}
