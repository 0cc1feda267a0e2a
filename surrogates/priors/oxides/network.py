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
from surrogates.features.points import Points
from surrogates.priors.oxides.head import Head

MEMBERS = 2
_WIDTH, _DEPTH = 96, 4
_BATCH, _PASSES, _STEPS, _WARM_UP, _RATE = 384, 6, (800, 2100), 80, 0.014
# A property with a tenth of the values counts for each of them ten times to this power.
_RARE = 0.4
_ROWS_AT_ONCE = 2048
Layers = list[tuple[torch.Tensor, torch.Tensor]]


def amounts(fractions: np.ndarray) -> np.ndarray:
    """Nearly the square root, since the first few percent of an oxide matter most; but traces hardly do."""
    return np.sqrt(fractions + 0.01) - 0.1


@dataclass(frozen=True, eq=False)
class Inputs:
    oxides: tuple[str, ...]
    centre: np.ndarray
    spread: np.ndarray

    def __call__(self, blends: Blends, features: np.ndarray) -> np.ndarray:
        scaled = ((features - self.centre) / self.spread).clip(-8, 8)
        return np.hstack([6 * amounts(blends.over(self.oxides)), 0.5 * scaled])


@dataclass(frozen=True, eq=False)
class Networks:
    inputs: Inputs
    layers: Layers
    head: Head

    def __call__(self, points: Points) -> np.ndarray:
        """(members, glasses, properties)."""
        # In double precision, a glass's prediction does not depend on the others that are asked about.
        layers = [(weight.double(), bias.double()) for weight, bias in self.layers]
        x = torch.from_numpy(self.inputs(points.blends, features_of(points.blends)))
        return _outputs(layers, self.head, x)


def fit_networks(
    blends: Blends, targets: np.ndarray, head: Head, shown: np.ndarray, progress: Callable[[float], None]
) -> tuple[Networks, np.ndarray]:
    """`targets` are standardised, and NaN where not measured. Each member learns the rows `shown` to it.

    Returns them, and what they give for these glasses.
    """
    features = features_of(blends)
    inputs = Inputs(blends.present, features.mean(0), features.std(0).clip(0.05))
    parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(blends), _ROWS_AT_ONCE)]
    x = torch.from_numpy(
        np.vstack([inputs(blends[part], features[part]) for part in parts], dtype=np.float32)
    )
    y, measured = torch.from_numpy(np.nan_to_num(targets)).float(), torch.from_numpy(np.isfinite(targets))
    weights = measured * (measured.sum(0).max() / measured.sum(0)) ** _RARE
    # Rows with a rare property are drawn more often, and then count for less each time.
    odds, rng = weights.amax(1), torch.Generator().manual_seed(0)
    weights = weights / odds.clamp_min(1)[:, None]
    steps = int(np.clip(_PASSES * len(blends) / _BATCH, *_STEPS))
    drawn = torch.multinomial(odds * torch.from_numpy(shown), steps * _BATCH, True, generator=rng)

    layers = _untrained([x.shape[1], *[_WIDTH] * _DEPTH, y.shape[1]], rng)
    optimiser = _Adam([each for layer in layers for each in layer])
    for step, rows in enumerate(drawn.split(_BATCH, 1)):
        if step % (steps // 5) == 0:
            progress(step / steps)
        # Nearly the absolute error, so a misprint has no more pull than any other value.
        errors = smooth_l1_loss(head(_forward(layers, x[rows])), y[rows], reduction="none", beta=0.05)
        optimiser.step((errors * weights[rows]).mean(), _RATE * min((step + 1) / _WARM_UP, 1 - step / steps))
    layers = [(weight.detach(), bias.detach()) for weight, bias in layers]
    return Networks(inputs, layers, head), _outputs(layers, head, x).astype(float)


class _Adam:
    """AdamW. PyTorch's own takes over a second to import, which is a fifth of the whole training."""

    def __init__(self, parameters: list[torch.Tensor]) -> None:
        self._parameters, self._steps = parameters, 0
        self._moments = [torch.zeros(2, *each.shape) for each in parameters]

    def step(self, loss: torch.Tensor, rate: float) -> None:
        slopes, self._steps = torch.autograd.grad(loss, self._parameters), self._steps + 1
        unbiased = (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for values, slope, (mean, square) in zip(self._parameters, slopes, self._moments, strict=True):
            mean.lerp_(slope, 0.1)
            square.lerp_(slope.square(), 0.01)
            values.data.mul_(1 - 0.01 * rate).addcdiv_(mean, square.sqrt().add_(1e-8), value=-rate * unbiased)


def features_of(blends: Blends) -> np.ndarray:
    return np.hstack([chemistry(blends), charge_balance(blends)])


def _outputs(layers: Layers, head: Head, x: torch.Tensor) -> np.ndarray:
    parts = [head(_forward(layers, part.expand(MEMBERS, -1, -1))) for part in x.split(_ROWS_AT_ONCE)]
    return torch.cat(parts, 1).numpy()


def _untrained(widths: list[int], rng: torch.Generator) -> Layers:
    gains = [1.0] * (len(widths) - 2) + [0.3]
    return [
        (
            (torch.randn(MEMBERS, before, after, generator=rng) * gain / before**0.5).requires_grad_(),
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
