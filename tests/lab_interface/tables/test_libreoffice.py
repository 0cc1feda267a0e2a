"""Workbooks that LibreOffice has calculated and saved, in each of its formats."""

import subprocess

import pytest
from openpyxl.styles import Font

import glassloop
from lab_interface.tables.exporting import export_table
from lab_interface.tables.importing import import_table
from tests.lab_interface.tables.books import LAB_BOOK, logged, workbook
from tests.programs import program

ROWS = [
    ["Casts of spring"],
    ["Sample", "Composition (at%)", "", "Date", "Rod dia. (mm)", "XRD", "Tg", "Mass loss"],
    ["", "Zr", "Cu", "", "", "", "(°C)", ""],
    ["M1", "50", "=100-B4", "2026-03-14", "2", "amorphous", "400", "0.003"],
    ["", "", "", "", "", "", "=G4+7", ""],
    ["M2", "40", "=100-B6", "2026-03-15", "20", "amorphous", "460", ""],
    ["M3", "36", "=100-B7", "2026-03-16", "2", "partial", "500", ""],
    ['"', '"', '"', '"', "1", "amorphous", "515", ""],
]


@pytest.fixture(scope="module")
def resave(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    command = [program("soffice"), f"-env:UserInstallation={(folder / 'user').as_uri()}", "--headless"]

    def convert(path, kind):
        subprocess.run(
            [*command, "--convert-to", kind, "--outdir", folder, path], check=True, capture_output=True
        )
        return folder / f"{path.stem}.{kind}"

    return convert


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_book_with_all_that_people_do_to_one(kind, resave, campaign, tmp_path):
    book = workbook(About=[["Read me"]], Casts=ROWS)
    sheet = book["Casts"]
    for cells in ("B2:C2", *(f"{column}4:{column}5" for column in "ABCDEF")):
        sheet.merge_cells(cells)
    for cell in (*sheet[6], sheet["G7"]):
        cell.font = Font(strike=True)
    sheet["H4"].number_format, sheet.row_dimensions[8].hidden = "0.0%", True
    book.save(tmp_path / "book.xlsx")
    report = import_table(campaign, path := resave(tmp_path / "book.xlsx", kind))
    assert [(e.specimen, e.formula, e.date, e.tg_k, e.mass_loss_percent) for e in logged(campaign)] == [
        ("M1-a", "Cu50Zr50", "2026-03-14", 673.15, 0.3),
        ("M1-a", "Cu50Zr50", "2026-03-14", 680.15, None),
        ("M3-a", "Cu64Zr36", "2026-03-16", None, None),
        ("M3-b", "Cu64Zr36", "2026-03-16", 788.15, None),
    ]
    assert [warning.rpartition(" ")[2] for warning in report.warnings] == ["6.", "7.", "8."]
    published = glassloop.read_literature(path, reports=True)
    assert published["tg_k"].dropna().tolist() == [673.15, 680.15, 788.15]


@pytest.mark.parametrize("kind", ["xlsx", "ods", "csv"])
def test_an_export_that_it_has_opened_and_saved_changes_nothing(kind, resave, campaign, tmp_path):
    import_table(campaign, LAB_BOOK)
    export_table(campaign, tmp_path / "export.xlsx")
    assert import_table(campaign, resave(tmp_path / "export.xlsx", kind)).already_known == 8
