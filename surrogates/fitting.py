"""Fit the models of a material system to a literature table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.systems import MaterialSystem
from surrogates.alloy_prior import fit_alloy_prior
from surrogates.features import DEFAULT_FEATURES
from surrogates.latent import Latent
from surrogates.oxide_screen import oxide_screen
from surrogates.oxide_tg import fit_oxide_tg
from surrogates.prior import Points, Prior
from surrogates.quantities import FLAT_LENGTH, QUANTITIES, SCREEN_TERM
from surrogates.screen import Screen, ScreenPrior, fit_screen

Progress = Callable[[str], None]
# Fewer published values than this cannot set a GP's hyperparameters.
_LEAST_ROWS = 10


def silent(_: str) -> None:
    """Progress that nobody is watching."""


@dataclass(frozen=True)
class Design:
    """The choices in the alloy models. Campaigns use the defaults, which the ablations chose."""

    recipe: str = "default"
    features: tuple[str, ...] = DEFAULT_FEATURES
    # The latents that take the smooth kernel. The others take the rough one, and give trees this share.
    smooth: tuple[str, ...] = ("ln_tg", "ln_tl_gap")
    tree_share: float = 0.2
    # The weight of a failure that is only implied: an alloy published as a ribbon may never have been cast,
    # and one published as a crystalline casting may never have been spun.
    weak_weight: float = 0.25


DEFAULT_DESIGN = Design()


@dataclass(frozen=True, eq=False)
class LiteratureModel:
    """What a literature table says, before any result of a lab's."""

    table: pd.DataFrame
    blends: Blends
    latents: dict[str, Latent]
    screen_name: str
    # The latents that had enough published values to be fitted.
    informed: frozenset[str]


def screens_of(system: MaterialSystem) -> list[str]:
    return ["glass", "bulk"] if "dmax_mm" in system.properties else ["glass"]


def latents_of(system: MaterialSystem) -> list[str]:
    return screens_of(system) + [name for name, each in QUANTITIES.items() if each.needs in system.properties]


def fit_literature(
    table: pd.DataFrame,
    system: MaterialSystem,
    design: Design = DEFAULT_DESIGN,
    only: Sequence[str] | None = None,
    progress: Progress = silent,
) -> LiteratureModel:
    """Fit every latent of the system, or `only` some, to this table and nothing else."""
    table = table.reset_index(drop=True)
    points = Points(system.blends(table["formula"]))
    fitter = _FITTERS[system.name](table, points, design)
    latents, informed = {}, set()
    screen: Screen | None = None
    for name in only or latents_of(system):
        subject = QUANTITIES[name].label if name in QUANTITIES else f"the {name} screen"
        progress(f"Learning {subject} from {len(table):,} published {system.plural}")
        if name not in QUANTITIES:
            # The paper has one screen, which stands for both.
            screen = screen if screen and design.recipe == "zhou2021" else fitter.screen(name)
            latents[name] = Latent(ScreenPrior(screen), SCREEN_TERM)
            continue
        quantity = QUANTITIES[name]
        values = quantity.measure(table).to_numpy(float)
        rows = np.flatnonzero(np.isfinite(values))
        if len(rows) >= _LEAST_ROWS:
            latents[name] = Latent(fitter.prior(name, points[rows], values[rows]), quantity.term)
            informed.add(name)
        else:
            term = replace(quantity.term, local_sd=quantity.flat_sd, length=FLAT_LENGTH)
            latents[name] = Latent(quantity.flat, term)
    return LiteratureModel(table, points.blends, latents, screen.name if screen else "", frozenset(informed))


@dataclass(frozen=True, eq=False)
class _Fitter:
    table: pd.DataFrame
    points: Points
    design: Design


class _AlloyFitter(_Fitter):
    def screen(self, name: str) -> Screen:
        glass, bulk, dmax_mm = (self.table[column].to_numpy(float) for column in ("glass", "bulk", "dmax_mm"))
        if self.design.recipe == "zhou2021":
            from surrogates.zhou_campaign import paper_screen

            rows = np.flatnonzero(np.isfinite(glass))
            return paper_screen(self.points[rows], glass[rows])
        if name == "glass":
            weak = np.isnan(glass) & (bulk == 0)
            labels = np.where(weak, 0, glass)
        else:
            weak, labels = (bulk == 0) & (glass == 1) & np.isnan(dmax_mm), bulk
        rows = np.flatnonzero(np.isfinite(labels))
        weights = np.where(weak, self.design.weak_weight, 1)
        return fit_screen(self.points[rows], labels[rows], weights[rows], self.design.features)

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior:
        design = self.design
        if design.recipe == "zhou2021" and name == "ln_dmax":
            from surrogates.zhou_campaign import paper_prior

            return paper_prior(points, values)
        least_sd = QUANTITIES[name].flat_sd / 2
        if name in design.smooth:
            return fit_alloy_prior(points, values, least_sd, design.features, "smooth", tree_share=0)
        return fit_alloy_prior(points, values, least_sd, design.features, "rough", design.tree_share)


class _OxideFitter(_Fitter):
    def screen(self, name: str) -> Screen:
        failed = self.table.reindex(columns=["glass"])["glass"] == 0
        return oxide_screen(self.points.blends[~failed.to_numpy()])

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior:
        return fit_oxide_tg(points.blends, np.exp(values))


_FITTERS: dict[str, type[_AlloyFitter | _OxideFitter]] = {"alloy": _AlloyFitter, "oxide": _OxideFitter}
