"""Seeded synthetic XRD scans of known structure, with the flaws that real ones have.

Half of the metallic halos are hard-sphere structure factors, a shape that the analysis does not use.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import savgol_filter

from lab_interface.xrd.scan import ANODES, Scan

Random = np.random.Generator

# Each kind of scan, and what the specimen truly is.
KINDS = {
    "metallic glass": "amorphous",
    "oxide glass": "amorphous",
    "glass, short or noisy scan": "amorphous",
    "glass with 1-3% crystal": "partial",
    "glass with 3-10% crystal": "partial",
    "glass with 10-50% crystal": "partial",
    "glass with 10-40% of 4-15 nm crystals": "partial",
    "glass with 5-30% crystal, short or noisy scan": "partial",
    "crystal": "crystalline",
    "crystal of 3-10 nm grains": "crystalline",
    "crystal of 2-3 nm grains": "crystalline",
    "crystal of 1.5-2 nm grains": "crystalline",
    "crystal, short or noisy scan": "crystalline",
    "background only": "unknown",
}
# The crystals' share of the scattering around the first halo, and their size in nm.
_COARSE = (25.0, 300.0)
_CRYSTALS = {
    "glass with 1-3% crystal": ((0.01, 0.03), _COARSE),
    "glass with 3-10% crystal": ((0.03, 0.1), _COARSE),
    "glass with 10-50% crystal": ((0.1, 0.5), _COARSE),
    "glass with 10-40% of 4-15 nm crystals": ((0.1, 0.4), (4.0, 15.0)),
    "glass with 5-30% crystal, short or noisy scan": ((0.05, 0.3), _COARSE),
    "crystal": ((1.0, 1.0), _COARSE),
    "crystal of 3-10 nm grains": ((1.0, 1.0), (3.0, 10.0)),
    "crystal of 2-3 nm grains": ((1.0, 1.0), (2.0, 3.0)),
    "crystal of 1.5-2 nm grains": ((1.0, 1.0), (1.5, 2.0)),
    "crystal, short or noisy scan": ((1.0, 1.0), (8.0, 300.0)),
}
# Lines as multiples of the strongest one's Q, with their relative areas: fcc, bcc and hcp.
_LATTICES = [
    ([1, 1.155, 1.633, 1.915, 2], [1, 0.45, 0.22, 0.22, 0.06]),
    ([1, 1.414, 1.732, 2], [1, 0.15, 0.28, 0.09]),
    ([0.88, 0.95, 1, 1.29, 1.52, 1.68, 1.8], [0.27, 0.3, 1, 0.15, 0.16, 0.16, 0.15]),
]
_FINE_Q = np.linspace(0.05, 18, 3000)


@dataclass(frozen=True)
class _Setup:
    x: np.ndarray
    q: np.ndarray
    wavelength: float | None


def make_scan(kind: str, seed: int) -> Scan:
    """One scan of a kind in KINDS."""
    random = np.random.default_rng([seed, list(KINDS).index(kind)])
    oxide = kind == "oxide glass" or (kind != "metallic glass" and "nm" not in kind and random.random() < 0.3)
    q0 = random.uniform(1.5, 2.15) if oxide else random.uniform(2.15, 3.15)
    short = "short" in kind and random.random() < 0.5
    noisy = "short" in kind and not short
    setup = _setup(random, q0, oxide, short)

    glass = _oxide_halo(random, q0) if oxide else _metallic_halo(random, q0)
    glass /= glass[_FINE_Q > 1].max()
    first = np.abs(_FINE_Q - q0) < (0.9 if oxide else 0.6)
    area = np.trapezoid(glass[first] - glass[first].min(), _FINE_Q[first])
    sample = np.interp(setup.q, _FINE_Q, glass) * (kind != "background only")
    if kind in _CRYSTALS:
        share, size_nm = (_log_uniform(random, *limits) for limits in _CRYSTALS[kind])
        sample = (1 - share) * sample + share * area * _crystal(random, setup, q0, size_nm, oxide)

    counts = _log_uniform(random, 1, 25) if noisy else _log_uniform(random, 60, 30_000)
    intensity = _record(random, counts * (sample + _background(random, setup.q)))
    return Scan(f"{kind} {seed}", setup.x, intensity, "2theta" if setup.wavelength else "q", setup.wavelength)


def _log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _setup(random: Random, q0: float, oxide: bool, short: bool) -> _Setup:
    low, high = random.uniform(0.35, 0.9 if oxide else 1.55), random.uniform(4.0, 6.3)
    if short:
        low = q0 - random.uniform(0.1, 0.7)
        high = low + random.uniform(0.5, 1.3)
    anode = random.choice(["Cu", "Cu", "Cu", "Cu", "Co", "Mo", "Cr", "none"])
    if anode == "none":
        q = np.arange(low, high if short else random.uniform(6, 16), random.uniform(0.002, 0.008))
        return _Setup(q, q, None)
    wavelength = ANODES[anode]
    start, stop = 2 * np.degrees(np.arcsin(np.minimum(np.array([low, high]) * wavelength / 4 / np.pi, 0.95)))
    x = np.arange(
        start, stop, random.choice([0.01, 0.02, 0.02, 0.03, 0.05, 0.1]) / (2 if anode == "Mo" else 1)
    )
    return _Setup(x, 4 * np.pi * np.sin(np.radians(x / 2)) / wavelength, wavelength)


def _line(q: np.ndarray, centre: float, width: float | np.ndarray, lorentzian: float) -> np.ndarray:
    u = (2 * (q - centre) / width) ** 2
    return lorentzian / (1 + u) + (1 - lorentzian) * 2.0**-u


def _metallic_halo(random: Random, q0: float) -> np.ndarray:
    q = _FINE_Q
    if random.random() < 0.5:
        return _hard_spheres(q * 6.95 / q0, random.uniform(0.40, 0.51)) * np.exp(
            -random.uniform(0.1, 0.5) * q
        )
    width = q0 * random.uniform(0.115, 0.26)
    halo = _line(
        q, q0, width * (1 + random.uniform(-0.05, 0.2) * np.tanh((q - q0) / width)), random.uniform(0.2, 1)
    )
    second = random.uniform(0.08, 0.3)
    halo += second * (_line(q, 1.7 * q0, 1.8 * width, 0.3) + 0.6 * _line(q, 1.98 * q0, 1.5 * width, 0.3))
    halo += 0.3 * second * _line(q, 2.55 * q0, 2.5 * width, 0.3)
    pre_peak = random.uniform(0.03, 0.15) * (random.random() < 0.25)
    return halo + pre_peak * _line(q, 0.55 * q0, random.uniform(0.3, 0.5), 0.3)


def _hard_spheres(qd: np.ndarray, packing: float) -> np.ndarray:
    """The Percus-Yevick structure factor at Q × diameter, from its direct correlation function."""
    r = np.linspace(0, 1, 60)
    a, b = (1 + 2 * packing) ** 2, -6 * packing * (1 + packing / 2) ** 2
    direct = (a + b * r + packing * a * r**3 / 2) / (1 - packing) ** 4
    return np.reciprocal(1 + 24 * packing * np.trapezoid(direct * r**2 * np.sinc(np.outer(qd, r) / np.pi), r))


def _oxide_halo(random: Random, q0: float) -> np.ndarray:
    q, width = _FINE_Q, random.uniform(0.45, 1.0)
    halo = _line(
        q, q0, width * (1 + random.uniform(0, 0.3) * np.tanh((q - q0) / width)), random.uniform(0.1, 0.8)
    )
    halo += random.uniform(0, 0.45) * _line(q, random.uniform(2.9, 3.3), random.uniform(0.6, 1.1), 0.3)
    return halo + random.uniform(0.05, 0.2) * _line(q, random.uniform(4.4, 5.3), 1.2, 0.3)


def _crystal(random: Random, setup: _Setup, q0: float, size_nm: float, oxide: bool) -> np.ndarray:
    """A textured powder pattern whose lines near the halo have unit area, with Kα2 on a lab source."""
    if oxide or (size_nm > 4 and random.random() < 0.4):  # a compound of many lines
        n_lines = random.integers(6, 40)
        ratios = np.r_[1, random.uniform(0.8, 1.2, n_lines // 3), random.uniform(0.5, 2.1, n_lines)]
        areas = np.r_[1, random.uniform(0, 0.9, len(ratios) - 1) ** 3]
    else:
        ratios, areas = map(np.array, _LATTICES[random.integers(3)])
    areas = areas * random.lognormal(0, 0.35, len(areas))
    areas /= areas[np.abs(ratios - 1) < 0.25].sum()
    centres = ratios * q0 * random.uniform(0.97, 1.04)
    instrument, strain, share = (
        random.uniform(0.005, 0.015),
        random.uniform(0, 0.004),
        random.uniform(0.2, 0.9),
    )
    widths = np.sqrt((0.9 * 2 * np.pi / (10 * size_nm)) ** 2 + instrument**2 + (strain * centres) ** 2)
    heights = areas / widths / (1.064 + 0.507 * share)
    doublet = [(1.0, 2 / 3), (1.0025, 1 / 3)] if setup.wavelength else [(1.0, 1.0)]
    q = setup.q[:, None]
    return np.sum(
        [part * _line(q / shift, centres, widths, share) @ heights for shift, part in doublet], axis=0
    )


def _background(random: Random, q: np.ndarray) -> np.ndarray:
    """Sloping and curved, with air scatter; one time in four, fluorescence several times the halo."""
    level = random.uniform(1.5, 6) if random.random() < 0.25 else random.uniform(0.05, 0.8)
    u = np.tanh((q - 3) / 4)
    air = random.uniform(0, 3) * np.exp(-q / random.uniform(0.25, 0.9))
    return level * (1 + random.uniform(-0.5, 0.6) * u + random.uniform(-0.2, 0.2) * u**2) + air


def _record(random: Random, expected: np.ndarray) -> np.ndarray:
    """Count, and then do what instruments and people do to counts."""
    y = random.poisson(expected).astype(float)
    treatment = random.choice(
        ["counts", "per second", "normalised", "smoothed", "offset"], p=[0.4, 0.15, 0.15, 0.2, 0.1]
    )
    if treatment == "smoothed":
        return savgol_filter(y, random.choice([5, 7, 11, 15]), random.choice([0, 2]), mode="mirror")
    if random.random() < 0.2:
        hit = random.integers(len(y), size=random.integers(1, 4))
        y[hit] += random.uniform(8, 60, len(hit)) * np.sqrt(expected[hit] + 1)
    if treatment == "per second":
        return np.round(y / _log_uniform(random, 0.1, 100), 3)
    if treatment == "normalised":
        return np.round(y / y.max(), 5)
    return y - np.quantile(y, 0.1) if treatment == "offset" else y
