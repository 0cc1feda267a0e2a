"""The bundled element data."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from glasschem.errors import GlassloopError

if TYPE_CHECKING:
    import pandas as pd

DATA = Path(__file__).parent / "data"


def data_rows(name: str) -> list[dict[str, str]]:
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


_MASSES = {row["symbol"]: float(row["mass"]) for row in data_rows("elements.csv")}
# The whole periodic table, and the part of it for which the models have every property.
SYMBOLS = tuple(_MASSES)
ALLOY_ELEMENTS = tuple(row["symbol"] for row in data_rows("mixing_enthalpy_kj_mol.csv"))


def atomic_mass(symbol: str) -> float:
    return _MASSES[symbol]


def element_name(text: str) -> str:
    """The symbol of an element that the models have data for, from any case."""
    symbol = text.strip().capitalize()
    if symbol not in SYMBOLS:
        raise GlassloopError(f"'{text.strip()}' is not the symbol of an element.")
    if symbol not in ALLOY_ELEMENTS:
        raise GlassloopError(f"glassloop has no data for the element {symbol}, so cannot use it in an alloy.")
    return symbol


@cache
def element_table() -> "pd.DataFrame":
    """Properties by symbol, each named with its unit. Only `ALLOY_ELEMENTS` are sure to have them all."""
    import pandas as pd

    return pd.read_csv(DATA / "elements.csv", index_col="symbol")


@cache
def mixing_enthalpy() -> "pd.DataFrame":
    """Miedema's enthalpy of mixing of each equiatomic liquid pair, in kJ/mol."""
    import pandas as pd

    return pd.read_csv(DATA / "mixing_enthalpy_kj_mol.csv", index_col="symbol")


def is_toxic(component: str) -> bool:
    """Whether an element, or one in an oxide, is very toxic or radioactive."""
    return bool(re.search(r"(Be|As|Cd|Hg|Tl|Pb|Tc|Pm|Th|U|Pu)(?![a-z])", component))
