"""Cells and bytes that hold something other than they seem to."""

import io

import pytest

from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY
from lab_interface.tables.reading import read_formulas
from lab_interface.tables.sheets import Upload
from tests.lab_interface.tables.books import as_csv, entries, saved, workbook

ROWS = [["Zr", "Cu", "Al", "Mass loss", "Porosity"], ["bal", 0.24, 0.125, 0.003, 0.02]]


def percent_xlsx(number_format="0.0%"):
    book = workbook(Sheet1=ROWS)
    for cell in book.active[2]:
        cell.number_format = number_format
    return saved(book, "book.xlsx")


def percent_xls():
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for down, row in enumerate(ROWS):
        for across, cell in enumerate(row):
            sheet.write(down, across, cell, xlwt.easyxf(num_format_str="0.0%"))
    return saved(book, "book.xls")


def ods(cells):
    from odf.opendocument import OpenDocumentSpreadsheet
    from odf.table import Table, TableCell, TableRow
    from odf.text import P

    book, table = OpenDocumentSpreadsheet(), Table(name="Sheet1")
    table.addElement(TableRow(numberrowsrepeated=2))
    for row in (ROWS[0], cells):
        table.addElement(line := TableRow())
        for cell in row:
            line.addElement(made := TableCell(**cell if isinstance(cell, dict) else {"valuetype": "string"}))
            if isinstance(cell, str):
                made.addElement(P(text=cell))
    book.spreadsheet.addElement(table)
    book.write(file := io.BytesIO())
    return Upload("book.ods", file.getvalue())


def percent_ods():
    return ods(["bal", *({"valuetype": "percentage", "value": value} for value in ROWS[1][1:])])


@pytest.mark.parametrize("make", [percent_xlsx, lambda: percent_xlsx("0%"), percent_xls, percent_ods])
def test_a_percentage_is_what_its_cell_shows(make):
    (entry,) = entries(make())
    assert (entry.formula, entry.mass_loss_percent) == ("Zr63.5Cu24Al12.5", 0.3)
    assert entry.extras == {"Porosity": "2%"}


def test_a_percent_sign_that_is_only_a_label_scales_nothing():
    assert entries(percent_xlsx('0.000"%"'))[0].mass_loss_percent == 0.003


def test_a_formula_with_no_saved_value_is_refused_where_it_would_be_read():
    rows = [["formula", "tg_k", "tx_k", "ratio"], ["Cu50Zr50", 670, 720, "=B2/C2"]]
    assert entries(saved(workbook(Sheet1=rows), "book.xlsx"))[0].tx_k == 720
    unsaved = [
        lambda: entries(saved(workbook(Sheet1=[*rows, ["Cu60Zr40", 700, "=B3+50"]]), "book.xlsx")),
        lambda: read_formulas(saved(workbook(Sheet1=[["Cu50Zr50"], ["Cu60Zr40"], ["=A1"]]), "x.xlsx"), ALLOY),
    ]
    for read in unsaved:
        with pytest.raises(GlassloopError, match="Row 3 has a formula with no saved value"):
            read()
    with pytest.raises(GlassloopError, match="Row 4 has a formula with no saved value"):
        entries(ods(["50", "40", "10", {"formula": "of:=1+1"}]))


@pytest.mark.parametrize(
    "header",
    [
        "Dia (mm)",
        "Rod dia. (mm)",
        "Rod Ø [mm]",
        "Dia. of rod (mm)",
        "Cast diam./mm",
        "Mould dia",
        "Sample diameter",
    ],
)
def test_a_rods_diameter_is_known_by_its_words(header):
    (entry,) = entries(as_csv([["Alloy", header, "XRD"], ["Cu50Zr50", "3", "amorphous"]]))
    assert (entry.diameter_mm, entry.process) == (3, "cast")


def test_an_accent_far_down_a_file_is_read():
    rows = [
        ["formula", "tg_k", "notes"],
        *[["Cu50Zr50", "670", "x" * 999]] * 300,
        ["Cu50Zr50", "670", "Müller"],
    ]
    assert entries(as_csv(rows))[-1].notes == "Müller"


def test_a_sign_whose_encoding_cannot_be_told_is_refused_by_its_header():
    with pytest.raises(GlassloopError, match="looks like tg_k, but not in a unit that fits"):
        entries(
            as_csv(
                [["formula", "Tg (℃)", "notes"], *[["Cu50Zr50", "400", "shiny surface"]] * 30], encoding="gbk"
            )
        )
