"""A campaign of wedges in Chromium. Results here are made up."""

from playwright.sync_api import expect

from tests.declaring import SPACE, campaign_with
from tests.lab_interface.web.browsing import follow, press, submit, tablet


def test_from_a_wedge_to_the_next_round(browser, tmp_path):
    lab = '[lab]\nwedge_mm = [1, 20]\nreference = "Zr55Cu30Al10Ni5"'
    campaign = campaign_with(tmp_path, SPACE + lab, "bundled")
    with tablet(browser, campaign) as page:
        press(page, "Start a round")
        follow(page, "See the batch")
        expect(page.locator("#proposals").get_by_text("Wedge, p_pass")).to_have_count(2)
        follow(page, "Weigh-out sheet")
        # 10.5 × 20 × 50 mm at 6.7 g/cm³, and a quarter more for the sprue.
        expect(page.locator(".charge").first).to_contain_text("90 g ingot")
        expect(page.locator(".charge").first).to_contain_text("20 mm wide and 1 to 20 mm thick")

        for sample, thickness in (("R1-01", "10"), ("R1-02", "6,5")):
            follow(page, "Batch")
            follow(page, sample)
            page.get_by_label("Mass weighed in").fill("90")
            page.get_by_label("Operator").fill("AB")
            press(page, "Record")
            page.get_by_label("Glass ends at").fill(thickness)
            submit(page, "Record", "glass ends at")

        follow(page, "Overview")
        expect(page.locator("#reference")).to_contain_text(
            "Your rods come out at about half the published size"
        )
        expect(page.locator("#best")).to_contain_text("Dmax 15.3 mm")
        expect(page.locator("#waiting")).to_contain_text("Nothing is waiting")
        press(page, "Start a round")
        follow(page, "See the batch")
        expect(page.get_by_role("heading", level=1)).to_have_text("Batch of round 2")
    with campaign._workspace.log() as log:
        first, second = log.proposals().groupby("round")["dmax_mm"].max()
    assert second < first
