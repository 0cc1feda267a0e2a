import numpy as np
import pytest

from db.checking import check_log
from db.entries import Entry
from db.rounds import Proposal
from glasschem.errors import GlassloopError
from tests.db.logs import ZR, add, propose


def state(log):
    return log.proposals().state.iloc[0]


def test_a_proposal_moves_through_its_states(log):
    (sample,) = propose(log, needs=["tg_k"])
    states = [state(log)]
    for facts in ({"outcome": "failed"}, {"outcome": "ok"}, {"diameter_mm": 3}):
        add(log, [Entry(sample=sample, **facts)])
        states.append(state(log))
    waiting = log.add_suggestion("xrd", sample, None, "a.xy", b"1", options={}, suggested={}, summary={})
    states.append(state(log))
    log.reject_suggestion(waiting.id, "AB")
    for facts in ({"structure": "amorphous"}, {"tg_k": 700}):
        add(log, [Entry(sample=sample, **facts)])
        states.append(state(log))
    assert states == ["to_melt", "failed", "to_make", "to_xrd", "to_accept", "to_dsc", "done"]
    assert log.open_samples() == []


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"diameter_mm": 3, "structure": "crystalline"}, "done"),
        ({"diameter_mm": 3, "structure": "amorphous", "outcome": "not_filled"}, "failed"),
        ({"dmax_high_mm": 1}, "done"),
        ({"tg_k": 700}, "to_make"),
        ({"diameter_mm": 2, "structure": "crystalline"}, "done"),
        ({"diameter_mm": 5, "structure": "crystalline"}, "to_make"),
        ({"diameter_mm": 2, "structure": "amorphous", "tg_k": 700}, "to_make"),
        ({"diameter_mm": 5, "structure": "amorphous", "tg_k": 700}, "done"),
        ({"diameter_mm": 5, "structure": "amorphous", "tl_k": 1100}, "to_dsc"),
        ({"process": "melt_spin", "structure": "amorphous", "tg_k": 700}, "to_make"),
        ({"process": "melt_spin", "structure": "crystalline"}, "done"),
        ({"dmax_low_mm": 2, "dmax_high_mm": 4, "tg_k": 700}, "to_make"),
        ({"dmax_low_mm": 3, "dmax_high_mm": 3, "tg_k": 700}, "done"),
    ],
)
def test_what_closes_a_proposal(log, facts, expected):
    propose(log, needs=["tg_k"])
    add(log, [Entry(formula=ZR, **facts)])
    assert state(log) == expected


def test_only_open_proposals_can_be_cancelled_and_a_result_still_counts(log):
    first, second = propose(log, ZR, "Cu50Zr50")
    assert log.decide([first.lower()], "cancelled", "AB", "no Al") == [first]
    with pytest.raises(GlassloopError, match="already cancelled"):
        log.decide([second, first], "cancelled", "AB")
    assert (log.open_samples(), log.revision()) == ([second], 1)
    add(log, [Entry(sample=first, diameter_mm=3, structure="partial")])
    assert state(log) == "done"


def test_a_round_keeps_what_it_was_made_from(log):
    proposal = Proposal(ZR, "melt_spin", np.nan, (), "far", {"p_bulk": np.float64(0.25), "tg_k": np.nan})
    summary = {"screened": np.int64(7)}
    log.add_round(
        revision=0, settings="seed = 4", seed=4, versions={"a": "1"}, summary=summary, proposals=[proposal]
    )
    log.note_training(0, summary)
    (batch,), (row,) = log.rounds().itertuples(), log.proposals().itertuples()
    assert (batch.settings, batch.seed, batch.summary, batch.versions) == ("seed = 4", 4, summary, {"a": "1"})
    assert (row.sample, row.p_bulk, np.isnan(row.mould_mm), np.isnan(row.tg_k)) == ("R1-01", 0.25, True, True)
    assert (log.last_training().summary, log.revision()) == (summary, 0)


def test_a_batch_is_logged_whole_or_not_at_all(log):
    with pytest.raises(GlassloopError):
        propose(log, ZR, "Xx50Zr50")
    assert log.rounds().empty
    assert log.proposals().empty
    assert propose(log) == ["R1-01"]


def test_a_notice_shows_once_until_it_is_dismissed(log):
    for _ in range(2):
        log.add_notice("bad.csv", "It has no header.")
    (notice,) = log.notices()
    log.dismiss_notice(notice.id)
    log.dismiss_notice(notice.id)
    assert (log.notices(), log.revision()) == ([], 0)


def test_a_proposal_says_what_it_waits_for_until_a_person_closes_it(log):
    (sample,) = propose(log, needs=["tg_k", "tl_k"])
    waits = []
    for facts in (
        {"diameter_mm": 2, "structure": "amorphous", "tg_k": 700},
        {"diameter_mm": 3, "structure": "amorphous"},
    ):
        add(log, [Entry(sample=sample, **facts)])
        waits.append(log.proposals().waiting_for[0])
    assert waits == ["a 3 mm rod", "DSC (Tl)"]
    log.decide([sample], "closed", "AB")
    assert (state(log), log.open_samples()) == ("done", [])


def test_a_contradicted_test_is_open_until_one_result_is_stood_by(log):
    (sample,) = propose(log)
    add(log, [Entry(sample=sample, diameter_mm=3, structure=found) for found in ("amorphous", "crystalline")])
    assert state(log) == "to_settle"
    log.correct(2, {"confirmed": True}, "AB", "scanned again")
    assert state(log) == "done"


def test_a_cancellation_can_be_taken_back_and_made_again(log):
    (sample,) = propose(log)
    with pytest.raises(GlassloopError, match="Nobody has cancelled"):
        log.decide([sample], "reopened", "AB")
    states = []
    for decision in ("cancelled", "reopened", "cancelled", "reopened"):
        log.decide([sample], decision, "AB")
        states.append(state(log))
    assert states == ["cancelled", "to_melt"] * 2
    assert (len(log.decisions(sample)), check_log(log)) == (4, [])
