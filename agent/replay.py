"""A campaign played on results that are known already, with the models and the choice of a real one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from agent import moulds
from agent.acquisition import DEFAULT_POLICY, Policy
from agent.choosing import Chooser
from agent.evidence import FINDINGS, TEMPERATURES
from agent.objective import Aim, Objective, with_derived
from agent.replay_protocol import BATCH, Family, best_tenth, draw_pool, needed, play, random_cost
from glasschem.blends import Blends
from surrogates.cache import cached_fit
from surrogates.fitting import DEFAULT_DESIGN, Design, LiteratureModel
from surrogates.latent import Latent
from surrogates.model import Surrogate
from surrogates.prior import Points, Tabulated
from surrogates.quantities import PROPERTIES

# Gives the findings of experiments on these rows of the pool, from the models as they stand.
Lab = Callable[[Surrogate, pd.DataFrame, Blends], pd.DataFrame]


def published(_: Surrogate, rows: pd.DataFrame, __: Blends) -> pd.DataFrame:
    """Each experiment reveals the published values."""
    dmax_mm = rows.reindex(columns=["dmax_mm"])["dmax_mm"]
    return rows.reindex(columns=TEMPERATURES).assign(glass=1, dmax_low_mm=dmax_mm, dmax_high_mm=dmax_mm)


@dataclass(frozen=True)
class SingleCasts:
    """Each experiment is one rod, which is amorphous if it is no wider than the published Dmax."""

    moulds_mm: Sequence[float]

    def __call__(self, surrogate: Surrogate, rows: pd.DataFrame, blends: Blends) -> pd.DataFrame:
        widths_mm = np.unique(self.moulds_mm)
        telling = moulds.most_telling(
            surrogate.pass_chances(blends, widths_mm), widths_mm, np.zeros(len(rows))
        )
        rod_mm = pd.Series(telling, rows.index).fillna(widths_mm[0])
        passed = rows["dmax_mm"] >= rod_mm
        return pd.DataFrame(
            {
                "glass": passed.where(passed) * 1.0,
                "dmax_low_mm": rod_mm.where(passed),
                "dmax_high_mm": rod_mm.mask(passed),
            }
        )


@dataclass(frozen=True, eq=False)
class Draw:
    """One replay: a family, and the number that seeds its pool. With no `lab`, nothing is ever learnt."""

    family: Family
    number: int
    aim: Aim
    design: Design = DEFAULT_DESIGN
    policy: Policy = DEFAULT_POLICY
    lab: Lab | None = published

    @property
    def objective(self) -> Objective:
        return Objective((self.aim,))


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


def replay(draw: Draw, literature: LiteratureModel | None = None) -> Replayed:
    """Choose from the pool, learn the results and choose again, until half of its best tenth is found."""
    family, objective, system = draw.family, draw.objective, draw.family.system
    literature = literature or fit_without_family(draw)
    pool = draw_pool(family, draw.number)
    blends = system.blends(pool["formula"])
    merit = draw.aim.merit(with_derived(pool)[draw.aim.name].to_numpy())
    evidence = pd.DataFrame(columns=["entry", "sample", "formula"]).assign(**dict.fromkeys(FINDINGS, np.nan))

    def choose(made: list[int]) -> np.ndarray:
        nonlocal evidence
        surrogate = Surrogate(system, literature, evidence)
        rng = np.random.default_rng([draw.number, len(made)])
        chooser = Chooser(
            surrogate, objective, draw.policy, objective.achieved(evidence, system), blends[:0], rng
        )
        left = np.setdiff1d(np.arange(len(pool)), made)
        picks = left[chooser.from_pool(blends[left], BATCH)]
        if draw.lab:
            rows = pool.iloc[picks]
            found = draw.lab(surrogate, rows, blends[picks]).reindex(columns=FINDINGS).astype(float)
            evidence = pd.concat([evidence, found.assign(entry=picks, sample=picks, formula=rows["formula"])])
        return picks

    return outcome(family.name, draw.number, merit, play(merit, choose))


def fit_without_family(draw: Draw) -> LiteratureModel:
    """The models that the aim needs, fitted to the literature that lacks the family."""
    family = draw.family
    latents = [draw.objective.screen, *PROPERTIES[draw.aim.name].latents]
    return tabulated(cached_fit(family.others, family.system, draw.design, only=latents), family)


def tabulated(model: LiteratureModel, family: Family) -> LiteratureModel:
    """The same models, for the family's members alone, and far quicker to ask."""
    points = Points(family.system.blends(family.members["formula"]))
    latents = {
        name: Latent(Tabulated.of(each.prior, points), each.term) for name, each in model.latents.items()
    }
    return replace(model, latents=latents)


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
