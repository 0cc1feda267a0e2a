"""Columns of numbers that are not known, each of which could be declared as a property or a condition."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from agent.settings.declarations import declared, name_of
from glasschem.errors import GlassloopError
from glasschem.schema.headers import find
from glasschem.schema.spelling import Cell, plain
from glasschem.schema.units import ALL_UNITS, unit_name
from glasschem.systems import MaterialSystem
from lab_interface.tables.amounts import is_total
from lab_interface.tables.columns import Column, predicted_columns
from lab_interface.tables.layout import Layout, read_layout
from lab_interface.tables.sheets import Source
from lab_interface.tables.text import has_no_value

_NUMERIC = re.compile(
    r"[<>≤≥~≈]?=? ?[+-]?(?:\d{1,3}[ '’])*[\d.,]*\d[\d.,]*(?:e[+-]?\d+)?(?: ?(?:±|\+/?-) ?[\d.,]+)?[*†‡]*",
    re.I,
)
_WITH_UNIT = re.compile(r"(.+?) ?(?:[(\[](.+)[)\]]|(?:/|, | in ) ?(.+))")
# A column is one of numbers if this share of its cells are.
_MOSTLY = 0.5


@dataclass(frozen=True)
class Offer:
    header: str
    name: str
    unit: str


def numeric_columns(layout: Layout, columns: Sequence[Column]) -> list[Column]:
    """Those among some columns that hold numbers, and do more than count the rows."""

    def is_numeric(cells: list[Cell]) -> bool:
        texts = [plain(cell) for cell in cells[:200] if not has_no_value(cell)]
        counts = len(texts) > 2 and any(
            texts == [str(n + start) for n in range(len(texts))] for start in (0, 1)
        )
        return (
            not counts
            and sum(bool(_NUMERIC.fullmatch(text[:40])) for text in texts) >= _MOSTLY * len(texts) > 0
        )

    return [
        one
        for one in columns
        if not re.fullmatch(r"column \d+", one.header) and not is_total(one)
        if is_numeric([row[one.index] for row in layout.body.values() if row[one.index] != ""])
    ]


def offers_in(layout: Layout) -> list[Offer]:
    """Each is a declaration that would be accepted, and under which its column would be read."""
    system = layout.system
    predicted = predicted_columns([column.header for column in layout.columns], system.schema)
    unknown = [
        one for one in layout.columns if not one.field and one.header not in {*predicted, *system.goals}
    ]
    offers = []
    for column in numeric_columns(layout, unknown):
        offer = _offer(column.header)
        with suppress(GlassloopError):
            schema = system.schema.with_items(declared({offer.name: {"unit": offer.unit}}, {}, system, ()))
            if (found := find(offer.header, schema)) and found.item.name == name_of(offer.name):
                offers.append(offer)
    return offers


def offers_of(source: Source, system: MaterialSystem, sheet: str | None) -> list[Offer]:
    """For a table that could not be imported, perhaps because none of its results is known yet."""
    try:
        return offers_in(read_layout(source, system, sheet, needs_result=False))
    except GlassloopError:
        return []


def _offer(header: str) -> Offer:
    if found := _WITH_UNIT.fullmatch(header):
        return Offer(header, found[1], found[2] or found[3])
    for cut in re.finditer(r"[_ ]", header):
        if unit_name(unit := header[cut.end() :]) in ALL_UNITS:
            return Offer(header, header[: cut.start()], unit.replace("_", "/"))
    return Offer(header, header, "")
