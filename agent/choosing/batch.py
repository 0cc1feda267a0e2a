"""Fill the slots of a batch, each with a composition and its test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch
from botorch.utils.sampling import sample_simplex

from agent import policy
from agent.choosing import shortlist, widest_rod
from agent.choosing.acquisition import AcquisitionSlots, BatchAcquisition
from agent.choosing.condition_search import ConditionSearch
from agent.choosing.history import History
from agent.choosing.test_selection import Prospects, TestSelection
from agent.choosing.utility import Utility
from agent.choosing.widest_rod import WidestRodSlots
from agent.lab import Lab
from agent.objective import Objective
from agent.settings.model import Settings
from agent.space import search
from agent.space.grid import SearchSpace
from glasschem.blends import Blends
from glasschem.composition import ROUNDING_DISTANCE
from glasschem.derived import exact
from glasschem.errors import GlassloopError
from glasschem.lab_tests import LabTest
from glasschem.schema.items import RIBBON_MM
from surrogates.features.points import Points
from surrogates.model import Surrogate
from surrogates.quantities import FORMING, quantities_of

NO_BLENDS = Blends((), np.zeros((0, 0)))


@dataclass(frozen=True, eq=False)
class Batch:
    """The `picks` are among the `candidates`, which have their `prospects` in every test."""

    candidates: Points
    prospects: Prospects
    picks: Points
    tests: Sequence[LabTest]
    p_pass: np.ndarray
    # For each pick: "reference", "explore" or "record".
    purposes: Sequence[str]

    @property
    def blends(self) -> Blends:
        return self.picks.blends


class BatchSelection:
    def __init__(
        self, surrogate: Surrogate, settings: Settings, history: History, wish: Objective | None = None
    ) -> None:
        """The `wish` is the settings' own objective, unless another is given."""
        self.surrogate, self.history, self.settings = surrogate, history, settings
        self.wish, schema = wish or Objective.of(settings), surrogate.system.schema
        # What can be chosen by: an aim or a limit that has no data yet is `unknown`.
        self.objective = self.wish.as_modelled(surrogate.unknown, surrogate.logged)
        self.unknown = [name for name in self.wish.names if name in surrogate.unknown]
        self.rng = np.random.default_rng([settings.seed, history.rounds])
        self.achieved = self.wish.achieved(surrogate.evidence, surrogate.outliers)
        lab, self.best_mm = Lab.of(settings), float(np.nanmax([0, *self.achieved["dmax_mm"]]))
        # To set a wheel's speed is to ask for ribbons.
        if not self.wish.needs_rods and any(schema.is_foreign(name, "cast") for name in settings.settable):
            lab = replace(lab, tests=lab.tests[:1])
        self.testing = TestSelection(surrogate, self.wish, lab, history.unfilled, self._widest_rod_mm())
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

    @property
    def spreads(self) -> bool:
        """Whether there is nothing to prefer one composition by: for an aim or, with none, for a limit."""
        schema, sought = self.surrogate.system.schema, [aim.name for aim in self.wish.aims] or self.wish.names
        if self.surrogate.known.empty:
            return not sought or not all(
                schema[part].guess for name in sought for part in schema.parts_of(name)
            )
        return not set(sought).isdisjoint(self.unknown)

    @cached_property
    def pending(self) -> Points:
        pending, system = self.history.pending, self.surrogate.system
        codes = {
            name: pending[name].map(system.schema[name].code)
            for name in self.conditions.learnt
            if name in pending
        }
        return Points.of(pending[["formula"]].assign(**codes), system)

    def _widest_rod_mm(self) -> float:
        """The best so far, leaving out what only a wedge or a plate has shown."""
        evidence = self.surrogate.evidence
        unsure = evidence["shape_sd"].gt(0) & evidence["property"].eq("dmax_mm")
        rods = (
            self.wish.achieved(evidence[~unsure], self.surrogate.outliers) if unsure.any() else self.achieved
        )
        return float(np.nanmax([0, *rods["dmax_mm"]]))

    def acquisition(self, typical: Blends | Points, count: int = 1) -> BatchAcquisition:
        """Each slot of a campaign has the next trade-off of one even sequence, so that no round repeats."""
        aims, spent = max(len(self.objective.aims), 1), self.history.spent
        count = min(count, policy.TRADE_OFFS) if aims > 1 else 1
        weights = sample_simplex(aims, spent + count, qmc=True, seed=self.settings.seed, dtype=torch.float64)[
            spent:
        ]
        utility = Utility(self.surrogate, self.objective, typical, int(self.rng.integers(2**30)))
        return BatchAcquisition(utility, self.settings.model.acquisition, self.achieved, weights)

    def eligible(self, blends: Blends) -> np.ndarray:
        """Which have a test in this lab, and a value for each exact aim."""
        schema = self.surrogate.system.schema
        values = [exact(name, schema, blends) for name in self.wish.names if name in schema.estimated]
        return (self.testing.lab.most_mm(blends) >= max(self.wish.least_mm, RIBBON_MM)) & np.isfinite(
            sum(values)
        )

    def from_pool(self, pool: Blends, count: int) -> tuple[Batch, np.ndarray]:
        """The batch, and its rows in the pool. With no regions to search, a pool is sifted for its best."""
        rows = np.flatnonzero(self._some(self.eligible(pool), "pool"))
        pool, typical = pool[rows], pool[self.rng.permutation(rows)[: policy.TYPICAL]]
        acquisition = self.acquisition(self.conditions.anywhere(typical), count)
        if self.spreads:
            listed = shortlist.spread(pool, acquisition.utility, self.pending.blends, count)
        else:
            listed = search.ranked(acquisition.alone(pool))[: policy.SHORTLIST + count]
        batch, picked = self._fill(acquisition, pool[listed], count, widest=False)
        return batch, rows[listed[picked]]

    def from_space(self, space: SearchSpace, count: int, reference: Blends = NO_BLENDS) -> Batch:
        """New compositions compete with those that have passed a test and could be put to another.

        A `reference` comes first, unless it has been made, proposed or cancelled.
        """
        typical = space.blends(space.sample(policy.TYPICAL, self.rng))
        typical = typical[self._some(self.eligible(typical), "space")]
        acquisition = self.acquisition(self.conditions.anywhere(typical), count)
        closed = self.pending.blends.join(self.surrogate.system.blends(self.history.cancelled))
        taken = closed.join(self.testing.tried[1])
        reference = reference[reference.nearest(taken) >= ROUNDING_DISTANCE] if len(reference) else reference
        free = shortlist.Free(space, self.surrogate, taken.join(reference), self.eligible)
        widest = self.objective.is_widest_rod and not (self.settings.model.acquisition or self.spreads)
        if self.spreads:
            candidates = free.spread(acquisition.utility, count, self.rng)
        else:
            score, rough_score = (_scorer(each, widest) for each in (acquisition, acquisition.rough()))
            candidates = free.best(score, rough_score, count, self.rng).join(
                self._recasts(space, score, closed, count)
            )
        if not len(candidates):
            raise space.used_up(self.surrogate)
        return self._fill(acquisition, reference.join(candidates), count, widest, len(reference))[0]

    def _some(self, eligible: np.ndarray, where: str) -> np.ndarray:
        if not eligible.any():
            why = (
                "can be tested with an ingot of lab.max_ingot_g"
                if self.testing.lab.max_ingot_g
                else "has a value"
            )
            raise GlassloopError(f"Nothing in the {where} {why}, for {self.wish} within its limits.")
        return eligible

    def _recasts(self, space: SearchSpace, score: shortlist.Score, closed: Blends, count: int) -> Blends:
        tests, tried = self.testing.tried
        enough_mm = np.inf if self.wish.aims_at_dmax else self.wish.least_mm
        again = tried[tests["shown_mm"].between(0, enough_mm, "neither").to_numpy() & space.holds(tried)]
        again = again[shortlist.is_apart(again, closed, space) & self.eligible(again)]
        if len(again):  # to look among a large literature, even for nothing, takes a while
            again = again[~again.within(self.surrogate.literature.blends, space.min_distance)]
        order = search.ranked(score(again))[: policy.SHORTLIST]
        if len(order):
            order = order[self.testing.prospects(again[order], 1).worthwhile.any(1)]
        return again[
            search.spaced(again.fractions, order, np.full(count + policy.SHORTLIST // 8, space.spacing))
        ]

    def _fill(
        self, acquisition: BatchAcquisition, blends: Blends, count: int, widest: bool, references: int = 0
    ) -> tuple[Batch, np.ndarray]:
        """The batch, and its rows in `blends`. Each slot takes what adds most to the picks before it."""
        testing, utility, ahead = self.testing, acquisition.utility, self._ahead(count)
        candidates, whose = self.conditions.best(blends, _scorer(acquisition, widest))
        prospects = testing.prospects(candidates, ahead)
        # A reference is there only to teach.
        own = np.where(
            whose < references, (prospects.teaches * prospects.is_open).argmax(1), prospects.chosen
        )
        own = np.arange(len(testing.lab.tests)) == own[:, None]
        sizes_mm = self.history.pending["mould_mm"].fillna(RIBBON_MM).to_numpy(float)
        pending = utility.rows(self.pending, sizes_mm)[-policy.PENDING :]
        slots: WidestRodSlots | AcquisitionSlots
        if widest:
            slots, options = (
                WidestRodSlots(utility, testing, candidates, prospects, pending, ahead),
                prospects.worthwhile,
            )
        else:
            slots, options = AcquisitionSlots(acquisition, candidates, pending), prospects.worthwhile & own

        free, picks = np.ones((len(candidates), 1), bool), []
        for slot in range(min(count, len(blends))):
            if slot < references or self.spreads:  # these are in order already
                (row, test), purpose = (
                    np.argwhere(own & free)[0],
                    "reference" if slot < references else "explore",
                )
            else:
                rows, tests = np.argwhere((options if (options & free).any() else own) & free).T
                learning, winning = slots.values(rows, tests)
                best = np.argmax(learning + winning)
                row, test, purpose = (
                    rows[best],
                    tests[best],
                    "record" if winning[best] > abs(learning[best]) else "explore",
                )
            slots.take(row, test)
            picks.append((row, testing.lab.tests[test], prospects.p_pass[row, test], purpose))
            free[whose == whose[row]] = False
        picked, tested, p_pass, purposes = map(list, zip(*picks, strict=True))
        completed = self.conditions.completed(candidates[np.array(picked)])
        return Batch(candidates, prospects, completed, tested, np.array(p_pass), purposes), whose[picked]

    def _ahead(self, count: int) -> float:
        """The share of the budget that is left after this batch."""
        spent, budget = self.history.spent, self.settings.objective.budget
        return max(1 - (spent + count) / budget, 0) if spent < budget else policy.PAST_BUDGET


def _scorer(acquisition: BatchAcquisition, widest: bool) -> Callable[[Blends | Points], np.ndarray]:
    return partial(widest_rod.scores, acquisition.utility) if widest else acquisition.alone
