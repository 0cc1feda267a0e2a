"""A campaign's standing entries as a table that imports again with nothing lost."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from db.entries import FIELDS, Entry
from db.fields import DMAX_FIELDS
from db.log import Log
from db.results import EXPORTED
from glasschem.schema.spelling import as_text
from glasschem.systems import MaterialSystem
from lab_interface.tables.columns import export_header
from lab_interface.tables.text import guarded, guarded_for_workbook

SHEET = "results"


def results_grid(log: Log) -> list[list[Any]]:
    """The header, then a row for each entry, and for each sample that has none."""
    with log.snapshot():
        entries: list[Entry] = [*log.entries()]
        ledger = log.ledger()
    entries += [
        Entry(sample=sample, formula=ledger.formula(sample))
        for sample in ledger.samples()
        if not ledger.by_sample[sample]
    ]
    return _grid(entries, log.material)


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
        [
            *(system.schema[k].header if k in system.schema else k for k in names),
            *(export_header(header, system) for header in unknown),
        ],
        *([*map(row.get, names), *map(row["extras"].get, unknown)] for row in rows),
    ]


def as_csv(grid: list[list[Any]], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        ["" if cell is None else guarded(as_text(cell)) for cell in row] for row in grid
    )
    # Excel needs the byte-order mark to see UTF-8. Plain ASCII is better off without it.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def as_workbook(grid: list[list[Any]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet(SHEET)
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
