"""What DSC says of glass forming: how far γm = (2 Tx - Tg) / Tl departs from what was expected.

That departure is regressed on the error in ln Dmax, within the literature's element sets. The rest of it is
partly shared by a whole family, and partly local. So a run is a noisy reading of an alloy's normal score.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from surrogates import policy

# With fewer alloys than this beside others of their element set, the literature shows no slope.
_LEAST_ROWS = 50


def gamma(ln: Mapping[str, np.ndarray] | pd.DataFrame) -> np.ndarray:
    return (np.exp(ln["ln_tg"]) + 2 * np.exp(ln["ln_tx_gap"])) / np.exp(ln["ln_tl"])


@dataclass(frozen=True)
class DscLink:
    """departure / slope = score + family + local, where the last two have these standard deviations."""

    slope: float
    family_sd: float
    local_sd: float

    @classmethod
    def fit(cls, departures: np.ndarray, ln_dmax_errors: np.ndarray, groups: np.ndarray) -> Self | None:
        """Both are from models that lacked each row's group."""
        sizes = np.bincount(groups)[groups]
        if (sizes > 1).sum() < _LEAST_ROWS:
            return None
        # Published temperatures hold misprints, so every spread is a robust one.
        whole, both = _spread(departures), pd.DataFrame([departures, ln_dmax_errors / ln_dmax_errors.std()]).T
        within = (both - both.groupby(groups).transform("mean")).mul((1 - 1 / sizes.clip(2)) ** -0.5, axis=0)
        departure, score = within[sizes > 1].to_numpy().T
        departure = departure.clip(*policy.OUTLIER_SD * _spread(departure) * np.array([-1, 1]))
        slope = departure @ score / (score @ score)
        local = _spread(departure - slope * score)
        family = max(whole**2 - local**2 - slope**2, 0) ** 0.5
        return cls(slope, family / slope, local / slope) if slope > 0 else None

    def readings(self, departures: np.ndarray) -> np.ndarray:
        farthest = policy.DSC_FARTHEST_SD * np.sqrt(1 + self.family_sd**2 + self.local_sd**2)
        return farthest * np.tanh(departures / self.slope / farthest)


def _spread(values: np.ndarray) -> float:
    return float(np.median(abs(values - np.median(values))) / ndtri(0.75))
