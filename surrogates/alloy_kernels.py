"""The two kernels for alloys: a rough one for glass forming, and a smooth one for temperatures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import torch
from gpytorch.kernels import ConstantKernel, Kernel, LinearKernel, ScaleKernel
from gpytorch.priors import LogNormalPrior, NormalPrior
from scipy.spatial.distance import cdist
from sklearn.metrics import euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler

from surrogates.prior import Points

Shape = Literal["rough", "smooth"]
# The sets in which a temperature is close to a straight line, as in a rule of mixtures.
_LINEAR_SETS = ("means", "fractions")
# Sets that the trees use, but that only blur a kernel.
_UNUSED = {"rough": ("means", "spreads", "extremes"), "smooth": ("spreads", "extremes", "ratios")}


class SetKernel(Kernel):
    """A function of r = Σ w d, with one distance d and one fitted weight w for each set of features.

    Rough is exp(-r) on city-block distances. Like a forest, it still sees two alloys as related when a few
    of their features are far apart. Smooth is Matérn-3/2 on straight-line distances.
    """

    def __init__(self, edges: Sequence[int], shape: Shape, reach: float) -> None:
        """Set i is columns `edges[i]` to `edges[i + 1]`. The weights start by adding up to `reach`."""
        super().__init__()
        self.edges, self.shape = edges, shape
        start = float(np.log(reach / (len(edges) - 1)))
        self.register_parameter("log_weights", torch.nn.Parameter(torch.full((len(edges) - 1,), start)))
        self.register_prior("weights_prior", NormalPrior(start, 0.7), SetKernel._log_weights)
        self._tuning_distances: torch.Tensor | None = None

    def _log_weights(self) -> torch.Tensor:
        return self.get_parameter("log_weights")

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, diag: bool = False, **_: Any) -> torch.Tensor:
        if diag:
            return torch.ones(len(x1), dtype=x1.dtype)
        weights, sets = self._log_weights().exp(), list(pairwise(self.edges))
        if torch.is_grad_enabled():
            # Only tuning takes gradients, and it asks about the same rows at every step.
            if self._tuning_distances is None:
                each = [_distances(x1[:, a:b].numpy(), x2[:, a:b].numpy(), self.shape) for a, b in sets]
                self._tuning_distances = torch.from_numpy(np.stack(each))
            total = torch.tensordot(weights, self._tuning_distances, 1)
        else:
            self._tuning_distances = None
            stretch = np.repeat(weights.numpy() ** (1 if self.shape == "rough" else 0.5), np.diff(self.edges))
            total = torch.from_numpy(_distances(x1.numpy() * stretch, x2.numpy() * stretch, self.shape))
        if self.shape == "rough":
            return torch.exp(-total)
        reach = torch.sqrt(3 * total + 1e-12)
        return (1 + reach) * torch.exp(-reach)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Scales each set of features, so that the typical distance between training rows is 1 in each."""

    shape: Shape
    scalers: dict[str, Any]
    typical: dict[str, float]

    @classmethod
    def fit(cls, points: Points, sets: Sequence[str], shape: Shape) -> Self:
        sets = [name for name in sets if name not in _UNUSED[shape]]
        scalers = {name: _scaler(name, shape, len(points)).fit(points.features(name)) for name in sets}
        samples = {name: scaler.transform(points.features(name)[:300]) for name, scaler in scalers.items()}
        typical = {name: _distances(rows, rows, shape).mean() or 1 for name, rows in samples.items()}
        return cls(shape, scalers, {name: d if shape == "rough" else d**0.5 for name, d in typical.items()})

    def __call__(self, points: Points) -> np.ndarray:
        sets = self.scalers.items()
        return np.hstack([each.transform(points.features(name)) / self.typical[name] for name, each in sets])

    def kernel(self) -> Kernel:
        """A new kernel over these inputs, with priors for standardised targets."""
        edges = np.cumsum([0, *(scaler.n_features_in_ for scaler in self.scalers.values())]).tolist()
        if self.shape == "rough":
            # The plain mean leans towards the most studied systems, so the level is learnt too.
            level = ConstantKernel().double().requires_grad_(False)
            return _scaled(SetKernel(edges, "rough", reach=2), 1.4) + level
        kernel = _scaled(SetKernel(edges, "smooth", reach=0.4), 0.4)
        for name, columns in zip(self.scalers, pairwise(edges), strict=True):
            if name in _LINEAR_SETS:
                line = LinearKernel(active_dims=tuple(range(*columns))).requires_grad_(False)
                kernel = kernel + _scaled(line, 0.5)
        return kernel


def _scaled(shape: Kernel, variance: float) -> Kernel:
    kernel = ScaleKernel(shape, outputscale_prior=LogNormalPrior(np.log(variance), 0.6)).double()
    kernel.outputscale = variance
    return kernel


def _scaler(name: str, shape: Shape, rows: int) -> Any:
    if name == "fractions":
        # These share one unit already. To glass forming, the first few percent of an element matter most.
        return FunctionTransformer(np.sqrt if shape == "rough" else None)
    if shape == "rough":
        return QuantileTransformer(n_quantiles=min(rows, 200))
    return make_pipeline(StandardScaler(), FunctionTransformer(np.clip, kw_args={"a_min": -4, "a_max": 4}))


def _distances(left: np.ndarray, right: np.ndarray, shape: Shape) -> np.ndarray:
    if shape == "smooth":
        return euclidean_distances(left, right, squared=True)
    used = left.any(0) | right.any(0)
    return cdist(np.ascontiguousarray(left[:, used]), np.ascontiguousarray(right[:, used]), "cityblock")
