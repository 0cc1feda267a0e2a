"""Glass forming on one scale: ln Dmax in mm, carried on down through ribbons to what is never a glass.

The literature has diameters only for bulk glasses, and classes for the rest. This joins the two.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri

from glasschem.schema.items import BULK_MM, RIBBON_MM
from surrogates.features.points import Points
from surrogates.literature.prior import Belief, Prior
from surrogates.literature.screen import Screen

# No chance is surer than these, so that the lab's own results can always overrule the literature.
SUREST = (0.001, 0.99)
# Where an alloy that is not bulk lies on the scale: with even odds of a ribbon, and for each standard
# deviation that the odds are better.
_EVEN_RIBBON, _RIBBON_SD = np.log(0.1), 1.3
# Two labs find a Dmax that differs by about this share.
_BETWEEN_LABS = 0.33
# The ln Dmax of a usual bulk glass.
_USUAL = 1
# The Dmax model's error is split: this share of its variance follows its own features from one element set
# to another, and this multiple of its standard deviation is shared only by nearby compositions.
_SHARED, _LOCAL = 0.25, 1.15


@dataclass(frozen=True, eq=False)
class Curve:
    """The literature's own word on n compositions. Its ln Dmax holds if the alloy is bulk."""

    p_glass: np.ndarray
    p_bulk: np.ndarray
    ln_dmax: np.ndarray
    ln_dmax_sd: np.ndarray

    def chances(self, sizes_mm: np.ndarray) -> np.ndarray:
        """(n, sizes) chances of a glass at each size."""
        glass, bulk, centre, sd = (each[:, None] for each in vars(self).values())
        way_to_bulk = np.log(sizes_mm / RIBBON_MM) / np.log(BULK_MM / RIBBON_MM)
        reaching = [
            log_ndtr((centre - np.log(size)) / sd) for size in (np.maximum(sizes_mm, BULK_MM), BULK_MM)
        ]
        return (glass + (bulk - glass) * way_to_bulk.clip(0, 1)) * np.exp(reaching[0] - reaching[1])


@dataclass(frozen=True, eq=False)
class FormingPrior:
    dmax: Prior
    screen: Screen
    # One casting differs from the next by about this share.
    noise: float = 0.18**2

    def at(self, points: Points) -> Belief:
        """The mean is the Dmax if bulk, less the chance of not being so times the fall in that case."""
        glass, bulk = self.screen.chances(points).clip(*SUREST).T
        glass, dmax = np.maximum(glass, bulk), self.dmax.at(points)
        variance = dmax.variance + dmax.doubt**2
        otherwise = np.minimum(_EVEN_RIBBON + _RIBBON_SD * ndtri(glass), np.log(BULK_MM / 2))
        sd = np.sqrt(variance + self.dmax.noise + _BETWEEN_LABS**2)
        traits = np.column_stack([glass, bulk, dmax.mean, sd, dmax.traits])
        mean = dmax.mean - (1 - bulk) * (_USUAL - otherwise)
        return Belief(mean, _SHARED * dmax.variance, traits, _LOCAL * np.sqrt(variance))

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return _SHARED * self.dmax.covariance(left[:, 4:], right[:, 4:])

    @staticmethod
    def curve(belief: Belief) -> Curve:
        return Curve(*belief.traits[:, :4].T)
