"""What is weighed out to get each oxide into a glass."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from glasschem.elements import atomic_mass, element_table
from glasschem.errors import GlassloopError
from glasschem.oxides import atoms_of, formula_mass, oxide_name

# For each oxide, what it may be weighed as, the usual first. Any other is weighed as itself.
_CHOICES = {
    "Li2O": "Li2CO3 LiNO3 Li2B4O7",
    "Na2O": "Na2CO3 NaNO3 Na2SO4 NaAlSi3O8",
    "K2O": "K2CO3 KNO3 KAlSi3O8",
    "Rb2O": "Rb2CO3 RbNO3",
    "Cs2O": "Cs2CO3 CsNO3",
    "MgO": "MgO MgCO3 Mg(OH)2 CaMg(CO3)2",
    "CaO": "CaCO3 Ca(OH)2 CaSiO3",
    "SrO": "SrCO3 Sr(NO3)2",
    "BaO": "BaCO3 Ba(NO3)2",
    "B2O3": "H3BO3 B2O3 Na2B4O7 Na2B4O7·5H2O Na2B4O7·10H2O",
    "Al2O3": "Al2O3 Al(OH)3 Al2Si2O5(OH)4",
    "P2O5": "NH4H2PO4 (NH4)2HPO4 P2O5 NaPO3 NaH2PO4 KH2PO4 CaHPO4 Al(PO3)3 Ba(PO3)2",
    "ZrO2": "ZrO2 ZrSiO4",
    "PbO": "PbO Pb3O4 Pb(NO3)2",
    "MnO": "MnCO3 MnO2",
    "FeO": "FeC2O4·2H2O",
    "CoO": "CoO Co3O4",
    "Ce2O3": "CeO2",
    "Pr2O3": "Pr6O11",
    "Tb2O3": "Tb4O7",
    "Ag2O": "AgNO3 Ag2O",
    "Tl2O": "Tl2CO3",
    "SO3": "Na2SO4 K2SO4 CaSO4 SO3",
    "F": "CaF2 NaF KF AlF3 Na3AlF6 Na2SiF6 NH4F",
    "Cl": "NaCl KCl NH4Cl",
}
_NAMES = {
    "H3BO3": "boric acid",
    "Na2B4O7": "anhydrous borax",
    "Na2B4O7·5H2O": "borax pentahydrate",
    "Na2B4O7·10H2O": "borax",
    "NaAlSi3O8": "soda feldspar",
    "KAlSi3O8": "potash feldspar",
    "CaMg(CO3)2": "dolomite",
    "CaSiO3": "wollastonite",
    "Al2Si2O5(OH)4": "kaolin",
    "ZrSiO4": "zircon",
    "Pb3O4": "red lead",
    "CaF2": "fluorspar",
    "Na3AlF6": "cryolite",
}
# What the cations of a mineral or a salt become in a melt. H, C and N leave it.
_BECOMES = "Li2O Na2O K2O MgO CaO BaO B2O3 Al2O3 SiO2 P2O5 ZrO2 SO3"
# Rough bulk prices of the usual raw materials, in USD/kg, as a language model recalled them.
_PRICES = """
    SiO2 0.08 B2O3 0.9 Al2O3 0.6 P2O5 1 GeO2 1200 TeO2 70 Li2O 12 Na2O 0.3 K2O 1.2 Rb2O 900 Cs2O 120 MgO 0.6
    CaO 0.1 SrO 1.2 BaO 0.6 ZnO 2.8 PbO 2.5 Bi2O3 12 TiO2 3 ZrO2 6 Nb2O5 40 Ta2O5 220 WO3 30 MoO3 30 V2O5 15
    La2O3 2 Y2O3 7 Gd2O3 30 CeO2 2 Fe2O3 1 SnO2 28 Sb2O3 15 Ga2O3 300 SO3 0.15 H2O 0.001 F 0.5 Cl 0.1
"""
# Reminders by cation. They do not replace the supplier's safety data sheet.
_HAZARDS = {
    "Si": "Fine quartz dust causes silicosis: weigh it under extraction.",
    "B": "Toxic to reproduction. Any water in it makes it froth: heat slowly.",
    "P": "Can attack platinum.",
    "Li": "Harmful if swallowed.",
    "Ag": "Corrosive. Can attack platinum.",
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
    "N": "An oxidiser that gives off nitrogen oxides: melt under extraction.",
    "S": "Gives off sulfur oxides, and much of it is lost from the melt.",
    "F": "Toxic. Gives off corrosive fluorides, and much of it is lost from the melt: melt under extraction.",
    "Cl": "Gives off corrosive chlorides, and much of it is lost from the melt.",
}
_HYGROSCOPIC = ("Na2CO3", "K2CO3", "Rb2CO3", "Cs2CO3", "LiNO3", "MgO", "B2O3", "P2O5", "La2O3", "Nd2O3")


@dataclass(frozen=True)
class RawMaterial:
    """`leaves` has the grams of each oxide that a gram of it leaves in the melt."""

    name: str
    leaves: Mapping[str, float]
    # Each is empty where there is nothing to say.
    about: str = ""
    hazard: str = ""
    handling: str = ""
    # Another material has been chosen for its oxide.
    passed_over: bool = False

    def at_purity(self, percent: float) -> "RawMaterial":
        """The rest is taken to leave the melt, as moisture does."""
        leaves = {oxide: share * percent / 100 for oxide, share in self.leaves.items()}
        return replace(self, leaves=leaves, about=f"{percent:g}% pure")


def choices_for(oxide: str) -> list[str]:
    """The raw materials of an oxide, the usual one first."""
    return _CHOICES.get(oxide, oxide).split()


@cache
def raw_material(oxide: str, formula: str = "") -> RawMaterial:
    """One of an oxide's `choices_for`, pure and dry: by default, the usual one."""
    oxide = oxide_name(oxide)
    formula = formula or choices_for(oxide)[0]
    if formula not in choices_for(oxide):
        raise GlassloopError(
            f"{oxide} can be weighed as {', '.join(choices_for(oxide))}, but not '{formula[:60]}'."
        )
    atoms, leaves = _atoms(formula), {}
    mass = sum(atomic_mass(symbol) * count for symbol, count in atoms.items())
    # The oxide that it is chosen for has first claim on its cation.
    for symbol, each in {atoms_of(each)[0][0]: each for each in (*_BECOMES.split(), oxide)}.items():
        if symbol in atoms:
            leaves[each] = atoms[symbol] / atoms_of(each)[0][1] * formula_mass(each) / mass
    leaves = {oxide: 1.0} if formula == oxide else leaves
    ammonium = "Gives off ammonia: calcine slowly under extraction." * ("NH4" in formula)
    handling = "Takes up water from the air: dry it before weighing." * (formula in _HYGROSCOPIC)
    hazard = " ".join(filter(None, [ammonium, hazard_of(leaves), _HAZARDS["N"] * ("NO3" in formula)]))
    return RawMaterial(formula, leaves, _NAMES.get(formula, ""), hazard, handling)


def hazard_of(leaves: Mapping[str, float]) -> str:
    """Of a material that leaves these oxides. Traces are passed over."""
    cations = (atoms_of(oxide)[0][0] for oxide, share in leaves.items() if share >= 0.001)
    return " ".join(dict.fromkeys(_HAZARDS[cation] for cation in cations if cation in _HAZARDS))


def price_usd_kg(oxide: str) -> float:
    """Of the raw material for a kilogram of an oxide. It goes by the element, in any oxidation state."""
    (symbol, count), prices = atoms_of(oxide)[0], element_table()["price_usd_kg"]
    price = _element_prices().get(symbol) or prices.fillna(prices.max())[symbol]
    return price * count * atomic_mass(symbol) / formula_mass(oxide)


@cache
def _element_prices() -> dict[str, float]:
    """For a kilogram of each element, as its usual raw material. A rarer one costs what the element does."""
    words, prices = _PRICES.split(), {}
    for oxide, price in zip(words[::2], words[1::2], strict=True):
        symbol, count = atoms_of(oxide)[0]
        share = raw_material(oxide).leaves[oxide] * count * atomic_mass(symbol) / formula_mass(oxide)
        prices[symbol] = float(price) / share
    return prices


def _atoms(formula: str) -> Counter[str]:
    """With brackets and water of crystallisation multiplied out."""
    flat = re.sub(
        r"\((\w+)\)(\d)",
        lambda found: found[1] * int(found[2]),
        re.sub(r"·(\d+)H2O", lambda found: "H2O" * int(found[1]), formula),
    )
    return Counter(symbol for symbol, count in atoms_of(flat) for _ in range(count))
