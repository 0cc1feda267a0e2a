"""Literature tables: checking them, and merging the reports of one composition."""

import numpy as np
import pandas as pd

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TABLE_ROWS
from glasschem.systems import MaterialSystem

# The least diameter that counts as bulk.
BULK_MM = 1.0
# A melt-spun ribbon cools about as fast as a rod this thin would.
RIBBON_MM = 0.05
CLASSES = ("glass", "bulk")
_POSSIBLE = {"dmax_mm": (0.01, 1000), "tg_k": (100, 2500), "tx_k": (100, 2500), "tl_k": (100, 5000)}


def tidy_literature(table: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """One checked row for each composition: `formula`, `glass`, `bulk` and the system's properties.

    `glass` and `bulk` are 1, 0 or missing. Repeated reports give their median, and conflicting classes
    resolve to the best one: a glass that was made outweighs a failure to make it.
    """
    columns = [*CLASSES, *system.properties]
    if "formula" not in table or not set(columns) & set(table):
        raise GlassloopError(f"A literature table needs `formula` and one of {', '.join(columns)}.")
    if len(table) > MAX_TABLE_ROWS:
        raise GlassloopError(f"The literature has {len(table):,} rows; the limit is {MAX_TABLE_ROWS:,}.")
    table = table.reset_index(drop=True)
    tidy = pd.DataFrame({name: _numbers(table, name) for name in columns}, index=table.index)
    if "dmax_mm" in tidy:
        tidy["bulk"] = tidy["bulk"].fillna(
            (tidy["dmax_mm"] >= BULK_MM).astype(float).where(tidy["dmax_mm"].notna())
        )
    made_glass = (tidy["bulk"] == 1) | tidy.filter(["dmax_mm", "tg_k"]).notna().any(axis=1)
    tidy["glass"] = tidy["glass"].mask(made_glass, 1)
    tidy["bulk"] = tidy["bulk"].mask(tidy["glass"] == 0, 0).astype(float)

    compositions = [system.parse(text) for text in table["formula"]]
    tidy.insert(0, "formula", [system.format(composition) for composition in compositions])
    rules = {"formula": "first"} | dict.fromkeys(CLASSES, "max") | dict.fromkeys(system.properties, "median")
    if "source" in table:
        tidy["source"], rules["source"] = table["source"], "first"
    keys = pd.Series([composition.key for composition in compositions], dtype=str)
    merged = tidy.groupby(keys, sort=False).agg(rules)
    if "dmax_mm" in merged:
        merged["bulk"] = merged["bulk"].mask(merged["dmax_mm"].notna(), (merged["dmax_mm"] >= BULK_MM) * 1.0)
    return merged.dropna(subset=columns, how="all").reset_index(drop=True)


def _numbers(table: pd.DataFrame, name: str) -> pd.Series:
    if name not in table:
        return pd.Series(np.nan, index=table.index)
    numbers = pd.to_numeric(table[name], errors="coerce").astype(float)
    possible = numbers.isin([0, 1]) if name in CLASSES else numbers.between(*_POSSIBLE[name])
    wrong = table[table[name].notna() & ~possible]
    if len(wrong):
        allowed = "0 or 1" if name in CLASSES else "a number from {} to {}".format(*_POSSIBLE[name])
        raise GlassloopError(
            f"In the literature, {name} of {wrong['formula'].iloc[0]} is {wrong[name].iloc[0]}; "
            f"it must be {allowed}, or empty."
        )
    return numbers
