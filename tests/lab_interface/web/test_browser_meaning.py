"""In Chromium: what is saved is what the person saw and meant."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from playwright.sync_api import expect

import glassloop
from db.entries import Entry
from lab_interface.entries.recording import record_edx
from tests.db.logs import DATA, ZR, add, propose, rod
from tests.declaring import HARDNESS, imported, settle
from tests.lab_interface.web.browsing import choose, follow, open_form, press, submit, tablet
from tests.lab_interface.web.people import Person, add_batch, entries
from tests.lab_interface.xrd.synthetic import scan_file

CASES = DATA / "cases"


@pytest.fixture
def campaign(workspace):
    return glassloop.Campaign(workspace)


@pytest.fixture
def page(browser, campaign):
    with tablet(browser, campaign) as page:
        yield page


def fill(form, **texts):
    for label, text in texts.items():
        form.get_by_label(label.replace("_", " ")).first.fill(text)


def sign(page):
    fill(page, Your_name="AB", Reason="A second look")


def alert(page):
    return expect(page.get_by_role("alert"))


def test_an_oxides_temperatures_and_expansion(browser, oxide_workspace):
    with tablet(browser, glassloop.Campaign(oxide_workspace)) as page:
        fill(open_form(page, "R1-01", "quench"), Melting_temperature="1450")
        submit(page, "Record", "(1450 °C)")
        follow(page, "Correct")
        expect(page.get_by_label("Melting temperature")).to_have_value("1450 °C")
        fill(page, Melting_temperature="1500")
        sign(page)
        submit(page, "Save the correction", "1773.15 K (1500 °C)")

        fill(open_form(page, "R1-01", "dsc"), Tg="880")
        submit(page, "Record", "Tg 880 K")
        for text, said in (("10.1e-6", "10.1 ppm/K"), ("95 × 10⁻⁷/K", "9.5 ppm/K")):
            fill(open_form(page, "R1-01", "measurement"), Expansion=text)
            submit(page, "Record", said)
        fill(open_form(page, "R1-01", "measurement"), Softening_point="860")
        press(page, "Record")
        alert(page).to_contain_text("softening point (860 K) is below Tg (880 K)")


def test_a_yes_and_a_standing_by_cover_only_what_was_shown(page, workspace):
    form = open_form(page, "R1-01", "dsc")
    fill(form, Tg="412", Tx="770")
    press(page, "Record")
    page.get_by_label("Yes, it is right").check()
    fill(form, Heating_rate="2000")
    press(page, "Record")
    alert(page).to_contain_text("Heating rate is 2000 K/min")
    assert entries(workspace) == []
    page.get_by_label("Yes, it is right").check()
    submit(page, "Record", "Tg 412 K")

    follow(page, "Correct")
    page.get_by_label("Temperatures in").select_option("C")
    fill(page, Tg="412")
    sign(page)
    press(page, "Stand by it as it is")
    alert(page).to_contain_text("You have changed Tg")
    expect(page.get_by_label("Tg")).to_have_value("412")
    submit(page, "Save the correction", "Tg 685.15 K, Tx 770 K")


def test_the_confirming_of_a_table_does_not_pass_to_another(page):
    follow(page, "Import and export")
    for tg_k, ticked in ((412, False), (1200, True)):
        choose(page, "Table", "book.csv", f"formula,tg_k\n{ZR},{tg_k}\n".encode())
        if ticked:
            page.get_by_label("Confirm").check()
        press(page, "Preview")
        alert(page).to_contain_text(f"Tg is {tg_k} K")
    page.get_by_label("Confirm").check()
    press(page, "Preview")
    submit(page, "Import", "added 1 row")


def test_the_preview_names_struck_rows_and_broken_settings_and_asks_about_a_second_sheet(page, workspace):
    def preview(path, sheet=None):
        page.goto("/tables")
        choose(page, "Table", path.name, path.read_bytes())
        if sheet:
            page.get_by_text("What the table does not say").click()
            fill(page, Sheet=sheet)
        press(page, "Preview")

    preview(CASES / "books" / "two-years.xlsx", "2025")
    submit(page, "Import", "added 4 rows")
    preview(CASES / "books" / "two-years.xlsx", "2026")
    page.get_by_label("Changed rows").select_option("new")
    press(page, "Preview")
    submit(page, "Import", "added 4 rows")
    workspace.settings_path.write_text("[space", encoding="utf-8")
    preview(CASES / "tables" / "g-struck-out.xlsx")
    for words in ("struck out, and so left out: 3", "not valid TOML"):
        expect(page.locator("#preview")).to_contain_text(words)


def test_undo_and_close_are_signed_by_whoever_signs_them_and_rods_keep_their_ids(page, campaign, workspace):
    book = (DATA / "lab-book.csv").read_text(encoding="utf-8")
    imported(campaign, book)
    ids = [entry.specimen for entry in entries(workspace)]
    fill(open_form(page, "R1-01", "melt"), Operator="Earlier")
    submit(page, "Record", "Recorded")
    submit(page, "Close as done", "Closed")
    fill(page, Signed_by="CD")
    submit(page, "Reopen", "Reopened")
    expect(page.locator("#history > p")).to_contain_text(["Closed, ", "Reopened by CD"])
    imported(campaign, book.replace("Zr55Cu30Al10Ni5", "Zr55Cu30Al5Ni10"))
    for said in ("put back as they were: 2", "withdrawn: 8"):
        page.goto("/tables")
        page.get_by_text("Undo", exact=True).first.click()
        fill(page, Signed_by="EF")
        submit(page, "Undo this import", said)
    with workspace.log() as log:
        assert {row["who"] for row in log.query("SELECT who FROM undoings")} == {"EF"}
    assert [entry.specimen for entry in imported(campaign, book).new.values()] == ids


def test_a_moved_entry_and_a_voided_edx_leave_their_sample(page, workspace):
    with workspace.log() as log:
        add(log, [rod("A"), rod("B"), Entry(sample="A", tg_k=685)])
        record_edx(log, Entry(sample="A", edx="Zr51Cu39Al10"), "AB")
    page.goto("/entries/3")
    fill(page, Specimen_or_sample="B")
    sign(page)
    submit(page, "Save the correction", "of B-a")
    page.goto("/entries/4")
    sign(page)
    submit(page, "Void the entry", "is void")
    expect(page.locator("h1")).to_have_text(f"A · {ZR}")
    moved = page.locator("#history tr", has_text="moved to B")
    expect(moved.locator(".superseded")).to_have_text("Tg 685 K")
    expect(moved.get_by_role("link", name="Correct")).to_have_count(0)


def test_a_file_from_before_its_rods_is_read_again_and_given_to_one(page, workspace):
    open_form(page, "R1-01", "xrd")
    choose(page, "XRD file", "scan.xy", scan_file("amorphous"))
    press(page, "Upload and analyse")
    with workspace.log() as log:
        add(log, [Entry(sample="R1-01", diameter_mm=size) for size in (3, 5)])
        for anode in ("Co", ""):
            page.get_by_text("Was it read wrongly?").click()
            page.locator(".waiting").get_by_label("Anode").select_option(anode)
            submit(page, "Analyse it again", "waiting")
            assert log.suggestions(state="waiting")[0].options == ({"anode": anode} if anode else {})
    page.locator(".waiting").get_by_label("Specimen").select_option("R1-01-b")
    submit(page, "Accept", "xrd of R1-01-b")


def test_a_ruling_is_queried_made_once_and_goes_with_its_source(page, campaign, workspace):
    campaign.add_literature(pd.DataFrame({"Alloy": [ZR], "tg_k": [685], "tx_k": [767]}), name="review")
    page.goto("/literature")
    form = page.locator("#rulings")
    form.get_by_label("Property").select_option("tg_k")
    fill(form, Alloy=ZR, Value="1200")
    sign(form)
    press(page, "Use this value instead")
    alert(page).to_contain_text("Tx (767 K) is below Tg (1200 K)")
    fill(form, Value="690")
    page.get_by_role("button", name="Use this value instead").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Ruling 2")
    expect(form.get_by_role("button", name="Take back")).to_have_count(1)
    page.get_by_text("Remove", exact=True).click()
    submit(page, "Remove this source", "Ruling 2 is taken back with it")

    imported(campaign, "sample,formula,Dmax\nA,Cu50Zr50,2\n")
    choose(page, "Table", "campaign.db", workspace.log_path.read_bytes())
    press(page, "Add")
    expect(page.locator("#added")).to_contain_text("cannot be its own source")


def test_predict_doubts_a_formula_and_the_overview_keeps_a_miss_in_a_new_unit(
    browser, tmp_path, small_literature
):
    campaign = glassloop.Campaign.create(tmp_path, ["Zr", "Cu", "Al"], literature=small_literature)
    settle(campaign, HARDNESS)
    with campaign._workspace.log() as log:
        propose(
            log, "Cu50Zr50", predictions={"hardness_hv": 500, "hardness_low_hv": 450, "hardness_high_hv": 550}
        )
    imported(campaign, "sample,hardness\nR1-01,700\n")
    settle(campaign, HARDNESS.replace("HV", "GPa"))
    with tablet(browser, campaign) as page:
        expect(page.locator(".card", has_text="predicted, then measured")).to_contain_text("GPa")
        follow(page, "Predict")
        fill(page, Formulas="Ti6Al4V\nZr52.5Cu179Ni14.6Al10Ti5\nZr55Cu30Al10Cu5")
        press(page, "Predict")
        expect(page.locator("#predictions .caution")).to_contain_text(
            ["name by weight", "adds up to 261.1", "Cu twice"]
        )
        page.goto("/explain?formula=Ti6Al4V")
        expect(page.locator("main > .query")).to_contain_text("name by weight")


def test_the_weigh_out_reads_what_is_typed_and_agrees_with_its_boxes_after_back(page, workspace):
    add_batch(workspace, ["Fe74B20Nb6"])
    page.goto("/weigh-out")
    fill(page, Ingot_mass="20 g", Master_alloys="Fe-18B FeNb65")
    press(page, "Update the sheet")
    expect(page.locator(".charge tbody")).to_contain_text("82 wt% Fe, 18 wt% B")
    expect(page.locator(".charge tbody")).to_contain_text("65 wt% Nb, 35 wt% Fe")
    fill(page, Ingot_mass="40")
    press(page, "Update the sheet")
    expect(page.locator(".charge")).to_contain_text("40 g ingot")
    page.go_back()
    expect(page.locator(".charge")).to_contain_text("20 g ingot")
    expect(page.get_by_label("Ingot mass")).to_have_value("20 g")


def test_a_purity_leaves_the_chosen_material_on_the_sheet(browser, oxide_workspace):
    with tablet(browser, glassloop.Campaign(oxide_workspace)) as page:
        page.goto("/weigh-out")
        fill(page, Assays="NaNO3: 99%")
        press(page, "Update the sheet")
        expect(page.locator(".charge .query")).to_contain_text("NaNO3 is not used")
        expect(page.locator(".charge tbody")).to_contain_text("Na2CO3")


def test_of_two_saves_of_the_settings_at_once_one_is_told_of_the_other(page, workspace):
    follow(page, "Settings")
    press(page, "Edit as text")
    person, text = Person(workspace), workspace.settings_text()
    form = person.open("/settings", text=1).form("/settings/text")
    with ThreadPoolExecutor(2) as pool:
        answers = pool.map(lambda name: person.send(form, text=f"{text}\n# {name}").status, "AB")
    assert sorted(answers) == [200, 422]
    page.get_by_label("campaign.toml").fill(f"{text}\n# C")
    press(page, "Save")
    alert(page).to_contain_text("changed while you edited them")
