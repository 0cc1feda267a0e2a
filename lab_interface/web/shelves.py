"""Where each element or oxide stands, for clicking a shelf together."""

from glasschem.elements import data_rows
from glasschem.oxides import OXIDES

_USUAL_OXIDES = {
    "Network formers": "SiO2 B2O3 P2O5 GeO2 TeO2 V2O5",
    "Intermediates": "Al2O3 Ga2O3 TiO2 ZrO2 ZnO PbO Bi2O3 Nb2O5 Ta2O5 WO3 MoO3",
    "Alkalis and alkaline earths": "Li2O Na2O K2O Cs2O MgO CaO SrO BaO",
    "Rare earths": "Y2O3 La2O3 CeO2 Nd2O3 Gd2O3 Er2O3 Yb2O3",
    "Fining agents and colourants": "SO3 SnO2 Sb2O3 F Cl Fe2O3 MnO Cr2O3 CoO NiO CuO",
}
OXIDE_GROUPS = {title: names.split() for title, names in _USUAL_OXIDES.items()}
OTHER_OXIDES = sorted({*OXIDES}.difference(*OXIDE_GROUPS.values()))
# The atomic numbers at which the two rows under the table begin.
_F_BLOCK = {57: 9, 89: 10}


def periodic_table() -> list[tuple[str, int, int]]:
    """Each element's symbol, row and column, as far as uranium."""
    places = []
    for element in data_rows("elements.csv")[:92]:
        number = int(element["number"])
        first = next((first for first in _F_BLOCK if first <= number < first + 15), None)
        place = (_F_BLOCK[first], 3 + number - first) if first else (element["period"], element["group"])
        places.append((element["symbol"], int(place[0]), int(place[1])))
    return places
