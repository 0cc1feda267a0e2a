"""Features of an alloy. All ignore the order of elements, and none loops over alloys."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import xlogy

from glasschem.elements import ALLOY_ELEMENTS, element_table, mixing_enthalpy
from surrogates.descriptors import DESCRIPTORS, ElementData, descriptors, pack

Columns = dict[str, np.ndarray]


@cache
def _properties() -> pd.DataFrame:
    return element_table().drop(columns="price_usd_kg")


class _Alloys:
    """Alloys with their absent elements dropped: `c` and `index` are (n, m), pair arrays (n, m, m)."""

    def __init__(self, fractions: np.ndarray, elements: Sequence[str]) -> None:
        self.fractions, self.elements = fractions, list(elements)
        self.index, self.c = pack(fractions)
        self.table = _properties().loc[self.elements]

    def values(self, name: str) -> np.ndarray:
        return self.table[name].to_numpy(float)[self.index]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return (self.c * values).sum(1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.mean((values - self.mean(values)[:, None]) ** 2))


def _zhou(alloys: _Alloys) -> Columns:
    values = descriptors(alloys.fractions, ElementData.bundled(alloys.elements))
    return dict(zip(DESCRIPTORS, values.T, strict=True))


def _moments(alloys: _Alloys) -> Columns:
    columns = {}
    for name in alloys.table:
        values = alloys.values(name)
        columns |= {f"mean_{name}": alloys.mean(values), f"spread_{name}": alloys.spread(values)}
    return columns


def _mixing(alloys: _Alloys) -> Columns:
    c, index = alloys.c, alloys.index
    pairs = mixing_enthalpy().loc[alloys.elements, alloys.elements].to_numpy(float)
    enthalpy = pairs[index[:, :, None], index[:, None, :]]
    weights = c[:, :, None] * c[:, None, :]
    mixing = 2 * (weights * enthalpy).sum((1, 2))
    entropy = -xlogy(c, c).sum(1)
    radius, melting = alloys.values("radius_a"), alloys.values("melting_k")
    relative = radius / alloys.mean(radius)[:, None] - 1
    mismatch = np.sqrt(alloys.mean(relative**2))
    return {
        "mixing_enthalpy_kj_mol": mixing,
        "repulsion_kj_mol": 2 * (weights * np.maximum(enthalpy, 0)).sum((1, 2)),
        "enthalpy_spread_kj_mol": np.sqrt(
            (weights * (enthalpy - mixing[:, None, None] / 2) ** 2).sum((1, 2))
        ),
        "enthalpy_over_melting": mixing / alloys.mean(melting),
        "entropy": entropy,
        "diversity": np.sqrt(c).sum(1),
        "largest_fraction": c[:, 0],
        "size_mismatch": mismatch,
        "size_skew": np.cbrt(alloys.mean(relative**3)),
        "small_atoms": alloys.mean(np.maximum(-relative, 0) ** 2),
        "large_atoms": alloys.mean(np.maximum(relative, 0) ** 2),
        "mismatch_entropy": mismatch * entropy,
        "melting_mismatch": alloys.spread(melting) / alloys.mean(melting),
    }


def _environment(alloys: _Alloys) -> Columns:
    """Center-Environment features with no lattice: each element in turn, in a random first shell."""
    radius = alloys.values("radius_a")
    shell = alloys.c[:, None, :] / (radius[:, :, None] + radius[:, None, :])
    shell /= shell.sum(2, keepdims=True)
    columns = {}
    for name in alloys.table:
        centre = alloys.values(name)
        contrast = np.einsum("nij,nj->ni", shell, centre) - centre
        columns |= {f"shell_{name}": alloys.mean(contrast), f"shell_spread_{name}": alloys.spread(contrast)}
    return columns


def _spectra(alloys: _Alloys) -> Columns:
    """How much of the alloy lies near each size and chemistry, so that like elements stand in for each other."""
    radius = alloys.values("radius_a")
    scales = {
        "relative_radius": (radius / alloys.mean(radius)[:, None], np.arange(0.65, 1.45, 0.07)),
        "radius_a": (radius, np.arange(0.8, 2.1, 0.12)),
        "mendeleev_number": (alloys.values("mendeleev_number"), np.arange(10, 95, 7)),
        "electronegativity": (alloys.values("electronegativity"), np.arange(1, 2.6, 0.2)),
    }
    return {
        f"{name}_near_{centre:.3g}": alloys.mean(
            np.exp(-(((values - centre) / (centres[1] - centres[0])) ** 2))
        )
        for name, (values, centres) in scales.items()
        for centre in centres
    }


def _extremes(alloys: _Alloys) -> Columns:
    """The least and greatest of each property. An element fades out below 1 at%, so a trace makes no jump."""
    presence, columns = np.minimum(alloys.c / 0.01, 1), {}
    for name in alloys.table:
        values = alloys.values(name)
        mean = alloys.mean(values)
        offsets = presence * (values - mean[:, None])
        columns |= {f"least_{name}": mean + offsets.min(1), f"most_{name}": mean + offsets.max(1)}
    return columns


def _fractions(alloys: _Alloys) -> Columns:
    own = dict(zip(alloys.elements, alloys.fractions.T, strict=True))
    return {symbol: own.get(symbol, np.zeros(len(alloys.c))) for symbol in ALLOY_ELEMENTS}


FEATURE_SETS: dict[str, Callable[[_Alloys], Columns]] = {
    "zhou": _zhou,
    "moments": _moments,
    "mixing": _mixing,
    "spectra": _spectra,
    "extremes": _extremes,
    "environment": _environment,
    "fractions": _fractions,
}
DEFAULT_FEATURES = ("zhou", "moments", "mixing", "spectra", "extremes", "fractions")


def alloy_features(
    fractions: np.ndarray, elements: Sequence[str], sets: Sequence[str] = DEFAULT_FEATURES
) -> pd.DataFrame:
    """A row of features for each row of (n, k) fractions of `elements`."""
    alloys = _Alloys(fractions, elements)
    return pd.DataFrame({name: values for key in sets for name, values in FEATURE_SETS[key](alloys).items()})
