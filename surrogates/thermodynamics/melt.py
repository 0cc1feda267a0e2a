"""Melts, each against the crystals that its elements can form. docs/method.md has the equations."""

from functools import cached_property

import numpy as np
from scipy.constants import R
from scipy.special import xlogy

from glasschem.blends import distinct_rows
from surrogates.thermodynamics import phases
from surrogates.thermodynamics.hull import lowest_mixture

# The liquid's excess energy fades by e over this temperature, as in the fits that its parameters come from.
_FADING_K = 8000
# The liquidus is looked for between these temperatures, by this many bisections.
_RANGE_K, _BISECTIONS = (200.0, 5000.0), 9
# An element below about this fraction makes too little of any phase to be seen, so its activity fades out.
_TRACE = 0.001


class Melts:
    """n melts: the `fractions` of the elements at these `places` in `ALLOY_ELEMENTS`, both (n, m).

    An energy that varies with temperature is held as the four coefficients of a + b T + (c + d T) e^(-T/τ).
    """

    def __init__(self, fractions: np.ndarray, places: np.ndarray) -> None:
        self.fractions, self.places = fractions, places
        self.candidates, self.is_real = _candidates(np.where(fractions > 0, places, -1))
        # (n, candidates, m)
        table = phases.crystals().fractions
        self.crystals = table.take(table.shape[1] * self.candidates[:, None] + places[:, :, None]).mT

    def energy(self, temperature_k: np.ndarray) -> np.ndarray:
        """Of each melt, in J/mol against the elements' ground states."""
        ideal = R * temperature_k * xlogy(self.fractions, self.fractions).sum(1)
        return (_at(self._potentials, temperature_k) * self.fractions).sum(1) + ideal

    def driving_forces(self, temperature_k: np.ndarray) -> np.ndarray:
        """(n, candidates): what a mole of atoms gains, in J, by leaving the melt for each crystal."""
        return _at(self._driving, temperature_k)

    def is_liquid(self, temperature_k: np.ndarray) -> np.ndarray:
        return self.driving_forces(temperature_k.clip(*_RANGE_K)).max(1) <= 0

    @cached_property
    def liquidus_k(self) -> np.ndarray:
        """The lowest temperature at which no crystal has a driving force."""
        low, high = (np.full(len(self.fractions), end) for end in _RANGE_K)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            low, high = np.where(self.is_liquid(middle), (low, middle), (middle, high))
        below, above = (self.driving_forces(end).max(1) for end in (low, high))
        return low + (high - low) * (below / (below - above).clip(1e-9)).clip(0, 1)

    @cached_property
    def frozen(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The `lowest_mixture` of each melt's candidates."""
        energies = np.where(self.is_real, phases.crystals().enthalpy[self.candidates], np.inf)
        return lowest_mixture(self.fractions, self.crystals, energies)

    @cached_property
    def distances(self) -> np.ndarray:
        """(n, candidates): the share of the atoms that must change for the melt to become each crystal."""
        return 1 - np.minimum(self.crystals.mT, self.fractions[:, :, None]).sum(1)

    @cached_property
    def _potentials(self) -> np.ndarray:
        """(4, n, m): each element's chemical potential, less that of ideal mixing."""
        x, liquid = self.fractions, phases.pure("liquid")
        l0, slope, l1 = phases.interactions()[:, self.places[:, :, None], self.places[:, None]]

        def partial(gradient: np.ndarray, degree: int) -> np.ndarray:
            """μ = G + ∇G - x·∇G, where x·∇G is G times its degree in the fractions."""
            return gradient - (1 - 1 / degree) * (x * gradient).sum(1, keepdims=True)

        def times(pairs: np.ndarray, amounts: np.ndarray) -> np.ndarray:
            return (pairs @ amounts[..., None])[..., 0]

        excess = partial(times(l0, x), 2) + partial(2 * x * times(l1, x) - times(l1, x**2), 3)
        pure = liquid.enthalpy[self.places], -liquid.entropy[self.places]
        return np.stack([*pure, excess, partial(times(slope, x), 2)])

    @cached_property
    def _driving(self) -> np.ndarray:
        solid, x, potentials = phases.crystals(), self.fractions.clip(1e-12), self._potentials.copy()
        potentials[1] += R * (np.log(x) - _TRACE / x)
        forces = np.ascontiguousarray((potentials.swapaxes(0, 1) @ self.crystals.mT).swapaxes(0, 1))
        forces[0] -= np.where(self.is_real, solid.enthalpy[self.candidates], np.inf)
        forces[1] += solid.entropy[self.candidates]
        return forces


def _candidates(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's crystals, as rows of `phases.crystals()`, and which of those are not mere padding."""
    sets, which = distinct_rows(np.sort(places))
    lacking = (sets[:, :, None] != np.arange(phases.crystals().fractions.shape[1])).all(1)
    needs = phases.crystal_elements()
    possible = np.flatnonzero(needs @ lacking.all(0).astype(np.float32) == 0)
    rows, columns = np.nonzero(lacking.astype(np.float32) @ needs[possible].T == 0)
    counts = np.bincount(rows, minlength=len(sets))
    is_real = np.arange(counts.max(initial=3)) < counts[:, None]
    candidates = np.zeros(is_real.shape, int)
    candidates[is_real] = possible[columns]
    return candidates[which], is_real[which]


def _at(coefficients: np.ndarray, temperature_k: np.ndarray) -> np.ndarray:
    a, b, c, d = coefficients
    t = temperature_k[:, None]
    return a + b * t + (c + d * t) * np.exp(-t / _FADING_K)
