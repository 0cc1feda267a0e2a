"""Values that are more likely a slip than a result."""

import numpy as np

from glasschem.blends import Blends
from surrogates.campaign.trust import CampaignKernel
from surrogates.gp.model import evaluate
from surrogates.gp.pseudo import left_out, precision_of

# A value this many standard deviations from what is expected is flagged.
_WILD_SD = 4.0
# Another result within this distance, in percent, can bear a wild value out.
_SUPPORT_DISTANCE = 10


def judge_values(
    kernel: CampaignKernel,
    rows: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    extra: np.ndarray,
    blends: Blends,
) -> np.ndarray:
    """Three rows of flags: surprising; also borne out by no nearby result; and beyond what the prior allows.

    A value is judged against the literature, and against the lab's other values. Bounds are never set aside.
    """
    surprising, alone, beyond = flags = np.zeros((3, len(rows)), bool)
    exact = np.flatnonzero(low == high)
    if not len(exact):
        return flags
    covariance, values, noise = (
        evaluate(kernel, rows[exact], rows[exact]),
        low[exact],
        kernel.noise() + extra[exact],
    )
    surprise = np.abs(values) / np.sqrt(covariance.diagonal() + noise)
    beyond[exact] = surprise > _WILD_SD
    if len(exact) > 2:
        usual = surprise < _WILD_SD
        ignored = np.where(usual, 0, 1e6 * noise)
        errors, variances = left_out(precision_of(covariance, noise + ignored)[0], values)
        against_lab = np.abs(errors) / np.sqrt(variances - ignored)
        surprise = np.where(usual, against_lab, np.minimum(surprise, against_lab))
    far = surprise > _WILD_SD
    near = blends[exact[far]].distances(blends[exact]) <= _SUPPORT_DISTANCE
    agrees = near & (np.abs(values - values[far, None]) < np.abs(values[far, None]) / 2)
    surprising[exact[far]], alone[exact[far]] = True, agrees.sum(1) < 2  # a row agrees with itself
    return flags
