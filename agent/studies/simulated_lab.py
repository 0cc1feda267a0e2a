"""A lab that can make any alloy of a shelf. Its truth is built from published glasses that are hidden."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from agent.settings.model import Settings, parse_settings
from glasschem.blends import Blends
from glasschem.errors import GlassloopError
from glasschem.lab_tests import LabTest
from glasschem.schema.items import BULK_MM
from glasschem.systems import ALLOY

Shape = Literal["cones", "hills"]
SHAPES: tuple[Shape, ...] = ("cones", "hills")
SHELVES = ("Zr,Cu,Ag,Al,Ni", "Mg,Cu,Ag,Gd,Y", "Ca,Mg,Zn,Cu", "Fe,Cr,Mo,C,B,Y", "La,Al,Cu,Ni,Co")
MOULDS_MM, WEDGE_MM = (1, 2, 3, 5, 8, 10, 15, 20, 25, 30, 40, 50), (0.3, 33)
SIMULATED = "Simulated: nobody made this"
# Published series lose a factor of e in Dmax over 6 to 14 at%. A hill's top is rounded over a few at%.
_FALL, _ROUNDING = 7, 5
# One casting differs from the next by this much, in ln Dmax.
_SCATTER = 0.15


@dataclass(frozen=True, eq=False)
class SimulatedLab:
    """Dmax falls away from each of the `peaks`, and the best peak in reach decides."""

    shelf: tuple[str, ...]
    shape: Shape
    peaks: np.ndarray
    peaks_mm: np.ndarray

    @classmethod
    def of(cls, shelf: Sequence[str], shape: Shape, published: pd.DataFrame) -> Self:
        """The peaks are the published bulk glasses of this shelf that contain its first element."""
        glasses = published[published["dmax_mm"] >= BULK_MM]
        fractions = ALLOY.blends(glasses["formula"]).over(shelf)
        ours = np.isclose(fractions.sum(1), 1) & (fractions[:, 0] > 0)
        if not ours.any():
            raise GlassloopError(
                f"No published bulk glass of {', '.join(shelf)} contains {shelf[0]}, "
                "so there is nothing to build a simulated lab from."
            )
        return cls(tuple(shelf), shape, fractions[ours], glasses["dmax_mm"].to_numpy()[ours])

    @property
    def name(self) -> str:
        return "-".join(self.shelf)

    @property
    def record_mm(self) -> float:
        return float(self.peaks_mm.max())

    def hide(self, literature: pd.DataFrame) -> pd.DataFrame:
        """What a campaign may know: every alloy without the first element."""
        return literature[ALLOY.blends(literature["formula"]).over(self.shelf[:1])[:, 0] == 0]

    def settings_text(self, seed: int, wedge: bool = False) -> str:
        """A campaign.toml that leaves all but the shelf and the moulds at the defaults."""
        return (
            f'title = "Simulated lab on {self.name}, with every alloy of {self.shelf[0]} hidden"\n'
            f"seed = {seed}\n\n[space]\nelements = {list(self.shelf)}\n"
            f"ranges = {{ {self.shelf[0]} = [20, 90] }}\n\n[lab]\nmoulds_mm = {list(MOULDS_MM)}\n"
        ) + f"wedge_mm = {list(WEDGE_MM)}\n" * wedge

    def settings(self, seed: int, wedge: bool = False) -> Settings:
        return parse_settings(self.settings_text(seed, wedge))

    def rng(self, seed: int) -> np.random.Generator:
        """The scatter of one campaign's castings."""
        return np.random.default_rng([seed, zlib.crc32(f"{self.name} {self.shape}".encode())])

    def true_dmax_mm(self, blends: Blends) -> np.ndarray:
        percent, peaks = 100 * blends.over(self.shelf), 100 * self.peaks
        if self.shape == "cones":
            away = cdist(percent, peaks, "cityblock") / 2
        else:
            away = np.hypot(_ROUNDING, cdist(percent, peaks) / np.sqrt(2)) - _ROUNDING
        return (self.peaks_mm * np.exp(-away / _FALL)).max(1)

    def castings_mm(self, formulas: pd.Series, rng: np.random.Generator) -> np.ndarray:
        """The Dmax of one casting of each."""
        return self.true_dmax_mm(ALLOY.blends(formulas)) * rng.lognormal(0, _SCATTER, len(formulas))

    def report(self, batch: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """The results of a proposed batch, as a table to import."""
        return outcomes(batch, self.castings_mm(batch["formula"], rng)).assign(notes=SIMULATED)


def outcomes(batch: pd.DataFrame, dmax_mm: Sequence[float] | np.ndarray) -> pd.DataFrame:
    """What each row's test shows of an alloy that has this Dmax."""
    rows = []
    for test, size_mm in zip(map(LabTest.of, batch.to_dict("records")), dmax_mm, strict=True):
        least_mm, most_mm = test.reach_mm
        structure = "amorphous" if size_mm >= most_mm else "partial" if size_mm >= least_mm else "crystalline"
        rows.append({"process": test.process, "diameter_mm": test.mould_mm or np.nan, "structure": structure})
        if test.wedge_mm:
            rows[-1]["glass_thickness_mm"] = round(np.interp(size_mm, test.reach_mm, test.wedge_mm), 3)
    return batch.filter(["sample", "formula"]).join(pd.DataFrame(rows, batch.index))
