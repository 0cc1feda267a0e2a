"""How much of each oxide published glasses hold. Far beyond that, it seldom dissolves."""

import numpy as np
import pandas as pd

from glasschem.blends import Blends

# A ceiling is this many times what three quarters of the publications stay within, if there are enough.
_TIMES, _QUANTILE, _ENOUGH = 2, 0.75, 20
# The median of fewer publications than this could be one paper's misprint.
_FEW = 3


def ceilings_of(glasses: Blends, publications: np.ndarray) -> pd.DataFrame:
    """Mole fractions: a row for each main oxide, and a column for each oxide. NaN where too few tell.

    Where few publications have an oxide beside that main one, their median or what is usual elsewhere counts.
    """
    if not len(glasses):
        return pd.DataFrame()
    mains, cells = (
        np.concatenate([part.fractions.argmax(1) for part in glasses.chunks()]),
        glasses.sparse.tocoo(),
    )
    amounts = pd.DataFrame(
        {"main": mains[cells.row], "oxide": cells.col, "paper": publications[cells.row], "amount": cells.data}
    )

    places = range(len(glasses.components))

    def square(by_pair: pd.Series) -> np.ndarray:
        return by_pair.unstack().reindex(index=places, columns=places).to_numpy()

    pairs = amounts.groupby(["main", "oxide", "paper"])["amount"].max().groupby(level=["main", "oxide"])
    lesser = (
        amounts[amounts["main"] != amounts["oxide"]]
        .groupby(["oxide", "paper"])["amount"]
        .max()
        .groupby("oxide")
    )
    own, usual = (each.quantile(_QUANTILE).where(each.size() >= _ENOUGH) for each in (pairs, lesser))
    otherwise = np.maximum(
        _TIMES * np.nan_to_num(square(pairs.median().where(pairs.size() >= _FEW))),
        usual.reindex(places).to_numpy(),
    )
    np.fill_diagonal(otherwise, np.nan)
    table = np.where(np.isnan(square(own)), otherwise, _TIMES * square(own))
    return pd.DataFrame(table, [*glasses.components], [*glasses.components])


def beyond(blends: Blends, ceilings: pd.DataFrame) -> np.ndarray:
    """(glasses, components): which amounts pass the ceiling for glasses of the same main oxide."""
    table = ceilings.reindex(index=blends.components, columns=blends.components).to_numpy(float)
    return blends.fractions > table[blends.fractions.argmax(1)]
