"""A campaign played on results that are known already, with the models and the choice of a real one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from agent.choosing.batch import BatchSelection
from agent.choosing.history import History
from agent.evidence import evidence_of_tests
from agent.objective import Aim, Objective, with_derived
from agent.settings.model import Settings
from agent.studies.replay_protocol import BATCH, Family, best_tenth, draw_pool, needed, play, random_cost
from agent.studies.simulated_lab import outcomes
from agent.training import design_of
from glasschem.evidence import NO_EVIDENCE, as_evidence
from glasschem.lab_tests import LabTest
from glasschem.schema.schema import Schema
from surrogates.model import Surrogate, models_of
from surrogates.quantities import FORMING, quantities_of

# Gives the evidence from the rows of the pool that were made, each with the test that was proposed.
Lab = Callable[[pd.DataFrame, Schema], pd.DataFrame]


def published(made: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Each experiment reveals the published values."""
    return as_evidence(made.assign(sample=made.index, glass=1), schema)


def single_casts(made: pd.DataFrame, _: Schema) -> pd.DataFrame:
    """Each experiment is one test, whose outcome follows from the published Dmax."""
    return evidence_of_tests(outcomes(made, made["dmax_mm"].to_numpy()))


@dataclass(frozen=True, eq=False)
class Draw:
    """One replay: a family, and settings with one aim, whose seed draws the pool."""

    family: Family
    settings: Settings
    lab: Lab = published

    @property
    def aim(self) -> Aim:
        return Objective.of(self.settings).aims[0]


@dataclass(frozen=True)
class Replayed:
    family: str
    draw: int
    pool: int
    # The size of the pool's best tenth, and how many of those had to be found.
    best: int
    needed: int
    # How many had been made as each was found. The last is the score.
    found_at: list[int]
    made: int
    made_at_random: float


def replay(draw: Draw) -> Replayed:
    """Choose from the pool, learn the results and choose again, until half of its best tenth is found."""
    family, settings, system = draw.family, draw.settings, draw.family.system
    only = [FORMING, *quantities_of(draw.aim.name, system.schema)]
    literature = models_of(system, family.others, design=design_of(settings), only=only).literature
    pool = draw_pool(family, settings.seed)
    blends, tests = system.blends(pool["formula"]), list[LabTest]()
    merit = draw.aim.merit(with_derived(pool, system)[draw.aim.name].to_numpy())

    def choose(made: list[int]) -> np.ndarray:
        results = pool.loc[made].join(pd.DataFrame([test.columns for test in tests], made))
        surrogate = Surrogate(system, literature, draw.lab(results, system.schema) if made else NO_EVIDENCE)
        left = np.setdiff1d(pool.index, made)
        batch, rows = BatchSelection(surrogate, settings, History(len(made) // BATCH, len(made))).from_pool(
            blends[left], BATCH
        )
        tests.extend(batch.tests)
        return left[rows]

    return outcome(family.name, settings.seed, merit, play(merit, choose))


def outcome(family: str, draw: int, merit: np.ndarray, made: list[int]) -> Replayed:
    """Score the rows that any method made from a pool."""
    best = best_tenth(merit)
    found_at = (np.flatnonzero(best[made]) + 1).tolist()
    return Replayed(
        family, draw, len(merit), int(best.sum()), needed(merit), found_at, len(made), random_cost(merit)
    )


def summary(replays: Sequence[Replayed]) -> pd.DataFrame:
    """A row for each family, then their `Sum`: the mean made, its spread over draws, and random choice's."""
    table = pd.DataFrame(replays)
    sums = (
        table.groupby("draw", as_index=False)[["pool", "made", "made_at_random"]].sum().assign(family="Sum")
    )
    groups = pd.concat([table, sums]).groupby("family", sort=False, as_index=False)
    return groups.agg(
        pool=("pool", "max"),
        made=("made", "mean"),
        sd=("made", "std"),
        made_at_random=("made_at_random", "mean"),
    )
