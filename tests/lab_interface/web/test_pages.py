import threading

import pytest

from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from lab_interface.literature.catalogue import CATALOGUE
from tests.lab_interface.web.people import Person, add_batch, change_settings, entries


@pytest.mark.parametrize("shelf", [{"elements": ["Zr", "Cu", "Al"]}, {"oxides": ["SiO2", "B2O3", "Na2O"]}])
def test_every_link_of_a_new_campaign_works_and_stays_in_the_app(tmp_path, shelf):
    person = Person(Workspace.create(tmp_path / "new", **shelf, literature=None))
    seen, todo = set(), {"/", "/weigh-out", "/explain"}
    while todo:
        seen.add(path := todo.pop())
        assert path.startswith("/")
        assert person.client.get(path).status_code == 200, path
        if "." not in path:
            todo |= set(person.open(path).links) - seen - {table.url for table in CATALOGUE.values()}
    assert {"/plotly.js", "/settings", "/report", "/export.xlsx"} <= seen


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/sample?id=R1-1", "There is no sample"),
        ("/batch?round=9", "There is no round 9"),
        ("/batch?round=x", "no such page"),
        ("/entries/" + "9" * 30, "no entry"),
        ("/files/4/raw", "no instrument file"),
        ("/export.pdf", "Cannot export"),
        ("/predict?formula=Zr50Cu40", "90"),
        ("/explain?formula=Xx50Cu50", "Xx"),
        ("/maps?left=Zr&right=Cu&top=Zr50Cu50", "corners must differ"),
        ("/weigh-out?mass_g=nan", "'nan' is not a number"),
        ("/weigh-out?mass_g=1,000", "could be 1000 or 1"),
    ],
)
def test_a_mistake_gets_a_page_that_names_it(person, path, cause):
    page = person.open(path)
    assert 400 <= page.status < 500
    assert cause in page.text


def test_the_batch_shows_test_reason_and_intervals_with_p_bulk_beside_dmax(person):
    text = person.open("/batch").text
    assert "p_bulk Dmax (mm)" in text
    assert "R1-01 To melt Zr55Cu30Al10Ni5 3 mm rod 90% 73% 4.2 3.8–4.6 690 621–759" in text
    assert "Made up." in text


def test_the_sheet_follows_the_labs_choices_and_remembers_them(person, workspace):
    add_batch(workspace, ["Ni80P20", "Zr65Be35"], mould_mm=10)
    text = person.open("/weigh-out", mass_g="20", masters="Ni81P19; Fe82B18", extra_P="0").text
    # 20 g of Ni80P20 hold 2.331 g of phosphorus, which is 19% of 12.268 g.
    assert "Ni-P 12.26" in text
    assert "Fe-B" not in text
    assert "too small to fill the mould" in text
    assert "Hazard, P:" in text
    assert "Hazard, Be:" in text
    text = person.open("/weigh-out").text
    assert "Ni-P" in text
    assert "too small" not in text


def test_the_sheet_leaves_out_what_has_been_melted(person):
    person.record("R1-01", "melt")
    assert "R1-01" not in person.open("/weigh-out").text
    assert "R1-01" in person.open("/weigh-out", sample="R1-01").text


def test_the_overview_says_what_is_best_what_waits_and_whether_to_go_on(person):
    person.record("R1-01", "cast", structure="amorphous")
    person.record("R1-02", "melt", operator="CD")
    page = person.open("/")
    assert "Best so far Zr55Cu30Al10Ni5 Dmax at least 3 mm" in page.text
    assert "To cast R1-02 (CD)" in page.text
    assert "40% likely to beat the best" in page.text
    progress, checks = page.plots
    assert "p_bulk 73%" in checks["data"][-1]["text"][0]
    assert "1 of 1 formed a glass" in progress["data"][-1]["text"]


def test_two_aims_get_a_pareto_plot(person, workspace):
    change_settings(workspace, 'maximise = "dmax_mm"', 'maximise = ["dmax_mm", "delta_tx_k"]')
    add_batch(workspace, ["Zr60Cu30Al10"])
    for sample, diameter_mm, tx_k in [("R1-01", 5, 740), ("R1-02", 3, 780), ("R2-01", 2, 760)]:
        person.record(sample, "cast", diameter_mm=diameter_mm, structure="amorphous")
        person.record(sample, "dsc", tg_k=690, tx_k=tx_k)
    traces = {trace["name"]: trace["text"] for trace in person.open("/").plots[1]["data"]}
    assert [text[:5] for text in traces["Pareto front"]] == ["R1-01", "R1-02"]
    assert [text[:5] for text in traces["Beaten"]] == ["R2-01"]


def test_a_notice_shows_until_it_is_dismissed(person, workspace):
    with workspace.log() as log:
        log.add_notice("book.csv", "Row 3 is wrong.")
    page = person.open("/")
    assert "Row 3 is wrong." in page.text
    assert "Row 3" not in person.send(page.form("/notices/1")).text


def test_the_button_runs_one_round_at_a_time_and_shows_why_it_failed(workspace):
    started, finish = [], threading.Event()

    def start_round():
        started.append(threading.current_thread())
        finish.wait(60)
        raise GlassloopError("The space is used up.")

    person = Person(workspace, start_round)
    button = person.open("/").form("/round")
    person.send(button)
    assert "A round is running" in person.send(button).text
    finish.set()
    [thread] = started
    thread.join()
    assert "The space is used up." in person.open("/", round="started").text


def test_long_lists_come_a_page_at_a_time(person, workspace):
    add_batch(workspace, [f"Zr{n}Cu{100 - n}" for n in range(20, 80)])
    first, second = (person.open("/samples", page=n).text for n in (1, 2))
    assert ("R2-60" in first, "R1-01" in first, "R1-01" in second) == (True, False, True)


def test_settings_are_saved_only_if_valid_and_never_over_an_unseen_edit(person, workspace):
    form = person.open("/settings", text=1).form("/settings/text")
    original = form.values["text"]
    assert original == workspace.settings_text()
    misspelt = original.replace("batch_size", "batchsize")
    page = person.send(form, text=misspelt)
    assert "batchsize" in page.text
    assert (page.form("/settings/text").values["text"], workspace.settings_text()) == (misspelt, original)

    change_settings(workspace, "seed = 0", "seed = 5")
    page = person.send(form, text=original.replace("batch_size = 6", "batch_size = 4").replace("\n", "\r\n"))
    assert (workspace.settings.seed, workspace.settings.batch_size) == (5, 6)
    person.send(page.form("/settings/text"))
    assert workspace.settings.batch_size == 4


def test_results_can_be_recorded_while_the_settings_are_broken(person, workspace):
    workspace.settings_path.write_text("batch_size = ")
    assert "No round can run" in person.record("R1-01", "melt").text
    assert len(entries(workspace)) == 1
    assert person.open("/settings").form("/settings/text").values["text"] == "batch_size = "
