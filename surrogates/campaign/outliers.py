"""Values that are more likely a slip than a result."""

import numpy as np

from glasschem.blends import Blends
from surrogates import policy
from surrogates.gp.pseudo import left_out, precision_of


def judge_values(covariance: np.ndarray, values: np.ndarray, noise: np.ndarray, blends: Blends) -> np.ndarray:
    """Three rows of flags: surprising; also borne out by no nearby result; and beyond what the prior allows.

    Each is a difference from the literature, and is judged against that and against the lab's other values.
    """
    surprise = np.abs(values) / np.sqrt(covariance.diagonal() + noise)
    beyond = surprise > policy.OUTLIER_SD
    if len(values) > 2:
        ignored = np.where(beyond, 1e6 * noise, 0)
        errors, variances = left_out(precision_of(covariance, noise + ignored)[0], values)
        against_lab = np.abs(errors) / np.sqrt(variances - ignored)
        surprise = np.where(beyond, np.minimum(surprise, against_lab), against_lab)
    far = surprise > policy.OUTLIER_SD
    alone, near = far.copy(), blends[far].distances(blends) <= policy.SUPPORT_DISTANCE
    agrees = near & (np.abs(values - values[far, None]) < np.abs(values[far, None]) / 2)
    alone[far] = agrees.sum(1) < 2  # a row agrees with itself
    return np.array([far, alone, beyond])
