"""The defaults against their alternatives, on grouped folds and on replay draws that are not reported."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from agent.acquisition import DEFAULT_POLICY
from agent.studies.replay import Draw, SingleCasts, replay, tabulated
from agent.studies.replay_protocol import Family
from benchmarks.prediction import cross_validate
from benchmarks.replay import CASTS, DMAX, families
from benchmarks.store import Store, Tables
from surrogates.literature.alloy_prior import AlloyPrior
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.literature.fitting import DEFAULT_DESIGN, Design, LiteratureModel, fit_literature
from surrogates.latent import Latent

DRAWS = range(100, 120)


def _without(*sets: str) -> Design:
    return Design(features=tuple(name for name in DEFAULT_FEATURES if name not in sets))


_DESIGNS = {
    "**The default**": DEFAULT_DESIGN,
    "The eight descriptors alone": Design(features=("zhou",)),
    "Without the eight descriptors": _without("zhou"),
    "Without the spectra of sizes and size ratios": _without("sizes", "ratios"),
    "Without means, spreads and extremes": _without("means", "spreads", "extremes"),
    "Without the fractions": _without("fractions"),
    "With lattice-free Center-Environment features": Design(features=(*DEFAULT_FEATURES, "environment")),
    "The kernels swapped": Design(smooth=("ln_dmax",)),
    "The GP as the whole mean": Design(tree_share=0),
    "Trees as the whole mean": Design(tree_share=1, smooth=()),
}


@dataclass(frozen=True)
class Variant:
    """What differs from the default in a replay."""

    tree_share: float = DEFAULT_DESIGN.tree_share
    local_factor: float = 1
    policy: tuple[tuple[str, Any], ...] = ()
    casts: SingleCasts | None = None


def _policy(**changes: Any) -> Variant:
    return Variant(policy=tuple(changes.items()))


_VARIANTS = {
    "**The default**": Variant(),
    "Mean: the GP alone": Variant(tree_share=0),
    "Mean: trees alone": Variant(tree_share=1),
    "No local term": Variant(local_factor=0),
    "Local term doubled": Variant(local_factor=2),
    "Screen's weight 0": _policy(screen_weight=0),
    "Screen's weight 2": _policy(screen_weight=2),
    "No caution within a batch": _policy(caution=0),
    "Caution of 1 SD": _policy(caution=1),
    **{
        f"Acquisition `{name}`": _policy(acquisition=name)
        for name in ("log_ei", "ucb", "thompson", "uncertain")
    },
    "Single casts: the most telling mould (default)": Variant(casts=CASTS),
    "Single casts: always 3 mm": Variant(casts=SingleCasts([3])),
    "Single casts: always 8 mm": Variant(casts=SingleCasts([8])),
}


def _made(family: Family, fitted: Callable[[], LiteratureModel], variant: Variant) -> list[int]:
    model = fitted()
    dmax = model.latents["ln_dmax"]
    assert isinstance(dmax.prior, AlloyPrior)
    term = replace(dmax.term, local_sd=dmax.term.local_sd * variant.local_factor)
    varied = Latent(replace(dmax.prior, tree_share=variant.tree_share), term)
    model = tabulated(replace(model, latents=model.latents | {"ln_dmax": varied}), family)
    draw = Draw(family, 0, DMAX, policy=replace(DEFAULT_POLICY, **dict(variant.policy)))
    draw = replace(draw, lab=variant.casts or draw.lab)
    return [replay(replace(draw, number=number), model).made for number in DRAWS]


def tables(store: Store) -> Tables:
    folds = [["", "ln Dmax R²", "Tg MAE (K)"]]
    for index, (name, design) in enumerate(_DESIGNS.items()):
        dmax, tg = (
            store.kept(f"ablation-design{index}-{target}", cross_validate, design, target, "grouped", 5)[
                target
            ]
            for target in ("dmax_mm", "tg_k")
        )
        folds.append([name, f"{dmax['r2']:.3f}", f"{tg['mae']:.1f}"])

    sums = pd.DataFrame(0, DRAWS, list(_VARIANTS))
    for family in families():
        fitted = cache(partial(fit_literature, family.others, family.system, only=["bulk", "ln_dmax"]))
        for index, (name, variant) in enumerate(_VARIANTS.items()):
            sums[name] += store.kept(f"ablation-replay{index}-{family.name}", _made, family, fitted, variant)
    changes = sums.sub(sums.iloc[:, 0], axis=0)
    replays = [
        [
            name,
            f"{sums[name].mean():.1f}",
            f"{change.mean():+.1f} ± {change.sem():.1f}" if np.any(change) else "",
        ]
        for name, change in changes.items()
    ]
    return {"ablation-folds": folds, "ablation-replay": [["", "Alloys made", "Change ± SE"], *replays]}
