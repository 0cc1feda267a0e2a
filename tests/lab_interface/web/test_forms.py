from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.lab_interface.web.people import Person, entries


def test_each_form_records_its_fields_and_leads_to_the_next(person, workspace):
    melt = person.open("/sample", id="R1-01").form("/sample/record")
    page = person.send(melt, mass_in_g="10,02", mass_out_g="10.01", remelts="4", operator="Åsa")
    cast = page.form("/sample/record")
    assert (cast.values["diameter_mm"], cast.values["operator"]) == ("3", "Åsa")
    page = person.send(cast)
    page = person.send(page.form("/sample/record"), structure="amorphous")
    assert "Done" in page.text
    person.send(page.form("/sample/record"), tg_k="412", tx_k="490", temperatures_in="C")
    person.record("R1-01", "edx", edx="Zr54Cu31Al10Ni5")
    person.record("R1-01", "spin", wheel_speed_m_s="30", thickness_um="25")

    melted, rod, scanned, heated, checked, ribbon = entries(workspace)
    assert (melted.melt_method, melted.mass_in_g, melted.remelts) == ("arc", 10.02, 4)
    assert (scanned.specimen, scanned.diameter_mm, scanned.structure) == (rod.specimen, 3, "amorphous")
    assert (heated.tg_k, heated.tx_k) == (685.15, 763.15)
    assert (checked.edx, checked.formula) == ("Zr54Cu31Al10Ni5", "Zr55Cu30Al10Ni5")
    assert (ribbon.process, ribbon.wheel_speed_m_s) == ("melt_spin", 30)


def test_a_rejected_form_keeps_what_was_typed(person, workspace):
    typed = {"mass_in_g": "ten", "melt_method": "induction", "notes": "two\nlines", "date": "2026-03-14"}
    page = person.record("R1-01", "melt", **typed)
    assert page.status == 422
    assert "it must be a number" in page.text
    assert page.form("/sample/record").values.items() >= typed.items()
    assert not entries(workspace)

    person.send(page.form("/sample/record"), mass_in_g="10")
    assert [(entry.melt_method, entry.notes) for entry in entries(workspace)] == [("induction", "two\nlines")]


def test_a_double_submit_records_once_but_a_replicate_counts(person, workspace):
    form = person.open("/sample", id="R1-01", form="cast").form("/sample/record")
    with ThreadPoolExecutor() as pool:
        list(pool.map(person.send, [form] * 4))
    assert "sent already" in Person(workspace).send(form).text  # after a restart, too
    assert len(entries(workspace)) == 1
    person.record("R1-01", "cast")
    assert len(entries(workspace)) == 2


@pytest.mark.parametrize(
    ("typed", "doubt"), [({"tg_k": "40"}, "Tg is 40 K"), ({"tg_k": "700", "tx_k": "690"}, "is below Tg")]
)
def test_an_implausible_value_waits_to_be_confirmed(person, workspace, typed, doubt):
    page = person.record("R1-01", "dsc", **typed)
    assert doubt in page.text
    assert not entries(workspace)
    for _ in range(2):
        person.send(page.form("/sample/record"), confirmed="1")
    assert [entry.confirmed for entry in entries(workspace)] == [True]


@pytest.mark.parametrize("text", ["nan", "inf", "-5", "1e999", "700 800", ""])
def test_an_impossible_value_is_never_recorded(person, workspace, text):
    page = person.record("R1-01", "dsc", tg_k=text)
    assert page.status == 422
    assert "confirmed" not in page.form("/sample/record").optional
    assert not entries(workspace)


def test_the_specimen_is_never_guessed(person, workspace):
    person.record("R1-01", "cast")
    person.record("R1-01", "cast", diameter_mm="8")
    page = person.record("R1-01", "xrd", structure="crystalline")
    assert "Say which one" in page.text
    person.send(page.form("/sample/record"), specimen=entries(workspace)[1].specimen)
    assert (entries(workspace)[-1].diameter_mm, entries(workspace)[-1].structure) == (8, "crystalline")


def test_a_correction_keeps_the_history_and_overwrites_no_other(person, workspace):
    person.record("R1-01", "cast", structure="amorphous", notes="first\nrod")
    form = person.open("/entries/1").form("/entries/1")
    page = person.send(form, diameter_mm="5", who="AB", why="wrong mould", action="correct")
    assert "3 mm rod, amorphous" in page.text
    assert "Corrected by AB" in page.text

    late = person.send(form, structure="partial", who="CD", why="second look", action="correct")
    assert "AB has corrected this entry meanwhile" in late.text
    assert [(entry.diameter_mm, entry.structure) for entry in entries(workspace)] == [(5, "amorphous")]

    assert "Voided by CD" in person.send(late.form("/entries/1"), action="void").text
    assert not entries(workspace)


def test_a_composition_is_corrected_by_hand_or_from_edx(person, workspace):
    form = person.open("/sample", id="R1-02", form="composition").form("/sample/composition")
    page = person.send(form, formula="Zr51Cu39Al10", who="AB", why="weighed short")
    assert "changed from Zr50Cu40Al10 to Zr51Cu39Al10 by AB" in page.text
    person.record("R1-02", "edx", edx="Zr52Cu38Al10", replace="1")
    assert entries(workspace)[0].formula == "Zr52Cu38Al10"


def test_proposals_are_cancelled_singly_or_together(person, workspace):
    form = person.open("/sample", id="R1-01", form="cancel").form("/sample/cancel")
    assert "Cancelled by AB" in person.send(form, who="AB", why="no nickel").text
    assert "Cancelled 1 of round 1" in person.send(person.open("/batch").form("/batch/cancel")).text
    with workspace.log() as log:
        assert not log.open_samples()


def test_a_sample_of_ones_own_is_added_and_found(person):
    form = next(form for form in person.open("/samples").forms if "formula" in form.values)
    assert person.send(form, id="R1-01", formula="Cu50Zr50").status == 422
    assert "7/b?x=1#2 · Cu50Zr50" in person.send(form, id="7/b?x=1#2", formula="Cu50Zr50").text
    person.record("7/b?x=1#2", "melt", notes="Dull skin")
    found = person.open("/samples", q="dull").text
    assert "7/b?x=1#2" in found
    assert "R1-01" not in found


def test_an_oxide_campaign_quenches_and_does_not_cast(oxide_workspace):
    person = Person(oxide_workspace)
    page = person.open("/sample", id="R1-01")
    assert "Cast" not in page.text
    assert "Dmax" not in page.text
    person.send(page.form("/sample/record"), melt_temperature_k="1450", structure="phase_separated")
    [entry] = entries(oxide_workspace)
    assert (entry.process, entry.melt_temperature_k, entry.structure) == (
        "quench",
        1723.15,
        "phase_separated",
    )


@pytest.mark.parametrize(
    ("kind", "typed", "said"),
    [
        ("plate", {"plate_thickness_mm": "2", "structure": "amorphous"}, "2 mm plate, amorphous"),
        ("wedge", {"glass_thickness_mm": "1,8"}, "glass ends at 1.8 mm"),
        ("film", {"thickness_um": "300 nm", "structure": "partial"}, "partial, thickness 0.3 µm"),
        ("plate", {"structure": "amorphous"}, "A plate needs its plate thickness"),
    ],
)
def test_each_shape_has_a_form(person, kind, typed, said):
    assert said in person.record("R1-01", kind, **typed).text
