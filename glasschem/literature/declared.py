"""A literature's other columns, under the names and in the units that a campaign declares."""

from functools import partial

import numpy as np
import pandas as pd

from glasschem.literature.reports import SIDES, other_columns
from glasschem.schema.headers import find
from glasschem.schema.numbers import Bound, sides
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.units import conversions, unit_name
from glasschem.systems import MaterialSystem


def as_declared(table: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    table, schema = table.copy(), system.schema
    for header in other_columns(table, system):
        side = next((side for side in SIDES if header.endswith(side)), "")
        if (found := find(header.removesuffix(side), schema)) and found.item.column not in SHARED.properties:
            # A header with no unit is in the one that was declared first, whatever has been since.
            kin = (one for one in schema.items.values() if one.name == found.item.name)
            item = next(kin) if found.unclear else found.item
            scale, offset = conversions(item.unit)[found.unit or unit_name(item.unit)]
            values = table.pop(header) * scale + offset
            if item.retired and (successor := schema.successor(item)):
                item, values = schema[successor[0]], values * successor[1][0] + successor[1][1]
            column = item.bounds[SIDES.index(side)] if side else item.column
            table[column] = values.fillna(table[column]) if column in table else values
    return table


def in_declared_units(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Values in a unit that is no longer declared count for the one that is, if they convert."""
    for column, item in schema.items.items():
        if item.retired and column in table and (successor := schema.successor(item)):
            name, (scale, offset) = successor
            values = table[column].astype(object).map(partial(_converted, scale, offset), na_action="ignore")
            table = table.assign(
                **{name: values.where(values.notna(), table.get(name, np.nan)).infer_objects()}
            )
    return table


def _converted(scale: float, offset: float, value: Bound | float) -> Bound | float:
    return Bound.of(*(None if side is None else side * scale + offset for side in sides(value)))
