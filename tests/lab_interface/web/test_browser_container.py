"""A campaign to improve a container glass, in Chromium."""

from playwright.sync_api import expect

from glassloop import Campaign
from tests.lab_interface.web.browsing import PATIENCE_MS, follow, press, tablet

GLASS = "72.5SiO2-13.2Na2O-10.8CaO-1.3MgO-1.6Al2O3-0.3K2O-0.25SO3-0.05Fe2O3 wt%"
SETTINGS = f"""[space]
oxides = ["SiO2", "Na2O", "CaO", "MgO"]
around = "{GLASS}"
[objective]
minimise = "t2_k"
[limits]
connectivity = {{ min = 3.2 }}
"""


def test_each_page_leads_with_the_aim(browser, tmp_path):
    campaign = Campaign.create(tmp_path, oxides=["SiO2", "Na2O"])
    (tmp_path / "campaign.toml").write_text(SETTINGS, encoding="utf-8")
    campaign.propose(2)
    with tablet(browser, campaign) as page:
        follow(page, "Batch")
        page.emulate_media(media="print")
        expect(page.locator("#proposals th:visible").nth(3)).to_have_text("T2 (K)")
        assert page.locator("#proposals").bounding_box()["width"] <= 768
        page.emulate_media(media="screen")

        follow(page, "Predict")
        page.get_by_label("Formulas, one to a line").fill(f"{GLASS}\n75SiO2-25Na2O")
        press(page, "Predict")
        table = page.locator("#predictions")
        expect(table).to_contain_text("much the same amounts; T2 +0 K", timeout=PATIENCE_MS)
        expect(table.get_by_text("water is likely to attack it")).to_have_count(1)
        for header in ("T2 (K)", "Network connectivity"):
            expect(table.get_by_role("columnheader", name=header)).to_be_in_viewport(ratio=1)

        follow(page, "Explain")
        expect(page.get_by_label("Show")).to_have_value("t2_k")
        expect(page.get_by_text("softening point 10").first).to_be_visible(timeout=PATIENCE_MS)
        follow(page, "Maps")
        expect(page.get_by_label("Show")).to_have_value("t2_k")
