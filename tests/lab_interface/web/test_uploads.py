from glasschem.limits import MAX_FILE_BYTES
from tests.lab_interface.dsc.synthetic import glass_file, glass_run, to_csv
from tests.lab_interface.web.people import Person, entries
from tests.lab_interface.xrd.synthetic import pattern, scan_file, xy

BOOK = b"Alloy;Diameter [mm];Structure;Tg;Shelf\nZr60Cu30Al10;2;AM;400;left\nZr40Cu50Al10;3;CR;;right\n"


def test_a_scan_is_plotted_and_counts_only_once_accepted(person, workspace):
    person.record("R1-01", "cast")
    page = person.upload("R1-01", "xrd", "rod.xy", scan_file("partial"))
    assert person.open(page.parts[0]).plots
    assert "File to accept R1-01" in person.open("/").text
    assert entries(workspace)[-1].structure is None

    form = page.form("/files/1")
    assert form.values["structure"] == "partial"
    for _ in range(2):
        person.send(form, structure="crystalline", action="accept")
    assert [entry.structure for entry in entries(workspace)] == [None, "crystalline"]
    assert person.client.get("/files/1/raw").content == scan_file("partial")


def test_a_glass_slides_halo_is_not_suggested_for_an_alloy(person, oxide_workspace):
    x, y = pattern()
    slide = xy(x - 14, y)
    assert person.upload("R1-01", "xrd", "a.xy", slide).form("/files/1").values["structure"] == ""
    page = Person(oxide_workspace).upload("R1-01", "xrd", "a.xy", slide)
    assert page.form("/files/1").values["structure"] == "amorphous"


def test_a_file_that_is_set_aside_never_counts(person, workspace):
    form = person.upload("R1-01", "dsc", "run.csv", glass_file()).form("/files/1")
    assert "run.csv (set aside)" in person.send(form, action="reject").text
    assert person.send(form, action="accept").status == 400
    assert not entries(workspace)


def test_an_edited_suggestion_is_queried_like_any_form(person, workspace):
    form = person.upload("R1-01", "dsc", "run.csv", glass_file()).form("/files/1")
    page = person.send(form, tx_k="660", action="accept")
    assert "is below Tg" in page.text
    assert page.form("/files/1").values["tx_k"] == "660"
    assert not entries(workspace)


def test_an_unclear_file_is_kept_while_the_person_answers(person):
    data = to_csv(glass_run()).replace(b"Temperature (K)", b"Temperature")
    page = person.upload("R1-01", "dsc", "run.csv", data)
    assert "Give “Unit” K" in page.text
    assert "run.csv is still here" in page.text
    page = person.send(page.form("/sample/upload"), unit="K")
    tg_k = float(page.form("/files/1").values["tg_k"])
    assert abs(tg_k - 680) < 2

    again = page.form("/files/1/reread")
    assert again.values["unit"] == "K"
    assert "Segment cannot be 'x'" in person.send(again, segment="x").text
    assert abs(float(person.send(again, unit="C").form("/files/2").values["tg_k"]) - tg_k - 273.15) < 1


def test_a_wrong_empty_or_oversized_file_is_refused_by_name(person, workspace):
    for name, data in {
        "photo.png": b"\x89PNG\0\0\1",
        "empty.xy": b"",
        "big.xy": bytes(MAX_FILE_BYTES + 1),
    }.items():
        page = person.upload("R1-01", "xrd", name, data)
        assert page.status == 422
        assert name in page.text
    assert "larger than the limit of 50 MB" in page.text
    with workspace.log() as log:
        assert not log.suggestions()


def test_a_table_is_questioned_previewed_imported_and_exported(person, workspace):
    page = person.send(person.open("/tables").form("/tables"), ("book.csv", BOOK), action="preview")
    assert "“Temperature unit” K or C" in page.text
    page = person.send(page.form("/tables"), temperature_unit="C", action="preview")
    assert "would add 2 rows" in page.text
    assert "Tg 673.15 K" in page.text
    assert not entries(workspace)

    for _ in range(2):
        person.send(page.form("/tables"), action="import")
    assert [(entry.tg_k, entry.extras["Shelf"]) for entry in entries(workspace)] == [
        (673.15, "left"),
        (None, "right"),
    ]

    for kind in ("xlsx", "csv", "tsv"):
        exported = person.client.get(f"/export.{kind}").content
        again = person.send(
            person.open("/tables").form("/tables"), (f"out.{kind}", exported), action="preview"
        )
        assert "would add 0 rows, 2 already in the log" in again.text


def test_a_queried_table_is_imported_once_confirmed(person, workspace):
    book = b"formula,tg_k\nZr60Cu30Al10,40\n"
    page = person.send(person.open("/tables").form("/tables"), ("book.csv", book), action="preview")
    page = person.send(page.form("/tables"), confirm="1", action="preview")
    person.send(page.form("/tables"), action="import")
    assert [entry.tg_k for entry in entries(workspace)] == [40]


def test_a_preview_that_outlived_the_app_asks_for_its_file(person, workspace):
    form = person.open("/tables").form("/tables")
    preview = person.send(form, ("book.csv", BOOK), temperature_unit="C", action="preview")
    assert "Choose a file" in Person(workspace).send(preview.form("/tables"), action="import").text
