"""Which of the lab's tests to put a candidate to: the one that would teach or win most."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from agent import policy
from agent.lab import Lab
from agent.objective import Objective
from glasschem.blends import Blends
from glasschem.composition import ROUNDING_DISTANCE
from glasschem.evidence import BOUNDS, findings
from glasschem.schema.items import BULK_MM, RIBBON_MM
from surrogates.features.points import Points
from surrogates.model import Surrogate
from surrogates.quantities import FORMING


@dataclass(frozen=True, eq=False)
class Prospects:
    """Arrays of (candidates, tests)."""

    p_pass: np.ndarray
    # What it tells of the alloy's glass forming, for its cost in metal.
    teaches: np.ndarray
    # That, where Dmax is an aim, together with the prize to expect.
    value: np.ndarray
    # Whether the lab can do it, and does not know its outcome.
    is_open: np.ndarray
    # And it is neither all but sure to fail while a gentler one is open, nor to pass and win nothing.
    worthwhile: np.ndarray

    @property
    def chosen(self) -> np.ndarray:
        """Each candidate's test. With none worth doing: the hardest that it may pass, or the gentlest."""
        order, may_pass = np.arange(self.p_pass.shape[1]), self.is_open & (self.p_pass >= policy.ALL_BUT_SURE)
        keys = np.where(may_pass, order, -order), self.value * self.worthwhile, may_pass, self.is_open
        return np.lexsort(keys)[:, -1]


@dataclass(frozen=True, eq=False)
class TestSelection:
    surrogate: Surrogate
    objective: Objective
    lab: Lab
    # As `History` has it.
    unfilled: pd.DataFrame
    # The widest rod that has met the objective.
    widest_mm: float

    @cached_property
    def tried(self) -> tuple[pd.DataFrame, Blends]:
        """The lab's compositions. Dmax is from `shown_mm` to `failed_mm`, and rods have `passed_mm`."""
        evidence = self.surrogate.evidence
        found, sure = (findings(each, "formula") for each in (evidence, evidence[evidence["shape_sd"] == 0]))
        # A film has not been put to any test of a melt.
        found = found[found["film"].isna() | found[["glass", *BOUNDS]].notna().any(axis=1)]
        ribbon_mm = (RIBBON_MM * found["glass"]).fillna(0)
        tests = pd.DataFrame(
            {
                "shown_mm": found["dmax_at_least_mm"].fillna(ribbon_mm),
                "passed_mm": sure["dmax_at_least_mm"].reindex(found.index).fillna(ribbon_mm),
                "failed_mm": found["dmax_at_most_mm"]
                .mask(found["always_glass"] == 0, RIBBON_MM)
                .fillna(np.inf),
            }
        )
        return tests, self.surrogate.system.blends(found.index)

    def bracket_mm(self, blends: Blends) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each of these, the columns of `tried`: 0, 0 and infinity if it is new."""
        tests, made = self.tried
        same, (shown, passed, failed) = blends.distances(made) < ROUNDING_DISTANCE, tests.to_numpy(float).T
        shown, passed = ((same * each).max(1, initial=0) for each in (shown, passed))
        return shown, passed, np.where(same, failed, np.inf).min(1, initial=np.inf)

    def rod_prize(self, size_mm: np.ndarray) -> np.ndarray:
        """The log of the factor by which it beats the widest rod or, at first, half the narrowest mould."""
        to_beat_mm = self.widest_mm or self.lab.reach_mm[0, self.lab.is_rod].min(initial=np.inf) / 2
        return np.log((size_mm / to_beat_mm).clip(1)) * (size_mm >= self.objective.least_mm)

    @cached_property
    def prizes(self) -> np.ndarray:
        """What each test wins if it shows `_enough_mm`: a record, or a specimen that meets the objective."""
        lab, objective, size_mm = self.lab, self.objective, self._enough_mm
        if objective.is_widest_rod:
            return self.rod_prize(size_mm) * lab.is_rod
        if not objective.needs_rods:
            return np.where(lab.is_rod | (not objective.aims), 1, policy.THIN_SPECIMEN)
        # Among several aims, a rod of 1 mm counts as 1, and a wider one for more.
        prize = np.log(size_mm / RIBBON_MM) / np.log(BULK_MM / RIBBON_MM) if objective.aims_at_dmax else 1
        return prize * ((size_mm > RIBBON_MM) & (size_mm >= objective.least_mm))

    @cached_property
    def _enough_mm(self) -> np.ndarray:
        """The least Dmax that passes each test, and keeps the limit if the test can show that."""
        return np.clip(self.objective.least_mm, *self.lab.reach_mm)

    def prospects(self, where: Blends | Points, ahead: float) -> Prospects:
        """What a test teaches counts by the share of the budget that is `ahead`."""
        points = self.surrogate.points(where)
        lab, sizes_mm = self.lab, np.concatenate([*self.lab.reach_mm, self._enough_mm])
        p_pass, p_all, p_enough = np.hsplit(self.surrogate.pass_chances(points, sizes_mm), 3)
        metal_g = lab.is_rod * lab.metal_g(points.blends)
        proven_g = (metal_g * (lab.reach_mm[0] <= self.widest_mm)).max(1, keepdims=True)
        cost = 1 + (metal_g / (policy.HEAVY_G + 2 * proven_g)) ** 2
        wins, teaches = p_enough * self.prizes, self._teaches(points, p_pass, p_all) / cost
        # A record can wait, but a specimen to measure cannot.
        urgency = 1 - ahead if self.objective.is_widest_rod else 1
        value = urgency * wins + ahead * self.objective.aims_at_dmax * teaches
        is_open = self._open_to(points.blends)
        hopeless = (p_pass < policy.ALL_BUT_SURE) & (is_open.cumsum(1) > 1)
        foregone = (p_all > 1 - policy.ALL_BUT_SURE) & (wins == 0)
        return Prospects(p_pass, teaches, value, is_open, is_open & ~hopeless & ~foregone)

    def _open_to(self, blends: Blends) -> np.ndarray:
        (least_mm, most_mm), unfilled = self.lab.reach_mm, self.unfilled
        shown_mm, passed_mm, failed_mm = (each[:, None] for each in self.bracket_mm(blends))
        # A rod may confirm what only a wedge or a plate has shown.
        known_mm = np.where(self.lab.is_rod, passed_mm, shown_mm)
        unknown = (most_mm > known_mm) & (least_mm < failed_mm) & (known_mm < failed_mm)
        alike = blends.distances(self.surrogate.system.blends(unfilled["formula"])) <= policy.ALIKE
        moulds = np.where(unfilled["process"] == "wedge", 0, unfilled["mould_mm"].to_numpy(float))
        same = moulds[:, None] == [0 if test.wedge_mm else test.mould_mm or -1 for test in self.lab.tests]
        return unknown & ~(alike @ same) & self.lab.castable(blends)

    def _teaches(self, points: Points, p_pass: np.ndarray, p_all: np.ndarray) -> np.ndarray:
        """The information in each outcome about the alloy's glass forming, in nats, as if it were Gaussian.

        On the scale of a normal score, a test shows a casting exactly from `low` to `high`, and else only on
        which side it lies. `resolved` is the variance of the mean that follows: 2/π for a rod at even odds.
        """
        low, high = (-ndtri(each.clip(1e-9, 1 - 1e-9)) for each in (p_pass, p_all))
        at_low, at_high = np.exp(-np.square([low, high]) / 2) / np.sqrt(2 * np.pi)
        sides = at_low**2 / ndtr(low) + at_high**2 / ndtr(-high)
        resolved = sides + ndtr(high) - ndtr(low) + low * at_low - high * at_high
        at = points.once(self.surrogate.models[FORMING].marginals)
        return -0.5 * np.log1p(-resolved * (at.variance / at.sd**2)[:, None])
