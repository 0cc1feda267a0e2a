"""Oxide campaigns on the whole bundled literature. The lab's results are made up."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from glasschem.errors import GlassloopError
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from glassloop import Campaign
from glassloop.cli.main import main

SODA_LIME = "72SiO2-14Na2O-10CaO-4MgO"
VISCOSITY = ["strain_point_k", "annealing_point_k", "softening_point_k", "working_point_k", "t2_k"]


@pytest.fixture
def start(tmp_path):
    def create(oxides="SiO2 Na2O CaO", rest=""):
        campaign = Campaign.create(tmp_path, oxides=oxides.split())
        (tmp_path / "campaign.toml").write_text(f"[space]\noxides = {json.dumps(oxides.split())}\n{rest}")
        return campaign

    return create


def test_handbook_glasses_off_the_shelf_lie_in_their_intervals(start):
    # Corning 7740 and fused silica, from their makers' data sheets.
    handbook = {
        "80.6SiO2-13B2O3-4Na2O-2.3Al2O3-0.1K2O wt%": {
            "density_g_cm3": 2.23,
            "refractive_index": 1.474,
            "cte_ppm_k": 3.25,
            "young_gpa": 63,
            "annealing_point_k": 833,
            "softening_point_k": 1094,
            "working_point_k": 1525,
        },
        "SiO2": {"density_g_cm3": 2.2, "refractive_index": 1.458, "abbe_number": 67.8, "young_gpa": 73},
    }
    for (_, row), values in zip(start().predict(handbook).iterrows(), handbook.values(), strict=True):
        assert row[list(OXIDE.schema.reported)].notna().all()
        assert row["working_gap_k"] == pytest.approx(row["working_point_k"] - row["liquidus_k"])
        for name, value in values.items():
            low, high = row[list(OXIDE.schema[name].interval)]
            assert low < value < high, name
            assert row[name] == pytest.approx(value, rel=0.06), name


def test_any_glass_is_predicted_with_its_points_in_order_and_alike_in_any_company(start):
    rng, campaign = np.random.default_rng(0), start()
    mixtures = [
        dict(zip(rng.choice(OXIDE.components, 4, False), rng.dirichlet([1] * 4), strict=True))
        for _ in range(150)
    ]
    formulas = [
        *bundled.literature(OXIDE)["formula"][::1000],
        *(OXIDE.format(OXIDE.from_amounts(each)) for each in mixtures),
    ]
    table = campaign.predict(formulas)
    # A melt with no network has no connectivity.
    assert np.isfinite(table[list(OXIDE.schema.reported)].drop(columns=["connectivity", "nbo_t"])).all(
        axis=None
    )
    assert abs(np.log(table["tg_k"] / table["annealing_point_k"])).max() < 0.06
    assert (np.diff(table[VISCOSITY], axis=1) > 0).all()
    columns = ["p_glass", *OXIDE.properties, "tg_low_k"]
    assert campaign.predict(formulas[40:42])[columns].to_numpy() == pytest.approx(
        table[columns][40:42].to_numpy(), rel=1e-6
    )


def test_the_screen_knows_gaps_refractories_and_common_glasses(start):
    unlikely = [
        "90SiO2-10CaO",
        "90B2O3-10CaO",
        "90B2O3-10Bi2O3",
        "MgO",
        "La2O3",
        "70ZrO2-30CaO",
        "85Na2O-15SiO2",
    ]
    unlikely += ["50MgO-50Al2O3"]
    likely = [SODA_LIME, "60PbO-40SiO2", "50P2O5-50CaO", "75TeO2-25ZnO", "60SiO2-10B2O3-8Na2O-7K2O-8BaO-7ZnO"]
    campaign = start()
    chances = campaign.predict(unlikely + likely)["p_glass"]
    assert chances[: len(unlikely)].max() < 0.25 and chances[len(unlikely) :].min() > 0.7
    assert chances[:3].max() < 0.1
    glasses = bundled.literature(OXIDE).set_index("formula")["glass"]
    assert glasses["100SiO2"] == 1 and np.isnan(glasses["100La2O3"])


def test_a_prediction_cites_its_published_neighbours(start):
    campaign, table = start(), bundled.literature(OXIDE).set_index("formula")
    (neighbours,) = campaign.predict(SODA_LIME)["published"]
    assert len(neighbours) == 3
    for glass in neighbours:
        values = table.loc[glass["formula"], [*OXIDE.properties, "source"]].dropna().to_dict()
        distance = OXIDE.parse(SODA_LIME).distance(OXIDE.parse(glass["formula"]))
        assert glass == {"formula": glass["formula"], "distance": pytest.approx(distance, abs=1e-3), **values}
    assert f"({neighbours[0]['source']})" in CliRunner().invoke(main, ["predict", SODA_LIME]).stdout


def test_an_optical_glass(start):
    aims = """[objective]
maximise = "abbe_number"
[limits]
refractive_index = { min = 1.75 }
liquidus_k = { max = 1500 }
"""
    batch = start("SiO2 B2O3 La2O3 Y2O3 ZrO2 Nb2O5 Ta2O5 ZnO BaO TiO2", aims).propose()
    assert (batch["refractive_index"] >= 1.75).all() and (batch["liquidus_k"] <= 1500).all()
    assert (batch["abbe_number"] > 46).all() and (batch["p_pass"] > 0.5).all()
    # These are lanthanum borates, as the catalogues' glasses of this kind are.
    assert (OXIDE.blends(batch["formula"]).over(["B2O3", "La2O3"]) > [0.4, 0.08]).all()
    assert batch["needs"][0] == ["refractive_index", "abbe_number", "liquidus_k"]


def test_no_proposal_needs_more_than_the_furnace_gives(start):
    campaign, highest = start("SiO2 Al2O3 CaO Na2O B2O3"), []
    settings = (campaign.folder / "campaign.toml").read_text()
    for lab, most_k in (("", 1873), ('furnace_max_k = "1100C"', 1373.15)):
        (campaign.folder / "campaign.toml").write_text(f"{settings}[lab]\n{lab}\n")
        batch = campaign.propose(3)
        assert (batch["liquidus_k"] + 99 <= most_k).all()
        assert (campaign.viscosity(batch["formula"], most_k) < 2.01).all(axis=None)
        highest.append(batch["tg_k"].max())
    assert highest[0] > highest[1] + 50
    assert campaign.propose(2, ["SiO2", "60SiO2-40Na2O"])["formula"].tolist() == ["60SiO2-40Na2O"]
    (campaign.folder / "campaign.toml").write_text('[space]\noxides = ["SiO2", "Al2O3", "ZrO2"]')
    with pytest.raises(GlassloopError, match=r"meltable at lab\.furnace_max_k, which is 1873 K"):
        campaign.propose()


def test_the_labs_results_correct_the_literature_whatever_their_units(start):
    campaign = start(rest='[objective]\nminimise = "liquidus_k"')
    before = campaign.predict(SODA_LIME).iloc[0]
    cte, liquidus_k = before["cte_ppm_k"] + 1, before["liquidus_k"] + 40
    book = {"Glass": [SODA_LIME] * 2, "Outcome": "glass", "CTE (×10⁻⁷ K⁻¹)": 10 * cte, "Hardness (HV)": 550}
    campaign.import_table(pd.DataFrame(book | {"Liquidus (°C)": liquidus_k - 273.15}))
    assert campaign.results()["hardness_gpa"].tolist() == pytest.approx([5.394] * 2, abs=0.001)
    after = campaign.predict(SODA_LIME).iloc[0]
    assert (after["cte_ppm_k"], after["liquidus_k"]) == pytest.approx((cte, liquidus_k), rel=0.015)
    assert (
        after["cte_high_ppm_k"] - after["cte_low_ppm_k"]
        < (before["cte_high_ppm_k"] - before["cte_low_ppm_k"]) / 2
    )


def test_the_end_of_melting_in_a_dsc_run_is_a_liquidus(start):
    campaign = start(rest='[objective]\nminimise = "liquidus_k"')
    campaign.propose(1, [SODA_LIME])
    campaign.import_table(pd.DataFrame({"sample": ["R1-01"], "structure": "glass", "tl_k": 1250}))
    status = campaign.status()
    assert status.best.shown == "liquidus 1250 K" and status.waiting.empty


@pytest.mark.parametrize(
    ("values", "doubt"),
    [
        (["--softening-point", "725"], "Is it in °C?"),
        (["--softening-point", "800", "--annealing-point", "990"], "is below annealing point"),
        (["--cte", "92"], "usually from -1 to 28 ppm/K"),
    ],
)
def test_a_likely_slip_is_queried(start, values, doubt):
    arguments = ["-C", str(start().folder), "record", "measurement", "--formula", SODA_LIME, *values]
    done = CliRunner().invoke(main, arguments)
    assert done.exit_code and doubt in done.output


def test_an_alloy_campaign_never_opens_sciglass(tmp_path):
    program = f"""
import sys, glassloop
sys.addaudithook(lambda event, args: print(args[0]) if event == "open" else None)
glassloop.Campaign.create({str(tmp_path)!r}, ["Zr", "Cu", "Al"]).predict("Zr50Cu50")
"""
    opened = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert "alloy_reports.csv" in opened and "sciglass.csv" not in opened
