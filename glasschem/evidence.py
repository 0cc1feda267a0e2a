"""Evidence: all that is known, from the literature or from a lab, as one long table.

Each row says that a `property` of a `formula` lies from `low` to `high`. They are equal for a value, and
empty on the open side of a bound. The property `glass` is 1 or 0. Rows of one report share an `entry`. Each
condition that bears on a property has a column of its `Condition.code`. `shape_sd` is how much less sure than
a rod's a bound on ln Dmax is.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from glasschem.schema.items import AT, BULK_MM, RIBBON_MM
from glasschem.schema.numbers import sides
from glasschem.schema.schema import Schema
from glasschem.systems import ALLOY
from glasschem.viscosity import LEVEL, reached

BOUNDS = ["dmax_at_least_mm", "dmax_at_most_mm"]
_REPORT = ["entry", "sample", "formula", "confirmed", "source", "shape_sd"]


def as_evidence(table: pd.DataFrame, schema: Schema = ALLOY.schema) -> pd.DataFrame:
    """The evidence in a table of reports, with a column for each property and condition.

    A cell is a number or a `Bound`, whose sides may instead have the `bounds` columns. Dmax may be known
    only to be `bulk` or not.
    """
    table = table.reset_index(drop=True)
    reports = table.reindex(columns=_REPORT).assign(entry=table.get("entry", table.index))
    reports = reports.assign(
        confirmed=reports["confirmed"].eq(True), shape_sd=reports["shape_sd"].astype(float).fillna(0)
    )
    for name in schema.influences:
        reports[name] = table[name].map(schema[name].code).astype(float) if name in table else np.nan
    numbers = table.reindex(columns=[*BOUNDS, "dmax_mm", "bulk"]).astype(float)
    low, high = (
        numbers[side].fillna(numbers["dmax_mm"]).fillna(numbers["bulk"].map({label: BULK_MM}))
        for side, label in zip(BOUNDS, (1, 0), strict=True)
    )
    values = {name: _sides(table[name]) for name in ("glass", *_values_of(schema)) if name in table}
    for name in (name for name in _values_of(schema) if not {*schema[name].bounds}.isdisjoint(table)):
        bounds = table.reindex(columns=list(schema[name].bounds)).to_numpy(float).T
        given = values.get(name, bounds)
        values[name] = np.where(np.isnan(given).all(0), bounds, given)
    rows = pd.concat(
        reports.assign(property=name, low=low, high=high)
        for name, (low, high) in (values | {"dmax_mm": (low, high)}).items()
    )
    return rows.dropna(subset=["low", "high"], how="all").sort_index(kind="stable").reset_index(drop=True)


def _sides(cells: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(cells):
        return np.array([cells.to_numpy(float)] * 2)
    return np.array([sides(cell) for cell in cells], float).reshape(-1, 2).T


def _values_of(schema: Schema) -> list[str]:
    return [name for name in schema.predicted if name != "dmax_mm"]


def findings(evidence: pd.DataFrame, by: str = "entry", schema: Schema = ALLOY.schema) -> pd.DataFrame:
    """What the evidence comes to for each `entry`, `sample` or `formula`, with a column for each property.

    Values give their median. If a property has bounds, its `bounds` columns have the tightest. `glass` is 1
    if it ever was one, and `always_glass` if it never failed to be. `failed_mm` is the thinnest rod that was
    not a glass. Films are in none of those, but in `film`: 1 if one was amorphous.
    """
    low, high, shape_sd = (evidence[name].to_numpy(float) for name in ("low", "high", "shape_sd"))
    kind, exact = evidence["property"].to_numpy(object), low == high
    film = (kind == "dmax_mm") & (shape_sd > 0) & ~exact & (np.where(np.isnan(low), high, low) < RIBBON_MM)
    rod, glass = (kind == "dmax_mm") & ~film, kind == "glass"
    # Each column: how it sums up, which values, in which rows.
    columns = {
        "glass": ("max", low, glass),
        "always_glass": ("min", low, glass),
        "film": ("max", ~np.isnan(low), film),
        "dmax_at_least_mm": ("max", low, rod),
        "dmax_at_most_mm": ("min", high, rod),
        "failed_mm": ("min", high, rod & ~exact),
        "dmax_mm": ("median", low, rod & exact),
    }
    for name in _values_of(schema):
        columns[name] = "median", low, (own := kind == name) & exact
        if schema[name].takes_bounds and (bounded := own & ~exact).any():
            least, most = schema[name].bounds
            columns |= {least: ("max", low, bounded), most: ("min", high, bounded)}
    kept = [name for name in ("sample", "formula", "source", *schema.influences) if name != by]
    parts = [evidence.reindex(columns=kept).groupby(evidence[by], sort=False).first()]
    for how in ("max", "min", "median"):
        cells = {
            k: np.where(rows, values, np.nan) for k, (one, values, rows) in columns.items() if one == how
        }
        parts.append(pd.DataFrame(cells).groupby(evidence[by].to_numpy(), sort=False).agg(how))
    table = pd.concat([part.set_axis(parts[0].index) for part in parts], axis=1)[[*kept, *columns]]
    not_bulk = (table["dmax_at_most_mm"] <= BULK_MM) | (table["glass"] == 0)
    return table.assign(bulk=np.select([table["dmax_at_least_mm"] >= BULK_MM, not_bulk], [1, 0], np.nan))


def curve_points(evidence: pd.DataFrame, levels: Mapping[str, float]) -> pd.DataFrame:
    """Its viscosities, and its values of the properties that have these `levels`: each with its `LEVEL`."""
    level = evidence["property"].map(levels).astype(float).fillna(evidence.get(LEVEL, np.nan))
    return evidence.assign(**{LEVEL: level})[level.notna() & (evidence["low"] == evidence["high"])]


def with_reached_points(evidence: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Each report of a viscosity also gives the fixed points that its glass's viscosities come near."""
    parts, wanted = [evidence], np.array(list(schema.curve.values()))
    for _, rows in curve_points(evidence, schema.curve).groupby("formula") if LEVEL in evidence else ():
        found_k = reached(rows[LEVEL].to_numpy(float), rows["low"].to_numpy(float), wanted)
        entries = rows[rows["property"] == AT].drop_duplicates("entry")
        parts += [
            entries.assign(property=name, low=at_k, high=at_k)
            for name, at_k in zip(schema.curve, found_k.round(1), strict=True)
            if np.isfinite(at_k) and name not in rows["property"].to_numpy()
        ]
    return pd.concat(parts, ignore_index=True)


def known_range(found: pd.DataFrame, name: str, schema: Schema) -> tuple[pd.Series, pd.Series]:
    """From `findings`: the least and the most that a property is known to be. A value overrules a bound."""
    if name == "dmax_mm":
        return found[BOUNDS[0]], found[BOUNDS[1]]
    low, high = (found[name].fillna(found.get(side, np.nan)) for side in schema[name].bounds)
    return low, high


def contradicted(evidence: pd.DataFrame) -> pd.Series:
    """Which rows say that a glass formed where another says that it cannot, or the reverse.

    Rods of one composition can do that, and so can scans of one sample. Two values of Dmax only scatter. A
    result that a person stands by is not contradicted by one that nobody does.
    """
    low, high = evidence["low"], evidence["high"]
    is_dmax = (evidence["property"] == "dmax_mm") & (low.fillna(high) >= RIBBON_MM)
    is_glass, exact = evidence["property"] == "glass", low == high

    def of_others(values: pd.Series, by: str, how: str) -> pd.Series:
        sure, every = (
            v.groupby(evidence[by]).transform(how) for v in (values.where(evidence["confirmed"]), values)
        )
        return sure.where(evidence["confirmed"], every)

    passed, failed = low.where(is_dmax & ~exact), high.where(is_dmax & ~exact)
    stated, glass = low.where(is_dmax & exact), low.where(is_glass)
    doubted = (
        (low.where(is_dmax) >= of_others(failed, "formula", "min"))
        | (passed > of_others(stated, "formula", "max"))
        | (failed <= of_others(low.where(is_dmax), "formula", "max"))
        | (glass > of_others(glass, "sample", "min"))
        | (glass < of_others(glass, "sample", "max"))
    )
    # A rod that is in doubt does not show that there was a glass either.
    return doubted | (is_glass & evidence["entry"].isin(evidence["entry"][doubted & passed.notna()]))


def uncontradicted(evidence: pd.DataFrame) -> pd.DataFrame:
    return evidence[~contradicted(evidence)]


class Outlier(NamedTuple):
    """One value of the evidence that is far from what the models expected."""

    entry: int
    formula: str
    property: str
    value: float
    # What they make of it: "none", "at least", or the value, though it is "alone" or as it is "supported".
    use: str

    def rows(self, evidence: pd.DataFrame) -> pd.Series:
        """Where it still stands: nowhere, once it is corrected or a person stands by it."""
        is_same = (evidence[["entry", "formula", "property", "low", "high"]] == [*self[:4], self.value]).all(
            axis=1
        )
        return is_same & ~evidence["confirmed"]


def without_outliers(evidence: pd.DataFrame, outliers: Iterable[Outlier]) -> pd.DataFrame:
    """The evidence as the models use it. The rest of an outlier's specimen stands."""
    for outlier in outliers:
        if outlier.use == "none":
            evidence = evidence[~outlier.rows(evidence)]
        elif outlier.use == "at least":
            evidence = evidence.assign(high=evidence["high"].mask(outlier.rows(evidence)))
    return evidence


NO_EVIDENCE = as_evidence(pd.DataFrame({"formula": pd.Series(dtype=str)}))
