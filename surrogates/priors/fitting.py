"""Fit the models of a material system to the literature's evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.evidence import NO_EVIDENCE, as_evidence, findings
from glasschem.literature.editions import blends_of
from glasschem.progress import Progress, silent
from glasschem.schema.items import BULK_MM
from glasschem.schema.schema import Schema
from glasschem.systems import ALLOY, OXIDE, MaterialSystem
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.features.points import Points, element_sets
from surrogates.priors.base import Prior
from surrogates.priors.dsc import DscLink, gamma
from surrogates.priors.forming import forming_prior
from surrogates.priors.gp_prior import fit_gp_prior, flat_prior
from surrogates.priors.liquidus import LiquidusPrior
from surrogates.priors.oxides.ceilings import beyond, ceilings_of
from surrogates.priors.oxides.ensemble import amended_outputs, fit_outputs, publications_of
from surrogates.priors.oxides.network import QUICK, Recipe
from surrogates.priors.oxides.prior import JointPrior, joint_priors
from surrogates.priors.oxides.screen import OxideScreen
from surrogates.priors.oxides.tg import GP_ROWS, fit_oxide_tg
from surrogates.priors.screen import Screen, fit_screen
from surrogates.quantities import FORMING, QUANTITIES, TEMPERATURES, quantities_of

# Fewer published values than this cannot set a GP's hyperparameters.
LEAST_ROWS = 10
# With fewer than this, too few can be held out to calibrate the networks.
_LEAST_PUBLICATIONS = 60
# A published Dmax below this is the thickness of a ribbon.
_THINNEST_ROD_MM = 0.1


class Design(Protocol):
    """Which models stand for the literature. Its `repr` names it in the cache."""

    # A change to up to this many of the bundled compositions is `LiteratureModel.amended`, not fitted afresh.
    most_amended: ClassVar[int]

    def together(
        self, blends: Blends, found: pd.DataFrame, schema: Schema, progress: Progress
    ) -> Mapping[str, JointPrior]:
        """By column: the properties that are learnt all at once."""

    def screen(self, points: Points, found: pd.DataFrame, glasses: Blends) -> Screen: ...

    def prior(self, name: str, seen: pd.DataFrame) -> Prior:
        """Each row `seen` has a `formula`, and the quantity's `low` and `high`."""


@dataclass(frozen=True)
class AlloyDesign:
    """Campaigns use the defaults, which the ablations chose."""

    features: tuple[str, ...] = DEFAULT_FEATURES
    most_amended: ClassVar[int] = 0

    def together(self, *_: Any) -> Mapping[str, JointPrior]:
        return {}

    def screen(self, points: Points, found: pd.DataFrame, glasses: Blends) -> Screen:
        return fit_screen(points, found, glasses, self.features)

    def prior(self, name: str, seen: pd.DataFrame) -> Prior:
        return fit_gp_prior(seen, QUANTITIES[name], self.features, ALLOY)


@dataclass(frozen=True)
class OxideDesign:
    recipe: Recipe = QUICK
    most_amended: ClassVar[int] = 5000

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
        return (
            joint_priors(fit_outputs(blends, found, items, publications, self.recipe, progress))
            if items
            else {}
        )

    def screen(self, points: Points, found: pd.DataFrame, glasses: Blends) -> Screen:
        return OxideScreen(glasses)

    def prior(self, name: str, seen: pd.DataFrame) -> Prior:
        return fit_oxide_tg(OXIDE.blends(seen["formula"]), np.exp(seen["low"].to_numpy()))


DESIGNS: dict[str, Design] = {"alloy": AlloyDesign(), "oxide": OxideDesign()}


def is_glass(found: pd.DataFrame) -> np.ndarray:
    """What was published with a Tg is a glass, though its table may not say so."""
    return (found["glass"].fillna(found["tg_k"].notna() * 1.0) == 1).to_numpy()


@dataclass(frozen=True, eq=False)
class LiteratureModel:
    # The literature's `findings`, their compositions, and those of them that are glasses.
    found: pd.DataFrame
    blends: Blends
    glasses: Blends
    priors: dict[str, Prior]
    screen: Screen | None
    dsc: DscLink | None = None
    # Its evidence of the properties that are no special case.
    own: pd.DataFrame = field(default_factory=NO_EVIDENCE.copy)

    @property
    def has_networks(self) -> bool:
        return any(isinstance(prior, JointPrior) for prior in self.priors.values())

    def beyond_published(self, blends: Blends) -> np.ndarray:
        """(glasses, components): which amounts are far beyond those of published glasses like them."""
        return beyond(blends, self.ceilings)

    @cached_property
    def publications(self) -> np.ndarray:
        return publications_of(self.found, self.blends)

    @cached_property
    def ceilings(self) -> pd.DataFrame:
        return ceilings_of(self.glasses, self.publications[is_glass(self.found)])

    def amended(
        self, replaced: Sequence[str], table: pd.DataFrame, system: MaterialSystem
    ) -> "LiteratureModel":
        """With the rows of this table for the `replaced` formulas. The networks are not trained again."""
        new, kept = _findings(table, system.schema), ~self.found["formula"].isin(replaced).to_numpy()
        ours, before = (
            system.blends(new["formula"]),
            dict(zip(self.found["formula"][~kept], self.publications[~kept], strict=True)),
        )
        numbers = self.publications.max() + 1 + publications_of(new, ours)
        publications = np.array(list(map(before.get, new["formula"], numbers)), int)
        outputs = [prior.output for prior in self.priors.values() if isinstance(prior, JointPrior)]
        rows = {one.item.column: kept[self.found[one.item.column].notna()] for one in outputs}
        joint = joint_priors(amended_outputs(outputs, rows, ours, new, publications))
        found, blends = pd.concat([self.found[kept], new], ignore_index=True), self.blends[kept].join(ours)
        screen = OxideScreen(blends[is_glass(found)])
        forming: Any = self.priors[FORMING]
        priors = self.priors | _by_quantity(joint, system.schema) | {FORMING: replace(forming, screen=screen)}
        return LiteratureModel(found, blends, screen.glasses, priors, screen)

    def ruled(self, rulings: Sequence[tuple[Blends, str, bool]]) -> "LiteratureModel":
        forming: Any = self.priors[FORMING]
        return replace(self, priors=self.priors | {FORMING: replace(forming, rulings=rulings)})


def published_evidence(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """A glass that is listed as a ribbon is at least a ribbon: that does not say that a rod of it failed."""
    classes = table.reindex(columns=["glass", "bulk"])
    return as_evidence(table.assign(bulk=classes["bulk"].mask(classes["glass"] > classes["bulk"])), schema)


def fit_literature(
    table: pd.DataFrame,
    system: MaterialSystem,
    design: Design,
    only: Sequence[str] | None = None,
    progress: Progress = silent,
) -> LiteratureModel:
    """Fit each special quantity, or `only` some, and any learnt together, to this table alone."""
    found = _findings(table, system.schema)
    points, source = (
        Points(blends_of(found["formula"], system)),
        f"from {len(found):,} published {system.plural}",
    )
    every = [FORMING, *(name for name, each in QUANTITIES.items() if each.column in system.properties)]
    joint = design.together(points.blends, found, system.schema, progress)
    priors: dict[str, Any] = _by_quantity(joint, system.schema)
    seen = {name: _seen(name, found) for name in only or every if name in QUANTITIES and name not in priors}
    for name, rows in seen.items():
        if enough := (rows["low"] == rows["high"]).sum() >= LEAST_ROWS:
            progress(f"Learning {system.schema[QUANTITIES[name].column].label} {source}")
        priors[name] = design.prior(name, rows) if enough else flat_prior(QUANTITIES[name])
    dsc, glasses, screen = _dsc_link(priors, seen, points.blends), points.blends[is_glass(found)], None
    # Published diameters and liquidus temperatures are mostly of glasses, so the screen speaks of the rest.
    if seen.keys() & {FORMING, "ln_tl"}:
        progress(f"Learning the screen {source}")
        screen = design.screen(points, found, glasses)
        if FORMING in seen:
            priors[FORMING] = forming_prior(priors[FORMING], screen, "cast" in system.processes)
        if gp := priors.get("ln_tl"):
            priors["ln_tl"] = LiquidusPrior(gp, screen, noise=gp.noise, discrepancy=gp.discrepancy)
    model = LiteratureModel(found, points.blends, glasses, priors, screen, dsc)
    if joint:
        _ = model.ceilings  # so that they are cached with it
    return model


def _findings(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    return findings(published_evidence(table, schema), schema=schema).reset_index(drop=True)


def _by_quantity(joint: Mapping[str, JointPrior], schema: Schema) -> dict[str, Prior]:
    return {quantities_of(name, schema)[0]: each for name, each in joint.items()}


def _seen(name: str, found: pd.DataFrame) -> pd.DataFrame:
    """A quantity's published values; and the bounds on Dmax that say more than the screen learns."""
    values = found[QUANTITIES[name].column] - (found["tg_k"] if name == "ln_tx_gap" else 0)
    rows = found[["formula"]].assign(entry=found.index, confirmed=False, low=values, high=values)
    if name != FORMING:
        return QUANTITIES[name].bounds(rows[values > 0])
    rows = rows.fillna({"low": found["dmax_at_least_mm"], "high": found["dmax_at_most_mm"]})
    telling = (values >= _THINNEST_ROD_MM) | (rows[["low", "high"]] > BULK_MM).any(axis=1)
    return QUANTITIES[name].bounds(rows[telling])


def _dsc_link(
    priors: Mapping[str, Prior], seen: Mapping[str, pd.DataFrame], blends: Blends
) -> DscLink | None:
    errors = {name: getattr(priors.get(name), "errors", None) for name in (FORMING, *TEMPERATURES)}
    if any(each is None for each in errors.values()):
        return None
    table = pd.DataFrame(errors).dropna()
    measured = pd.DataFrame({name: seen[name]["low"] for name in table}).loc[table.index]
    departures = np.asarray(gamma(measured) - gamma(measured - table))
    return DscLink.fit(departures, table[FORMING].to_numpy(), element_sets(blends)[table.index])
