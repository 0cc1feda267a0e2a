"""Write a campaign's standing entries as a table that imports again with nothing lost."""

import csv
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent.workspace import Workspace
from db.entries import FIELDS, Entry
from db.fields import DMAX_FIELDS
from db.results import EXPORTED
from glasschem.errors import GlassloopError, shown
from glasschem.saving import save
from glasschem.schema.spelling import as_text
from glasschem.systems import MaterialSystem
from lab_interface.files import read_bytes
from lab_interface.tables.columns import export_header
from lab_interface.tables.importing import import_table
from lab_interface.tables.sheets import ZIP
from lab_interface.tables.text import guarded, guarded_for_workbook
from lab_interface.tables.workbook import read_workbook

_SHEET = "results"
FORMATS = ("csv", "tsv", "xlsx")


def export_table(workspace: Workspace, path: str | os.PathLike[str], overwrite: bool = False) -> int:
    """Write the file whole or not at all, in the format of its suffix, and return its number of rows."""
    path = Path(path)
    data, count = _export(workspace, path.suffix.lower().removeprefix("."))
    if path.exists():
        _check_no_other_sheet(path)
    if path.exists() and not overwrite and not _loses_nothing(workspace, path):
        raise GlassloopError(
            f"{path} exists, and is not an earlier export of this campaign. "
            "Choose another name, or give --overwrite."
        )
    save(path, data)
    return count


def export_bytes(workspace: Workspace, kind: str = "csv") -> bytes:
    """The same table, for a download. `kind` is one of FORMATS."""
    return _export(workspace, kind)[0]


def _export(workspace: Workspace, kind: str) -> tuple[bytes, int]:
    if kind not in FORMATS:
        raise GlassloopError(f"Cannot export as '{kind}'. End the name in .csv, .tsv or .xlsx.")
    with workspace.log() as log, log.snapshot():
        entries: list[Entry] = [*log.entries()]
        ledger = log.ledger()
    entries += [
        Entry(sample=sample, formula=ledger.formula(sample))
        for sample in ledger.samples()
        if not ledger.by_sample[sample]
    ]
    grid = _grid(entries, workspace.system)
    return _workbook(grid) if kind == "xlsx" else _text(grid, "\t" if kind == "tsv" else ","), len(entries)


def _check_no_other_sheet(path: Path) -> None:
    data = read_bytes(path) if path.suffix.lower() == ".xlsx" else b""
    names = [sheet["name"] for sheet in read_workbook(data, path.name)] if data.startswith(ZIP) else []
    if len(names) > 1:
        others = ", ".join(shown(name) for name in names if name != _SHEET)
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


def _grid(entries: Sequence[Entry], system: MaterialSystem) -> list[list[Any]]:
    rows: list[dict[str, Any]] = [
        dict(entry.filled) | {"dmax_mm": entry.dmax_mm, "confirmed": "yes" if entry.confirmed else None}
        for entry in entries
    ]
    # The campaign's own properties always have a column, and the rest where some entry has them.
    filled = {name for row in rows for name, cell in row.items() if cell is not None} - {
        *DMAX_FIELDS,
        "extras",
    }
    filled.update(system.schema.asked_for("measurement"))
    names = list(
        dict.fromkeys([*EXPORTED, *(name for name in (*FIELDS, *system.schema.items) if name in filled)])
    )
    unknown = list(dict.fromkeys(header for entry in entries for header in entry.extras))
    return [
        [*names, *(export_header(header, system) for header in unknown)],
        *([*map(row.get, names), *map(row["extras"].get, unknown)] for row in rows),
    ]


def _text(grid: list[list[Any]], separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        ["" if cell is None else guarded(as_text(cell)) for cell in row] for row in grid
    )
    # Excel needs the byte-order mark to see UTF-8. Plain ASCII is better off without it.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _workbook(grid: list[list[Any]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet(_SHEET)
    sheet.freeze_panes = "A2"
    for index, header in enumerate(grid[0], 1):
        wide = header in ("formula", "notes", "edx")
        sheet.column_dimensions[get_column_letter(index)].width = (
            32 if wide else min(max(len(header) + 3, 12), 32)
        )

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # _x000D_ is the format's own escape, so text that looks like one must be escaped in turn.
        text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", guarded_for_workbook(value))
        typed = WriteOnlyCell(sheet, re.sub("[\ufffe\uffff]", "\ufffd", text))
        typed.data_type = "s"
        typed.quotePrefix = text.startswith(tuple("=+-@"))
        return typed

    for row in grid:
        sheet.append([cell(value) for value in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
