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

_DEPTH, _BATCH, _WARM_UP, _LEAST_STEPS = 4, 384, 80, 800
# A property with a tenth of the values counts for each of them ten times to this power.
_RARE = 0.4
_ROWS_AT_ONCE = 512
Layers = list[tuple[torch.Tensor, torch.Tensor]]


@dataclass(frozen=True)
class Recipe:
    members: int
    width: int
    # The passes over the glasses, the most steps that those may take, and the highest learning rate.
    passes: int
    steps: int
    rate: float


# For a user's own literature, while they wait; and for the networks that come with the package.
QUICK, THOROUGH = Recipe(2, 96, 6, 2100, 0.014), Recipe(4, 192, 30, 10_000, 0.007)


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
        return self._outputs(points, torch.float64)

    def roughly(self, points: Points) -> np.ndarray:
        return self._outputs(points, torch.float32).astype(float)

    def _outputs(self, points: Points, precision: torch.dtype) -> np.ndarray:
        x = torch.from_numpy(self.inputs(points.blends, features_of(points.blends))).to(precision)
        return _outputs(self.layers, self.head, x)


def fit_networks(
    blends: Blends,
    targets: np.ndarray,
    head: Head,
    shown: np.ndarray,
    recipe: Recipe,
    progress: Callable[[float], None],
) -> tuple[Networks, np.ndarray]:
    """`targets` are standardised, and NaN where not measured. Each member learns the rows `shown` to it.

    Returns them, and what they give for these glasses.
    """
    features = np.vstack([features_of(part) for part in blends.chunks()])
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
    steps = int(np.clip(recipe.passes * len(blends) / _BATCH, _LEAST_STEPS, recipe.steps))
    drawn = torch.multinomial(odds * torch.from_numpy(shown), steps * _BATCH, True, generator=rng)

    layers = _untrained(recipe.members, [x.shape[1], *[recipe.width] * _DEPTH, y.shape[1]], rng)
    optimiser = torch.optim.AdamW(
        [each for layer in layers for each in layer], recipe.rate, (0.9, 0.99), fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda at: min((at + 1) / _WARM_UP, 1 - at / steps)
    )
    for step, rows in enumerate(drawn.split(_BATCH, 1)):
        if step % (steps // 5) == 0:
            progress(step / steps)
        # Nearly the absolute error, so a misprint has no more pull than any other value.
        errors = smooth_l1_loss(head(_forward(layers, x[rows])), y[rows], reduction="none", beta=0.05)
        optimiser.zero_grad()
        (errors * weights[rows]).mean().backward()
        optimiser.step()
        schedule.step()
    layers = [(weight.detach().half(), bias.detach().half()) for weight, bias in layers]
    return Networks(inputs, layers, head), _outputs(layers, head, x).astype(float)


def features_of(blends: Blends) -> np.ndarray:
    return np.hstack([chemistry(blends), charge_balance(blends)])


def _outputs(layers: Layers, head: Head, x: torch.Tensor) -> np.ndarray:
    (first, first_bias), *later = layers
    used = x.any(0)  # a shelf has few of the oxides
    layers = [(weight.to(x), bias.to(x)) for weight, bias in [(first[:, used], first_bias), *later]]
    parts = (part[:, used].expand(len(first), -1, -1) for part in x.split(_ROWS_AT_ONCE))
    return torch.cat([head(_forward(layers, part)) for part in parts], 1).numpy()


def _untrained(members: int, widths: list[int], rng: torch.Generator) -> Layers:
    gains = [1.0] * (len(widths) - 2) + [0.3]
    return [
        (
            (torch.randn(members, before, after, generator=rng) * gain / before**0.5).requires_grad_(),
            torch.zeros(members, 1, after, requires_grad=True),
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
