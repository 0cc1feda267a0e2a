"""The Literature page in Chromium. Added tables are made up."""

import zipfile

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from glasschem.systems import ALLOY
from glassloop import Campaign
from tests.lab_interface.web.browsing import follow, press, submit, tablet


def test_look_up_from_a_prediction_and_mend_a_value(browser, tmp_path):
    campaign = Campaign.create(tmp_path / "zr", ["Zr", "Cu", "Al", "Ni"])
    with tablet(browser, campaign) as page:
        page.goto("/predict?formula=Zr55Cu30Al10Ni5")
        page.locator("#predictions a[href^='/literature']").first.click()
        found = page.locator("#found")
        expect(found).to_contain_text("Dmax 5.2 mm")
        expect(found.get_by_role("link", name="10.2320/matertrans1989.37.185")).to_have_attribute(
            "href", "https://doi.org/10.2320/matertrans1989.37.185"
        )
        for label, text in {"Value": "7", "Your name": "AB", "Reason": "<i>Only a mould</i>"}.items():
            page.get_by_label(label).fill(text)
        press(page, "Strike this value out")
        expect(page.get_by_role("alert")).to_contain_text("has such a value")
        page.get_by_label("Value").fill("5,2")
        submit(page, "Strike this value out", "Ruling 2")
        expect(found).to_contain_text("AB: <i>Only a mould</i>")
        submit(page, "Take back", "taken back")

        page.get_by_label("Look up").fill("Vit 105")
        press(page, "Find")
        expect(found.locator("tbody tr").first).to_contain_text("Dmax 18 mm")
        page.get_by_text("Values that the models distrust").click()
        expect(page.locator("#misprints")).to_contain_text("Tg 625 K")


def test_a_large_source_shows_progress_while_results_are_recorded(browser, tmp_path):
    campaign = Campaign.create(tmp_path / "zr", ["Zr", "Cu", "Al", "Ni"], literature=None)
    amounts = np.random.default_rng(0).dirichlet([4, 3, 1, 1], 10_000) * 100
    formulas = [
        ALLOY.format_amounts(dict(zip(["Zr", "Cu", "Al", "Ni"], row, strict=True))) for row in amounts
    ]
    table = pd.DataFrame({"Alloy": formulas, "Dmax_[mm]": 2, "Tg(K)": [6502, *[650] * 9999]})
    table.to_csv(tmp_path / "review.csv", index=False)
    campaign.import_table(pd.DataFrame({"sample": ["mine"], "formula": "Zr50Cu50", "structure": "AM"}))
    with tablet(browser, campaign) as page:
        follow(page, "Literature")
        page.get_by_label("Table", exact=True).set_input_files(tmp_path / "review.csv")
        press(page, "Add")
        expect(page.locator("[data-follow] b")).to_contain_text("row")
        form = "new URLSearchParams({tg_k: 670, temperatures_in: 'K'})"
        saved = page.evaluate(
            f"fetch('/sample/record?id=mine&form=dsc', {{method: 'POST', body: {form}}}).then(a => a.ok)"
        )
        assert saved and campaign.results()["tg_k"].max() == 670
        assert page.request.get("/literature/adding").json()["running"]
        expect(page.locator("#added")).to_contain_text("review, with 9,999 reports")
        expect(page.locator("#added")).to_contain_text("Row 2: Tg is 6502 K")

        page.get_by_text("Remove", exact=True).click()
        submit(page, "Remove this source", "Removed review")
        assert campaign.literature().empty


def test_a_table_that_needs_an_answer_comes_back_and_the_write_up_downloads(browser, tmp_path):
    campaign = Campaign.create(tmp_path / "zr", ["Zr", "Cu"], literature=None)
    (tmp_path / "one.csv").write_text("Alloy,Tg\nZr50Cu50,400\n")
    with tablet(browser, campaign) as page:
        follow(page, "Literature")
        page.get_by_label("Table", exact=True).set_input_files(tmp_path / "one.csv")
        press(page, "Add")
        expect(page.locator("#added")).to_contain_text("have no unit")
        page.get_by_label("Temperature unit").select_option("C")
        press(page, "Add")
        expect(page.locator("#sources")).to_contain_text("from one.csv")
        assert campaign.literature()["tg_k"].tolist() == [673.15]

        follow(page, "Import and export")
        with page.expect_download() as download:
            follow(page, "Write-up (.eln)")
        folder = download.value.suggested_filename.removesuffix(".eln")
        assert f"{folder}/ro-crate-metadata.json" in zipfile.ZipFile(download.value.path()).namelist()
