"""The literatures that come with glassloop."""

from functools import cache

import pandas as pd

from glasschem.elements import DATA
from glasschem.literature.merging import merged
from glasschem.literature.reports import with_classes
from glasschem.systems import MaterialSystem, system_named


def reports(system: MaterialSystem, edition: int = -1) -> pd.DataFrame:
    table = _stored(list(system.editions), edition)
    # What a campaign has declared in place of a built-in property may be something else.
    replaced = set(system_named(system.name).properties) - set(system.built_in.properties)
    table = table.drop(columns=list(replaced), errors="ignore")
    if "author" in table:
        table["source"] = table["author"] + " " + table["year"].astype(str)
    if "glass" not in table:
        table = with_classes(table.assign(glass=float("nan"), bulk=float("nan")), system)
    if list(system.editions)[edition] == "sciglass_more.csv.xz":
        # The refractive index or the density of one oxide alone may be a film's or a crystal's.
        table["glass"] = table["glass"].where(table["tg_k"].notna() | table["formula"].str.contains("-"))
    return table


def _stored(files: list[str], edition: int) -> pd.DataFrame:
    """A file with a column `report` adds values to those rows of the edition before, and rows of its own."""
    table = pd.read_csv(DATA / files[edition], dtype={"name": "string", "source": "string"})
    if "report" not in table:
        return table
    earlier, added = _stored(files, edition - 1), table.dropna(subset="report").astype({"report": int})
    added = added.set_index("report").dropna(axis=1, how="all")
    filled = earlier.assign(**{name: added[name] for name in added if name not in earlier}).fillna(added)
    both = pd.concat([filled, table[table.pop("report").isna()].astype({"year": int})])
    return both.sort_values("year", kind="stable", ignore_index=True)


def literature(system: MaterialSystem, edition: int = -1) -> pd.DataFrame:
    """A row for each composition."""
    return _literature(system.built_in, edition % len(system.editions)).copy()


@cache
def _literature(system: MaterialSystem, edition: int) -> pd.DataFrame:
    return merged(reports(system, edition), system)
