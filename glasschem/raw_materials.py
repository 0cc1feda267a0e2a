"""What is weighed out to get each oxide into a glass."""

from dataclasses import dataclass

from glasschem.oxides import atoms_of, formula_mass, oxide_name

_CARBONATES = ("Li2O", "Na2O", "K2O", "Rb2O", "Cs2O", "CaO", "SrO", "BaO", "MnO")
# Oxides that are too reactive or unstable to weigh: the usual reagent, and its name.
_REAGENTS = {
    **{oxide: (f"{oxide[:-1]}CO3", "carbonate") for oxide in _CARBONATES},
    "B2O3": ("H3BO3", "boric acid"),
    "P2O5": ("NH4H2PO4", "ammonium dihydrogen phosphate"),
    "Ag2O": ("AgNO3", "nitrate"),
    "Tl2O": ("Tl2CO3", "carbonate"),
}
# Reminders by cation. They do not replace the supplier's safety data sheet.
_HAZARDS = {
    "Si": "Fine quartz dust causes silicosis: weigh it under extraction.",
    "B": "Toxic to reproduction. It froths as it loses water: heat slowly.",
    "P": "Gives off ammonia: calcine slowly under extraction. Can attack platinum.",
    "Li": "Harmful if swallowed.",
    "Ag": "Corrosive oxidiser that gives off nitrogen oxides. Can attack platinum.",
    "Ba": "Harmful if swallowed.",
    "Be": "Very toxic by inhalation, and a carcinogen.",
    "Bi": "Can attack platinum.",
    "Cr": "Chromium(VI), which can form in the melt, is toxic and a carcinogen.",
    "Os": "Forms volatile OsO4, which is very toxic.",
    "Pb": "Toxic, also to reproduction, and volatile from the melt. Can attack platinum.",
    **dict.fromkeys(["As", "Cd"], "Very toxic, a carcinogen, and volatile from the melt."),
    **dict.fromkeys(["Hg", "Tl", "Se"], "Very toxic, and volatile from the melt."),
    **dict.fromkeys(["Sb", "Te", "V"], "Toxic dust and fumes: melt under extraction."),
    **dict.fromkeys(["Co", "Ni"], "A sensitiser, and a carcinogen by inhalation."),
    **dict.fromkeys(["Tc", "Pm", "Ra", "Th", "U", "Np", "Pu", "Am", "Cm"], "Radioactive."),
    "S": "Corrosive, and never weighed as such: batch it as a sulfate of another component.",
}
_HYGROSCOPIC = ("Na2O", "K2O", "Rb2O", "Cs2O", "MgO", "La2O3", "Nd2O3")


@dataclass(frozen=True)
class RawMaterial:
    """A reagent that leaves `oxide` in the melt. `hazard` and `handling` are empty where there is no note."""

    oxide: str
    formula: str
    kind: str
    grams_per_gram_oxide: float
    hazard: str
    handling: str


def raw_material(oxide: str) -> RawMaterial:
    """The usual pure, dry reagent for an oxide: the oxide itself, unless another is customary."""
    oxide = oxide_name(oxide)
    formula, kind = _REAGENTS.get(oxide, (oxide, "oxide"))
    cation, per_oxide = atoms_of(oxide)[0]
    moles = per_oxide / dict(atoms_of(formula))[cation]
    return RawMaterial(
        oxide=oxide,
        formula=formula,
        kind=kind,
        grams_per_gram_oxide=moles * formula_mass(formula) / formula_mass(oxide),
        hazard=_HAZARDS.get(cation, ""),
        handling="Takes up water from the air: dry it before weighing." if oxide in _HYGROSCOPIC else "",
    )
