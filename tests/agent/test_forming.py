"""Glass forming as a user meets it: chances, DSC, outliers and rulings, on the whole bundled literature."""

import pandas as pd
import pytest
from click.testing import CliRunner

from glasschem.errors import GlassloopError
from glassloop import Campaign
from glassloop.cli.main import main

ALLOY, NEIGHBOUR = "Zr52Cu33Al10Ti5", "Zr53Cu32Al10Ti5"
GOOD, POOR = {"tg_k": 680, "tx_k": 790, "tl_k": 1080}, {"tg_k": 680, "tx_k": 710, "tl_k": 1260}


@pytest.fixture
def start(tmp_path):
    def campaign(*rows):
        made = Campaign.create(tmp_path / str(len(list(tmp_path.iterdir()))), ["Zr", "Cu", "Al", "Ti"])
        if rows:
            made.import_table(pd.DataFrame(rows))
        return made

    return campaign


def run(campaign, line):
    done = CliRunner().invoke(main, ["-C", str(campaign.folder), *line.split()])
    assert done.exit_code == 0, done.output
    return done.output


def test_chances_have_a_column_for_each_mould_and_agree_with_the_other_columns(start):
    campaign = start({"formula": ALLOY, "diameter_mm": 5, "structure": "amorphous"})
    batch = campaign.propose(3)
    table = campaign.chances(batch["formula"])
    assert list(table) == [1, 2, 3, 5, 8, 10, 15, 20] and list(table.index) == list(batch["formula"])
    assert list(table[1]) == pytest.approx(list(batch["p_bulk"]))
    assert [table.at[row.formula, row.mould_mm] for row in batch.itertuples()] == pytest.approx(
        list(batch["p_pass"])
    )
    assert campaign.chances("Vit 1", 2.5).shape == (1, 1) and campaign.chances([]).shape == (0, 8)
    assert f"5 mm {campaign.chances(NEIGHBOUR)[5].iloc[0]:.0%}" in run(campaign, f"predict {NEIGHBOUR}")


@pytest.mark.parametrize("diameter", [0, -1, float("nan"), 5000, "3 mm"])
def test_what_is_no_diameter_is_refused(start, diameter):
    with pytest.raises(GlassloopError, match="must be a number from"):
        start().chances(ALLOY, [diameter])


def test_oxide_glasses_have_no_rods(tmp_path):
    with pytest.raises(GlassloopError, match="p_glass"):
        Campaign.create(tmp_path, oxides=["SiO2", "Na2O"], literature=None).chances("75SiO2-25Na2O")


def test_dsc_teaches_the_dmax_of_an_alloy_and_of_its_neighbours(start):
    ribbon = {"formula": ALLOY, "process": "melt_spin", "structure": "amorphous"}
    good, none, poor = (
        start(ribbon | dsc).predict([ALLOY, NEIGHBOUR])["dmax_mm"] for dsc in (GOOD, {}, POOR)
    )
    assert (good > 1.05 * none).all() and (poor < none / 1.05).all()
    assert (good < 2.5 * poor).all()


@pytest.mark.parametrize(
    ("dsc", "diameter_mm", "structure"), [(POOR, 15, "amorphous"), (GOOD, 5, "crystalline")]
)
def test_no_amount_of_dsc_outweighs_a_rod(start, dsc, diameter_mm, structure):
    runs = [{"formula": f"Zr{48 + step}Cu{37 - step}Al10Ti5", **dsc} for step in range(9)] * 2
    campaign = start(*runs, {"formula": ALLOY, "diameter_mm": diameter_mm, "structure": structure})
    assert (campaign.chances(ALLOY, diameter_mm).iloc[0, 0] > 0.5) == (structure == "amorphous")


@pytest.fixture
def odd_tg(start):
    """The record rod, whose DSC has an odd Tg."""
    campaign = start()
    run(campaign, f"record cast A --formula {ALLOY} --diameter 10 --structure amorphous")
    run(campaign, "record cast B --formula Zr60Cu30Al10 --diameter 3 --structure amorphous")
    run(campaign, "record dsc A --tg 600K --tx 790K --tl 1140K")
    assert len(campaign.results()) == 2
    return campaign


def test_an_outlier_is_one_value_and_the_rest_of_its_specimen_stands(odd_tg, start):
    batch, standing = odd_tg.propose(3), odd_tg.status()
    assert standing.best.shown == "Dmax at least 10 mm"
    assert (batch.query("purpose == 'record'")["mould_mm"] > 10).all()
    (flag,) = standing.flags
    assert "Tg of A (entry 3)" in flag and "correct 3 --confirm" in flag
    before, after = (each.predict(ALLOY).iloc[0] for each in (start(), odd_tg))
    assert after["tg_k"] == pytest.approx(before["tg_k"], abs=1)
    assert after["tx_k"] > before["tx_k"] + 10 and after["tl_k"] < before["tl_k"] - 10


@pytest.mark.parametrize(("mend", "tg_k"), [("correct 3 --tg 685K", 685), ("correct 3 --confirm", 600)])
def test_the_flag_and_the_best_follow_a_correction_at_once(odd_tg, mend, tg_k):
    (odd_tg.folder / "campaign.toml").write_text(
        '[space]\nelements = ["Zr", "Cu"]\n[objective]\nminimise = "tg_k"'
    )
    odd_tg.propose(1)
    assert odd_tg.status().best is None and odd_tg.status().flags
    run(odd_tg, f"{mend} --why checked")
    assert (odd_tg.status().best.shown, odd_tg.status().flags) == (f"Tg {tg_k} K", [])


def test_a_campaign_as_a_source_loses_only_the_outlier(odd_tg, start):
    odd_tg.propose(1)
    other = start()
    other.add_literature(odd_tg.folder)
    (report,) = other.find_literature(ALLOY, 0).dropna(axis=1).to_dict("records")
    assert (report["dmax_at_least_mm"], report["tl_k"], "tg_k" in report) == (10, 1140, False)


@pytest.mark.parametrize(("dmax_mm", "flagged"), [(3, False), (25, True)])
def test_a_dmax_far_above_what_was_expected_is_a_discovery(start, dmax_mm, flagged):
    campaign = start({"formula": "Ti50Cu40Ni10", "dmax_mm": dmax_mm})
    campaign.propose(1)
    standing, row = campaign.status(), campaign.predict("Ti50Cu40Ni10").iloc[0]
    assert standing.best.shown == f"Dmax {'at least ' * flagged}{dmax_mm} mm"
    assert ["counts as at least that" in flag for flag in standing.flags] == [True] * flagged
    assert row["p_bulk"] > 0.9 and row["dmax_low_mm"] < dmax_mm < row["dmax_high_mm"]


@pytest.mark.parametrize(
    ("name", "value", "lost"),
    [("bulk", "no", "p_bulk"), ("glass", "no", "p_glass"), ("dmax", "<1", "p_bulk")],
)
def test_a_ruling_is_obeyed(tmp_path, small_literature, name, value, lost):
    campaign, ruled = Campaign.create(tmp_path, ["Zr", "Cu"], literature=small_literature), "Zr55Cu30Al10Ni5"
    before = campaign.predict([ruled, "Cu46Zr42Al7Ag5"])
    campaign.overrule(ruled, name, value, who="AB", why="The rod was a composite.")
    after = campaign.predict([ruled, "Cu46Zr42Al7Ag5"])
    assert before["p_bulk"].min() > 0.8 and after["p_bulk"][1] > 0.8
    assert after[lost][0] < 0.05 and (after["p_glass"][0] > 0.8) == (lost == "p_bulk")
    assert campaign.literature().set_index("formula").loc[ruled, ["bulk", "dmax_mm"]].fillna(-1).tolist() == [
        0,
        -1,
    ]


def test_the_labs_own_rod_overrules_a_ruling(tmp_path, small_literature):
    campaign, ruled = Campaign.create(tmp_path, ["Zr", "Cu"], literature=small_literature), "Zr55Cu30Al10Ni5"
    campaign.overrule(ruled, "bulk", "no", who="AB", why="The rod was a composite.")
    campaign.import_table(pd.DataFrame([{"formula": ruled, "diameter_mm": 3, "structure": "amorphous"}]))
    assert campaign.predict(ruled)["p_bulk"][0] > 0.5


def test_an_alloy_that_is_published_with_only_a_tg_counts_as_a_known_glass(tmp_path):
    literature = pd.DataFrame({"formula": ["Cu50Zr50"], "tg_k": [670]})
    campaign = Campaign.create(tmp_path, ["Zr", "Cu", "Al"], literature=literature)
    near, far = campaign.predict(["Cu51Zr49", "Al90Cu10"])["p_glass"]
    assert near > 0.8 and far < 0.2
