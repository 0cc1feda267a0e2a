"""A diffraction scan, and the radiation that turns its angles into Q."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TRACE_POINTS

Axis = Literal["2theta", "q"]
Curve = tuple[np.ndarray, np.ndarray]

# Kα1, in ångström.
ANODES = {"Cu": 1.5406, "Co": 1.7890, "Mo": 0.7093, "Cr": 2.2897, "Fe": 1.9360, "Ag": 0.5594, "Ga": 1.3401}
WAVELENGTH_RANGE_ANGSTROM = (0.01, 10.0)
MIN_POINTS = 10
MAX_SCANS = 20
_MAX_X = {"2theta": 180.0, "q": 100.0}
_MAX_INTENSITY = 1e30


@dataclass(frozen=True, eq=False)
class Scan:
    """Intensity against rising `x`: 2θ in degrees, or Q in 1/Å. `notes` say what reading it assumed.

    `seams` are where, in `x`, one range or exposure gives way to another.
    """

    name: str
    x: np.ndarray
    intensity: np.ndarray
    axis: Axis = "2theta"
    wavelength_angstrom: float | None = ANODES["Cu"]
    notes: tuple[str, ...] = ()
    seams: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not MIN_POINTS <= self.n_points <= MAX_TRACE_POINTS:
            raise GlassloopError(
                f"{self.name} has {self.n_points:,} points; "
                f"a scan needs at least {MIN_POINTS}, and the limit is {MAX_TRACE_POINTS:,}."
            )
        if self.intensity.shape != self.x.shape or not (np.abs(self.intensity) < _MAX_INTENSITY).all():
            raise GlassloopError(f"{self.name} has intensities that are missing or past {_MAX_INTENSITY:g}.")
        extreme = self.x[np.argmax(np.abs(self.x))]
        if not abs(extreme) <= _MAX_X[self.axis]:
            raise GlassloopError(
                f"{self.name} is not a diffraction scan: its axis reaches {extreme:g}, "
                f"and {self.axis_label} cannot pass {_MAX_X[self.axis]:g}."
            )
        if not (np.diff(self.x) > 0).all():
            raise GlassloopError(f"{self.name} is not a diffraction scan: its axis does not rise steadily.")
        low, high = WAVELENGTH_RANGE_ANGSTROM
        if self.axis == "2theta" and not low <= (self.wavelength_angstrom or 0) <= high:
            raise GlassloopError(
                f"{self.name}: the wavelength {self.wavelength_angstrom} Å is outside {low:g} to {high:g} Å."
            )

    @property
    def n_points(self) -> int:
        return len(self.x)

    @property
    def axis_label(self) -> str:
        return "Q (1/Å)" if self.axis == "q" else "2θ (°)"

    @property
    def q(self) -> np.ndarray:
        """The scattering vector 4π sin(θ) / λ of each point, in 1/Å."""
        if self.axis == "q" or self.wavelength_angstrom is None:
            return self.x
        return 4 * np.pi * np.sin(np.radians(self.x / 2)) / self.wavelength_angstrom

    def x_at(self, q: np.ndarray | float) -> np.ndarray:
        """Where values of Q fall on the scan's own axis."""
        return np.interp(q, self.q, self.x)

    def place(self, q: float) -> str:
        """A value of Q in words, on the scan's own axis."""
        return f"Q = {q:.2f}/Å" if self.axis == "q" else f"2θ = {self.x_at(q):.1f}°"


@dataclass(frozen=True)
class Contents:
    """What a file holds: curves of (x, intensity), and what it says of their axis and radiation."""

    curves: list[Curve]
    axis: str | None = "2theta"
    wavelength_angstrom: float | None = None
    notes: tuple[str, ...] = ()
