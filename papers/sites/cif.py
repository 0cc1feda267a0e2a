"""A crystal from the tags of a CIF, as ASE parses them.

ASE's own way from tags to atoms reads NB as nitrogen, takes the first origin and the standard axes whatever
the file says, and loses some of the elements that share a site. Each would give wrong features in silence.
"""

import io
import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from ase import Atoms
from ase.data import atomic_numbers
from ase.io.cif import CIFBlock, parse_cif
from ase.spacegroup.spacegroup import Spacegroup, SpacegroupNotFoundError, spacegroup_from_data
from scipy.spatial import KDTree

from glasschem.errors import GlassloopError

# ASE's search for equivalent sites takes time with the square of their number.
MAX_CIF_SITES = 1000
# Fractional coordinates this close are one site, so that 0.333 will do for a third.
_SAME_SITE = 2e-3
# What follows a space group's name to give its origin or its axes: F d -3 m :2, F d -3 m Z, R -3 m H.
_SETTINGS = {"1": 1, "S": 1, "H": 1, "2": 2, "Z": 2, "R": 2}


def from_cif(text: str) -> Atoms:
    """The full cell. `info["occupancy"]` and the array `spacegroup_kinds` are as ASE would give them."""
    block = _one_block(text)
    if block.get_cell().rank < 3:
        raise GlassloopError("it lacks some of the cell's lengths and angles.")
    elements = _elements(block)
    if len(elements) > MAX_CIF_SITES:
        raise GlassloopError(f"it lists {len(elements):,} sites; the limit is {MAX_CIF_SITES:,}.")
    listed = CIFBlock("", {**block, "_atom_site_type_symbol": [*elements]}).get_unsymmetrized_structure()
    points = listed.get_scaled_positions()
    sites, kinds = _space_group(block).equivalent_sites(points, onduplicates="keep", symprec=_SAME_SITE)

    # The second % folds a tiny negative number, which the first rounds up to 1.
    nearest = KDTree(sites % 1 % 1, boxsize=1).query(points)[1]
    shares = [1 if share in ("?", ".") else share for share in block.get("_atom_site_occupancy", [])]
    rows = pd.DataFrame({"kind": np.take(kinds, nearest), "site": nearest, "element": elements})
    rows["share"] = np.array(shares or 1, float)
    # Rows on one site add up, as Fe2+ and Fe3+ do. Whole atoms that repeat, or that symmetry repeats, do not.
    rows = rows[~(rows.duplicated() & (rows["share"] == 1))]
    table = rows.groupby(["kind", "site", "element"])["share"].sum().groupby(["kind", "element"]).max()
    occupancy = {kind: table[kind].to_dict() for kind in set(kinds)}
    symbols = [max(occupancy[kind], key=occupancy[kind].get) for kind in kinds]
    atoms = Atoms(symbols, scaled_positions=sites, cell=listed.cell, pbc=True)
    atoms.info["occupancy"] = {str(kind): each for kind, each in occupancy.items()}
    atoms.new_array("spacegroup_kinds", np.array(kinds))
    return atoms


def _one_block(text: str) -> CIFBlock:
    """The block that has atoms, with its tags spelt one way and every column of sites a list."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        parsed = list(parse_cif(io.BytesIO(text.encode("ascii", errors="replace"))))
    for warning in caught or ():
        # ASE drops such a row, which may be an atom.
        if row := re.match(r"Wrong number \d+ of tokens, expected (\d+): (.*)", str(warning.message)):
            raise GlassloopError(f"a loop has {row[1]} columns, but one of its rows is {row[2][:200]}.")
    blocks = [{tag.replace(".", "_"): value for tag, value in block.items()} for block in parsed]
    blocks = [tags for tags in blocks if {"_atom_site_fract_x", "_atom_site_cartn_x"} & set(tags)]
    if len(blocks) != 1:
        raise GlassloopError(f"it holds {len(blocks)} structures, and a file must hold one.")
    single = {tag: [value] for tag, value in blocks[0].items() if not isinstance(value, list)}
    return CIFBlock("", blocks[0] | {tag: column for tag, column in single.items() if "_atom_site" in tag})


def _elements(block: CIFBlock) -> list[str]:
    types = block.get("_atom_site_type_symbol")
    return [_element(str(label), is_type=bool(types)) for label in types or block.get("_atom_site_label")]


def _element(label: str, is_type: bool) -> str:
    """From a type such as NB or O2-, or from a site's label such as SiA or Ow1."""
    letters = re.split(r"[^A-Za-z]", label)[0]
    first, pair = letters[:1].upper(), letters[:2].capitalize()
    if not is_type and letters[1:2].isupper() and first in atomic_numbers and pair in atomic_numbers:
        raise GlassloopError(f"the site {label} could be {pair} or {first}. Write it as {pair}1 or {first}1.")
    if pair in atomic_numbers:
        return pair
    if len(letters) > 2 or first not in (*atomic_numbers, "D"):
        raise GlassloopError(f"the site {label} does not name an element.")
    return first.replace("D", "H")


def _space_group(block: CIFBlock) -> Spacegroup:
    """The operations that the file lists; or those of the group that it names, if that leaves no doubt."""

    def given(*tags: str) -> str:
        return next((str(block[tag]).strip() for tag in tags if block.get(tag, "?") not in ("?", ".")), "")

    if listed := block.get("_space_group_symop_operation_xyz") or block.get("_symmetry_equiv_pos_as_xyz"):
        return spacegroup_from_data(no=1, setting=1, sitesym=np.atleast_1d(listed).tolist())
    number = given("_space_group_it_number", "_symmetry_int_tables_number")
    name = given("_space_group_name_h-m_alt", "_symmetry_space_group_name_h-m") or number
    if number == "1" or not (name or any("symop" in tag or "hall" in tag for tag in block)):
        return Spacegroup(1)
    symbol, *suffix = re.split(r"\s*(?::\s*|(?<=.)(?=[SZHR]$))", name)
    code = "".join(suffix) or given("_space_group_it_coordinate_system_code", "_symmetry_space_group_setting")
    cell, fitting = block.get_cell().array, []
    metric = cell @ cell.T
    for setting in [_SETTINGS[code.upper()]] if code.upper() in _SETTINGS else (1, 2):
        with suppress(SpacegroupNotFoundError):
            group = Spacegroup(int(symbol) if symbol.isdigit() else symbol.replace("_", ""), setting)
            turned = group.rotations.transpose(0, 2, 1) @ metric @ group.rotations
            if np.allclose(turned, metric, atol=0.01 * metric.diagonal().min()):
                fitting.append(group)
    if len(fitting) != 1:
        cause = (
            "has two origins (add :1 or :2 to its name)" if fitting else "is not a standard one for this cell"
        )
        raise GlassloopError(
            f"it lists no symmetry operations, and its space group{name and ' '}{name} {cause}. "
            "Save it with its operations, or as a POSCAR."
        )
    return fitting[0]
