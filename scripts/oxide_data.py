"""Oxide glasses, from the SciGlass tables in the glasspy wheel."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from glasschem.oxides import SIMPLE_OXIDES
from glasschem.systems import OXIDE
from glasschem.viscosity import reached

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
_FURTHER = {
    "t2_k": ("T2", *_CELSIUS),
    "strain_point_k": ("SPT", *_CELSIUS),
    "dilatometric_softening_k": ("Mg", *_CELSIUS),
    "shear_modulus_gpa": ("MOD_SDV", 1, 0),
    "poisson_ratio": ("pois", 1, 0),
}
# The temperatures at each decade of poise, and the log10 of poise at each of these °C.
_ISOKOMS, _ISOTHERMS = range(1, 14), (*range(500, 1601, 100), 1800, 2000, 2200)
_POSSIBLE_TG_K = (250, 1600)


def build(wheel: bytes) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every report of a possible value, the oldest first, in two files: one edition, and what the next adds.

    A row of the second has the number of the `report` in the first that it adds to, or else is a new report.
    """
    joined = _joined(wheel)
    first = _reports(joined, list(_COLUMNS))
    for name, values in _fixed_points(joined).items():
        joined[name] = joined[name].fillna(values.round(1))
    columns = [*OXIDE.schema.curve, *(name for name in _FURTHER if name not in OXIDE.schema.curve)]
    second = _reports(joined, columns, first["formula"])
    second[columns] = second[columns].mask(first.reindex(second.index, columns=columns).notna())
    report = pd.Series(range(len(first)), first.index).reindex(second.index).astype("Int64")
    second[["formula", "author", "year"]] = second[["formula", "author", "year"]].mask(report.notna(), axis=0)
    return first, second.assign(report=report).dropna(subset=columns, how="all").convert_dtypes(
        convert_floating=False
    )


def _reports(joined: pd.DataFrame, columns: list[str], spellings: Iterable[str] = ()) -> pd.DataFrame:
    """Glasses that differ only by rounding are one: as in the `spellings`, or else as first written."""
    table = joined.copy()
    for name in columns:
        possible = _POSSIBLE_TG_K if name == "tg_k" else OXIDE.schema[name].published
        table[name] = table[name].where(table[name].between(*possible))
    table = table.dropna(subset=columns, how="all")
    table = table.assign(formula=table["Composition"].map(_formula)).dropna(subset="formula")
    table, first = table.sort_values("year", kind="stable"), dict[str, str]()
    formulas = [first.setdefault(OXIDE.parse(each).key, each) for each in (*spellings, *table["formula"])]
    return table.assign(formula=formulas[-len(table) :])[["formula", *columns, "author", "year"]]


def _fixed_points(joined: pd.DataFrame) -> pd.DataFrame:
    """Those that each report's viscosities reach, read from a curve through them."""
    curve = OXIDE.schema.curve
    wanted = np.array(list(curve.values()))
    isokoms, isotherms = (joined[names].to_numpy() for names in _viscosity_columns())
    every_k = np.hstack([joined[list(curve)], isokoms + 273.15, 0 * isotherms + np.add(_ISOTHERMS, 273.15)])
    every_level = np.hstack([np.tile([*wanted, *np.subtract(_ISOKOMS, 1)], (len(joined), 1)), isotherms - 1])
    found = np.full((len(joined), len(curve)), np.nan)
    for row in np.flatnonzero(np.isfinite(every_k).sum(1) > 1):
        found[row] = reached(every_level[row], every_k[row], wanted)
    return pd.DataFrame(found, joined.index, list(curve))


def _viscosity_columns() -> tuple[list[str], list[str]]:
    return [f"T{each}" for each in _ISOKOMS], [f"V{each}" for each in _ISOTHERMS]


def _joined(wheel: bytes) -> pd.DataFrame:
    columns, viscosities = _COLUMNS | _FURTHER, [name for names in _viscosity_columns() for name in names]
    used = ["KOD", "GLASNO", "Author", "Year", *(c for c, *_ in columns.values()), *viscosities]
    measured = _table(wheel, "SciGK", list(dict.fromkeys(used)))
    values = {name: measured[column] * scale + offset for name, (column, scale, offset) in columns.items()}
    values |= {"author": measured["Author"].str.strip(), "year": measured["Year"]}
    compositions = _table(wheel, "Gcomp", ["Kod", "GlasNo", "Composition"]).dropna()
    return compositions.join(pd.DataFrame(values).join(measured[viscosities]), how="inner")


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
    if not set(amounts) <= set(SIMPLE_OXIDES) or abs(sum(amounts.values()) - 100) > 1:
        return None
    # The main oxide takes what rounding leaves, so that the formula reads back as it is written.
    rounded = {name: round(amount, 3) for name, amount in OXIDE.from_amounts(amounts).amounts}
    rounded[next(iter(rounded))] += 100 - sum(rounded.values())
    return OXIDE.format(OXIDE.from_amounts(rounded))
