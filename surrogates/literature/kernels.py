"""The two kernels on features: a rough one for glass forming, and a smooth one for temperatures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from gpytorch.kernels import ConstantKernel, Kernel, PolynomialKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer, StandardScaler

from surrogates.features.points import Points
from surrogates.gp.matern import Matern, Shape, distances, scaled

# The sets in which a temperature is close to a straight line, as in a rule of mixtures.
_LINEAR_SETS = ("means", "fractions", "mixing", "compounds", "stiffness", "oxides")
# Sets that the trees use, but that only blur a kernel.
_UNUSED = {"rough": ("means", "spreads", "extremes"), "smooth": ("spreads", "extremes", "ratios")}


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
        samples = {
            name: torch.tensor(each.transform(points.features(name)[:300])) for name, each in scalers.items()
        }
        typical = {name: float(distances(rows, rows, shape).mean()) or 1 for name, rows in samples.items()}
        return cls(shape, scalers, {name: d if shape == "rough" else d**0.5 for name, d in typical.items()})

    def __call__(self, points: Points) -> np.ndarray:
        sets = self.scalers.items()
        return np.hstack([each.transform(points.features(name)) / self.typical[name] for name, each in sets])

    @property
    def width(self) -> int:
        return sum(scaler.n_features_in_ for scaler in self.scalers.values())

    def kernel(self, start: int = 0, more: range = range(0), share: float = 1) -> Kernel:
        """A new kernel, with priors for this `share` of the variance of standardised targets.

        These inputs are its columns from `start`. Its Matérn part takes `more` columns as one more set.
        """
        edges = np.cumsum([0, *(scaler.n_features_in_ for scaler in self.scalers.values())]).tolist()
        reach, variance = (2, 1.4) if self.shape == "rough" else (0.4, 0.4)
        matern = Matern(
            [*edges, *[self.width + len(more)] * bool(more)], self.shape, reach / len(self.scalers)
        )
        matern.active_dims = torch.tensor([*range(start, start + self.width), *more])
        kernel = scaled(matern, share * variance)
        if self.shape == "rough":
            # The plain mean leans towards the most studied systems, so the level is learnt too.
            return kernel + ConstantKernel().double().requires_grad_(False)
        # Where the rules of mixtures are known, they explain first: they hold for elements not yet seen.
        usual = 0.05 if "stiffness" in self.scalers else 0.35
        for name, (first, end) in zip(self.scalers, pairwise(edges), strict=True):
            if name in _LINEAR_SETS:
                kernel = kernel + line(range(start + first, start + end), 1 if name == "stiffness" else usual)
        return kernel


def line(columns: range, variance: float) -> Kernel:
    """LinearKernel would do, but each sum with it costs a singular value decomposition."""
    return scaled(PolynomialKernel(1, active_dims=tuple(columns)).requires_grad_(False), variance)


def _scaler(name: str, shape: Shape, rows: int) -> Any:
    if name in ("fractions", "oxides"):
        # These share one unit already. To glass forming, the first few percent of an element matter most.
        return FunctionTransformer(np.sqrt if shape == "rough" else None)
    if shape == "rough":
        return QuantileTransformer(n_quantiles=min(rows, 200))
    return make_pipeline(StandardScaler(), FunctionTransformer(np.clip, kw_args={"a_min": -4, "a_max": 4}))
