"""From reports to what the models learn: a row for each composition."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from glasschem.literature.reports import CLASSES, TEXTS, checked_reports, composition_keys, other_columns
from glasschem.schema.items import BULK_MM
from glasschem.systems import MaterialSystem

# Most reports of Dmax are only the widest mould that was tried. docs/benchmarks.md compares the rules.
DMAX_RULE = "max"
# A composition that many have reported is credited to the first few.
_CREDITED = 3
# Two sources have the same report if it agrees to this many figures, as 426 °C and 699 K do.
_FIGURES = 3


def tidy_literature(table: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    return merged(checked_reports(table, system), system)


def together(sources: Sequence[pd.DataFrame], system: MaterialSystem) -> pd.DataFrame:
    """The reports of several sources, with one formula for each composition. `origin` counts the sources."""
    parts = [part.assign(origin=place) for place, part in enumerate(sources)]
    reports = pd.concat(
        parts or [checked_reports(pd.DataFrame(columns=["formula", "glass"]), system).assign(origin=0)],
        ignore_index=True,
    )
    if len(parts) > 1:
        keys = composition_keys(reports["formula"], system)
        reports["formula"] = reports["formula"].groupby(keys).transform("first")
    return reports


def merged(reports: pd.DataFrame, system: MaterialSystem, dmax_rule: str = DMAX_RULE) -> pd.DataFrame:
    """Values give their median, and bounds the tightest. A glass outweighs a failure to make it.

    Other columns of numbers may differ in a condition. So a composition's further ones follow in rows of
    their own.
    """
    properties = list(system.built_in.properties)
    origin = reports.get("origin", pd.Series(0, reports.index))
    others = other_columns(reports.drop(columns="origin", errors="ignore"), system)
    reports = reports.reindex(columns=list(dict.fromkeys([*reports, *CLASSES, *properties, *TEXTS])))
    which, formulas = pd.factorize(reports["formula"])
    groups = reports.groupby(which)
    table = pd.DataFrame({"formula": pd.Series(formulas, dtype=str), **groups[list(CLASSES)].max()})
    for name in properties:
        values = reports[name].mask(_is_repeated(reports[name], which, origin))
        table[name] = values.groupby(which).agg(dmax_rule if name == "dmax_mm" else "median")
    for name in properties:
        if not {*system.schema[name].bounds}.isdisjoint(reports):
            table = _with_bounds(table, reports, which, name, system.schema[name].bounds)
    if "dmax_mm" in table:
        table["bulk"] = table["bulk"].mask(table["dmax_mm"].notna(), (table["dmax_mm"] >= BULK_MM) * 1.0)
    if "author" in reports:
        table = table.assign(n_reports=groups.size(), **groups[["author", "year"]].first())
    table = table.assign(
        name=groups["name"].first().astype("string"), source=_credits(reports["source"], which)
    )
    apart = reports.assign(which=which).dropna(subset=others, how="all").drop_duplicates(["which", *others])
    first = ~apart["which"].duplicated()
    table = table.join(apart[first].set_index("which")[others])
    table = table.dropna(subset=table.columns.difference(["formula", *TEXTS]), how="all")
    return pd.concat(
        [table, apart[~first][["formula", "source", *others]]] if len(apart) else [table], ignore_index=True
    )


def _is_repeated(values: pd.Series, which: np.ndarray, origin: pd.Series) -> pd.Series:
    """Which values an earlier source has too. Within one source, equal values are separate reports."""
    if origin[values.notna()].nunique() < 2:
        return pd.Series(False, values.index)
    power = 10 ** np.floor(np.log10(values.abs().clip(1e-30)))
    rounded = (values / power).round(_FIGURES - 1) * power
    keys = pd.DataFrame({"which": which, "value": rounded, "origin": origin}).dropna()
    keys["place"] = keys.groupby(list(keys)).cumcount()
    return keys.duplicated(["which", "value", "place"]).reindex(values.index, fill_value=False)


def _with_bounds(
    table: pd.DataFrame, reports: pd.DataFrame, which: np.ndarray, name: str, sides: tuple[str, str]
) -> pd.DataFrame:
    """A value overrules bounds, unless it is a Dmax and a wider rod has been made."""
    groups = reports.reindex(columns=list(sides)).groupby(which)
    low, high = groups[sides[0]].max(), groups[sides[1]].min()
    value = table[name].mask((low > table[name]) & (name == "dmax_mm"))
    bounds = low.where(value.isna()), high.where(value.isna() & ~(high <= low))
    return table.assign(**{name: value}, **dict(zip(sides, bounds, strict=True)))


def _credits(sources: pd.Series, which: np.ndarray) -> pd.Series:
    cited: list[dict[str, None]] = [{} for _ in range(which.max(initial=-1) + 1)]
    for row, source in zip(which[sources.notna()].tolist(), sources.dropna().tolist(), strict=True):
        cited[row][source] = None
    return pd.Series(
        [
            "; ".join(
                [*list(each)[:_CREDITED], *[f"and {len(each) - _CREDITED} more"] * (len(each) > _CREDITED)]
            )
            or None
            for each in cited
        ],
        dtype="string",
    )
