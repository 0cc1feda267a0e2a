"""Center-Environment features of the sites of a crystal (Tang et al., J. Mater. Inf. 5, 38, 2025).

For a property p of the elements, a site's `center` feature is p of its own atom. Its `environment` feature
is the mean of p over its neighbours within a cut-off, periodic images included, weighted by 1 / distance.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from ase import Atoms
from ase.neighborlist import neighbor_list
from scipy.sparse import csr_array

from glasschem.elements import element_table
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FILE_BYTES
from papers.sites.crystals import MAX_SITES, occupancies, parse_structure

PROPERTIES = (
    *("number", "mass", "group", "period", "mendeleev_number", "valence_electrons"),
    *("radius_a", "covalent_radius_a", "volume_cm3_mol", "density_g_cm3"),
    *("electronegativity", "miedema_potential_v", "electron_density"),
    *("ionisation_kj_mol", "electron_affinity_ev"),
    *("melting_k", "boiling_k", "cohesive_kj_mol", "fusion_kj_mol", "bulk_modulus_gpa"),
)
FEATURES = tuple(f"{part}_{name}" for part in ("center", "environment") for name in PROPERTIES)
MAX_CUTOFF_A = 12.0
# No crystal is denser in atoms than this, or has atoms closer: diamond has 5.7 Å³ an atom, and H2 is 0.74 Å.
_LEAST_VOLUME_A3, _LEAST_DISTANCE_A = 2.0, 0.5


def center_environment(structure: str | os.PathLike[str] | Atoms, cutoff_a: float = 4.0) -> pd.DataFrame:
    """A row for each site of a CIF file, a POSCAR file or an ASE `Atoms`, in the structure's order.

    The columns are `site` (counted from 1), `element`, `neighbours`, and the 40 features. `cutoff_a` is in Å.
    """
    atoms = structure if isinstance(structure, Atoms) else _read(Path(structure))
    weights = neighbour_weights(atoms, cutoff_a)
    table = pd.DataFrame(site_features(weights, occupancies(atoms)), columns=list(FEATURES))
    sites = {"site": table.index + 1, "element": list(atoms.symbols), "neighbours": np.diff(weights.indptr)}
    return pd.DataFrame(sites).join(table)


def _read(path: Path) -> Atoms:
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise GlassloopError(f"{path} is not a file of at most {MAX_FILE_BYTES // 10**6} MB.")
    return parse_structure(path.read_text(encoding="utf-8-sig", errors="replace"), path.name)


def neighbour_weights(atoms: Atoms, cutoff_a: float) -> csr_array:
    """1 / distance from each site (row) to its neighbours, with an entry for each periodic image."""
    if not 0 < cutoff_a <= MAX_CUTOFF_A:
        raise GlassloopError(
            f"The cut-off is {cutoff_a:g} Å; it must be above 0 and at most {MAX_CUTOFF_A:g}."
        )
    if not 0 < len(atoms) <= MAX_SITES:
        raise GlassloopError(f"The structure has {len(atoms):,} sites; it may have 1 to {MAX_SITES:,}.")
    if not (np.isfinite(atoms.positions).all() and np.isfinite(atoms.cell.array).all()):
        raise GlassloopError("A position or a cell vector is not a number.")
    if atoms.pbc.all() and (
        atoms.cell.volume < _LEAST_VOLUME_A3 * len(atoms)
        or atoms.cell.volume < _LEAST_DISTANCE_A * atoms.cell.areas().max()
    ):
        raise GlassloopError(
            f"The cell, of {atoms.cell.volume:.3g} Å³, is too small or flat. Is it in ångström?"
        )
    # The margin keeps a shell that lies just at the cut-off whole, whatever the rounding.
    site, neighbour, distance_a = neighbor_list("ijd", atoms, cutoff_a + 1e-4)
    counts = np.bincount(site, minlength=len(atoms))
    if not counts.all():
        raise GlassloopError(
            f"Site {counts.argmin() + 1} has no neighbour within {cutoff_a:g} Å. Raise the cut-off."
        )
    if (closest := distance_a.min()) < _LEAST_DISTANCE_A:
        first, second = site[distance_a.argmin()] + 1, neighbour[distance_a.argmin()] + 1
        raise GlassloopError(
            f"Sites {first} and {second} are only {closest:.2f} Å apart. Remove one of them."
        )
    return csr_array((1 / distance_a, neighbour, np.append(0, counts.cumsum())), shape=(len(atoms),) * 2)


def site_features(weights: csr_array, occupancy: pd.DataFrame) -> np.ndarray:
    """The `FEATURES` of each site, given how much of each element (columns) is on it.

    A property that is unknown for one of the elements is NaN throughout.
    """
    table = element_table()
    if unknown := [symbol for symbol in occupancy if symbol not in table.index]:
        raise GlassloopError(f"glassloop has no data for the element {unknown[0]}.")
    shares = occupancy.to_numpy(float)
    totals, filled = (
        shares @ table.loc[occupancy.columns, list(PROPERTIES)].to_numpy(),
        shares.sum(1)[:, None],
    )
    return np.hstack([totals / filled, (weights @ totals) / (weights @ filled)])
