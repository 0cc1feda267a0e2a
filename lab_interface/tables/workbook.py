"""Read an xlsx, xls or ods workbook in a child process, with its memory and time watched.

The reader allocates the whole rectangle between a sheet's farthest cells, and aborts the process if it
cannot. So a 5 kB file with one stray cell could otherwise take the web app down with it.
"""

import io
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import Any

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TABLE_COLUMNS, MAX_TABLE_ROWS, MAX_UNPACKED_BYTES
from lab_interface.tables.cell_formats import marks

MAX_MEMORY_BYTES = 1_000_000_000
MAX_SECONDS = 60
# Title rows and the header do not count against the limit on rows.
_MAX_LINES = MAX_TABLE_ROWS + 100
MAX_CELLS = 5_000_000
TOO_LARGE = (
    f"is larger than the limit of {MAX_TABLE_ROWS:,} rows, {MAX_TABLE_COLUMNS} columns or "
    f"{MAX_CELLS:,} cells. If it looks smaller, delete any stray cell far from the table."
)
_TOO_HEAVY = (
    f"needs more than the limit of {MAX_MEMORY_BYTES // 10**6:,} MB or {MAX_SECONDS} s to read. "
    "Delete any stray cell far from the table, or save the sheet as CSV."
)


def within_limits(rows: int, columns: int) -> bool:
    return rows <= _MAX_LINES and columns <= MAX_TABLE_COLUMNS and rows * columns <= MAX_CELLS


def read_workbook(data: bytes, name: str) -> list[dict[str, Any]]:
    """For each sheet: `name`, `visible`, `rows` (None if past the limits) and the `marks` on its cells.

    A percentage is text, as it is shown. A cell is marked "merged" if it is covered by one above it.
    """
    # -P: a folder of users' files must not be able to stand in for a module.
    command = [sys.executable, "-P", "-m", __name__]
    # A pipe will not do for the input: `communicate` stops feeding it after its first timeout.
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        with subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            output, errors = _watch(child, name)
    if child.returncode == 0:
        return json.loads(output)
    if any(sign in errors for sign in (b"memory allocation", b"MemoryError", b"limit exceeded")):
        raise GlassloopError(f"{name} {_TOO_HEAVY}")
    if b"PasswordError" in errors:
        raise GlassloopError(f"{name} is protected by a password. Save a copy without one.")
    raise GlassloopError(f"{name} is damaged, or is not an xlsx, xls or ods workbook.")


def _watch(child: "subprocess.Popen[bytes]", name: str) -> tuple[bytes, bytes]:
    """The child's output and errors, unless it passes a limit first."""
    import psutil

    deadline = time.monotonic() + MAX_SECONDS
    while True:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=0.02)
        with suppress(psutil.NoSuchProcess):
            # On Windows, a virtual environment's python.exe only launches the reader.
            started = psutil.Process(child.pid)
            family = [*started.children(recursive=True), started]
            if sum(one.memory_info().rss for one in family) > MAX_MEMORY_BYTES or time.monotonic() > deadline:
                for one in family:
                    with suppress(psutil.NoSuchProcess):
                        one.kill()
                raise GlassloopError(f"{name} {_TOO_HEAVY}")


def _dump(data: bytes) -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    knows_merges = b"opendocument" not in data[:200]
    sheets: dict[str, dict[str, Any]] = {}
    for about in book.sheets_metadata:
        found = sheets[about.name] = {"name": about.name, "rows": [], "marks": []}
        found["visible"] = about.visible == SheetVisibleEnum.Visible
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=knows_merges)
            last_row, last_column = sheet.end or (0, 0)
            fits = within_limits(last_row + 1, last_column + 1)
            found["rows"] = sheet.to_python(skip_empty_area=False, preserve_errors=True) if fits else None
            for (top, left), (bottom, _) in (knows_merges and sheet.merged_cell_ranges) or ():
                found["marks"] += [
                    ("merged", down, left) for down in range(top + 1, min(bottom, last_row) + 1)
                ]
    for name, kind, down, across in marks(data) if any(s["rows"] for s in sheets.values()) else ():
        cells = sheets[name]["rows"] or []
        if kind != "percent":
            sheets[name]["marks"].append((kind, down, across))
        elif down < len(cells) and across < len(cells[down]) and type(cells[down][across]) in (int, float):
            cells[down][across] = f"{100 * cells[down][across]:.12g}%"
    # Errors such as #REF! become their text, and dates their ISO form.
    text = json.dumps(list(sheets.values()), default=lambda cell: getattr(cell, "value", None) or str(cell))
    if len(text) > MAX_UNPACKED_BYTES:
        raise MemoryError
    sys.stdout.write(text)


if __name__ == "__main__":
    _dump(sys.stdin.buffer.read())
