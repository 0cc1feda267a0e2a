"""A candidate's utility to the campaign, as BoTorch sees it.

A candidate is a row: its fractions, its conditions' codes, each estimate that the objective names, the size
of its test, and a penalty that is added to its utility.
Utility is on a logarithmic scale, so adding the log of a chance multiplies by that chance.
"""

from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch.models.model import ModelList
from botorch.posteriors import Posterior, PosteriorList
from botorch.sampling import ListSampler, SobolQMCNormalSampler
from torch.special import log_ndtr

from agent.objective import WIDEST_ROD, Objective
from glasschem.blends import Blends
from glasschem.estimates import estimate
from glasschem.schema.items import BULK_MM, RIBBON_MM
from surrogates import marginals
from surrogates.features.points import Points
from surrogates.model import Surrogate
from surrogates.quantities import FORMING, quantities_of

_SIZE, _PENALTY = -2, -1
_SAMPLES = 256
# A candidate that is expected to break a limit ranks below all that are not.
_BROKEN_LIMIT = 1000
_TRADE_OFFS = 5


class _Outcomes(ModelList):
    """Glass forming as one casting would show it, so that a test passes with its `p_pass`; then the rest."""

    def posterior(
        self,
        X: torch.Tensor,
        output_indices: Any = None,
        observation_noise: Any = False,
        posterior_transform: Any = None,
    ) -> Posterior:
        models: Any = self.models
        forming, rest = models[0].posterior(X, observation_noise=True), models[1:]
        whole = PosteriorList(
            forming, *(each.posterior(X, output_indices, observation_noise) for each in rest)
        )
        return posterior_transform(posterior=whole, X=X) if posterior_transform else whole


class Utility:
    """Several aims are joined by Chebyshev scalarisation (ParEGO; Knowles 2006), which needs no compiler.

    Methods take `samples` of shape (samples, ..., quantities) of the `model` at the candidates `X`.
    """

    def __init__(
        self, surrogate: Surrogate, objective: Objective, typical: Blends | Points, rng: np.random.Generator
    ) -> None:
        """`typical` candidates set each aim's scale."""
        self.surrogate, self.objective, schema = surrogate, objective, surrogate.system.schema
        self._estimated = [name for name in objective.names if name in schema.estimated]
        needed = (each for name in objective.names for each in quantities_of(name, schema))
        self.models = {name: surrogate.models[name] for name in (FORMING, *needed)}
        self.model, self._seed = _Outcomes(*self.models.values()), int(rng.integers(2**30))

        X = self.rows(typical)[:, None]
        samples = self.sample(X)
        merits, screen = self.merits(samples, X)[:, :, 0], self._log_screen(X)[:, 0]
        expected = merits.mean(0)
        # A miss of a target counts against how well it can be aimed; a gain, against how candidates differ.
        in_logs = torch.tensor([aim.in_logs for aim in objective.aims] or [True])
        least = 1e-4 * torch.where(in_logs, 1, merits.abs().mean((0, 1)))
        sd = merits.std(0).quantile(0.05, dim=0).clamp_min(least)
        open_ended = torch.tensor([aim.target is None for aim in objective.aims] or [True])
        spread = torch.maximum(expected.std(0, correction=0) * open_ended, sd)
        self._scale = torch.where(
            torch.tensor([aim == WIDEST_ROD for aim in objective.aims] or [True]), 1, spread
        )
        self._ideal = expected[screen >= screen.quantile(0.8)].amax(0)
        count, first = len(self._scale), np.array([0.5, 0.9, 0.1, 0.7, 0.3])
        shares = {1: np.ones((1, 1)), 2: np.column_stack([first, 1 - first])}
        self.trade_offs = torch.tensor(count * shares.get(count, rng.dirichlet(np.ones(count), _TRADE_OFFS)))

    def rows(
        self, where: Blends | Points, size_mm: np.ndarray | float = RIBBON_MM, penalty: np.ndarray | float = 0
    ) -> torch.Tensor:
        system, points = self.surrogate.system, self.surrogate.points(where)
        process = "cast" if self.objective.needs_rods else system.quickest
        points = points.without([name for name in points.codes if system.schema.is_foreign(name, process)])
        estimates = (estimate(system.schema[name].estimate, points.blends) for name in self._estimated)
        extras = [np.broadcast_to(each, len(points)) for each in (*estimates, size_mm, penalty)]
        codes = map(points.code, system.schema.influences)
        return torch.from_numpy(np.column_stack([points.blends.over(system.components), *codes, *extras]))

    def sampler(self, count: int = _SAMPLES) -> ListSampler:
        seeds = range(self._seed, self._seed + len(self.models))
        return ListSampler(*(SobolQMCNormalSampler(torch.Size([count]), seed) for seed in seeds))

    def sample(self, X: torch.Tensor, count: int = _SAMPLES, observation_noise: bool = False) -> torch.Tensor:
        return self.sampler(count)(self.model.posterior(X, observation_noise=observation_noise))

    def values(self, name: str, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        if name in self._estimated:
            return X[..., _SIZE - 1 - self._estimated[::-1].index(name)].expand(samples.shape[:-1])
        return self.surrogate.value(name, dict(zip(self.models, samples.unbind(-1), strict=True)))

    def merits(self, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        """The merit of each aim, in the last dimension. With no aims it is glass forming itself."""
        each = [aim.merit(self.values(aim.name, samples, X), torch.log) for aim in self.objective.aims]
        return torch.stack(each or [samples[..., 0]], dim=-1)

    def under(self, weights: torch.Tensor, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        """The merits under one trade-off, weighted by the chances of a glass and of keeping the limits."""
        penalty = X[..., _PENALTY] + self._log_limits(samples, X)
        # A search for the widest rod, or for any glass, has the screen in its merit already.
        if self.objective.aims and not self.objective.is_widest_rod:
            penalty = penalty + self._log_screen(X)
        return self._joined(weights, self.merits(samples, X)) + penalty

    def best(self, weights: torch.Tensor, achieved: pd.DataFrame) -> float:
        """The utility to improve on: of the best sample so far or, with none, the best expected."""
        merits = self.objective.merits(achieved)
        return float(self._joined(weights, torch.from_numpy(merits)).max()) if merits.size else 0

    def widening(self, best_mm: float, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        """The log of the factor by which each candidate's own test would widen the widest rod."""
        passes = samples[..., 0] >= X[..., _SIZE].log()
        return (
            (X[..., _SIZE] / max(best_mm, RIBBON_MM)).log().clamp_min(0)
            * passes
            * self._log_limits(samples, X).exp()
        )

    def _joined(self, weights: torch.Tensor, merits: torch.Tensor) -> torch.Tensor:
        behind = weights * (merits - self._ideal) / self._scale
        return 0.95 * behind.amin(-1) + 0.05 * behind.mean(-1)

    def _log_screen(self, X: torch.Tensor) -> torch.Tensor:
        """The log of `p_bulk` where a rod is needed, and else of `p_glass`."""
        forming, size_mm = self.models[FORMING], BULK_MM if self.objective.needs_rods else RIBBON_MM
        points, which = forming.points(X)
        chances = marginals.chances(points.once(forming.scores), np.array([size_mm]))
        return torch.from_numpy(chances[which, 0]).clamp_min(1e-300).log()

    def _log_limits(self, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        """The log chance of keeping every limit, taking each property as normal on its own scale."""
        total = torch.zeros(samples.shape[1:-1], dtype=samples.dtype)
        for name, limit in self.objective.limits.items():
            values, logged = self.values(name, samples, X), name in self.surrogate.logged
            values = values.clamp_min(1e-300).log() if logged else values
            for sign, edge in ((1, limit.min), (-1, limit.max)):
                if edge is not None and (edge > 0 or not logged):
                    edge = np.log(edge) if logged else edge
                    margin = (
                        sign
                        * (values.mean(0) - edge)
                        / (values.std(0) + 1e-6 * (1 if logged else abs(edge) or 1e-6))
                    )
                    total += log_ndtr(margin) - _BROKEN_LIMIT * (margin < -1e-3)
        return total
