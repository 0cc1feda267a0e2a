"""Find the best points of a space too large to list: sample it, score, and climb."""

from collections.abc import Callable
from functools import reduce

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from agent.space.grid import SearchSpace

# Half this effort finds the same best compositions, but a poorer shortlist, and narrower rods in the end.
SAMPLE = 2000
_GENERATIONS, _CLIMBERS, _MOVES = 7, 48, 12
# Climbers share out among element sets, or the first good set would take them all.
_CLIMBERS_IN_A_SET = 8
# As a share of a range. Without it, two rows that share one amount would count as the same.
_LEAST_DIFFERENCE = 0.02
_POLISHED, _POLISH_STEPS, _JUMPERS = 30, 8, 4


def climb(
    space: SearchSpace,
    starts: np.ndarray,
    score: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
    generations: int = _GENERATIONS,
    polish_steps: int = _POLISH_STEPS,
) -> tuple[np.ndarray, np.ndarray]:
    """Every point that was tried, and its (points, rankings) scores."""
    seen: set[bytes] = set()

    def unseen(candidates: np.ndarray) -> np.ndarray:
        rows = {row.tobytes(): row for row in candidates if row.tobytes() not in seen}
        seen.update(rows)
        return np.array(list(rows.values()), int).reshape(-1, starts.shape[1])

    points = unseen(starts)
    scores = score(points)
    for step in range(generations + polish_steps):
        if step < generations:
            moved = space.move(np.repeat(points[_leaders(points, scores)], _MOVES, axis=0), rng)
            # A second move gets round equality constraints and ridges.
            moved[::3] = space.move(moved[::3], rng)
            fresh = unseen(moved[space.legal(moved)])
        else:
            best = points[ranked(scores)[:_POLISHED]]
            fresh = unseen(np.vstack([space.neighbours(best), space.jumps(best[:_JUMPERS])]))
        if len(fresh):
            points, scores = np.vstack([points, fresh]), np.vstack([scores, score(fresh)])
    return points, scores


def ranked(scores: np.ndarray) -> np.ndarray:
    """Rows from best to worst, taking each ranking's best in turn."""
    interleaved = np.argsort(-scores, axis=0, kind="stable").ravel()
    return interleaved[np.sort(np.unique(interleaved, return_index=True)[1])]


def _leaders(points: np.ndarray, scores: np.ndarray) -> np.ndarray:
    order = ranked(scores)
    sets = pd.Series((points[order] > 0) @ (1 << np.arange(points.shape[1])))
    place = sets.groupby(sets).cumcount().to_numpy()
    return order[np.argsort(place >= _CLIMBERS_IN_A_SET, kind="stable")[:_CLIMBERS]]


def spaced(fractions: np.ndarray, order: np.ndarray, spacings: np.ndarray) -> np.ndarray:
    """A row for each of the `spacings`, taken in `order`. Each keeps later ones that many percent away."""
    taken: list[int] = []
    while len(order) and len(taken) < len(spacings):
        apart = 50 * cdist(fractions[order[:1]], fractions, "cityblock")[0, order[1:]]
        taken.append(order[0])
        order = order[1:][apart >= spacings[len(taken) - 1] - 1e-6]
    return np.array(taken, int)


def fill(fractions: np.ndarray, taken: np.ndarray, count: int, weights: np.ndarray | float = 1) -> np.ndarray:
    """Rows that spread over each component's range, and from those `taken`. With none, the first is central.

    Each has the largest weight times its distance from the nearest before it. That distance shrinks where two
    rows share an amount of a component that all have, so that they do not crowd one end of its range.
    """
    ranges = np.ptp(fractions, axis=0)
    scales, always = 1 / ranges.clip(1e-9) * (ranges > 0), fractions.all(0) & (ranges > 0)

    def apart(row: np.ndarray) -> np.ndarray:
        differences = abs(fractions - row) * scales
        shared = (differences[:, always] + _LEAST_DIFFERENCE).prod(1) ** (1 / max(always.sum(), 1))
        return np.linalg.norm(differences, axis=1) * shared

    gaps, rows = reduce(np.minimum, map(apart, taken), np.full(len(fractions), np.inf)), list[int]()
    for _ in range(min(count, len(fractions))):
        scores = (1 / (1 + apart(fractions.mean(0))) if np.isinf(gaps).all() else gaps) * weights
        scores[rows] = -1
        rows.append(int(np.argmax(scores)))
        gaps = np.minimum(gaps, apart(fractions[rows[-1]]))
    return np.array(rows, int)
