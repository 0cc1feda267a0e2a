"""Mending things, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import glassloop
from agent.workspace import Workspace
from db.entries import Entry
from lab_interface.entries.inbox import read_inbox
from tests.db.logs import DATA, add, rod
from tests.flows.campaigns import drop_table
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.web.browsing import choose, follow, open_form, press, submit, tablet
from tests.lab_interface.web.people import add_batch, entries

BOOK = (DATA / "lab-book.csv").read_text(encoding="utf-8")


@pytest.fixture
def page(browser, workspace):
    with tablet(browser, glassloop.Campaign(workspace)) as page:
        yield page


def preview(page, text):
    follow(page, "Import and export")
    choose(page, "Table", "book.csv", text.encode())
    press(page, "Preview")


def test_a_mended_book_is_previewed_followed_and_undone(page, workspace):
    preview(page, BOOK.replace("cast,3,amorphous,,685", "cast,30,amorphous,,685"))
    submit(page, "Import", "added 8 rows")
    preview(page, BOOK.replace(BOOK.splitlines()[7] + "\n", ""))
    expect(page.locator("#changes tbody td")).to_have_text(["2", "A-01", "Diameter", "30 mm", "3 mm"])
    expect(page.locator("#gone")).to_contain_text("Entry 7, A-04")
    page.get_by_label("Withdraw what has gone (1)").check()
    submit(page, "Import", "updated 1, 6 already in the log, withdrew 1")
    assert (entries(workspace)[0].diameter_mm, len(entries(workspace))) == (3, 7)
    page.get_by_text("Undo", exact=True).first.click()
    submit(page, "Undo this import", "Undid import 2")
    assert (entries(workspace)[0].diameter_mm, len(entries(workspace))) == (30, 8)


def test_what_the_inbox_set_aside_is_answered_in_the_preview(page, workspace):
    for table in (BOOK, "sample,formula,tg_k\nA-02,,705\nM,Mg6Cu25Y10,420\n"):
        drop_table(workspace, table, "dsc.csv")
        read_inbox(workspace)
    follow(page, "Import and export")
    press(page, "Preview it")
    expect(page.get_by_role("alert")).to_contain_text("Tg from 701 K to 705 K")
    expect(page.get_by_role("alert")).to_contain_text("adds up to 41")
    page.get_by_label("Changed rows").select_option("mend")
    page.get_by_label("Confirm").check()
    press(page, "Preview")
    submit(page, "Import", "added 1 row, updated 1")
    assert entries(workspace)[2].tg_k == 705


def test_a_proposal_says_what_it_waits_for_and_is_closed_reopened_and_renamed(page):
    form = open_form(page, "R1-01", "cast")
    form.get_by_label("Diameter").fill("2")
    form.get_by_label("Casting").select_option("suction")
    form.get_by_label("Structure").select_option("amorphous")
    submit(page, "Record", "2 mm rod, suction cast")
    follow(page, "Batch")
    expect(page.locator("#proposals")).to_contain_text("Waiting for a 3 mm rod")
    follow(page, "R1-01")
    submit(page, "Close as done", "Closed R1-01")
    expect(page.locator(".heading .tag")).to_have_text("Done")

    form = open_form(page, "R1-02", "cancel")
    form.get_by_label("Your name").fill("AB")
    form.get_by_label("Reason").fill("No aluminium")
    submit(page, "Cancel proposal", "Cancelled")
    submit(page, "Reopen", "Reopened")
    open_form(page, "R1-02", "rename").get_by_label("New id").fill("Vial 2")
    submit(page, "Rename", "R1-02 is now Vial 2")
    follow(page, "Overview")
    expect(page.locator("#waiting a")).to_have_text(["Vial 2"])


def test_a_corrected_composition_reaches_the_batch_the_parity_plot_and_the_search(page, workspace):
    with workspace.log() as log:
        add(log, [Entry(sample="R1-02", diameter_mm=3, structure="amorphous")])
    form = open_form(page, "R1-02", "composition")
    for label, text in (("Formula", "Zr48Cu42Al5Cu5"), ("Your name", "AB"), ("Reason", "As weighed")):
        form.get_by_label(label).fill(text)
    press(page, "Correct composition")
    expect(page.get_by_role("alert")).to_contain_text("has Cu twice")
    form.get_by_label("Formula").fill("Zr48Cu42Al10")
    submit(page, "Correct composition", "is now Zr48Cu42Al10")
    follow(page, "Batch")
    expect(page.locator("#proposals")).to_contain_text("Zr48Cu42Al10 proposed and predicted as Zr50Cu40Al10")
    follow(page, "Overview")
    parity = page.locator(".card", has_text="predicted, then measured")
    parity.locator(".point").hover(force=True)
    expect(parity.locator(".hovertext")).to_contain_text("R1-02, Zr48Cu42Al10")
    follow(page, "Samples")
    page.get_by_label("Search").fill("Cu30Zr55Ni5Al10")
    press(page, "Search")
    expect(page.locator("tbody a")).to_have_text(["R1-01"])


def test_an_analysis_is_taken_back_queried_as_celsius_and_shown_as_it_was_edited(page, workspace):
    with workspace.log() as log:
        add(log, [rod("Own")])
    open_form(page, "Own", "dsc")
    choose(page, "DSC file", "run.csv", glass_file(700, 770))
    press(page, "Upload and analyse")
    submit(page, "Set aside", "set aside")
    page.get_by_text("run.csv (set aside)").click()
    submit(page, "Take it back", "waiting")
    tg = page.locator(".waiting").get_by_label("Tg (K)")
    tg.fill("412")
    press(page, "Accept")
    expect(page.get_by_role("alert")).to_contain_text("Is it in °C?")
    tg.fill("688")
    submit(page, "Accept", "Tg 688 K")
    files = page.locator("#files")
    expect(files.locator(".facts div").first).to_have_text("Tg688.0 K (edited)")
    expect(files.locator(".annotation-text", has_text="Tg")).to_have_text(["Tg 688.0 K, edited"])
    expect(files.locator(".facts")).to_contain_text(f"{entries(workspace)[1].tx_k - 688:.1f} K")


def test_the_sheet_that_is_printed_has_the_choices_that_are_shown(page, workspace):
    add_batch(workspace, ["Fe80B20"])
    page.add_init_script(
        "window.print = () => { window.printed = document.querySelector('.charge').innerText }"
    )
    page.goto("/weigh-out")
    page.get_by_label("Ingot mass").fill("40")
    page.get_by_label("Master alloys").fill("FeB18; NiB15")
    expect(page.locator(".charge")).to_be_hidden()
    press(page, "Print")
    expect(page.locator(".charge")).to_be_visible()
    page.wait_for_load_state()
    for words in ("40.0000", "82 wt% Fe, 18 wt% B", "Ni-B is not used"):
        assert words in page.evaluate("window.printed")


def test_bad_settings_are_refused_and_a_broken_file_leaves_the_overview_standing(page, workspace):
    follow(page, "Settings")
    press(page, "Edit as text")
    page.get_by_label("campaign.toml").fill(
        workspace.settings_text().replace("components = 3", "components = 5")
    )
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("only 4 elements")
    workspace.settings_path.write_text("[space", encoding="utf-8")
    follow(page, "Overview")
    expect(page.get_by_role("alert")).to_contain_text("not valid TOML")
    expect(page.locator("#waiting")).to_contain_text("R1-01")


def test_maps_predictions_and_explanations_say_what_is_so(browser, tmp_path, small_literature):
    campaign = glassloop.Campaign.create(tmp_path, ["Zr", "Cu", "Al"], literature=small_literature)
    own = [
        ["G", "Zr50Cu40Al10", 3, "AM", None],
        ["X", "Zr20Cu20Al60", 3, "CR", 1500],
        ["L", "Zr80Cu5Al15", None, None, 1500],
    ]
    campaign.import_table(
        pd.DataFrame(own, columns=["sample", "formula", "diameter_mm", "XRD", "tl_k"]), confirm=True
    )
    with Workspace.open(tmp_path).log() as log:
        add(log, [rod("G", 20), rod("G", 20, "crystalline")])
    with tablet(browser, campaign) as page:
        expect(page.locator("#best")).to_contain_text("Dmax at least 3 mm")
        expect(page.locator("#flags")).to_contain_text("cannot be the best")
        page.goto("/maps?around=Zr50Cu40Al10")
        plot = page.locator(".js-plotly-plot").first
        expect(plot.locator(".legend")).to_contain_text("Our glass")
        names = plot.evaluate("plot => plot.data.filter(one => one.marker && one.name).map(one => one.name)")
        markers = plot.locator(".scatterlayer .trace:has(.point)")
        for kind, words in {
            "Our glass": "G, Zr50Cu40Al10: our glassMeasured Dmax >3 mm",
            "Our failure": "Measured Dmax <3 mm",
            "Our sample, structure unknown": "Measured Tl 1500 K",
        }.items():
            markers.nth(1 + names.index(kind)).locator(".point").hover(force=True)
            expect(plot.locator(".hovertext")).to_contain_text(words)

        follow(page, "Predict")
        page.get_by_label("Formulas").fill("Zr50Qq50\nCu2Zr\nCu50Zr40")
        press(page, "Predict")
        expect(page.get_by_role("alert")).to_contain_text("Qq is no element")
        expect(page.get_by_role("alert")).to_contain_text("add up to 90")
        page.get_by_label("Formulas").fill("Cu2Zr")
        press(page, "Predict")
        expect(page.locator("#predictions")).to_contain_text("Cu66.667Zr33.333as read from Cu2Zr")

        page.goto("/explain?formula=Zr46Cu25Al10Ni8Ti5Ag3Nb2Y1")
        expect(page.locator(".ytick", has_text="Y 1").first).to_be_attached()
        page.goto("/explain?formula=Au49Cu27Si16Ag8")
        expect(page.locator("#nearest")).to_contain_text("None is within 30 at%")
