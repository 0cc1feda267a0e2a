"""The quantities that are modelled, each by one GP, and the properties that follow from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from surrogates.literature.prior import FlatPrior

Draws = Mapping[str, torch.Tensor]
# It runs from the widest rods down through ribbons to crystals, so every campaign models it.
FORMING = "ln_dmax"


@dataclass(frozen=True)
class Leeway:
    """How far a lab may differ from the literature, as standard deviations, before its results say more."""

    trust_sd: float
    offset_sd: float
    local_sd: float
    # The level that predictions fall back to as trust is lost.
    pivot: float


@dataclass(frozen=True)
class Quantity:
    label: str
    # The measured property that a material system must have for this to be modelled.
    needs: str
    # Its values in a table of `findings`.
    measure: Callable[[pd.DataFrame], pd.Series]
    leeway: Leeway
    # What stands for it where there is no literature.
    flat: FlatPrior


def _ln(values: pd.Series) -> pd.Series:
    return np.log(values.where(values > 0))


QUANTITIES = {
    FORMING: Quantity(
        "Dmax",
        "dmax_mm",
        lambda found: _ln(found["dmax_mm"]),
        Leeway(trust_sd=0.2, offset_sd=0.3, local_sd=0.3, pivot=-1),
        FlatPrior(np.log(2.5), 0.6, doubt=0.9, noise=0.25**2),
    ),
    "ln_tg": Quantity(
        "Tg",
        "tg_k",
        lambda found: _ln(found["tg_k"]),
        Leeway(trust_sd=0.01, offset_sd=0.008, local_sd=0.008, pivot=np.log(650)),
        FlatPrior(np.log(650), 0.35, doubt=0.12, noise=0.012**2),
    ),
    "ln_tx_gap": Quantity(
        "Tx",
        "tx_k",
        lambda found: _ln(found["tx_k"] - found["tg_k"]),
        Leeway(trust_sd=0.1, offset_sd=0.08, local_sd=0.1, pivot=np.log(45)),
        FlatPrior(np.log(45), 0.4, doubt=0.45, noise=0.15**2),
    ),
    "ln_tl": Quantity(
        "Tl",
        "tl_k",
        lambda found: _ln(found["tl_k"]),
        Leeway(trust_sd=0.01, offset_sd=0.008, local_sd=0.012, pivot=np.log(1100)),
        FlatPrior(np.log(1100), 0.3, doubt=0.12, noise=0.02**2),
    ),
}


@dataclass(frozen=True)
class Property:
    quantities: tuple[str, ...]
    of: Callable[[Draws], torch.Tensor]


def _tx_k(draws: Draws) -> torch.Tensor:
    return draws["ln_tg"].exp() + draws["ln_tx_gap"].exp()


def _tl_k(draws: Draws) -> torch.Tensor:
    """Tx is built on Tg, and Tl is held above Tx, so the temperatures always come out in order."""
    return torch.maximum(draws["ln_tl"].exp(), _tx_k(draws) + 1)


_TEMPERATURES = ("ln_tg", "ln_tx_gap", "ln_tl")
PROPERTIES = {
    "dmax_mm": Property((FORMING,), lambda draws: draws[FORMING].exp()),
    "tg_k": Property(("ln_tg",), lambda draws: draws["ln_tg"].exp()),
    "tx_k": Property(_TEMPERATURES[:2], _tx_k),
    "tl_k": Property(_TEMPERATURES, _tl_k),
    "delta_tx_k": Property(("ln_tx_gap",), lambda draws: draws["ln_tx_gap"].exp()),
    "trg": Property(_TEMPERATURES, lambda draws: draws["ln_tg"].exp() / _tl_k(draws)),
}
