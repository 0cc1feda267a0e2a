"""The pre-screen as the literature has it: the chance of a glass, and of a bulk glass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from glasschem.blends import Blends
from surrogates.features.points import Points
from surrogates.literature import unpublished

_LEVELS = ("glass", "bulk")
# At this distance from the nearest known glass, in percent, nearness gives even odds.
_EVEN_ODDS_DISTANCE = 10
_CALIBRATION_FOLDS = 4
# The weight of a failure that is only implied: an alloy published as a ribbon may never have been cast,
# and one published as a crystalline casting may never have been spun.
_WEAK = 1 / 3
# Far from any known glass no chance is surer than this; it is halfway there at this distance, in percent.
_SUREST_AFAR, _FAR_DISTANCE = 0.72, 15
# The trees' weights for a crystal, a ribbon and a bulk glass. Ribbons are many, and were seldom cast.
_GRADE_WEIGHTS = np.array([2.0, 1, 4])


class Screen(Protocol):
    @property
    def name(self) -> str:
        """What the screen goes by, in words for the user."""

    @property
    def calibrated(self) -> bool:
        """Whether its chances were measured, and are no mere rule of thumb."""

    def chances(self, points: Points) -> np.ndarray:
        """(n, 2): of a glass, and of a bulk glass."""


@dataclass(frozen=True, eq=False)
class AlloyScreen:
    """Extra trees that sort alloys into crystal, ribbon and bulk, held down by what physics forbids.

    Each level has Platt's calibration, fitted on element sets that the trees had not seen; or, where the
    literature has too few failures or successes for that, goes by nearness.
    """

    sets: tuple[str, ...]
    trees: ExtraTreesClassifier | None
    calibrations: dict[str, LogisticRegression]
    glasses: dict[str, Blends]

    @property
    def calibrated(self) -> bool:
        return bool(self.calibrations)

    @property
    def name(self) -> str:
        if self.calibrated:
            return "a classifier trained on published glasses and failures"
        return nearness_name(self.glasses["glass"])

    def chances(self, points: Points) -> np.ndarray:
        votes = _log_odds(self.trees, points.features(*self.sets)) if self.trees else np.zeros(0)
        chances = np.column_stack(
            [
                self.calibrations[level].predict_proba(votes[:, [column]])[:, 1]
                if level in self.calibrations
                else nearness(points.blends.nearest(self.glasses[level]), self.glasses[level])
                for column, level in enumerate(_LEVELS)
            ]
        )
        return (
            np.minimum(chances, surest(points.blends.nearest(self.glasses["glass"])))
            * points.alloys.plausibility[:, None]
        )


def surest(distance: np.ndarray) -> np.ndarray:
    """A column of the highest chance that each may be given, for its distance from the known glasses."""
    distance = distance.clip(max=100)[:, None]
    return 1 - (1 - _SUREST_AFAR) * distance**2 / (distance**2 + _FAR_DISTANCE**2)


def nearness(distance: np.ndarray, glasses: Blends) -> np.ndarray:
    """A chance for a literature with no failures in it. It is a rule of thumb, and not calibrated."""
    if not len(glasses):
        return np.full(len(distance), 0.5)
    return 0.02 + 0.93 / (1 + (distance / _EVEN_ODDS_DISTANCE) ** 3)


def nearness_name(glasses: Blends) -> str:
    if not len(glasses):
        return "even odds, as there is no literature to go by"
    return "nearness to known glasses, which is a rule of thumb and not a measured chance"


def element_sets(blends: Blends) -> np.ndarray:
    """A number for each row, shared by the rows that have the same components."""
    return np.unique(np.packbits(blends.fractions > 0, axis=1), axis=0, return_inverse=True)[1].ravel()


def fit_screen(points: Points, found: pd.DataFrame, sets: Sequence[str]) -> Screen:
    """From the literature's `findings`."""
    rows = np.flatnonzero(found[list(_LEVELS)].notna().any(axis=1))
    points, found = points[rows], found.iloc[rows]
    glass, bulk, groups = found["glass"], found["bulk"], element_sets(points.blends)
    labels = {level: (found[level] == 1).to_numpy() for level in _LEVELS}
    weights = {
        "glass": np.where(glass.isna(), _WEAK, 1),
        "bulk": np.where((bulk == 0) & (glass == 1) & found["dmax_mm"].isna(), _WEAK, 1) * bulk.notna(),
    }
    glasses = {level: points.blends[labels[level]] for level in _LEVELS}
    learnable = [
        level
        for level in _LEVELS
        if min(len(set(groups[found[level] == label])) for label in (0, 1)) >= 2 * _CALIBRATION_FOLDS
    ]
    if not learnable:
        return AlloyScreen(tuple(sets), None, {}, glasses)
    grades = np.sum(list(labels.values()), axis=0)
    presumed = Points(unpublished.presumed_crystals(points.blends, glasses["glass"]))
    features, more = points.features(*sets).astype(np.float32), (0, len(presumed))

    def forest(count: int, rows: np.ndarray | slice) -> ExtraTreesClassifier:
        return ExtraTreesClassifier(count, max_features=0.08, n_jobs=-1, random_state=0).fit(
            np.vstack([features[rows], presumed.features(*sets)], dtype=np.float32),
            np.pad(grades[rows], more),
            np.pad(_GRADE_WEIGHTS[grades[rows]], more, constant_values=unpublished.WEIGHT),
        )

    unseen = np.zeros((len(points), len(_LEVELS)))
    for train, test in GroupKFold(_CALIBRATION_FOLDS).split(features, groups=groups):
        unseen[test] = _log_odds(forest(24, train), features[test])
    calibrations = {
        level: LogisticRegression().fit(unseen[:, [_LEVELS.index(level)]], labels[level], weights[level])
        for level in learnable
    }
    return AlloyScreen(tuple(sets), forest(160, slice(None)), calibrations, glasses)


def _log_odds(trees: ExtraTreesClassifier, features: np.ndarray) -> np.ndarray:
    """(n, levels): the trees' vote for reaching each level."""
    # `predict_proba` checks its input again for every tree: most of its time, in a small step.
    inputs = np.ascontiguousarray(features, np.float32)
    votes = np.mean([each.tree_.predict(inputs) for each in trees.estimators_], axis=0)
    return logit(0.01 + 0.98 * votes @ (trees.classes_[:, None] > np.arange(len(_LEVELS))))
