"""The screen: the literature's chance of a glass, and of a bulk glass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, softmax

from glasschem.blends import Blends
from glasschem.elements import ALLOY_ELEMENTS
from surrogates import policy
from surrogates.features.points import Points, element_sets
from surrogates.priors.classifiers import fit_network, fit_trees, network_outputs, tree_votes
from surrogates.priors.kernels import scaling_of, standardised
from surrogates.shipped import Arrays, shipped_or
from surrogates.thermodynamics.phases import crystals

_LEVELS = ("glass", "bulk")
_FOLDS, _TREES, _WIDTHS = 5, 40, (128, 64)
# (grades, levels): a crystal reaches neither level, a ribbon the first, and a bulk glass both.
_REACHING = np.tri(len(_LEVELS) + 1, len(_LEVELS), -1)


class Screen(Protocol):
    @property
    def name(self) -> str:
        """What the screen goes by, in words for the user."""

    @property
    def calibrated(self) -> bool:
        """Whether its chances were measured, and are no mere rule of thumb."""

    @property
    def rough(self) -> "Screen":
        """As `Prior.rough`."""
        return self

    def chances(self, points: Points) -> np.ndarray:
        """(n, 2): of a glass, and of a bulk glass."""


def _member(features: np.ndarray, grades: np.ndarray, weights: np.ndarray, seed: int) -> Arrays:
    """Extra trees, which interpolate best, and a network, which carries trends into a new family."""
    leaves = {"criterion": "entropy", "max_features": 0.06, "min_samples_leaf": policy.LEAF_ROWS}
    trees = fit_trees(features, grades, weights, _REACHING, n_estimators=_TREES, **leaves, random_state=seed)
    scaling, seen = scaling_of(features), np.unique(grades)
    steps = {"batch_size": max(len(grades) // 32, 1), "learning_rate_init": 0.002, "random_state": seed}
    *hidden, last = fit_network(
        standardised(scaling, features),
        grades,
        weights.astype(np.float32),
        hidden_layer_sizes=_WIDTHS,
        alpha=0.3,
        **steps,
    )
    # An output for every grade, so that the members have one shape.
    every = np.zeros((*last.shape[:2], len(_REACHING)), np.float32)
    every[:, -1, np.setdiff1d(range(len(_REACHING)), seen)], every[..., seen[-last.shape[2] :]] = -50, last
    layers = {f"layer_{depth}": each for depth, each in enumerate([*hidden, every])}
    return trees | layers | {"scaling": scaling[None]}


def _log_odds(members: Arrays, features: np.ndarray) -> np.ndarray:
    """(n, levels): the members' mean."""
    x = standardised(members["scaling"].swapaxes(0, 1)[:, :, None], features)
    outputs = network_outputs([members[f"layer_{depth}"] for depth in range(len(_WIDTHS) + 1)], x)
    forests = tree_votes(members, features).reshape(len(x), _TREES, len(features), -1).mean(1)
    trees, networks = logit(0.01 + 0.98 * np.array([forests, softmax(outputs, 2) @ _REACHING])).mean(1)
    return trees + policy.NETWORK_SHARE * (networks - trees)


@dataclass(frozen=True, eq=False)
class AlloyScreen(Screen):
    """Classifiers of crystal, ribbon and bulk, calibrated on the element sets that each lacked.

    The second level is the chance that a glass is bulk. A level with too few reports goes by nearness.
    """

    sets: tuple[str, ...]
    # Those of each `_member`, end to end; and for each level that is calibrated, the weights of its `_terms`.
    arrays: Arrays
    glasses: dict[str, Blends]

    @property
    def calibrated(self) -> bool:
        return bool(self.arrays)

    @property
    def name(self) -> str:
        if self.calibrated:
            return "a classifier trained on published glasses and failures"
        if not len(self.glasses["glass"]):
            return "even odds, as there is no literature to go by"
        return "nearness to known glasses, which is a rule of thumb and not a measured chance"

    def chances(self, points: Points) -> np.ndarray:
        votes = _log_odds(self.arrays, points.features(*self.sets)) if self.arrays else np.zeros((0, 2))
        chances = []
        for vote, (level, known) in zip(votes.T, self.glasses.items(), strict=True):
            distance, weights = points.nearest(known), self.arrays.get(level)
            chances.append(
                nearness(distance, known) if weights is None else expit(_terms(vote, distance) @ weights)
            )
        return np.cumprod(chances, 0).T


def _terms(vote: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """The calibration learns what a vote means, and how rare glasses are, far from the known ones."""
    far = 1 - np.exp(-((distance / policy.PRESUMED_BEYOND) ** 2))
    return np.column_stack([vote, far * vote, far, np.ones(len(vote))])


def nearness(distance: np.ndarray, glasses: Blends) -> np.ndarray:
    """A chance for a literature with no failures in it. It is a rule of thumb, and not calibrated."""
    if not len(glasses):
        return np.full(len(distance), 0.5)
    return 0.02 + 0.93 / (1 + (distance / policy.EVEN_ODDS_DISTANCE) ** 3)


def fit_screen(points: Points, found: pd.DataFrame, every_glass: Blends, sets: Sequence[str]) -> Screen:
    """From the literature's `findings`, in which a class that is missing is silence."""
    classed = np.flatnonzero(found[list(_LEVELS)].notna().any(axis=1))
    points, found = points[classed], found.iloc[classed].reset_index(drop=True)
    grades, groups = (found[list(_LEVELS)] == 1).sum(axis=1).to_numpy(), element_sets(points.blends)
    glasses = dict(zip(_LEVELS, (every_glass, points.blends[grades > 1]), strict=True))
    sides = [(grades == place, grades > place) for place in range(len(_LEVELS))]
    learnable = [
        at for at, both in enumerate(sides) if min(len(set(groups[one])) for one in both) >= 2 * _FOLDS
    ]
    if not learnable:
        return AlloyScreen((), {}, glasses)
    # Trees and networks would know a system by its fractions, and learn less that holds in another.
    sets = tuple(name for name in sets if name != "fractions")
    rows = found[["formula", *_LEVELS, "dmax_at_least_mm"]]
    arrays = shipped_or(lambda: _learn(points, rows, grades, sets, learnable), "screen", rows, sets)
    return AlloyScreen(sets, arrays, glasses)


def _learn(
    points: Points, found: pd.DataFrame, grades: np.ndarray, sets: Sequence[str], learnable: Sequence[int]
) -> Arrays:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold

    presumed = Points(_presumed_crystals(points.blends, points.blends[grades > 0]))
    # A row for each label, with its weight at each level. A glass with no rod of its own has two labels.
    labels = (
        found[list(_LEVELS)].notna().astype(float).clip(policy.SILENCE).assign(grade=grades, reported=True)
    )
    near_rod = _bulk_by_rods(points.blends, found) * ((grades == 1) & found["bulk"].isna())
    labels[list(_LEVELS)] = labels[list(_LEVELS)].mul(1 - near_rod, axis=0)
    inferred = labels.assign(glass=near_rod, bulk=near_rod, grade=2, reported=False)[near_rod > 0.01]
    unreported = {"glass": policy.PRESUMED_WEIGHT, "bulk": 0, "grade": 0, "reported": False}
    labels = pd.concat([labels, inferred, pd.DataFrame(unreported, len(found) + np.arange(len(presumed)))])
    features = np.vstack([each.features(*sets) for each in (points, presumed) if len(each)], dtype=np.float32)
    features, blends = features[labels.index], points.blends.join(presumed.blends)[labels.index.to_numpy()]
    grades, weights, reported = (labels[each].to_numpy() for each in ("grade", list(_LEVELS), "reported"))

    members, votes, distances = [], *np.zeros((2, len(blends), len(_LEVELS)))
    for seed, (train, test) in enumerate(GroupKFold(_FOLDS).split(features, groups=element_sets(blends))):
        members.append(_member(features[train], grades[train], weights[train, 0], seed))
        votes[test] = _log_odds(members[-1], features[test])
        for at in learnable:
            distances[test, at] = blends[test].nearest(blends[train[(reported & (grades > at))[train]]])
    arrays = {name: np.concatenate([each[name] for each in members]) for name in members[0]}
    for at in learnable:
        terms, rows = _terms(votes[:, at], distances[:, at])[:, :-1], grades >= at
        line = LogisticRegression().fit(terms[rows], grades[rows] > at, weights[rows, at])
        arrays[_LEVELS[at]] = np.append(line.coef_, line.intercept_)
    return arrays


def _bulk_by_rods(blends: Blends, found: pd.DataFrame) -> np.ndarray:
    """The chance that each is bulk, going by the rods that were cast near it."""
    rods = np.flatnonzero(found["bulk"] == 1)
    if not len(rods):
        return np.zeros(len(found))
    distances, nearest = blends.neighbours(blends[rods], min(len(rods), 8))
    ln_dmax = np.log(found["dmax_at_least_mm"].to_numpy()[rods])[nearest] - distances / policy.ROD_REACH
    return ndtr(ln_dmax.max(1) / (2 * policy.BETWEEN_LABS))


def _presumed_crystals(published: Blends, glasses: Blends) -> Blends:
    """The failures that nobody publishes: random alloys and binary compounds of the literature's elements."""
    rng, elements = np.random.default_rng(0), published.present
    shape = (round(policy.PRESUMED_RANDOM * len(published)), len(elements))
    present = rng.random(shape).argsort(1) < rng.choice([2, 2, 3, 3, 4, 5], (shape[0], 1))
    compounds = Blends(ALLOY_ELEMENTS, crystals().fractions).over(elements)
    compounds = rng.permutation(compounds[np.isclose(compounds.sum(1), 1) & ((compounds > 0).sum(1) == 2)])
    amounts = np.vstack(
        [
            present * rng.exponential(size=shape),
            compounds[: round(policy.PRESUMED_COMPOUNDS * len(published))],
        ]
    )
    alloys = Blends(elements, amounts / amounts.sum(1, keepdims=True))
    return alloys[alloys.nearest(glasses) > policy.PRESUMED_BEYOND]
