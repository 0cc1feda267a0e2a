"""Values that are possible, but more likely a slip than a result."""

import datetime
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from db.entries import Entry
from db.fields import DMAX_FIELDS, TEMPERATURES
from glasschem.schema.numbers import sides
from glasschem.schema.schema import Schema

# Before the first metallic glass: a wrong century, or a spreadsheet's day number.
_EARLIEST = "1950-01-01"


def has_numbers(names: Iterable[str], schema: Schema) -> bool:
    """Whether any of these fields holds a number, which a person may have stood by."""
    return any(name in DMAX_FIELDS or (name in schema and schema[name].is_number) for name in names)


def doubts(entry: Entry, schema: Schema) -> list[str]:
    """A sentence for each value that a person should be asked about."""
    found = []
    values: dict[str, Any] = {**entry.filled, "mass_loss_percent": entry.loss_percent}
    for name, value in values.items():
        item = schema.items.get("dmax_mm" if name in DMAX_FIELDS else name)
        if item and item.usual:
            low, high = item.usual
            for side in (side for side in sides(value) if side is not None and not low <= side <= high):
                hint = " Is it in °C?" if item.unit == "K" and side < low else ""
                found.append(
                    f"{item.label} is {item.show(value)}; "
                    f"it is usually from {low:g} to {item.show(high)}.{hint}"
                )
    for rising in (TEMPERATURES, schema.rising):
        measured = [(schema[k].label, values[k]) for k in rising if isinstance(values.get(k), int | float)]
        for (lower, lower_k), (upper, upper_k) in pairwise(measured):
            if upper_k < lower_k:
                found.append(f"{upper} ({upper_k:g} K) is below {lower} ({lower_k:g} K).")
    if entry.mass_in_g and entry.mass_out_g and entry.mass_loss_percent is not None:
        weighed = 100 * (1 - entry.mass_out_g / entry.mass_in_g)
        if abs(weighed - entry.mass_loss_percent) > 1:
            found.append(f"Mass loss is {entry.mass_loss_percent:g} %, but the masses give {weighed:.2f} %.")
    # It may already be tomorrow where the lab is.
    tomorrow = (datetime.date.today() + datetime.timedelta(days=1)).isoformat()
    if entry.date and not _EARLIEST <= entry.date <= tomorrow:
        found.append(
            f"The date {entry.date} is {'in the future' if entry.date > tomorrow else 'very long ago'}."
        )
    return list(dict.fromkeys(found))


def spoilt_doubt(entry: Entry) -> str:
    return (
        f"The melt or the making of {entry.specimen or entry.sample} is recorded as having gone wrong, "
        "so this will not count as evidence. If it comes from a new attempt, record that first."
    )
