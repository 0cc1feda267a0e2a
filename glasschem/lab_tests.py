"""A test of glass forming: a rod, a wedge, or the quickest cooling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from glasschem.schema.items import RIBBON_MM
from glasschem.schema.schema import SHARED

# The usual length of a casting; and the metal that stays in the hearth and the gate, as a share of its mass.
LENGTH_MM, SPRUE_SHARE = 50, 0.25
# A wedge is taken to be this wide, or as wide as its thick end if that is more.
_WEDGE_WIDTH_MM = 10
WEDGE_COLUMNS = ("wedge_thin_mm", "wedge_thick_mm")


@dataclass(frozen=True)
class LabTest:
    process: str
    mould_mm: float | None = None
    # A wedge's thickness at each end.
    wedge_mm: tuple[float, float] | None = None

    @classmethod
    def of(cls, proposal: Mapping[Any, Any]) -> Self:
        """From a row of a batch."""
        mould_mm, thin_mm, thick_mm = (proposal.get(name) or 0 for name in ("mould_mm", *WEDGE_COLUMNS))
        return cls(
            proposal["process"],
            mould_mm if mould_mm > 0 else None,
            (thin_mm, thick_mm) if thin_mm > 0 else None,
        )

    @property
    def columns(self) -> dict[str, Any]:
        """As a row of a batch has it."""
        wedge = dict(zip(WEDGE_COLUMNS, self.wedge_mm or (), strict=False))
        return {"mould_mm": self.mould_mm or math.nan, "process": self.process, **wedge}

    @property
    def reach_mm(self) -> tuple[float, float]:
        """The least and the most Dmax that it can show. It is passed if it shows any."""
        if self.wedge_mm:
            thin_mm, thick_mm = (
                round(each * SHARED.processes["wedge"].rod_per_size, 6) for each in self.wedge_mm
            )
            return thin_mm, thick_mm
        return self.mould_mm or RIBBON_MM, self.mould_mm or RIBBON_MM

    @property
    def piece(self) -> str:
        return (f"{self.mould_mm:g} mm " if self.mould_mm else "") + SHARED.processes[self.process].piece

    @property
    def width_mm(self) -> float:
        """Of a wedge."""
        return max([_WEDGE_WIDTH_MM, *(self.wedge_mm or ())])

    def melt_cm3(self, length_mm: float = LENGTH_MM) -> float:
        """What fills its mould, with the sprue: nothing, where it has none."""
        section_mm2 = math.pi / 4 * (self.mould_mm or 0) ** 2
        if self.wedge_mm:
            section_mm2 = sum(self.wedge_mm) / 2 * self.width_mm
        return section_mm2 * length_mm / 1000 * (1 + SPRUE_SHARE)
