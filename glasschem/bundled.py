"""The literatures that come with glassloop."""

from functools import cache

import numpy as np
import pandas as pd

from glasschem.elements import DATA
from glasschem.schema.schema import Schema

# A glass that many have reported is credited to the first few.
_CREDITED = 3


def reports(file: str) -> pd.DataFrame:
    return pd.read_csv(DATA / file)


def literature(file: str, schema: Schema) -> pd.DataFrame:
    """A row for each composition."""
    return _literature(file, schema).copy()


@cache
def _literature(file: str, schema: Schema) -> pd.DataFrame:
    table = reports(file)
    return merged(table, schema) if "author" in table else table


def merged(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Each formula's medians, with the `author` and `year` of its first report, and its `source`s."""
    which, formulas = pd.factorize(table["formula"])
    groups = table.groupby(which)
    glasses = groups[list(schema.predicted)].median()
    of_glass = [name for name in schema.predicted if schema[name].holds_in != "any"]
    glasses.insert(0, "glass", np.where(glasses[of_glass].notna().any(axis=1), 1, np.nan))
    glasses.insert(0, "formula", formulas)
    cited: list[dict[str, None]] = [{} for _ in formulas]
    for row, author, year in zip(
        *(each.tolist() for each in (which, table["author"], table["year"])), strict=True
    ):
        cited[row][f"{author} {year}"] = None
    return glasses.assign(
        n_reports=groups.size(), **groups[["author", "year"]].first(), source=list(map(_credit, cited))
    ).reset_index(drop=True)


def _credit(sources: dict[str, None]) -> str:
    more = len(sources) - _CREDITED
    return "; ".join([*list(sources)[:_CREDITED], *[f"and {more} more"] * (more > 0)])
