"""A replay with every glass of one oxide hidden: the melts until one is in a window of three properties."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from agent.studies.replay_protocol import BATCH
from benchmarks import baybe_peer
from benchmarks.store import Store, Tables
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from glassloop import Campaign

FAMILIES = {
    "Bi2O3": ("tg_k", "cte_ppm_k", "density_g_cm3"),
    "La2O3": ("refractive_index", "abbe_number", "density_g_cm3"),
    "TeO2": ("tg_k", "refractive_index", "density_g_cm3"),
}
_POOL, _INSIDE, _LEAST_FRACTION, _DRAWS, _MOST_MELTS = 500, 5, 0.05, 10, 150


@dataclass(frozen=True, eq=False)
class Task:
    pool: pd.DataFrame
    # By property: the least and the most.
    window: dict[str, list[float]]

    @classmethod
    def drawn(cls, oxide: str, draw: int) -> "Task":
        """The window is centred on a random glass of the pool, and is just wide enough to hold five."""
        names, table = list(FAMILIES[oxide]), bundled.literature(OXIDE)
        table = table.dropna(subset=names)
        members = table[OXIDE.blends(table["formula"]).over([oxide])[:, 0] >= _LEAST_FRACTION]
        pool = members.sample(min(_POOL, len(members)), random_state=draw)[["formula", *names]]
        values = pool[names].to_numpy()
        centre, spread = values[np.random.default_rng(draw).integers(len(pool))], values.std(0)
        reach = spread * (np.sort((np.abs(values - centre) / spread).max(1))[_INSIDE - 1] + 1e-6)
        window = np.column_stack([centre - reach, centre + reach]).tolist()
        return cls(pool.reset_index(drop=True), dict(zip(names, window, strict=True)))

    @property
    def inside(self) -> np.ndarray:
        return np.all([self.pool[name].between(*sides) for name, sides in self.window.items()], axis=0)

    @property
    def at_random(self) -> float:
        return (len(self.pool) + 1) / (self.inside.sum() + 1)

    def melts(self, choose: Callable[[list[int]], Iterable[int]]) -> int:
        """Whole batches count. `choose` gives the next from the last."""
        batch: list[int] = []
        for made in range(BATCH, _MOST_MELTS, BATCH):
            if self.inside[batch := list(choose(batch))].any():
                return made
        return _MOST_MELTS


def ours(oxide: str) -> list[int]:
    table = bundled.literature(OXIDE)
    hidden = OXIDE.blends(table["formula"]).over([oxide])[:, 0] > 0
    with tempfile.TemporaryDirectory() as folder:
        start = Campaign.create(Path(folder, "start"), oxides=["SiO2", oxide], literature=table[~hidden])
        copies = (shutil.copytree(start.folder, Path(folder, str(draw))) for draw in range(_DRAWS))
        return [_replay(Campaign.open(copy), oxide, Task.drawn(oxide, n)) for n, copy in enumerate(copies)]


def _replay(campaign: Campaign, oxide: str, task: Task) -> int:
    limits = "".join(
        f"{name} = {{ min = {low}, max = {high} }}\n" for name, (low, high) in task.window.items()
    )
    (campaign.folder / "campaign.toml").write_text(
        f"[space]\noxides = {json.dumps(['SiO2', oxide])}\n[objective]\nany_glass = true\n[limits]\n{limits}"
    )
    left = task.pool.reset_index().set_index("formula")

    def choose(_: list[int]) -> list[int]:
        batch = campaign.propose(BATCH, list(left.index))[["sample", "formula"]].join(left, on="formula")
        left.drop(batch["formula"], inplace=True)
        rows = batch.pop("index").tolist()
        campaign.import_table(batch.assign(structure="glass"), confirm=True)
        return rows

    return task.melts(choose)


def baybe(oxide: str, draw: int) -> int:
    task = Task.drawn(oxide, draw)
    choices = baybe_peer.fractions_of(task.pool["formula"], OXIDE)
    campaign = baybe_peer.campaign_over(choices, draw, task.window)

    def choose(last: list[int]) -> list[int]:
        if last:
            campaign.add_measurements(choices.join(task.pool[list(task.window)]).iloc[last])
        return list(campaign.recommend(BATCH).index)

    return task.melts(choose)


def tables(store: Store) -> Tables:
    rows, means = [["Hidden", "Window in", "At random", "BayBE 0.15", "glassloop", "Share of random"]], []
    for oxide, names in FAMILIES.items():
        random = np.mean([Task.drawn(oxide, draw).at_random for draw in range(_DRAWS)])
        peer = [store.kept(f"window-baybe-{oxide}-{draw}", baybe, oxide, draw) for draw in range(_DRAWS)]
        means.append([random, np.mean(peer), np.mean(store.kept(f"window-{oxide}", ours, oxide))])
        labels = ", ".join(OXIDE.schema[name].label for name in names)
        rows.append([oxide, labels, *(f"{each:.1f}" for each in means[-1]), f"{means[-1][2] / random:.2f}"])
    return {"windows": rows}
