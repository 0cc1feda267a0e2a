"""Books with several sheets, merged cells and moved rows; and what an undo leaves for the next import."""

import pytest

from db.entries import Entry
from glasschem.errors import GlassloopError
from lab_interface.entries.recording import record
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.sheets import Upload
from tests.db.logs import DATA
from tests.lab_interface.tables.books import as_csv, lab_book, logged, results, saved, workbook

CASES = DATA / "cases" / "books"
HEADER = ["Sample", "Alloy", "Diameter", "XRD"]


def take(campaign, source, **options):
    source = Upload("book.xlsx", (CASES / source).read_bytes()) if isinstance(source, str) else source
    return import_table(campaign, source, TableOptions(**options))


def rods(campaign):
    return sorted((row["sample"], row["diameter_mm"], row["structure"]) for row in results(campaign))


def test_each_sheet_is_a_book_of_its_own(campaign):
    take(campaign, "two-years.xlsx", sheet="2025")
    first = rods(campaign)
    with pytest.raises(
        GlassloopError, match=r"(?s)Row 2: .*another sheet has too.*Row 3.*Row 4.*--changed new"
    ):
        take(campaign, "two-years.xlsx", sheet="2026")
    assert take(campaign, "two-years.xlsx", sheet="2026", changed="new").added == 4
    second = [("REF", 3, "amorphous"), ("Y2", 7, "amorphous"), ("Y3", 12, "partial"), ("Y4", 2, "partial")]
    assert rods(campaign) == sorted(first + second)
    for sheet in ("2025", "2026"):
        assert take(campaign, "two-years.xlsx", sheet=sheet).already_known == 4


def test_a_sheet_that_is_renamed_and_mended_beside_a_new_one_is_still_its_book(campaign):
    rows = [HEADER, *([f"Y{n}", f"Cu{50 + n}Zr{50 - n}", "2", "AM"] for n in range(3))]
    take(campaign, saved(workbook(Sheet1=rows), "book.xlsx"))
    rows[1][3] = "CR"
    report = take(campaign, saved(workbook(Old=rows, New=[HEADER, rows[2]]), "book.xlsx"), sheet="Old")
    assert (report.added, report.updated) == (0, 1)


def test_a_row_that_is_mended_to_another_sample_takes_its_rod_there(campaign):
    take(campaign, "wrong-sample-1.xlsx")
    report = take(campaign, "wrong-sample-2.xlsx")
    assert (report.added, report.updated, report.gone) == (2, 1, [])
    assert [rod for rod in rods(campaign) if rod[1] == 20] == [("W1", 20, "amorphous")]


@pytest.mark.parametrize(("day", "asks"), [("2026-03-20", True), ("2026-03-24", True), ("2026-01-20", False)])
def test_a_rod_from_a_form_that_the_book_dates_a_little_otherwise_is_asked_about(campaign, day, asks):
    with campaign.log() as log:
        record(
            log, Entry(sample="K1", formula="Zr58Cu27Al10Ni5", diameter_mm=5, structure="amorphous", date=day)
        )
    if asks:
        with pytest.raises(GlassloopError, match=f"date from '{day}' to '2026-03-21'"):
            take(campaign, "a-day-later.xlsx")
    take(campaign, "a-day-later.xlsx", changed="mend")
    assert len(rods(campaign)) == (1 if asks else 2)


def test_rows_under_one_merged_rod_are_its_measurements(campaign):
    take(campaign, "merged-cells.xlsx")
    assert [(row["specimen"], row["tg_k"], row["heating_rate_k_min"]) for row in results(campaign)] == [
        ("M1-a", 685, 20),
        ("M1-a", 692, 40),
    ]
    assert take(campaign, "merged-cells.xlsx").already_known == 2


@pytest.mark.parametrize("sample", ["M1", ""])
def test_a_merged_rod_is_mended_and_added_to_as_one(campaign, sample):
    def book(size, *runs):
        made = workbook(
            S=[
                [*HEADER, "Tg (K)"],
                [sample, "Zr60Cu30Al10", size, "AM", "685"],
                *([""] * 4 + [k] for k in runs),
            ]
        )
        for column in "ABCD":
            made.active.merge_cells(f"{column}2:{column}{2 + len(runs)}")
        return saved(made, "book.xlsx")

    take(campaign, book("3", "692"))
    take(campaign, book("4", "692", "699"), changed="mend")
    found = results(campaign)
    assert [(row["diameter_mm"], row["tg_k"]) for row in found] == [(4, 685), (4, 692), (4, 699)]
    assert len({row["specimen"] for row in found}) == 1


def test_a_structure_that_is_merged_over_several_rods_is_that_of_each(campaign):
    book = workbook(S=[HEADER, ["M1", "Cu50Zr50", "1", "AM"], ["", "", "2", ""]])
    for column in "ABD":
        book.active.merge_cells(f"{column}2:{column}3")
    take(campaign, saved(book, "book.xlsx"))
    assert rods(campaign) == [("M1", 1, "amorphous"), ("M1", 2, "amorphous")]


def test_a_ditto_mark_is_no_id(campaign):
    take(campaign, "ditto.xlsx")
    assert rods(campaign) == [("D1", 3, "amorphous"), ("D1", 5, "amorphous")]


@pytest.mark.parametrize("first_column", [0, 1])
def test_after_an_undo_each_rod_gets_the_id_that_is_on_its_vial(campaign, first_column):
    rows = [row[first_column:] for row in lab_book()]

    def ids():
        return {(e.formula, e.diameter_mm, e.date): (e.sample, e.specimen) for e in logged(campaign)}

    take(campaign, as_csv(rows))
    before = ids()
    extra = ["A-01", "Zr55Cu30Al10Ni5", "cast", "9", "partial"][first_column:]
    for again in (rows, [rows[0], extra, *rows[:0:-1]]):
        with campaign.log() as log:
            log.undo_import(None, "AB")
        take(campaign, as_csv(again))
        assert ids().items() >= before.items()
    assert len({*ids().values()}) == len({*before.values()}) + 1


def test_undo_counts_the_entries_of_a_mended_formula(campaign):
    rows = lab_book()
    take(campaign, as_csv(rows))
    mended = [[cell.replace("Zr55Cu30Al10Ni5", "Zr55Cu30Al5Ni10") for cell in row] for row in rows]
    assert take(campaign, as_csv(mended)).updated == 2
    with campaign.log() as log:
        assert log.undo_import(None, "AB").undoing.endswith("withdrawn: 0. Entries put back as they were: 2.")
