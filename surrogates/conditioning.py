"""Teach a literature model the lab's results."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glasschem.blends import Blends
from glasschem.literature import BULK_MM
from surrogates.ep import Observations
from surrogates.latent import Latent
from surrogates.prior import Points
from surrogates.quantities import QUANTITIES

# An exact GP needs memory as the square of its rows, so each quantity learns from this many of the latest.
MAX_LAB_ROWS = 6000


@dataclass(frozen=True)
class Surprise:
    """A row of the evidence whose value is far from what was expected."""

    row: int
    measured: str
    discounted: bool


def condition(
    latents: dict[str, Latent], evidence: pd.DataFrame, blends: Blends
) -> tuple[dict[str, Latent], list[Surprise]]:
    """Each latent given the evidence: `glass` (1, 0 or NaN), the bounds on Dmax, and temperatures."""
    if evidence.empty:
        return latents, []
    lab = _Lab(latents, evidence, Points(blends))
    lab.learn_structure()
    lab.learn_temperatures()
    return lab.latents, lab.surprises


class _Lab:
    def __init__(self, latents: dict[str, Latent], evidence: pd.DataFrame, points: Points) -> None:
        self.latents, self.evidence, self.points = dict(latents), evidence, points
        self.surprises: list[Surprise] = []

    def learn_structure(self) -> None:
        glass, low, high = self._columns("glass", "dmax_low_mm", "dmax_high_mm")
        self._learn_class("glass", glass, 0)
        # A rod that crystallised may be no bulk glass, or just too thick: the thicker, the less it says.
        bulk = np.select(
            [low >= BULK_MM, (glass == 0) | (high <= BULK_MM), np.isnan(low) & (high > 0)], [1, 0, 0], np.nan
        )
        doubt = np.where((bulk == 0) & (glass != 0) & (high > BULK_MM), 1 - BULK_MM / high, 0)
        self._learn_class("bulk", bulk, doubt)
        bounds = np.nan_to_num(np.log(low), nan=-np.inf), np.nan_to_num(np.log(high), nan=np.inf)
        self._learn("ln_dmax", np.isfinite(low) | np.isfinite(high), *bounds)

    def learn_temperatures(self) -> None:
        """A temperature whose neighbour below was not measured counts through that neighbour's prediction."""
        tg, tx, tl = self._columns("tg_k", "tx_k", "tl_k")
        if "ln_tx_gap" not in self.latents:
            self._learn_values("ln_tg", tg, 0)
            return
        gap, gap_variance = self._expected("ln_tx_gap", np.isfinite(tg) | np.isfinite(tx) | np.isfinite(tl))
        from_tx = np.isnan(tg) & np.isfinite(tx)
        wild = self._learn_values(
            "ln_tg", np.where(from_tx, tx - gap, tg), np.where(from_tx, gap_variance, 0)
        )
        tg, tx = np.where(wild, np.nan, [tg, tx])
        tx = np.where(self._learn_values("ln_tx_gap", tx - tg, 0), np.nan, tx)

        no_tx = np.isnan(tx) & np.isfinite(tl)
        (below, variance), (gap, gap_variance) = (
            self._expected(name, no_tx) for name in ("ln_tg", "ln_tx_gap")
        )
        self._learn_values("ln_tl_gap", tl - np.where(no_tx, below + gap, tx), variance + gap_variance)

    def _columns(self, *names: str) -> np.ndarray:
        return self.evidence.reindex(columns=list(names)).to_numpy(float).T

    def _expected(self, name: str, where: np.ndarray) -> np.ndarray:
        """The median in kelvin, and its variance, of a latent's property: zero outside `where`."""
        expected = np.zeros((2, len(where)))
        if where.any():
            estimate = self.latents[name].at(self.points[where])
            median = np.exp(estimate.mean)
            expected[:, where] = median, median**2 * (estimate.variance + self.latents[name].noise)
        return expected

    def _learn_values(self, name: str, kelvin: np.ndarray, variance_k2: np.ndarray | float) -> np.ndarray:
        kelvin = np.where(kelvin > 0, kelvin, np.nan)
        return self._learn(name, kelvin > 0, np.log(kelvin), np.log(kelvin), noise=variance_k2 / kelvin**2)

    def _learn_class(self, name: str, labels: np.ndarray, doubt: np.ndarray | float) -> None:
        low, high = np.where(labels == 1, 0, -np.inf), np.where(labels == 1, np.inf, 0)
        self._learn(name, np.isfinite(labels), low, high, doubt=doubt)

    def _learn(
        self,
        name: str,
        where: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        doubt: np.ndarray | float = 0,
        noise: np.ndarray | float = 0,
    ) -> np.ndarray:
        """Condition one latent, if it is modelled. Returns which rows were set aside as wild."""
        rows, discounted = np.flatnonzero(where)[-MAX_LAB_ROWS:], np.zeros(len(where), bool)
        if name in self.latents and len(rows):
            doubts, noises = (np.broadcast_to(values, where.shape)[rows] for values in (doubt, noise))
            latent = self.latents[name].given(
                self.points[rows], Observations(low[rows], high[rows], doubts), noises
            )
            self.latents[name], discounted[rows] = latent, latent.discounted
            self.surprises += [
                Surprise(int(row), QUANTITIES[name].label, bool(discounted[row]))
                for row in rows[latent.surprising]
            ]
        return discounted
