"""One quantity in one campaign: the literature's GP plus the campaign's own term, given its results."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from glasschem.blends import Blends
from surrogates.ep import Observations, Posterior, Sites, cavities, fit_sites
from surrogates.gp import Belief
from surrogates.prior import Points, Prior

# A value this many standard deviations from what is expected is flagged.
WILD_SD = 4.0
# Another result within this distance, in percent, can bear a wild value out.
_SUPPORT_DISTANCE = 10
_REFIT_ROWS = 400
_OWN_LENGTH = 0.02


@dataclass(frozen=True)
class CampaignTerm:
    """How a lab differs from the literature: by an offset, and by a Matérn-5/2 function of the fractions."""

    offset_sd: float
    local_sd: float
    length: float
    # A part that only the very nearest compositions share, so that a sharp boundary can be learnt.
    own_sd: float = 0

    def covariance(self, apart: np.ndarray) -> np.ndarray:
        reach = np.sqrt(5) / self.length * apart
        local = self.local_sd**2 * (1 + reach + reach**2 / 3) * np.exp(-reach)
        own = self.own_sd**2 * np.exp(-apart / _OWN_LENGTH) if self.own_sd else 0
        return self.offset_sd**2 + local + own


@dataclass(frozen=True, eq=False)
class Estimate:
    """The posterior of a latent quantity at n compositions, without measurement noise."""

    mean: np.ndarray
    variance: np.ndarray
    blends: Blends
    prior: Belief
    explained: np.ndarray


class Latent:
    def __init__(self, prior: Prior, term: CampaignTerm) -> None:
        """Before any result of the lab's."""
        self.prior, self.term, self.noise = prior, term, prior.noise
        self._lab: tuple[Blends, Belief, Posterior] | None = None
        # Of the observations given: those far from what the literature expects, and those set aside for it.
        self.surprising = self.discounted = np.zeros(0, bool)

    def given(self, points: Points, seen: Observations, extra_noise: np.ndarray | float = 0) -> "Latent":
        """This prior, conditioned on the lab's observations, with the campaign's term refitted to them."""
        after = Latent(self.prior, self.term)
        if not len(points):
            return after
        belief, apart = self.prior.at(points), _apart(points.blends, points.blends)
        base = self.prior.covariance(belief, belief)
        covariance = base + self.term.covariance(apart)
        extra = np.broadcast_to(extra_noise, belief.mean.shape)
        after.surprising, after.discounted = _wild(
            belief.mean, covariance, seen, self.noise + extra, points.blends
        )
        extra = extra + np.where(after.discounted, 1e6 * self.noise, 0)

        values = np.flatnonzero(seen.exact & ~after.discounted)[-_REFIT_ROWS:]
        if len(values) > 1:
            block, residual = np.ix_(values, values), (seen.low - belief.mean)[values]
            after.term, after.noise = self._refit(base[block], apart[block], residual, extra[values])
            covariance = base + after.term.covariance(apart)
        sites = fit_sites(belief.mean, covariance, seen, after.noise + extra)
        after._lab = points.blends, belief, Posterior(covariance, sites)
        return after

    def at(self, points: Points) -> Estimate:
        belief = self.prior.at(points)
        mean, variance = belief.mean, belief.variance + self.term.covariance(np.zeros(1))
        explained = np.zeros((len(points), 0))
        if self._lab:
            blends, lab_belief, posterior = self._lab
            cross = self._prior_covariance(points.blends, belief, blends, lab_belief)
            explained = posterior.explained(cross)
            mean, variance = mean + cross @ posterior.weights, variance - (explained**2).sum(1)
        return Estimate(mean, np.maximum(variance, 1e-12), points.blends, belief, explained)

    def covariance(self, estimate: Estimate) -> np.ndarray:
        before = self._prior_covariance(estimate.blends, estimate.prior, estimate.blends, estimate.prior)
        return before - estimate.explained @ estimate.explained.T

    def _prior_covariance(self, left: Blends, of_left: Belief, right: Blends, of_right: Belief) -> np.ndarray:
        return self.prior.covariance(of_left, of_right) + self.term.covariance(_apart(left, right))

    def _refit(
        self, base: np.ndarray, apart: np.ndarray, residual: np.ndarray, extra: np.ndarray
    ) -> tuple[CampaignTerm, float]:
        """The likeliest term and noise on a grid of multiples, under priors that favour the defaults."""

        def rated(size: float, length: float, scatter: float) -> tuple[float, CampaignTerm, float]:
            term = replace(self.term, local_sd=self.term.local_sd * size, length=self.term.length * length)
            precision = 1 / (self.noise * scatter**2 + extra)
            posterior = Posterior(base + term.covariance(apart), Sites(precision, precision * residual))
            log_prior = -2 * (np.log([size, length, scatter]) ** 2).sum()
            of_sites = 0.5 * (np.log(precision).sum() - precision @ residual**2)
            return posterior.log_evidence + of_sites + log_prior, term, self.noise * scatter**2

        grid = product((0.5, 1, 2, 4, 8), (0.5, 1, 2), (0.6, 1, 1.5, 2.5))
        return max((rated(*multiples) for multiples in grid), key=lambda rating: rating[0])[1:]


def _apart(left: Blends, right: Blends) -> np.ndarray:
    components = sorted({*left.present, *right.present})
    return cdist(left.over(components), right.over(components))


def _wild(
    mean: np.ndarray, covariance: np.ndarray, seen: Observations, noise: np.ndarray, blends: Blends
) -> tuple[np.ndarray, np.ndarray]:
    """Which values are far from what is expected, and which of those no nearby result bears out.

    A value is judged against the literature, and against the lab's other values. Bounds are never set aside.
    """
    residual = np.where(seen.exact, seen.low - mean, 0)
    surprise = np.abs(residual) / np.sqrt(covariance.diagonal() + noise)
    if seen.exact.sum() > 2:
        precision = np.where(seen.exact & (surprise < WILD_SD), 1 / noise, 0)
        centre, variance = cavities(covariance, Sites(precision, precision * residual))
        against_lab = seen.exact * np.abs(residual - centre) / np.sqrt(variance + noise)
        surprise = np.where(precision > 0, against_lab, np.minimum(surprise, against_lab))
    surprising = surprise > WILD_SD
    rows = np.flatnonzero(surprising)
    near = (blends[rows].distances(blends) <= _SUPPORT_DISTANCE) & seen.exact
    agrees = near & (np.abs(residual - residual[rows, None]) < np.abs(residual[rows, None]) / 2)
    discounted = np.zeros(len(mean), bool)
    discounted[rows] = agrees.sum(1) < 2  # a row agrees with itself
    return surprising, discounted
