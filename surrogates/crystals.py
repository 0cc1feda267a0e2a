"""Crystal structures from CIF and POSCAR text, read by ASE."""

import io
import re
import warnings

import numpy as np
import pandas as pd
from ase import Atoms
from ase.io.cif import parse_cif
from ase.io.vasp import read_vasp_configuration

from glasschem.errors import GlassloopError

MAX_SITES = 5000
# ASE's search for equivalent sites in a CIF takes time with the square of their number.
MAX_CIF_SITES = 1000


def parse_structure(text: str, name: str) -> Atoms:
    """The one structure in a CIF or a POSCAR. The content tells which it is, whatever the file is called."""
    text = "\n".join(text.splitlines()) + "\n"
    is_cif = re.search(r"^\s*(_cell[_.]|_atom_site|loop_)", text, re.MULTILINE | re.IGNORECASE)
    try:
        # ASE warns of layout that it can read anyway, such as a site that symmetry repeats.
        with warnings.catch_warnings(action="ignore"):
            return _from_cif(text) if is_cif else _from_poscar(text)
    except GlassloopError as error:
        raise GlassloopError(f"Cannot read {name}: {error}") from None
    except Exception as error:  # ASE's readers raise every kind, assertions included
        kind = "a whole CIF" if is_cif else "a CIF, nor a whole POSCAR with its line of element symbols"
        raise GlassloopError(f"Cannot read {name}: it is not {kind}.") from error


def _from_cif(text: str) -> Atoms:
    data = io.BytesIO(text.encode("ascii", errors="replace"))
    blocks = [block for block in parse_cif(data) if block.has_structure()]
    if len(blocks) != 1:
        raise GlassloopError(f"it holds {len(blocks)} structures, and a file must hold one.")
    _check_size(len(blocks[0].get_symbols()), MAX_CIF_SITES)
    if blocks[0].get_cell().rank < 3:
        raise GlassloopError("it lacks some of the cell's lengths and angles.")
    return blocks[0].get_atoms()


def _from_poscar(text: str) -> Atoms:
    for line in text.splitlines()[5:7]:
        if counts := re.fullmatch(r"([\d\s]+)(!.*)?", line):
            _check_size(sum(map(int, counts[1].split())), MAX_SITES)
    return read_vasp_configuration(io.StringIO(text))


def _check_size(sites: int, limit: int) -> None:
    if sites > limit:
        raise GlassloopError(f"it lists {sites:,} sites; the limit is {limit:,}.")


def occupancies(atoms: Atoms) -> pd.DataFrame:
    """How much of each element is on each site. A CIF can give shared and partly empty sites."""
    by_kind = atoms.info.get("occupancy", {})
    kinds = atoms.arrays.get("spacegroup_kinds", np.arange(len(atoms)))
    sites = []
    for symbol, kind in zip(atoms.get_chemical_symbols(), kinds, strict=True):
        listed = by_kind.get(str(kind), {})
        # An atom substituted after the file was read has its site to itself. A CIF's ? and . count as 1.
        shares = listed if symbol in listed else {symbol: 1}
        sites.append({element: 1 if share in ("?", ".") else share for element, share in shares.items()})
    table = pd.DataFrame(sites).fillna(0).apply(pd.to_numeric, errors="coerce")
    possible = (table >= 0).all(axis=1) & table.sum(axis=1).between(1e-6, 1.02)
    if not possible.all():
        site = int(possible.argmin())
        raise GlassloopError(f"Site {site + 1} has the occupancies {sites[site]}; their sum must be 0 to 1.")
    return table
