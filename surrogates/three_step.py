"""The three-step prediction of Tg: from composition, then the units at that Tg, then from both.

As published, the last step is trained on units worked out at each glass's measured Tg, from which that Tg
can be read back. Here it is trained on units at an out-of-fold prediction, as a new glass would have them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_predict

from glasschem.blends import Blends
from glasschem.errors import GlassloopError
from surrogates.structural_units import has_units, structural_units

_MOST_GLASSES = 5000
_INNER_FOLDS = 5


def papers_forest(trees: int) -> BaseEstimator:
    return RandomForestRegressor(trees, max_depth=10, random_state=42)


@dataclass(frozen=True, eq=False)
class ThreeStep:
    """`first` predicts from composition and `last` from composition and units."""

    oxides: tuple[str, ...]
    first: BaseEstimator
    last: BaseEstimator
    # The temperature at which each training glass's units were worked out.
    fictive_k: np.ndarray

    @classmethod
    def fit(cls, blends: Blends, tg_k: np.ndarray, as_published: bool = False) -> Self:
        """From the glasses that have a Tg. Of very many, it takes just those that have units too."""
        learnt = np.isfinite(tg_k) & (has_units(blends) | (len(blends) <= _MOST_GLASSES))
        blends, tg_k = blends[learnt], tg_k[learnt]
        covered = has_units(blends)
        if covered.sum() < _INNER_FOLDS:
            raise GlassloopError(f"{covered.sum()} glasses have structural units; {_INNER_FOLDS} are needed.")
        fractions, first = blends.over(blends.present), papers_forest(100)
        folds = KFold(_INNER_FOLDS, shuffle=True, random_state=0)
        fictive_k = tg_k if as_published else cross_val_predict(first, fractions, tg_k, cv=folds)
        both = np.hstack([fractions, structural_units(blends, fictive_k)])
        last = papers_forest(200).fit(both[covered], tg_k[covered])
        return cls(blends.present, clone(first).fit(fractions, tg_k), last, fictive_k)

    def first_guess(self, blends: Blends) -> np.ndarray:
        return self.first.predict(blends.over(self.oxides))

    def predict(self, blends: Blends) -> np.ndarray:
        """Tg in kelvin. A glass that has no structural units keeps its first guess."""
        tg_k, covered = self.first_guess(blends), has_units(blends)
        both = np.hstack([blends.over(self.oxides), structural_units(blends, tg_k)])
        if covered.any():
            tg_k[covered] = self.last.predict(both[covered])
        return tg_k
