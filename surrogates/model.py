"""The models of a campaign as they stand: the literature, and what the lab has added to it."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri

from glasschem.blends import NEAR, Blends
from glasschem.cache import cached
from glasschem.composition import Composition
from glasschem.derived import exact
from glasschem.errors import GlassloopError
from glasschem.evidence import BOUNDS, NO_EVIDENCE, Outlier, findings
from glasschem.literature.amended import Literature
from glasschem.progress import Progress, silent
from glasschem.schema.items import BULK_MM, RIBBON_MM, Property
from glasschem.slips import formula_doubts
from glasschem.systems import MaterialSystem
from glasschem.viscosity import viscosity_at
from surrogates import marginals, policy
from surrogates.campaign.conditioning import condition
from surrogates.campaign.melting import melting_k
from surrogates.campaign.ordering import in_order
from surrogates.explain.neighbours import nearest_published, nearest_rows
from surrogates.features.conditions import usual
from surrogates.features.points import Points
from surrogates.priors.fitting import DESIGNS, Design, LiteratureModel, is_glass
from surrogates.priors.loading import literature_model
from surrogates.quantities import FORMING, QUANTITIES, Draws, own_properties, quantities_of, value_of

_SCREENS_MM = {"p_glass": RIBBON_MM, "p_bulk": BULK_MM}
_QUANTILES = [0.05, 0.95]


class Surrogate:
    def __init__(
        self, system: MaterialSystem, literature: LiteratureModel, evidence: pd.DataFrame = NO_EVIDENCE
    ) -> None:
        """`evidence` is the lab's own."""
        self.system, self.literature, self.evidence = system, literature, evidence.reset_index(drop=True)
        self._found = findings(self.evidence, schema=system.schema)
        self._blends = system.blends(self._found["formula"])
        glasses = self._blends[(self._found["glass"] == 1).to_numpy()], literature.glasses
        self.models = condition(literature, self.evidence, system, glasses)
        # The `Condition.code` that each influence is predicted at: as declared, or else the usual one.
        self.stated = {name: self._usual(name) for name in system.schema.influences}
        self._asked: dict[str, float | str] = {}

    def at(self, conditions: Mapping[str, float | str]) -> "Surrogate":
        """The same models, predicting at these values of some conditions."""
        if not conditions:
            return self
        other, schema = copy(self), self.system.schema
        other.stated = self.stated | {name: schema[name].code(value) for name, value in conditions.items()}
        other._asked = dict(conditions)
        return other

    def rough(self) -> "Surrogate":
        """Models to search a space with. Those of a large oxide literature leave out the nearest glasses."""
        if not self.literature.has_networks:
            return self
        other = copy(self)
        other.models = {name: model.rough() for name, model in self.models.items()}
        return other

    @property
    def conditions(self) -> list[str]:
        """Those that make a difference to a prediction, because the data varies in them."""
        return [name for name in self.stated if any(name in each.conditions for each in self.models.values())]

    @cached_property
    def unknown(self) -> list[str]:
        """The goals that there is nothing to predict from yet."""
        schema = self.system.schema
        return [name for name in schema.goals if not set(quantities_of(name, schema)) <= self.models.keys()]

    @cached_property
    def guessed(self) -> list[str]:
        """The properties that are predicted from their first guess, with no value to correct it."""
        measured = {*self.evidence["property"], *self.literature.own["property"]}
        return [
            name
            for name in self.models
            if name in self.system.schema and name not in measured and self.system.schema[name].guess
        ]

    @cached_property
    def logged(self) -> list[str]:
        """The goals that are modelled as logarithms."""
        schema, own = self.system.schema, {name: each.prior.logged for name, each in self.models.items()}
        return [name for name in schema.goals if own.get(name, schema[name].scale == "log")]

    @property
    def terms(self) -> str:
        """The conditions that predictions are for, and any guess that they rest on, in a few sentences."""
        schema = self.system.schema
        used = ", ".join(
            schema[name].said(schema[name].decoded(self.stated[name])) for name in self.conditions
        )
        idle = " or ".join(schema[name].label for name in self._asked if name not in self.conditions)
        ignored = f" The data does not vary in {idle}, so the models cannot tell what difference that makes."
        guessed = " or ".join(schema[name].label for name in self.guessed)
        unproven = f" No {guessed} has been measured yet, so it is a first guess."
        return (
            f"Predicted for {used}." * bool(used) + ignored * bool(idle) + unproven * bool(guessed)
        ).strip()

    def predictable(self, name: str) -> Property:
        """A goal that the models can map and explain."""
        schema = self.system.schema
        choices = [goal for goal in schema.goals if goal not in schema.estimated]
        if name not in choices:
            raise GlassloopError(f"There is no prediction of '{name}'; the choices are {', '.join(choices)}.")
        if name in self.unknown:
            raise GlassloopError(f"No {schema[name].label} has been measured yet, so it cannot be predicted.")
        return schema[name]

    def value(self, name: str, draws: Draws, blends: Blends) -> torch.Tensor:
        return value_of(name, draws, blends, self.system.schema, self.logged)

    def points(self, where: Blends | Points) -> Points:
        """With the `stated` conditions, where they have none of their own."""
        points = where if isinstance(where, Points) else Points(where)
        stated = {
            name: np.full(len(points), code) for name, code in self.stated.items() if name not in points.codes
        }
        return replace(points, codes={**stated, **points.codes}) if stated else points

    @property
    def screen_name(self) -> str:
        """What the pre-screen goes by, in words."""
        lab, name = self._found, self.literature.screen.name if self.literature.screen else ""
        if ((lab["glass"] == 0) | lab["dmax_at_most_mm"].notna()).any():
            return f"learnt from this lab's results, on top of {name}"
        return name

    @cached_property
    def outliers(self) -> list[Outlier]:
        """The lab's values that are far from what was expected."""
        found = (
            Outlier(int(row["entry"]), row["formula"], row["property"], row["as recorded"], row["use"])
            for each in self.models.values()
            for row in each.outliers.to_dict("records")
        )
        return list(dict.fromkeys(found))

    @cached_property
    def known(self) -> pd.DataFrame:
        """The `findings` of the lab's entries, then the literature's, whose bounds are only its classes."""
        published = self.literature.found.drop(columns=[*BOUNDS, "failed_mm"])
        glass = published["glass"].mask(is_glass(published), 1)
        published = published.assign(
            glass=glass, source=published["source"].astype(object).fillna("literature")
        )
        return pd.concat([self._found, published], ignore_index=True)

    @cached_property
    def known_blends(self) -> Blends:
        """The compositions of `known`, row for row."""
        return self._blends.join(self.literature.blends) if len(self._blends) else self.literature.blends

    @cached_property
    def known_glasses(self) -> Blends:
        return self.known_blends[(self.known["glass"] == 1).to_numpy()]

    def melting_k(self, blends: Blends) -> np.ndarray:
        """The furnace temperature that each oxide glass needs."""
        parts = [melting_k(self.models, self.points(part)) for part in blends.chunks()]
        return np.concatenate([[], *parts])

    def meltable(self, blends: Blends) -> np.ndarray:
        """Whether each alloy is liquid before it boils, or is close to a glass that somebody has melted."""
        parts = (Points(part).alloys.melts_before_boiling for part in blends.chunks())
        meltable = np.concatenate([np.zeros(0, bool), *parts])
        if not meltable.all():
            meltable[~meltable] = blends[~meltable].nearest(self.known_glasses) <= policy.MELTED_WITHIN
        return meltable

    def pass_chances(self, where: Blends | Points, sizes_mm: np.ndarray) -> np.ndarray:
        """As `marginals.chances`. The quickest cooling, a ribbon or a quench, has the size `RIBBON_MM`."""
        quickest, rod = (marginals.chances(each, sizes_mm) for each in self._scores(self.points(where)))
        return np.where(sizes_mm <= RIBBON_MM, quickest, rod)

    def curves(self, where: Blends | Points, moulds_mm: Sequence[float]) -> list[list[tuple[float, float]]]:
        """For each composition, pairs of a mould and its chance."""
        chances = (self.pass_chances(part, np.array(moulds_mm, float)) for part in where.chunks())
        return [list(zip(moulds_mm, row, strict=True)) for part in chances for row in part.tolist()]

    def rod_chances(self, texts: Sequence[str], diameters_mm: Sequence[float]) -> pd.DataFrame:
        """The chance of an amorphous rod: a row for each formula, and a column for each diameter."""
        curves = self.curves(Blends.of(self.system.parse_all(texts)), diameters_mm)
        rows = [[chance for _, chance in curve] for curve in curves]
        return pd.DataFrame(rows, pd.Index(texts, name="formula"), diameters_mm, float)

    @property
    def curve(self) -> dict[str, float]:
        """The schema's `curve`, as far as it can be predicted: nothing, with fewer than two fixed points."""
        known = {name: level for name, level in self.system.schema.curve.items() if name not in self.unknown}
        return known if len(known) > 1 else {}

    def viscosity(self, blends: Blends, temperatures_k: Sequence[float]) -> np.ndarray:
        """(3, glasses, temperatures) log10 of Pa·s: the curve through the fixed points, and its interval."""
        schema, curve = self.system.schema, self.curve
        if not curve:
            raise GlassloopError(
                "A viscosity curve is of an oxide glass, and needs data on two of its fixed points."
            )
        table = self.estimate(blends, list(curve))
        sides = zip(*((name, *schema[name].interval) for name in curve), strict=True)
        levels, asked_k = np.array(list(curve.values())), np.array(temperatures_k, float)
        # The ends of the intervals are kept in order too.
        medians_k, *ends_k = (table[list(columns)].to_numpy(float) for columns in sides)
        steps = np.sqrt(medians_k)
        ends_k = [steps * np.maximum.accumulate(each / steps, 1) for each in ends_k]
        return np.array([viscosity_at(levels, each, asked_k) for each in (medians_k, *ends_k)])

    def estimate(self, where: Blends | Points, names: Sequence[str] | None = None) -> pd.DataFrame:
        """`p_glass` and `p_bulk`, and each property's median and 90% interval for a new measurement.

        `names` may ask for some of those, or for any other goal. One that is `unknown` is NaN.
        """
        names = ["p_glass", *self.system.properties] if names is None else names
        if not len(where):
            return pd.DataFrame(columns=list(names))
        distinct, which = self.points(where).distinct()
        table = pd.concat(self._estimate(part, names) for part in distinct.chunks())
        return table.iloc[which].reset_index(drop=True)

    def predict(
        self,
        compositions: Sequence[Composition],
        names: Sequence[str] | None = None,
        codes: Mapping[str, np.ndarray] | None = None,
    ) -> pd.DataFrame:
        """`estimate`, with each formula, its conditions, its neighbours, and a `note` if none is near."""
        blends = Blends.of(compositions)
        points = self.points(Points(blends, codes or {}))
        table = self.estimate(points, names)
        for name in dict.fromkeys([*self.conditions, *(codes or ())]):
            table[name] = pd.Series(points.code(name)).map(
                self.system.schema[name].decoded, na_action="ignore"
            )
        table.insert(0, "formula", [self.system.format(composition) for composition in compositions])
        nearest = list(self._nearest(blends))
        return table.join(pd.DataFrame(nearest, columns=["nearest", "nearest_distance", "note"]))

    def predict_written(
        self, texts: Sequence[str], moulds_mm: Sequence[float] = (), also: Sequence[str] = ()
    ) -> pd.DataFrame:
        """`predict`, with each `formula` as written, what it was `read_as`, and `published` neighbours.

        With some moulds, `chances` has pairs of each and its chance. `also` are goals beyond those reported.
        """
        compositions, published = self.system.parse_all(texts), self.literature
        table = self.predict(compositions, [*dict.fromkeys(["p_glass", *self.system.schema.reported, *also])])
        table = table.assign(formula=texts, read_as=table["formula"])
        if self.system.cites:
            table["published"] = nearest_published(Blends.of(compositions), published, self.system.properties)
        if moulds_mm:
            table["chances"] = self.curves(Blends.of(compositions), moulds_mm)
        is_idle = not set(self._asked) <= set(self.conditions)
        unusual = [self.system.schema[name].unusual(value) for name, value in self._asked.items()]
        notes = (
            [*formula_doubts(self.system, text), *unusual, note, caution, self.terms * is_idle]
            for text, note, caution in zip(
                texts, table["note"], self.system.cautions(Blends.of(compositions)), strict=True
            )
        )
        return table.assign(note=[" ".join(filter(None, each)) for each in notes])

    def _usual(self, name: str) -> float:
        item = self.system.schema[name]
        known = (
            usual(each[name].to_numpy(float)) for each in (self.evidence, self.literature.own) if name in each
        )
        return next(filter(np.isfinite, [item.code(item.at), *known]), np.nan)

    def _scores(self, points: Points) -> list[np.ndarray]:
        """Of glass forming at the quickest cooling and as a rod, each under its own conditions only."""
        forming, schema = self.models[FORMING], self.system.schema
        if not forming.conditions:
            return [points.once(forming.scores)] * 2
        return [
            forming.scores(
                points.without([name for name in points.codes if schema.is_foreign(name, process)])
            )
            for process in (self.system.quickest, "cast")
        ]

    def _estimate(self, points: Points, names: Sequence[str]) -> pd.DataFrame:
        schema, columns = self.system.schema, dict[str, np.ndarray]()
        wanted = [name for name in names if name in schema.goals]
        if _SCREENS_MM.keys() & set(names):
            screens = [f"p_{name}" for name in screens_of(self.system)]
            chances = self.pass_chances(points, np.array([_SCREENS_MM[name] for name in screens]))
            columns |= dict(zip(screens, chances.T, strict=True))
        needed = {each for name in wanted for each in quantities_of(name, schema)} - {FORMING}
        rising = [name for name in schema.curve if name in self.models and needed & {*schema.curve}]
        estimates = {
            name: self.models[name].marginals(points) for name in {*needed, *rising} & self.models.keys()
        }
        if rising:
            estimates |= zip(rising, in_order([estimates[name] for name in rising]), strict=True)
        normal = _normal_draws((*QUANTITIES, *own_properties(schema)))
        medians = {name: torch.tensor(each.mean) for name, each in estimates.items()}

        def drawn(name: str, normals: Mapping[str, np.ndarray]) -> np.ndarray:
            each = {one: estimates[one] for one in quantities_of(name, schema)}
            draws = {
                k: torch.from_numpy(at.mean[:, None] + at.sd[:, None] * normals[k]) for k, at in each.items()
            }
            return self.value(name, draws, points.blends[np.arange(len(points))[:, None]]).numpy()

        for name in wanted:
            if name in schema.estimated:
                quantiles = [exact(name, schema, points.blends)]
            elif name in self.unknown:
                quantiles = list(np.full((3, len(points)), np.nan))
            elif name == "dmax_mm":
                quantiles = list(marginals.dmax_if_bulk_mm(self._scores(points)[1]))
            elif schema[name].is_measured and len(own := quantities_of(name, schema)) == 1:
                quantiles = list(drawn(name, {own[0]: ndtri([0.5, *_QUANTILES])}).T)
            else:
                quantiles = [self.value(name, medians, points.blends).numpy()]
                quantiles += list(np.quantile(drawn(name, normal), _QUANTILES, axis=1))
            columns |= dict(zip((name, *schema[name].interval), quantiles, strict=False))
        return pd.DataFrame(columns)

    def _nearest(self, blends: Blends) -> Iterator[tuple[str, float, str]]:
        # These are the formulas of `known`, which is slow to put together for a large literature.
        system, formulas = self.system, np.append(self._found["formula"], self.literature.found["formula"])
        far = f"No known {system.noun} is within {NEAR:g} {system.unit}, so this is an extrapolation."
        for distances, rows in nearest_rows(blends, self.known_blends, 12):
            least = float(distances[0].round(3)) if len(rows) else np.nan
            yield ", ".join(list(dict.fromkeys(formulas[rows]))[:3]), least, "" if least <= NEAR else far


def screens_of(system: MaterialSystem) -> list[str]:
    return ["glass", "bulk"] if "dmax_mm" in system.properties else ["glass"]


def models_of(
    system: MaterialSystem,
    literature: Literature | pd.DataFrame | None = None,
    evidence: pd.DataFrame = NO_EVIDENCE,
    design: Design | None = None,
    progress: Progress = silent,
    only: Sequence[str] | None = None,
    rulings: Sequence[tuple[str, str, bool]] = (),
) -> Surrogate:
    """The models of a literature table, by default the bundled one, given a lab's evidence.

    A study's fit of `only` some quantities is kept in memory alone, so that it pushes out no campaign's.
    Each of the `rulings` is a person's word on whether a formula is a "glass", or "bulk".
    """
    if isinstance(literature, pd.DataFrame):
        literature = Literature(None, literature.reset_index(drop=True))
    published, chosen = literature or Literature(len(system.editions) - 1), design or DESIGNS[system.name]

    def learn() -> Surrogate:
        fitted = literature_model(published, system, chosen, evidence, only, progress)
        if len(evidence):
            progress(f"Learning from this lab's {evidence['sample'].nunique():,} samples")
        if rulings:
            fitted = fitted.ruled([(system.blends([text]), name, answer) for text, name, answer in rulings])
        return Surrogate(system, fitted, evidence)

    return cached(
        "models", learn, system.name, system.schema.key, chosen, only, *published.key, evidence, rulings
    )


@cache
def _normal_draws(quantities: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Fixed draws for each quantity: exactly the normal's quantiles, in a Sobol order."""
    count = 1024
    ranks = (
        torch.quasirandom.SobolEngine(len(quantities), scramble=True, seed=0)
        .draw(count)
        .argsort(0)
        .argsort(0)
    )
    return dict(zip(quantities, ndtri((ranks.numpy() + 0.5) / count).T, strict=True))
