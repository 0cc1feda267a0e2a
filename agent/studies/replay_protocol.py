"""The rules of a replay, the same for every method that is compared: pools, draws and the score."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import nhypergeom

from agent.objective import with_derived
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem

BATCH = 3
POOL_SHARE, LARGEST_POOL = 0.8, 400
# With fewer members than this, a family's best tenth is a single result.
LEAST_MEMBERS = 13


@dataclass(frozen=True, eq=False)
class Family:
    """`members` are led by the family's components, and none of the `others` contains them all."""

    name: str
    system: MaterialSystem
    members: pd.DataFrame
    others: pd.DataFrame


def split_family(
    name: str, system: MaterialSystem, measured: str, table: pd.DataFrame, literature: pd.DataFrame
) -> Family:
    """A family such as Zr or SiO2-B2O3: its `measured` rows of the table, and the literature without it."""
    components = [system.component(part) for part in name.split("-")]
    table = table[with_derived(table, system)[measured].notna()]
    table = table[system.blends(table["formula"]).over(components).all(1)]
    members = table[
        np.array([each == set(components) for each in _leaders(table, system, len(components))], bool)
    ]
    if len(members) < LEAST_MEMBERS:
        raise GlassloopError(
            f"{len(members)} {system.plural} led by {name} have a measured {system.schema[measured].label}; "
            f"a replay needs {LEAST_MEMBERS}."
        )
    has_all = system.blends(literature["formula"]).over(components).all(1)
    return Family("-".join(components), system, members.reset_index(drop=True), literature[~has_all])


def families_in(table: pd.DataFrame, system: MaterialSystem, measured: str) -> list[str]:
    """The families that have enough `measured` rows in a table, the largest first."""
    rows = table[with_derived(table, system)[measured].notna()]
    size = len(system.families[0].split("-"))
    counts = Counter(
        "-".join(sorted(leaders)) for leaders in _leaders(rows, system, size) if len(leaders) == size
    )
    return [name for name, count in counts.most_common() if count >= LEAST_MEMBERS]


def _leaders(table: pd.DataFrame, system: MaterialSystem, count: int) -> list[set[str]]:
    """Each row's most abundant components. Where two tie, the first in the alphabet leads."""
    return [set(system.parse(text).components[:count]) for text in table["formula"]]


def draw_pool(family: Family, draw: int) -> pd.DataFrame:
    """A random 80% of a family, or a few hundred of a large one, in random order."""
    rng = np.random.default_rng([draw, zlib.crc32(family.name.encode())])
    rows = rng.permutation(len(family.members))[: min(round(POOL_SHARE * len(family.members)), LARGEST_POOL)]
    return family.members.iloc[rows].reset_index(drop=True)


def best_tenth(merit: np.ndarray) -> np.ndarray:
    """Which rows are in the best tenth, rounded up, with ties included."""
    return merit >= np.sort(merit)[-math.ceil(len(merit) / 10)]


def needed(merit: np.ndarray) -> int:
    """How many of the best tenth must be found: half, rounded up."""
    return math.ceil(best_tenth(merit).sum() / 2)


def random_cost(merit: np.ndarray) -> float:
    """The expected number made by random choice, from the negative hypergeometric distribution."""
    return float(needed(merit) * (len(merit) + 1) / (best_tenth(merit).sum() + 1))


def random_best(size: int, made: int) -> int:
    """The median rank, from 0, of the best among `made` random picks from a pool of this size."""
    return int(nhypergeom.median(size, size - made, 1))


def play(merit: np.ndarray, choose: Callable[[list[int]], Iterable[int]]) -> list[int]:
    """The rows made, in order, until enough are found. `choose` gives a batch from the rows made so far."""
    best, wanted, made = best_tenth(merit), needed(merit), list[int]()
    while True:
        for row in choose(made):
            made.append(int(row))
            if best[made].sum() >= wanted:
                return made
