"""How many alloys must be made: glassloop, BayBE and the paper's recipe, on the same pools."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import pandas as pd

from agent.settings.model import parse_settings
from agent.studies.replay import Draw, Lab, Replayed, outcome, published, replay, single_casts, summary
from agent.studies.replay_protocol import BATCH, Family, draw_pool, play, split_family
from benchmarks import baybe_peer
from benchmarks.store import Store, Tables
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from papers.zhou.recipe import fit_gp
from surrogates.features.points import Points

DRAWS = range(10)


def draw_of(family: Family, number: int, lab: Lab = published, settings: str = "") -> Draw:
    """With the default settings, but for those given. A pool waives the shelf."""
    return Draw(family, parse_settings(f'seed = {number}\n[space]\nelements = ["Zr", "Cu"]\n{settings}'), lab)


def families() -> list[Family]:
    literature = bundled.literature(ALLOY, 0)
    return [split_family(name, ALLOY, "dmax_mm", literature, literature) for name in ALLOY.families]


def paper(family: Family, draw: int) -> list[int]:
    """The paper's GP on its eight descriptors: greedy, and refitted each round."""
    pool, known = draw_pool(family, draw), family.others.dropna(subset="dmax_mm")
    both = pd.concat([pool, known])
    inputs = Points(ALLOY.blends(both["formula"])).features("zhou")
    ln_dmax = np.log(both["dmax_mm"].to_numpy())

    def choose(made: list[int]) -> np.ndarray:
        seen, left = [*made, *range(len(pool), len(both))], np.setdiff1d(np.arange(len(pool)), made)
        return left[np.argsort(-fit_gp(inputs[seen], ln_dmax[seen]).mean(inputs[left]))[:BATCH]]

    return play(ln_dmax[: len(pool)], choose)


def baybe(family: Family, draw: int) -> list[int]:
    return baybe_peer.replay(draw_pool(family, draw), draw)


def tables(store: Store) -> Tables:
    labs = {"**glassloop**": published, "glassloop, told only pass or fail": single_casts}
    peers: dict[str, Callable[[Family, int], list[int]]] = {
        "BayBE 0.15: defaults, fractions, no literature": baybe,
        "The paper's GP: greedy, retrained each round": paper,
    }
    replays: dict[str, list[Replayed]] = {name: [] for name in (*peers, *labs)}
    for family in families():
        for number in DRAWS:
            merit = draw_pool(family, number)["dmax_mm"].to_numpy()
            for name, peer in peers.items():
                made = store.kept(f"replay-{peer.__name__}-{family.name}-{number}", peer, family, number)
                replays[name].append(outcome(family.name, number, merit, made))
            for index, (name, lab) in enumerate(labs.items()):
                draw = draw_of(family, number, lab)
                ours = store.kept(
                    f"replay-ours{index}-{family.name}-{number}", lambda each: asdict(replay(each)), draw
                )
                replays[name].append(Replayed(**ours))

    summaries = {name: summary(each) for name, each in replays.items()}
    first = next(iter(summaries.values()))
    rows = [["Random choice, expected", *first["made_at_random"].map("{:.1f}".format), ""]]
    rows += [
        [name, *each["made"].map("{:.1f}".format), f"{each['sd'].iloc[-1]:.1f}"]
        for name, each in summaries.items()
    ]
    return {"replay": [["", *first["family"], "SD of the sum"], *rows]}
