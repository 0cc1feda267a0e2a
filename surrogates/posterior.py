"""The posterior of one quantity: the literature, given the lab's results.

Every chance, interval and acquisition value is read from it. A GP learns the lab's difference from the
prior's mean. Glass forming's prior is not Gaussian, so its GP is on the normal score z: ln Dmax = Q(Φ(z)).
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch.acquisition.objective import PosteriorTransform, ScalarizedPosteriorTransform
from botorch.exceptions import UnsupportedError
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior, Posterior
from gpytorch.distributions import MultivariateNormal

from glasschem.blends import Blends
from glasschem.systems import MaterialSystem
from surrogates.campaign.kernel import CampaignKernel
from surrogates.campaign.outliers import judge_values
from surrogates.features.conditions import ConditionEncoding
from surrogates.features.points import Points
from surrogates.gp.model import GP, evaluate
from surrogates.gp.pseudo import from_bounds
from surrogates.gp.skew import Skew
from surrogates.marginals import KNOTS, CopulaPosterior, interpolate, with_unforeseen_crystals
from surrogates.priors.base import Prior
from surrogates.priors.forming import FormingPrior

# An exact GP needs memory as the square of its rows, so each quantity learns from this many of the latest.
MAX_LAB_ROWS = 6000
# And the grid of hyperparameters is weighed on this many.
_GRID_ROWS = 200
# In the evidence: the standard deviation of a row's own error, and a DSC reading's two.
EXTRA_SD, DSC_SDS = "extra sd", ["family sd", "local sd"]


@dataclass(frozen=True, eq=False)
class Marginals:
    """At n points: the GP's `mean`, `variance` and `factors`, and the variance of a measurement's `noise`."""

    mean: np.ndarray
    variance: np.ndarray
    factors: np.ndarray
    noise: np.ndarray

    @property
    def sd(self) -> np.ndarray:
        """Of a new measurement."""
        return np.sqrt(self.variance + self.noise)


class QuantityModel(Model):
    """To BoTorch, its inputs are the fractions of `system.components`, then the codes of its `influences`.

    Those may be left out, and later columns are passed over. It has no gradients, as the priors have trees.
    """

    num_outputs, batch_shape = 1, torch.Size()

    def __init__(
        self,
        prior: Prior,
        system: MaterialSystem,
        column: str,
        seen: pd.DataFrame,
        glasses: Sequence[Blends] = (),
    ) -> None:
        """Each row `seen` of the evidence puts it from `low` to `high`. `glasses` are the known ones."""
        super().__init__()
        seen, schema = seen[-MAX_LAB_ROWS:].reset_index(drop=True), system.schema
        points = Points.of(seen, system)
        bearing = schema.bearing_on(column) if prior.discrepancy.condition_sd else ()
        encoding = ConditionEncoding.fit(points, [schema[name] for name in bearing])
        self.prior, self._glasses, self._inputs = prior, glasses, (system.components, schema.influences)
        self.kernel = CampaignKernel(prior, system.components, encoding, isinstance(prior, FormingPrior))
        # The conditions that make a difference to it.
        self.conditions = list(dict.fromkeys([*prior.columns, *encoding.columns]))
        # The rows that were not expected, and their `use`: "none", "at least", "alone" or "supported".
        self.outliers = seen[:0].assign(use="")
        self.gp = GP(self.kernel, np.zeros((0, 0)), np.zeros(0), 0)
        self._skew: Skew | None = None
        self._is_rough = False
        if len(seen):
            self._learn(seen, points)

    def rough(self) -> "QuantityModel":
        """What the lab has taught it, on top of `Prior.rough`."""
        other = copy(self)
        other.prior, other._is_rough = self.prior.rough, True
        return other

    @property
    def trust(self) -> float:
        """How much of the literature's promise holds in this lab: 1 before any result."""
        gp = self.gp
        return self.kernel.trust(gp.train_inputs[0], gp.target_weights) if gp.train_inputs else 1

    def marginals(self, points: Points) -> Marginals:
        rows = self.kernel.rows(points, moments := points.once(self.prior.at))
        difference, variance, factors = self.gp.at(rows)
        mean = difference if self.kernel.is_score else moments.mean + difference
        return Marginals(mean, variance, factors, self.kernel.noise(rows))

    def scores(self, points: Points, observation_noise: bool = True) -> np.ndarray:
        """Of glass forming: the `surrogates.marginals` table of a new casting, or of the alloy itself."""
        at: Marginals = points.once(self.marginals)
        sd = np.sqrt(at.variance + observation_noise * at.noise)
        scores = (points.once(self.prior.at).scores - at.mean[:, None]) / sd[:, None]
        if self._skew:
            scores = self._skew.corrected(scores, sd, self.gp.weights(at.factors, len(self._skew.low)))
        each = [points.nearest(glasses, self._is_rough) for glasses in self._glasses if len(glasses)]
        distances = np.min(each, 0) if each else np.zeros(len(points))
        return with_unforeseen_crystals(scores, distances)

    def points(self, X: torch.Tensor) -> tuple[Points, np.ndarray]:
        """BoTorch repeats compositions. These are the distinct ones, and which of them each row of X is."""
        components, conditions = self._inputs
        columns = X[..., : len(components) + len(conditions)].detach().flatten(end_dim=-2).double().numpy()
        points, which = _distinct(
            columns.tobytes(), components, conditions[: columns.shape[1] - len(components)]
        )
        return points, which.reshape(X.shape[:-1])

    def posterior(
        self,
        X: torch.Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | torch.Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> Posterior:
        """For X of shape (..., q, columns)."""
        is_given = isinstance(observation_noise, torch.Tensor)
        if output_indices not in (None, [0]) or (is_given and self.kernel.is_score):
            raise UnsupportedError("A quantity has one output, and glass forming has a noise of its own.")
        points, index = self.points(X)
        at: Marginals = points.once(self.marginals)
        noise: Any = observation_noise
        noise = noise[..., 0].numpy() if is_given else noise * at.noise[index]
        covariance = at.variance[index, None]
        if X.shape[-2] > 1:
            covariance = self.gp.covariance(at.factors, at.factors)[index[..., None], index[..., None, :]]
            noise = noise + 1e-4 * at.noise[index]  # in case a composition stands twice
        mean, covariance = at.mean[index], covariance + noise[..., None] * np.eye(X.shape[-2])
        if not self.kernel.is_score:
            posterior: Posterior = _gaussian(mean, covariance)
        else:
            sd = np.sqrt(covariance.diagonal(0, -2, -1))
            normals = _gaussian(0 * mean, covariance / sd[..., None] / sd[..., None, :])
            table = points.once(self.scores) if observation_noise else self.scores(points, False)
            scores, linear = torch.from_numpy(table[index]), posterior_transform
            if isinstance(linear, ScalarizedPosteriorTransform):  # BoTorch's own takes Gaussians only
                return CopulaPosterior(normals, scores, linear.weights, linear.offset)
            posterior = CopulaPosterior(normals, scores)
        return posterior_transform(posterior=posterior, X=X) if posterior_transform else posterior

    def _learn(self, seen: pd.DataFrame, points: Points) -> None:
        kernel, errors = self.kernel, seen.reindex(columns=[EXTRA_SD, *DSC_SDS]).fillna(0).to_numpy(float)
        moments, is_dsc = points.once(self.prior.at), errors[:, 2] > 0
        rows = kernel.rows(points, moments, errors[:, 1:])
        sides, extra = seen[["low", "high"]].to_numpy(float), errors[:, 0] ** 2
        if moments.scores is None:
            low, high = sides.T - moments.mean
        else:
            # A bound on ln Dmax is one on the score. A DSC reading is a score already.
            scores = interpolate(sides, KNOTS, moments.scores)
            low, high = np.where(np.isinf(sides) | is_dsc[:, None], sides, scores).T
            # A row's own error, such as a film's, is as wide as the scores that it spans.
            near = np.where(np.isinf(sides[:, :1]), sides[:, 1:], sides[:, :1]) + errors[:, :1] * [-0.5, 0.5]
            extra = np.diff(interpolate(near, KNOTS, moments.scores))[:, 0] ** 2

        use, exact = np.full(len(seen), "", object), np.flatnonzero((low == high) & ~is_dsc)
        if len(exact):
            covariance = evaluate(kernel, rows[exact], rows[exact])
            noise = (kernel.noise(rows) + extra)[exact]
            surprising, alone, beyond = judge_values(covariance, low[exact], noise, points.blends[exact])
            # With no literature to go by, a value may just mark a cliff, unless it is unlike all the others.
            outlier = alone & (beyond | self.prior.published)
            kinds = [outlier & kernel.is_score & (low[exact] > 0), outlier, alone, surprising]
            use[exact] = np.select(kinds, ["at least", "none", "alone", "supported"], "")
        use[seen["confirmed"].to_numpy(bool)] = ""
        self.outliers, high = seen.assign(use=use)[use != ""], np.where(use == "at least", np.inf, high)
        rows, low, high, extra, is_dsc = (each[use != "none"] for each in (rows, low, high, extra, is_dsc))
        if not is_dsc.all():
            kernel.fit(*(each[~is_dsc][-_GRID_ROWS:] for each in (rows, low, high, extra)))
        if len(rows):
            # With the bounds last, their weights are quick to find.
            order, bounds = np.argsort(low < high, kind="stable"), np.count_nonzero(low < high)
            rows, low, high, extra = (each[order] for each in (rows, low, high, extra))
            covariance, noise = evaluate(kernel, rows, rows), kernel.noise(rows) + extra
            pseudo = from_bounds(covariance, low, high, noise)
            self.gp = GP(kernel, rows, pseudo.values, pseudo.noise, covariance)
            if kernel.is_score and bounds:
                self._skew = Skew(low[-bounds:], high[-bounds:], noise[-bounds:], pseudo)


def _gaussian(mean: np.ndarray, covariance: np.ndarray) -> GPyTorchPosterior:
    return GPyTorchPosterior(MultivariateNormal(torch.from_numpy(mean), torch.from_numpy(covariance)))


@lru_cache(maxsize=1)
def _distinct(
    inputs: bytes, components: tuple[str, ...], conditions: tuple[str, ...]
) -> tuple[Points, np.ndarray]:
    """Each quantity is asked about the same candidates in turn, so they share the features."""
    fractions, codes = np.hsplit(
        np.frombuffer(inputs).reshape(-1, len(components) + len(conditions)), [len(components)]
    )
    known = dict(zip(conditions, codes.T, strict=True))
    return Points(Blends(components, fractions), known).distinct()
