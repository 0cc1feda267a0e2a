"""The literatures that come with glassloop."""

from functools import cache

import pandas as pd

from glasschem.literature.editions import stored
from glasschem.literature.merging import merged
from glasschem.literature.reports import with_classes
from glasschem.systems import MaterialSystem, system_named


def reports(system: MaterialSystem, edition: int = -1) -> pd.DataFrame:
    # What a campaign has declared in place of a built-in property may be something else.
    replaced = set(system_named(system.name).properties) - set(system.built_in.properties)
    table = stored(system, edition).drop(columns=list(replaced), errors="ignore")
    if "glass" not in table:
        table = with_classes(table.assign(glass=float("nan"), bulk=float("nan")), system)
    if list(system.editions)[edition] == "sciglass_more.csv.xz":
        # The refractive index or the density of one oxide alone may be a film's or a crystal's.
        formulas = table["formula"][table["tg_k"].isna()].tolist()
        table["glass"] = table["glass"].mask(
            table["tg_k"].isna() & table["formula"].isin([text for text in formulas if "-" not in text])
        )
    return table


def literature(system: MaterialSystem, edition: int = -1) -> pd.DataFrame:
    """A row for each composition. By default it is of the newest edition."""
    return _literature(system.built_in, edition % len(system.editions)).copy()


@cache
def _literature(system: MaterialSystem, edition: int) -> pd.DataFrame:
    return merged(reports(system, edition), system)
