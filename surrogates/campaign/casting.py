"""From the scale of glass forming to what a lab asks: will this test pass, and how wide a rod will it make?

The GP's belief is a bell, and the literature's is not: it may give even odds on a crystal or a 5 mm rod, and
little between. So each answer is the bell's, plus what the literature's own answer had over the bell before
any result. That part is whole where no result bears on an alloy, and fades as results do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from glasschem.schema.items import BULK_MM
from surrogates.campaign.latent import Estimate
from surrogates.literature.forming import SUREST, Curve, FormingPrior


@dataclass(frozen=True, eq=False)
class Casting:
    forming: Estimate

    def chances(self, sizes_mm: np.ndarray) -> np.ndarray:
        """(n, sizes) chances of a glass at each size: one row of sizes for all, or a column of one each."""
        own = ndtri(self._curve.chances(sizes_mm).clip(1e-9))
        after, before = ((mean - np.log(sizes_mm)) / sd for mean, sd in self._bells)
        return ndtr(after + self._unmoved * (own - before)).clip(max=SUREST[1])

    def dmax_mm(self, quantiles: Sequence[float]) -> np.ndarray:
        """(n, quantiles) of a new measurement of Dmax, given that the alloy is bulk."""
        own = self._curve.ln_dmax[:, None] + self._curve.ln_dmax_sd[:, None] * ndtri(quantiles)
        after, before = (
            mean - sd * ndtri_exp(np.log1p(-np.array(quantiles)) + log_ndtr((mean - np.log(BULK_MM)) / sd))
            for mean, sd in self._bells
        )
        return np.exp(after + self._unmoved * (own - before))

    @property
    def _curve(self) -> Curve:
        return FormingPrior.curve(self.forming.literature)

    @cached_property
    def _bells(self) -> np.ndarray:
        """The mean and standard deviation after the lab's results, and before them, as columns."""
        forming = self.forming
        return np.array([[forming.mean, forming.sd], [forming.literature.mean, forming.sd_before]])[..., None]

    @property
    def _unmoved(self) -> np.ndarray:
        """The share of the variance that the results have left; less if they have moved the mean."""
        (mean, sd), (mean_before, sd_before) = self._bells
        return (sd / sd_before) ** 2 * np.exp(-2 * ((mean - mean_before) / sd_before) ** 2)
