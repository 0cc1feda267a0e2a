"""Element properties and pair enthalpies, from elementy and matminer's Miedema tables."""

import ast
from typing import BinaryIO

import pandas as pd

KJ_MOL_PER_EV = 96.485
_COLUMNS = {
    "protons": "number",
    "mass": "mass",
    "radius_metallic": "radius_a",
    "radius_covalent": "covalent_radius_a",
    "melting_temperature": "melting_k",
    "boiling_temperature": "boiling_k",
    "cohesive_energy": "cohesive_kj_mol",
    "fusion_enthalpy": "fusion_kj_mol",
    "density": "density_g_cm3",
    "volume_miedema": "volume_cm3_mol",
    "electronegativity_pauling": "electronegativity",
    "electronegativity_miedema": "miedema_potential_v",
    "wigner_seitz_electron_density": "electron_density",
    "valence_electrons": "valence_electrons",
    "electron_affinity": "electron_affinity_ev",
    "mendeleev_pettifor": "mendeleev_number",
    "group": "group",
    "period": "period",
    "thermal_conductivity": "conductivity_w_m_k",
    "price": "price_usd_kg",
}
# The source's misprints, mended from the tables of the mendeleev package.
# Arsenic sublimes before it melts, and the source has those two temperatures the wrong way round.
_ERRATA = {
    ("P", "boiling_k"): 553.65,
    ("As", "melting_k"): 1090.15,
    ("As", "boiling_k"): 889.15,
    ("Rb", "mass"): 85.4678,
}


def read_elementy(source: BinaryIO) -> pd.DataFrame:
    """elementy keeps its table as Python source: take the literals from it without running it."""
    records = []
    for node in ast.walk(ast.parse(source.read())):
        if isinstance(node, ast.Dict):
            fields = {
                ast.literal_eval(key): value for key, value in zip(node.keys, node.values, strict=True) if key
            }
            if "symbol" in fields:
                del fields["orbitals"]
                records.append({name: ast.literal_eval(value) for name, value in fields.items()})
    return pd.DataFrame(records).set_index("symbol").sort_values("protons")


def build(elementy: pd.DataFrame, miedema: BinaryIO, pairs: BinaryIO) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every element's properties, gaps and all; and the enthalpies among those that have no gap."""
    table = elementy[list(_COLUMNS)].rename(columns=_COLUMNS)
    for cell, value in _ERRATA.items():
        table.loc[cell] = value
    # Metalloids have no metallic radius, and the one listed for Si is that of Al.
    table["radius_a"] = table["radius_a"].drop("Si").reindex(table.index).fillna(elementy["radius_empirical"])
    table["cohesive_kj_mol"] = (table["cohesive_kj_mol"] * KJ_MOL_PER_EV).round(1)
    table["ionisation_kj_mol"] = elementy["ionisation_energies"].str[0]
    moduli = pd.read_csv(miedema, index_col="element")
    table["bulk_modulus_gpa"] = moduli["compressibility"]  # the source's name; its values are moduli in GPa
    table["shear_modulus_gpa"] = moduli["shear_modulus"]

    half = pd.read_csv(pairs, sep=r"\s+").pivot_table(index="elem_A", columns="elem_B", values="delta_Hf")
    square = half.combine_first(half.T)
    whole = table.dropna().index.intersection(square.index, sort=False).drop("Th")  # Th-U is missing
    square = square.loc[whole, whole].rename_axis(index="symbol", columns=None)
    for symbol in whole:
        square.loc[symbol, symbol] = 0
    assert square.notna().all(axis=None)
    return table, square
