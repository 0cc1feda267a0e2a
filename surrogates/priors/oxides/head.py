"""The networks' last step, which makes their fixed points one viscosity curve, with Tg tied to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch.nn.functional import softplus

from glasschem.schema.items import Property

# A liquid becomes a glass near 10¹² Pa·s. So these two lie no farther apart than this, in logarithms.
TIED, TG_APART = ("tg_k", "annealing_point_k"), 0.04
# From one fixed point to the next, ln T usually rises by this for each unit that ln(log η + 3) falls.
_USUAL_RISE = 0.45


@dataclass(frozen=True, eq=False)
class Head:
    """Each other fixed point is the annealing point plus or minus gaps, which are never negative."""

    is_gap: torch.Tensor
    is_tg: torch.Tensor
    weight: torch.Tensor
    bias: torch.Tensor

    @classmethod
    def of(cls, items: Sequence[Property], offsets: np.ndarray, scales: np.ndarray) -> Self:
        """The outputs are the logarithms of these properties, less `offsets` and over `scales`."""
        levels = {at: one.viscosity for at, one in enumerate(items) if one.viscosity is not None}
        weight, bias, (is_gap, is_tg) = np.diag(scales), offsets.copy(), np.zeros((2, len(items)), bool)
        for anchor in (at for at in levels if items[at].column == TIED[1]):
            falling = sorted(levels, key=lambda at: -levels[at])
            place = falling.index(anchor)
            for inner, outer in (*pairwise(falling[place:]), *pairwise(falling[place::-1])):
                weight[:, outer], bias[outer], is_gap[outer] = weight[:, inner], bias[inner], True
                weight[outer, outer] = _USUAL_RISE * np.log((levels[inner] + 3) / (levels[outer] + 3))
            for tg in (at for at, one in enumerate(items) if one.column == TIED[0]):
                weight[:, tg], bias[tg], is_tg[tg] = weight[:, anchor], bias[anchor], True
                weight[tg, tg] = TG_APART
        return cls(*map(torch.from_numpy, (is_gap, is_tg, weight / scales, (bias - offsets) / scales)))

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        shaped = torch.where(self.is_gap, softplus(0.4 * x + 0.54), torch.where(self.is_tg, x.tanh(), x))
        return shaped @ self.weight.to(x) + self.bias.to(x)
