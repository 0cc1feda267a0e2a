"""A DSC run as read from its file, in kelvin, with the signal's sign as the file has it."""

from dataclasses import dataclass

import numpy as np

from glasschem.errors import GlassloopError

MAX_TEMPERATURE_K = 3500.0
MAX_SIGNAL = 1e12
MAX_RATE_K_MIN = 1e7  # chip calorimeters reach a few million


@dataclass(frozen=True, eq=False)
class Segment:
    """One heating, cooling or hold. `steady_k` is where a heating has reached its rate, if times show it."""

    number: int
    kind: str
    temperature_k: np.ndarray
    signal: np.ndarray
    rate_k_min: float | None = None
    steady_k: float | None = None

    def summary(self) -> dict[str, object]:
        return {
            "number": self.number,
            "kind": self.kind,
            "n_points": len(self.signal),
            "first_k": round(float(self.temperature_k[0]), 2),
            "last_k": round(float(self.temperature_k[-1]), 2),
            "rate_k_min": self.rate_k_min,
        }

    def __str__(self) -> str:
        return f"{self.number} ({self.kind}, {self.temperature_k[0]:.0f} to {self.temperature_k[-1]:.0f} K)"


@dataclass(frozen=True, eq=False)
class Trace:
    """A whole file. `exo` is the way exotherms point, "up" or "down", where the file or the user says.

    `usual_exo` is the maker's default, for a file that does not say. `chosen` is the segment asked for.
    """

    name: str
    segments: tuple[Segment, ...]
    n_points: int
    first_k: float
    last_k: float
    format: str = "plain columns"
    signal_unit: str = ""
    exo: str | None = None
    usual_exo: str | None = None
    chosen: int | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.exo not in ("up", "down", None):
            raise GlassloopError(f"Exotherms point 'up' or 'down', not '{self.exo}'.")
        if self.chosen is not None and all(each.number != self.chosen for each in self.segments):
            listed = ", ".join(map(str, self.segments[:20]))
            raise GlassloopError(f"{self.name} has no segment {self.chosen}. It has {listed}.")
        for segment in self.segments:
            check_values(segment.temperature_k, segment.signal, self.name)


def check_values(temperature_k: np.ndarray, signal: np.ndarray, name: str) -> None:
    """Refuse temperatures and heat flows that no calorimeter gives."""
    possible = (temperature_k > 0) & (temperature_k <= MAX_TEMPERATURE_K)
    if not possible.all():
        raise GlassloopError(
            f"{name} has a temperature of {temperature_k[~possible][0]:.6g} K, but a DSC run lies between "
            f"0 and {MAX_TEMPERATURE_K:.0f} K. Check the column (--columns) and its unit (--unit)."
        )
    largest = np.abs(signal).max(initial=0)
    if not largest <= MAX_SIGNAL:
        raise GlassloopError(f"{name} has a heat flow of {largest:g}; the limit is {MAX_SIGNAL:g}.")
