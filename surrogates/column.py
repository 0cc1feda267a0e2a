"""One column of a campaign as a BoTorch model, for a user's own acquisition."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from botorch.acquisition.objective import PosteriorTransform, ScalarizedPosteriorTransform
from botorch.models.deterministic import GenericDeterministicModel
from botorch.models.model import Model
from botorch.posteriors import GPyTorchPosterior, Posterior, TransformedPosterior
from botorch.sampling.get_sampler import get_sampler
from gpytorch.distributions import MultitaskMultivariateNormal

from glasschem.blends import Blends
from glasschem.derived import exact
from glasschem.errors import GlassloopError
from surrogates.model import Surrogate
from surrogates.quantities import quantities_of

# The mean and the variance are those of this many fixed draws.
_DRAWS = 512


def column_model(surrogate: Surrogate, column: str, shelf: Sequence[str]) -> Model:
    """It takes fractions in the order of the `shelf`, and gives the column in its own unit."""
    schema = surrogate.system.schema
    if column not in schema.estimated:
        return ColumnModel(surrogate, surrogate.predictable(column).column, tuple(shelf))
    return GenericDeterministicModel(
        lambda X: torch.as_tensor(exact(column, schema, _blends(X, shelf)))[..., None]
    )


class ColumnModel(Model):
    """It has no gradients, so it is for choosing among candidates."""

    num_outputs, batch_shape = 1, torch.Size()

    def __init__(self, surrogate: Surrogate, column: str, shelf: tuple[str, ...]) -> None:
        super().__init__()
        self.surrogate, self.column, self.shelf = surrogate, column, shelf
        self._quantities = quantities_of(column, surrogate.system.schema)

    def posterior(
        self,
        X: torch.Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | torch.Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> Posterior:
        surrogate, blends = self.surrogate, _blends(X, self.shelf)
        flat = Blends(self.shelf, blends.fractions.reshape(-1, len(self.shelf)))
        stated = np.tile(
            [surrogate.stated[name] for name in surrogate.system.schema.influences], (len(flat), 1)
        )
        rows = torch.from_numpy(np.hstack([flat.over(surrogate.system.components), stated]))
        rows, models = rows.reshape(*X.shape[:-1], -1), [surrogate.models[name] for name in self._quantities]
        parts: list[Any] = [model.posterior(rows, observation_noise=observation_noise) for model in models]
        joint = parts[0]
        if parts[1:]:  # Gaussians, since Dmax is no part of any other column
            joint = GPyTorchPosterior(
                MultitaskMultivariateNormal.from_independent_mvns([one.distribution for one in parts])
            )
        # BoTorch's own linear transform, as for minimising, takes Gaussians only.
        linear: Any = (
            posterior_transform if isinstance(posterior_transform, ScalarizedPosteriorTransform) else None
        )

        def values(samples: torch.Tensor) -> torch.Tensor:
            draws = dict(zip(self._quantities, samples.unbind(-1), strict=True))
            found = surrogate.value(self.column, draws, blends)[..., None]
            return linear.offset + linear.weights * found if linear else found

        @cache
        def drawn() -> torch.Tensor:
            return values(get_sampler(joint, torch.Size([_DRAWS]), seed=0)(joint))

        posterior = _ColumnPosterior(joint, values, drawn)
        return (
            posterior_transform(posterior=posterior, X=X) if posterior_transform and not linear else posterior
        )


class _ColumnPosterior(TransformedPosterior):
    def __init__(
        self, joint: Posterior, values: Callable[..., torch.Tensor], drawn: Callable[[], torch.Tensor]
    ) -> None:
        super().__init__(joint, values)
        self._drawn = drawn

    @property
    def mean(self) -> torch.Tensor:
        return self._drawn().mean(0)

    @property
    def variance(self) -> torch.Tensor:
        return self._drawn().var(0)


def _blends(X: torch.Tensor, shelf: Sequence[str]) -> Blends:
    fractions = X.detach().double().numpy()
    if (
        X.ndim < 2
        or X.shape[-1] != len(shelf)
        or (fractions < 0).any()
        or not np.allclose(fractions.sum(-1), 1, 0, 1e-3)
    ):
        raise GlassloopError(f"Each row of X must be the fractions of {', '.join(shelf)}, which add up to 1.")
    return Blends(tuple(shelf), fractions / fractions.sum(-1, keepdims=True))
