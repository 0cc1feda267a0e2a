"""Which test to put a proposal to."""

import numpy as np

# Below this chance of a glass in any mould, a rod would only confirm what is expected.
WORTH_CASTING = 0.15


def most_telling(chances: np.ndarray, moulds_mm: np.ndarray, passed_mm: np.ndarray) -> np.ndarray:
    """Each alloy's mould whose outcome is nearest to even odds, or NaN where no rod is worth casting.

    An alloy that has `passed_mm` needs a wider mould than that.
    """
    usable = (moulds_mm > passed_mm[:, None]) & (chances >= WORTH_CASTING)
    best = np.argmin(np.where(usable, np.abs(chances - 0.5), np.inf), axis=1)
    return np.where(usable.any(1), moulds_mm[best], np.nan)


def surest(chances: np.ndarray, moulds_mm: np.ndarray) -> np.ndarray:
    """Where only some glass is needed, for DSC: the narrowest mould if it will very likely do, else NaN."""
    return np.where(chances[:, np.argmin(moulds_mm)] >= 0.8, moulds_mm.min(), np.nan)
