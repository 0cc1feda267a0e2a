"""A table of reports: one row for each thing that a publication says of one composition.

It has `formula`; `glass` and `bulk`, each 1, 0 or missing; the system's properties, with a bound in their
`bounds` columns; a `name`; and its reference, as `source`. Other numbers may be declared later.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from glasschem.errors import GlassloopError
from glasschem.evidence import BOUNDS, findings
from glasschem.limits import MAX_TABLE_ROWS
from glasschem.literature.editions import blends_of
from glasschem.oxides import as_written
from glasschem.schema.items import BULK_MM, Item
from glasschem.schema.schema import SHARED
from glasschem.systems import MaterialSystem

CLASSES = ("glass", "bulk")
TEXTS = ("name", "source")
# What a bundled table has that no model uses.
ABOUT_REPORTS = ("n_reports", "author", "year")
# After the header of a column that is not declared, these name the columns of its bounds.
SIDES = (", at least", ", at most")


def checked_reports(table: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """With one formula for each composition, and the classes that the values imply."""
    columns, others = _kinds(table, system), other_columns(table, system)
    if "formula" not in table or not (others or set(columns) & set(table)):
        raise GlassloopError(f"A literature table needs `formula` and one of {', '.join(columns)}.")
    if len(table) > MAX_TABLE_ROWS:
        raise GlassloopError(f"The literature has {len(table):,} rows; the limit is {MAX_TABLE_ROWS:,}.")
    table = table.reset_index(drop=True)
    for _, message in impossible(table, system):
        raise GlassloopError(f"In the literature, {message}")
    reports = pd.DataFrame({name: _numbers(table, name) for name in columns})
    formulas = pd.Series(
        [
            text if as_written(str(text)) else system.format(system.parse(text))
            for text in table["formula"].tolist()
        ],
        dtype=str,
    )
    reports.insert(0, "formula", formulas.groupby(composition_keys(formulas, system)).transform("first"))
    reports = with_classes(reports.join(table[others]), system)
    said = reports.drop(columns="formula").notna().any(axis=1)
    return reports.join(table.reindex(columns=list(TEXTS)).astype("string"))[said].reset_index(drop=True)


def with_classes(reports: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """A rod of 1 mm is a bulk glass, and only a glass has a Tg."""
    value, low, high = (reports.get(name, np.nan) for name in ("dmax_mm", *SHARED["dmax_mm"].bounds))
    sizes = pd.DataFrame({"value": value, "low": low, "high": high}, reports.index)
    is_bulk = sizes[["value", "low"]].max(axis=1) >= BULK_MM
    is_not = (sizes["value"] < BULK_MM) | (sizes["high"] <= BULK_MM)
    bulk = reports["bulk"].fillna(pd.Series(np.select([is_bulk, is_not], [1, 0], np.nan), reports.index))
    built_in = system.built_in
    of_glass = [name for name in built_in.properties if built_in.schema[name].holds_in == "glass"]
    shown = reports.filter(["dmax_mm", "dmax_at_least_mm", "tg_k", *of_glass]).notna().any(axis=1)
    glass = reports["glass"].mask((bulk == 1) | shown, 1)
    return reports.assign(glass=glass, bulk=bulk.mask(glass == 0, 0))


def composition_keys(formulas: pd.Series, system: MaterialSystem) -> np.ndarray:
    """A number for each formula, shared by those that agree to two decimals."""
    blends, keys = blends_of(formulas, system), np.zeros(len(formulas), np.int64)
    cells = blends.sparse.tocoo()
    marks = np.random.default_rng(0).integers(2**62, size=len(system.components))
    marks = marks[[system.components.index(name) for name in blends.components]]
    np.add.at(keys, cells.row, marks[cells.col] * (1 + np.rint(1e4 * cells.data).astype(np.int64)))
    return keys


def other_columns(table: pd.DataFrame, system: MaterialSystem) -> list[str]:
    built_in = [*SHARED.properties.values(), *map(system.schema.__getitem__, system.built_in.properties)]
    own = {
        *ABOUT_REPORTS,
        *CLASSES,
        *TEXTS,
        *(name for one in built_in for name in (one.column, *one.bounds)),
    }
    numbers = table.select_dtypes("number").dropna(axis=1, how="all")
    return [name for name in numbers if isinstance(name, str) and name not in own]


def impossible(table: pd.DataFrame, system: MaterialSystem) -> Iterator[tuple[Any, str]]:
    """The label of each row with a value that no publication can have meant, and why."""
    for name, kind in _kinds(table, system).items():
        numbers = _numbers(table, name)
        if name in CLASSES:
            is_possible, allowed = numbers.isin([0, 1]), "0 or 1"
        else:
            item = system.schema[kind]
            least, most = item.published or item.possible or [-1e30, 1e30]
            is_possible, allowed = (
                numbers.between(least, most),
                f"a number from {item.shown(least):g} to {item.show(most)}",
            )
        for label, row in table[table[name].notna() & ~is_possible].iterrows() if name in table else ():
            yield label, f"{name} of {row['formula']} is {row[name]}; it must be {allowed}, or empty."


def reports_of(evidence: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """By entry: a log's evidence as reports, each with its `sample`. What is declared says its unit."""
    schema, built_in = system.schema, system.built_in
    found = findings(evidence, schema=schema)
    found[BOUNDS] = found[BOUNDS].mask(found["dmax_mm"].notna(), axis=0)
    conditions = [
        name for name in schema.influences if name not in built_in.schema and schema[name].is_number
    ]
    headers: dict[str, str] = {}
    for item in map(schema.__getitem__, (*system.properties, *conditions)):
        header = header_of(item)
        columns, own = (item.column, *item.bounds), (header, *(header + side for side in SIDES))
        headers |= zip(columns, columns if item.column in built_in.properties else own, strict=True)
    return found.filter(["sample", "formula", *CLASSES, *headers]).rename(columns=headers)


def header_of(item: Item) -> str:
    """That under which reports have something declared."""
    return item.header if item.unit else f"{item.name} (no unit)"


def _kinds(table: pd.DataFrame, system: MaterialSystem) -> dict[str, str]:
    """The classes, the built-in properties and the table's bounds on those, each with what it is of."""
    properties = system.built_in.properties
    bounds = {side: name for name in properties for side in system.schema[name].bounds if side in table}
    return {name: name for name in (*CLASSES, *properties)} | bounds


def _numbers(table: pd.DataFrame, name: str) -> pd.Series:
    return pd.to_numeric(table.reindex(columns=[name])[name], errors="coerce").astype(float)
