"""Fit the models of a material system to the literature's evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.evidence import NO_EVIDENCE, findings
from glasschem.progress import Progress, silent
from glasschem.systems import MaterialSystem
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.features.points import Points
from surrogates.literature.alloy_prior import fit_alloy_prior
from surrogates.literature.forming import FormingPrior
from surrogates.literature.liquidus import LiquidusPrior
from surrogates.literature.oxide_screen import OxideScreen
from surrogates.literature.oxide_tg import fit_oxide_tg
from surrogates.literature.prior import Prior
from surrogates.literature.screen import Screen, fit_screen
from surrogates.quantities import FORMING, QUANTITIES

# Fewer published values than this cannot set a GP's hyperparameters.
LEAST_ROWS = 10
# The quantities whose published values are mostly of glasses, and so need the screen to speak of the rest.
_SCREENED: dict[str, Callable[..., Prior]] = {FORMING: FormingPrior, "ln_tl": LiquidusPrior}


class Design(Protocol):
    """Which models stand for the literature. Its `repr` names it in the cache."""

    def screen(self, points: Points, found: pd.DataFrame) -> Screen: ...

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior: ...


@dataclass(frozen=True)
class AlloyDesign:
    """Campaigns use the defaults, which the ablations chose."""

    features: tuple[str, ...] = DEFAULT_FEATURES
    # The quantities that take the smooth kernel. The others take the rough one.
    smooth: tuple[str, ...] = ("ln_tg", "ln_tl")

    def screen(self, points: Points, found: pd.DataFrame) -> Screen:
        return fit_screen(points, found, self.features)

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior:
        least_sd = QUANTITIES[name].flat.doubt / 2
        return fit_alloy_prior(
            points, values, least_sd, self.features, "smooth" if name in self.smooth else "rough"
        )


@dataclass(frozen=True)
class OxideDesign:
    def screen(self, points: Points, found: pd.DataFrame) -> Screen:
        return OxideScreen(points.blends[(found["glass"] != 0).to_numpy()])

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior:
        return fit_oxide_tg(points.blends, np.exp(values))


DESIGNS: dict[str, Design] = {"alloy": AlloyDesign(), "oxide": OxideDesign()}


@dataclass(frozen=True, eq=False)
class LiteratureModel:
    # The literature's `findings`, and their compositions.
    found: pd.DataFrame
    blends: Blends
    priors: dict[str, Prior]
    screen: Screen | None
    # Its evidence of the properties that are no special case.
    own: pd.DataFrame = field(default_factory=NO_EVIDENCE.copy)


def fit_literature(
    evidence: pd.DataFrame,
    system: MaterialSystem,
    design: Design,
    only: Sequence[str] | None = None,
    progress: Progress = silent,
) -> LiteratureModel:
    """Fit each of the system's special quantities, or `only` some, to this evidence and nothing else."""
    found = findings(evidence).reset_index(drop=True)
    points = Points(system.blends(found["formula"]))
    every = [FORMING, *(name for name, each in QUANTITIES.items() if each.column in system.properties)]
    names = [name for name in only or every if name in QUANTITIES]

    source = f"from {len(found):,} published {system.plural}"

    screen = None
    if _SCREENED.keys() & names:
        progress(f"Learning the screen {source}")
        screen = design.screen(points, found)
    priors: dict[str, Prior] = {}
    for name in dict.fromkeys(names):
        quantity = QUANTITIES[name]
        values = quantity.measure(found).to_numpy(float)
        rows = np.flatnonzero(np.isfinite(values))
        prior: Prior = quantity.flat
        if len(rows) >= LEAST_ROWS:
            progress(f"Learning {system.schema[quantity.column].label} {source}")
            prior = design.prior(name, points[rows], values[rows])
        priors[name] = _SCREENED[name](prior, screen) if name in _SCREENED else prior
    return LiteratureModel(found, points.blends, priors, screen)
