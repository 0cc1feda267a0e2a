import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from db.checking import check_log
from db.entries import FIELDS, Entry
from db.identity import IMPORTER
from db.log import Log
from tests.db.logs import ZR, exported, lab_book, propose, rod


def test_a_lab_book_that_has_grown_adds_only_its_new_rows_and_keeps_replicates(log):
    book = lab_book()
    assert len(log.add(book[:5], "march.csv")) == 5
    assert len(log.add([*book, book[0]], "april.csv")) == 4
    assert log.add([book[0], *reversed(book)], "sorted.csv") == []
    assert (len(log.results()), log.revision()) == (9, 2)


def test_corrected_and_voided_rows_stay_so(log):
    book = lab_book()
    log.add(book, "book.csv")
    log.correct(1, {"tg_k": 690, "diameter_mm": 4}, "AB", "typo")
    log.void(2, "AB", "never cast")
    log.replace_composition("A-04", "Zr40Ti38Nb22", "AB", "EDX")
    assert log.add(book, "book.csv") == []
    assert log.add([replace(book[0], tg_k=690, diameter_mm=4), *book[1:]], "mended.csv") == []


def test_a_replicate_that_equals_a_correction_is_still_new(log):
    log.add([rod()], "book.csv")
    log.correct(1, {"structure": "partial"}, "AB", "slower scan")
    (new,) = log.add([rod(structure="partial"), rod()], "book.csv")
    assert new.structure == "partial"


def test_a_row_that_was_filled_in_leaves_its_blank_form_free_for_the_next_rod(log):
    log.add([rod(structure=None)], "book.csv")
    log.correct(1, {"structure": "amorphous"}, IMPORTER, "filled in")
    (new,) = log.add([rod(), rod(structure=None)], "book.csv")
    assert new.structure is None


def test_a_new_column_makes_no_row_new_but_another_cell_does(log):
    log.add([rod(extras={"furnace": "1"})], "book.csv")
    assert log.add([rod(extras={"furnace": "1", "gas": "Ar"})], "book.csv") == []
    assert len(log.add([rod(extras={"furnace": "2"})], "other.csv")) == 1


def test_accents_and_spaces_are_the_same_however_they_were_saved(log):
    log.add([rod("É 1", notes="très dur")], "windows.csv")
    assert log.add([rod("E\u0301 1", notes="tre\u0300s\xa0dur")], "mac.csv") == []


def test_a_formula_alone_goes_to_its_open_proposal_once(log):
    (sample,) = propose(log, "Zr33.33Cu33.33Al33.34")
    table = [rod(None, formula="CuAlZr"), rod(None, 5, "partial", formula="CuAlZr")]
    assert {entry.sample for entry in log.add(table, "t.csv")} == {sample}
    assert log.add(table, "t.csv") == []
    assert log.add([rod(None, 8, formula="CuAlZr")], "later.csv")[0].sample == "S-001"


def test_the_results_table_adds_nothing_to_its_own_log(log):
    log.add([rod(structure=None), Entry(sample="A", structure="partial", notes="peak")])
    (row,) = log.results().to_dict("records")
    assert log.add([Entry(**{k: v for k, v in row.items() if k in FIELDS and pd.notna(v)})], "results") == []


def test_an_export_with_an_edited_diameter_is_refused_not_passed_over(log):
    log.add([rod()])
    assert "is a 3 mm rod" in log.plan([replace(exported(log)[0], diameter_mm=5)], "export.csv").errors[0]


_facts = st.sampled_from(
    [
        {"outcome": "ok", "mass_in_g": 10.5},
        {"outcome": "oxidised"},
        {"diameter_mm": 3},
        {"diameter_mm": 3, "structure": "amorphous", "extras": {"gas": "Ar"}},
        {"process": "melt_spin", "structure": "crystalline"},
        {"structure": "partial"},
        {"tg_k": 412 + 273.15},
        {"dmax_low_mm": 2, "notes": "wedge"},
        {"edx": "Zr49Cu41Al10"},
    ]
)
_rows = st.builds(
    lambda sample, facts: Entry(sample=sample, formula=ZR, **facts), st.sampled_from(["A", "B", None]), _facts
)


@settings(max_examples=25)
@given(st.lists(st.tuples(_rows, st.booleans()), max_size=8), st.sets(st.integers(1, 8), max_size=3))
def test_an_export_adds_nothing_at_home_and_everything_elsewhere(steps, to_correct):
    with (
        tempfile.TemporaryDirectory() as folder,
        Log.create(Path(folder, "home.db"), "alloy") as home,
        Log.create(Path(folder, "away.db"), "alloy") as away,
        home.transaction(),
    ):
        book = []
        for row, imported in steps:
            table, source = ([*book, row], "book.csv") if imported else ([row], None)
            if not home.plan(table, source).errors:
                home.add(table, source)
                book = table if imported else book
        before = exported(home)
        for number in to_correct.intersection(home.ledger().latest):
            home.correct(number, {"operator": "AB"}, "AB", "unsigned")
        for table in (book, before, exported(home)):
            assert home.add(table, "again.csv") == []
        away.add(exported(home), "export.csv")
        assert exported(away) == exported(home)
        pd.testing.assert_frame_equal(*(log.results().drop(columns="revision") for log in (home, away)))
        assert check_log(home) == []
