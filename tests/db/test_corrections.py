import pytest

from db.entries import Entry
from glasschem.errors import GlassloopError
from tests.db.logs import ZR, rod


def test_a_correction_supersedes_and_keeps_the_old_version(log):
    log.add([rod(tg_k=700, tx_k=760), Entry(sample="A", structure="partial")])
    log.correct(1, {"diameter_mm": 5, "tx_k": None}, "AB", "wrong mould")
    results = log.results()
    assert list(results.diameter_mm) == [5, 5]
    assert results.tx_k.isna().all()
    old, new = log.ledger().versions[:2]
    assert (old.diameter_mm, new.who, new.why, new.revision) == (3, "AB", "wrong mould", 2)


def test_a_voided_entry_leaves_the_results(log):
    log.add([rod(structure=None), Entry(sample="A", structure="partial")])
    with pytest.raises(GlassloopError, match="Void or move those first: 2"):
        log.void(1, "AB", "never cast")
    log.void(2, "AB", "never cast")
    log.void(1, "AB", "never cast")
    assert log.results().empty
    with pytest.raises(GlassloopError, match="has been voided"):
        log.correct(1, {"diameter_mm": 2}, "AB", "again")


def test_the_last_operator_is_that_of_an_entry_that_stands(log):
    log.add([rod(operator="AB"), rod(operator="CD"), rod(operator="EF"), rod(), rod("B")])
    log.void(3, "AB", "never cast")
    log.correct(1, {"operator": "GH"}, "AB", "wrong name")
    assert log.last_operators() == {"A": "CD"}


def test_a_measurement_moves_to_the_specimen_it_was_of(log):
    log.add(
        [rod(structure=None), rod("B", 5, None, formula="Cu50Zr50"), Entry(sample="A", structure="partial")]
    )
    assert log.correct(3, {"sample": "B"}, "AB", "labels swapped").formula == "Cu50Zr50"
    assert list(log.results().structure.fillna("")) == ["", "partial"]


def test_a_replaced_composition_applies_to_all_of_a_samples_results(log):
    log.add([rod(), rod(diameter_mm=5)])
    log.replace_composition("A-b", "Zr48Cu42Al10", "AB", "EDX")
    assert set(log.results().formula) == {"Zr48Cu42Al10"}
    assert [recipe.formula for recipe in log.ledger().recipes["A"]] == [ZR, "Zr48Cu42Al10"]


@pytest.mark.parametrize(
    ("number", "changes", "why", "message"),
    [
        (9, {"tg_k": 700}, "typo", "no entry 9"),
        (1, {"tg_k": 700}, " ", "needs a name and a reason"),
        (1, {"diameter_mm": 3}, "typo", "changes nothing"),
        (1, {"diameter_mm": None}, "typo", "needs its diameter"),
        (1, {"tg_k": -1}, "typo", "must be from"),
        (2, {"tg_k": None}, "typo", "Void it instead"),
        (2, {"diameter_mm": 5}, "typo", "Entry 1 says how A-a was made"),
        (1, {"sample": "B"}, "typo", "cannot move"),
    ],
)
def test_a_senseless_correction_is_refused(log, number, changes, why, message):
    log.add([rod(), Entry(sample="A", tg_k=690)])
    with pytest.raises(GlassloopError, match=message):
        log.correct(number, changes, "AB", why)
    assert log.revision() == 1
