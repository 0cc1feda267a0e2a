"""What the published glasses nearest to one add to the networks' word: a GP on the networks' errors there."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from scipy.sparse import csr_array, vstack

from glasschem.blends import Blends, Index, query
from glasschem.oxides import OXIDES
from surrogates.priors.oxides.network import amounts

_NEIGHBOURS = 20
# In `amounts`: no glass farther than the first is a neighbour; the kernel falls by e over the second.
_FARTHEST, _REACH = 0.6, 0.6
# It also falls by e for this many oxides that only one of two glasses has: that is another series.
_OTHER_OXIDES, _TRACE = 4, amounts(np.array(0.005))
# As shares of the kernel: what all the neighbours have in common, and each one's noise.
_COMMON, _NOISE = 0.1, 0.04
# A value this many typical errors from the networks has twice the noise, as it may be a misprint.
_OUTLYING = 3.5
# A publication's values share an error. If they are that far out on average, its variance is this share.
_SHARED = 0.1
# The worse the networks fit a property, the less their slopes are believed: by this times the typical error.
_FLATTENING = 1.0
# The neighbours within about this distance show how much values scatter there.
_CLOSE = 0.09
# Of glasses that are equally near, the earlier are taken.
_TIE = 1e-14
_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Correction:
    shift: np.ndarray
    # How far off the neighbours are, and how far their values stray from the networks.
    distance: np.ndarray
    strain: np.ndarray


@dataclass(frozen=True, eq=False)
class Local:
    """The glasses with one property: their `amounts`, standardised `values`, and the networks' `fits`."""

    # A column for each of `OXIDES`.
    amounts: csr_array
    values: np.ndarray
    fits: np.ndarray
    publications: np.ndarray
    typical_error: float
    _index: Index = field(default_factory=Index, init=False, repr=False)

    @classmethod
    def of(cls, blends: Blends, values: np.ndarray, fits: np.ndarray, publications: np.ndarray) -> "Local":
        sparse = blends.sparse_over(OXIDES)
        sparse.data = amounts(sparse.data)
        typical_error = 1.48 * float(np.median(np.abs(values - fits))) if len(values) else 0
        return cls(sparse, values, fits, publications, max(typical_error, 0.01))

    def subset(self, rows: np.ndarray) -> "Local":
        """Of the rows that are true."""
        if rows.all():
            return self
        values, fits, publications = (each[rows] for each in self._arrays)
        return Local(self.amounts[rows], values, fits, publications, self.typical_error)

    def join(self, more: "Local") -> "Local":
        if not len(more.values):
            return self
        values, fits, publications = map(np.append, self._arrays, more._arrays)
        return Local(vstack([self.amounts, more.amounts]), values, fits, publications, self.typical_error)

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.values, self.fits, self.publications

    def at(self, blends: Blends, expected: np.ndarray) -> Correction:
        """`expected` is what the networks give for these."""
        names, tree = self._index.of(blends.present, self._points)
        asked = amounts(blends.over(names))
        distances, rows = query(tree, asked, _NEIGHBOURS, distance_upper_bound=_FARTHEST)
        near = np.isfinite(distances)
        rows = np.where(near, rows, 0)
        errors = (self.values[rows] - self.fits[rows]) * near
        targets = errors + min(_FLATTENING * self.typical_error, 0.5) * (self.fits[rows] - expected[:, None])
        # A neighbour fades out towards the edge, so that no prediction jumps as it is left behind.
        fading = (1 - (distances / _FARTHEST) ** 4).clip(1e-9)
        noise = _NOISE * (1 + (targets / self.typical_error / _OUTLYING) ** 2) / fading**2
        weights = np.vstack(
            [
                self._weights(blends[part], rows[part], self._noise(rows[part], errors[part], noise[part]))
                for part in (slice(start, start + _AT_ONCE) for start in range(0, len(blends), _AT_ONCE))
            ]
        )
        closeness = np.exp(-distances / _CLOSE) * fading
        strain = ((closeness * np.abs(errors)).sum(1) + 0.05 * self.typical_error) / (closeness.sum(1) + 0.05)
        return Correction((weights * targets).sum(1), distances[:, :4].clip(max=_FARTHEST).mean(1), strain)

    def _points(self, names: Sequence[str]) -> np.ndarray:
        """All the other oxides count as one more."""
        chosen = self.amounts @ (np.array(OXIDES)[:, None] == np.array(names)).astype(float)
        rest = (self.amounts.power(2).sum(1) - (chosen**2).sum(1)).clip(0)
        return np.column_stack([chosen, np.sqrt(rest + _TIE * np.arange(len(rest)))])

    def _noise(self, rows: np.ndarray, errors: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The covariance of the neighbours' errors. A series that is all out counts as one misprint,
        unless the other publications are out in the same way."""
        publications = np.where(errors != 0, self.publications[rows], -1)
        same = publications[:, None] == publications[..., None]
        others = ~same * ((errors != 0) / same.sum(2))[:, None]
        ours, theirs = (
            each @ errors[..., None] / each.sum(2, keepdims=True).clip(1e-9) for each in (same, others)
        )
        biases = np.minimum(abs(ours), abs(ours - theirs)) / self.typical_error / _OUTLYING
        return own[..., None] * np.eye(_NEIGHBOURS) + _SHARED * same * biases**2

    def _weights(self, blends: Blends, rows: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """(glasses, neighbours): how much each neighbour's target counts in the GP's mean."""
        theirs, own = self.amounts[rows.ravel()], amounts(blends.over(OXIDES))
        used = np.union1d(theirs.indices, np.flatnonzero(own.any(0)))
        points = np.hstack([own[:, None, used], theirs[:, used].toarray().reshape(*rows.shape, -1)])
        # One distance holds both parts: an oxide's first trace counts as a step of its own.
        scaled = torch.from_numpy(points / _REACH + np.minimum(points / _TRACE, 1) / _OTHER_OXIDES)
        kernel = torch.exp(-torch.cdist(scaled, scaled, p=1)).numpy() + _COMMON
        covariance = kernel[:, 1:, 1:] + noise
        return np.linalg.solve(covariance, kernel[:, 1:, :1])[..., 0]
