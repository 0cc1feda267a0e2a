"""The tests that a lab can do, and of which alloys."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from agent.settings.model import Settings
from glasschem.blends import Blends
from glasschem.estimates import estimate
from glasschem.lab_tests import LabTest
from glasschem.schema.items import RIBBON_MM


@dataclass(frozen=True, eq=False)
class Lab:
    # From the gentlest to the hardest to pass.
    tests: tuple[LabTest, ...]
    max_ingot_g: float | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        lab = settings.lab
        tests = [LabTest(settings.system.quickest)] * lab.spinner
        tests += [LabTest("cast", mould_mm) for mould_mm in settings.moulds_mm]
        if lab.wedge_mm:
            tests.append(LabTest("wedge", wedge_mm=(min(lab.wedge_mm), max(lab.wedge_mm))))
        return cls(tuple(sorted(tests, key=lambda test: test.reach_mm)), lab.max_ingot_g)

    @cached_property
    def reach_mm(self) -> np.ndarray:
        """(2, tests): the least and the most Dmax that each can show."""
        return np.array([test.reach_mm for test in self.tests], float).reshape(-1, 2).T

    @cached_property
    def is_rod(self) -> np.ndarray:
        return np.array([bool(test.mould_mm) for test in self.tests])

    @property
    def casts(self) -> bool:
        return bool((self.reach_mm[1] > RIBBON_MM).any())

    def metal_g(self, blends: Blends) -> np.ndarray:
        """(compositions, tests): what fills each mould."""
        density = estimate("density", blends) if self.casts else np.zeros(len(blends))
        return np.outer(density, [test.melt_cm3() for test in self.tests])

    def castable(self, blends: Blends) -> np.ndarray:
        """(compositions, tests): those that the largest ingot is enough for."""
        return self.metal_g(blends) <= (self.max_ingot_g or np.inf)

    def most_mm(self, blends: Blends) -> np.ndarray:
        """The largest Dmax that the lab could show of each: 0, if it has no test at all."""
        return (self.castable(blends) * self.reach_mm[1]).max(1, initial=0)
