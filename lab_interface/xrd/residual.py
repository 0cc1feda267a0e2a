"""What the diffuse fit leaves: how its ripples scatter, and whether faint lines hide among them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.ndimage import correlate1d, gaussian_filter1d
from scipy.signal import correlate
from scipy.special import logsumexp

from lab_interface.xrd.cleaning import Signal
from lab_interface.xrd.peaks import Feature, height_filter

# The crystals looked for: their lines' width, and their area over the halo's.
_WIDTHS_Q, _SHARES = (0.009, 0.014, 0.022), (0.006, 0.012, 0.018)
# From a simple metal to a compound: the strongest line's part of that area, and the number of other lines.
_PATTERNS = ((0.8, 3), (0.4, 8), (0.22, 18))
_OTHER_LINES = (0.1, 0.25, 0.55)
_SLOW_Q = 0.13


@dataclass(frozen=True, eq=False)
class Residual:
    """The scan less its diffuse part. `scaled` is in units of `noise`."""

    q: np.ndarray
    scaled: np.ndarray
    noise: np.ndarray
    smoothed: bool

    @classmethod
    def of(cls, signal: Signal, diffuse: np.ndarray, fitted: np.ndarray) -> "Residual":
        noise = signal.noise[fitted]
        return cls(signal.q[fitted], (signal.y - diffuse)[fitted] / noise, noise, signal.smoothed)

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.q)))

    @cached_property
    def blur(self) -> float:
        """The width in Q of the narrowest thing that the scan can show: a step, or its smoothing."""
        if not self.smoothed:
            return self.step
        ripples = self.scaled - gaussian_filter1d(self.scaled, min(_SLOW_Q / self.step, len(self.q) / 4))
        ripples = ripples.clip(*np.quantile(ripples, [0.1, 0.9]))
        ripples = ripples - ripples.mean()
        alike = correlate(ripples, ripples)[len(ripples) - 1 :]
        return self.step * max(2 * int(np.argmax(alike < alike[0] / 2)) - 1, 1)

    def ripple(self, q: float, width_q: float) -> float:
        """The standard deviation of the ripples of this width, as an intensity. Peaks hardly raise it."""
        heights = correlate1d(self.scaled, height_filter(np.clip(width_q / self.step, 2, len(self.q) / 10)))
        spread = np.diff(np.quantile(heights, [0.16, 0.5]))[0]
        return float(spread * np.interp(q, self.q, self.noise))

    def odds_of_lines(self, halo: Feature) -> float:
        """ln of how much likelier the scan is with 1 to 3% of crystals than with none.

        Lines that are each lost in the noise can tell together. Crystals that grow in a glass have its
        spacings, so their strongest line is near the halo's top.
        """
        ratio = self.q / halo.q
        top = np.exp(-(((ratio - 1) / 0.04) ** 2) / 2) + 1e-300
        places = ((ratio > 0.5) & (ratio < 2.1)) / 1.6 + (np.abs(ratio - 1) < 0.2) / 1.2
        odds = []
        for width in np.hypot(_WIDTHS_Q, self.blur):
            heights = self._filtered(width)
            spread = max(np.sqrt(np.minimum(heights**2, 9 * heights.var()).mean()), 1e-9)
            if not self.smoothed:
                spread = min(spread, (1.505 * width / self.step) ** -0.5)
            seen = heights / spread
            # How far a line with all the halo's area would stand out.
            whole = halo.area / (1.3 * width) / np.sqrt(2) / self.noise / spread
            cell = 1.3 * width
            for share, (part, count) in product(_SHARES, _PATTERNS):
                strongest = share * part * whole
                others = np.mean(
                    [np.exp(_ln_ratio(seen, f * strongest).clip(max=50)) for f in _OTHER_LINES], 0
                )
                chances = np.minimum(count * places * cell / halo.q, 0.5)
                odds.append(
                    logsumexp(_ln_ratio(seen, strongest) + np.log(top / top.sum()))
                    + np.log1p(chances * (others - 1)).sum() * self.step / cell
                )
        return float(logsumexp(odds) - np.log(len(odds)))

    def _filtered(self, width_q: float) -> np.ndarray:
        sigma = min(max(width_q / self.step, 1) / 2.355, len(self.q) / 20)
        slow = min(max(_SLOW_Q / self.step, 2.7 * sigma), len(self.q) / 4)
        return gaussian_filter1d(self.scaled, sigma) - gaussian_filter1d(self.scaled, slow)


def _ln_ratio(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return expected * seen - expected**2 / 2
