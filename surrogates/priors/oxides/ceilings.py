"""How much of each oxide published glasses hold. Far beyond that, it seldom dissolves."""

import numpy as np
import pandas as pd

from glasschem.blends import Blends

# A ceiling is this many times what three quarters of the publications stay within, if there are enough.
_TIMES, _QUANTILE, _ENOUGH = 2, 0.75, 20


def ceilings_of(glasses: Blends, publications: np.ndarray) -> pd.DataFrame:
    """Mole fractions: a row for each main oxide, and a column for each oxide. NaN where too few tell.

    Where too few publications have an oxide beside that main one, all that have it as a lesser oxide count.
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

    def ceilings(rows: pd.DataFrame, by: list[str]) -> pd.Series:
        groups = rows.groupby([*by, "paper"])["amount"].max().groupby(level=by)
        return _TIMES * groups.quantile(_QUANTILE).where(groups.size() >= _ENOUGH)

    places = range(len(glasses.components))
    own = ceilings(amounts, ["main", "oxide"]).unstack().reindex(index=places, columns=places)
    anywhere = ceilings(amounts[amounts["main"] != amounts["oxide"]], ["oxide"]).reindex(places).to_numpy()
    table = np.where(own.isna() & ~np.eye(len(places), dtype=bool), anywhere, own)
    return pd.DataFrame(table, [*glasses.components], [*glasses.components])


def beyond(blends: Blends, ceilings: pd.DataFrame) -> np.ndarray:
    """(glasses, components): which amounts pass the ceiling for glasses of the same main oxide."""
    table = ceilings.reindex(index=blends.components, columns=blends.components).to_numpy(float)
    return blends.fractions > table[blends.fractions.argmax(1)]
