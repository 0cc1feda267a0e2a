import math
import sqlite3
from itertools import permutations

import pytest

from db.entries import Entry
from db.log import Log
from glasschem.errors import GlassloopError
from lab_interface.entries.recording import add_sample
from tests.db.logs import ZR, add, lab_book, propose, rod


def test_the_lab_book_comes_back_row_for_row(log):
    add(log, lab_book(), "book.csv")
    results = log.results()
    assert list(results["sample"]) == [row.sample for row in lab_book()]
    assert list(results.specimen[:3]) == ["A-01-a", "A-01-b", "A-02-a"]
    first, last = results.iloc[0], results.iloc[-1]
    assert (first.process, first.diameter_mm, first.tl_k, first.notes) == ("cast", 3, 1163, "shiny surface")
    assert (last.dmax_mm, last.dmax_low_mm, math.isnan(last.dmax_high_mm)) == (">5", 5, True)


def test_a_cast_and_its_later_measurements_are_one_row(log):
    add(log, [rod(structure=None, notes="dull")])
    add(log, [Entry(sample="a", structure="partial", notes="one peak")])
    add(log, [Entry(sample="A-a", tg_k=700)])
    (row,) = log.results().itertuples()
    assert (row.diameter_mm, row.structure, row.tg_k, row.revision) == (3, "partial", 700, 3)
    assert row.notes == "dull; one peak"


def test_measurements_that_disagree_both_stand_and_none_counts_twice(log):
    add(log, [rod(tg_k=700), Entry(sample="A", structure="amorphous", tg_k=710)])
    add(log, [Entry(sample="A", structure="partial"), Entry(sample="A", structure="amorphous")])
    results = log.results()
    assert sorted(results.structure.dropna()) == ["amorphous", "partial"]
    assert sorted(results.tg_k.dropna()) == [700, 710]
    assert set(results.diameter_mm) == {3}


def test_a_sample_with_two_specimens_must_say_which(log):
    add(log, [rod(), rod(diameter_mm=5)])
    with pytest.raises(GlassloopError, match=r"A-a \(3 mm rod\), A-b \(5 mm rod\)"):
        add(log, [Entry(sample="A", structure="partial")])


def test_what_comes_of_a_bad_melt_is_no_evidence_until_a_good_one(log):
    add(log, [Entry(sample="A", formula=ZR, outcome="oxidised"), rod(structure="crystalline")])
    add(log, [Entry(sample="A", outcome="ok"), rod(), rod(diameter_mm=9, outcome="not_filled")])
    add(log, [Entry(sample="A", outcome="failed"), rod(mass_in_g=10)])
    assert list(log.results().failed) == [True, True, False, True, True, False]


def test_a_mould_that_did_not_fill_does_not_spoil_the_melt(log):
    add(log, [Entry(sample="A", formula=ZR, outcome="not_filled"), rod()])
    assert list(log.results().failed) == [True, False]
    with pytest.raises(GlassloopError, match=r"A-a \(rod, went wrong\), A-b \(3 mm rod\)"):
        add(log, [Entry(sample="A", structure="partial")])


def test_an_id_keeps_its_alloy_and_a_refusal_writes_nothing(log):
    add(log, [rod()])
    add(log, [rod(formula="Cu40Al10Zr50")])
    with pytest.raises(GlassloopError, match=f"Sample A is {ZR}, not Cu50Zr50"):
        add(log, [rod("B"), rod(formula="Cu50Zr50")])
    assert (list(log.ledger().recipes), log.revision()) == (["A"], 2)


def test_ids_that_the_log_makes_avoid_those_of_users(log):
    add(log, [rod(None), rod("S-001"), rod("A"), rod("A-a"), rod("r1-01")])
    assert list(log.results().specimen[:3]) == ["S-002-a", "S-001-a", "A-b"]
    assert propose(log) == ["R1-02"]


def test_each_system_takes_only_its_own_processes(log, tmp_path):
    with pytest.raises(GlassloopError, match="film or melt_spin"):
        add(log, [Entry(formula=ZR, process="quench")])
    with Log.create(tmp_path / "oxide.db", "oxide") as oxide:
        with pytest.raises(GlassloopError, match="no Dmax"):
            add(oxide, [Entry(formula="70SiO2-30Na2O", dmax_low_mm=1)])
        assert oxide.system == "oxide"


@pytest.mark.parametrize(
    "values",
    [
        {"tg_k": math.nan},
        {"tx_k": math.inf},
        {"tg_k": -5},
        {"diameter_mm": 0},
        {"remelts": 2.5},
        {"mass_in_g": 10, "mass_out_g": 100},
        {"dmax_low_mm": 5, "dmax_high_mm": 3},
        {"process": "melt_spin", "diameter_mm": 2},
        {"structure": "shiny"},
        {"date": "2026-02-30"},
        {"notes": "x" * 20_001},
    ],
)
def test_impossible_values_make_no_entry(values):
    with pytest.raises(GlassloopError):
        Entry(**values)


def test_a_read_never_shows_what_was_only_planned_or_rolled_back_and_sees_other_writers(log):
    add(log, [rod()])
    log.placer().add(rod("planned"))
    assert list(log.results().specimen) == ["A-a"]
    for write in (lambda: add(log, [rod()]), lambda: add_sample(log, "B", ZR)):
        with pytest.raises(KeyboardInterrupt), log.transaction():
            write()
            log.ledger()
            raise KeyboardInterrupt
        assert (list(log.ledger().recipes), len(log.results())) == (["A"], 1)
    with Log.open(log.path) as other:
        add(other, [rod()])
    assert list(log.results().specimen) == ["A-a", "A-b"]


def test_users_text_stays_text(log):
    text = "'); DROP TABLE entries; -- 非晶"
    add(log, [rod(text, notes=f"{text}\r\n\x00\ud800", extras={text: text})])
    (entry,) = log.entries()
    assert (entry.sample, entry.notes, entry.extras) == (text, f"{text}\n\ufffd\ufffd", {text: text})


def test_every_table_is_strict_and_append_only(log):
    add(log, [rod()])
    for table in log.db.tables:
        if table.name != "_sqlite_migrations":
            assert table.strict
            assert {trigger.name for trigger in table.triggers} == {
                f"{table.name}_no_{a}" for a in ("update", "delete")
            }
    for sql in (
        "UPDATE entries SET tg_k = 1",
        "DELETE FROM entries",
        "INSERT INTO specimens VALUES ('x', 'nobody')",
    ):
        with pytest.raises(sqlite3.IntegrityError):
            log.db.execute(sql)
    assert log.value("PRAGMA journal_mode") == "delete"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_order_of_events_is_that_of_their_dates(log, order):
    events = [
        rod(date="2026-03-01"),
        Entry(sample="A", formula=ZR, outcome="failed", date="2026-03-05"),
        rod(diameter_mm=5, date="2026-03-06"),
    ]
    add(log, [events[index] for index in order])
    rods = log.results().dropna(subset="diameter_mm")
    assert dict(zip(rods.diameter_mm, rods.failed, strict=True)) == {3: False, 5: True}


def test_a_rod_that_is_scanned_after_a_failed_remelt_still_counts(log):
    add(log, [rod(structure=None, date="2026-03-01"), Entry(sample="A", outcome="failed", date="2026-03-05")])
    add(log, [Entry(sample="A", structure="amorphous", date="2026-03-09")])
    assert list(log.results().failed) == [False, True]
