"""The properties that a campaign can aim at, and how they are written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Notation:
    label: str
    unit: str
    digits: str

    def number(self, value: float) -> str:
        return f"{float(format(value, self.digits)):g}"

    def quantity(self, value: float) -> str:
        return f"{self.number(value)} {self.unit}".strip()


NOTATION = {
    "dmax_mm": Notation("Dmax", "mm", ".2g"),
    "tg_k": Notation("Tg", "K", ".0f"),
    "tx_k": Notation("Tx", "K", ".0f"),
    "tl_k": Notation("Tl", "K", ".0f"),
    "delta_tx_k": Notation("Tx - Tg", "K", ".0f"),
    "trg": Notation("Trg", "", ".3f"),
    "cost_usd_kg": Notation("cost", "USD/kg", ".3g"),
}


def interval_columns(name: str) -> tuple[str, str]:
    """The columns that hold a property's interval: `tg_low_k` and `tg_high_k` for `tg_k`."""
    stem, _, unit = name.rpartition("_")
    return (f"{stem}_low_{unit}", f"{stem}_high_{unit}") if stem else (f"{name}_low", f"{name}_high")


def with_interval(row: Mapping[str, Any], name: str) -> str:
    """A predicted property from a row of predictions, such as "685 K (660-710)"."""
    notation, (low, high) = NOTATION[name], interval_columns(name)
    interval = f" ({notation.number(row[low])}-{notation.number(row[high])})" if low in row else ""
    return notation.quantity(row[name]) + interval


def percent(probability: float) -> str:
    """A chance in words that never claims certainty."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"
