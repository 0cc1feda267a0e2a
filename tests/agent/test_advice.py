"""What `status` says of the odds, and of a campaign that has stalled. Results here are made up."""

import pandas as pd
import pytest
from click.testing import CliRunner

from glassloop import Campaign
from glassloop.cli.main import main


def answer(campaign, batch, structure):
    tests = batch[["sample", "process"]].assign(diameter_mm=batch["mould_mm"], structure=structure)
    campaign.import_table(tests)


def said(campaign):
    return CliRunner().invoke(main, ["-C", str(campaign.folder), "status"]).stdout


def test_a_shelf_with_no_glass_is_called_so_and_the_element_to_add_is_named(tmp_path):
    campaign = Campaign.create(tmp_path, ["Fe", "Ti", "Nb"])
    answer(campaign, campaign.propose(6), "crystalline")
    assert campaign.status().advice == []
    answer(campaign, campaign.propose(6), "crystalline")
    assert "holds no glass" in said(campaign)
    element = campaign.status().advice[1].split("adding ")[1].split()[0]
    assert element in {"B", "P", "Si", "C", "Be", "Zr", "Cu", "Y", "Pd"}

    settings = tmp_path / "campaign.toml"
    settings.write_text(settings.read_text().replace('"Nb"]', f'"Nb", "{element}"]', 1))
    assert campaign.status().advice == []


def test_failed_tests_are_counted_against_the_odds_and_never_as_agreeing(campaign_with):
    campaign = campaign_with()
    batch = campaign.propose(18)
    answer(campaign, batch, "crystalline")
    shown = said(campaign)
    assert f"0 of 18 tests passed, where {batch['p_pass'].sum():.1f} were expected" in shown
    assert "too hopeful" in shown
    assert "90% intervals" not in shown
    assert "Spin ribbons" in shown


def test_only_a_result_that_settles_the_proposed_test_counts(campaign_with):
    campaign = campaign_with("[lab]\nmoulds_mm = [5]")
    batch = campaign.propose(4, ["Zr50Cu40Al10", "Zr48Cu42Al10", "Zr52Cu38Al10", "Zr55Cu30Al10Ni5"])
    assert set(batch["mould_mm"]) == {5}
    campaign.import_table(batch[["sample"]].assign(dmax_mm=[">8", "<3", ">3", "<8"]))
    assert campaign.status().tests[["sample", "passed"]].to_numpy().tolist() == [
        ["R1-01", True],
        ["R1-02", False],
    ]


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ("ranges = { Zr = [20, 51] }", "the range of Zr (20-51 at%)"),
        ('constraints = ["Cu + Ni <= 41"]', "the constraint 'Cu + Ni <= 41'"),
        ("ranges = { Zr = [20, 90], Ni = [0, 30] }", "probably the shelf"),
    ],
)
def test_a_stall_names_what_binds(campaign_with, space, cause):
    campaign = campaign_with(space)
    campaign.import_table(pd.DataFrame({"formula": ["Zr50Cu40Al10"], "dmax_mm": [">3"]}))
    batch = campaign.propose(18)
    answer(campaign, batch[:17], "crystalline")
    assert campaign.status().advice == []
    answer(campaign, batch[17:], "crystalline")
    assert campaign.status().advice[0].startswith("Stalled: the last 18")
    assert cause in campaign.status().advice[0]


def test_with_no_literature_nothing_is_said_of_trust_or_of_other_elements(campaign_with):
    campaign = campaign_with(literature=None)
    answer(campaign, campaign.propose(12), "crystalline")
    campaign.propose(1)
    assert (len(campaign.status().advice), campaign.status().trust) == (1, None)


def test_a_campaign_near_its_best_is_told_so(campaign_with):
    campaign = campaign_with("[lab]\nmoulds_mm = [2, 5, 200]")
    campaign.import_table(pd.DataFrame({"formula": ["Zr50Cu40Al10"], "dmax_mm": [5]}))
    campaign.propose(1)
    assert campaign.status().advice[0].startswith("Close to its best")


def test_only_a_greedy_campaign_is_offered_the_default(campaign_with, tmp_path):
    assert "The default explores" in said(campaign_with('[model]\nacquisition = "greedy"'))
    assert Campaign.create(tmp_path / "new", ["Zr", "Cu"]).status().offer is None
