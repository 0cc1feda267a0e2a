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


def _means(alloys: _Alloys) -> Columns:
    return {f"mean_{name}": alloys.mean(alloys.values(name)) for name in alloys.table}


def _spreads(alloys: _Alloys) -> Columns:
    return {f"spread_{name}": alloys.spread(alloys.values(name)) for name in alloys.table}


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
    columns: Columns = {}
    for name in alloys.table:
        centre = alloys.values(name)
        contrast = np.einsum("nij,nj->ni", shell, centre) - centre
        columns |= {f"shell_{name}": alloys.mean(contrast), f"shell_spread_{name}": alloys.spread(contrast)}
    return columns


def _spectrum(name: str, values: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> Columns:
    """The weight that lies near each of some evenly spaced values: a smoothed histogram."""
    values, weights = values.reshape(len(values), -1), weights.reshape(len(values), -1)
    width = centres[1] - centres[0]
    return {
        f"{name}_near_{centre:.3g}": (weights * np.exp(-(((values - centre) / width) ** 2))).sum(1)
        for centre in centres
    }


def _sizes(alloys: _Alloys) -> Columns:
    """How much of the alloy is of each size, against its mean: what decides how densely a melt packs."""
    radius = alloys.values("radius_a")
    relative = radius / alloys.mean(radius)[:, None]
    coarse = _spectrum("relative_radius", relative, alloys.c, np.arange(0.65, 1.45, 0.07))
    return coarse | _spectrum("fine_relative_radius", relative, alloys.c, np.arange(0.7, 1.4, 0.035))


def _ratios(alloys: _Alloys) -> Columns:
    """How many pairs of unlike atoms have each ratio of sizes."""
    first, second = np.triu_indices(alloys.c.shape[1], 1)
    ln_radius, pairs = np.log(alloys.values("radius_a")), 2 * alloys.c[:, first] * alloys.c[:, second]
    ratios = np.abs(ln_radius[:, first] - ln_radius[:, second])
    return _spectrum("ln_radius_ratio", ratios, pairs, np.arange(0, 0.6, 0.05))


def _chemistry(alloys: _Alloys) -> Columns:
    """How much of the alloy is of each kind of element, so that like elements stand in for each other."""
    scales = {"radius_a": np.arange(0.8, 2.1, 0.12), "mendeleev_number": np.arange(10, 95, 7)}
    spectra = (_spectrum(name, alloys.values(name), alloys.c, centres) for name, centres in scales.items())
    return {name: values for spectrum in spectra for name, values in spectrum.items()}


def _extremes(alloys: _Alloys) -> Columns:
    """The least and greatest of each property. An element fades out below 1 at%, so a trace makes no jump."""
    presence = np.minimum(alloys.c / 0.01, 1)
    columns: Columns = {}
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
    "means": _means,
    "spreads": _spreads,
    "mixing": _mixing,
    "sizes": _sizes,
    "ratios": _ratios,
    "chemistry": _chemistry,
    "extremes": _extremes,
    "environment": _environment,
    "fractions": _fractions,
}
DEFAULT_FEATURES = tuple(name for name in FEATURE_SETS if name != "environment")


def alloy_features(
    fractions: np.ndarray, elements: Sequence[str], sets: Sequence[str] = DEFAULT_FEATURES
) -> pd.DataFrame:
    """A row of features for each row of (n, k) fractions of `elements`."""
    alloys = _Alloys(fractions, elements)
    return pd.DataFrame({name: values for key in sets for name, values in FEATURE_SETS[key](alloys).items()})
