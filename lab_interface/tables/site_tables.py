"""Tables of Center-Environment features, from users' structure files and lists of them."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from glasschem.errors import GlassloopError
from glasschem.schema.spelling import as_text
from lab_interface.reading.files import decode, read_bytes
from lab_interface.tables.reading import read_grid
from lab_interface.tables.text import guarded
from papers.sites.center_environment import center_environment
from papers.sites.crystals import parse_structure


def every_site(files: Sequence[Path], cutoff_a: float) -> pd.DataFrame:
    """A row for each site of each file."""
    tables = {path.as_posix(): _sites_of(path, cutoff_a) for path in files}
    return pd.concat(tables, names=["file"]).reset_index(level="file").reset_index(drop=True)


def listed_sites(listing: Path, cutoff_a: float) -> pd.DataFrame:
    """The rows of a table with the columns `file` and `site`, each with the features of that site.

    Further sites of the same structure are `site_2`, `site_3` and so on, and their features end likewise.
    """
    table = read_grid(listing)
    table = table.rename(columns=_usual_name)
    if not {"file", "site"} <= set(table) or table.empty or table.columns.has_duplicates:
        raise GlassloopError(f"{listing.name} needs one column called file, one called site, and some rows.")
    if table["file"].isna().any():
        raise GlassloopError(f"Data row {table['file'].isna().argmax() + 1} of {listing.name} has no file.")
    table["file"] = table["file"].map(as_text)
    structures = {
        name: _sites_of(listing.parent / name.replace("\\", "/"), cutoff_a).set_index("site")
        for name in table["file"].unique()
    }
    parts = [table]
    for column in table.filter(regex=r"^site(_\d+)?$"):
        rows = []
        for name, cell in zip(table["file"], table[column], strict=True):
            sites, site = structures[name], pd.to_numeric(cell, errors="coerce")
            if site not in sites.index:
                given = "empty" if pd.isna(cell) else as_text(cell)
                raise GlassloopError(f"The {column} of {name} is {given}; its sites are 1 to {len(sites)}.")
            rows.append(sites.loc[int(site)])
        parts.append(pd.DataFrame(rows, index=table.index).add_suffix(column.removeprefix("site")))
    joined = pd.concat(parts, axis=1)
    if joined.columns.has_duplicates:
        taken = joined.columns[joined.columns.duplicated()][0]
        raise GlassloopError(f"{listing.name} has a column called {taken}, as the features do. Rename it.")
    return joined


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet will not run."""
    cells = table.map(lambda cell: guarded(cell) if isinstance(cell, str) else cell).rename(columns=guarded)
    return cells.to_csv(index=False, float_format="%.12g", lineterminator="\n")


def _usual_name(header: str) -> str:
    found = re.fullmatch(r"(file|site)(?:[ _]?(\d+))?", header.strip().lower())
    if not found:
        return header
    return found[1] if found[2] in (None, "1") else f"{found[1]}_{found[2]}"


def _sites_of(path: Path, cutoff_a: float) -> pd.DataFrame:
    atoms = parse_structure(decode(read_bytes(path), str(path)), str(path))
    try:
        return center_environment(atoms, cutoff_a)
    except GlassloopError as error:
        raise GlassloopError(f"{path}: {error}") from None
