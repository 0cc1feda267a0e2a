"""Values that are possible, but more likely a slip than a result."""

import datetime
from itertools import pairwise
from typing import Any

from db.entries import Entry
from db.fields import QUANTITIES, TEMPERATURES

# Before the first metallic glass: a wrong century, or a spreadsheet's day number.
_EARLIEST = "1950-01-01"


def doubts(entry: Entry) -> list[str]:
    """A sentence for each value that a person should be asked about."""
    found = []
    values: dict[str, Any] = entry.values() | {"mass_loss_percent": entry.loss_percent}
    for name, quantity in QUANTITIES.items():
        low, high = quantity.usual
        if values[name] is not None and not low <= values[name] <= high:
            hint = " Is it in °C?" if quantity.unit == "K" and values[name] < low else ""
            found.append(
                f"{quantity.label} is {quantity.show(values[name])}; "
                f"it is usually from {low:g} to {quantity.show(high)}.{hint}"
            )
    measured = [(QUANTITIES[name].label, values[name]) for name in TEMPERATURES if values[name] is not None]
    for (lower, lower_k), (upper, upper_k) in pairwise(measured):
        if upper_k < lower_k:
            found.append(f"{upper} ({upper_k:g} K) is below {lower} ({lower_k:g} K).")
    # It may already be tomorrow where the lab is.
    tomorrow = (datetime.date.today() + datetime.timedelta(days=1)).isoformat()
    if entry.date and not _EARLIEST <= entry.date <= tomorrow:
        found.append(
            f"The date {entry.date} is {'in the future' if entry.date > tomorrow else 'very long ago'}."
        )
    return list(dict.fromkeys(found))
