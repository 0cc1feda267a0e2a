"""Seeded synthetic runs of shapes that mislead: an aged glass, a slow start, weak steps, a long melting."""

import numpy as np
from scipy.special import expit

from tests.lab_interface.dsc.synthetic import FINE_K, Run, corner, peak, step

HARD_KINDS = ("aged", "aged_stops", "slow_start", "weak_step", "weak_oxide", "raised_liquid", "long_melting")


def _glass_transition(rng, kind, tg_k):
    """The step with any overshoot, and the relaxation under it."""
    width_k = tg_k * (rng.uniform(0.04, 0.075) if kind == "weak_oxide" else rng.uniform(0.018, 0.035))
    rise, relaxation = step(rng, tg_k, width_k), np.zeros_like(FINE_K)
    if kind.startswith("aged"):
        narrow_k = width_k * rng.uniform(0.4, 0.7)
        rise = rise + rng.uniform(2, 8) * peak(rng, tg_k + 0.2 * width_k, narrow_k)
    if kind == "weak_step":
        spread_k = tg_k * rng.uniform(0.035, 0.06)
        centre_k = tg_k - spread_k * rng.uniform(1.6, 2.4)
        relaxation = -rng.uniform(0.6, 1.5) * np.exp(-(((FINE_K - centre_k) / spread_k) ** 2) / 2)
    return rise, relaxation, width_k


def make_hard_run(seed, kind):
    """A run of a kind in HARD_KINDS. The signal is in units of the step at Tg."""
    rng = np.random.default_rng([seed, 100 + HARD_KINDS.index(kind)])
    tg_k, rate_k_min = rng.uniform(550, 900), float(rng.choice([10, 20, 40]))
    signal, relaxation, width_k = _glass_transition(rng, kind, tg_k)
    truth = {"tg_k": corner(signal, relaxation), "tx_k": None, "tm_k": None, "tl_k": None}
    start_k, stop_k = max(tg_k - rng.uniform(200, 450), 300), tg_k + 1.5 * width_k + rng.uniform(25, 100)
    if kind not in ("aged_stops", "slow_start", "weak_oxide"):
        heat = rng.uniform(6, 30) * peak(rng, tg_k + 2 * width_k + rng.uniform(15, 60), rng.uniform(5, 12))
        signal = signal * (1 - np.cumsum(heat) / heat.sum())
        truth["tx_k"] = corner(heat, -signal - relaxation)
        signal, stop_k = signal - heat, truth["tx_k"] + rng.uniform(50, 100)
    if kind in ("aged", "raised_liquid", "long_melting"):
        tm_k, height = tg_k / rng.uniform(0.58, 0.66), rng.uniform(10, 25)
        melting, liquid = height * peak(rng, tm_k, rng.uniform(10, 20)), np.zeros_like(FINE_K)
        if kind == "long_melting":
            length_k = rng.uniform(70, 170)
            along = np.clip((FINE_K - tm_k) / length_k, 0, None) ** rng.uniform(0.3, 2)
            melting = melting + height * np.exp(rng.uniform(-4.2, -2.1)) * along * expit(
                (tm_k + length_k - FINE_K) / 3
            )
        if kind == "raised_liquid":
            liquid = height * rng.uniform(0.04, 0.12) * np.cumsum(melting) / melting.sum()
        truth["tm_k"], truth["tl_k"] = (
            corner(melting, signal + liquid),
            corner(melting, signal + liquid, True),
        )
        signal, stop_k = signal + melting + liquid, truth["tl_k"] + rng.uniform(35, 110)

    temperature_k = np.arange(start_k, stop_k, rng.choice([0.2, 0.5, 1.0]))
    x, size = np.linspace(-1, 1, len(temperature_k)), 3 if kind == "weak_oxide" else 1
    signal = np.interp(temperature_k, FINE_K, signal + relaxation)
    signal += np.polyval(rng.uniform(-1, 1, 3) * [0.3, size, 0], x) + 5
    rates = np.ones_like(x)
    if kind == "slow_start":  # the heat flow is the heat capacity times the rate
        rates -= rng.uniform(0.3, 0.7) * expit(
            (start_k + rng.uniform(15, 90) - temperature_k) / rng.uniform(2, 6)
        )
    noise = rng.uniform(0.03, 0.09) if kind.startswith("weak") else rng.uniform(0.005, 0.03)
    time_min = np.cumsum(np.gradient(temperature_k) / rate_k_min / rates)
    return Run(
        kind, temperature_k, signal * rates + rng.normal(0, noise, len(x)), rate_k_min, truth, time_min
    )
