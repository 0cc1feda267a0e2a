"""The conditions that the lab can set, chosen along with the composition."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from agent import policy
from glasschem.blends import Blends
from surrogates.features.points import Points


@dataclass(frozen=True, eq=False)
class ConditionSearch:
    # By column, the codes that each may take: of those whose effect the models know of, and of the rest.
    learnt: Mapping[str, np.ndarray]
    unlearnt: Mapping[str, np.ndarray]
    rng: np.random.Generator

    def anywhere(self, blends: Blends) -> Points:
        return Points(blends, self._spread(self.learnt, len(blends)))

    def best(self, blends: Blends, score: Callable[[Points], np.ndarray]) -> tuple[Points, np.ndarray]:
        """Each composition under the conditions that any ranking likes best; and whose each row is."""
        if not self.learnt:
            return Points(blends), np.arange(len(blends))
        codes = np.column_stack(
            list(self._spread(self.learnt, policy.CONDITION_SETS * len(self.learnt) + 1).values())
        )
        codes = np.unique(codes, axis=0)
        whose, which = np.indices((len(blends), len(codes))).reshape(2, -1)
        tried = Points(blends[whose], dict(zip(self.learnt, codes[which].T, strict=True)))
        best = score(tried).reshape(len(blends), len(codes), -1).argmax(1)
        rows = np.unique(best + len(codes) * np.arange(len(blends))[:, None])
        return tried[rows], whose[rows]

    def completed(self, picks: Points) -> Points:
        """What nothing is known of yet is spread over the batch, so that it can be learnt."""
        return Points(picks.blends, {**picks.codes, **self._spread(self.unlearnt, len(picks))})

    def _spread(self, levels: Mapping[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
        if not levels:
            return {}
        from scipy.stats import qmc  # slow to import, and few campaigns set a condition

        shares = qmc.LatinHypercube(len(levels), scramble=False, seed=self.rng).random(count).T
        return {
            name: codes[(each * len(codes)).astype(int)]
            for (name, codes), each in zip(levels.items(), shares, strict=True)
        }
