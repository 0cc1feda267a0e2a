"""Import a book, make one change, and import it again."""

from contextlib import nullcontext

import pandas as pd
import pytest

from db.checking import check_log
from db.entries import Entry
from glasschem.errors import GlassloopError
from lab_interface.entries.recording import record
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from tests.db.logs import propose
from tests.lab_interface.tables.books import as_csv, changed, lab_book, logged, results, text

BOOK = lab_book()


def take(campaign, rows, name="book.csv", dry_run=False, **options):
    source = text(rows, name) if isinstance(rows, str) else as_csv(rows, name=name)
    return import_table(campaign, source, TableOptions(**options), dry_run)


def edited(rows, row, **cells):
    rows = [list(one) for one in rows]
    for column, cell in cells.items():
        rows[row][rows[0].index(column)] = cell
    return rows


def without(rows, *columns):
    return [[cell for cell, name in zip(row, rows[0], strict=True) if name not in columns] for row in rows]


def said(campaign, *left_out):
    """The results, without the ids that the log gives."""
    return [{k: v for k, v in row.items() if k not in ("specimen", *left_out)} for row in results(campaign)]


MENDS = {
    "Tg": edited(BOOK, 1, tg_k="688"),
    "Tg emptied": edited(BOOK, 1, tg_k=""),
    "verdict": edited(BOOK, 2, structure="partial"),
    "mishap": edited(BOOK, 2, structure="not filled"),
    "date": edited(BOOK, 2, date="2026-03-15"),
    "diameter": edited(BOOK, 2, diameter_mm="4"),
    "rod to ribbon": edited(BOOK, 6, process="melt_spin", diameter_mm=""),
    "bound to value": edited(BOOK, 8, dmax_mm="5"),
    "id of one row": edited(BOOK, 2, sample="A-10"),
    "id of a sample": edited(BOOK, 7, sample="A-40"),
    "ids swapped": edited(edited(BOOK, 7, sample="A-05"), 8, sample="A-04"),
    "formula": edited(BOOK, 7, formula="Zr40Ti45Nb15"),
    "formula of two rows": edited(edited(BOOK, 1, formula="Zr55Cu30Al5Ni10"), 2, formula="Zr55Cu30Al5Ni10"),
    "every operator": changed(BOOK, "operator", lambda _: "EF"),
    "every Tg": changed(BOOK, "tg_k", lambda cell: str(int(cell) + 5)),
}


@pytest.mark.parametrize("lacking", [(), ("date",), ("sample", "date")])
@pytest.mark.parametrize("mend", MENDS)
def test_the_log_matches_the_book_after_a_mend_and_after_it_is_put_back(
    mend, lacking, campaign, new_campaign
):
    take(campaign, without(BOOK, *lacking))
    before = said(campaign)
    report = take(campaign, without(MENDS[mend], *lacking), "book, mended.csv")
    take(alone := new_campaign(), without(MENDS[mend], *lacking))
    assert (report.added, report.gone, said(campaign)) == (0, [], said(alone))
    with campaign.log() as ours, alone.log() as theirs:
        assert sorted(ours.ledger().samples()) == sorted(theirs.ledger().samples())
        take(campaign, without(BOOK, *lacking))
        assert (said(campaign), check_log(ours)) == (before, [])


@pytest.mark.parametrize("mend", MENDS)
def test_an_import_is_undone_whole_and_can_be_made_again(mend, campaign):
    take(campaign, BOOK)
    before, later = results(campaign), [*MENDS[mend], ["B-1", "Cu50Zr50", "cast", "2", "amorphous"]]
    with campaign.log() as log:
        samples = log.ledger().samples()
        take(campaign, later)
        after = said(campaign)
        take(campaign, [later[0], *later[:0:-1]])
        log.undo_import(None, "AB")
        assert (results(campaign), log.ledger().samples(), check_log(log)) == (before, samples, [])
    assert take(campaign, BOOK).updated == 0
    assert (take(campaign, later).added, said(campaign)) == (1, after)


def test_an_undone_import_frees_its_ids_and_waits_for_what_was_built_on_it(campaign):
    first = take(campaign, "sample,formula,diameter_mm\nA,Cu50Zr50,2\n").number
    take(campaign, "sample,formula,diameter_mm,notes\nA,Cu50Zr50,2,dull\n")
    with campaign.log() as log:
        with pytest.raises(GlassloopError, match="Undo import 2 first"):
            log.undo_import(first, "AB")
        log.undo_import(2, "AB")
        record(log, Entry(sample="A", structure="amorphous"))
        with pytest.raises(GlassloopError, match="Void or move those first: 2"):
            log.undo_import(first, "AB")
        log.void(2, "AB", "wrong sample")
        log.undo_import(first, "AB")
        with pytest.raises(GlassloopError, match="no import to undo"):
            log.undo_import(None, "AB")
    assert take(campaign, "sample,formula,diameter_mm\nA,Cu60Zr40,2\n").added == 1
    assert [entry.formula for entry in logged(campaign)] == ["Cu60Zr40"]


def test_a_dry_run_shows_each_change_as_old_and_new(campaign):
    take(campaign, edited(BOOK, 2, diameter_mm="30"))
    before = results(campaign)
    report = take(campaign, edited(BOOK, 7, formula="Zr40Ti45Nb15"), dry_run=True)
    assert str(report).splitlines()[1:] == [
        "Row 3 (A-01): Diameter from 30 mm to 5 mm.",
        "Row 8 (A-04): formula from 'Zr40Ti40Nb20' to 'Zr40Ti45Nb15'.",
    ]
    assert results(campaign) == before


@pytest.mark.parametrize("column", ["sample", "specimen", "date", "operator"])
def test_a_column_that_comes_and_goes_doubles_no_row_and_loses_no_cell(column, campaign):
    full = [[*row, f"rod {n}" if n else "Specimen"] for n, row in enumerate(BOOK[:8])]
    bare = without(full, "Specimen", column)
    full = full if column == "specimen" else without(full, "Specimen")
    assert [take(campaign, rows).added for rows in (bare, full, bare, full, bare)] == [7, 0, 0, 0, 0]
    place = [name.lower() for name in full[0]].index(column)
    assert [row[column] for row in results(campaign)] == [row[place] for row in full[1:]]


def test_a_header_that_is_mended_takes_its_values_along(campaign):
    take(campaign, "formula,Tg (K),Hv\nCu50Zr50,720,510\nCu60Zr40,770,560\n")
    assert take(campaign, "formula,Tx (K),Hardness\nCu50Zr50,720,510\nCu60Zr40,770,560\n").added == 0
    first = logged(campaign)[0]
    assert (first.tg_k, first.tx_k, first.extras) == (None, 720, {"Hardness": "510"})


def test_a_formula_that_is_mended_in_only_one_row_of_its_sample_is_refused(campaign):
    take(campaign, BOOK)
    with pytest.raises(
        GlassloopError, match="Row 2: A-01 is Zr55Cu30Al5Ni10 here, but Zr55Cu30Al10Ni5 in row 3"
    ):
        take(campaign, edited(BOOK, 1, formula="Zr55Cu30Al5Ni10"))


def test_what_was_corrected_in_glassloop_stays_when_its_row_is_touched(campaign):
    take(campaign, BOOK)
    with campaign.log() as log:
        log.correct(1, {"tg_k": 690, "notes": "shiny surface; rescanned"}, "AB", "a second look")
        log.replace_composition("A-01", "Zr54Cu31Al10Ni5", "AB", "EDX")
        log.rename("A-02", "Vial 2", "AB")
        log.void(5, "AB", "wrong ingot")
    later = [
        *changed(edited(BOOK, 1, tx_k="770", notes="dull"), "operator", lambda _: "EF"),
        BOOK[2],
        BOOK[4],
    ]
    assert take(campaign, later).added == 2
    first, *_, again, renamed = found = results(campaign)
    assert (first["tg_k"], first["tx_k"], first["notes"], len(found)) == (690, 770, "rescanned; dull", 9)
    assert (again["formula"], renamed["sample"]) == (first["formula"], "Vial 2")
    assert "Zr:54" in first["formula"]


@pytest.mark.parametrize(("answer", "expected"), [("mend", [700]), ("new", [690, 700])])
def test_a_cell_that_changed_on_both_sides_is_shown_and_asked(answer, expected, campaign):
    take(campaign, BOOK)
    with campaign.log() as log:
        log.correct(1, {"tg_k": 690}, "AB", "a second look")
    later = edited(BOOK, 1, tg_k="700")
    with pytest.raises(GlassloopError, match=r"Row 2: .*Tg from 690 K to 700 K.*--changed mend"):
        take(campaign, later)
    take(campaign, later, changed=answer)
    assert take(campaign, later).already_known == 8
    assert [row["tg_k"] for row in results(campaign) if row["sample"] == "A-01" and row["tg_k"]] == expected


def test_a_row_that_was_voided_comes_back_only_when_asked_for(campaign):
    take(campaign, BOOK)
    with campaign.log() as log:
        log.void(4, "AB", "wrong ingot")
    with pytest.raises(GlassloopError, match="has been voided in the log too"):
        take(campaign, edited(BOOK, 4, tg_k="700"))
    take(campaign, edited(BOOK, 4, tg_k="700"), changed="mend")
    assert results(campaign)[3]["tg_k"] == 700


def test_a_deleted_row_is_kept_and_named_until_it_is_withdrawn_and_can_come_back(campaign):
    take(campaign, BOOK)
    before, shorter = results(campaign), [*BOOK[:2], *BOOK[3:]]
    report = take(campaign, shorter)
    assert "entry 2, cast of A-01-b" in str(report) and "--withdraw" in str(report)
    assert (results(campaign), take(campaign, shorter).warnings) == (before, [])
    take(campaign, shorter, withdraw=True)
    assert results(campaign) == [before[0], *before[2:]]
    assert (take(campaign, BOOK).added, results(campaign)) == (0, before)


@pytest.mark.parametrize(
    ("second", "asks"),
    [
        ("A,Cu50Zr50,3,partial,", True),
        ("A,Cu50Zr50,30,amorphous,", True),
        ("A,Cu50Zr50,5,crystalline,2026-03-14", False),
        ("A,Cu50Zr50,5,crystalline,2026-03-21", False),
        ("A,Cu50Zr50,3,amorphous,2026-03-21", False),
        ("B,Cu50Zr50,3,amorphous,2026-03-14", False),
        ("B,Cu60Zr40,3,amorphous,2026-03-14", False),
    ],
)
def test_a_row_of_another_table_is_asked_about_only_if_it_could_be_a_mend(second, asks, new_campaign):
    header = "sample,formula,diameter_mm,structure,date\n"
    for answer, count in {"new": 2, "mend": 1 if asks else 2}.items():
        take(campaign := new_campaign(), header + "A,Cu50Zr50,3,amorphous,2026-03-14\n", "week 1.csv")
        if asks:
            with pytest.raises(GlassloopError, match="could be a new result"):
                take(campaign, header + second, "week 2.csv")
        take(campaign, header + second, "week 2.csv", changed=answer if asks else None)
        assert len(results(campaign)) == count


@pytest.mark.parametrize(
    ("diameter_mm", "found", "asks"), [(5, "AM", False), (5, "CR", False), (2, "AM", True), (3, "CR", True)]
)
def test_a_program_can_hand_over_one_rod_after_another(diameter_mm, found, asks, new_campaign):
    first, second = (
        pd.DataFrame([["Cu50Zr50", *rod]], columns=["formula", "Diameter", "XRD"])
        for rod in ((3, "AM"), (diameter_mm, found))
    )
    import_table(campaign := new_campaign(), first)
    with pytest.raises(GlassloopError, match="--changed") if asks else nullcontext():
        assert import_table(campaign, second).added == 1
    import_table(campaign := new_campaign(), first)
    assert import_table(campaign, second, TableOptions(changed="mend")).updated == 1


def test_a_table_with_nothing_in_common_is_another_whatever_its_name(campaign):
    take(campaign, "formula,tg_k\nCu50Zr50,700\n")
    report = take(campaign, "formula,tg_k\nCu60Zr40,700\n")
    assert (report.added, report.gone) == (1, [])


def test_the_next_experiment_written_over_the_last_is_asked_about(campaign):
    take(campaign, BOOK)
    with pytest.raises(GlassloopError, match="Row 3: It could be a new result"):
        take(campaign, edited(BOOK, 2, diameter_mm="8", structure="partial", date="2026-03-30"))


def test_a_wider_rod_of_an_alloy_that_is_proposed_again_is_new(campaign):
    for diameter_mm in (3, 5):
        with campaign.log() as log:
            propose(log, "Cu50Zr50")
        import_table(
            campaign, pd.DataFrame([{"formula": "Cu50Zr50", "diameter_mm": diameter_mm, "XRD": "AM"}])
        )
    assert [row["sample"] for row in results(campaign)] == ["R1-01", "R2-01"]


@pytest.mark.parametrize("lacking", [(), ("sample",), ("date",)])
def test_a_rod_from_the_forms_that_is_later_found_in_the_book_is_one_rod(lacking, campaign):
    today = {"date": pd.Timestamp.today().date().isoformat(), "operator": "EF"}
    with campaign.log() as log:
        record(log, Entry(sample="A-01", formula="Cu30Zr55Al10Ni5", diameter_mm=3, notes="by form", **today))
        record(log, Entry(sample="A-01", structure="amorphous", **today))
        record(log, Entry(sample="A-01", tg_k=685.3, **today))
    assert take(campaign, without(BOOK, *lacking)).added == 7
    rod = results(campaign)[0]
    assert (rod["tg_k"], rod["tx_k"], rod["notes"], len(results(campaign))) == (
        685.3,
        767,
        "by form; shiny surface",
        8,
    )
    take(campaign, without(edited(BOOK, 1, structure="partial"), *lacking))
    assert [row["structure"] for row in results(campaign)][:2] == ["partial", "amorphous"]
    assert len(results(campaign)) == 8


def test_a_rods_scans_and_measurements_follow_its_mended_id(campaign):
    take(campaign, BOOK)
    with campaign.log() as log:
        record(log, Entry(sample="A-01-b", tg_k=690))
        log.add_suggestion("xrd", "A-01", "A-01-b", "a.xy", b"1", options={}, suggested={}, summary={})
        take(campaign, edited(BOOK, 2, sample="A-10"))
        assert [(one.sample, one.specimen) for one in log.suggestions()] == [("A-10", "A-10-a")]
    assert [results(campaign)[1][name] for name in ("specimen", "diameter_mm", "tg_k")] == ["A-10-a", 5, 690]
