"""Fill the places of a batch, each with a composition and its test."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from agent.choosing import shortlist
from agent.choosing.acquisition import Acquirer
from agent.choosing.plan import Plan
from agent.choosing.trials import Trials
from agent.choosing.worth import Worth
from agent.objective import Objective
from agent.settings import Settings
from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.blends import Blends
from glasschem.literature import RIBBON_MM
from surrogates.model import Surrogate

# A recast needs no new weighing out, and settles what is half known, so it is worth this much more.
_RECAST = 0.1
# The shortlist takes this many more recasts than there are places.
_SPARE_RECASTS = 20
# Each place is filled from at most this many pairs of a candidate and a test.
_CONSIDERED = 1000
# Where none adds much to the picks before it, a candidate's own worth decides: it counts for this share.
_OWN_SHARE = 0.04


def _no_tests() -> pd.DataFrame:
    return pd.DataFrame({"formula": [], "mould_mm": []})


@dataclass(frozen=True, eq=False)
class History:
    """What a campaign has done, apart from its evidence."""

    rounds: int = 0
    # Experiments that were proposed, and not cancelled.
    spent: int = 0
    # The `formula` and `mould_mm` of what is yet to be measured, and of each cast that did not fill.
    pending: pd.DataFrame = field(default_factory=_no_tests)
    unfilled: pd.DataFrame = field(default_factory=_no_tests)
    cancelled: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Batch:
    """The picks are `rows` of the `candidates`, which have their `chances` in every test."""

    candidates: Blends
    chances: np.ndarray
    rows: np.ndarray
    size_mm: np.ndarray
    p_pass: np.ndarray
    for_record: np.ndarray

    @property
    def blends(self) -> Blends:
        return self.candidates[self.rows]

    @property
    def mould_mm(self) -> np.ndarray:
        """NaN where the test is the quickest cooling."""
        return np.where(self.size_mm > RIBBON_MM, self.size_mm, np.nan)


class Chooser:
    def __init__(self, surrogate: Surrogate, settings: Settings, history: History) -> None:
        self.surrogate, self.history = surrogate, history
        self.objective = Objective.of(settings)
        self.rng = np.random.default_rng([settings.seed, history.rounds])
        self.achieved = self.objective.achieved(surrogate.evidence, surrogate.system, surrogate.wild_entries)
        best_mm = float(np.nanmax([0, *self.achieved["dmax_mm"]]))
        self.trials = Trials(
            surrogate, self.objective, np.unique(settings.moulds_mm), history.unfilled, best_mm
        )
        self.plan = Plan(
            settings.model.acquisition,
            settings.objective.budget,
            history.spent,
            self.trials.failing,
            self.objective.is_widest_rod,
        )

    @property
    def blind(self) -> bool:
        """With no literature and no results, there is nothing to prefer one composition by."""
        return self.surrogate.known.empty and not self.objective.limits

    @cached_property
    def pending(self) -> Blends:
        return self.surrogate.system.blends(self.history.pending["formula"])

    def acquirer(self, typical: Blends) -> Acquirer:
        return Acquirer(Worth(self.surrogate, self.objective, typical, self.rng), self.plan, self.achieved)

    def from_pool(self, pool: Blends, count: int) -> tuple[Batch, np.ndarray]:
        """The batch, and its rows in the pool."""
        acquirer = self.acquirer(pool[self.rng.permutation(len(pool))[:300]])
        if self.blind:
            listed = search.fill(pool.fractions, pool.nearest(self.pending), count)
        else:
            listed = search.ranked(acquirer.alone(pool))[: shortlist.SIZE + count]
        batch = self._fill(acquirer, pool[listed], np.zeros(len(listed)), count, apart=0)
        return batch, listed[batch.rows]

    def from_space(self, space: SearchSpace, count: int) -> Batch:
        """New compositions compete with those that have passed a test and could be put to a harder one."""
        acquirer, cancelled = self.acquirer(space.blends(space.sample(300, self.rng))), self.history.cancelled
        closed = self.pending.join(self.surrogate.system.blends(cancelled))
        tests, tried = self.trials.tried

        def lean(blends: Blends) -> np.ndarray:
            return self.plan.lean(space.off_middle(blends))

        def score(blends: Blends) -> np.ndarray:
            return acquirer.alone(blends) + lean(blends)[:, None]

        new = shortlist.from_space(
            space, self.surrogate, None if self.blind else score, count, closed.join(tried), self.rng
        )
        again = tried[(tests["passed_mm"] > 0).to_numpy() & self.objective.needs_rods & space.holds(tried)]
        again = again[shortlist.is_apart(again, closed, space) & self.trials.open_to(again).any(1)]
        order = search.ranked(score(again))
        again = again[search.spaced(again.fractions, order, np.full(count + _SPARE_RECASTS, space.spacing))]
        candidates = new.join(again)
        recast = np.arange(len(candidates)) >= len(new)
        if not len(candidates):
            raise space.used_up()
        return self._fill(acquirer, candidates, lean(candidates) + _RECAST * recast, count, self.plan.apart)

    def _fill(
        self, acquirer: Acquirer, candidates: Blends, lean: np.ndarray, count: int, apart: float
    ) -> Batch:
        """Each place takes the pair of a composition and a test that adds most to those before it.

        A place that explores has each candidate with its most telling test, and keeps `apart` from the other
        picks while it can. One that goes for the widest rod has each with every mould above the best.
        """
        trials, worth, count = self.trials, acquirer.worth, min(count, len(candidates))
        chances, usable = self.surrogate.pass_chances(candidates, trials.sizes_mm), trials.open_to(candidates)
        telling = np.arange(len(trials.sizes_mm)) == trials.choose(chances, usable)[:, None]
        bold = usable & trials.prizes & (chances > 0.01) if self.objective.is_widest_rod else telling
        own = _OWN_SHARE * (acquirer.alone(candidates)[:, : len(worth.trade_offs)] + lean[:, None])
        pending = worth.rows(self.pending, self.history.pending["mould_mm"].fillna(RIBBON_MM).to_numpy(float))
        free, distant = np.ones((2, len(candidates)), bool)
        picks, exploring = [], count - self.plan.for_record(count)
        for place in range(count):
            for_record = place >= exploring and bold[free].any()
            allowed = distant if distant.any() and not for_record else free
            pairs = np.argwhere((bold if for_record else telling) & allowed[:, None])
            # A blind shortlist is already in the order that spreads it best.
            rows, tests = (pairs[:1] if self.blind else pairs[:: 1 + len(pairs) // _CONSIDERED]).T
            X = worth.rows(candidates[rows], trials.sizes_mm[tests], lean[rows])
            added = acquirer.jointly(X, pending, place, for_record)
            best = np.argmax(added + own[rows, place % own.shape[1]])
            picks.append((rows[best], tests[best], for_record))
            pending, free[rows[best]] = torch.cat([pending, X[best, None]]), False
            distant &= free & (candidates.distances(candidates[[rows[best]]])[:, 0] >= apart)
        rows, tests, record = np.array(picks).T
        return Batch(candidates, chances, rows, trials.sizes_mm[tests], chances[rows, tests], record > 0)
