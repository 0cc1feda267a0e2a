"""Glass forming on one scale: ln Dmax in mm, carried on down through ribbons to what is never a glass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit, ndtr, ndtri

from glasschem.blends import Blends
from surrogates import policy
from surrogates.features.points import Points
from surrogates.marginals import BULK, KNOTS
from surrogates.priors.base import Moments, Prior
from surrogates.priors.screen import Screen

# The scale of the logistic distribution that has a standard normal's 90% interval.
_LOGISTIC = ndtri(0.95) / logit(0.95)
# No chance is quite 0 or 1, so that its normal score is finite.
_LEAST = 1e-5


@dataclass(frozen=True, eq=False)
class FormingPrior(Prior):
    """The screen gives each distribution at a ribbon and at 1 mm, and the model of Dmax its tail."""

    dmax: Prior
    screen: Screen
    # A person's word on a composition: whether it is a "glass", or "bulk".
    rulings: Sequence[tuple[Blends, str, bool]] = ()

    @property
    def rough(self) -> Prior:
        return replace(self, screen=self.screen.rough)

    def at(self, points: Points) -> Moments:
        dmax, (glass, bulk) = self.dmax.at(points), self._chances(points)
        centre, variance = dmax.mean, dmax.variance + dmax.local_sd**2
        # A logistic, cut off at 1 mm. Its median is `centre`, unless that is near 1 mm or below.
        width = _LOGISTIC * np.sqrt(variance + self.dmax.noise + policy.BETWEEN_LABS**2 + self.noise)[:, None]
        odds = 1 + np.logaddexp(0, np.exp(centre[:, None] / width) - 2)
        wider = odds / (odds + np.expm1(KNOTS[BULK:] / width))
        ribbon, rods = -ndtri(glass), -ndtri(bulk * wider)
        between = ribbon + (rods[:, :1] - ribbon) * (1 - KNOTS[1:BULK] / KNOTS[1])
        scores = np.hstack([ribbon + (KNOTS[0] - KNOTS[1]) / policy.BELOW_RIBBON, between, rods])
        # The promise that trust applies to: the mean, with what is no glass counted as a ribbon.
        mean = KNOTS[1] + np.trapezoid(ndtr(-scores[:, 1:]), KNOTS[1:])
        local_sd = policy.LOCAL_ERROR * np.sqrt(variance)
        return Moments(mean, dmax.variance, dmax.factors, local_sd, scores)

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.dmax.covariance(left, right)

    def _chances(self, points: Points) -> np.ndarray:
        """(2, n, 1)"""
        chances = points.once(self.screen.chances).copy()
        for blend, name, answer in self.rulings:
            weight = np.exp(-((points.blends.distances(blend) / policy.RULING_REACH) ** 2))
            # What is no glass is not bulk, and what is bulk is a glass.
            affected = np.array([name == "glass" or answer, name == "bulk" or not answer])
            chances += affected * weight * (1 - policy.RULED_OUT) * (answer - chances)
        return np.minimum.accumulate(chances, 1).clip([2 * _LEAST, _LEAST], 1 - _LEAST).T[..., None]


def forming_prior(dmax: Prior, screen: Screen, has_rods: bool) -> FormingPrior:
    trust_sd = dmax.discrepancy.trust_sd if screen.calibrated else policy.RULE_OF_THUMB_TRUST_SD
    # Where no rods are cast, even odds of a glass promise just more than the quickest cooling.
    discrepancy = replace(
        dmax.discrepancy, trust_sd=trust_sd, pivot=dmax.discrepancy.pivot if has_rods else KNOTS[2]
    )
    return FormingPrior(dmax, screen, noise=policy.BETWEEN_CASTS**2, discrepancy=discrepancy)
