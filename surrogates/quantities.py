"""The latent quantities that are modelled, and the properties that follow from them.

Temperatures are modelled as ln Tg and the logarithms of the gaps above it, so they always come out in order.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from surrogates.latent import CampaignTerm
from surrogates.prior import FlatPrior

Draws = Mapping[str, torch.Tensor]


@dataclass(frozen=True)
class Quantity:
    label: str
    # The measured property that a material system must have for this to be modelled.
    needs: str
    measure: Callable[[pd.DataFrame], pd.Series]
    term: CampaignTerm
    # With no literature: the level to start from, and how far single compositions may lie from it.
    flat: FlatPrior
    flat_sd: float


def _ln(values: pd.Series) -> pd.Series:
    return np.log(values.where(values > 0))


QUANTITIES = {
    "ln_dmax": Quantity(
        "Dmax",
        "dmax_mm",
        lambda table: _ln(table["dmax_mm"]),
        CampaignTerm(offset_sd=0.15, local_sd=0.3, length=0.25),
        FlatPrior(np.log(2.5), 0.6, noise=0.25**2),
        flat_sd=0.9,
    ),
    "ln_tg": Quantity(
        "Tg",
        "tg_k",
        lambda table: _ln(table["tg_k"]),
        CampaignTerm(offset_sd=0.008, local_sd=0.008, length=0.25),
        FlatPrior(np.log(650), 0.35, noise=0.012**2),
        flat_sd=0.12,
    ),
    "ln_tx_gap": Quantity(
        "Tx",
        "tx_k",
        lambda table: _ln(table["tx_k"] - table["tg_k"]),
        CampaignTerm(offset_sd=0.08, local_sd=0.1, length=0.25),
        FlatPrior(np.log(45), 0.4, noise=0.15**2),
        flat_sd=0.45,
    ),
    "ln_tl_gap": Quantity(
        "Tl",
        "tl_k",
        lambda table: _ln(table["tl_k"] - table["tx_k"]),
        CampaignTerm(offset_sd=0.02, local_sd=0.03, length=0.25),
        FlatPrior(np.log(400), 0.4, noise=0.05**2),
        flat_sd=0.25,
    ),
}
FLAT_LENGTH = 0.4
# On the probit scale, where one result outweighs the literature within a few percent of itself.
SCREEN_TERM = CampaignTerm(offset_sd=0.05**0.5, local_sd=0.75**0.5, length=0.15, own_sd=0.15**0.5)


@dataclass(frozen=True)
class Property:
    latents: tuple[str, ...]
    of: Callable[[Draws], torch.Tensor]


def _sum_of(*latents: str) -> Property:
    return Property(latents, lambda draws: torch.stack([draws[name].exp() for name in latents]).sum(0))


_TL = _sum_of("ln_tg", "ln_tx_gap", "ln_tl_gap")
PROPERTIES = {
    "dmax_mm": _sum_of("ln_dmax"),
    "tg_k": _sum_of("ln_tg"),
    "tx_k": _sum_of("ln_tg", "ln_tx_gap"),
    "tl_k": _TL,
    "delta_tx_k": _sum_of("ln_tx_gap"),
    "trg": Property(_TL.latents, lambda draws: draws["ln_tg"].exp() / _TL.of(draws)),
}
