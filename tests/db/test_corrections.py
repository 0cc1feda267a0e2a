import pytest

from db.checking import check_log
from db.entries import Entry
from glasschem.errors import GlassloopError
from tests.db.logs import ZR, add, propose, rod


def test_a_correction_supersedes_and_keeps_the_old_version(log):
    add(log, [rod(tg_k=700, tx_k=760), Entry(sample="A", structure="partial")])
    log.correct(1, {"diameter_mm": 5, "tx_k": None}, "AB", "wrong mould")
    results = log.results()
    assert list(results.diameter_mm) == [5, 5]
    assert results.tx_k.isna().all()
    old, new = log.ledger().versions[:2]
    assert (old.diameter_mm, new.who, new.why, new.revision) == (3, "AB", "wrong mould", 2)


def test_a_voided_entry_leaves_the_results(log):
    add(log, [rod(structure=None), Entry(sample="A", structure="partial")])
    with pytest.raises(GlassloopError, match="Void or move those first: 2"):
        log.void(1, "AB", "never cast")
    log.void(2, "AB", "never cast")
    log.void(1, "AB", "never cast")
    assert log.results().empty
    with pytest.raises(GlassloopError, match="has been voided"):
        log.correct(1, {"diameter_mm": 2}, "AB", "again")


def test_the_last_operator_is_that_of_an_entry_that_stands(log):
    add(log, [rod(operator="AB"), rod(operator="CD"), rod(operator="EF"), rod(), rod("B")])
    log.void(3, "AB", "never cast")
    log.correct(1, {"operator": "GH"}, "AB", "wrong name")
    assert log.last_operators() == {"A": "CD"}


def test_a_measurement_moves_to_the_specimen_it_was_of(log):
    add(
        log,
        [rod(structure=None), rod("B", 5, None, formula="Cu50Zr50"), Entry(sample="A", structure="partial")],
    )
    assert log.correct(3, {"sample": "B"}, "AB", "labels swapped").formula == "Cu50Zr50"
    assert list(log.results().structure.fillna("")) == ["", "partial"]


def test_a_replaced_composition_applies_to_all_of_a_samples_results(log):
    add(log, [rod(), rod(diameter_mm=5)])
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
    add(log, [rod(), Entry(sample="A", tg_k=690)])
    with pytest.raises(GlassloopError, match=message):
        log.correct(number, changes, "AB", why)
    assert log.revision() == 1


def test_a_renamed_sample_keeps_all_that_it_had_and_answers_to_its_old_id(log):
    (old,) = propose(log)
    add(log, [Entry(sample=old, diameter_mm=3), Entry(sample=old, specimen="rod 7", diameter_mm=5)])
    log.add_suggestion("xrd", old, f"{old}-a", "a.xy", b"1", options={}, suggested={}, summary={})
    log.replace_composition(old, "Zr48Cu42Al10", "AB", "EDX")
    assert log.rename(old, "Vial 12", "AB") == "Vial 12"
    assert list(log.results().specimen) == ["Vial 12-a", "rod 7"]
    assert log.proposals().loc[0, ["sample", "formula", "state"]].tolist() == [
        "Vial 12",
        "Zr48Cu42Al10",
        "to_accept",
    ]
    assert [(one.sample, one.specimen) for one in log.suggestions()] == [("Vial 12", "Vial 12-a")]
    (scan,) = add(log, [Entry(sample=f"{old}-a", formula=ZR, structure="amorphous")])
    assert (scan.specimen, log.ledger().samples()) == ("Vial 12-a", ["Vial 12"])
    log.rename("rod 7", "rod 8", "AB")
    log.rename("Vial 12", old, "AB")
    assert (list(log.results().specimen), log.ledger().samples()) == ([f"{old}-a", "rod 8"], [old])
    assert check_log(log) == []


@pytest.mark.parametrize(
    ("new", "message"),
    [("b", "already the id"), ("B-a", "already the id"), ("a", "its case"), ("", "its case")],
)
def test_a_renaming_never_takes_an_id_that_is_in_use(log, new, message):
    add(log, [rod(), rod("B")])
    with pytest.raises(GlassloopError, match=message):
        log.rename("A", new, "AB")
