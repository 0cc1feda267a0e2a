"""Picking an onset on a DSC plot, and a batch's scans and traces together, in Chromium."""

import pytest
from playwright.sync_api import expect

import glassloop
from db.entries import Entry
from lab_interface.entries import instruments
from lab_interface.entries.recording import record
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.web.browsing import follow, tablet
from tests.lab_interface.web.people import entries
from tests.lab_interface.xrd.synthetic import scan_file


@pytest.fixture
def campaign(workspace):
    with workspace.log() as log:
        for sample, structure, tg_k in (("R1-01", "amorphous", 680), ("R1-02", "partial", 660)):
            record(log, Entry(sample=sample, process="melt_spin"))
            instruments.attach(log, "xrd", sample, scan_file(structure), "<b>scan</b>.xy")
            instruments.attach(log, "dsc", sample, glass_file(tg_k), "run.csv")
    return glassloop.Campaign.open(workspace.folder)


@pytest.mark.parametrize("touch", [False, True])
def test_an_onset_is_picked_on_the_plot(browser, workspace, campaign, touch):
    with tablet(browser, campaign, touch) as page:
        page.goto("/sample?id=R1-01")
        card = page.locator(".waiting", has_text="run.csv")
        card.get_by_role("button", name="Tx", exact=True).click()
        area = card.locator(".nsewdrag")
        first_k, last_k = card.locator(".plot").evaluate("plot => plot.layout.xaxis.range")
        box = area.bounding_box()
        place = {"x": box["width"] * (740 - first_k) / (last_k - first_k), "y": 30}
        (area.tap if touch else area.click)(position=place, force=True)
        expect(card.locator(".plot")).to_contain_text("Tx 7")
        card.get_by_role("button", name="Accept").click()
        expect(page.get_by_role("status")).to_contain_text("Recorded")
    run = entries(workspace)[-1]
    assert (run.tg_k, run.tx_k) == (pytest.approx(680, abs=2), pytest.approx(740, abs=2))


def test_a_batchs_scans_and_traces_are_overlaid(browser, campaign):
    with tablet(browser, campaign) as page:
        follow(page, "Batch")
        scans, traces = (page.locator(".card", has_text=title) for title in ("XRD scans", "DSC traces"))
        expect(scans.locator(".annotation")).to_have_text(["R1-01-a: amorphous?", "R1-02-a: partial?"])
        expect(traces.locator(".js-line")).to_have_count(2)
        expect(traces.locator(".textpoint")).to_have_text(["Tg", "Tx", "Tm", "Tl"] * 2)
