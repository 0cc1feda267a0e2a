"""The mixture of crystals with the least energy, for many alloys at once."""

import numpy as np

_TOLERANCE = 1e-6


def lowest_mixture(
    fractions: np.ndarray, crystals: np.ndarray, energies: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its energy; which crystals it has, with -1 for an element's ground state; and the share of each.

    `fractions` is (n, m), `crystals` (n, c, m) and `energies` (n, c). This is the revised simplex method,
    started from the pure elements. SciPy's solves one programme at a time, and a search has thousands.
    """
    count, width = fractions.shape
    basis, shares, costs = np.full((count, width), -1), fractions.copy(), np.zeros((count, width))
    inverse, rows = np.tile(np.eye(width), (count, 1, 1)), np.arange(count)
    # Far more pivots than are ever needed, so that a tie cannot go round for ever.
    for _ in range(20 * width):
        gains = (crystals @ (costs[:, None] @ inverse).mT)[..., 0] - energies
        entering = gains.argmax(1)
        moving = np.flatnonzero(gains[rows, entering] > _TOLERANCE)
        if not len(moving):
            break
        entering, each = entering[moving], np.arange(len(moving))
        uses = (inverse[moving] @ crystals[moving, entering, :, None])[..., 0]
        room = np.where(uses > _TOLERANCE, shares[moving] / uses.clip(_TOLERANCE), np.inf)
        leaving = room.argmin(1)
        step = (uses - np.eye(width)[leaving]) / uses[each, leaving, None]
        inverse[moving] -= step[:, :, None] * inverse[moving, leaving, None]
        shares[moving] -= step * shares[moving, leaving, None]
        basis[moving, leaving], costs[moving, leaving] = entering, energies[moving, entering]
    return (costs * shares).sum(1), basis, shares.clip(0)
