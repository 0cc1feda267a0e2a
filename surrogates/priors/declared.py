"""The prior of a declared property: its first guess, if it has one, and a GP on what that leaves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from glasschem.blends import Blends
from glasschem.derived import calculate
from glasschem.expressions import parse_expression
from glasschem.rules import RULES
from glasschem.schema.items import is_component
from glasschem.schema.schema import Schema
from glasschem.schema.units import conversions, unit_name
from glasschem.systems import MaterialSystem
from surrogates import policy
from surrogates.features.alloys import DEFAULT_FEATURES
from surrogates.features.oxides import OXIDE_SETS
from surrogates.features.points import Points
from surrogates.priors.base import Discrepancy, Moments, Prior
from surrogates.priors.gp_prior import fit_gp_prior, flat_prior, middles
from surrogates.quantities import Quantity, quantities_of, value_of

_FEATURES = {"alloy": (*DEFAULT_FEATURES, "stiffness"), "oxide": tuple(OXIDE_SETS)}
# With the components that a guess names, their mixtures stand for any glass.
_PLAIN = {"alloy": ("Fe", "Co", "Ni"), "oxide": ("SiO2", "Na2O", "CaO")}


@dataclass(frozen=True, eq=False)
class Guess:
    """A property's rule or expression. `priors` are the literature's, of the quantities that it names."""

    column: str
    schema: Schema
    priors: Mapping[str, Prior]
    # Compositions that show how large it is.
    probes: Blends

    @classmethod
    def of(cls, column: str, system: MaterialSystem, priors: Mapping[str, Prior]) -> "Guess | None":
        """Nothing, if it has none, or if it names what cannot be predicted."""
        schema, text = system.schema, system.schema[column].guess
        names = parse_expression(text).names if text and text not in RULES else ()
        needed = {
            each
            for name in names
            if not is_component(name)
            for each in quantities_of(schema.column_of(name), schema)
        }
        if not text or not needed <= priors.keys():
            return None
        components = tuple(dict.fromkeys([*filter(is_component, names), *_PLAIN[system.name]]))
        # Mixtures of them all, and then with each left out.
        amounts = np.random.default_rng(0).random((50 + len(components), len(components)))
        amounts *= 1 - np.eye(*amounts.shape)
        probes = Blends(components, amounts / amounts.sum(1, keepdims=True))
        return cls(column, schema, {name: priors[name] for name in needed}, probes)

    def __call__(self, points: Points, logged: bool) -> np.ndarray:
        """On the scale of its model. Where it has no value, it is taken to be as usual."""
        values = np.nan_to_num(self._values(points), nan=np.median(self._probed))
        return np.log(values.clip(self._size / 1000)) if logged else values

    @property
    def is_rule(self) -> bool:
        return self.schema[self.column].guess in RULES

    @property
    def is_positive(self) -> bool:
        return (
            RULES[self.schema[self.column].guess].logged if self.is_rule else bool((self._probed > 0).all())
        )

    def sd(self, logged: bool) -> float:
        """Of its error, on the scale of its model."""
        if not self.is_rule:
            return policy.GUESS_SD * (1 if logged else self._size)
        rule = RULES[self.schema[self.column].guess]
        share = rule.sd if rule.logged else rule.sd * self._per_unit / self._size
        return share * (1 if logged else self._size)

    @property
    def _per_unit(self) -> float:
        item = self.schema[self.column]
        return conversions(item.unit)[unit_name(RULES[item.guess].unit)][0]

    @cached_property
    def _probed(self) -> np.ndarray:
        values = self._values(Points(self.probes))
        return values[np.isfinite(values)] if np.isfinite(values).any() else np.ones(1)

    @property
    def _size(self) -> float:
        return _root_mean_square(self._probed) or 1

    def _values(self, points: Points) -> np.ndarray:
        schema, text = self.schema, self.schema[self.column].guess
        if self.is_rule:
            return self._per_unit * RULES[text](points.blends)
        means = {name: torch.from_numpy(points.once(prior.at).mean) for name, prior in self.priors.items()}
        logged = [name for name, prior in self.priors.items() if prior.logged]
        return calculate(
            text, schema, points.blends, lambda name: value_of(name, means, points.blends, schema, logged)
        )


@dataclass(frozen=True, eq=False)
class GuessedPrior(Prior):
    guess: Guess
    slope: float
    rest: Prior

    def at(self, points: Points) -> Moments:
        rest = self.rest.at(points)
        return replace(rest, mean=rest.mean + self.slope * self.guess(points, self.logged))

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.rest.covariance(left, right)


def quantity_of(column: str, evidence: pd.DataFrame, schema: Schema, guess: Guess | None) -> Quantity:
    """Unless its scale is stated, it is in logarithms where every value, and its guess, is above zero."""
    seen, scale = evidence[evidence["property"] == column], schema[column].scale
    is_positive = not ((seen["high"] <= 0) | (seen["low"] < 0)).any()
    return Quantity(
        column, is_positive and scale != "linear" and (scale == "log" or not guess or guess.is_positive)
    )


def declared_prior(
    quantity: Quantity, rows: pd.DataFrame, system: MaterialSystem, guess: Guess | None, published: bool
) -> Prior:
    """From a guess, from rows of the evidence, or from both. `published` is as for `fit_gp_prior`."""
    seen, logged, features = quantity.bounds(rows), quantity.logged, _FEATURES[system.name]
    if not guess:
        return fit_gp_prior(seen, quantity, features, system, published)
    if seen.empty:
        level, local, noise = guess.sd(logged) * np.sqrt(policy.GUESS_SHARES)
        alone = replace(quantity, usual=(0, level, local, noise), discrepancy=Discrepancy(0, 0, 0, 0, 0, 0))
        rest, slope = flat_prior(alone), 1.0
    else:
        guessed, values = guess(Points.of(seen, system), logged), middles(seen)
        # An expression may be in any unit. On a log scale the level takes care of that.
        size = _root_mean_square(guessed)
        unit = _root_mean_square(values) / size if size and not (logged or guess.is_rule) else 1
        spread = guess.sd(logged) * unit or 1
        slope = _slope(guessed, values, unit, spread)
        rest = fit_gp_prior(
            seen, quantity, features, system, published, slope * guessed, policy.GUESS_CAUTION * spread
        )
    trust_sd = policy.GUESS_TRUST_SD * (not published and len(seen) > 0)
    pivot = float(np.mean(middles(seen))) if len(seen) else 0
    return GuessedPrior(
        *(guess, slope, rest),
        noise=rest.noise,
        discrepancy=replace(rest.discrepancy, trust_sd=trust_sd or rest.discrepancy.trust_sd, pivot=pivot),
        logged=logged,
        columns=rest.columns,
        published=rest.published,
    )


def _slope(guessed: np.ndarray, values: np.ndarray, expected: float, spread: float) -> float:
    """Of the values on the guess: as `expected`, until they show otherwise. So a bad guess is dropped."""
    x, y = guessed - guessed.mean(), values - values.mean()
    # The scatter about the line is what was foreseen, or less if the values vary less than that.
    scatter = np.average([spread**2, min(y.var(), spread**2)], weights=[1, len(y) - 1])
    weight = scatter / (policy.GUESS_TRUST_SD * (expected or 1)) ** 2
    return float((x @ y + weight * expected) / (x @ x + weight))


def _root_mean_square(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
