"""How predicted and measured values read, in plots and on pages."""

import math
from collections.abc import Mapping
from typing import Any

from glasschem.schema.items import Property, percent
from glasschem.schema.numbers import Bound


def known(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def number_text(value: float, item: Property) -> str:
    return item.number(value) if known(value) else "–"


def chance_text(chance: float) -> str:
    return percent(chance) if known(chance) else "–"


def prediction_text(row: Mapping[str, Any], item: Property) -> str:
    """A prediction with its 90% interval. A diameter always comes with the chance of being bulk at all."""
    text = f"{item.label} {item.with_interval(row, dash='–')}"
    return f"{text}, p_bulk {chance_text(row['p_bulk'])}" if item.column == "dmax_mm" else text


def measured_text(low: float, high: float, item: Property) -> str:
    """A value or a bound, with NaN on an open side."""
    return item.show(Bound.of(*(float(f"{side:.5g}") if known(side) else None for side in (low, high))))
