"""What some settings come to before anything is made: their space, and what is published in and near it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr

from agent import policy
from agent.lab import Lab
from agent.objective import Aim, Objective, with_derived
from agent.settings.model import Settings
from agent.space.grid import SearchSpace
from agent.space.size import estimated_size
from glasschem.blends import NEAR, Blends
from glasschem.literature.editions import blends_of

_BEST, _SAMPLE = 5, 1000
# A published glass may hold this share of what is not on the shelf.
_FOREIGN = 0.004


@dataclass(frozen=True, eq=False)
class Outlook:
    size: float
    # How many published glasses lie in the space; and the best, by the property that they are `ranked_by`.
    published: int
    best: pd.DataFrame
    ranked_by: str
    # For "glass", and each measured property that counts: the share of the space near a published one.
    coverage: dict[str, float]
    warnings: list[str]


def outlook(settings: Settings, literature: pd.DataFrame) -> Outlook:
    system, objective, space = settings.system, Objective.of(settings), SearchSpace(settings)
    rng, blends = np.random.default_rng(0), blends_of(literature["formula"], system)
    own = blends.share_of(settings.components)
    near = own >= 1 - NEAR / 100
    table, blends = (
        literature[near].reindex(columns=["formula", "glass", "source", *system.properties]),
        blends[near],
    )
    sample = space.blends(space.sample(_SAMPLE, rng))
    measured = dict.fromkeys(part for name in objective.names for part in system.schema.parts_of(name))
    coverage = {
        name: float((sample.nearest(blends[table[name].notna().to_numpy()]) <= NEAR).mean())
        for name in ("glass", *measured)
    }
    is_in = (own[near] >= 1 - _FOREIGN) & (table["glass"] == 1).to_numpy() & _keeps(space, settings, blends)
    inside = with_derived(table[is_in], system)
    kept = inside
    for name, limit in objective.limits.items():
        kept = kept[kept[name].isna() | limit.admits(kept[name], kept[name])]
    aims = [*objective.aims, Aim(system.goals[0])]
    aim = next((one for one in aims if kept[one.name].notna().any()), aims[0])
    kept = kept.dropna(subset=aim.name)
    best = kept.iloc[np.argsort(-aim.merit(kept[aim.name].to_numpy(float)), kind="stable")[:_BEST]]
    size = estimated_size(space, rng)
    columns = dict.fromkeys(["formula", aim.name, *objective.names, "source"])
    warnings = list(_warnings(settings, size, coverage, literature, best))
    return Outlook(size, len(inside), best[list(columns)], aim.name, coverage, warnings)


def _keeps(space: SearchSpace, settings: Settings, blends: Blends) -> np.ndarray:
    """Whether each lies in the space, though it may be off the grid."""
    keeps = space.keeps_rules(blends) & (entr(blends.fractions).sum(1) >= space.min_entropy)
    for formula, reach in (
        (settings.space.around, settings.space.within),
        (settings.space.base, sum(settings.additions.values())),
    ):
        if formula:
            keeps &= blends.nearest(settings.system.blends([formula])) <= reach
    return keeps


def _warnings(
    settings: Settings, size: float, coverage: dict[str, float], literature: pd.DataFrame, best: pd.DataFrame
) -> Iterator[str]:
    system, lab = settings.system, Lab.of(settings)
    if size < settings.objective.budget:
        yield (
            f"The space has fewer {system.plural} than the {settings.objective.budget} experiments "
            "that you plan."
        )
    if coverage["glass"] < policy.THIN_COVERAGE:
        yield (
            f"Most of the space is far from any published {system.noun}, so early predictions will be rough."
        )
    for item in (system.schema[name] for name in coverage if name != "glass"):
        if item.column not in literature or literature[item.column].isna().all():
            then = "rests on a first guess" if item.guess else "cannot allow for it"
            yield f"The literature has no {item.label}, so the first batch {then}."
    widest_mm, most_mm = best["dmax_mm"].max() if "dmax_mm" in best else 0, lab.reach_mm[1].max(initial=0)
    if Objective.of(settings).aims_at_dmax and (widest_mm > most_mm or not lab.casts):
        shows = f"shows no more than {most_mm:.3g} mm" if lab.casts else "has no moulds and no wedge"
        published = f"Rods of {widest_mm:g} mm are published here, but your" if widest_mm > 0 else "Your"
        yield f"{published} lab {shows}."
