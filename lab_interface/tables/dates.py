"""Dates in the usual spellings. Whether 03/04/2026 is March or April is never guessed."""

import datetime as dt
import re
from collections.abc import Iterable
from contextlib import suppress

from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.schema.spelling import Cell, plain

# How month names start, in English, German, French, Spanish and Italian.
_MONTHS = (
    *("jan|jän|ene|gen", "feb|fév|fev", "mar|mär|mrz", "apr|avr|abr", "may|mai|mag", "jun|juin|giu"),
    *("jul|juil|lug", "aug|aoû|aou|ago", "sep|set", "oct|okt|ott", "nov", "dec|dez|déc|dic"),
)
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|de)\b")
_TIME = re.compile(
    r"(?:t|,? (?:at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d:?\d\d)?$"
)
_SPREADSHEET_EPOCH = dt.date(1899, 12, 30)
_YEARS = range(1950, 2100)


def settle_order(cells: Iterable[Cell]) -> str | None:
    """The one order that fits all of a column's dates, as 14/03/2026 settles 03/04/2026 beside it."""
    dates = [found for cell in set(cells) if (found := date_readings(cell)) and "stated" not in found]
    years = {
        order: {found[order].year for found in dates}
        for order in ("dmy", "mdy", "ymd")
        if all(order in found for found in dates)
    }
    # 14/03/26, 17/03/26 and 23/03/26 are days of one year, not the same day in three years.
    if any(len(seen) > 2 for seen in years.values()):
        years = {order: seen for order, seen in years.items() if len(seen) == 1} or years
    return next(iter(years)) if len(years) == 1 else None


def read_date(cell: Cell, order: str | None) -> dt.date:
    readings = date_readings(cell)
    if not readings:
        raise GlassloopError(f"{shown(cell)} is not a date such as 2026-03-14.")
    if order in readings:
        return readings[order]
    if order is None or "stated" in readings:
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        raise Unsettled(
            f"{shown(cell)} could be {' or '.join(f'{date} ({name})' for name, date in readings.items())}. "
            "Write dates with the full year first, or give --date-order.",
            "date_order",
        )
    raise GlassloopError(f"{shown(cell)} is not a date in the order {order}.")


def date_readings(cell: Cell) -> dict[str, dt.date]:
    """The date under each order that gives one; under "stated" where the spelling leaves no doubt."""
    text = plain(cell).lower()[:80]
    if re.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?", text):
        return {"stated": _SPREADSHEET_EPOCH + dt.timedelta(days=int(text[:5]))}
    text = re.sub(r"[年月日]", " ", _WEEKDAY.sub(" ", _TIME.sub("", text)))
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", text)
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    names = [part for part in parts if not part.isdecimal()]
    if len(parts) != 3 or len(names) > 1:
        return {}
    if names:
        month = next((str(n) for n, start in enumerate(_MONTHS, 1) if re.match(start, names[0])), "0")
        first, last = (part for part in parts if part.isdecimal())
        orders = {"stated": (first, month, last) if len(first) == 4 else (last, month, first)}
    elif len(parts[0]) == 4:
        orders = {"stated": (parts[0], parts[1], parts[2])}
    else:
        a, b, c = parts
        orders = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}
    readings = {}
    for order, (year, month, day) in orders.items():
        with suppress(ValueError, OverflowError):
            full_year = int(year) + (0 if len(year) != 2 else 2000 if year < "70" else 1900)
            if full_year in _YEARS and len(day) <= 2:
                readings[order] = dt.date(full_year, int(month), int(day))
    return readings
