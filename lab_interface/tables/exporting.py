"""Write a campaign to a file, without destroying what a person has put in one."""

import os
from pathlib import Path

from agent.workspace import Workspace
from db.results import EXPORTED
from glasschem.display import STANDARD, showing
from glasschem.errors import GlassloopError, shown
from glasschem.saving import save
from lab_interface.reading.files import ZIP, read_bytes
from lab_interface.tables.importing import import_table
from lab_interface.tables.workbook import read_workbook
from lab_interface.tables.writing import SHEET, as_csv, as_workbook, results_grid

FORMATS = ("csv", "tsv", "xlsx")


def export_table(workspace: Workspace, path: str | os.PathLike[str], overwrite: bool = False) -> int:
    """Write the file whole or not at all, in the format of its suffix, and return its number of rows."""
    path = Path(path)
    data, count = _export(workspace, path.suffix.lower().removeprefix("."), path.stem)
    if path.exists():
        _check_no_other_sheet(path)
    if path.exists() and not overwrite and not _loses_nothing(workspace, path):
        raise GlassloopError(
            f"{path} exists, and is not an earlier export of this campaign's results. "
            "Choose another name, or give --overwrite."
        )
    save(path, data)
    return count


def export_bytes(workspace: Workspace, kind: str = "csv", name: str = "campaign") -> bytes:
    """The same, for a download. `kind` is one of FORMATS, or `eln` for a write-up."""
    return _export(workspace, kind, name)[0]


@showing(STANDARD)
def _export(workspace: Workspace, kind: str, name: str) -> tuple[bytes, int]:
    if kind not in (*FORMATS, "eln"):
        raise GlassloopError(f"Cannot export as '{kind}'. End the name in .csv, .tsv, .xlsx or .eln.")
    with workspace.log() as log:
        grid = results_grid(log)
    if kind == "eln":
        from lab_interface.writeup.archive import write_up

        return write_up(workspace, name), len(grid) - 1
    return as_workbook(grid) if kind == "xlsx" else as_csv(grid, "\t" if kind == "tsv" else ","), len(
        grid
    ) - 1


def _check_no_other_sheet(path: Path) -> None:
    data = read_bytes(path) if path.suffix.lower() == ".xlsx" else b""
    names = [sheet["name"] for sheet in read_workbook(data, path.name)] if data.startswith(ZIP) else []
    if len(names) > 1:
        others = ", ".join(shown(name) for name in names if name != SHEET)
        raise GlassloopError(
            f"{path} has sheets that an export would destroy: {others}. Choose another name."
        )


def _loses_nothing(workspace: Workspace, path: Path) -> bool:
    """Whether a file is empty, or an export in which nobody has written. A lab's own book is neither."""
    if path.stat().st_size == 0:
        return True
    try:
        report = import_table(workspace, path, dry_run=True)
    except GlassloopError:
        return False
    changed = report.added or report.updated or report.skipped_rows or report.bare_samples
    return tuple(report.columns)[: len(EXPORTED)] == EXPORTED and not changed
