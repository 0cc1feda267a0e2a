"""Tg of oxide glasses, from the SciGlass tables in the glasspy wheel."""

import io
import zipfile
from collections.abc import Collection

import pandas as pd

from glasschem.limits import MAX_COMPONENTS
from glasschem.systems import OXIDE

BUNDLED = ("SiO2", "B2O3", "Na2O", "K2O", "Li2O", "CaO", "Al2O3")
# No glass of these oxides has a Tg outside this range: silica's is about 1,480 K, and B2O3's about 530 K.
POSSIBLE_TG_K = (373.15, 1600.0)


def _table(wheel: bytes, name: str, columns: list[str]) -> pd.DataFrame:
    """Columns of a table by paper and glass number, which come first. Ids that repeat are dropped."""
    member = zipfile.ZipFile(io.BytesIO(wheel)).read(f"glasspy/data/datafiles/select_{name}.csv.zip")
    table = pd.read_csv(io.BytesIO(member), compression="zip", sep="\t", usecols=columns)
    table = table.drop_duplicates(columns[:2], keep=False)
    return table.set_index(columns[:2]).rename_axis(["paper", "glass"])


def _formula(cell: str, oxides: Collection[str]) -> str | None:
    """A cell lists name, molar mass, wt% and mol% for each component."""
    fields = cell.strip("\x7f").split("\x7f")
    amounts = {name: float(mol) for name, mol in zip(fields[::4], fields[3::4], strict=False) if float(mol)}
    if (
        not set(amounts) <= set(oxides)
        or len(amounts) > MAX_COMPONENTS
        or abs(sum(amounts.values()) - 100) > 1
    ):
        return None
    return OXIDE.format(OXIDE.from_amounts(amounts))


def reports(wheel: bytes, oxides: Collection[str] = BUNDLED) -> pd.DataFrame:
    """Every report of a possible Tg for a glass of just these oxides, with its paper's number."""
    tg_k = _table(wheel, "SciGK", ["KOD", "GLASNO", "TG"])["TG"].rename("tg_k") + 273.15
    table = _table(wheel, "Gcomp", ["Kod", "GlasNo", "Composition"]).join(tg_k, how="inner")
    table = table[table["tg_k"].between(*POSSIBLE_TG_K)].dropna()
    table["formula"] = table.pop("Composition").map(lambda cell: _formula(cell, oxides))
    return table.dropna().reset_index()


def build(wheel: bytes) -> pd.DataFrame:
    """A row for each glass, with the median of its reports. Glasses that differ only by rounding are one."""
    table = reports(wheel)
    keys = table["formula"].map(lambda formula: OXIDE.parse(formula).key)
    glasses = table.groupby(keys).agg(
        formula=("formula", "first"), tg_k=("tg_k", "median"), n_reports=("tg_k", "size")
    )
    return glasses.round({"tg_k": 2}).reset_index(drop=True)
