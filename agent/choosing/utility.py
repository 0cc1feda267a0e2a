"""A candidate's utility to the campaign, as BoTorch sees it.

A candidate is a row: its fractions, its conditions' codes, and the least Dmax that passes its test.
Utility is on a logarithmic scale, so adding the log of a chance multiplies by that chance.
"""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from botorch.models.model import ModelList
from botorch.posteriors import Posterior, PosteriorList
from botorch.sampling import ListSampler, SobolQMCNormalSampler
from botorch.utils.multi_objective.scalarization import get_chebyshev_scalarization
from torch.special import log_ndtr

from agent import policy
from agent.objective import WIDEST_ROD, Objective
from glasschem.blends import Blends
from glasschem.schema.items import BULK_MM, RIBBON_MM
from surrogates import marginals
from surrogates.features.points import Points
from surrogates.model import Surrogate
from surrogates.quantities import FORMING, quantities_of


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
    """Several aims are joined by BoTorch's Chebyshev scalarisation (ParEGO; Knowles 2006).

    Methods take `samples` of shape (samples, ..., quantities) of the `model` at the candidates `X`.
    """

    def __init__(
        self, surrogate: Surrogate, objective: Objective, typical: Blends | Points, seed: int
    ) -> None:
        """`typical` candidates set each aim's scale."""
        self.surrogate, self.objective, schema = surrogate, objective, surrogate.system.schema
        needed = (each for name in objective.names for each in quantities_of(name, schema))
        self.models = {name: surrogate.models[name] for name in (FORMING, *needed)}
        self.model, self._typical, self._seed = _Outcomes(*self.models.values()), typical, seed

    @cached_property
    def _bounds(self) -> torch.Tensor:
        """The scale of each aim. A search for the widest rod never needs it."""
        objective, X = self.objective, self.rows(self._typical)[:, None]
        samples = self.sample(X)
        merits, screen = self.merits(samples, X)[:, :, 0], self._log_screen(X)[:, 0]
        expected = merits.mean(0)
        # A miss of a target counts against how well it can be aimed; a gain, against how candidates differ.
        in_logs = torch.tensor([aim.in_logs for aim in objective.aims] or [True])
        least = 1e-4 * torch.where(in_logs, 1, merits.abs().mean((0, 1)).clamp_min(1e-30))
        sd = merits.std(0).quantile(0.05, dim=0).clamp_min(least)
        open_ended = torch.tensor([aim.target is None for aim in objective.aims] or [True])
        spread = torch.maximum(expected.std(0, correction=0) * open_ended, sd)
        scale = torch.where(torch.tensor([aim == WIDEST_ROD for aim in objective.aims] or [True]), 1, spread)
        ideal = expected[screen >= screen.quantile(0.8)].amax(0)
        return torch.stack([ideal - scale, ideal])

    def rough(self) -> "Utility":
        """On the same scale, by `Surrogate.rough`."""
        if (rough := self.surrogate.rough()) is self.surrogate:
            return self
        other = copy(self)
        other.surrogate, other._bounds = rough, self._bounds
        other.models = {name: other.surrogate.models[name] for name in self.models}
        other.model = _Outcomes(*other.models.values())
        return other

    def rows(self, where: Blends | Points, size_mm: np.ndarray | float = RIBBON_MM) -> torch.Tensor:
        system, points = self.surrogate.system, self.surrogate.points(where)
        process = "cast" if self.objective.needs_rods else system.quickest
        points = points.without([name for name in points.codes if system.schema.is_foreign(name, process)])
        codes, sizes = map(points.code, system.schema.influences), np.broadcast_to(size_mm, len(points))
        return torch.from_numpy(np.column_stack([points.blends.over(system.components), *codes, sizes]))

    def sampler(self, count: int = policy.SLOT_DRAWS) -> ListSampler:
        seeds = range(self._seed, self._seed + len(self.models))
        return ListSampler(*(SobolQMCNormalSampler(torch.Size([count]), seed) for seed in seeds))

    def sample(
        self, X: torch.Tensor, count: int = policy.SLOT_DRAWS, observation_noise: bool = False
    ) -> torch.Tensor:
        return self.sampler(count)(self.model.posterior(X, observation_noise=observation_noise))

    def values(self, name: str, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        points, which = self.models[FORMING].points(X)
        draws = dict(zip(self.models, samples.unbind(-1), strict=True))
        return self.surrogate.value(name, draws, points.blends[which]).expand(samples.shape[:-1])

    def merits(self, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        """The merit of each aim, in the last dimension. With no aims it is glass forming itself."""
        each = [aim.merit(self.values(aim.name, samples, X), torch.log) for aim in self.objective.aims]
        return torch.stack(each or [samples[..., 0]], dim=-1)

    def under(self, weights: torch.Tensor, samples: torch.Tensor, X: torch.Tensor) -> torch.Tensor:
        """The merits under one trade-off, weighted by the chances of a glass and of keeping the limits."""
        # A search for the widest rod, or for any glass, has the screen in its merit already.
        screen = self._log_screen(X) if self.objective.aims and not self.objective.is_widest_rod else 0
        joined = self._joined(weights, self.merits(samples, X)).nan_to_num(-policy.BROKEN_LIMIT)
        return joined + screen + self.log_limits(samples, X)

    def best(self, weights: torch.Tensor, achieved: pd.DataFrame) -> float:
        """The utility to improve on: of the best sample so far or, with none, the best expected."""
        merits = self.objective.merits(achieved)
        return float(self._joined(weights, torch.from_numpy(merits)).max()) if merits.size else 0

    def chances(self, where: Blends | Points) -> np.ndarray:
        """That each is the glass that is needed, and keeps every limit."""
        X = self.rows(where)[:, None]
        limits = self.log_limits(self.sample(X, policy.SEARCH_DRAWS), X, broken=0)
        return (self._log_screen(X) + limits).exp()[:, 0].numpy()

    def log_limits(
        self, samples: torch.Tensor, X: torch.Tensor, broken: float = policy.BROKEN_LIMIT
    ) -> torch.Tensor:
        """The log chance of keeping every limit, taking each property as normal on its own scale."""
        total = torch.zeros(samples.shape[1:-1], dtype=samples.dtype)
        for name, limit in self.objective.limits.items():
            values, logged = self.values(name, samples, X), name in self.surrogate.logged
            values = values.clamp_min(1e-300).log() if logged else values
            # A least Dmax is read from the posterior itself, by `_log_screen`.
            least = None if name == "dmax_mm" else limit.min
            for sign, edge in ((1, least), (-1, limit.max)):
                if edge is not None and (edge > 0 or not logged):
                    edge = np.log(edge) if logged else edge
                    sd = values.std(0) + 1e-6 * (1 if logged else abs(edge) or 1e-6)
                    margin = (sign * (values.mean(0) - edge) / sd).nan_to_num(-policy.BROKEN_LIMIT)
                    total += log_ndtr(margin) - broken * (margin < -1e-3)
        return total

    def _joined(self, weights: torch.Tensor, merits: torch.Tensor) -> torch.Tensor:
        return get_chebyshev_scalarization(len(weights) * weights, self._bounds)(merits, None)

    def _log_screen(self, X: torch.Tensor) -> torch.Tensor:
        """The log chance of the least that is needed: a glass, a bulk glass, or the limit's Dmax."""
        forming, objective = self.models[FORMING], self.objective
        size_mm = objective.least_mm or (BULK_MM if objective.needs_rods else RIBBON_MM)
        points, which = forming.points(X)
        chances = marginals.chances(points.once(forming.scores), np.array([size_mm]))
        return torch.from_numpy(chances[which, 0]).clamp_min(1e-300).log()
