"""How predicted and measured values read, in plots and on pages."""

import math
from collections.abc import Mapping
from typing import Any

from glasschem.properties import NOTATION, interval_columns, percent


def known(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def axis_title(name: str, prefix: str = "") -> str:
    notation = NOTATION[name]
    title = f"{prefix}{notation.label}" + f" ({notation.unit})" * bool(notation.unit)
    return title[0].upper() + title[1:]


def number_text(value: float, name: str) -> str:
    return NOTATION[name].number(value) if known(value) else "–"


def chance_text(chance: float) -> str:
    return percent(chance) if known(chance) else "–"


def prediction_text(row: Mapping[str, Any], name: str) -> str:
    """A prediction with its 90% interval. A diameter always comes with the chance of being bulk at all."""
    low, high = (number_text(row[column], name) for column in interval_columns(name))
    text = f"{NOTATION[name].label} {NOTATION[name].quantity(row[name])} ({low}–{high})"
    return f"{text}, p_bulk {chance_text(row['p_bulk'])}" if name == "dmax_mm" else text
