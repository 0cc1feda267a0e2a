"""Which test to put a candidate to: a rod in one of the lab's moulds, or the quickest cooling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from agent.objective import Objective
from glasschem.blends import Blends
from glasschem.composition import ROUNDING_DISTANCE
from glasschem.evidence import BOUNDS, findings
from glasschem.schema.items import RIBBON_MM
from surrogates.model import Surrogate

# A test tells most at even odds; and a pass tells where to go next, so a little bolder is better.
_TELLING = 0.39
# A rod that would show the objective met is cast in place of the telling one, if it has this chance.
_WORTH_A_TRY = 0.16
# Where only some glass is needed, for DSC, the narrowest mould is used if it has this chance.
_SURE = 0.8
# A mould that one melt did not fill is not tried on another this near to it, in percent.
_ALIKE = 3


@dataclass(frozen=True, eq=False)
class TestSelection:
    surrogate: Surrogate
    objective: Objective
    moulds_mm: np.ndarray
    # The `formula` and `mould_mm` of each cast that did not fill.
    unfilled: pd.DataFrame
    # The widest rod that has met the objective.
    best_mm: float

    @cached_property
    def sizes_mm(self) -> np.ndarray:
        """Every test, from the gentlest to the hardest."""
        return np.array([RIBBON_MM, *self.moulds_mm[self.moulds_mm > RIBBON_MM]])

    @cached_property
    def prizes(self) -> np.ndarray:
        """Which tests would, if passed, be wider than the best so far, and meet any least Dmax."""
        least_mm = getattr(self.objective.limits.get("dmax_mm"), "min", None) or 0
        return (self.sizes_mm > self.best_mm * self.objective.is_widest_rod) & (self.sizes_mm >= least_mm)

    @cached_property
    def tried(self) -> tuple[pd.DataFrame, Blends]:
        """The lab's compositions: the widest test that each has `passed_mm`, and the thinnest `failed_mm`."""
        found = findings(self.surrogate.evidence, "formula")
        # A film has not been put to any test of a melt.
        found = found[found["film"].isna() | found[["glass", *BOUNDS]].notna().any(axis=1)]
        tests = pd.DataFrame(
            {
                "passed_mm": found["dmax_at_least_mm"].fillna(RIBBON_MM * found["glass"]).fillna(0),
                "failed_mm": found["failed_mm"].mask(found["always_glass"] == 0, RIBBON_MM).fillna(np.inf),
                "measured": found["dmax_mm"].notna(),
            }
        )
        return tests, self.surrogate.system.blends(found.index)

    @property
    def failing(self) -> float:
        """The share of the lab's compositions that have failed a test. The first few count for less."""
        return float(np.isfinite(self.tried[0]["failed_mm"]).sum() / (len(self.tried[0]) + 3))

    def bracket_mm(self, blends: Blends) -> tuple[np.ndarray, np.ndarray]:
        """For each of these, what it has passed and what it has failed: 0 and infinity if it is new."""
        tests, made = self.tried
        same = blends.distances(made) < ROUNDING_DISTANCE
        # A measured Dmax leaves no wider mould open.
        failed = tests["failed_mm"].mask(tests["measured"], 0).to_numpy()
        passed = tests["passed_mm"].to_numpy()
        return (same * passed).max(1, initial=0), np.where(same, failed, np.inf).min(1, initial=np.inf)

    def open_to(self, blends: Blends) -> np.ndarray:
        """(candidates, tests): those whose outcome is not known already, and whose mould may fill."""
        passed_mm, failed_mm = self.bracket_mm(blends)
        alike = blends.distances(self.surrogate.system.blends(self.unfilled["formula"])) <= _ALIKE
        unfilled = alike @ (self.unfilled["mould_mm"].to_numpy(float)[:, None] == self.sizes_mm)
        return (self.sizes_mm > passed_mm[:, None]) & (self.sizes_mm < failed_mm[:, None]) & ~unfilled

    def worth_recasting(self, blends: Blends) -> np.ndarray:
        """Where Dmax need only be enough, a recast must be able to show that, of one that has not."""
        usable = self.open_to(blends)
        if any(aim.name == "dmax_mm" for aim in self.objective.aims) or not self.prizes.any():
            return usable.sum(1) > 0
        return usable[:, np.argmax(self.prizes)]

    def choose(self, chances: np.ndarray, usable: np.ndarray) -> np.ndarray:
        """Each candidate's test, from its chances in all of them."""
        if not self.objective.needs_rods:
            sure = (usable & (chances >= _SURE))[:, 1:2].any(1)
            return (sure & bool(self.objective.aims)).astype(int)
        telling = np.argmin(np.abs(chances - _TELLING) + ~usable, axis=1)
        if any(aim.name == "dmax_mm" for aim in self.objective.aims):
            return np.maximum(telling, np.argmax(usable & self.prizes & (chances >= _WORTH_A_TRY), axis=1))
        enough = np.argmax(usable & self.prizes, axis=1)
        return np.where(enough, enough, telling)
