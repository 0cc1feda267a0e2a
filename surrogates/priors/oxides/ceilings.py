"""How much of each oxide published glasses hold. Far beyond that, it seldom dissolves."""

import numpy as np
import pandas as pd

from glasschem.blends import Blends

# A ceiling is this many times what three quarters of the publications stay within, if there are enough.
_TIMES, _QUANTILE, _ENOUGH = 2, 0.75, 20


def ceilings_of(glasses: Blends, publications: np.ndarray) -> pd.DataFrame:
    """Mole fractions: a row for each main oxide, and a column for each oxide. NaN where too few tell."""
    if not len(glasses):
        return pd.DataFrame()
    mains, cells = (
        np.concatenate([part.fractions.argmax(1) for part in glasses.chunks()]),
        glasses.sparse.tocoo(),
    )
    most = pd.Series(cells.data).groupby([mains[cells.row], cells.col, publications[cells.row]]).max()
    groups, names = most.groupby(level=[0, 1]), dict(enumerate(glasses.components))
    ceilings = _TIMES * groups.quantile(_QUANTILE).where(groups.size() >= _ENOUGH)
    return ceilings.unstack().rename(index=names, columns=names)


def beyond(blends: Blends, ceilings: pd.DataFrame) -> np.ndarray:
    """(glasses, components): which amounts pass the ceiling for glasses of the same main oxide."""
    table = ceilings.reindex(index=blends.components, columns=blends.components).to_numpy(float)
    return blends.fractions > table[blends.fractions.argmax(1)]
