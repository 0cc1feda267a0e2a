"""Crystal structures from CIF and POSCAR text, read by ASE."""

import io
import re

import numpy as np
import pandas as pd
from ase import Atoms
from ase.io.vasp import read_vasp_configuration

from glasschem.errors import GlassloopError
from papers.sites.cif import from_cif

MAX_SITES = 5000


def parse_structure(text: str, name: str) -> Atoms:
    """The one structure in a CIF or a POSCAR. The content tells which it is, whatever the file is called."""
    text = "\n".join(text.splitlines()) + "\n"
    is_cif = re.search(r"^\s*(_cell[_.]|_atom_site|loop_)", text, re.MULTILINE | re.IGNORECASE)
    try:
        return from_cif(text) if is_cif else _from_poscar(text)
    except GlassloopError as error:
        raise GlassloopError(f"Cannot read {name}: {error}") from None
    except Exception as error:  # ASE's readers raise every kind, assertions included
        kind = "a whole CIF" if is_cif else "a CIF, nor a whole POSCAR with its line of element symbols"
        raise GlassloopError(f"Cannot read {name}: it is not {kind}.") from error


def _from_poscar(text: str) -> Atoms:
    lines = [re.split("[!#]", line)[0] for line in text.splitlines()]
    if lines[5].split()[0].isdigit():
        # VASP 4 has no line of symbols. ASE would pick them out of any title, and read "BCC Nb" as boron.
        if not re.fullmatch(rf"\s*([A-Z][a-z]?\d*\s*){{{len(lines[5].split())}}}", lines[0]):
            raise GlassloopError("it names no elements. Add a line of their symbols above the counts.")
        lines.insert(5, " ".join(re.findall("[A-Z][a-z]?", lines[0])))
    lines[5] = re.sub(r"[_/]\S*", "", lines[5]).title()  # VASP 6 adds the potential, as in Nb_sv/a1b2
    if (sites := sum(map(int, lines[6].split()))) > MAX_SITES:
        raise GlassloopError(f"it lists {sites:,} sites; the limit is {MAX_SITES:,}.")
    return read_vasp_configuration(io.StringIO("\n".join(lines)))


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
