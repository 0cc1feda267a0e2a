"""Looking up what has been published: by formula, by its components, or by name or reference."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from agent.literature import reports_in, rulings_in
from db.library import Library
from glasschem.errors import GlassloopError
from glasschem.formula import trade_formula
from glasschem.limits import MAX_FORMULA_LENGTH
from glasschem.literature.editions import blends_of
from glasschem.literature.reports import CLASSES
from glasschem.literature.rulings import concerned, ruled
from glasschem.queries import as_cited, matching
from glasschem.schema.numbers import Bound
from glasschem.systems import MaterialSystem

# By default a formula finds itself and its nearest, up to this many compositions and this far, in percent.
_NEAREST, _REACH = 8, 30
_CLASSES: dict[tuple[int | None, ...], str] = {
    (1, None): "glass",
    (1, 1): "bulk glass",
    (1, 0): "glass, not bulk",
    (0, 0): "not a glass",
    (None, 0): "crystalline as cast",
}


@dataclass(frozen=True, eq=False)
class Found:
    # How the query was understood.
    sought: str
    # Each with its `reference`, the source it is `in`, any `distance`, and the rulings that `set_aside` it.
    reports: pd.DataFrame


def find(library: Library, system: MaterialSystem, query: str, within: float | None = None) -> Found:
    query = " ".join(query.split())
    if not 0 < len(query) <= MAX_FORMULA_LENGTH:
        raise GlassloopError(
            f"Give a formula, a name or {system.component_noun}s, in up to {MAX_FORMULA_LENGTH} characters."
        )
    if within is not None and not 0 <= within <= 100:
        raise GlassloopError(f"The distance is {within:g} {system.unit}; it must be from 0 to 100.")
    published, rulings = (
        reports_in(library, system),
        [each.as_declared(system) for each in rulings_in(library)],
    )
    # The values that people have put in come last.
    some = published[concerned(published, rulings, system)]
    put_in = ruled(some, rulings, system)[len(some) :]
    reports = pd.concat([published, put_in], ignore_index=True) if len(put_in) else published
    reports = reports.reindex(columns=list(dict.fromkeys([*reports, "name", "source"])))
    sought, rows = _select(reports, system, query, within)
    aside: list[list[str]] = [[] for _ in range(len(rows))]
    for ruling in rulings:
        is_own = (rows["origin"] < 0).to_numpy()
        for place in np.flatnonzero(ruling.hits(rows, system).to_numpy() & ~is_own):
            aside[place].append(f"{ruling.describe(system)} (ruling {ruling.id}, {ruling.who}: {ruling.why})")
    rows = rows.astype({"name": "string", "source": "string"})
    names = dict(enumerate(one.name for one in library.sources))
    rows = rows.assign(**{"in": rows["origin"].map(names).fillna("rulings")}, set_aside=aside)
    values = [column for name in system.properties for column in (name, *system.schema[name].bounds)]
    columns = [
        "formula",
        "distance",
        "name",
        *CLASSES,
        *values,
        *system.schema.influences,
        "source",
        "in",
        "set_aside",
    ]
    return Found(sought, rows.filter(columns).rename(columns={"source": "reference"}).reset_index(drop=True))


def _select(
    reports: pd.DataFrame, system: MaterialSystem, query: str, within: float | None
) -> tuple[str, pd.DataFrame]:
    if found := matching(query, reports["formula"], system):
        sought, ranks = found
        return sought, reports.iloc[np.argsort(ranks, kind="stable")[: np.isfinite(ranks).sum()]]
    named = _has(reports["name"], query)
    try:
        formula = system.format(system.parse(query))
    except GlassloopError as error:
        rows = reports[named | _has(reports["source"], as_cited(query))]
        if rows.empty and re.match(r"[\d(]*[A-Z][a-z]?\d", query):
            raise error from None
        return f"'{query}' in a name or a reference", reports[
            reports["formula"].isin(rows["formula"][named]) | reports.index.isin(rows.index)
        ]
    distances = system.blends([formula]).distances(blends_of(reports["formula"], system))[0].round(3)
    rows = reports.assign(distance=distances)
    reach = _usual_reach(rows) if within is None else within
    rows = rows[(rows["distance"] <= reach) | (named & (not trade_formula(query)))]
    return f"{system.shown(formula)}, and what is within {reach:.3g} {system.unit} of it", rows.sort_values(
        ["distance", "formula"], kind="stable"
    )


def _usual_reach(reports: pd.DataFrame) -> float:
    """The distance that takes in the nearest few compositions, however many reports each has."""
    near = reports[["formula", "distance"]][reports["distance"] <= _REACH].drop_duplicates("formula")
    return near["distance"].nsmallest(_NEAREST).max() if len(near) >= _NEAREST else _REACH


def _has(texts: pd.Series, query: str) -> pd.Series:
    """Whatever the case and the spaces."""
    wanted = query.casefold().replace(" ", "")
    return texts.isin(
        [text for text in texts.dropna().unique() if wanted in text.casefold().replace(" ", "")]
    )


def said(report: dict[str, Any], system: MaterialSystem) -> str:
    """A report in words: its class, its values, and their conditions."""
    glass, bulk = (None if pd.isna(report.get(name)) else int(report[name]) for name in CLASSES)
    parts = [
        _CLASSES.get((glass, bulk), "") if "dmax_mm" in system.properties else "not a glass" * (glass == 0)
    ]
    for item in map(system.schema.__getitem__, (*system.properties, *system.schema.influences)):
        value, low, high = (
            None if pd.isna(report.get(k)) else report[k] for k in (item.column, *item.bounds)
        )
        if (value, low, high) != (None, None, None):
            parts.append(item.said(Bound.of(low, high) if value is None else value))
    return ", ".join(filter(None, parts))
