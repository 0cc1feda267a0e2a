"""Explore, then cash in: how a campaign's budget is spent."""

from dataclasses import dataclass

import numpy as np

from agent.settings import Acquisition

# Optimism is how many standard deviations a candidate is given the benefit of. While tests pass there is
# little need to look elsewhere. It rises by this much if they all fail, less as the budget is spent.
_LEAST_OPTIMISM, _WHEN_FAILING = 0.25, 0.7
# Places that explore keep this far apart, in percent, less as the budget is spent: in a search for the widest
# rod, and for anything else, which is measured more finely.
_APART, _APART_OTHERWISE = 8, 5
# Whoever closes a range at both ends expects the answer inside it. At first, a candidate this far from the
# middle, in percent, has its Dmax taken for a factor of e less. That too fades.
_OFF_MIDDLE = 25
_FIXED_OPTIMISM = {"greedy": 0, "log_ei": 1, "thompson": 1.5, "ucb": 2, "uncertain": 10}
# The share of places that go for the record is the share of the budget spent, to this power.
_LATENESS = 2.4
# A campaign that has run past its budget goes on as it was at this share of it.
_BALANCE = 0.7


@dataclass(frozen=True)
class Plan:
    """With an `acquisition`, every place follows that one rule, whatever has been spent."""

    acquisition: Acquisition | None
    budget: int
    # Experiments that were proposed before this batch, and not cancelled.
    spent: int
    # The share of the lab's compositions that have failed a test.
    failing: float = 0
    widest_rod: bool = True

    @property
    def ahead(self) -> float:
        """The share of the budget that is left. A fixed rule has nothing to save up for."""
        if self.acquisition:
            return 0
        return 1 - (self.spent / self.budget if self.spent < self.budget else _BALANCE)

    @property
    def optimism(self) -> float:
        if self.acquisition:
            return _FIXED_OPTIMISM[self.acquisition]
        return _LEAST_OPTIMISM + _WHEN_FAILING * self.failing * self.ahead

    @property
    def apart(self) -> float:
        return self.ahead * (_APART if self.widest_rod else _APART_OTHERWISE)

    def lean(self, off_middle: np.ndarray) -> np.ndarray:
        """What a candidate's worth loses for being this many percent from the middles of its ranges."""
        return -self.ahead * self.widest_rod * (off_middle / _OFF_MIDDLE) ** 2

    def for_record(self, count: int) -> int:
        """How many of the next `count` places go for the record."""
        ends, power = np.array([self.spent, self.spent + count]), _LATENESS + 1
        # Counted back from the end of the budget, so that its very last places go for the record.
        left = self.budget * (1 - np.minimum(ends / self.budget, 1) ** power) / power
        before, after = np.ceil(left - np.maximum(ends - self.budget, 0) * _BALANCE**_LATENESS)
        return 0 if self.acquisition else int(before - after)
