"""The quantities that are modelled, each by one GP, and the properties that follow from them.

Dmax and the order of the temperatures are special cases. Any other property is its own quantity.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from glasschem.schema.schema import Schema
from surrogates.literature.prior import FlatPrior, Leeway

Draws = Mapping[str, torch.Tensor]
# It runs from the widest rods down through ribbons to crystals, so every campaign models it.
FORMING = "ln_dmax"
# A published Dmax below this is the thickness of a ribbon.
_THINNEST_ROD_MM = 0.1


@dataclass(frozen=True)
class Quantity:
    # The measured property that it is learnt from.
    column: str
    # Its values in a table of `findings`.
    measure: Callable[[pd.DataFrame], pd.Series]
    leeway: Leeway
    # What stands for it where there is no literature.
    flat: FlatPrior


def _ln(values: pd.Series) -> pd.Series:
    return np.log(values.where(values > 0))


QUANTITIES = {
    FORMING: Quantity(
        "dmax_mm",
        lambda found: _ln(found["dmax_mm"].where(found["dmax_mm"] >= _THINNEST_ROD_MM)),
        Leeway(trust_sd=0.2, offset_sd=0.3, local_sd=0.3, pivot=-1, condition_sd=0.25),
        FlatPrior(np.log(2.5), 0.6, doubt=0.9, noise=0.25**2),
    ),
    "ln_tg": Quantity(
        "tg_k",
        lambda found: _ln(found["tg_k"]),
        Leeway(trust_sd=0.01, offset_sd=0.008, local_sd=0.008, pivot=np.log(650), condition_sd=0.012),
        FlatPrior(np.log(650), 0.35, doubt=0.12, noise=0.012**2),
    ),
    "ln_tx_gap": Quantity(
        "tx_k",
        lambda found: _ln(found["tx_k"] - found["tg_k"]),
        Leeway(trust_sd=0.1, offset_sd=0.08, local_sd=0.1, pivot=np.log(45), condition_sd=0.1),
        FlatPrior(np.log(45), 0.4, doubt=0.45, noise=0.15**2),
    ),
    "ln_tl": Quantity(
        "tl_k",
        lambda found: _ln(found["tl_k"]),
        Leeway(trust_sd=0.01, offset_sd=0.008, local_sd=0.012, pivot=np.log(1100), condition_sd=0.005),
        FlatPrior(np.log(1100), 0.3, doubt=0.12, noise=0.02**2),
    ),
}


@dataclass(frozen=True)
class _Special:
    quantities: tuple[str, ...]
    of: Callable[[Draws], torch.Tensor]


def _tx_k(draws: Draws) -> torch.Tensor:
    return draws["ln_tg"].exp() + draws["ln_tx_gap"].exp()


def _tl_k(draws: Draws) -> torch.Tensor:
    """Tx is built on Tg, and Tl is held above Tx, so the temperatures always come out in order."""
    return torch.maximum(draws["ln_tl"].exp(), _tx_k(draws) + 1)


_TEMPERATURES = ("ln_tg", "ln_tx_gap", "ln_tl")
_SPECIAL = {
    "dmax_mm": _Special((FORMING,), lambda draws: draws[FORMING].exp()),
    "tg_k": _Special(("ln_tg",), lambda draws: draws["ln_tg"].exp()),
    "tx_k": _Special(_TEMPERATURES[:2], _tx_k),
    "tl_k": _Special(_TEMPERATURES, _tl_k),
    "delta_tx_k": _Special(("ln_tx_gap",), lambda draws: draws["ln_tx_gap"].exp()),
    "trg": _Special(_TEMPERATURES, lambda draws: draws["ln_tg"].exp() / _tl_k(draws)),
}


def own_properties(schema: Schema) -> list[str]:
    """The predicted properties that are no special case."""
    return [name for name in schema.predicted if name not in _SPECIAL]


def quantities_of(name: str, schema: Schema) -> tuple[str, ...]:
    """Those that a goal follows from: none, for an estimate."""
    if name in _SPECIAL:
        return _SPECIAL[name].quantities
    if schema[name].is_measured:
        return (name,)
    return tuple(
        dict.fromkeys(each for part in schema.parts_of(name) for each in quantities_of(part, schema))
    )


def value_of(name: str, draws: Draws, schema: Schema, logged: Collection[str]) -> torch.Tensor:
    """A goal, from draws of its quantities. Those that are `logged` are logarithms."""
    if name in _SPECIAL:
        return _SPECIAL[name].of(draws)
    if schema[name].is_measured:
        return draws[name].exp() if name in logged else draws[name]
    return schema[name].derive(*(value_of(part, draws, schema, logged) for part in schema.parts_of(name)))


def column_of(quantity: str) -> str:
    return QUANTITIES[quantity].column if quantity in QUANTITIES else quantity
