"""Closed-loop discovery of metallic and oxide glasses."""

from typing import TYPE_CHECKING, Any, Literal

from glasschem.errors import GlassloopError
from glasschem.systems import system_named
from glassloop.campaign import AnyPath, Campaign, log_notes

if TYPE_CHECKING:
    import ase
    import pandas as pd

__all__ = ["Campaign", "GlassloopError", "center_environment", "literature", "read_literature"]


def literature(system: Literal["alloy", "oxide"] = "alloy", reports: bool = False) -> "pd.DataFrame":
    """The bundled literature, with a `formula` column and a row for each composition, or each report."""
    from glasschem.literature import bundled

    material = system_named(system)
    return bundled.reports(material) if reports else bundled.literature(material)


def read_literature(
    path: "AnyPath | pd.DataFrame", sheet: str | None = None, *, reports: bool = False, **options: Any
) -> "pd.DataFrame":
    """A published table, in the columns of `literature()`. `options` are those of `glassloop import`.

    Bad rows are left out. What was left out is logged as warnings, and is in `.attrs["notes"]`.
    """
    from lab_interface.literature.reading import read_published
    from lab_interface.tables.options import TableOptions

    reading = read_published(path, None, TableOptions(sheet=sheet, **options))
    log_notes(reading.notes)
    table = reading.table(reports)
    table.attrs["notes"] = reading.notes
    return table


def center_environment(structure: "AnyPath | ase.Atoms", cutoff_a: float = 4.0) -> "pd.DataFrame":
    """Center-Environment features, with a row for each site of a CIF or POSCAR file or of ASE atoms."""
    from papers.sites import center_environment as features

    return features.center_environment(structure, cutoff_a)
