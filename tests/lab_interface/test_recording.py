import pytest
from hypothesis import given
from hypothesis import strategies as st

from db.entries import FIELDS, Entry
from db.fields import DMAX_FIELDS
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED
from glasschem.systems import ALLOY
from lab_interface.entries import instruments
from lab_interface.entries.entry_text import describe, read_fields
from lab_interface.entries.plausibility import NeedsConfirmation
from lab_interface.entries.recording import add_sample, correct, correct_composition, record, record_edx
from tests.db.logs import ZR, add, propose, rod
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.xrd.synthetic import scan_file


@pytest.fixture
def log(tmp_path):
    with Log.create(tmp_path / "campaign.db", "alloy") as opened:
        yield opened


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("diameter_mm", " 2,5 mm", {"diameter_mm": 2.5}),
        ("tg_k", "412 °C", {"tg_k": 685.15}),
        ("tg_k", "412℃", {"tg_k": 685.15}),
        ("tl_k", "1,163", {"tl_k": 1163}),
        ("thickness_um", "25um", {"thickness_um": 25}),
        ("heating_rate_k_min", "20 °C/min", {"heating_rate_k_min": 20}),
        ("dmax_mm", "≥ 5 mm", {"dmax_low_mm": 5, "dmax_high_mm": None}),
        ("dmax_mm", "<3", {"dmax_low_mm": None, "dmax_high_mm": 3}),
        ("dmax_mm", "3 – 5,5", {"dmax_low_mm": 3, "dmax_high_mm": 5.5}),
        ("structure", "Phase-separated", {"structure": "phase_separated"}),
        ("structure", "AM", {"structure": "amorphous"}),
        ("outcome", "Crystallised", {"structure": "crystalline", "outcome": "ok"}),
        ("mass_in_g", "12,345", {"mass_in_g": 12.345}),
        ("hold_time_min", "2 h", {"hold_time_min": 120}),
        ("tg_k", " ", {"tg_k": None}),
        ("date", "14.3.2026", {"date": "2026-03-14"}),
        ("date", "3 March 2026", {"date": "2026-03-03"}),
    ],
)
def test_typed_text_is_read_as_it_was_meant(name, text, expected):
    assert read_fields({name: text}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tg_k", "nan"),
        ("tg_k", "1e999"),
        ("tg_k", "700 mm"),
        ("structure", "amorphous?"),
        ("dmax_mm", "3 5"),
        ("date", "4/3/2026"),
        ("date", "31/2/2026"),
    ],
)
def test_doubtful_text_is_refused(name, text):
    with pytest.raises(GlassloopError):
        Entry.of(read_fields({name: text}), SHARED)


@pytest.mark.parametrize(
    "name", [name for name, item in SHARED.items.items() if item.is_number and name != "dmax_mm"]
)
def test_a_bare_number_is_in_its_fields_own_unit(name):
    assert read_fields({name: "25"}) == {name: 25}


@given(
    st.sampled_from(
        [
            *(
                name
                for name in FIELDS
                if name not in ("extras", "confirmed", "measured", "conditions", *DMAX_FIELDS)
            ),
            *SHARED.items,
        ]
    ),
    st.text(max_size=12) | st.text("0123456789.,-+e<>= CK", max_size=8),
)
def test_any_text_gives_an_entry_or_a_plain_error(name, text):
    try:
        entry = Entry.of(read_fields({name: text}), SHARED)
    except GlassloopError:
        return
    assert Entry(**entry.values()) == entry
    assert "nan" not in describe(entry, SHARED) or name in ("crucible", "edx")


@pytest.mark.parametrize(
    ("facts", "doubt"),
    [
        ({"tg_k": 700, "tx_k": 650}, r"Tx \(650 K\) is below Tg"),
        ({"tg_k": 40}, "Is it in °C"),
        ({"mass_in_g": 10, "mass_out_g": 12}, "Mass loss is -20 %"),
        ({"mass_in_g": 10, "mass_out_g": 9.9, "mass_loss_percent": 10}, "the masses give 1.00 %"),
        ({"date": "2999-01-01"}, "in the future"),
    ],
)
def test_the_implausible_is_recorded_only_once_confirmed(log, facts, doubt):
    with pytest.raises(NeedsConfirmation, match=doubt):
        record(log, rod(**facts))
    assert log.revision() == 0
    assert record(log, rod(**facts, confirmed=True)).confirmed


def test_a_typed_temperature_that_fits_its_prediction_only_as_celsius_is_queried(log):
    (sample,) = propose(log, predictions={"tg_k": 900, "tg_low_k": 870})
    with pytest.raises(NeedsConfirmation, match="900 K was predicted"):
        record(log, Entry(sample=sample, tg_k=620))
    assert not record(log, Entry(sample=sample, tg_k=800)).confirmed


def test_a_token_is_spent_once_by_the_same_content_and_not_by_a_refusal(log):
    with pytest.raises(NeedsConfirmation), log.transaction():
        log.claim("form", {"diameter": "3"})
        record(log, rod(tg_k=40))
    assert [log.claim("form", {"diameter": mm}) for mm in "335"] == [True, False, True]


def test_results_that_would_teach_nothing_are_queried(log):
    record(log, Entry(sample="A", formula=ZR, outcome="oxidised"))
    with pytest.raises(NeedsConfirmation, match="will not count as evidence"):
        record(log, rod())
    record(log, rod("C", structure=None, outcome="not_filled"))
    with pytest.raises(NeedsConfirmation, match="making of C-a"):
        record(log, Entry(sample="C", structure="amorphous"))
    with pytest.raises(NeedsConfirmation, match="no rod or ribbon yet"):
        record(log, Entry(sample="B", formula=ZR, structure="amorphous"))


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"sample": "A", "process": "cast"}, "needs its diameter"),
        ({"sample": "A-a", "diameter_mm": 3}, "made already"),
        ({"sample": "A", "specimen": "A-z", "tg_k": 700}, "no sample or specimen 'A-z'"),
        ({"sample": "AA", "diameter_mm": 3}, "For a new sample, give its formula"),
        ({"sample": "A"}, "no result"),
        ({"sample": ZR, "diameter_mm": 3}, "is a formula. Give its sample's id: A"),
    ],
)
def test_a_slip_in_the_subject_is_refused(log, facts, message):
    record(log, rod())
    with pytest.raises(GlassloopError, match=message):
        record(log, Entry(**facts))


def test_a_correction_raises_only_new_doubts(log):
    record(log, rod(tg_k=40, confirmed=True))
    assert correct(log, 1, {"notes": "checked"}, "AB", "note").confirmed
    with pytest.raises(NeedsConfirmation):
        correct(log, 1, {"tg_k": 41}, "AB", "typo")
    assert not correct(log, 1, {"tg_k": 700}, "AB", "typo").confirmed


def test_edx_replaces_the_composition_only_when_asked_and_keeps_beryllium(log):
    record(log, rod(formula="Zr40Cu40Be20"))
    record_edx(log, Entry(sample="A", edx="Zr55Cu45"))
    assert list(log.results().formula) == ["Zr40Cu40Be20"]
    record_edx(log, Entry(sample="A", edx="Zr55Cu45"), replaced_by="AB")
    assert ALLOY.parse(log.results().formula[0]).same_as(ALLOY.parse("Zr44Cu36Be20"))


def test_edx_that_is_far_from_the_weighed_composition_replaces_it_only_once_confirmed(log):
    record(log, rod())
    assert "another sample" in record_edx(log, Entry(sample="A", edx="Fe80Ni20"))[1]
    with pytest.raises(NeedsConfirmation, match=r"100\.0 at%"):
        record_edx(log, Entry(sample="A", edx="Fe80Ni20"), replaced_by="AB")
    assert (log.revision(), log.ledger().formula("A")) == (2, ZR)
    record_edx(log, Entry(sample="A", edx="Fe80Ni20", confirmed=True), replaced_by="AB")
    assert log.ledger().formula("A") == "Fe80Ni20"


def test_a_file_is_kept_raw_and_counts_only_once_accepted(log):
    record(log, rod(structure=None))
    data = scan_file("partial")
    suggestion = instruments.attach(log, "xrd", "A", data, "scan.xy")
    assert instruments.attach(log, "xrd", "A-a", data, "renamed.xy") == suggestion
    assert (log.raw_file(suggestion), log.revision()) == (data, 1)
    assert log.results().structure.isna().all()
    assert instruments.accept(log, suggestion.id) == instruments.accept(log, suggestion.id)
    assert (list(log.results().structure), log.revision()) == (["partial"], 2)
    with pytest.raises(GlassloopError, match="already entry 2"):
        instruments.accept(log, suggestion.id, {"structure": "amorphous"})
    assert instruments.figure(log, suggestion).data


def test_an_edited_suggestion_records_the_edit_and_remembers_the_analysis(log):
    suggestion = instruments.attach(log, "dsc", "A", glass_file(), "run.csv", formula=ZR)
    entry = instruments.accept(log, suggestion.id, {"tg_k": 670, "tl_k": None})
    assert (entry.tg_k, entry.tx_k, entry.tl_k) == (670, pytest.approx(750, abs=2), None)
    assert log.suggestion(suggestion.id).suggested["tg_k"] == pytest.approx(680, abs=3)
    log.void(entry.number, "AB", "wrong file")
    assert instruments.attach(log, "dsc", "A", glass_file(), "run.csv").state == "waiting"


def test_a_scan_that_cannot_tell_needs_a_person_and_a_bad_file_leaves_nothing(log):
    record(log, rod(structure=None))
    with pytest.raises(GlassloopError):
        instruments.attach(log, "xrd", "B", b"no numbers here", "notes.xy", formula=ZR)
    suggestion = instruments.attach(log, "xrd", "A", scan_file("unknown"), "noise.xy")
    with pytest.raises(GlassloopError, match="Give the structure"):
        instruments.accept(log, suggestion.id)
    again = instruments.attach(log, "xrd", "A", scan_file("unknown"), "noise.xy", anode="Co")
    assert [one.state for one in log.suggestions()] == ["rejected", "waiting"]
    assert (again.options, list(log.ledger().recipes)) == ({"anode": "Co"}, ["A"])


def test_a_doubtful_formula_is_queried_on_each_way_into_the_log(log):
    record(log, rod())
    for way in (
        lambda sure: record(log, rod("B", formula="Mg6Cu25Y10", confirmed=sure)),
        lambda sure: add_sample(log, "C", "Ti6Al4V", sure),
        lambda sure: correct_composition(log, "A", "Zr55Cu30Al10Cu5", "AB", "as weighed", sure),
    ):
        before = [log.ledger().formula(sample) for sample in log.ledger().samples()]
        with pytest.raises(NeedsConfirmation, match="would be read as"):
            way(False)
        assert [log.ledger().formula(sample) for sample in log.ledger().samples()] == before
        way(True)
    assert record(log, rod("B", formula="Mg6Cu25Y10")).sample == "B"


def test_a_temperature_that_makes_sense_only_as_celsius_is_queried_on_each_way_in(log):
    record(log, rod(structure="amorphous"))
    with pytest.raises(NeedsConfirmation, match=r"Tg is 412 K, but published alloys near it have \d+ K"):
        record(log, Entry(sample="A", tg_k=412))
    record(log, Entry(sample="A", tg_k=685))
    with pytest.raises(NeedsConfirmation, match="Is it in °C"):
        correct(log, 2, {"tg_k": 412}, "AB", "misread")
    misread = instruments.attach(log, "dsc", "A", glass_file(412, 490, None, None), "run.csv")
    with pytest.raises(NeedsConfirmation, match="Is it in °C"):
        instruments.accept(log, misread.id)
    # A magnesium glass really has such a Tg.
    assert record(log, rod("Mg", formula="Mg65Cu25Y10", tg_k=412)).tg_k == 412


def test_a_file_that_was_set_aside_can_be_taken_back(log):
    record(log, rod(structure=None))
    scan = instruments.attach(log, "xrd", "A", scan_file("amorphous"), "a.xy")
    log.reject_suggestion(scan.id, "AB")
    back = instruments.take_back(log, instruments.file_of(log, "xrd", "A", "rejected").id)
    assert instruments.current_files(log, "A") == [back]
    assert instruments.accept(log, back.id).structure == "amorphous"


def test_a_scan_moves_with_its_measurement(log):
    add(log, [rod(structure=None), rod("B", structure=None)])
    entry = instruments.accept(log, instruments.attach(log, "xrd", "A", scan_file("amorphous"), "a.xy").id)
    correct(log, entry.number, {"sample": "B"}, "AB", "labels swapped")
    assert (log.suggestions("A"), [one.specimen for one in log.suggestions("B")]) == ([], ["B-a"])
