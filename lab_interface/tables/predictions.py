"""Predictions in a table of results, which must never pass for measurements."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from db.fields import DMAX_FIELDS
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.schema.items import Property
from glasschem.schema.numbers import number_readings
from glasschem.schema.spelling import as_text, plain
from glasschem.schema.units import conversions
from glasschem.systems import MaterialSystem
from lab_interface.tables.columns import Column
from lab_interface.tables.layout import Layout

# Only the models write these, and the intervals of all but Dmax.
_MARKS = {"p_glass", "p_bulk", "p_pass", "nearest", "nearest_distance"}
# A cell, or the cells of a row or a column together, could match a prediction by chance less often than this.
_NO_CHANCE = 1e-4
# Measurements fall about this near their prediction, as a share of it.
_TEMPERATURE_SPREAD, _DMAX_SPREAD, _OTHER_SPREAD = 0.05, 1.0, 0.2


@dataclass(frozen=True)
class Predicted:
    """What was predicted for each proposal, by its id and by the key of its composition."""

    by_label: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)

    @classmethod
    def of(cls, log: Log) -> Self:
        by_label = defaultdict(list)
        with log.snapshot():
            for sample, predictions in log.predicted().items():
                for label in (sample.casefold(), log.ledger().recipes[sample][0].composition.key):
                    by_label[label].append(predictions)
        return cls(by_label)


class _Number(NamedTuple):
    row: int
    column: Column
    # How likely a measurement is to look as much like a prediction; 1 if it does not.
    chance: float


def clear_predictions(layout: Layout, predicted: Predicted) -> list[int]:
    """Empty the cells that hold a prediction, however it was rounded. Returns their rows."""
    numbers = list(_numbers(layout, predicted, layout.system))
    groups: dict[object, list[_Number]] = defaultdict(list)
    for one in numbers:
        for key in (one.row, one.column):
            groups[key].append(one)
    copied = set()
    for group in groups.values():
        matching = [one for one in group if one.chance < 1]
        if 2 * len(matching) > len(group) and math.prod(one.chance for one in matching) < _NO_CHANCE:
            copied.update(matching)
    copied.update(one for one in numbers if one.chance < 10 * _NO_CHANCE)
    for one in copied:
        layout.body[one.row][one.column.index] = ""
    return sorted({one.row for one in copied})


def _numbers(layout: Layout, predicted: Predicted, system: MaterialSystem) -> Iterator[_Number]:
    headers = {column.header for column in layout.columns}
    schema, of_dmax = system.schema, {"dmax_mm", *DMAX_FIELDS}
    marks = _MARKS.union(*(item.interval for item in schema.properties.values())) - of_dmax
    marked = bool(headers & marks) or headers.issuperset(of_dmax)
    columns = [
        (column, column.item)
        for column in layout.columns
        if isinstance(column.item, Property)
        and conversions(column.item.unit).get(column.unit or "", (1, 0)) == (1, 0)
    ]
    for number, row in layout.body.items() if columns and (marked or predicted.by_label) else ():
        logged = [
            one for label in _labels(layout, number, system) for one in predicted.by_label.get(label, ())
        ]
        for column, item in columns:
            name = column.field or ""
            if not (readings := number_readings(text := plain(row[column.index]))):
                continue
            value, step = readings[-1], 10.0 ** -len(text.replace(",", ".").partition(".")[2])
            expected = [one[name] for one in logged if one.get(name)]
            matches = any(abs(value - each) <= 0.51 * step + 1e-9 for each in expected)
            # `predict` logs nothing, but it gives more digits than any instrument.
            unlogged = marked and not expected and column.header == name and step < 1e-3 * min(abs(value), 1)
            if value and (matches or unlogged):
                spread = (
                    _TEMPERATURE_SPREAD
                    if item.is_temperature
                    else _DMAX_SPREAD
                    if name in of_dmax
                    else _OTHER_SPREAD
                )
                yield _Number(number, column, min(step / (abs(value) * spread), 0.5))
            else:
                yield _Number(number, column, 1)


def _labels(layout: Layout, number: int, system: MaterialSystem) -> Iterator[str]:
    for column in layout.columns:
        text = as_text(layout.body[number][column.index])
        if column.field == "sample":
            yield text.casefold()
        elif column.field == "formula":
            with suppress(GlassloopError):
                yield system.parse(text).key
