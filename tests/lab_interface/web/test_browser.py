"""Whole visits in Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import glassloop
from agent.workspace import Workspace
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.web.browsing import follow, press, submit, tablet
from tests.lab_interface.web.people import change_settings, entries
from tests.lab_interface.xrd.synthetic import scan_file


def next_batch(page):
    follow(page, "Overview")
    press(page, "Start a round")
    follow(page, "See the batch")
    page.wait_for_load_state()
    assert page.locator("#proposals").bounding_box()["width"] < 768 - 40, "the batch must fit a tablet"


def upload_and_accept(page, kind, name, data):
    follow(page, kind)
    page.wait_for_url(f"**form={kind.lower()}#record")
    page.get_by_label(f"{kind} file").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": data}
    )
    press(page, "Upload and analyse")
    expect(page.locator(".waiting .scatterlayer .trace").first).to_be_attached()
    submit(page, "Accept", f"{kind.lower()} of R1-01")


def test_from_a_batch_through_the_bench_to_a_next_batch_that_reflects_it(browser, tmp_path, small_literature):
    campaign = glassloop.Campaign.create(tmp_path / "rods", ["Zr", "Cu", "Al"], literature=small_literature)
    untaught = glassloop.Campaign.create(tmp_path / "other", ["Zr", "Cu", "Al"], literature=small_literature)
    workspace = Workspace.open(campaign.folder)
    with tablet(browser, campaign) as page:
        next_batch(page)
        with workspace.log() as log:
            first = log.proposals().iloc[0]
        follow(page, "Weigh-out sheet")
        page.get_by_label("Ingot mass").fill("40")
        press(page, "Update the sheet")
        expect(page.locator("tfoot").first).to_contain_text("40.0000")
        page.emulate_media(media="print")
        expect(page.get_by_text("Weighed by")).to_be_visible()
        expect(page.get_by_label("Ingot mass")).to_be_hidden()
        page.emulate_media(media="screen")

        follow(page, "R1-01")
        page.get_by_label("Mass weighed in").fill("40")
        page.get_by_label("Operator").fill("AB")
        page.get_by_role("button", name="Record").dblclick()
        page.get_by_label("Diameter").fill("20")
        submit(page, "Record", "20 mm rod")
        upload_and_accept(page, "XRD", "rod.xrdml", scan_file("amorphous", kind="xrdml"))
        tg_k = first["tg_k"] + 20
        upload_and_accept(page, "DSC", "rod.csv", glass_file(tg_k, tg_k + 70))
        melt, _, scan, run = entries(workspace)
        assert (melt.mass_in_g, scan.structure, scan.diameter_mm) == (40, "amorphous", 20)
        assert (run.tg_k, run.operator) == (pytest.approx(tg_k, abs=2), "AB")

        follow(page, "Batch")
        page.get_by_text("Cancel the rest of this batch").click()
        submit(page, "Cancel them", "Cancelled 1")
        next_batch(page)
        expect(page.get_by_role("heading", level=1)).to_have_text("Batch of round 2")
        with workspace.log() as log:
            second = log.proposals().query("round == 2")
        expect(page.locator("#proposals")).to_contain_text(f"{second['tg_k'].iloc[0]:.0f}")
        # The lab's Tg was higher than predicted, and the new batch's predictions have followed it.
        assert np.max(second["tg_k"].to_numpy() - untaught.predict(second["formula"])["tg_k"].to_numpy()) > 2

        follow(page, "Overview")
        expect(page.locator("#best")).to_contain_text("Dmax at least 20 mm")
        expect(page.locator("#models")).to_contain_text("They have seen every result")
        with page.expect_download() as report:
            follow(page, "Download the report")
        report.value.save_as(tmp_path / "mailed.html")
        page.goto((tmp_path / "mailed.html").as_uri())
        expect(page.locator(".scatterlayer .point").first).to_be_attached()


def test_an_oxide_glass_is_weighed_quenched_measured_and_mapped(browser, tmp_path):
    campaign = glassloop.Campaign.create(tmp_path / "glass", oxides=["SiO2", "B2O3", "Na2O"], literature=None)
    workspace = Workspace.open(campaign.folder)
    change_settings(workspace, 'maximise = "tg_k"', "target = { tg_k = 800 }")
    with tablet(browser, campaign) as page:
        next_batch(page)
        follow(page, "Weigh-out sheet")
        for material in ("Na2CO3", "H3BO3", "Melting loss"):
            expect(page.locator(".charge").first).to_contain_text(material)
        follow(page, "R1-01")
        page.get_by_label("Melting temperature").fill("1450")
        page.get_by_label("Time at temperature").fill("90")
        page.get_by_label("Crucible").fill("Pt")
        page.get_by_label("Structure").select_option(label="Amorphous (glass)")
        submit(page, "Record", "Pt crucible")
        upload_and_accept(page, "DSC", "glass.csv", glass_file(810, None, None, None))
        quench, run = entries(workspace)
        assert (quench.melt_temperature_k, quench.hold_time_min, quench.structure) == (
            1723.15,
            90,
            "amorphous",
        )
        assert (run.tg_k, run.tx_k) == (pytest.approx(810, abs=2), None)

        follow(page, "Map")
        expect(page.locator(".legend", has_text="Our glass")).to_have_count(3)
        follow(page, "Overview")
        expect(page.locator("#best")).to_contain_text(f"Tg {run.tg_k:.0f} K")


def test_a_stored_campaign_takes_the_new_default_and_is_shown_its_odds_and_advice(browser, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "data" / "campaign-format-1", tmp_path / "stored")
    campaign = glassloop.Campaign.open(folder)
    with tablet(browser, campaign) as page:
        submit(page, "Use the default", "follows the default")
        expect(page.locator("#offer")).to_have_count(0)
        assert Workspace.open(folder).settings.model.acquisition is None

        batch = campaign.propose(18)
        follow(page, "Batch")
        expect(page.locator("#proposals")).to_contain_text(f"p_pass {batch['p_pass'][0]:.0%}")
        expect(page.locator("#proposals")).to_contain_text("would beat the widest, 5 mm")
        rods = batch[["sample", "process"]].assign(diameter_mm=batch["mould_mm"], structure="crystalline")
        campaign.import_table(rods)
        follow(page, "Overview")
        expect(
            page.get_by_text(f"0 of 18 tests passed, where {batch['p_pass'].sum():.1f} were")
        ).to_be_visible()
        expect(page.locator("#advice")).to_contain_text("Stalled")


def test_a_person_stands_by_a_value_that_the_models_set_aside(browser, tmp_path, small_literature):
    campaign = glassloop.Campaign.create(tmp_path, ["Zr", "Cu", "Al"], literature=small_literature)
    campaign.import_table(pd.DataFrame({"sample": ["W-1"], "formula": ["Zr50Cu40Al10"], "tg_k": [560]}))
    assert campaign.predict("Zr50Cu40Al10")["tg_k"][0] > 680
    with tablet(browser, campaign) as page:
        page.goto("/entries/1")
        page.get_by_label("Your name").fill("A. Tester")
        page.get_by_label("Reason").fill("Measured again")
        submit(page, "Stand by it as it is", "the models learn it")
    assert campaign.predict("Zr50Cu40Al10")["tg_k"][0] == pytest.approx(560, abs=15)
