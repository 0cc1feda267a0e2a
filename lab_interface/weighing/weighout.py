"""What to put on the balance for one ingot or one batch of glass."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linprog

from glasschem.blends import Blends
from glasschem.composition import Composition
from glasschem.elements import element_table, is_toxic
from glasschem.errors import GlassloopError
from glasschem.estimates import estimate
from glasschem.lab_tests import LENGTH_MM, LabTest
from glasschem.oxides import SIMPLE_OXIDES, displaced_oxygen
from glasschem.raw_materials import RawMaterial, hazard_of
from glasschem.systems import ALLOY, OXIDE, MaterialSystem
from lab_interface.weighing.glass_batch import batched, strangers

USUAL_INGOT_G = 10
USUAL_GLASS_G = 50
# A starting value for the extra, in percent of the element's own mass. Each furnace has its own.
USUAL_ALLOWANCE_PERCENT = 2.0

# A master alloy is used if no more of it than this is of elements that the alloy should not have.
_TRACE_SHARE = 0.02
# Manganese (2,334 K) is the highest-boiling element that is commonly lost under the arc.
_VOLATILE_BELOW_K = 2400
_VOLATILE_OXIDES = ("B2O3", "Li2O", "Na2O", "K2O", "Rb2O", "Cs2O", "P2O5", "PbO", "TeO2")
_HAZARDS = {
    "Be": "Dust and fumes cause incurable lung disease and cancer. Melt, cut and grind only in containment.",
    "P": "Red phosphorus ignites, sublimes with pressure, and condenses as toxic white phosphorus. "
    "Add it as a phosphide master alloy, and never arc-melt the element.",
    **dict.fromkeys(["As", "Cd", "Hg", "Tl"], "Very toxic, and volatile from the melt."),
    **dict.fromkeys(["Pb", "Sb"], "Toxic fumes: melt under extraction."),
    **dict.fromkeys(["Li", "Na", "K", "Rb", "Cs", "Ca", "Sr", "Ba", "Eu"], "Reacts with water and damp air."),
    **dict.fromkeys(["Tc", "Pm", "U"], "Radioactive."),
}


@dataclass(frozen=True)
class Choices:
    """The lab's side of a weigh-out. With no `mass_g`, it is the usual mass or enough for the mould,
    up to `max_ingot_g`."""

    mass_g: float | None = None
    rod_length_mm: float = LENGTH_MM
    max_ingot_g: float | None = None
    master_alloys: Sequence[Composition] = ()
    raw_materials: Sequence[RawMaterial] = ()
    allowance_percent: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        checks = [
            ("The mass", self.mass_g, 0.1, 100_000, "g"),
            ("The rod's length", self.rod_length_mm, 1, 1000, "mm"),
            *((f"The extra {name}", extra, 0, 50, "%") for name, extra in self.allowance_percent.items()),
        ]
        for what, value, low, high, unit in checks:
            if value is not None and not low <= value <= high:
                raise GlassloopError(
                    f"{what} is {value:g} {unit}; it must be from {low:g} to {high:,} {unit}."
                )


@dataclass(frozen=True)
class Line:
    """One thing to weigh. `loss_g` is the part of it that is expected to leave the melt."""

    material: str
    grams: float
    loss_g: float = 0.0
    note: str = ""


@dataclass(frozen=True)
class Charge:
    mass_g: float
    lines: tuple[Line, ...]
    hazards: Mapping[str, str]
    mould_needs_g: float | None = None
    # Why a master alloy or a raw material that has some of its components is not on the sheet.
    unused: tuple[str, ...] = ()

    @property
    def total_g(self) -> float:
        return sum(line.grams for line in self.lines)

    @property
    def too_small(self) -> bool:
        return self.mould_needs_g is not None and self.mass_g < self.mould_needs_g


def weigh_out(
    system: MaterialSystem, composition: Composition, choices: Choices, test: LabTest | None = None
) -> Charge:
    return _alloy(composition, choices, test) if system.name == ALLOY.name else _glass(composition, choices)


def usual_allowances(system: MaterialSystem, components: Sequence[str]) -> dict[str, float]:
    """The volatile ones among some components, each with the extra that is added by default."""
    if system.name == OXIDE.name:  # a covered crucible loses little, so nothing is added unasked
        return {name: 0.0 for name in components if name in _VOLATILE_OXIDES}
    boiling_k = element_table()["boiling_k"]
    return {name: USUAL_ALLOWANCE_PERCENT for name in components if boiling_k[name] < _VOLATILE_BELOW_K}


def _alloy(alloy: Composition, choices: Choices, test: LabTest | None) -> Charge:
    melt_cm3 = test.melt_cm3(choices.rod_length_mm) if test else 0
    needs_g = melt_cm3 * float(estimate("density", Blends.of([alloy]))[0]) if melt_cm3 else None
    usual_g = max(USUAL_INGOT_G, 5 * math.ceil((needs_g or 0) / 5))
    mass_g = choices.mass_g or min(usual_g, choices.max_ingot_g or usual_g)
    names = alloy.components
    extras = usual_allowances(ALLOY, names) | dict(choices.allowance_percent)
    extra = np.array([extras.get(name, 0) for name in names]) / 100
    wanted_g = mass_g * _mass_fractions(alloy, names) * (1 + extra)

    masters = [one for one in choices.master_alloys if sum(_strangers(one, names).values()) <= _TRACE_SHARE]
    makeup = np.array([_mass_fractions(master, names) for master in masters]).reshape(-1, len(names))
    master_g = _most_from_masters(makeup, wanted_g)
    pure_g = wanted_g - master_g @ makeup

    lost_share = extra / (1 + extra)
    lines = []
    for master, shares, grams in zip(masters, makeup, master_g, strict=True):
        held = {names[index]: shares[index] for index in np.argsort(-shares) if shares[index]}
        by_weight = ", ".join(f"{100 * share:.4g} wt% {name}" for name, share in held.items())
        brought = [
            f"brings {1000 * grams * share:.1f} mg of {name}"
            for name, share in _strangers(master, names).items()
        ]
        note = "; ".join(
            filter(None, [f"master alloy: {by_weight}", *brought, _extra_note(master.components, extras)])
        )
        lines.append(Line("-".join(held), float(grams), float(grams * shares @ lost_share), note))
    for name, grams, share in zip(names, pure_g, lost_share, strict=True):
        lines.append(Line(name, float(grams), float(grams * share), _extra_note([name], extras)))
    hazards = hazards_of(names)
    unused = [
        f"{'-'.join(one.components)} is not used: it would bring {' and '.join(_strangers(one, names))}."
        for one in choices.master_alloys
        if one not in masters and not set(one.components).isdisjoint(names)
    ]
    needed = tuple(line for line in lines if line.grams > 1e-7 * mass_g)
    return Charge(mass_g, needed, hazards, needs_g, tuple(unused))


def hazards_of(components: Sequence[str]) -> dict[str, str]:
    """Of elements, and of the very toxic among oxides."""
    oxides = {name: hazard_of({name: 1}) for name in components if name in SIMPLE_OXIDES and is_toxic(name)}
    return {name: text for name in components if (text := _HAZARDS.get(name) or oxides.get(name))}


def _strangers(master: Composition, names: Sequence[str]) -> dict[str, float]:
    """The mass fractions of a master alloy's elements that are not among `names`."""
    return {name: share / 100 for name, share in ALLOY.weight_percent(master).items() if name not in names}


def _mass_fractions(alloy: Composition, names: Sequence[str]) -> np.ndarray:
    percent = ALLOY.weight_percent(alloy)
    return np.array([percent.get(name, 0) for name in names]) / 100


def _most_from_masters(makeup: np.ndarray, wanted_g: np.ndarray) -> np.ndarray:
    """Grams of each master alloy (a row of `makeup`) that overshoot no element.

    A master alloy is there to carry its lesser element, such as B or P, so the most of those is sought.
    """
    if not len(makeup):
        return np.zeros(0)
    carried = np.where(makeup > _TRACE_SHARE, makeup, np.inf).min(axis=1)
    return linprog(-carried, A_ub=makeup.T, b_ub=wanted_g).x


def _glass(glass: Composition, choices: Choices) -> Charge:
    mass_g, extras = choices.mass_g or USUAL_GLASS_G, choices.allowance_percent
    percents = OXIDE.weight_percent(glass)
    kept_g = {oxide: mass_g * each / (100 - displaced_oxygen(percents)) for oxide, each in percents.items()}
    more = {oxide: 1 + extras.get(oxide, 0) / 100 for oxide in kept_g}
    used, unused = batched(
        {oxide: grams * more[oxide] for oxide, grams in kept_g.items()}, choices.raw_materials
    )
    lines = []
    for raw, grams in used:
        gives = {oxide: grams * share / more[oxide] for oxide, share in raw.leaves.items() if oxide in kept_g}
        said = [
            raw.about,
            ("gives " + ", ".join(f"{g:.3f} g of {oxide}" for oxide, g in gives.items()))
            * (raw.leaves != {raw.name: 1}),
            *(
                f"brings {1000 * grams * share:.1f} mg of {oxide}"
                for oxide, share in strangers(raw, list(kept_g)).items()
            ),
            _extra_note(list(gives), extras),
        ]
        note = ". ".join(filter(None, ["; ".join(filter(None, said)), raw.handling]))
        lines.append(Line(raw.name, grams, grams - sum(gives.values()) + displaced_oxygen(gives), note))
    hazards = {raw.name: raw.hazard for raw, _ in used if raw.hazard}
    return Charge(mass_g, tuple(lines), hazards, unused=tuple(unused))


def _extra_note(names: Sequence[str], extras: Mapping[str, float]) -> str:
    added = [f"{extras[name]:g}% extra {name}" for name in names if extras.get(name)]
    return f"includes {' and '.join(added)} for evaporation" if added else ""
