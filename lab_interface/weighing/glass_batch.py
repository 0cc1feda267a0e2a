"""The raw materials that make up an oxide glass, from those that a lab chooses or has assayed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linprog

from glasschem.errors import GlassloopError, shown
from glasschem.oxides import OXIDES, oxide_name
from glasschem.raw_materials import RawMaterial, choices_for, hazard_of, raw_material
from glasschem.schema.spelling import plain, squash

# A material is used if no more of it than this ends up as oxides that the glass should not have.
_TRACE_SHARE = 0.02
_MOST_ASSAYS = 40
_EXAMPLE = "Write it like 'Na2CO3: 99.2%', or like 'sand: SiO2 99.5, Al2O3 0.3'."
_AMOUNT, _OXIDE = r"(\d+(?:[.,]\d+)?|\.\d+)", r"([A-Za-z][A-Za-z\d]*)"


def materials_of(chosen: Mapping[str, str], assays: str) -> list[RawMaterial]:
    """What the lab would use: each oxide's `chosen` material, and a line of `assays` for any that it has.

    An assay says what a material holds. It does not put that in the place of another which has been chosen.
    """
    lines = [line for line in map(plain, assays.splitlines()) if line]
    if len(lines) > _MOST_ASSAYS:
        raise GlassloopError(f"There are {len(lines)} assays; the limit is {_MOST_ASSAYS}.")
    named = [_named(line) for line in lines]
    if len({squash(name) for name, _ in named}) < len(named):
        raise GlassloopError("A material has two assays. Keep one.")
    materials = {one.name: one for one in (raw_material(*each) for each in chosen.items())}
    passed_over = {other for oxide in chosen for other in choices_for(oxide)} - materials.keys()
    for name, assay in named:
        material = _assayed(name, assay, materials)
        materials[material.name] = replace(material, passed_over=material.name in passed_over)
    return list(materials.values())


def batched(
    wanted_g: Mapping[str, float], own: Sequence[RawMaterial]
) -> tuple[list[tuple[RawMaterial, float]], list[str]]:
    """The grams of each material that leave `wanted_g` of each oxide; and why any of `own` is unused.

    As much as can be comes from the lab's own materials, and the rest from the usual ones.
    """
    oxides, named = list(wanted_g), {one.name: one for one in own}
    usual = [[raw_material(oxide, each) for each in choices_for(oxide)] for oxide in oxides]
    singles = [next(one for one in each if len(one.leaves) == 1) for each in usual]
    fallbacks = {one.name for one in singles}
    preferred = [
        one
        for one in {**{each[0].name: each[0] for each in usual}, **named}.values()
        if one.name not in fallbacks and not one.passed_over
    ]
    singles = [named.get(one.name, one) for one in singles]
    related = [one for one in preferred if any(one.leaves.get(oxide, 0) > _TRACE_SHARE for oxide in oxides)]
    usable = [one for one in related if sum(strangers(one, oxides).values()) <= _TRACE_SHARE]
    materials = [*usable, *singles]
    makeup = np.array([[one.leaves.get(oxide, 0) for one in materials] for oxide in oxides])
    wanted = np.array(list(wanted_g.values()))
    costs = np.concatenate([np.zeros(len(usable)), makeup.sum(0)[len(usable) :]])
    solved = linprog(costs, A_eq=makeup, b_eq=wanted)
    if solved.x is None:
        raise GlassloopError(
            "The assayed materials cannot make up this glass: their impurities bring too much of an oxide."
        )
    unused = [
        f"{one.name} is not used: it would bring {' and '.join(strangers(one, oxides))}."
        for one in related
        if one not in usable and one.name in named
    ]
    used = [
        (one, float(grams))
        for one, grams in zip(materials, solved.x, strict=True)
        if grams > 1e-7 * wanted.sum()
    ]
    unused += [
        f"{one.name} is not used: it has an assay, but is not the material that is chosen."
        for one in own
        if one.passed_over and one.name not in {raw.name for raw, _ in used} and one.leaves.keys() & wanted_g
    ]
    return sorted(used, key=lambda each: -each[1] * sum(each[0].leaves.values())), unused


def strangers(material: RawMaterial, oxides: Sequence[str]) -> dict[str, float]:
    return {oxide: share for oxide, share in material.leaves.items() if oxide not in oxides}


def _named(line: str) -> tuple[str, str]:
    found = re.fullmatch(r"([^:]{1,60}):(.+)", line) or re.fullmatch(rf"(\S{{1,60}}) ({_AMOUNT} ?%?)", line)
    if not found:
        raise GlassloopError(f"Cannot read the assay {shown(line)}. {_EXAMPLE}")
    return found[1].strip(), found[2].strip()


def _assayed(name: str, assay: str, chosen: Mapping[str, RawMaterial]) -> RawMaterial:
    """From a known material's purity, or from any material's oxides in wt%."""
    every = [
        *chosen.values(),
        *(raw_material(oxide, each) for oxide in OXIDES for each in choices_for(oxide)),
    ]
    known = next(
        (one for one in every if squash(name) in map(squash, (one.name, one.about or one.name))), None
    )
    if purity := re.fullmatch(rf"{_AMOUNT} ?%?", assay):
        if not known:
            raise GlassloopError(f"{shown(name)} is not a raw material that glassloop knows. {_EXAMPLE}")
        if not 50 <= _number(purity[1]) <= 100:
            raise GlassloopError(f"The purity of {name} is {assay}; it must be from 50 to 100%.")
        return known.at_purity(_number(purity[1]))
    leaves = _analysis(name, assay)
    if not 0.05 <= sum(leaves.values()) <= 1.005:
        raise GlassloopError(
            f"The oxides of {name} add up to {100 * sum(leaves.values()):g} wt%; it must be from 5 to 100."
        )
    if known and max(leaves, key=leaves.__getitem__) not in known.leaves:
        raise GlassloopError(f"The assay of {name} must be mostly {' or '.join(known.leaves)}.")
    hazard, handling = (known.hazard, known.handling) if known else (hazard_of(leaves), "")
    return RawMaterial(known.name if known else name, leaves, "as assayed", hazard, handling)


def _analysis(name: str, assay: str) -> dict[str, float]:
    """What is lost on ignition leaves nothing, whether it is listed or not."""
    text = re.sub(r"(?:wt\.? ?)?%|=", " ", assay, flags=re.I)
    amount_first = not text[0].isalpha()
    term = rf"{_AMOUNT} *{_OXIDE}" if amount_first else rf"{_OXIDE} +{_AMOUNT}"
    if re.sub(term, "", text).strip(" ,;"):
        raise GlassloopError(f"Cannot read the assay of {name}. {_EXAMPLE}")
    leaves: dict[str, float] = {}
    for pair in re.findall(term, text):
        amount, word = pair if amount_first else pair[::-1]
        if word.lower() not in ("loi", "h2o", "co2") and _number(amount):
            if (oxide := oxide_name(word)) in leaves:
                raise GlassloopError(f"The assay of {name} has {oxide} twice.")
            leaves[oxide] = _number(amount) / 100
    return leaves


def _number(text: str) -> float:
    return float(text.replace(",", "."))
