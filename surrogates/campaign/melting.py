"""How hot a furnace must be to melt and pour an oxide glass. These are rules of thumb."""

from collections.abc import Mapping

import numpy as np

from glasschem.viscosity import temperature_at
from surrogates.features.points import Points
from surrogates.posterior import QuantityModel

# A melt is held this far above its liquidus, which is also more than the usual error in that.
_SUPERHEAT_K = 100
# It pours at 100 Pa·s. With no curve to read, that is at about this multiple of its working point.
_POURS_AT, _POURING = 2, 1.14
# Where the literature has no liquidus, it is taken to be at least this multiple of Tg.
_LIQUIDUS_OVER_TG = 1.5


def melting_k(models: Mapping[str, QuantityModel], points: Points) -> np.ndarray:
    """Zero where there is nothing to go by."""

    def median_k(name: str) -> np.ndarray:
        model = models.get(name)
        known = model and model.prior.logged and (model.gp.train_inputs or model.prior.published)
        return np.exp(points.once(model.marginals).mean) if model and known else np.zeros(len(points))

    liquidus_k = median_k("liquidus_k")
    if not ("liquidus_k" in models and models["liquidus_k"].prior.published):
        liquidus_k = np.maximum(liquidus_k, _LIQUIDUS_OVER_TG * median_k("ln_tg"))
    working_k, t2_k = median_k("working_point_k"), median_k("t2_k")
    pouring_k, on_curve = _POURING * working_k, (t2_k > working_k) & (working_k > 0)
    points_k = np.column_stack([working_k, t2_k])[on_curve]
    pouring_k[on_curve] = temperature_at(np.array([3, 1]), points_k, np.array([_POURS_AT]))[:, 0]
    return np.maximum(liquidus_k + _SUPERHEAT_K * (liquidus_k > 0), pouring_k)
