"""The quantities that are modelled, each by one GP, and the properties that follow from them.

Dmax and the order of the temperatures are special cases. Any other property is its own quantity.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch

from glasschem.blends import Blends
from glasschem.derived import derive
from glasschem.schema.schema import Schema
from surrogates import policy
from surrogates.priors.base import Discrepancy

Draws = Mapping[str, torch.Tensor]
# It runs from the widest rods down through ribbons to crystals, so every campaign models it.
FORMING = "ln_dmax"


@dataclass(frozen=True)
class Quantity:
    """How one is modelled. The defaults are those of a declared property. All were chosen on folds."""

    # The measured property that it is learnt from.
    column: str
    logged: bool = True
    # The Matérn kernels that are added up, and the steps of tuning. More would fit each published series
    # more closely, and predict other alloys worse.
    nus: tuple[float, ...] = (1.5, 0.5)
    steps: int = 6
    # As shares of its variance: the usual noise, and the least, as a smooth series does not show how far a
    # new value can stray. And the scatter between reports of one composition, where that is known.
    noise: float = 0.04
    least_noise: float = 0.008
    report_sd: float = 0
    # Whether its noise has heavy tails.
    has_misprints: bool = False
    discrepancy: Discrepancy | None = None
    # With no literature: its level, and the standard deviations of that, of compositions and of measurements.
    usual: tuple[float, float, float, float] = (0, 0, 0, 0)

    def bounds(self, evidence: pd.DataFrame) -> pd.DataFrame:
        """Evidence in the property's unit, on this scale, with infinity on an open side."""
        sides = evidence[["low", "high"]].astype(float)
        sides = np.log(sides.where(sides > 0)) if self.logged else sides
        return evidence.assign(**sides.fillna({"low": -np.inf, "high": np.inf}))


_RANKED = partial(Quantity, nus=(0.5,), steps=4, noise=0.03, least_noise=0)
_TEMPERATURE = partial(Quantity, nus=(1.5,), steps=8, noise=0.004, least_noise=0, has_misprints=True)
QUANTITIES = {
    FORMING: _RANKED(
        "dmax_mm",
        nus=(0.5, np.inf),
        report_sd=policy.BETWEEN_LABS,
        discrepancy=Discrepancy(
            trust_sd=0.17,
            offset_sd=0.3,
            local_sd=0.3,
            pivot=-1,
            condition_sd=0.25,
            global_error=0,
            reach=policy.FORMING_REACH,
        ),
        usual=(np.log(2.5), 0.6, 0.9, 0.25),
    ),
    "ln_tg": _TEMPERATURE(
        "tg_k",
        discrepancy=Discrepancy(0.01, 0.008, 0.008, np.log(650), 0.012),
        usual=(np.log(650), 0.35, 0.12, 0.012),
    ),
    "ln_tx_gap": _RANKED(
        "tx_k", discrepancy=Discrepancy(0.1, 0.08, 0.1, np.log(45), 0.1), usual=(np.log(45), 0.4, 0.45, 0.15)
    ),
    "ln_tl": _TEMPERATURE(
        "tl_k",
        discrepancy=Discrepancy(0.01, 0.008, 0.012, np.log(1100), 0.005),
        usual=(np.log(1100), 0.3, 0.12, 0.02),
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


TEMPERATURES = ("ln_tg", "ln_tx_gap", "ln_tl")
_SPECIAL = {
    "dmax_mm": _Special((FORMING,), lambda draws: draws[FORMING].exp()),
    "tg_k": _Special(("ln_tg",), lambda draws: draws["ln_tg"].exp()),
    "tx_k": _Special(TEMPERATURES[:2], _tx_k),
    "tl_k": _Special(TEMPERATURES, _tl_k),
    "delta_tx_k": _Special(("ln_tx_gap",), lambda draws: draws["ln_tx_gap"].exp()),
    "trg": _Special(TEMPERATURES, lambda draws: draws["ln_tg"].exp() / _tl_k(draws)),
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


def value_of(
    name: str, draws: Draws, blends: Blends, schema: Schema, logged: Collection[str]
) -> torch.Tensor:
    """A goal, from draws of its quantities, which broadcast with the blends. The `logged` are logarithms."""
    if name in _SPECIAL:
        return _SPECIAL[name].of(draws)
    if schema[name].is_measured:
        return draws[name].exp() if name in logged else draws[name]
    known = partial(value_of, draws=draws, blends=blends, schema=schema, logged=logged)
    return torch.from_numpy(derive(name, schema, blends, lambda column: known(column).numpy()))


def column_of(quantity: str) -> str:
    return QUANTITIES[quantity].column if quantity in QUANTITIES else quantity
