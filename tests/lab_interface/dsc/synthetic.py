"""Seeded synthetic DSC runs, and their true temperatures.

The truth comes from the noise-free parts of each run on a 0.01 K grid, and shares no code with the analysis:
an onset is where the tangent at a flank's steepest point meets the signal as it would be without that event.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erf, expit

KINDS = ("glass", "stops_early", "stops_melting", "no_tg", "crystalline", "oxide", "blank")
FINE_K = np.arange(150, 2200, 0.01)


@dataclass(frozen=True)
class Run:
    """A run's points, with endotherms up, and what an exact analysis would find."""

    kind: str
    temperature_k: np.ndarray
    endothermic: np.ndarray
    rate_k_min: float
    truth: dict[str, float | None]
    time_min: np.ndarray | None = None


def step(rng, onset_k, width_k):
    x = (FINE_K - onset_k) / width_k - 0.5
    shape = rng.integers(3)
    if shape == 0:
        return expit(4 * x)
    if shape == 1:
        return (1 + erf(np.sqrt(np.pi) * x)) / 2
    return 1 - np.exp(-np.exp(np.minimum(np.e * x - 0.36, 30)))  # first-order relaxation: a long foot


def peak(rng, onset_k, width_k):
    """A peak of unit height that starts near `onset_k`, and is about `width_k` wide at half height."""
    x = (FINE_K - onset_k) / (width_k / 2.355) - 2
    shape = rng.integers(5)
    if shape == 0:
        return np.exp(-(x**2) / 2)
    if shape == 1:  # Avrami kinetics on a ramp
        u = np.minimum(x - 0.2, 30)
        return np.exp(1 + u - np.exp(u))
    if shape == 2:
        return 4 * expit(1.5 * x) * expit(-1.5 * x)
    if shape == 3:  # a tail from thermal lag
        return np.exp(-((x / np.where(x > 0, rng.uniform(1.2, 2), 1)) ** 2) / 2)
    return 0.75 * np.exp(-(x**2) / 2) + 0.25 / (1 + x**2 / 1.39) ** 1.5


def _melting_peak(rng, onset_k, width_k):
    if rng.random() < 0.5:
        return peak(rng, onset_k, width_k)
    x = (FINE_K - onset_k) / (1.3 * width_k)  # a straight rise while solid remains, then a quick fall
    heat = np.logaddexp(0, 15 * x) * expit(-rng.uniform(10, 20) * (x - 1))
    return heat / heat.max()


def corner(event, background, last=False):
    """The tangent onset of an event that points up, on its first flank; or its end, on the last."""
    order = slice(None, None, -1 if last else 1)
    event, background, temperature_k = event[order], background[order], FINE_K[order]
    own, slope = np.gradient(event), np.gradient(event + background)
    tops = np.flatnonzero((own[1:-1] > own[:-2]) & (own[1:-1] >= own[2:]) & (own[1:-1] > 0.02 * own.max()))
    at = tops[0] + 1
    tangent = event[at] + background[at] + slope[at] * (np.arange(at) - at)
    return float(temperature_k[np.flatnonzero(tangent < background[:at])[-1]])


def _crystallisation(rng, tx_k):
    """One to three exotherms. The first need not be the tallest."""
    width_k = rng.uniform(3, 20) * tx_k / 750
    height = rng.uniform(4, 30)
    heat, start_k = height * peak(rng, tx_k, width_k), tx_k
    for _ in range(rng.integers(3)):
        next_width_k = rng.uniform(6, 30) * tx_k / 750
        start_k += 1.6 * width_k + 0.4 * next_width_k + rng.uniform(0, 50) * tx_k / 750
        width_k = next_width_k
        heat = heat + height * rng.uniform(0.15, 1.5) * peak(rng, start_k, width_k)
    return heat, start_k + 3 * width_k


def _melting(rng, tm_k):
    """One to three endotherms, which may overlap."""
    width_k, height = rng.uniform(8, 25), rng.uniform(8, 35)
    heat, start_k = height * _melting_peak(rng, tm_k, width_k), tm_k
    for _ in range(rng.integers(3)):
        start_k += width_k * 1.2 + rng.uniform(0, 40)
        width_k = rng.uniform(10, 35)
        heat = heat + height * rng.uniform(0.15, 1.0) * _melting_peak(rng, start_k, width_k)
    return heat


def _events(rng, kind):
    """The noise-free signal in units of the Tg step, the true temperatures, and the run's range."""
    truth = dict.fromkeys(("tg_k", "tx_k", "tm_k", "tl_k"))
    tg_k = rng.uniform(650, 1100) if kind == "oxide" else rng.uniform(350, 950)
    width_k = tg_k * (rng.uniform(0.025, 0.06) if kind == "oxide" else rng.uniform(0.012, 0.035))
    start_k = max(tg_k - rng.uniform(120, 450), min(300, tg_k - 80))
    zero = np.zeros_like(FINE_K)
    relaxation = rise = crystallisation = melting = zero
    if kind not in ("crystalline", "blank") and rng.random() < 0.7:
        spread_k = tg_k * rng.uniform(0.035, 0.08)
        centre_k = tg_k - spread_k * rng.uniform(1.2, 2.2)
        relaxation = -rng.uniform(0.1, 0.7) * np.exp(-(((FINE_K - centre_k) / spread_k) ** 2) / 2)
    if kind not in ("crystalline", "blank", "no_tg"):
        overshoot = np.exp(-(((FINE_K - tg_k - width_k) / (0.35 * width_k)) ** 2) / 2)
        rise = step(rng, tg_k, width_k) + rng.choice([0, rng.uniform(0.1, 0.9)]) * overshoot
        truth["tg_k"] = corner(rise, relaxation)
    solid_k, stop_k = tg_k + 100, tg_k + rng.uniform(3 * width_k + 20, 350)
    if kind not in ("crystalline", "blank", "oxide"):
        tx_k = tg_k + 1.3 * width_k + tg_k * rng.choice([rng.uniform(0.01, 0.04), rng.uniform(0.04, 0.16)])
        crystallisation, solid_k = _crystallisation(rng, tx_k)
        if rng.random() < 0.7:  # the crystal's heat capacity is about the glass's
            rise = rise * (1 - np.cumsum(crystallisation) / crystallisation.sum())
        truth["tx_k"] = corner(crystallisation, -relaxation - rise)
        stop_k = solid_k + rng.uniform(10, 60)
    solid = relaxation + rise - crystallisation
    if kind in ("glass", "stops_melting", "crystalline") or (kind == "no_tg" and rng.random() < 0.5):
        melting = _melting(rng, max(tg_k / rng.uniform(0.56, 0.68), solid_k + 70))
        liquid = rng.uniform(-0.3, 0.8) * np.cumsum(melting) / melting.sum()
        truth["tm_k"], truth["tl_k"] = (
            corner(melting, solid + liquid),
            corner(melting, solid + liquid, True),
        )
        stop_k = truth["tl_k"] + rng.uniform(35, 150)
        if kind == "stops_melting":
            stop_k = rng.choice(FINE_K[melting > 0.25 * melting.max()])
            truth["tl_k"] = None
        melting = melting + liquid
    return solid + melting, truth, start_k, stop_k


def make_run(seed, kind="glass", noise=None):
    """A run of the given kind. `noise` is a point's deviation over the Tg step (default 0.3 to 8%)."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    signal, truth, start_k, stop_k = _events(rng, kind)
    temperature_k = np.arange(start_k, stop_k, rng.choice([0.05, 0.1, 0.2, 1 / 3, 0.5, 1.0]))
    x = np.linspace(-1, 1, len(temperature_k))
    size = (stop_k - start_k) / 500
    baseline = np.polyval(rng.uniform(-1, 1, 4) * [0.7 * size**2, 2 * size**1.5, 4 * size, 10], x)
    if rng.random() < 0.3:  # a bow that no polynomial of low order follows
        baseline += rng.uniform(0, 0.5) * size * np.sin(rng.uniform(2, 4) * x + rng.uniform(0, 6))
    if rng.random() < 0.5:  # the start-up hook
        baseline -= rng.uniform(1, 8) * np.exp(-(temperature_k - start_k) / rng.uniform(1, 5))
    scatter = rng.normal(size=len(x))
    if rng.random() < 0.4:  # the instrument's own filter
        scatter = np.convolve(scatter, np.hanning(7) / np.hanning(7).sum(), "same") * 1.5
    scatter *= np.exp(rng.uniform(np.log(0.003), np.log(0.08))) if noise is None else noise
    endothermic = (np.interp(temperature_k, FINE_K, signal) + baseline + scatter) * 10 ** rng.uniform(-2, 0.5)
    return Run(kind, temperature_k, endothermic, float(rng.choice([5, 10, 20, 40])), truth)


def to_csv(run, exo="up", state_sign=True, unit="K"):
    """A run as plain columns."""
    temperature = run.temperature_k - (273.15 if unit == "C" else 0)
    steady_min = (run.temperature_k - run.temperature_k[0]) / run.rate_k_min
    time_min = steady_min if run.time_min is None else run.time_min
    flow = run.endothermic * (-1 if exo == "up" else 1)
    sign = f" Exo {exo.title()}" if state_sign else ""
    lines = [f"Time (min),Temperature ({'°C' if unit == 'C' else 'K'}),Heat Flow{sign} (mW)"]
    lines += [f"{t:.5f},{x:.3f},{y:.6f}" for t, x, y in zip(time_min, temperature, flow, strict=True)]
    return "\n".join([*lines, ""]).encode()


def glass_run(tg_k=680.0, tx_k=750.0, tm_k=1090.0, tl_k=1150.0):
    """A plain, clear run with these temperatures. Leave out the later ones with None."""
    temperature_k = np.arange(tg_k - 200, (tl_k or tx_k or tg_k) + 120, 0.5)
    signal = expit((temperature_k - tg_k - 8) / 4) + 2e-6 * (temperature_k - 600) ** 2
    if tx_k:
        signal -= 12 * np.exp(-(((temperature_k - tx_k - 8) / 4) ** 2) / 2) + expit(
            (temperature_k - tx_k - 12) / 2
        )
    if tm_k and tl_k:
        signal += 15 * np.exp(-(((temperature_k - (tm_k + tl_k) / 2) / ((tl_k - tm_k) / 4)) ** 2) / 2)
    signal += np.random.default_rng(0).normal(0, 0.005, len(signal))
    return Run("glass", temperature_k, signal, 20.0, {"tg_k": tg_k, "tx_k": tx_k, "tm_k": tm_k, "tl_k": tl_k})


def glass_file(tg_k=680.0, tx_k=750.0, tm_k=1090.0, tl_k=1150.0):
    """The bytes of a CSV file that shows these temperatures, to about 1 K, at 20 K/min."""
    return to_csv(glass_run(tg_k, tx_k, tm_k, tl_k))
