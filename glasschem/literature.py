"""Literature tables: checking them, and merging the reports of one composition."""

from functools import partial

import numpy as np
import pandas as pd

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TABLE_ROWS
from glasschem.schema.headers import find
from glasschem.schema.items import BULK_MM
from glasschem.schema.numbers import Bound, sides
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.units import conversions, unit_name
from glasschem.systems import MaterialSystem

CLASSES = ("glass", "bulk")
# What a bundled table has that no model uses.
ABOUT_REPORTS = ("n_reports", "author", "year")


def tidy_literature(table: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """One checked row for each composition: `formula`, `glass`, `bulk` and the system's properties.

    `glass` and `bulk` are 1, 0 or missing. Repeated reports give their median, and conflicting classes
    resolve to the best one: a glass that was made outweighs a failure to make it.

    Other columns of numbers may be declared later, and their reports may differ in a condition. So those
    follow as they are, in rows of their own.
    """
    properties = list(system.built_in.properties)
    columns, others = [*CLASSES, *properties], other_columns(table, system)
    if "formula" not in table or not (others or set(columns) & set(table)):
        raise GlassloopError(f"A literature table needs `formula` and one of {', '.join(columns)}.")
    if len(table) > MAX_TABLE_ROWS:
        raise GlassloopError(f"The literature has {len(table):,} rows; the limit is {MAX_TABLE_ROWS:,}.")
    table = table.reset_index(drop=True)
    tidy = pd.DataFrame({name: _numbers(table, name, system) for name in columns}, index=table.index)
    if "dmax_mm" in tidy:
        tidy["bulk"] = tidy["bulk"].fillna(
            (tidy["dmax_mm"] >= BULK_MM).astype(float).where(tidy["dmax_mm"].notna())
        )
    of_glass = ["dmax_mm", "tg_k", *(name for name in properties if system.schema[name].holds_in == "glass")]
    made_glass = (tidy["bulk"] == 1) | tidy.filter(of_glass).notna().any(axis=1)
    tidy["glass"] = tidy["glass"].mask(made_glass, 1)
    tidy["bulk"] = tidy["bulk"].mask(tidy["glass"] == 0, 0).astype(float)

    compositions = [system.parse(text) for text in table["formula"]]
    tidy.insert(0, "formula", [system.format(composition) for composition in compositions])
    rules = {"formula": "first"} | dict.fromkeys(CLASSES, "max") | dict.fromkeys(properties, "median")
    if "source" in table:
        tidy["source"], rules["source"] = table["source"], "first"
    keys = pd.Series([composition.key for composition in compositions], dtype=str)
    merged = tidy.groupby(keys, sort=False).agg(rules)
    if "dmax_mm" in merged:
        merged["bulk"] = merged["bulk"].mask(merged["dmax_mm"].notna(), (merged["dmax_mm"] >= BULK_MM) * 1.0)
    apart = tidy.filter(["formula", "source"]).join(table[others]).dropna(subset=others, how="all")
    parts = [merged.dropna(subset=columns, how="all"), *[apart] * bool(others)]
    return pd.concat(parts, ignore_index=True)


def other_columns(table: pd.DataFrame, system: MaterialSystem) -> list[str]:
    own = {"formula", "source", *ABOUT_REPORTS, *CLASSES, *SHARED.properties, *system.built_in.properties}
    numbers = table.select_dtypes("number").dropna(axis=1, how="all")
    return [name for name in numbers if isinstance(name, str) and name not in own]


def as_declared(table: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """A literature with its other columns under the names, and in the units, that a campaign declares."""
    table, schema = table.copy(), system.schema
    for header in other_columns(table, system):
        if (found := find(header, schema)) and found.item.column not in SHARED.properties:
            # A header with no unit is in the one that was declared first, whatever has been since.
            kin = (one for one in schema.items.values() if one.name == found.item.name)
            item = next(kin) if found.unclear else found.item
            scale, offset = conversions(item.unit)[found.unit or unit_name(item.unit)]
            values = table.pop(header) * scale + offset
            table[item.column] = values.fillna(table[item.column]) if item.column in table else values
    return in_declared_units(table, schema)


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


def _numbers(table: pd.DataFrame, name: str, system: MaterialSystem) -> pd.Series:
    if name not in table:
        return pd.Series(np.nan, index=table.index)
    numbers = pd.to_numeric(table[name], errors="coerce").astype(float)
    least, most = [0, 1] if name in CLASSES else system.schema[name].published
    possible = numbers.isin([0, 1]) if name in CLASSES else numbers.between(least, most)
    wrong = table[table[name].notna() & ~possible]
    if len(wrong):
        allowed = "0 or 1" if name in CLASSES else f"a number from {least:g} to {most:g}"
        raise GlassloopError(
            f"In the literature, {name} of {wrong['formula'].iloc[0]} is {wrong[name].iloc[0]}; "
            f"it must be {allowed}, or empty."
        )
    return numbers
