"""The tables of Zhou et al. (2021), which this project may not bundle, and the bundled alloys."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.literature import bundled
from glasschem.systems import ALLOY
from surrogates.features.descriptors import DESCRIPTORS, ElementData


@dataclass(frozen=True, eq=False)
class PublishedAlloys:
    """One of the two tables of alloys, with the authors' own values of the descriptors."""

    table: pd.DataFrame
    descriptors: np.ndarray
    blends: Blends

    @classmethod
    def read(cls, path: Path) -> Self:
        table = pd.read_csv(path)
        compositions = []
        for elements, amounts in zip(table["elements"], table["amounts"], strict=True):
            written = pd.Series(amounts.split(), elements.split()).astype(float)
            compositions.append(Composition.from_amounts(written.groupby(level=0).sum().to_dict()))
        return cls(table, table[list(DESCRIPTORS)].to_numpy(), Blends.of(compositions))

    @property
    def ln_dmax(self) -> np.ndarray:
        return np.log(self.table["dmax_mm"].to_numpy())


def published_elements(folder: Path) -> ElementData:
    names = ("elements.csv", "mixing_enthalpy_kj_mol.csv")
    return ElementData.from_tables(*(pd.read_csv(folder / name, index_col="element") for name in names))


def bundled_alloys() -> tuple[pd.DataFrame, Blends]:
    known = bundled.literature(ALLOY, 0)
    return known, ALLOY.blends(known["formula"])
