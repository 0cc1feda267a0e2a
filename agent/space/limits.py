"""Limits on what follows from the composition alone, which are kept exactly."""

import numpy as np

from agent.settings.model import Settings
from agent.space.constraints import Constraint
from glasschem.blends import Blends
from glasschem.derived import exact
from glasschem.estimates import terms


def linear_limits(settings: Settings) -> list[Constraint]:
    """One on a ratio of sums is linear: Σ c (above - limit · below) against 0."""
    constraints, shelf = [], settings.components
    for name, limit in settings.limits.items():
        if name in settings.system.schema.estimated and (sums := _sums(name, settings)):
            for edge, low, high in ((limit.min, 0, np.inf), (limit.max, -np.inf, 0)):
                if edge is not None:
                    weights = dict(zip(shelf, sums[0] - edge * sums[1], strict=True))
                    constraints.append(Constraint(f"limits.{name}", weights, low, high))
    return constraints


def other_limits(settings: Settings) -> list[str]:
    """Those that can be checked only on each composition in turn."""
    estimated = settings.system.schema.estimated
    return [name for name in settings.limits if name in estimated and not _sums(name, settings)]


def _sums(name: str, settings: Settings) -> tuple[np.ndarray, np.ndarray] | None:
    """Each component's part above the line and below it; or nothing, for a formula that is not linear."""
    schema, shelf = settings.system.schema, settings.components
    if kind := schema[name].estimate:
        return terms(kind, shelf)
    mixtures = np.random.default_rng(0).dirichlet(np.full(len(shelf), 0.3), 200)
    pure, mixed = (exact(name, schema, Blends(shelf, each)) for each in (np.eye(len(shelf)), mixtures))
    return (pure, np.ones(len(shelf))) if np.allclose(mixtures @ pure, mixed, 1e-9, 0) else None
