"""Retraining and search: their cost beside BayBE's, and the search's quality."""

import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import glassloop
from agent.choosing import shortlist
from agent.choosing.batch import BatchSelection
from agent.choosing.history import History
from agent.settings.model import Settings, parse_settings
from agent.space.grid import SearchSpace
from benchmarks import baybe_peer
from benchmarks.commands import SHELF
from benchmarks.store import Store, Tables
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from surrogates.model import models_of

_MEMORY_CAP_GB = 8
_SMALL_GRIDS = {"Zr,Cu,Al,Ni": 1, "Fe,Co,B,Si,Y": 2, "Mg,Ca,Zn,Cu,Ag,Gd": 4}
_RUNS = 20


def _settings(shelf: str, more: str = "") -> Settings:
    return parse_settings(f"[space]\nelements = {shelf.split(',')}\n{more}")


def _pool() -> list[str]:
    space = SearchSpace(_settings(SHELF, "min_components = 4"))
    return list(
        map(ALLOY.format, space.blends(space.sample(10_000, np.random.default_rng(0))).compositions())
    )


def _cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _in_new_process(work: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def baybe_pool() -> float:
    known = bundled.literature(ALLOY).dropna(subset="dmax_mm")
    choices = baybe_peer.fractions_of(pd.Series([*known["formula"], *_pool()])).drop_duplicates()
    campaign = baybe_peer.campaign_over(choices, 0)
    measured = choices[: len(known)].assign(ln_dmax=np.log(known["dmax_mm"].to_numpy()))
    return _cpu_seconds(lambda: (campaign.add_measurements(measured), campaign.recommend(6)))


def our_pool(folder: Path) -> float:
    """With one more result than last time. The first call in a folder also fits the literature."""
    os.environ["GLASSLOOP_CACHE"] = str(folder / "cache")
    campaign, pool = glassloop.Campaign.open(folder), _pool()
    campaign.import_table(pd.DataFrame({"formula": [pool.pop(len(campaign.results()))], "dmax_mm": [2]}))
    return _cpu_seconds(lambda: campaign.propose(6, pool))


def pools() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        campaign = glassloop.Campaign.create(folder, SHELF.split(","))
        ours = {name: _in_new_process(our_pool, campaign.folder) for name in ("first", "later")}
    return ours | {"baybe": _in_new_process(baybe_pool)}


def baybe_grid() -> str:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_CAP_GB * 10**9,) * 2)
    try:
        return f"{_cpu_seconds(lambda: baybe_peer.whole_grid(SHELF.split(','))):.0f} s to list it"
    except MemoryError:
        return f"out of memory at {_MEMORY_CAP_GB} GB"


def search_quality(shelf: str, grid: int) -> dict[str, Any]:
    """The share of the best new alloy's acquisition value that the head of each run's shortlist has."""
    space = SearchSpace(_settings(shelf, f"grid = {grid}"))
    free = np.array(list(product(range(space.total + 1), repeat=len(space.components) - 1)), np.int16)
    points = np.column_stack([free, space.total - free.sum(1)])
    everything = space.blends(points[space.legal(points)])
    judge = BatchSelection(models_of(ALLOY), _settings(shelf), History())
    acquisition = judge.acquisition(everything[:: len(everything) // 300])
    new = space.makeable(everything, judge.surrogate) & (
        everything.nearest(judge.surrogate.known_blends) > 0.501
    )
    best = acquisition.alone(everything)[new, 0].max()
    picks = (
        shortlist.Free(space, judge.surrogate, everything[:0], judge.eligible).best(
            acquisition.alone, acquisition.alone, 1, np.random.default_rng(seed)
        )[:1]
        for seed in range(_RUNS)
    )
    return {
        "size": len(everything),
        "shares": [float(np.exp(acquisition.alone(pick)[0, 0] - best)) for pick in picks],
    }


def tables(store: Store) -> Tables:
    pool = store.kept("speed-pools", pools)
    theirs = pool["baybe"]

    def against(seconds: float) -> list[str]:
        return [f"{theirs:.0f} s", f"{seconds:.1f} s: {theirs / seconds:.1f} times faster"]

    searches = {
        shelf: store.kept(f"speed-search-{shelf}", search_quality, shelf, step)
        for shelf, step in _SMALL_GRIDS.items()
    }
    return {
        "speed": [
            ["", "BayBE 0.15", "glassloop", "Target"],
            ["Retrain and pick 6 of 10,000 (CPU time)", *against(pool["later"]), "10 times faster"],
            ["The same, the first time on a computer", *against(pool["first"]), ""],
            [
                "The whole grid",
                store.kept("speed-baybe-grid", _in_new_process, baybe_grid),
                "searched without listing it",
                "",
            ],
        ],
        "search": [
            ["Elements", "Grid (at%)", "Alloys", f"Runs of {_RUNS} that reached 99%", "Worst run"],
            *(
                [
                    shelf.replace(",", "-"),
                    str(_SMALL_GRIDS[shelf]),
                    f"{found['size']:,}",
                    str(sum(share >= 0.99 for share in found["shares"])),
                    f"{min(found['shares']):.1%}",
                ]
                for shelf, found in searches.items()
            ),
        ],
    }
