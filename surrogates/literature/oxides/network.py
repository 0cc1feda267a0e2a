"""Small neural networks that learn every property of a large literature at once.

Tg and density, measured on tens of thousands of glasses, then teach the properties that few have.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import silu, smooth_l1_loss

from glasschem.blends import Blends
from surrogates.features.oxides import charge_balance, chemistry

MEMBERS = 2
_WIDTH, _DEPTH = 128, 4
_BATCH, _PASSES, _STEPS, _WARM_UP, _RATE = 256, 9, (1500, 4500), 100, 0.01
# A property with a tenth of the values counts for each of them ten times to this power.
_RARE = 0.4
_ROWS_AT_ONCE = 8192
Layers = list[tuple[torch.Tensor, torch.Tensor]]


def amounts(fractions: np.ndarray) -> np.ndarray:
    """Nearly the square root, since the first few percent of an oxide matter most; but traces hardly do."""
    return np.sqrt(fractions + 0.01) - 0.1


@dataclass(frozen=True, eq=False)
class _Inputs:
    oxides: tuple[str, ...]
    centre: np.ndarray
    spread: np.ndarray

    def __call__(self, blends: Blends) -> np.ndarray:
        features = (_features(blends) - self.centre) / self.spread
        return np.hstack([6 * amounts(blends.over(self.oxides)), 0.5 * features.clip(-8, 8)])


@dataclass(frozen=True, eq=False)
class Networks:
    inputs: _Inputs
    layers: Layers

    @torch.no_grad()
    def __call__(self, blends: Blends) -> np.ndarray:
        """(members, glasses, properties)."""
        # In double precision, a glass's prediction does not depend on the others that are asked about.
        layers = [(weight.double(), bias.double()) for weight, bias in self.layers]
        parts = [
            _forward(layers, torch.from_numpy(self.inputs(part)).expand(MEMBERS, -1, -1))
            for part in _parts(blends)
        ]
        return torch.cat(parts, 1).numpy()


def fit_networks(
    blends: Blends, targets: np.ndarray, shown: np.ndarray, progress: Callable[[float], None]
) -> Networks:
    """`targets` are standardised, and NaN where not measured. Each member learns the rows `shown` to it."""
    features = _features(blends)
    inputs = _Inputs(blends.present, features.mean(0), features.std(0).clip(0.05))
    x = torch.from_numpy(np.vstack([inputs(part) for part in _parts(blends)], dtype=np.float32))
    y, measured = torch.from_numpy(np.nan_to_num(targets)).float(), torch.from_numpy(np.isfinite(targets))
    weights = measured * (measured.sum(0).max() / measured.sum(0)) ** _RARE
    # Rows with a rare property are drawn more often, and then count for less each time.
    odds, luck = weights.amax(1), torch.Generator().manual_seed(0)
    weights = weights / odds.clamp_min(1)[:, None]
    steps = int(np.clip(_PASSES * len(blends) / _BATCH, *_STEPS))
    drawn = torch.multinomial(odds * torch.from_numpy(shown), steps * _BATCH, True, generator=luck)

    layers = _untrained([x.shape[1], *[_WIDTH] * _DEPTH, y.shape[1]], luck)
    optimiser = torch.optim.AdamW([each for layer in layers for each in layer], betas=(0.9, 0.99), fused=True)
    for step, rows in enumerate(drawn.split(_BATCH, 1)):
        if step % (steps // 5) == 0:
            progress(step / steps)
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
        optimiser.zero_grad()
        # Nearly the absolute error, so a misprint has no more pull than any other value.
        errors = smooth_l1_loss(_forward(layers, x[rows]), y[rows], reduction="none", beta=0.05)
        (errors * weights[rows]).mean().backward()
        optimiser.step()
    return Networks(inputs, [(weight.detach(), bias.detach()) for weight, bias in layers])


def _features(blends: Blends) -> np.ndarray:
    return np.hstack([chemistry(blends), charge_balance(blends)])


def _parts(blends: Blends) -> list[Blends]:
    return [blends[start : start + _ROWS_AT_ONCE] for start in range(0, max(len(blends), 1), _ROWS_AT_ONCE)]


def _untrained(widths: list[int], luck: torch.Generator) -> Layers:
    gains = [1.0] * (len(widths) - 2) + [0.3]
    return [
        (
            (torch.randn(MEMBERS, before, after, generator=luck) * gain / before**0.5).requires_grad_(),
            torch.zeros(MEMBERS, 1, after, requires_grad=True),
        )
        for gain, (before, after) in zip(gains, pairwise(widths), strict=True)
    ]


def _forward(layers: Layers, x: torch.Tensor) -> torch.Tensor:
    """All the members at once. Each hidden layer adds to the one before."""
    first, *hidden, last = layers
    x = silu(torch.baddbmm(first[1], x, first[0]))
    for weight, bias in hidden:
        x = x + silu(torch.baddbmm(bias, x, weight))
    return torch.baddbmm(last[1], x, last[0])
