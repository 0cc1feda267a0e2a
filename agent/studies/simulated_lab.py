"""A lab that can make any alloy of a shelf. Its truth is built from published glasses that are hidden."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from agent.settings import Settings, parse_settings
from glasschem.blends import Blends
from glasschem.errors import GlassloopError
from glasschem.schema.items import BULK_MM, RIBBON_MM
from glasschem.systems import ALLOY

Shape = Literal["cones", "hills"]
SHAPES: tuple[Shape, ...] = ("cones", "hills")
SHELVES = ("Zr,Cu,Ag,Al,Ni", "Mg,Cu,Ag,Gd,Y", "Ca,Mg,Zn,Cu", "Fe,Cr,Mo,C,B,Y", "La,Al,Cu,Ni,Co")
MOULDS_MM = (1, 2, 3, 5, 8, 10, 15, 20, 25, 30, 40, 50)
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

    def settings_text(self, seed: int) -> str:
        """A campaign.toml that leaves all but the shelf and the moulds at the defaults."""
        return (
            f'title = "Simulated lab on {self.name}, with every alloy of {self.shelf[0]} hidden"\n'
            f"seed = {seed}\n\n[space]\nelements = {list(self.shelf)}\n"
            f"ranges = {{ {self.shelf[0]} = [20, 90] }}\n\n[lab]\nmoulds_mm = {list(MOULDS_MM)}\n"
        )

    def settings(self, seed: int) -> Settings:
        return parse_settings(self.settings_text(seed))

    def luck(self, seed: int) -> np.random.Generator:
        """The scatter of one campaign's castings."""
        return np.random.default_rng([seed, zlib.crc32(f"{self.name} {self.shape}".encode())])

    def true_dmax_mm(self, blends: Blends) -> np.ndarray:
        percent, peaks = 100 * blends.over(self.shelf), 100 * self.peaks
        if self.shape == "cones":
            away = cdist(percent, peaks, "cityblock") / 2
        else:
            away = np.hypot(_ROUNDING, cdist(percent, peaks) / np.sqrt(2)) - _ROUNDING
        return (self.peaks_mm * np.exp(-away / _FALL)).max(1)

    def passes(self, tests: pd.DataFrame, luck: np.random.Generator) -> np.ndarray:
        """Whether each `formula` comes out amorphous in its `mould_mm` or, with none, as a ribbon."""
        true_mm = self.true_dmax_mm(ALLOY.blends(tests["formula"]))
        size_mm = tests["mould_mm"].astype(float).fillna(RIBBON_MM).to_numpy()
        return true_mm * luck.lognormal(0, _SCATTER, len(tests)) >= size_mm

    def report(self, batch: pd.DataFrame, luck: np.random.Generator) -> pd.DataFrame:
        """The results of a proposed batch, as a table to import."""
        return batch[["sample", "formula", "process"]].assign(
            diameter_mm=batch["mould_mm"],
            structure=np.where(self.passes(batch, luck), "amorphous", "crystalline"),
            notes=SIMULATED,
        )
