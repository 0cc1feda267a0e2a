"""The chance of an amorphous rod in each mould."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from agent.settings.sections import LabSettings
from agent.workspace import Workspace
from glasschem import display
from glasschem.errors import GlassloopError
from glasschem.schema.items import RIBBON_MM
from glasschem.systems import MaterialSystem

_WIDEST_MM = 500


def moulds_of(workspace: Workspace | None, system: MaterialSystem) -> list[float]:
    """The lab's, from the narrowest; outside a campaign, the default ones."""
    if "cast" not in system.processes:
        return []
    return workspace.settings.moulds_mm if workspace else LabSettings().moulds_mm


def read_diameters(diameters_mm: Any, system: MaterialSystem) -> list[float]:
    if "cast" not in system.processes:
        raise GlassloopError(f"Rods are not cast of {system.plural}. `predict` gives p_glass.")
    is_several = isinstance(diameters_mm, Iterable) and not isinstance(diameters_mm, str)
    diameters = list(diameters_mm) if is_several else [diameters_mm]
    for each in diameters:
        if not (isinstance(each, Real) and RIBBON_MM <= float(each) <= _WIDEST_MM):
            raise GlassloopError(
                f"A diameter is {each!r}; it must be a number from {RIBBON_MM} to {_WIDEST_MM} mm."
            )
    return diameters


def as_proposed(proposals: Sequence[Mapping[str, Any]], summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """All of a round's proposals, each with its `reason` in the shown units, and with the `chances` that it
    had then: pairs of a mould and its chance."""
    chances = summary.get("chances", [[]] * len(proposals))
    reasons = summary.get("reasons", {}).get(display.UNITS.get().name) or [row["reason"] for row in proposals]
    return [
        {**row, "chances": pairs, "reason": reason}
        for row, pairs, reason in zip(proposals, chances, reasons, strict=True)
    ]
