"""The literature's model of one property of alloys: a GP, with extra trees sharing in its mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gpytorch.kernels import Kernel, ScaleKernel
from gpytorch.priors import LogNormalPrior, NormalPrior
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesRegressor

from surrogates.gp import Belief, ExactGP, tune
from surrogates.prior import Points

# Exact inference costs the cube of the rows. Past these, a random subset stands for a user's larger table.
_TUNING_ROWS, _GP_ROWS = 900, 4000
_USUAL_NOISE = 0.03


class SetKernel(Kernel):
    """exp(-Σ w d), with one city-block distance d and one fitted weight w for each set of features.

    This is a product of Matérn-1/2 kernels, one a feature. Like a forest, and unlike a kernel on straight-line
    distance, it still sees two alloys as related when a few of their features are far apart.
    """

    def __init__(self, widths: Sequence[int], power: int) -> None:
        super().__init__()
        self.edges, self.power = np.cumsum([0, *widths]).tolist(), power
        start = float(-np.log(len(widths)))
        self.register_parameter("log_weights", torch.nn.Parameter(torch.full((len(widths),), start)))
        self.register_prior("weights_prior", NormalPrior(start, 0.7), SetKernel._log_weights)

    def _log_weights(self) -> torch.Tensor:
        return self.get_parameter("log_weights")

    def forward(self, x1: torch.Tensor, x2: torch.Tensor, diag: bool = False, **_: Any) -> torch.Tensor:
        if diag:
            return torch.ones(len(x1), dtype=x1.dtype)
        total = torch.zeros(len(x1), len(x2), dtype=x1.dtype)
        for weight, (start, stop) in zip(self._log_weights().exp(), pairwise(self.edges), strict=True):
            total = total + weight * _distance(x1[:, start:stop], x2[:, start:stop], self.power)
        return torch.exp(-total)


def _distance(left: torch.Tensor, right: torch.Tensor, power: int) -> torch.Tensor:
    used = left.any(0) | right.any(0)
    metric = "cityblock" if power == 1 else "euclidean"
    return torch.from_numpy(cdist(left[:, used].numpy(), right[:, used].numpy(), metric))


@dataclass(frozen=True, eq=False)
class _Scaler:
    """Standardises one set of features, then sets the typical distance between training rows to 1."""

    centre: np.ndarray | float
    spread: np.ndarray | float
    typical: float = 1

    @classmethod
    def fit(cls, name: str, values: np.ndarray, power: int) -> "_Scaler":
        # Fractions share one unit already, and standardising would blow up the rare elements.
        varied = np.where(values.std(0) > 1e-9, values.std(0), np.inf)
        scaler = cls(0, 1) if name == "fractions" else cls(values.mean(0), varied)
        sample = torch.tensor(scaler(values[:300]))
        return replace(scaler, typical=float(_distance(sample, sample, power).mean()) or 1)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.clip((values - self.centre) / self.spread, -4, 4) / self.typical


@dataclass(frozen=True, eq=False)
class AlloyPrior:
    scalers: dict[str, _Scaler]
    gp: ExactGP
    trees: ExtraTreesRegressor
    tree_share: float
    noise: float

    def at(self, points: Points) -> Belief:
        belief = self.gp.at(_inputs(points, self.scalers))
        by_trees = self.trees.predict(points.features(*self.scalers))
        return replace(belief, mean=belief.mean + self.tree_share * (by_trees - belief.mean))

    def covariance(self, left: Belief, right: Belief) -> np.ndarray:
        return self.gp.covariance(left, right)


def fit_alloy_prior(
    points: Points, values: np.ndarray, least_sd: float, sets: Sequence[str], tree_share: float, power: int
) -> AlloyPrior:
    """Fit scaling, hyperparameters and trees to these rows alone.

    `least_sd` keeps a narrow table, whose values hardly vary, from making the model sure of every alloy.
    """
    trees = ExtraTreesRegressor(150, max_features=0.2, random_state=0).fit(points.features(*sets), values)
    rows = np.random.default_rng(0).permutation(len(points))[:_GP_ROWS]
    points, values = points[rows], values[rows]
    scalers = {name: _Scaler.fit(name, points.features(name), power) for name in sets}
    inputs, offset, scale = _inputs(points, scalers), float(values.mean()), max(float(values.std()), least_sd)
    shape = SetKernel([points.features(name).shape[1] for name in sets], power)
    kernel = ScaleKernel(shape, outputscale_prior=LogNormalPrior(np.log(1.5), 0.5)).double()
    kernel.outputscale = 1.5
    standard = (values - offset) / scale
    noise = tune(kernel, inputs[:_TUNING_ROWS], standard[:_TUNING_ROWS], _USUAL_NOISE, iterations=12)
    gp = ExactGP.given(kernel, inputs, values, noise, offset, scale)
    return AlloyPrior(scalers, gp, trees, tree_share, noise * scale**2)


def _inputs(points: Points, scalers: dict[str, _Scaler]) -> np.ndarray:
    return np.hstack([scaler(points.features(name)) for name, scaler in scalers.items()])
