"""The figures that an analysis is summed up in."""

import re
from collections.abc import Mapping
from typing import Any

from db.fields import TEMPERATURES
from glasschem import display

# Each with its label, unit and digits.
FIGURES = {
    "tg_k": ("Tg", "K", 1),
    "tx_k": ("Tx", "K", 1),
    "tm_k": ("Tm", "K", 1),
    "tl_k": ("Tl", "K", 1),
    "delta_tx_k": ("Tx - Tg", "K", 1),
    "trg": ("Trg", "", 3),
    "gamma": ("Gamma", "", 3),
}


def shown_figures(found: Mapping[str, Any]) -> dict[str, tuple[str, str, str]]:
    """By name: each one's label, its value or nothing, and its unit."""
    shown = {}
    for name, (label, unit, digits) in FIGURES.items():
        value = found[name] and (display.temperature(found[name]) if name in TEMPERATURES else found[name])
        shown[name] = label, "" if value is None else f"{value:.{digits}f}", unit and display.degrees()
    return shown


def shown_note(note: str) -> str:
    """Notes are stored with their file, so one that names a temperature has it in K."""
    return re.sub(r"(?<= at )(\d+) K", lambda found: display.temperature_text(float(found[1])), note)


def derived_figures(found: Mapping[str, Any]) -> dict[str, float | None]:
    tg, tx, tl = (found[name] for name in ("tg_k", "tx_k", "tl_k"))
    return {
        "delta_tx_k": round(tx - tg, 1) if tg and tx else None,
        "trg": round(tg / tl, 4) if tg and tl else None,
        "gamma": round(tx / (tg + tl), 4) if tg and tx and tl else None,
    }
