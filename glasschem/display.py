"""The units that text and plots are made in. Like a locale, they are set once for a page or a command.

Whatever is stored, exported or given to a program is made in the `STANDARD` ones.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

ZERO_CELSIUS_K = 273.15


class Units(NamedTuple):
    celsius: bool = False
    by_weight: bool = False

    @property
    def name(self) -> str:
        return " ".join(["C"] * self.celsius + ["wt%"] * self.by_weight)


STANDARD = Units()
OTHERS = (Units(True, False), Units(False, True), Units(True, True))
UNITS = ContextVar("units", default=STANDARD)


@contextmanager
def showing(units: Units) -> Iterator[None]:
    token = UNITS.set(units)
    try:
        yield
    finally:
        UNITS.reset(token)


def degrees() -> str:
    return "°C" if UNITS.get().celsius else "K"


def temperature(value_k: Any) -> Any:
    """A number or an array, in `degrees()`."""
    return value_k - ZERO_CELSIUS_K if UNITS.get().celsius else value_k


def temperature_text(value_k: float, digits: str = ".0f") -> str:
    return f"{temperature(value_k):{digits}} {degrees()}"
