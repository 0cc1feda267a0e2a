"""What a campaign calls its best, and what it says of settings that cannot hold."""

import pandas as pd
import pytest

from agent.workspace import Workspace
from db.entries import Entry
from glasschem.errors import GlassloopError
from tests.db.logs import add, propose, rod


def logging(campaign, *entries):
    with Workspace.open(campaign.folder).log() as log:
        add(log, entries)


@pytest.mark.parametrize(
    "against",
    [Entry(sample="A", structure="crystalline"), rod("A", 20, "crystalline"), rod("C", 20, "partial")],
)
def test_a_contradicted_rod_is_flagged_and_is_not_the_best_until_that_is_settled(against, campaign_with):
    campaign = campaign_with(literature=None)
    logging(campaign, rod("A", 20), rod("B", 3, formula="Cu50Zr50"), against)
    standing = campaign.status()
    assert (standing.best.sample, standing.best.shown) == ("B", "Dmax at least 3 mm")
    assert "Entry 1 cannot be the best" in standing.flags[0]
    with Workspace.open(campaign.folder).log() as log:
        log.correct(1, {"confirmed": True}, "AB", "scanned again")
    assert campaign.status().best.shown == "Dmax at least 20 mm"


def test_a_contradicted_rod_is_no_measured_dmax_beside_its_prediction(campaign_with):
    campaign = campaign_with(literature=None)
    with Workspace.open(campaign.folder).log() as log:
        (sample,) = propose(log, predictions={"dmax_mm": 4, "p_pass": 0.5})
    logging(campaign, rod(sample, 3), rod(sample, 3, "crystalline"))
    assert campaign.status().checks.empty and campaign.status().tests.empty


@pytest.mark.parametrize(
    ("limit", "best"), [("", "A"), ("tg_k = { min = 650 }", "B"), ("tl_k = { max = 1200 }", None)]
)
def test_the_best_has_shown_that_it_keeps_every_limit(limit, best, campaign_with):
    campaign = campaign_with(f"[limits]\n{limit}", literature=None)
    logging(campaign, rod("A", 8), rod("B", 3, formula="Cu50Zr50", tg_k=670))
    assert getattr(campaign.status().best, "sample", None) == best


def test_a_ribbon_has_not_shown_a_least_diameter(campaign_with):
    campaign = campaign_with(
        '[objective]\nmaximise = "tg_k"\n[limits]\ndmax_mm = { min = 3 }', literature=None
    )
    logging(
        campaign, rod("A", None, process="melt_spin", tg_k=750), rod("B", 3, formula="Cu50Zr50", tg_k=670)
    )
    assert campaign.status().best.sample == "B"


def test_trg_is_found_from_two_specimens_of_one_sample(campaign_with):
    campaign = campaign_with('[objective]\nmaximise = "trg"', literature=None)
    logging(campaign, rod("A", 3, tg_k=660), rod("A", 8, "crystalline", tl_k=1100))
    assert campaign.status().best.shown == "Trg 0.6"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("min_components = 5", "only 4 elements"),
        ('[schedule]\ncron = "0 0 30 2 *"', "no time that will come"),
    ],
)
def test_settings_that_cannot_hold_are_refused_on_saving_and_pointed_out_when_stored(
    lines, cause, campaign_with
):
    campaign = campaign_with(lines, literature=None)
    workspace = Workspace.open(campaign.folder)
    with pytest.raises(GlassloopError, match=cause):
        workspace.save_settings(workspace.settings_text())
    assert cause in campaign.status().flags[0]
    assert len(campaign.propose(1)) == 1


def test_predict_names_every_typo_and_shows_how_it_read_a_ratio(campaign_with):
    campaign = campaign_with(literature=None)
    with pytest.raises(GlassloopError, match=r"(?s)Zr50Xx50.*Cu50Zr40"):
        campaign.predict(["Zr50Xx50", "Cu50Zr50", "Cu50Zr40"])
    expected = pd.DataFrame({"formula": ["Cu2Zr"], "read_as": ["Cu66.667Zr33.333"]})
    pd.testing.assert_frame_equal(campaign.predict("Cu2Zr")[list(expected)], expected)
