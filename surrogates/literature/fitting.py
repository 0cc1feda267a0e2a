"""Fit the models of a material system to the literature's evidence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.evidence import BOUNDS, NO_EVIDENCE, findings
from glasschem.progress import Progress, silent
from glasschem.schema.items import BULK_MM
from glasschem.schema.schema import Schema
from glasschem.systems import MaterialSystem
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.features.points import Points
from surrogates.literature.alloy_prior import AlloyPrior, fit_alloy_prior
from surrogates.literature.forming import FormingPrior
from surrogates.literature.liquidus import LiquidusPrior
from surrogates.literature.oxides.prior import JointPrior, fit_joint, publications_of
from surrogates.literature.oxides.screen import OxideScreen
from surrogates.literature.oxides.tg import GP_ROWS, fit_oxide_tg
from surrogates.literature.prior import Prior
from surrogates.literature.screen import Screen, fit_screen
from surrogates.quantities import FORMING, QUANTITIES, quantities_of

# Fewer published values than this cannot set a GP's hyperparameters.
LEAST_ROWS = 10
# With fewer than this, too few can be held out to calibrate the networks.
_LEAST_PUBLICATIONS = 60
# The quantities whose published values are mostly of glasses, and so need the screen to speak of the rest.
_SCREENED: dict[str, Callable[..., Prior]] = {FORMING: FormingPrior, "ln_tl": LiquidusPrior}


class Design(Protocol):
    """Which models stand for the literature. Its `repr` names it in the cache."""

    def together(
        self, blends: Blends, found: pd.DataFrame, schema: Schema, progress: Progress
    ) -> Mapping[str, JointPrior]:
        """By column: the properties that are learnt all at once."""

    def screen(self, points: Points, found: pd.DataFrame, joint: Mapping[str, JointPrior]) -> Screen: ...

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior: ...


@dataclass(frozen=True)
class AlloyDesign:
    """Campaigns use the defaults, which the ablations chose."""

    features: tuple[str, ...] = DEFAULT_FEATURES
    # The quantities that take the smooth kernel. The others take the rough one.
    smooth: tuple[str, ...] = ("ln_tg", "ln_tl")

    def together(self, *_: Any) -> Mapping[str, JointPrior]:
        return {}

    def screen(self, points: Points, found: pd.DataFrame, *_: Any) -> Screen:
        return fit_screen(points, found, self.features)

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior:
        least_sd = QUANTITIES[name].flat.doubt / 2
        return fit_alloy_prior(
            points, values, least_sd, self.features, "smooth" if name in self.smooth else "rough"
        )


@dataclass(frozen=True)
class OxideDesign:
    def together(
        self, blends: Blends, found: pd.DataFrame, schema: Schema, progress: Progress
    ) -> Mapping[str, JointPrior]:
        """Where there are more glasses than an exact GP can take."""
        if len(found) <= GP_ROWS:
            return {}
        publications = publications_of(found, blends)
        items = [
            schema[name]
            for name in schema.predicted
            if len(np.unique(publications[found[name].notna()])) >= _LEAST_PUBLICATIONS
        ]
        return fit_joint(blends, found, items, publications, progress) if items else {}

    def screen(self, points: Points, found: pd.DataFrame, joint: Mapping[str, JointPrior]) -> Screen:
        return OxideScreen(points.blends[is_glass(found)], joint.get("tg_k"), joint.get("liquidus_k"))

    def prior(self, name: str, points: Points, values: np.ndarray) -> Prior:
        return fit_oxide_tg(points.blends, np.exp(values))


DESIGNS: dict[str, Design] = {"alloy": AlloyDesign(), "oxide": OxideDesign()}


def is_glass(found: pd.DataFrame) -> np.ndarray:
    """What was published with a Tg is a glass, though its table may not say so."""
    return (found["glass"].fillna(found["tg_k"].notna() * 1.0) == 1).to_numpy()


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
    """Fit each special quantity, or `only` some, and any learnt together, to this evidence alone."""
    found = findings(evidence, schema=system.schema).reset_index(drop=True)
    points = Points(system.blends(found["formula"]))
    every = [FORMING, *(name for name, each in QUANTITIES.items() if each.column in system.properties)]
    names = [name for name in only or every if name in QUANTITIES]

    source = f"from {len(found):,} published {system.plural}"

    joint, screen = design.together(points.blends, found, system.schema, progress), None
    if _SCREENED.keys() & names:
        progress(f"Learning the screen {source}")
        screen = design.screen(points, found, joint)
    priors: dict[str, Prior] = {quantities_of(name, system.schema)[0]: each for name, each in joint.items()}
    for name in [name for name in dict.fromkeys(names) if name not in priors]:
        quantity = QUANTITIES[name]
        values = quantity.measure(found).to_numpy(float)
        rows = np.flatnonzero(np.isfinite(values))
        prior: Prior = quantity.flat
        if len(rows) >= LEAST_ROWS:
            progress(f"Learning {system.schema[quantity.column].label} {source}")
            prior = design.prior(name, points[rows], values[rows])
        if name == FORMING and isinstance(prior, AlloyPrior):
            prior = _with_dmax_bounds(prior, points, found)
        priors[name] = _SCREENED[name](prior, screen) if name in _SCREENED else prior
    return LiteratureModel(found, points.blends, priors, screen)


def _with_dmax_bounds(prior: AlloyPrior, points: Points, found: pd.DataFrame) -> AlloyPrior:
    """Those that say more than whether an alloy is bulk, which the screen learns."""
    rows = np.flatnonzero((found[BOUNDS] > BULK_MM).any(axis=1) & found["dmax_mm"].isna())
    return prior.with_bounds(points[rows], *np.log(found[BOUNDS].to_numpy()[rows].T)) if len(rows) else prior
