import csv
import io
import shutil

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from db.entries import Entry
from glasschem.errors import GlassloopError
from lab_interface.tables.exporting import FORMATS, export_bytes, export_table
from lab_interface.tables.importing import import_table
from lab_interface.tables.sheets import Upload
from tests.db.logs import add
from tests.lab_interface.tables.books import LAB_BOOK, lab_book, logged, results

RISKY = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@cmd",
    "a;=2",
    "'=quoted",
    "-",
    "_x000D_",
    'two\nlines, "quoted"',
    "# 光亮 é",
    "total",
]


def fill(campaign):
    """Something of each kind that the log can hold."""
    import_table(campaign, LAB_BOOK)
    extras = {"Hv": "510", "Type": "x", "Zr": "3", "tg_k": "1", "=h": "=2", "entry": "1", "revision": "2"}
    with campaign.log() as log:
        for entry in [
            Entry(
                sample="B",
                formula="Cu50Zr50",
                melt_method="arc",
                mass_in_g=10.125,
                mass_out_g=10.1,
                remelts=4,
            ),
            Entry(sample="B", process="melt_spin", wheel_speed_m_s=30, thickness_um=25, extras=extras),
            Entry(sample="B", structure="amorphous"),
            Entry(sample="B", tg_k=670.125, tm_k=1200, heating_rate_k_min=20),
            Entry(sample="B", tg_k=40, confirmed=True),
            Entry(sample="B", edx="Cu51Zr49"),
            Entry(sample="B", diameter_mm=8, outcome="not_filled"),
            Entry(sample="C", formula="Cu60Zr40", melt_method="induction", outcome="oxidised"),
            Entry(sample="C", diameter_mm=2, structure="crystalline", confirmed=True),
            Entry(formula="Cu64Zr36", dmax_low_mm=1.5, dmax_high_mm=2),
            *(Entry(sample=note, formula="Cu55Zr45", tg_k=700, notes=note, operator=note) for note in RISKY),
        ]:
            add(log, [entry])
        log.correct(1, {"tg_k": 686}, "AB", "misread")
        log.replace_composition("A-04", "Zr41Ti39Nb20", "AB", "EDX")


def contents(campaign):
    return [entry.values() for entry in logged(campaign)]


def round_trip(campaign, copy, kind):
    export = Upload(f"export.{kind}", export_bytes(campaign, kind))
    back = import_table(campaign, export)
    assert (back.added, back.updated, back.skipped_rows) == (0, 0, [])
    import_table(copy, export)
    assert contents(copy) == contents(campaign)


@pytest.mark.parametrize("kind", FORMATS)
def test_an_export_imports_with_nothing_lost_and_adds_nothing_at_home(kind, campaign, new_campaign):
    fill(campaign)
    round_trip(campaign, new_campaign(), kind)


def test_an_oxide_export_imports_with_nothing_lost(new_campaign):
    campaign = new_campaign("oxide")
    quench = {"process": "quench", "melt_temperature_k": 1700, "hold_time_min": 90, "crucible": "Pt"}
    with campaign.log() as log:
        add(log, [Entry(formula="80SiO2-20Na2O", structure="phase_separated", **quench)])
        add(log, [Entry(formula="70SiO2-30Na2O", structure="amorphous")])
    round_trip(campaign, new_campaign("oxide"), "csv")


def test_an_empty_campaign_exports_the_lab_books_columns(campaign):
    export = export_bytes(campaign)
    assert export.decode().strip().split(",")[:12] == lab_book()[0]
    assert import_table(campaign, Upload("empty.csv", export)).added == 0


def test_the_table_of_results_imports_too(campaign, new_campaign):
    fill(campaign)
    with campaign.log() as log:
        table = log.results()
    copy = new_campaign()
    assert import_table(campaign, table).added == 0
    assert import_table(copy, table).unknown_columns == []
    assert results(copy) == results(campaign)


def test_text_stays_text(campaign):
    fill(campaign)
    written = export_bytes(campaign).decode("utf-8-sig")
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    sheet = openpyxl.load_workbook(io.BytesIO(export_bytes(campaign, "xlsx"))).active
    cells = [cell for row in sheet.iter_rows() for cell in row]
    assert "f" not in {cell.data_type for cell in cells}
    assert {"=1+1", 686} <= {cell.value for cell in cells}


WORDS = st.text(
    st.sampled_from("'\"=+-@,;|\t\n#_ a1é中") | st.characters(codec="utf-8"), min_size=1, max_size=8
)


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(WORDS, WORDS.filter(str.strip), WORDS, st.floats(600, 800)), min_size=1, max_size=3)
)
def test_any_text_and_number_comes_back(new_campaign, rows):
    campaign = new_campaign()
    with campaign.log() as log:
        add(
            log,
            [
                Entry(formula="Cu50Zr50", tg_k=k, notes=note, extras={name: cell})
                for note, name, cell, k in rows
            ],
        )
    round_trip(campaign, new_campaign(), "csv")


def test_an_export_replaces_an_earlier_one_but_never_the_labs_own_book(campaign, tmp_path):
    book, out = tmp_path / "book.csv", tmp_path / "out.csv"
    shutil.copy(LAB_BOOK, book)
    export_table(campaign, out)
    import_table(campaign, book)
    assert export_table(campaign, out) == 8
    with out.open("a", encoding="utf-8") as file:
        file.write("Z-1,Cu50Zr50,cast,2,amorphous\n")
    for path in (book, out):
        before = path.read_bytes()
        with pytest.raises(GlassloopError, match="--overwrite"):
            export_table(campaign, path)
        assert path.read_bytes() == before
    assert export_table(campaign, book, overwrite=True) == 8


@pytest.mark.parametrize(("name", "words"), [("campaign.db", r"\.xlsx"), ("nowhere/out.csv", "Cannot write")])
def test_an_export_that_cannot_be_made_says_why(name, words, campaign):
    with pytest.raises(GlassloopError, match=words):
        export_table(campaign, campaign.folder / name)
