"""A Gaussian process that discounts wild rows, and stays quick on thousands of them.

The noise is Student's t, fitted by expectation-maximisation as a variance for each row. The rows are
summarised by a subset (FITC; Snelson and Ghahramani, 2006), which is all of them in a small table.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from gpytorch.kernels import Kernel
from scipy.linalg import cholesky, eigh, lapack, solve_triangular

from surrogates.gp import Belief, evaluate

_DEGREES_OF_FREEDOM = 4
_PASSES = 4
_MOST_ANCHORS = 1200
# Anchors are picked from at most this many rows, which bounds the memory that a large table takes.
_MOST_CANDIDATES = 5000


@dataclass(frozen=True, eq=False)
class RobustGP:
    """The posterior of a zero-mean function.

    `errors` holds each training row's error when it alone is left out, and `variances` the function's
    variance there.
    """

    kernel: Kernel
    anchors: np.ndarray
    weights: np.ndarray
    projection: np.ndarray
    errors: np.ndarray
    variances: np.ndarray

    @classmethod
    def given(cls, kernel: Kernel, inputs: np.ndarray, targets: np.ndarray, noise: float) -> Self:
        """Condition on rows in random order. `noise` is their noise variance, wild rows included."""
        anchors, factor = _anchors(kernel, inputs[:_MOST_CANDIDATES], tolerance=noise / 1000)
        basis = solve_triangular(factor, evaluate(kernel, anchors, inputs), lower=True)
        missed = np.maximum(evaluate(kernel, inputs) - (basis**2).sum(0), 0)
        row_noise = np.full(len(targets), noise)
        for _ in range(_PASSES):
            total = row_noise + missed
            scaled = basis / np.sqrt(total)
            information = scaled @ scaled.T
            root = cholesky(information + np.eye(len(anchors)), lower=True)
            whitened = solve_triangular(root, basis, lower=True)
            summary = whitened @ (targets / total)
            residuals, spread = targets - summary @ whitened, (whitened**2).sum(0)
            # A t distribution's variance is dof / (dof - 2) times its squared scale.
            row_noise = ((_DEGREES_OF_FREEDOM - 2) * noise + residuals**2 + spread) / (
                _DEGREES_OF_FREEDOM + 1
            )

        strengths, directions = eigh(information, driver="evd")
        learnt = directions * np.sqrt(np.maximum(strengths, 0) / (1 + strengths))
        weights = solve_triangular(root.T, summary)
        kept = 1 - spread / total
        return cls(
            kernel,
            anchors,
            weights=solve_triangular(factor.T, weights),
            projection=solve_triangular(factor.T, learnt),
            errors=residuals / kept,
            variances=spread / kept + missed,
        )

    def at(self, inputs: np.ndarray) -> Belief:
        cross = evaluate(self.kernel, inputs, self.anchors)
        explained = cross @ self.projection
        variance = evaluate(self.kernel, inputs) - np.einsum("ij,ij->i", explained, explained)
        return Belief(cross @ self.weights, np.maximum(variance, 1e-12), inputs, explained)


def _anchors(kernel: Kernel, inputs: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows that best explain the others, by pivoted Cholesky, and their covariance's factor."""
    factor, order, rank, _ = lapack.dpstrf(evaluate(kernel, inputs, inputs).T, tolerance, 1, overwrite_a=1)
    count = min(rank, _MOST_ANCHORS)
    return inputs[order[:count] - 1], np.tril(factor[:count, :count])
