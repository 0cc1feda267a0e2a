"""The fields of an entry: their units, and the values that are possible and usual."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TEXT_LENGTH

MAX_ID_LENGTH = 100
ZERO_CELSIUS_K = 273.15


@dataclass(frozen=True)
class Quantity:
    """Outside `possible` a value is refused. Outside `usual` it is queried."""

    label: str
    unit: str
    possible: tuple[float, float]
    usual: tuple[float, float]

    def show(self, value: float) -> str:
        return f"{value:g} {self.unit}".strip()

    def checked(self, value: Any) -> float:
        """The value as a float, rounded so that it is the same after a trip through a spreadsheet."""
        low, high = self.possible
        if not math.isfinite(value):
            raise GlassloopError(f"{self.label} is {value}, which is not a number that can be measured.")
        if not low <= value <= high:
            raise GlassloopError(
                f"{self.label} is {self.show(value)}; it must be from {low:g} to {self.show(high)}."
            )
        return round(float(value), 6) + 0.0  # adding zero turns -0.0 into 0.0, as SQLite does


_DMAX = Quantity("Dmax", "mm", (0.001, 1000), (0.1, 100))
QUANTITIES = {
    "mass_in_g": Quantity("Mass weighed in", "g", (0.001, 1e7), (0.1, 1e5)),
    "mass_out_g": Quantity("Mass after melting", "g", (0.001, 1e7), (0.1, 1e5)),
    "mass_loss_percent": Quantity("Mass loss", "%", (-100, 100), (-1, 50)),
    "remelts": Quantity("Remelts", "", (0, 1000), (0, 30)),
    "diameter_mm": Quantity("Diameter", "mm", (0.001, 1000), (0.2, 100)),
    "wheel_speed_m_s": Quantity("Wheel speed", "m/s", (0.01, 1000), (1, 100)),
    "thickness_um": Quantity("Thickness", "µm", (0.001, 1e5), (3, 500)),
    "melt_temperature_k": Quantity("Melting temperature", "K", (1, 5000), (500, 3500)),
    "hold_time_min": Quantity("Time at temperature", "min", (0.001, 1e6), (0.1, 10_000)),
    "dmax_low_mm": _DMAX,
    "dmax_high_mm": _DMAX,
    "tg_k": Quantity("Tg", "K", (1, 5000), (280, 1500)),
    "tx_k": Quantity("Tx", "K", (1, 5000), (290, 1700)),
    "tm_k": Quantity("Tm", "K", (1, 5000), (400, 3300)),
    "tl_k": Quantity("Tl", "K", (1, 5000), (400, 3500)),
    "heating_rate_k_min": Quantity("Heating rate", "K/min", (0.001, 1e9), (0.5, 500)),
}
CHOICES = {
    "melt_method": ("arc", "induction", "furnace"),
    "process": ("cast", "melt_spin", "quench"),
    "casting_method": ("suction", "injection", "tilt", "drop", "centrifugal"),
    "outcome": ("ok", "failed", "oxidised", "not_filled"),
    "structure": ("amorphous", "partial", "crystalline", "phase_separated"),
}
# These are stored in the table of that name.
CONDITIONS = ("casting_method",)
# In the order in which they come on heating.
TEMPERATURES = ("tg_k", "tx_k", "tm_k", "tl_k")
MELT_FIELDS = ("melt_method", "mass_in_g", "mass_out_g", "mass_loss_percent", "remelts")
DSC_FIELDS = (*TEMPERATURES, "heating_rate_k_min")
DMAX_FIELDS = ("dmax_low_mm", "dmax_high_mm")
# The kinds of measurement, and the fields of which each fills at least one.
FINDINGS = {"xrd": ("structure",), "dmax": DMAX_FIELDS, "dsc": TEMPERATURES, "edx": ("edx",)}
# What the models learn from.
RESULT_FIELDS = ("structure", *DMAX_FIELDS, *TEMPERATURES)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def clean_text(text: object, label: str, limit: int = MAX_TEXT_LENGTH) -> str:
    """Text that any file or terminal can hold: trimmed, with plain newlines and no control characters."""
    # The same words must be the same text, whichever system's spreadsheet saved them.
    uniform = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", str(text))).replace("\xa0", " ")
    cleaned = _CONTROL.sub("\ufffd", uniform.strip())
    if len(cleaned) > limit:
        raise GlassloopError(f"The {label} has {len(cleaned):,} characters; the limit is {limit:,}.")
    return cleaned


def clean_id(text: object, label: str) -> str:
    return clean_text(" ".join(str(text).split()), label, MAX_ID_LENGTH)


def dmax_text(low_mm: float | None, high_mm: float | None) -> str | None:
    """A stated Dmax as a table has it: 5, >5, <3 or 3-5."""
    if low_mm is None:
        return None if high_mm is None else f"<{high_mm:.10g}"
    if high_mm is None:
        return f">{low_mm:.10g}"
    return f"{low_mm:.10g}" if low_mm == high_mm else f"{low_mm:.10g}-{high_mm:.10g}"
