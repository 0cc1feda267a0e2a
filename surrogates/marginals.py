"""Distributions of ln Dmax, whatever their shape: each is a row of the normal scores Φ⁻¹(F) at `KNOTS`."""

from typing import Any

import numpy as np
import torch
from botorch.posteriors import GPyTorchPosterior, TransformedPosterior
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from glasschem.schema.items import BULK_MM, RIBBON_MM
from surrogates import policy

# From what is never a glass, through a ribbon, to a rod of 1 mm and on to one of half a metre.
KNOTS = np.concatenate(
    [[-9], np.linspace(np.log(RIBBON_MM), 0, 9)[:-1], np.linspace(0, 2.5, 51) ** 1.5 * 1.6]
)
BULK = int(np.searchsorted(KNOTS, np.log(BULK_MM)))
_NORMAL = torch.from_numpy(ndtri((np.arange(200) + 0.5) / 200))


def interpolate(x: Any, knots: Any, values: Any) -> Any:
    """`np.interp` along the last axis of arrays or tensors, whose other axes are broadcast."""
    given = [torch.as_tensor(each, dtype=torch.float64) for each in (x, knots, values)]
    shape = np.broadcast_shapes(*(each.shape[:-1] for each in given))
    at, knots, values = (each.expand(*shape, -1).contiguous() for each in given)
    right = torch.searchsorted(knots, at).clamp(1, knots.shape[-1] - 1)
    (x0, x1), (y0, y1) = ((each.gather(-1, right - 1), each.gather(-1, right)) for each in (knots, values))
    found = y0 + (y1 - y0) * ((at - x0) / (x1 - x0).clamp_min(1e-300)).clamp(0, 1)
    return found if isinstance(x, torch.Tensor) else found.numpy()


def chances(scores: np.ndarray, sizes_mm: np.ndarray) -> np.ndarray:
    """(n, sizes) chances of a glass at each size: one row of sizes for all, or a column of one each."""
    return ndtr(-interpolate(np.log(sizes_mm), KNOTS, scores))


def with_unforeseen_crystals(scores: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """An independent risk, which grows with the distance from the known glasses."""
    near, far = policy.UNFORESEEN
    growth = (far - near) * -np.expm1(-((distances[:, None] / policy.UNFORESEEN_REACH) ** 2))
    shares = np.interp(KNOTS[1:], [KNOTS[1], 0], [policy.UNFORESEEN_IN_RIBBON, 1])
    spoilt = -ndtri_exp(log_ndtr(-scores[:, 1:]) + np.log1p(-near - growth * shares))
    return np.hstack([scores[:, :1], spoilt])


def dmax_if_bulk_mm(scores: np.ndarray) -> np.ndarray:
    """(3, n): the median above 1 mm, and the ends of the shortest 90% interval of ln Dmax there."""
    below = np.linspace(0, 0.09, 19)
    tails = ndtr(-scores[:, [BULK]]) * (1 - np.concatenate([[0.5], below, below + 0.9]))
    median, low, high = np.hsplit(
        interpolate(-ndtri(tails), scores[:, BULK:], KNOTS[BULK:]), [1, 1 + len(below)]
    )
    shortest = np.arange(len(scores)), (high - low).argmin(1)
    return np.exp([median[:, 0], low[shortest].round(9), high[shortest]])


class CopulaPosterior(TransformedPosterior):
    """Standard normals with a GP's correlations, each sent through its own (..., q, knots) `scores`."""

    def __init__(
        self, normals: GPyTorchPosterior, scores: torch.Tensor, scale: Any = 1, offset: Any = 0
    ) -> None:
        def transform(samples: torch.Tensor) -> torch.Tensor:
            columns = samples.reshape(-1, *scores.shape[:-1]).movedim(0, -1)
            return offset + scale * interpolate(columns, scores, KNOTS).movedim(-1, 0).reshape(samples.shape)

        def quantiles() -> torch.Tensor:
            return offset + scale * interpolate(_NORMAL, scores, KNOTS)

        super().__init__(
            normals,
            transform,
            lambda *_: quantiles().mean(-1, keepdim=True),
            lambda *_: quantiles().var(-1, keepdim=True),
        )
