"""The literatures that come with glassloop."""

from functools import cache

import pandas as pd

from glasschem.elements import DATA
from glasschem.literature.merging import merged
from glasschem.literature.reports import with_classes
from glasschem.systems import MaterialSystem


def reports(system: MaterialSystem, edition: int = -1) -> pd.DataFrame:
    table = pd.read_csv(DATA / list(system.editions)[edition], dtype={"name": "string", "source": "string"})
    if "author" in table:
        table["source"] = table["author"] + " " + table["year"].astype(str)
    if "glass" not in table:
        table = with_classes(table.assign(glass=float("nan"), bulk=float("nan")), system)
    return table


def literature(system: MaterialSystem, edition: int = -1) -> pd.DataFrame:
    """A row for each composition."""
    return _literature(system.built_in, edition % len(system.editions)).copy()


@cache
def _literature(system: MaterialSystem, edition: int) -> pd.DataFrame:
    return merged(reports(system, edition), system)
