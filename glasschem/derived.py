"""Properties that are not measured, but follow from the amounts and from other properties.

`known` gives the values of any other column. The fractions may have more axes, to broadcast with those.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from glasschem.blends import Blends
from glasschem.estimates import estimate
from glasschem.expressions import parse_expression
from glasschem.schema.items import is_component
from glasschem.schema.schema import Schema

Known = Callable[[str], Any]


def calculate(expression: str, schema: Schema, blends: Blends, known: Known) -> np.ndarray:
    def value_of(name: str) -> Any:
        if is_component(name):
            return 100 * blends.fractions @ np.array([each == name for each in blends.components], float)
        return np.asarray(known(schema.column_of(name)), float)

    return parse_expression(expression)(value_of) + np.zeros(blends.fractions.shape[:-1])


def derive(column: str, schema: Schema, blends: Blends, known: Known) -> np.ndarray:
    item = schema[column]
    return (
        estimate(item.estimate, blends)
        if item.estimate
        else calculate(item.expression, schema, blends, known)
    )


def exact(column: str, schema: Schema, blends: Blends) -> np.ndarray:
    """One of the schema's `estimated`, which follow from the composition alone."""
    return derive(column, schema, blends, lambda other: exact(other, schema, blends))
