"""The Gaussian process for ln Tg in a literature of up to a few thousand oxide glasses.

Its inputs are the square roots of the mole fractions, since the first few percent of an oxide matter most,
and four charge-balance ratios. Those validate better than the structural units, and exist for every glass.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from glasschem.blends import Blends
from glasschem.oxides import OXIDES, atoms_of, cation_charge
from surrogates.features.oxides import charge_balance
from surrogates.features.points import Points
from surrogates.gp.matern import Matern, correlation, distances, scaled
from surrogates.gp.model import GP, evaluate, tune
from surrogates.gp.pseudo import DEGREES_OF_FREEDOM, heavy_tailed_noise, left_out, precision_of
from surrogates.priors.base import Moments, Prior
from surrogates.quantities import QUANTITIES

# The spread of ln Tg over oxide glasses. It is fixed, so that a few like glasses do not make the model sure.
_SCALE = 0.15
_USUAL_NOISE = 0.03
# Exact inference costs the cube of the rows. Past these, a random subset stands for the rest.
_TUNING_ROWS, GP_ROWS = 1000, 4500
# A paper reports a series of glasses with one bias, so rows agree more with each other than with a new lab.
_WIDENING = 3.0
# An oxide that the training rows lack is guessed to act like a known one with the same cation charge.
_STAND_INS = {1: "Na2O", 2: "CaO", 3: "Al2O3", 4: "SiO2"}
_HIGH_CHARGE_STAND_IN = "B2O3"
# At a mole fraction x, that guess errs in ln Tg by a standard deviation of _GUESS_SD * x ** _SD_POWER.
_GUESS_SD, _SD_POWER = 0.3, 0.6
# Where that known one is lacking too, the rows' mean composition stands in.
_GUESS_SD_WITH_NO_LIKE = 0.4
# Charge misleads for two families, so their guess moves by one such deviation: down for soft oxides, which
# are mostly those of lone-pair cations, and up for the refractory ones of zirconium and the rare earths.
_SOFT = "Pb Tl Ag As Sb Bi Se Te V Mo W"
_REFRACTORY = "Zr Hf Sc Y La Ce Pr Nd Sm Eu Gd Tb Dy Ho Er Tm Yb Lu"
_BIASES = dict.fromkeys(_SOFT.split(), -1) | dict.fromkeys(_REFRACTORY.split(), 1)

Features = Callable[[Blends], np.ndarray]


@dataclass(frozen=True, eq=False)
class NewOxides:
    """The oxides that the training rows lack. Each has a blend of known ones to stand in, and its error."""

    names: tuple[str, ...]
    stand_ins: np.ndarray
    sds: np.ndarray
    biases: np.ndarray

    @classmethod
    def beyond(cls, known: Blends) -> Self:
        names = tuple(name for name in OXIDES if name not in known.components)
        likes = [_STAND_INS.get(np.round(cation_charge(name)), _HIGH_CHARGE_STAND_IN) for name in names]
        matches = np.array(likes, str)[:, None] == np.array(known.components)
        found = matches.any(1)
        stand_ins = np.where(found[:, None], matches, known.fractions.mean(0))
        biases = np.array([_BIASES.get(atoms_of(name)[0][0], 0) for name in names])
        return cls(names, stand_ins, np.where(found, _GUESS_SD, _GUESS_SD_WITH_NO_LIKE), biases)

    def deviations(self, fractions: np.ndarray) -> np.ndarray:
        return self.sds * fractions**_SD_POWER


@dataclass(frozen=True, eq=False)
class OxideTg(Prior):
    """Of ln Tg, fitted to glasses of `oxides`."""

    gp: GP
    oxides: tuple[str, ...]
    new: NewOxides
    features: Features
    offset: float

    def at(self, points: Points) -> Moments:
        new = points.blends.over(self.new.names)
        guess = points.blends.over(self.oxides) + new @ self.new.stand_ins
        mean, variance, factors = self.gp.at(_inputs(Blends(self.oxides, guess), self.features))
        deviations = self.new.deviations(new)
        # The less of a glass is known oxides, the less its stand-in says.
        mean = self.offset + _SCALE * mean * (1 - new.sum(1)) + deviations @ self.new.biases
        return Moments(
            mean, _WIDENING * _SCALE**2 * variance + (deviations**2).sum(1), np.hstack([new, factors])
        )

    def covariance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        count = len(self.new.names)
        covariance = _WIDENING * _SCALE**2 * self.gp.covariance(left[:, count:], right[:, count:])
        shared = self.new.deviations(left[:, :count]) @ self.new.deviations(right[:, :count]).T
        # Each new oxide has an effect of its own, which drifts with the rest of the glass.
        width = count + self.gp.train_inputs[0].shape[1]
        apart = distances(left[:, :width], right[:, :width])
        return covariance + shared * correlation(apart).numpy()


def fit_oxide_tg(
    blends: Blends, tg_k: np.ndarray, seed: int = 0, features: Features = charge_balance
) -> OxideTg:
    """Fit the hyperparameters, the function and the noise to these glasses alone."""
    order = np.random.default_rng(seed).permutation(len(blends))[:GP_ROWS]
    known = Blends(blends.present, blends.over(blends.present)[order])
    inputs, offset = _inputs(known, features), float(np.log(tg_k).mean())
    targets = (np.log(tg_k)[order] - offset) / _SCALE
    kernel = scaled(Matern(range(inputs.shape[1] + 1), 1.5, 1.5**-2, weight_sd=1.4), 2.0, ln_sd=0.4)
    noise = tune(kernel, inputs[:_TUNING_ROWS], targets[:_TUNING_ROWS], _USUAL_NOISE, steps=25)
    covariance = evaluate(kernel, inputs, inputs)
    # That noise is a variance, outliers included, which is more than the squared scale of Student's t.
    noises = heavy_tailed_noise(covariance, targets, noise * (1 - 2 / DEGREES_OF_FREEDOM))
    errors, variances = left_out(precision_of(covariance, noises)[0], targets)
    gp, noise = GP(kernel, inputs, targets, noises), _SCALE**2 * _noise(errors, variances - noises)
    new, discrepancy = NewOxides.beyond(known), QUANTITIES["ln_tg"].discrepancy
    assert discrepancy
    return OxideTg(gp, known.components, new, features, offset, noise=noise, discrepancy=discrepancy)


def _inputs(blends: Blends, features: Features) -> np.ndarray:
    return np.hstack([np.sqrt(blends.fractions), features(blends)])


def _noise(errors: np.ndarray, variances: np.ndarray) -> float:
    """The noise variance with which 90% of the left-out rows fall within their 90% intervals.

    A few rows say little of a quantile, so it is averaged with the usual noise, which counts as five rows.
    """
    needed = np.quantile((errors / ndtri(0.95)) ** 2 - variances, 0.9)
    return float(np.average([max(needed, 0), _USUAL_NOISE], weights=[len(errors), 5]))
