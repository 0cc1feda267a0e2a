"""The lab book, and the ways in which people save a table."""

import csv
import datetime
import io
import re
from pathlib import Path

from glasschem.systems import ALLOY
from lab_interface.tables.options import TableOptions
from lab_interface.tables.rows import read_table
from lab_interface.tables.sheets import Upload

LAB_BOOK = Path(__file__).parents[2] / "data" / "lab-book.csv"


def lab_book():
    """Its header and rows, as lists of text."""
    return list(csv.reader(LAB_BOOK.read_text(encoding="utf-8").splitlines()))


def changed(rows, column, change, header=None):
    """The table with each filled cell of a column changed."""
    index = rows[0].index(column)
    cells = [header or column, *(change(row[index]) if row[index] else "" for row in rows[1:])]
    return [[*row[:index], cell, *row[index + 1 :]] for row, cell in zip(rows, cells, strict=True)]


def as_csv(rows, separator=",", encoding="utf-8", name="book.csv", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return Upload(name, text.getvalue().encode(encoding))


def text(content, name="book.csv"):
    return Upload(name, content.encode())


def typed(cell):
    """A cell as a spreadsheet holds it once it has been typed in."""
    if isinstance(cell, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return datetime.date.fromisoformat(cell)
    return float(cell) if isinstance(cell, str) and re.fullmatch(r"\d+(\.\d+)?", cell) else cell


def saved(book, name):
    file = io.BytesIO()
    book.save(file)
    return Upload(name, file.getvalue())


def workbook(**sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([typed(cell) if cell != "" else None for cell in row])
    return book


def as_xlsx(rows):
    return saved(workbook(Sheet1=rows), "book.xlsx")


def as_xls(rows):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    dated = xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for down, row in enumerate(rows):
        for across, cell in enumerate(map(typed, row)):
            sheet.write(down, across, cell, *([dated] if isinstance(cell, datetime.date) else []))
    return saved(book, "book.xls")


def as_ods(rows):
    import pandas as pd

    file = io.BytesIO()
    pd.DataFrame([list(map(typed, row)) for row in rows]).to_excel(
        file, engine="odf", header=False, index=False
    )
    return Upload("book.ods", file.getvalue())


def entries(source, system=ALLOY, **options):
    """The entries that a table gives, with no log."""
    table = read_table(text(source) if isinstance(source, str) else source, system, TableOptions(**options))
    table.problems.raise_any()
    return list(table.entries.values())


def results(workspace):
    """A campaign's results, with each formula in one spelling."""
    with workspace.log() as log:
        table = log.results().drop(columns=["entry", "revision"])
    table["formula"] = [workspace.system.parse(formula).key for formula in table["formula"]]
    return table.astype(object).where(table.notna(), None).to_dict("records")


def logged(workspace):
    with workspace.log() as log:
        return log.entries()
