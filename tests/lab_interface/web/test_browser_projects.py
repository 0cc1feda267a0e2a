"""Each project to a third batch in Chromium, and a column that becomes a property. Results are made up."""

import pytest
from playwright.sync_api import expect

from glassloop import Campaign
from tests.lab_interface.web.browsing import follow, press, submit, tablet
from tests.projects import PROJECTS


def start_round(page, number):
    follow(page, "Overview")
    press(page, "Start a round")
    expect(page.locator(".heading")).to_contain_text(f"{number} round")
    follow(page, "Batch")


def proposals(campaign, number):
    with campaign._workspace.log() as log:
        return log.proposals().query("round == @number").to_dict("records")


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_runs_to_a_third_batch(name, browser, tmp_path):
    project = PROJECTS[name]
    campaign = Campaign.create(tmp_path / name, project.shelf.split(","))
    with tablet(browser, campaign) as page:
        follow(page, "Settings")
        press(page, "Edit as text")
        page.get_by_label("campaign.toml").fill(project.text)
        submit(page, "Save", "Saved")

        for number in (1, 2):
            start_round(page, number)
            assert ("spreads out" in page.locator("#proposals").inner_text()) == (number == 1)
            for row in proposals(campaign, number):
                page.goto(f"/sample?id={row['sample']}&form={'cast' if row['process'] == 'cast' else 'spin'}")
                page.get_by_label("Structure").select_option("amorphous")
                submit(page, "Record", "Recorded")
                expect(page.locator(".heading")).to_contain_text("To measure")
                for column, value in project.measure(row).items():
                    page.locator(f"[name={column}]").fill(str(value))
                submit(page, "Record", "Recorded")
                expect(page.locator(".heading")).to_contain_text("Done")
        start_round(page, 3)
        project.check(row for number in (1, 2, 3) for row in proposals(campaign, number))
        aim = next(iter(project.measure(row)))
        expect(page.locator("#proposals thead")).to_contain_text(aim.split("_")[0].capitalize())
        if name == "magnet":
            assert campaign.results()["anneal_k"].tolist() == [
                row["anneal_k"] for n in (1, 2) for row in proposals(campaign, n)
            ]
            expect(page.locator("#proposals")).to_contain_text(
                "Measure saturation, coercivity. Conditions: anneal"
            )
        follow(page, "Overview")
        expect(page.get_by_text(f"{aim.split('_')[0]}: predicted, then measured")).to_be_visible()
        page.goto(f"/maps?show={aim}")
        expect(page.get_by_role("heading", name=f"Predicted {aim.split('_')[0]}")).to_be_visible()
        page.goto(f"/explain?show={aim}&formula={row['formula']}")
        expect(page.get_by_text(f"What each element does to {aim.split('_')[0]}")).to_be_visible()


@pytest.mark.parametrize("structure", ["", ",amorphous"])
def test_the_preview_offers_to_declare_a_column_of_numbers(structure, browser, tmp_path):
    campaign, book = (
        Campaign.create(tmp_path / "c", ["Zr", "Cu", "Al"], literature=None),
        tmp_path / "book.csv",
    )
    header = "Alloy,Young's modulus (GPa),Load / N" + ",XRD" * bool(structure)
    book.write_text(f"{header}\nZr50Cu50,87,5{structure}\nZr50Cu40Al10,>90,10{structure}\n")
    with tablet(browser, campaign) as page:
        follow(page, "Import and export")
        page.get_by_label("Table", exact=True).set_input_files(book)
        press(page, "Preview")
        for section in ("properties", "conditions"):
            offer = page.locator("#offers form").first
            offer.get_by_label("It is").select_option(section)
            offer.get_by_role("button").click()
            expect(page.get_by_role("status")).to_contain_text(
                "youngs_modulus_gpa" if section == "properties" else "load_n"
            )
        expect(page.locator("#preview")).to_contain_text("Young's modulus >90 GPa, load 10 N")
        expect(page.locator("#offers")).to_have_count(0)
        submit(page, "Import", "added 2 rows")
    assert campaign.results()[["youngs_modulus_gpa", "load_n"]].to_numpy().tolist() == [[87, 5], [">90", 10]]
