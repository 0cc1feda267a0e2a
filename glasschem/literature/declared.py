"""A literature's other columns, under the names and in the units that a campaign declares."""

from functools import partial

import numpy as np
import pandas as pd

from glasschem.literature.reports import SIDES, other_columns
from glasschem.schema.headers import Found, find
from glasschem.schema.numbers import Bound, converted, sides
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.units import Conversion, conversions, unit_name
from glasschem.systems import MaterialSystem


def as_declared(
    table: pd.DataFrame, system: MaterialSystem, temperature_unit: str | None = ""
) -> pd.DataFrame:
    """A value that the declaration calls impossible is left out.

    Temperatures that state no unit are in `temperature_unit`: if that is "", the declared one. If it is None,
    nobody has said, and they stay as they are.
    """
    table, schema = table.copy(), system.schema
    for header in other_columns(table, system):
        side = next((side for side in SIDES if header.endswith(side)), "")
        found = find(header.removesuffix(side), schema)
        if not found or found.item.column in SHARED.properties:
            continue
        # The reader has passed over a header such as E, which only might be of a built-in property.
        is_a_guess = found.loose and found.item.unit and found.item.column in system.built_in.properties
        if is_a_guess or (temperature_unit is None and is_bare(found)):
            continue
        # A header with no unit is in the one that was declared first, whatever has been since.
        kin = (one for one in schema.items.values() if one.name == found.item.name)
        item = next(kin) if found.unclear else found.item
        unit = found.unit or unit_name((item.is_temperature and temperature_unit) or item.unit)
        scale, offset = conversions(item.unit)[unit]
        values = table.pop(header) * scale + offset
        if item.retired and (successor := schema.successor(item)):
            item, values = schema[successor[0]], values * successor[1][0] + successor[1][1]
        values = values.where(values.between(*item.possible)) if item.possible else values
        column = item.bounds[SIDES.index(side)] if side else item.column
        table[column] = values.fillna(table[column]) if column in table else values
    return table


def is_bare(found: Found) -> bool:
    """Whether a header is of a temperature, and does not say in what unit."""
    return found.item.is_temperature and not found.unit


def in_declared_units(table: pd.DataFrame, schema: Schema, prefix: str = "") -> pd.DataFrame:
    """Values and intervals in a unit that is no longer declared count for the one that is."""
    for item in schema.items.values():
        if not (item.retired and (successor := schema.successor(item))):
            continue
        olds, news = (
            [prefix + k for k in (one.column, *one.interval)] for one in (item, schema[successor[0]])
        )
        for old, new in zip(olds, news, strict=True):
            if old in table:
                values = table[old].astype(object).map(partial(_converted, successor[1]), na_action="ignore")
                values = values.where(values.notna(), table.get(new, np.nan)).infer_objects()
                table = table.assign(**{new: values})
    return table


def _converted(conversion: Conversion, value: Bound | float) -> Bound | float:
    return Bound.of(*(None if side is None else converted(side, conversion) for side in sides(value)))
