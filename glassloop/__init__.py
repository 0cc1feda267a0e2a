"""Closed-loop discovery of metallic and oxide glasses."""

from typing import TYPE_CHECKING, Literal

from glasschem.errors import GlassloopError
from glasschem.systems import system_named
from glassloop.campaign import AnyPath, Campaign

if TYPE_CHECKING:
    import ase
    import pandas as pd

__all__ = ["Campaign", "GlassloopError", "center_environment", "literature"]


def literature(system: Literal["alloy", "oxide"] = "alloy", reports: bool = False) -> "pd.DataFrame":
    """The bundled literature, with a `formula` column and a row for each composition, or each report."""
    from glasschem import bundled

    material = system_named(system)
    return bundled.reports(material.editions[-1]) if reports else material.literature()


def center_environment(structure: "AnyPath | ase.Atoms", cutoff_a: float = 4.0) -> "pd.DataFrame":
    """Center-Environment features, with a row for each site of a CIF or POSCAR file or of ASE atoms."""
    from papers.sites import center_environment as features

    return features.center_environment(structure, cutoff_a)
