"""The pre-screen as the literature has it: the chance of a glass, and of a bulk glass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import logit, ndtri
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from glasschem.blends import Blends
from surrogates.forests import forest_mean
from surrogates.gp import Belief
from surrogates.prior import Points

# At this distance from the nearest known glass, in percent, nearness gives even odds.
_EVEN_ODDS_DISTANCE = 10
_CALIBRATION_FOLDS = 4
# A screen that is not calibrated may be too gloomy everywhere at once, by this much on the probit scale.
_RULE_DOUBT = 2.0


class Screen(Protocol):
    @property
    def name(self) -> str:
        """What the screen goes by, in words for the user."""

    def probability(self, points: Points) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class TreeScreen:
    """Extra trees, with Platt's calibration fitted on element sets that the trees had not seen."""

    sets: tuple[str, ...]
    trees: ExtraTreesClassifier
    calibration: LogisticRegression
    name: str = "a classifier trained on published glasses and failures"

    def probability(self, points: Points) -> np.ndarray:
        return self.calibration.predict_proba(_log_odds(self.trees, points.features(*self.sets)))[:, 1]


@dataclass(frozen=True, eq=False)
class NearnessScreen:
    """For a literature with no failures in it. It is a rule of thumb, and not calibrated."""

    glasses: Blends
    name: str = "nearness to known glasses, which is a rule of thumb and not a measured chance"

    def probability(self, points: Points) -> np.ndarray:
        distance = points.blends.distances(self.glasses).min(1)
        return 0.02 + 0.93 / (1 + (distance / _EVEN_ODDS_DISTANCE) ** 3)


@dataclass(frozen=True)
class OpenScreen:
    name: str = "even odds everywhere, as there is no literature to go by"

    def probability(self, points: Points) -> np.ndarray:
        return np.full(len(points), 0.5)


@dataclass(frozen=True, eq=False)
class ScreenPrior:
    """A screen as the probit of its probability, for the lab's results to correct."""

    screen: Screen
    # The campaign's own variance and this noise add up to 1, so with no results the probability is unchanged.
    noise: float = 0.05

    def at(self, points: Points) -> Belief:
        # No glass is surer than 99%, so that the lab's own failures can always overrule the literature.
        chance = np.clip(self.screen.probability(points), 0.001, 0.99)
        doubt = (1 - chance) * (0 if isinstance(self.screen, TreeScreen) else _RULE_DOUBT)
        return Belief(ndtri(chance) * np.hypot(1, doubt), doubt**2, doubt, np.zeros((len(points), 0)))

    def covariance(self, left: Belief, right: Belief) -> np.ndarray:
        return np.outer(left.inputs, right.inputs)


def element_sets(blends: Blends) -> np.ndarray:
    """A number for each row, shared by the rows that have the same components."""
    return np.unique(blends.fractions > 0, axis=0, return_inverse=True)[1].ravel()


def nearness_screen(glasses: Blends) -> Screen:
    return NearnessScreen(glasses) if len(glasses) else OpenScreen()


def fit_screen(points: Points, labels: np.ndarray, weights: np.ndarray, sets: Sequence[str]) -> Screen:
    """A calibrated classifier of 0 or 1 `labels`; or nearness, where either class is too scarce for one."""
    groups = element_sets(points.blends)
    if min(len(set(groups[labels == label])) for label in (0, 1)) < 2 * _CALIBRATION_FOLDS:
        return nearness_screen(points.blends[labels == 1])
    features, unseen = points.features(*sets), np.zeros((len(points), 1))

    def forest(count: int, rows: np.ndarray | slice) -> ExtraTreesClassifier:
        trees = ExtraTreesClassifier(count, max_features=0.08, min_samples_leaf=2, random_state=0)
        return trees.fit(features[rows], labels[rows], weights[rows])

    for train, test in GroupKFold(_CALIBRATION_FOLDS).split(features, groups=groups):
        unseen[test] = _log_odds(forest(40, train), features[test])
    calibration = LogisticRegression().fit(unseen, labels, weights)
    return TreeScreen(tuple(sets), forest(400, slice(None)), calibration)


def _log_odds(trees: ExtraTreesClassifier, features: np.ndarray) -> np.ndarray:
    return logit(0.01 + 0.98 * forest_mean(trees, features) @ trees.classes_)[:, None]
