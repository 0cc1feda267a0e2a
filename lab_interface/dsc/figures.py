"""The figures that an analysis is summed up in."""

from collections.abc import Mapping
from typing import Any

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


def derived_figures(found: Mapping[str, Any]) -> dict[str, float | None]:
    tg, tx, tl = (found[name] for name in ("tg_k", "tx_k", "tl_k"))
    return {
        "delta_tx_k": round(tx - tg, 1) if tg and tx else None,
        "trg": round(tg / tl, 4) if tg and tl else None,
        "gamma": round(tx / (tg + tl), 4) if tg and tx and tl else None,
    }
