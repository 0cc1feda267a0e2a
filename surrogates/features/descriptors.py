"""The eight descriptors of Zhou et al., npj Comput. Mater. 7, 138 (2021). docs/method.md has the formulas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd
from scipy.constants import R, k
from scipy.special import xlogy

from glasschem.elements import element_table, mixing_enthalpy

DESCRIPTORS = (
    "dc_rms",
    "dn_rms",
    "dc_spread",
    "dn_spread",
    "strain_rms",
    "s_corr",
    "cohesive_spread",
    "interaction_mean",
)


@dataclass(frozen=True, eq=False)
class ElementData:
    """What the descriptors need to know of some elements, in the order of `elements`."""

    elements: tuple[str, ...]
    radius_a: np.ndarray
    melting_k: np.ndarray
    bulk_modulus_gpa: np.ndarray
    cohesive_kj_mol: np.ndarray
    enthalpy_kj_mol: np.ndarray

    @classmethod
    def from_tables(cls, properties: pd.DataFrame, enthalpies: pd.DataFrame) -> Self:
        """From a table by symbol with the four property columns, and a square table of pair enthalpies."""
        names = list(properties.index)
        columns = ("radius_a", "melting_k", "bulk_modulus_gpa", "cohesive_kj_mol")
        radius, melting, modulus, cohesive = (properties[name].to_numpy(float) for name in columns)
        pairs = enthalpies.loc[names, names].fillna(0).to_numpy(float)
        return cls(tuple(names), radius, melting, modulus, cohesive, pairs)

    @classmethod
    @lru_cache(maxsize=8)
    def bundled(cls, elements: tuple[str, ...]) -> Self:
        return cls.from_tables(element_table().loc[list(elements)], mixing_enthalpy())


def pack(fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop each row's absent elements: (n, m) column numbers and fractions, largest first, padded with 0."""
    width = int((fractions > 0).sum(1).max(initial=1))
    index = np.argsort(-fractions, axis=1, kind="stable")[:, :width]
    return index, np.take_along_axis(fractions, index, 1)


def descriptors(fractions: np.ndarray, data: ElementData) -> np.ndarray:
    """(n, 8) descriptors of (n, k) fractions of `data.elements`. The order of elements does not matter."""
    return _descriptors(*pack(fractions), data, as_written=False)


def as_written_descriptors(
    elements: Sequence[Sequence[str]], amounts: Sequence[Sequence[float]], data: ElementData
) -> np.ndarray:
    """The paper's own values, which depend on which two elements are written first."""
    shape = (len(elements), max(2, *map(len, elements)))
    index, c = np.zeros(shape, int), np.zeros(shape)
    for row, (names, values) in enumerate(zip(elements, amounts, strict=True)):
        index[row, : len(names)] = [data.elements.index(name) for name in names]
        c[row, : len(names)] = values
    return _descriptors(index, c / c.sum(1, keepdims=True), data, as_written=True)


def _descriptors(index: np.ndarray, c: np.ndarray, data: ElementData, as_written: bool) -> np.ndarray:
    def mean(values: np.ndarray) -> np.ndarray:
        return (c * values).sum(1)

    radius, cohesive = data.radius_a[index], data.cohesive_kj_mol[index]
    ratio = radius[:, :, None] / radius[:, None, :]
    root = np.sqrt(ratio * (ratio + 2))
    angle = 2 * np.pi * (1 - root / (ratio + 1))
    covered = np.einsum("nij,nj->ni", angle, c)
    excess = covered - mean(covered)[:, None]
    strain = excess / np.einsum("nij,nj->ni", 2 * np.pi * ratio / ((ratio + 1) ** 2 * root), c)
    fluctuation, deficiency = _relieve_strain(c, angle / covered[:, :, None], excess / covered, as_written)
    strain_rms, dc_rms, dn_rms = (np.sqrt(mean(values**2)) for values in (strain, fluctuation, deficiency))

    unlike = c[:, :, None] * c[:, None, :] * (1 - np.eye(c.shape[1]))
    summed = cohesive[:, :, None] + cohesive[:, None, :]
    harmonic = 2 * cohesive[:, :, None] * cohesive[:, None, :] / np.maximum(summed, 1e-12)
    interaction = (unlike * harmonic * (2 * np.sqrt(ratio) / (ratio + 1)) ** 6).sum((1, 2))

    enthalpy = 1000 * data.enthalpy_kj_mol[index[:, :, None], index[:, None, :]]
    mixing = 4 * (unlike * enthalpy).sum((1, 2))
    scatter = np.sqrt((unlike * (enthalpy - mixing[:, None, None]) ** 2).sum((1, 2)))
    melting, volume = mean(data.melting_k[index]), 4 / 3 * np.pi * (mean(radius) * 1e-10) ** 3
    # The modulus goes in as a number of GPa, as it does in the published values.
    elastic = (
        3 * np.sqrt(2) * strain_rms * np.sqrt(mean(data.bulk_modulus_gpa[index]) * volume / (k * melting))
    )
    u = np.maximum(elastic + 2 * np.sqrt(scatter / (R * melting)), 1e-9)
    s_corr = -xlogy(c, c).sum(1) + 1 + u / 2 + np.log(-np.expm1(-u) / u) - u / 2 / np.tanh(u / 2)

    return np.column_stack(
        [
            dc_rms,
            dn_rms,
            np.abs(mean(np.abs(fluctuation)) - dc_rms),
            np.abs(mean(np.abs(deficiency)) - dn_rms),
            strain_rms,
            s_corr,
            np.sqrt(mean((cohesive - mean(cohesive)[:, None]) ** 2)),
            interaction / np.maximum(mean(cohesive), 1e-12),
        ]
    )


def _relieve_strain(
    c: np.ndarray, coupling: np.ndarray, misfit: np.ndarray, as_written: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Solve n = -(misfit + coupling f) with Σ c n = 0 and Σ c f = 0, for f and n.

    Of the many solutions, this is the least Σ c n² + Σ f² / c, found through v = f / √c by Lagrange
    multipliers; or, `as_written`, the one with f = 0 past the first two elements.
    """
    count, width = c.shape
    rows = np.stack([np.einsum("ni,nij->nj", c, coupling), c], axis=1)
    sums = np.column_stack([-(c * misfit).sum(1), np.zeros(count)])
    if as_written:
        fluctuation = np.zeros_like(c)
        fluctuation[:, :2] = (np.linalg.pinv(rows[:, :, :2]) @ sums[:, :, None])[:, :, 0]
    else:
        root = np.sqrt(c)
        scaled = root[:, :, None] * coupling * root[:, None, :]
        system = np.zeros((count, width + 2, width + 2))
        system[:, :width, :width] = scaled.mT @ scaled + np.eye(width)
        system[:, width:, :width] = rows * root[:, None, :]
        system[:, :width, width:] = system[:, width:, :width].mT
        # The two sums coincide for a pure element; this keeps the system solvable there.
        system[:, width:, width:] = -1e-13 * np.eye(2)
        right = np.column_stack([-np.einsum("nij,ni->nj", scaled, root * misfit), sums])
        fluctuation = root * np.linalg.solve(system, right[:, :, None])[:, :width, 0]
    return fluctuation, -(misfit + np.einsum("nij,nj->ni", coupling, fluctuation))
