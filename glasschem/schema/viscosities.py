"""The points of a viscosity curve that one entry holds: one in its own columns, and the rest as text."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from glasschem.display import STANDARD, showing
from glasschem.errors import GlassloopError, shown
from glasschem.schema.items import AT, FURTHER, LOG_VISCOSITY, VISCOSITY
from glasschem.schema.numbers import sides
from glasschem.schema.schema import Schema

# By column: a viscosity or its logarithm, and the temperature.
Point = Mapping[str, Any]
COLUMNS = (VISCOSITY, LOG_VISCOSITY, AT, FURTHER)
_POINT = re.compile(r"(?i)(.*(?:p|pa.?s|poise)) (?:at|@) (.+)")


def points_in(values: Mapping[str, Any], schema: Schema) -> list[Point]:
    first = {name: values[name] for name in (VISCOSITY, LOG_VISCOSITY, AT) if name in values}
    terms = filter(None, map(str.strip, values.get(FURTHER, "").split(";")))
    points = [*filter(None, [first]), *(_read(term, schema) for term in terms)]
    if any(AT not in point or len(point) < 2 for point in points):
        raise GlassloopError(
            "A viscosity and its temperature go together. In a table, head the temperature's column "
            "'viscosity temperature', or the viscosity's like 'log η at 1200 °C (Pa·s)'."
        )
    if points and not first:
        raise GlassloopError("Give the first point as the viscosity and its temperature.")
    return points


def as_columns(points: Sequence[Point], schema: Schema) -> dict[str, Any]:
    """The inverse of `points_in`. The order that they come in makes no difference."""
    first, *rest = sorted(points, key=lambda point: (sides(point[AT])[0] or 0, _text(point, schema)))
    return {**first, FURTHER: "; ".join(_text(point, schema) for point in rest)} if rest else dict(first)


def measured_points(values: Mapping[str, Any], schema: Schema) -> list[tuple[float, float]]:
    """Each log10 of Pa·s, and its temperature in K. A bound is no point of a curve."""
    return [
        (point[LOG_VISCOSITY] if LOG_VISCOSITY in point else math.log10(point[VISCOSITY]), point[AT])
        for point in points_in(values, schema)
        if not any(isinstance(value, str) for value in point.values())
    ]


@showing(STANDARD)
def _text(point: Point, schema: Schema) -> str:
    name = LOG_VISCOSITY if LOG_VISCOSITY in point else VISCOSITY
    return f"{schema[name].show(point[name])} at {schema[AT].show(point[AT])}"


def _read(term: str, schema: Schema) -> Point:
    if not (found := _POINT.fullmatch(term)):
        raise GlassloopError(f"{shown(term)} is no point of a viscosity curve, like 300 poise at 1300C.")
    texts = {LOG_VISCOSITY if "log" in found[1].lower() else VISCOSITY: found[1], AT: found[2]}
    return {name: schema[name].checked(schema[name].read(text)) for name, text in texts.items()}
