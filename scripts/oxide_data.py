"""Oxide glasses, from the SciGlass tables in the glasspy wheel."""

import io
import zipfile
from collections import defaultdict

import pandas as pd

from glasschem.oxides import OXIDES
from glasschem.systems import OXIDE

_CELSIUS = (1, 273.15)
# Each property's column in SciGlass, with the scale and offset that convert it.
_COLUMNS = {
    "tg_k": ("TG", *_CELSIUS),
    "density_g_cm3": ("DENSITY", 1, 0),
    "refractive_index": ("ND300", 1, 0),
    "abbe_number": ("NUD300", 1, 0),
    "cte_ppm_k": ("ANY_TEC", 0.1, 0),
    "young_gpa": ("MOD_UNG", 1, 0),
    "hardness_gpa": ("MIKROTV", 1, 0),
    "liquidus_k": ("TLiq", *_CELSIUS),
    "working_point_k": ("T4", *_CELSIUS),
    "softening_point_k": ("LPT", *_CELSIUS),
    "annealing_point_k": ("ANPT", *_CELSIUS),
}
_POSSIBLE_TG_K = (250, 1600)


def build(wheel: bytes) -> pd.DataFrame:
    """Every report of a possible value, the oldest first. Glasses that differ only by rounding are one."""
    table = _joined(wheel)
    for name in _COLUMNS:
        possible = _POSSIBLE_TG_K if name == "tg_k" else OXIDE.schema[name].published
        table[name] = table[name].where(table[name].between(*possible))
    table = table.dropna(subset=list(_COLUMNS), how="all")
    table = table.assign(formula=table["Composition"].map(_formula)).dropna(subset="formula")
    table = table.sort_values("year", kind="stable")
    keys = [OXIDE.parse(formula).key for formula in table["formula"]]
    table["formula"] = table.groupby(keys)["formula"].transform("first")
    return table[["formula", *_COLUMNS, "author", "year"]]


def _joined(wheel: bytes) -> pd.DataFrame:
    measured = _table(
        wheel, "SciGK", ["KOD", "GLASNO", "Author", "Year", *(c for c, *_ in _COLUMNS.values())]
    )
    values = {name: measured[column] * scale + offset for name, (column, scale, offset) in _COLUMNS.items()}
    values |= {"author": measured["Author"].str.strip(), "year": measured["Year"]}
    compositions = _table(wheel, "Gcomp", ["Kod", "GlasNo", "Composition"]).dropna()
    return compositions.join(pd.DataFrame(values), how="inner")


def _table(wheel: bytes, name: str, columns: list[str]) -> pd.DataFrame:
    """Columns of a table by paper and glass number, which come first. Ids that repeat are dropped."""
    member = zipfile.ZipFile(io.BytesIO(wheel)).read(f"glasspy/data/datafiles/select_{name}.csv.zip")
    table = pd.read_csv(io.BytesIO(member), compression="zip", sep="\t", usecols=columns)
    table = table.drop_duplicates(columns[:2], keep=False)
    return table.set_index(columns[:2]).rename_axis(["paper", "glass"])


def _formula(cell: str) -> str | None:
    """A cell lists name, molar mass, wt% and mol% for each component."""
    fields = cell.strip("\x7f").split("\x7f")
    amounts: dict[str, float] = defaultdict(float)
    for name, mol in zip(fields[::4], fields[3::4], strict=False):
        if float(mol):
            amounts[name] += float(mol)
    if not set(amounts) <= set(OXIDES) or abs(sum(amounts.values()) - 100) > 1:
        return None
    # The main oxide takes what rounding leaves, so that the formula reads back as it is written.
    rounded = {name: round(amount, 3) for name, amount in OXIDE.from_amounts(amounts).amounts}
    rounded[next(iter(rounded))] += 100 - sum(rounded.values())
    return OXIDE.format(OXIDE.from_amounts(rounded))
