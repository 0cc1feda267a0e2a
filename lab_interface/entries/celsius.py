"""Temperatures that are so far from what was expected that K and °C may have been mixed up."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from db.entries import Entry
from glasschem.blends import Blends
from glasschem.cache import cached
from glasschem.display import ZERO_CELSIUS_K
from glasschem.literature import bundled
from glasschem.literature.editions import blends_of
from glasschem.systems import MaterialSystem

# What to expect is the range of this many published neighbours, as far as they are within this many percent.
_NEIGHBOURS, _REACH = 5, 30
# A value this far below what was expected would be nearer to it as °C. The opposite slip is rarer.
_TOO_LOW_K, _TOO_HIGH_K = 0.5 * ZERO_CELSIUS_K, 0.75 * ZERO_CELSIUS_K


def celsius_doubts(
    entries: Sequence[Entry], system: MaterialSystem, predicted: Sequence[Mapping[str, Any]]
) -> Iterator[tuple[int, str, str]]:
    """An entry's place, a property's name and the doubt: by its prediction, or else by its neighbours."""
    for item in (
        system.schema[name] for name in system.built_in.properties if system.schema[name].unit == "K"
    ):
        values = (entry.filled.get(item.column) if entry.formula else None for entry in entries)
        given = {place: value for place, value in enumerate(values) if isinstance(value, int | float)}
        if not given:
            continue
        ranges = published_range_k(system, [entries[place].formula or "" for place in given], item.column)
        too_low = "Is it in °C?" if item.shown_unit == "K" else "Was a value in °C given as K?"
        for (place, given_k), least_k, most_k in zip(given.items(), *ranges, strict=True):
            said, near = (
                f"{item.label} is {item.show(given_k)}, but",
                f"published {system.plural} near it have",
            )
            expected_k, low_k = (predicted[place].get(name) or 0 for name in (item.column, item.interval[0]))
            if given_k < min(low_k, expected_k - _TOO_LOW_K):
                yield place, item.name, f"{said} {item.quantity(expected_k)} was predicted. {too_low}"
            elif given_k < least_k - _TOO_LOW_K:
                yield place, item.name, f"{said} {near} {item.quantity(least_k)} or more. {too_low}"
            elif given_k > most_k + _TOO_HIGH_K:
                yield place, item.name, f"{said} {near} {item.quantity(most_k)} or less. Is its unit right?"


def published_range_k(
    system: MaterialSystem, formulas: Sequence[str], name: str
) -> tuple[np.ndarray, np.ndarray]:
    """The least that each one's neighbours have, if any is near; and the most, if all are. Else NaN."""
    blends, values = published_values(system.built_in, name)
    distances, rows = system.blends(formulas).neighbours(blends, _NEIGHBOURS)
    near = np.where(distances <= _REACH, values[rows], np.nan)
    return np.fmin.reduce(near, axis=1), near.max(axis=1)


@lru_cache(maxsize=16)
def published_values(system: MaterialSystem, name: str) -> tuple[Blends, np.ndarray]:
    """The bundled compositions that have this temperature, and their values."""

    def read() -> tuple[Blends, pd.DataFrame]:
        table = bundled.literature(system)
        names = [each for each in system.properties if system.schema[each].unit == "K"]
        return blends_of(table["formula"], system), table.reindex(columns=names)

    blends, temperatures = cached("temperatures", read, system.name, system.schema.key, on_disk=True)
    return blends[temperatures[name].notna().to_numpy()], temperatures[name].dropna().to_numpy()
