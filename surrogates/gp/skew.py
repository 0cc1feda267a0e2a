"""The skew that bounds give a GP's marginals, which expectation propagation leaves out.

A Gaussian with the right mean and variance has too thin a tail on the open side, so under it a pass could
lower the chance of a much wider rod. The factorised correction puts each bound back in the place of its
pseudo-observation (Cseke and Heskes, JMLR 12, 417, 2011). It is exact for one bound.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, softmax

from surrogates.gp.pseudo import PseudoObservations
from surrogates.marginals import interpolate

# Each marginal is corrected for this many bounds: those that tell most about it.
_BOUNDS = 4
# In standard deviations of the Gaussian marginal.
_EDGES = np.sinh(np.linspace(-3, 3, 61))
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2
_LOG_MASSES = np.log(ndtr(_EDGES[1:31]) - ndtr(_EDGES[:30]))[[*range(30), *range(29, -1, -1)]]


@dataclass(frozen=True, eq=False)
class Skew:
    """Bounds, `low <= f + noise <= high`, and the pseudo-observations, whose last stand in for them."""

    low: np.ndarray
    high: np.ndarray
    noise: np.ndarray
    pseudo: PseudoObservations

    def corrected(self, scores: np.ndarray, sd: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The true normal scores of points whose Gaussian marginals give them (n, k) `scores`.

        `weights` (n, bounds) are those of the pseudo-observations in the marginals' means.
        """
        count = min(_BOUNDS, len(self.low))
        which = np.argpartition(weights**2 * self.pseudo.variances, -count)[:, -count:, None]
        weights = np.take_along_axis(weights[..., None], which, 1) / sd[:, None, None]
        errors, variances = self.pseudo.errors[which], self.pseudo.variances[which]
        # The marginal without one observation, and what that one would then be expected to measure.
        shared = weights * variances
        apart, variance = _MIDDLES + weights * errors, 1 + shared * weights
        centre = self.pseudo.values[-len(self.low) :][which] - errors + shared / variance * apart
        left = variances - self.pseudo.noise[-len(self.low) :][which] - shared**2 / variance
        spread = np.sqrt(left.clip(0) + self.noise[which])
        low, high = ((side[which] - centre) / spread for side in (self.low, self.high))
        # Of a range, the nearer end counts.
        ratios = log_ndtr(np.minimum(-low, high)) + (_MIDDLES**2 - apart**2 / variance) / 2
        masses = softmax(_LOG_MASSES + ratios.sum(1), axis=1).clip(1e-300)
        below, above = masses.cumsum(1)[:, :-1], masses[:, ::-1].cumsum(1)[:, -2::-1]
        true = np.sign(above - below) * ndtri(np.minimum(below, above))
        ends = true[:, [0, -1]] + [-100, 100]
        true = np.column_stack([ends[:, 0], true, ends[:, 1]])
        return interpolate(
            scores, np.concatenate([[_EDGES[1] - 100], _EDGES[1:-1], [_EDGES[-2] + 100]]), true
        )
