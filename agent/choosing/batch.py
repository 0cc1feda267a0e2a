"""Fill the places of a batch, each with a composition and its test."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from agent.choosing import shortlist
from agent.choosing.acquisition import BatchAcquisition
from agent.choosing.condition_search import ConditionSearch
from agent.choosing.plan import Plan
from agent.choosing.test_selection import TestSelection
from agent.choosing.utility import Utility
from agent.objective import Objective
from agent.settings import Settings
from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.blends import Blends
from glasschem.schema.items import RIBBON_MM
from surrogates.features.points import Points
from surrogates.model import Surrogate
from surrogates.quantities import FORMING, quantities_of

# A recast needs no new weighing out, and settles what is half known, so it is worth this much more.
_RECAST = 0.1
# The shortlist takes this many more recasts than there are places.
_SPARE_RECASTS = 20
# Each place is filled from at most this many pairs of a candidate and a test.
_CONSIDERED = 1000
# Where none adds much to the picks before it, a candidate's own worth decides: it counts for this share.
_OWN_SHARE = 0.04
# While an aim or a limit has no data, the picks keep this far apart, in percent.
_SPREAD = 12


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
    """The `picks` are among the `candidates`, which have their `chances` in every test."""

    candidates: Points
    chances: np.ndarray
    picks: Points
    size_mm: np.ndarray
    p_pass: np.ndarray
    for_record: np.ndarray

    @property
    def blends(self) -> Blends:
        return self.picks.blends

    @property
    def mould_mm(self) -> np.ndarray:
        """NaN where the test is the quickest cooling."""
        return np.where(self.size_mm > RIBBON_MM, self.size_mm, np.nan)


class BatchSelection:
    def __init__(self, surrogate: Surrogate, settings: Settings, history: History) -> None:
        self.surrogate, self.history = surrogate, history
        self.wish, schema = Objective.of(settings), surrogate.system.schema
        # What can be chosen by: an aim or a limit that has no data yet is `unknown`.
        self.objective = self.wish.as_modelled(surrogate.unknown, surrogate.logged)
        self.unknown = [name for name in self.wish.names if name in surrogate.unknown]
        self.rng = np.random.default_rng([settings.seed, history.rounds])
        self.achieved = self.wish.achieved(surrogate.evidence, surrogate.outliers)
        best_mm = float(np.nanmax([0, *self.achieved["dmax_mm"]]))
        # To set a wheel's speed is to ask for ribbons.
        spins = not self.wish.needs_rods and any(
            schema.is_foreign(name, "cast") for name in settings.settable
        )
        moulds_mm = np.unique([] if spins else settings.moulds_mm)
        self.testing = TestSelection(surrogate, self.wish, moulds_mm, history.unfilled, best_mm)
        quantities = {
            FORMING,
            *(each for name in self.objective.names for each in quantities_of(name, schema)),
        }
        learnt = {name for each in quantities for name in surrogate.models[each].conditions}
        levels = {
            name: np.array(list(map(schema[name].code, values))) for name, values in settings.settable.items()
        }
        self.conditions = ConditionSearch(
            {name: codes for name, codes in levels.items() if name in learnt},
            {name: codes for name, codes in levels.items() if name not in learnt},
            self.rng,
        )
        self.plan = Plan(
            settings.model.acquisition,
            settings.objective.budget,
            history.spent,
            self.testing.failing,
            self.wish.is_widest_rod,
        )

    @property
    def blind(self) -> bool:
        """With no literature and no results, there is nothing to prefer one composition by."""
        return self.surrogate.known.empty and not self.objective.limits

    @cached_property
    def pending(self) -> Points:
        pending, system = self.history.pending, self.surrogate.system
        codes = {
            name: pending[name].map(system.schema[name].code)
            for name in self.conditions.learnt
            if name in pending
        }
        return Points.of(pending[["formula"]].assign(**codes), system)

    def acquisition(self, typical: Blends | Points) -> BatchAcquisition:
        return BatchAcquisition(
            Utility(self.surrogate, self.objective, typical, self.rng), self.plan, self.achieved
        )

    def from_pool(self, pool: Blends, count: int) -> tuple[Batch, np.ndarray]:
        """The batch, and its rows in the pool."""
        acquisition = self.acquisition(self.conditions.anywhere(pool[self.rng.permutation(len(pool))[:300]]))
        if self.blind:
            listed = search.fill(pool.fractions, pool.nearest(self.pending.blends), count)
        else:
            listed = search.ranked(acquisition.alone(pool))[: shortlist.SIZE + count]
        batch, rows = self._fill(
            acquisition, pool[listed], np.zeros(len(listed)), count, _SPREAD * bool(self.unknown)
        )
        return batch, listed[rows]

    def from_space(self, space: SearchSpace, count: int) -> Batch:
        """New compositions compete with those that have passed a test and could be put to a harder one."""
        acquisition = self.acquisition(self.conditions.anywhere(space.blends(space.sample(300, self.rng))))
        closed = self.pending.blends.join(self.surrogate.system.blends(self.history.cancelled))
        tests, tried = self.testing.tried

        def lean(blends: Blends) -> np.ndarray:
            return self.plan.lean(space.off_middle(blends))

        def score(blends: Blends) -> np.ndarray:
            return acquisition.alone(blends) + lean(blends)[:, None]

        new = shortlist.from_space(
            space, self.surrogate, None if self.blind else score, count, closed.join(tried), self.rng
        )
        again = tried[(tests["passed_mm"] > 0).to_numpy() & self.objective.needs_rods & space.holds(tried)]
        again = again[shortlist.is_apart(again, closed, space) & self.testing.worth_recasting(again)]
        again = again[again.nearest(self.surrogate.literature.blends) >= space.min_distance]
        order = search.ranked(score(again))
        again = again[search.spaced(again.fractions, order, np.full(count + _SPARE_RECASTS, space.spacing))]
        candidates = new.join(again)
        recast = np.arange(len(candidates)) >= len(new)
        if not len(candidates):
            raise space.used_up(self.surrogate)
        apart = (_SPREAD if self.unknown else self.plan.apart) * space.axes.extent
        return self._fill(acquisition, candidates, lean(candidates) + _RECAST * recast, count, apart)[0]

    def _fill(
        self, acquisition: BatchAcquisition, blends: Blends, lean: np.ndarray, count: int, apart: float
    ) -> tuple[Batch, np.ndarray]:
        """The batch, and its rows in `blends`. Each place takes the candidate and the test that add most.

        A place that explores has each candidate with its most telling test, and keeps `apart` from the other
        picks while it can. One that goes for the widest rod has each with every mould above the best.
        """
        testing, utility, count = self.testing, acquisition.utility, min(count, len(blends))
        candidates, whose = self.conditions.best(blends, acquisition.alone)
        blends, lean = candidates.blends, lean[whose]
        chances, usable = self.surrogate.pass_chances(candidates, testing.sizes_mm), testing.open_to(blends)
        telling = np.arange(len(testing.sizes_mm)) == testing.choose(chances, usable)[:, None]
        bold = usable & testing.prizes & (chances > 0.01) if self.wish.is_widest_rod else telling
        own = _OWN_SHARE * (acquisition.alone(candidates)[:, : len(utility.trade_offs)] + lean[:, None])
        pending = utility.rows(
            self.pending, self.history.pending["mould_mm"].fillna(RIBBON_MM).to_numpy(float)
        )
        free, distant = np.ones((2, len(candidates)), bool)
        picks, exploring = [], count - self.plan.for_record(count) * (not self.unknown)
        for place in range(count):
            for_record = place >= exploring and bold[free].any()
            allowed = distant if distant.any() and not for_record else free
            pairs = np.argwhere((bold if for_record else telling) & allowed[:, None])
            # A blind shortlist is already in the order that spreads it best.
            rows, tests = (pairs[:1] if self.blind else pairs[:: 1 + len(pairs) // _CONSIDERED]).T
            X = utility.rows(candidates[rows], testing.sizes_mm[tests], lean[rows])
            added = acquisition.jointly(X, pending, place, for_record)
            best = np.argmax(added + own[rows, place % own.shape[1]])
            picks.append((rows[best], tests[best], for_record))
            pending, free[whose == whose[rows[best]]] = torch.cat([pending, X[best, None]]), False
            distant &= free & (blends.distances(blends[[rows[best]]])[:, 0] >= apart)
        rows, tests, record = np.array(picks).T
        picked, size_mm = self.conditions.completed(candidates[rows]), testing.sizes_mm[tests]
        return Batch(candidates, chances, picked, size_mm, chances[rows, tests], record > 0), whose[rows]
