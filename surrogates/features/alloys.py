"""Features of an alloy. All ignore the order of elements, and none loops over alloys."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.constants import R
from scipy.special import softmax, xlogy

from glasschem.elements import ALLOY_ELEMENTS
from surrogates.features.descriptors import DESCRIPTORS, ElementData, descriptors
from surrogates.features.physics import Alloys, element_properties

Columns = dict[str, np.ndarray]
# Crystals form fastest near this share of the elements' mean melting point, between Tg and the liquidus.
NOSE = 0.55
# In RT. A crystal with less driving force than this does not compete, whatever its exact value.
_NO_FORCE = -2
# And two whose driving forces differ by less than this are about as likely to come first.
_CLOSE_FORCE = 0.1


def _zhou(alloys: Alloys) -> Columns:
    values = descriptors(alloys.fractions, ElementData.bundled(alloys.elements))
    return dict(zip(DESCRIPTORS, values.T, strict=True))


def _means(alloys: Alloys) -> Columns:
    return {f"mean_{name}": alloys.mean(alloys.values(name)) for name in element_properties()}


def _spreads(alloys: Alloys) -> Columns:
    return {f"spread_{name}": alloys.spread(alloys.values(name)) for name in element_properties()}


def _mixing(alloys: Alloys) -> Columns:
    c, enthalpy, mixing, mismatch = alloys.c, alloys.pair_kj_mol, alloys.mixing_kj_mol, alloys.size_mismatch
    weights = c[:, :, None] * c[:, None, :]
    entropy = -xlogy(c, c).sum(1)
    radius, melting = alloys.values("radius_a"), alloys.values("melting_k")
    relative = radius / alloys.mean(radius)[:, None] - 1
    return {
        "mixing_enthalpy_kj_mol": mixing,
        "repulsion_kj_mol": alloys.repulsion_kj_mol,
        "enthalpy_spread_kj_mol": np.sqrt(
            (weights * (enthalpy - mixing[:, None, None] / 2) ** 2).sum((1, 2))
        ),
        "enthalpy_over_melting": mixing / alloys.mean(melting),
        "entropy": entropy,
        "diversity": np.sqrt(c).sum(1),
        "largest_fraction": c[:, 0],
        "size_mismatch": mismatch,
        "size_skew": np.cbrt(alloys.mean(relative**3)),
        "small_atoms": alloys.mean(np.maximum(-relative, 0) ** 2),
        "large_atoms": alloys.mean(np.maximum(relative, 0) ** 2),
        "mismatch_entropy": mismatch * entropy,
        "melting_mismatch": alloys.spread(melting) / alloys.mean(melting),
    }


def _thermodynamics(alloys: Alloys) -> Columns:
    """What the supercooled melt has to gain by crystallising, in RT, and how far its atoms must move."""
    melts, nose_k = alloys.melts, NOSE * alloys.melting_k
    rt = R * nose_k
    forces = (melts.driving_forces(nose_k) / rt[:, None]).clip(_NO_FORCE)
    ranked, (frozen, _, shares) = -np.sort(-forces), melts.frozen
    distances, elements = np.where(melts.is_real, melts.distances, 1), (melts.crystals > 0).sum(2)
    reachable = {cost: forces - cost * distances for cost in (1, 3, 8)}
    return {
        "driving_force": ranked[:, 0],
        "third_driving_force": ranked[:, 2],
        "distance_to_first_crystals": (softmax(forces / _CLOSE_FORCE, 1) * distances).sum(1),
        **{f"driving_force_less_{cost}_distances": each.max(1) for cost, each in reachable.items()},
        **{
            f"driving_force_of_{kind}": np.where(elements <= most, reachable[3], -np.inf).max(1)
            for kind, most in (("elements", 1), ("binaries", 2))
        },
        "melt_energy": melts.energy(nose_k) / rt,
        "hull_energy": frozen / rt,
        "melt_above_hull": (melts.energy(nose_k) - frozen) / rt,
        "largest_phase_share": shares.max(1),
        "phase_entropy": -xlogy(shares, shares).sum(1),
        "ln_liquidus_over_melting": np.log(melts.liquidus_k / alloys.melting_k),
        "ln_liquidus": np.log(melts.liquidus_k),
    }


def _environment(alloys: Alloys) -> Columns:
    """Center-Environment features with no lattice: each element in turn, in a random first shell."""
    radius = alloys.values("radius_a")
    shell = alloys.c[:, None, :] / (radius[:, :, None] + radius[:, None, :])
    shell /= shell.sum(2, keepdims=True)
    columns: Columns = {}
    for name in element_properties():
        centre = alloys.values(name)
        contrast = np.einsum("nij,nj->ni", shell, centre) - centre
        columns |= {f"shell_{name}": alloys.mean(contrast), f"shell_spread_{name}": alloys.spread(contrast)}
    return columns


def _spectrum(name: str, values: np.ndarray, weights: np.ndarray, centres: np.ndarray) -> Columns:
    """The weight that lies near each of some evenly spaced values: a smoothed histogram."""
    values, weights = values[..., None], weights[..., None]
    near = (weights * np.exp(-(((values - centres) / (centres[1] - centres[0])) ** 2))).sum(1)
    return {f"{name}_near_{centre:.3g}": column for centre, column in zip(centres, near.T, strict=True)}


def _sizes(alloys: Alloys) -> Columns:
    """How much of the alloy is of each size, against its mean: what decides how densely a melt packs."""
    radius = alloys.values("radius_a")
    relative = radius / alloys.mean(radius)[:, None]
    coarse = _spectrum("relative_radius", relative, alloys.c, np.arange(0.65, 1.45, 0.07))
    return coarse | _spectrum("fine_relative_radius", relative, alloys.c, np.arange(0.7, 1.4, 0.035))


def _ratios(alloys: Alloys) -> Columns:
    """How many pairs of unlike atoms have each ratio of sizes."""
    first, second = np.triu_indices(alloys.c.shape[1], 1)
    ln_radius, pairs = np.log(alloys.values("radius_a")), 2 * alloys.c[:, first] * alloys.c[:, second]
    ratios = np.abs(ln_radius[:, first] - ln_radius[:, second])
    return _spectrum("ln_radius_ratio", ratios, pairs, np.arange(0, 0.6, 0.05))


def _chemistry(alloys: Alloys) -> Columns:
    """How much of the alloy is of each kind of element, so that like elements stand in for each other."""
    scales = {"radius_a": np.arange(0.8, 2.1, 0.12), "mendeleev_number": np.arange(10, 95, 7)}
    spectra = (_spectrum(name, alloys.values(name), alloys.c, centres) for name, centres in scales.items())
    return {name: values for spectrum in spectra for name, values in spectrum.items()}


def _bonding(alloys: Alloys) -> Columns:
    """How much of the alloy is of each electronegativity, and how much melts far above or below the rest."""
    relative = alloys.values("melting_k") / alloys.melting_k[:, None]
    pull = _spectrum(
        "electronegativity", alloys.values("electronegativity"), alloys.c, np.arange(1, 2.6, 0.15)
    )
    return pull | _spectrum("relative_melting", relative, alloys.c, np.arange(0.2, 2, 0.15))


def _extremes(alloys: Alloys) -> Columns:
    """The least and greatest of each property. An element fades out below 1 at%, so a trace makes no jump."""
    presence = np.minimum(alloys.c / 0.01, 1)
    columns: Columns = {}
    for name in element_properties():
        values = alloys.values(name)
        mean = alloys.mean(values)
        offsets = presence * (values - mean[:, None])
        columns |= {f"least_{name}": mean + offsets.min(1), f"most_{name}": mean + offsets.max(1)}
    return columns


def _stiffness(alloys: Alloys) -> Columns:
    """Rules of mixtures for how dense and stiff an alloy is, in logarithms: many properties follow them."""
    volumes = alloys.values("volume_cm3_mol")
    volume = alloys.mean(volumes)
    columns = {"volume": volume, "melting": alloys.melting_k, "mass": alloys.mean(alloys.values("mass"))}
    columns["cohesion"] = alloys.mean(alloys.values("cohesive_kj_mol")) / volume
    for name in ("bulk_modulus_gpa", "shear_modulus_gpa"):
        moduli = np.maximum(alloys.values(name), 1)
        columns[f"voigt_{name}"] = alloys.mean(moduli * volumes) / volume
        columns[f"reuss_{name}"] = volume / alloys.mean(volumes / moduli)
    return {f"ln_{name}": np.log(values) for name, values in columns.items()}


def _fractions(alloys: Alloys) -> Columns:
    own = dict(zip(alloys.elements, alloys.fractions.T, strict=True))
    return {symbol: own.get(symbol, np.zeros(len(alloys.c))) for symbol in ALLOY_ELEMENTS}


FEATURE_SETS: dict[str, Callable[[Alloys], Columns]] = {
    "zhou": _zhou,
    "means": _means,
    "spreads": _spreads,
    "mixing": _mixing,
    "thermodynamics": _thermodynamics,
    "sizes": _sizes,
    "ratios": _ratios,
    "chemistry": _chemistry,
    "bonding": _bonding,
    "extremes": _extremes,
    "environment": _environment,
    "fractions": _fractions,
    "stiffness": _stiffness,
}
DEFAULT_FEATURES = tuple(name for name in FEATURE_SETS if name not in ("environment", "stiffness"))


def alloy_features(
    fractions: np.ndarray, elements: Sequence[str], sets: Sequence[str] = DEFAULT_FEATURES
) -> pd.DataFrame:
    """A row of features for each row of (n, k) fractions of `elements`."""
    alloys = Alloys(fractions, elements)
    return pd.DataFrame({name: values for key in sets for name, values in FEATURE_SETS[key](alloys).items()})
