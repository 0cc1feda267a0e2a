"""How a declared property is learnt and aimed at. The results are made up, but for the real hardnesses."""

import numpy as np
import pandas as pd
import pytest

from agent.training import train
from benchmarks.properties import cross_validated, hardnesses
from glassloop import Campaign, literature
from tests.declaring import HARDNESS, LOAD, SPACE, campaign_with, imported, series, settle

MIDDLE = "Zr55Cu35Al10"
HARDEST = '[objective]\nmaximise = "hardness_hv"\n'


@pytest.mark.parametrize(
    ("truth", "tolerance"),
    [(lambda cu: 400 + 4 * cu, 0.02), (lambda cu: 30 - cu, 0.3), (lambda cu: 10 ** (cu / 5 - 14), 0.5)],
    ids=["usual", "negative", "decades"],
)
def test_it_is_learnt_from_a_few_results(tmp_path, truth, tolerance):
    campaign = campaign_with(tmp_path, "[properties.own]\n")
    campaign.import_table(series(own=truth))
    row = campaign.predict(MIDDLE).iloc[0]
    assert row["own"] == pytest.approx(truth(35), rel=tolerance)
    assert row["own_low"] < truth(35) < row["own_high"]


def test_it_is_learnt_for_oxides_too(tmp_path):
    campaign = Campaign.create(tmp_path, oxides=["SiO2", "B2O3", "Na2O"], literature=None)
    settle(
        campaign,
        '[properties.index]\n[objective]\nminimise = "index"\n[space]\noxides = ["SiO2", "B2O3", "Na2O"]',
    )
    soda = np.arange(10, 35, 4)
    formulas = [f"{85 - each}SiO2-15B2O3-{each}Na2O" for each in soda]
    campaign.import_table(
        pd.DataFrame({"formula": formulas, "structure": "glass", "index": 1.47 + soda / 600})
    )
    assert campaign.predict("65SiO2-15B2O3-20Na2O")["index"][0] == pytest.approx(1.47 + 20 / 600, abs=0.003)
    assert campaign.propose(2)["index"].min() < 1.486


def test_one_result_makes_nothing_sure_that_is_far_from_it(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS)
    assert campaign.predict(MIDDLE)["hardness_hv"].isna().all()
    imported(campaign, f"formula,hardness\n{MIDDLE},500")
    far = campaign.predict("Fe80B20").iloc[0]
    assert far["hardness_low_hv"] < 250 < 1000 < far["hardness_high_hv"]


@pytest.mark.parametrize("count", [3, 14])
def test_a_literature_teaches_it_in_whatever_unit(tmp_path, count):
    published = series(count, **{"Hardness (GPa)": lambda cu: (400 + 4 * cu) * 0.00980665})
    campaign = campaign_with(tmp_path, HARDNESS, published)
    assert campaign.predict(MIDDLE)["hardness_hv"][0] == pytest.approx(540, rel=0.03)
    assert campaign.status().best is None


def test_real_hardnesses_are_predicted_for_element_sets_not_seen(shared_data):
    error, held = cross_validated(hardnesses(shared_data), "import", 1)
    assert error < 0.14
    assert 0.85 <= held <= 0.95


def test_the_published_table_of_hardnesses_loads_as_it_is(tmp_path, shared_data):
    path = shared_data / "alloys" / "hardness.csv"
    declared = f'{HARDNESS}also_called = ["Vickers", "HV"]\n{LOAD}'
    campaign = campaign_with(tmp_path / "a", declared)
    assert campaign.import_table(path, confirm=True).added == 673
    assert campaign.results()["formula"].str.contains("Tm").any()
    started = campaign_with(tmp_path / "b", declared, path)._workspace.literature()
    for table in (campaign.results(), started):
        ours, theirs = table[["load_n", "hardness_hv"]].round(3), pd.read_csv(path)[["Load", "HV"]].round(3)
        assert sorted(ours.to_numpy().tolist()) == sorted(theirs.to_numpy().tolist())


def test_a_bound_teaches_and_counts_for_what_it_shows(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS + HARDEST)
    campaign.import_table(series(hardness=lambda cu: 400 + 4 * cu if cu < 45 else ">700"))
    assert campaign.predict("Zr38Cu52Al10")["hardness_hv"][0] > 680
    assert campaign.status().best.shown == "hardness at least 700 HV"
    settle(
        campaign, HARDNESS + '[objective]\nminimise = "hardness_hv"\n[limits]\nhardness_hv = { min = 650 }\n'
    )
    assert campaign.status().best is None


def test_replicates_give_their_median(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS + HARDEST)
    imported(
        campaign,
        f"sample,formula,process,structure,hardness\nA,{MIDDLE},ribbon,am,500\nA,,,,520\nA,,,,520\nA,,,,530",
    )
    assert campaign.results()["hardness_hv"].tolist() == [500, 520, 520, 530]
    assert campaign.status().best.shown == "hardness 520 HV"


@pytest.mark.parametrize(("holds_in", "known"), [("glass", False), ("any", True)])
@pytest.mark.parametrize("structure", ["partial", "crystalline"])
def test_a_crystalline_piece_does_not_teach_the_glass(tmp_path, holds_in, known, structure):
    campaign = campaign_with(tmp_path, f'{HARDNESS}holds_in = "{holds_in}"\n')
    imported(campaign, f"sample,formula,diameter,structure,hardness\nA,{MIDDLE},5,{structure},800\nA,,,,810")
    assert campaign.predict(MIDDLE)["hardness_hv"].notna().all() == known


def test_a_slipped_digit_is_set_aside(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS + HARDEST)
    campaign.import_table(series(hardness=lambda cu: (400 + 4 * cu) * (10 if cu == 33 else 1)))
    assert [(one.entry, one.use) for one in train(campaign._workspace).outliers] == [(4, "none")]
    assert campaign.predict(MIDDLE)["hardness_hv"][0] == pytest.approx(540, rel=0.03)
    assert campaign.status().best.shown == "hardness 608 HV"


def test_a_target_of_zero_and_a_ratio_can_be_aimed_at(tmp_path):
    text = "[properties.one]\n[properties.two]\n[properties.share]\nratio = ['one', 'two']\n"
    campaign = campaign_with(tmp_path, text + "[objective]\ntarget = { one = 0 }\nmaximise = 'share'\n")
    campaign.import_table(series(one=lambda cu: cu - 19, two=lambda cu: 100 - cu))
    front = campaign.status().pareto
    assert front["on_front"].all()
    assert front["share"].max() == pytest.approx(33 / 48)
    batch = campaign.propose(3)
    assert batch["needs"][0] == ["one", "two"]
    assert batch["share"].to_numpy() == pytest.approx(batch["one"] / batch["two"])


def test_a_condition_counts_where_the_data_varies_in_it(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS + LOAD)
    campaign.import_table(series(hardness=lambda cu: 400 + 4 * cu, load=lambda _: 10))
    idle = campaign.predict(MIDDLE, at={"load": 1}).iloc[0]
    assert "does not vary in load" in idle["note"]
    campaign.import_table(
        series(5, hardness=lambda cu: 1.2 * (400 + 4 * cu), load=lambda _: 1), changed="new"
    )
    usual, light = (campaign.predict(MIDDLE, at=at).iloc[0] for at in (None, {"load": "102 gf"}))
    assert (usual["load_n"], light["load_n"]) == pytest.approx((10, 1), rel=0.01)
    assert (usual["hardness_hv"], light["hardness_hv"]) == pytest.approx((540, 648), rel=0.02)


def test_a_condition_that_was_only_predicted_for_is_not_taken_for_the_labs(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS + LOAD + HARDEST)
    campaign.import_table(series(hardness=lambda cu: 400 + 4 * cu, load=lambda cu: 10 if cu < 45 else 1))
    batch = campaign.propose(3)
    assert "load_n" not in batch
    assert "predicted for load 10 N" in batch["reason"][0]
    imported(campaign, "sample,hardness,load\nR1-01,500,\nR1-02,500,10\nR1-03,500,1")
    assert campaign.status().checks["sample"].tolist() == ["R1-01", "R1-02"]


def test_bounds_alone_say_little_of_how_far_beyond_them_it_is(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS)
    campaign.import_table(series(hardness=lambda _: ">2000"))
    assert campaign.predict(MIDDLE)["hardness_high_hv"][0] > 6000


def test_tg_follows_the_heating_rate(tmp_path):
    campaign = campaign_with(tmp_path, "")
    for rate, rise in ((10, 0), (80, 18)):
        table = series(tg_k=lambda cu, rise=rise: 620 + 2 * cu + rise).assign(heating_rate_k_min=rate)
        campaign.import_table(table.assign(sample=[f"{rate}-{row}" for row in table.index]), changed="new")
    slow, fast = (campaign.predict(MIDDLE, at={"heating_rate": rate})["tg_k"][0] for rate in (10, 80))
    assert fast - slow == pytest.approx(18, abs=4)


def test_a_wheel_speed_bears_on_ribbons_alone_and_is_chosen(tmp_path):
    campaign = campaign_with(
        tmp_path, f"{SPACE}choices = {{ wheel_speed = [10, 40] }}\n[objective]\nany_glass = true"
    )
    for speed, structure in ((10, "crystalline"), (40, "amorphous")):
        table = series().assign(wheel_speed_m_s=speed, structure=structure)
        campaign.import_table(table.assign(sample=[f"{speed}-{row}" for row in table.index]), changed="new")
    slow, fast = (campaign.predict(MIDDLE, at={"wheel_speed": speed}).iloc[0] for speed in (10, 40))
    assert fast["p_glass"] > slow["p_glass"] + 0.3
    assert fast["p_bulk"] == slow["p_bulk"]
    assert campaign.propose(3)["wheel_speed_m_s"].tolist() == [40] * 3


def test_limits_must_hold_under_the_conditions_of_the_best(tmp_path):
    text = HARDNESS + "[properties.wear]\n" + LOAD + HARDEST + "[limits]\nwear = { max = 5 }\n"
    campaign = campaign_with(tmp_path, text)
    imported(
        campaign,
        f"sample,formula,process,structure,load,hardness,wear\nA,{MIDDLE},ribbon,am,1,700,9\nA,,,,5,600,4\nA,,,,9,500,1",
    )
    assert campaign.status().best.shown == "hardness 600 HV, with load 5 N"


def test_with_no_data_the_batch_spreads_and_a_filled_in_batch_counts(tmp_path):
    campaign = campaign_with(tmp_path, HARDNESS + HARDEST, literature()[::40])
    batch = campaign.propose(5)
    blends = campaign._workspace.system.blends(batch["formula"])
    assert np.sort(blends.distances(blends))[:, 1].min() >= 12
    imported(
        campaign,
        batch.assign(hardness_hv=[510, 520, 530, 540, 550], structure="amorphous").to_csv(index=False),
    )
    assert campaign.status().best.shown == "hardness 550 HV"
    imported(campaign, campaign.propose(5).assign(structure="amorphous").to_csv(index=False))
    assert campaign.results()["hardness_hv"].count() == 5


@pytest.mark.filterwarnings("error::pandas.errors.PerformanceWarning")
def test_forty_aims_give_few_plots_and_no_warnings(tmp_path):
    names = [f"prop{first}{second}" for first in "abcdefgh" for second in "vwxyz"]
    declared = {name: {} for name in names}
    campaign = Campaign.create(
        tmp_path, ["Zr", "Cu", "Al"], literature=None, properties=declared, maximise=names
    )
    batch = campaign.propose(2)
    campaign.import_table(
        batch[["sample", "process"]].assign(structure="amorphous", **dict.fromkeys(names, 1.5))
    )
    assert sum(title.startswith("Trade-off") for title in campaign.plots()) == 10
