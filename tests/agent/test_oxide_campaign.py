"""Oxide campaigns from end to end, on a few hundred published glasses and made-up lab results."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

import glassloop
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from glassloop.cli.main import main

SHELF = ["SiO2", "B2O3", "Na2O"]


@pytest.fixture(scope="module")
def literature():
    table = bundled.literature(OXIDE, 0)
    table = table[[set(OXIDE.parse(text).components) <= {*SHELF, "CaO"} for text in table["formula"]]]
    return table.sample(250, random_state=0)


@pytest.fixture
def start(tmp_path, literature):
    def create(objective='maximise = "tg_k"', space="", oxides=SHELF):
        campaign = glassloop.Campaign.create(tmp_path, oxides=oxides, literature=literature)
        settings = f"[space]\noxides = {json.dumps(oxides)}\n{space}\n[objective]\n{objective}\n"
        (tmp_path / "campaign.toml").write_text(settings)
        return campaign

    return create


def amounts(batch):
    return pd.DataFrame([OXIDE.parse(text).as_dict() for text in batch["formula"]]).round(6)


@pytest.mark.parametrize(
    ("objective", "low_k", "high_k"),
    [
        ('maximise = "tg_k"', 820, 1000),
        ('minimise = "tg_k"', 500, 660),
        ("target = { tg_k = 750 }", 735, 765),
    ],
)
def test_a_batch_follows_the_objective_and_the_constraints(start, objective, low_k, high_k):
    space = 'constraints = ["Na2O <= B2O3", "SiO2 + B2O3 <= 92"]\nranges = { SiO2 = [10, 70] }'
    batch = start(objective, space).propose(3)
    made = amounts(batch)
    assert batch["tg_k"].between(low_k, high_k).tolist() == [True] * 3
    assert (made["Na2O"].between(8, made["B2O3"]) & made["SiO2"].between(10, 70)).all()
    assert set(batch["process"]) == {"quench"}
    assert batch["mould_mm"].isna().all()


def test_the_screen_learns_from_the_labs_failures(start):
    campaign = start("target = { tg_k = 750 }")

    def run(*arguments):
        result = CliRunner().invoke(main, ["-C", str(campaign.folder), *arguments])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "The screen is a classifier" in run("propose", "-n", "1")
    run("record", "quench", "R1-01", "--temperature", "1400C", "--crucible", "Pt", "--outcome", "glass")
    run("record", "dsc", "R1-01", "--tg", "479C")
    assert "Tg 752 K" in run("status")
    assert "The screen is a classifier" in run("predict", "65SiO2-30B2O3-5Na2O")

    near_and_far = ["65SiO2-30B2O3-5Na2O", "65SiO2-5B2O3-30Na2O"]
    before = campaign.predict(near_and_far)["p_glass"]
    for formula in ("66SiO2-29B2O3-5Na2O", "64SiO2-32B2O3-4Na2O"):
        run("record", "quench", "--formula", formula, "--outcome", "phase-separated")
    after = campaign.predict(near_and_far)["p_glass"]
    assert after[0] < 0.5 < min(before[0], after[1])
    assert "The screen is learnt from this lab's results" in run("propose", "-n", "1")


def test_a_new_oxide_is_learnt_from_the_lab(start):
    campaign = start(
        "target = { tg_k = 660 }", "ranges = { SiO2 = [55, 75], PbO = [5, 25] }", ["SiO2", "Na2O", "PbO"]
    )

    def true_k(batch):
        return (820 - 2.5 * amounts(batch)["Na2O"] - 6 * amounts(batch)["PbO"]).to_numpy()

    probes = ["63SiO2-20Na2O-17PbO", "63SiO2-20Na2O-17ZnO"]
    before = campaign.predict(probes)
    made = [
        f"{silica}SiO2-{100 - silica - lead}Na2O-{lead}PbO" for silica in (58, 68) for lead in (8, 14, 22)
    ]
    results = pd.DataFrame({"formula": made, "structure": "glass"})
    campaign.import_table(results.assign(tg_k=true_k(results)))
    after = campaign.predict(probes)

    lead_k = true_k(before[:1])[0]
    widths = [table["tg_high_k"] - table["tg_low_k"] for table in (before, after)]
    assert all(table["tg_low_k"][0] < lead_k < table["tg_high_k"][0] for table in (before, after))
    assert abs(after["tg_k"][0] - lead_k) < 15 < abs(before["tg_k"][0] - lead_k)
    assert widths[1][0] < widths[0][0] / 2
    assert widths[1][1] > 0.8 * widths[0][1]
    assert true_k(campaign.propose(3)) == pytest.approx(660, abs=15)


def test_a_glass_of_other_oxides_is_not_written_off(start):
    predicted = start().predict(["60SiO2-20Na2O-20PbO", "70TeO2-30Li2O", "90Na2O-10PbO"])
    assert (predicted["p_glass"] > 0.4).tolist() == [True, True, False]


def test_a_table_in_weight_percent_is_the_same_glass_in_mole_percent(start):
    campaign = start()
    row = {"SiO2 (wt%)": 74.41, "Na2O (wt%)": 25.59, "Outcome": "glass", "Tg (°C)": 480}
    campaign.import_table(pd.DataFrame([row]))
    results = campaign.results()
    assert amounts(results).loc[0, "Na2O"] == pytest.approx(25, abs=0.02)
    assert results["tg_k"].tolist() == pytest.approx([753.15])


def test_the_tg_of_one_phase_is_not_taken_for_the_glass(start):
    campaign, glass = start(), "65SiO2-30B2O3-5Na2O"
    before_k = campaign.predict(glass)["tg_k"][0]
    campaign.import_table(
        pd.DataFrame([{"formula": glass, "structure": "phase-separated", "tg_k": before_k - 40}])
    )
    assert campaign.predict(glass)["tg_k"][0] == pytest.approx(before_k)
