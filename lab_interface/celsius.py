"""Temperatures that were given in kelvin, and make sense only as °C."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from db.entries import Logged
from db.fields import ZERO_CELSIUS_K
from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.systems import MaterialSystem

# The lowest value of this many published neighbours, within this many percent, is the least to expect.
_NEIGHBOURS, _REACH = 5, 30


def celsius_doubts(entry: Logged, system: MaterialSystem, predicted: Mapping[str, Any]) -> list[str]:
    """Those that would be nearer, as °C, to the sample's prediction or to what its neighbours have."""
    found = []
    for name in (name for name in system.built_in.properties if system.schema[name].unit == "K"):
        if not isinstance(entry.filled.get(name), int | float):
            continue
        given_k, said = entry.filled[name], f"{system.schema[name].label} is {entry.filled[name]:g} K"
        expected_k, low_k = predicted.get(name), predicted.get(system.schema[name].interval[0])
        if expected_k and low_k and given_k < low_k and is_celsius(given_k, expected_k):
            found.append(f"{said}, but {expected_k:.0f} K was predicted. Is it in °C?")
        elif is_celsius(given_k, least_k := least_published_k(system, system.parse(entry.formula), name)):
            found.append(
                f"{said}, but published {system.plural} near it have {least_k:.0f} K or more. Is it in °C?"
            )
    return found


def is_celsius(given_k: float, expected_k: float) -> bool:
    return given_k < expected_k - ZERO_CELSIUS_K / 2


def least_published_k(system: MaterialSystem, composition: Composition, name: str) -> float:
    """0 where nothing near has been published."""
    blends, values = published_values(system.built_in, name)
    distances, rows = Blends.of([composition]).neighbours(blends, _NEIGHBOURS)
    return min(values[rows[distances <= _REACH]], default=0)


@cache
def published_values(system: MaterialSystem, name: str) -> tuple[Blends, np.ndarray]:
    rows = system.literature().reindex(columns=["formula", name]).dropna()
    return system.blends(rows["formula"]), rows[name].to_numpy()
