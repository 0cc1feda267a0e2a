"""Retraining and search: their cost beside BayBE's, and how near the search comes to the best."""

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
from agent.acquisition import DEFAULT_POLICY
from agent.choosing.batch import Chooser
from agent.objective import Aim, Objective
from agent.settings import parse_settings
from agent.space.grid import SearchSpace
from benchmarks import baybe_peer
from benchmarks.commands import SHELF, shown, timed
from benchmarks.store import Store, Tables
from glasschem.systems import ALLOY
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.model import chunks, literature_model
from surrogates.features.points import Points

_MEMORY_CAP_GB = 8
_SMALL_GRIDS = {"Zr,Cu,Al,Ni": 1, "Fe,Co,B,Si,Y": 2, "Mg,Ca,Zn,Cu,Ag,Gd": 4}
_RUNS = 20


def _space(shelf: str, settings: str = "") -> SearchSpace:
    return SearchSpace(parse_settings(f"[space]\nelements = {shelf.split(',')}\n{settings}"))


def _pool() -> list[str]:
    space = _space(SHELF, "min_components = 4")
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
    known = ALLOY.literature().dropna(subset="dmax_mm")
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


def our_grid() -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as temporary:
        folder, cache = Path(temporary, "campaign"), Path(temporary, "cache")
        timed("init", folder, "--elements", SHELF)
        first = timed("-C", folder, "propose", "-n", 6, cache=cache)
        glassloop.Campaign.open(folder).import_table(pd.DataFrame({"sample": ["R1-01"], "dmax_mm": [">3"]}))
        return {"first": first, "later": timed("-C", folder, "propose", "-n", 6, cache=cache)}


def _chooser(seed: int) -> Chooser:
    surrogate, rng = literature_model(ALLOY), np.random.default_rng(seed)
    objective = Objective((Aim("dmax_mm"),))
    return Chooser(
        surrogate, objective, DEFAULT_POLICY, pd.DataFrame({"dmax_mm": []}), surrogate.lab_blends, rng
    )


def search_quality(shelf: str, grid: int) -> dict[str, Any]:
    """The share of the best new alloy's acquisition value that each run's first pick has."""
    space, judge = _space(shelf, f"grid = {grid}"), _chooser(0)
    free = np.array(list(product(range(space.total + 1), repeat=len(space.components) - 1)), np.int16)
    points = np.column_stack([free, space.total - free.sum(1)])
    everything = space.blends(points[space.legal(points)])
    scorer = judge.scorer(everything[:: len(everything) // 1000])
    scores = judge.scores(scorer, everything)[:, 0]
    top = np.argsort(-scores)[:2000]
    best = scores[top][everything[top].distances(judge.surrogate.known_blends).min(1) > 0.501].max()
    picks = (_chooser(seed).from_space(space, 1, 2, everything[:0], everything[:0]) for seed in range(_RUNS))
    return {
        "size": len(everything),
        "shares": [float(np.exp(judge.scores(scorer, pick)[0, 0] - best)) for pick in picks],
    }


def rates() -> dict[str, float]:
    chooser, space = _chooser(0), _space(SHELF)
    blends = space.blends(space.sample(20_000, chooser.rng))
    scorer = chooser.scorer(blends[:500])
    steps: dict[str, Callable[[], object]] = {
        "Featurised": lambda: [Points(part).features(*DEFAULT_FEATURES) for part in chunks(blends)],
        "Featurised and screened": lambda: [
            chooser.surrogate.chance("bulk", Points(part)) for part in chunks(blends)
        ],
        "Featurised, screened and scored": lambda: chooser.scores(scorer, blends),
    }
    return {name: len(blends) / _cpu_seconds(step) for name, step in steps.items()}


def tables(store: Store) -> Tables:
    pool, grid = store.kept("speed-pools", pools), store.kept("speed-grid", our_grid)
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
            ["The same, the first time, fitting the literature", *against(pool["first"]), ""],
            [
                "`propose -n 6` on the grid, the first time",
                store.kept("speed-baybe-grid", _in_new_process, baybe_grid),
                shown(grid["first"]),
                "90 s, 2 GB",
            ],
            ["`propose -n 6` on the grid, after a new result", "", shown(grid["later"]), "15 s, 2 GB"],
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
        "rates": [
            ["", "Alloys a CPU second"],
            *([name, f"{round(rate, -2):,.0f}"] for name, rate in store.kept("speed-rates", rates).items()),
        ],
    }
