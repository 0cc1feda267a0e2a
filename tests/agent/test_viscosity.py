"""The viscosity curve, and the projects of a glass plant. The lab's results are made up."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from agent.training import current_models
from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from glasschem.viscosity import temperature_at, viscosity_at
from glassloop import Campaign
from glassloop.cli.main import main
from lab_interface.literature.reading import read_published
from lab_interface.plots.viscosity import viscosity_panels
from lab_interface.weighing.weighout import Choices, weigh_out
from surrogates.explain.explanation import explain

CURVE = OXIDE.schema.curve
# NIST's Standard Reference Material 710a, a soda-lime glass, as a language model recalled it.
STANDARD = "67.55SiO2-2.1Al2O3-8.5CaO-8.05Na2O-9.3K2O-3.6ZnO-0.4TiO2-0.2Sb2O3-0.05As2O3-0.25SO3 wt%"
GLASS = "72SiO2-14Na2O-10CaO-4MgO"


@pytest.fixture
def start(tmp_path):
    def create(oxides="SiO2 Na2O CaO", rest=""):
        campaign = Campaign.create(tmp_path / "campaign", oxides=oxides.split())
        text = f"[space]\noxides = {json.dumps(oxides.split())}\n{rest}" if "[space]" not in rest else rest
        (campaign.folder / "campaign.toml").write_text(text, encoding="utf-8")
        return campaign

    return create


def imported(campaign, text, **options):
    (path := campaign.folder / "book.csv").write_text(text, encoding="utf-8")
    campaign.import_table(path, **options)
    return campaign.results().dropna(axis=1, how="all").iloc[0]


def test_two_points_give_the_myega_equation():
    def myega(at_k, t12=820, m=37, a=-2.9):
        return a + (12 - a) * t12 / at_k * np.exp((m / (12 - a) - 1) * (t12 / at_k - 1))

    points_k, asked_k = np.array([[820.0, 1300]]), np.array([750.0, 1000, 1900])
    assert viscosity_at(myega(points_k[0]), points_k, asked_k)[0] == pytest.approx(myega(asked_k))
    assert temperature_at(myega(points_k[0]), points_k, myega(asked_k))[0] == pytest.approx(asked_k)


def test_the_curve_passes_through_the_fixed_points_and_inside_its_interval(start):
    campaign = start()
    row = campaign.predict(STANDARD).iloc[0]
    assert campaign.viscosity(STANDARD, row[list(CURVE)]).iloc[0].tolist() == pytest.approx([*CURVE.values()])
    certified_k = [777, 818, 1004, 1310, 1737]
    low, median, high = (
        campaign.viscosity(STANDARD, certified_k, side).iloc[0] for side in ("low", "median", "high")
    )
    assert (low < list(CURVE.values())).all() and (high > list(CURVE.values())).all()
    assert (np.diff(median) < 0).all()
    with pytest.raises(GlassloopError, match="from 250"):
        campaign.viscosity(STANDARD, [0])


def test_a_labs_viscosity_bends_the_curve_where_it_was_measured(start):
    campaign = start()
    before = campaign.viscosity(GLASS, [850, 1573]).iloc[0]
    record = ["-C", str(campaign.folder), "record", "measurement", "--formula", GLASS]
    record += ["--viscosity", f"{10 ** (before[1573] + 1.15):.0f} poise"]
    assert "go together" in CliRunner().invoke(main, record).output
    assert CliRunner().invoke(main, [*record, "--viscosity-temperature", "1300C"]).exit_code == 0
    after = campaign.viscosity(GLASS, [850, 1573]).iloc[0]
    assert 0.08 < after[1573] - before[1573] < 0.16
    assert 0 < after[850] - before[850] < 0.3


def test_a_fixed_point_moves_the_rest_of_the_curve_and_its_neighbours_most(start):
    campaign, names = start(), list(CURVE)
    before = campaign.predict(GLASS).iloc[0][names].astype(float)
    imported(campaign, f"formula,Annealing point (K)\n{GLASS},{1.02 * before['annealing_point_k']:.1f}\n")
    moved = campaign.predict(GLASS).iloc[0][names].astype(float) / before - 1
    assert moved["strain_point_k"] > 0.5 * moved["annealing_point_k"] > moved["t2_k"] > 0


def test_a_misprinted_fixed_point_is_queried_once_and_leaves_the_curve_alone(start):
    campaign = start()
    before = campaign.predict(GLASS).iloc[0][list(CURVE)].tolist()
    imported(campaign, f"formula,Annealing point (K)\n{GLASS},1010\n")
    assert campaign.predict(GLASS).iloc[0][list(CURVE)].tolist() == pytest.approx(before)
    assert len(current_models(Workspace.open(campaign.folder)).outliers) == 1


def test_every_column_of_viscosity_counts_as_a_row_of_its_own_would(start, tmp_path):
    wide, long = start(), Campaign.create(tmp_path / "long", oxides=["SiO2", "Na2O", "CaO"])
    headers = ["log η at 1400 °C (Pa·s)", "Viscosity at 1200 °C (poise)", "T at log η = 5 (Pa·s) °C"]
    row = imported(wide, f"sample,formula,{','.join(headers)}\nA,{GLASS},1.4,2000,835\n")
    assert row["further_viscosities"] == "200 Pa·s at 1473.15 K; 1.4 log Pa·s at 1673.15 K"
    points = "".join(f"A,{GLASS},{each}\n" for each in ("1.4,1400", "2.30103,1200", "5,835"))
    imported(long, f"sample,formula,log η (Pa·s),Viscosity temperature (°C)\n{points}")
    asked_k = [1108, 1473, 1673]
    assert wide.viscosity(GLASS, asked_k).to_numpy() == pytest.approx(
        long.viscosity(GLASS, asked_k), abs=1e-4
    )
    # The columns change places, and one cell is mended.
    row = imported(
        wide, f"sample,formula,{','.join(headers[::-1])}\nA,{GLASS},835,2000,1.5\n", changed="mend"
    )
    assert len(wide.results()) == 1 and row["further_viscosities"].endswith("1.5 log Pa·s at 1673.15 K")
    wide.export(path := tmp_path / "export.xlsx")
    other = Campaign.create(tmp_path / "other", oxides=["SiO2", "Na2O"])
    other.import_table(path)
    assert other.results()["further_viscosities"].tolist() == [row["further_viscosities"]]
    with pytest.raises(GlassloopError, match="no point of a viscosity curve"):
        imported(
            wide, f"formula,log η (Pa·s),Viscosity temperature,further viscosities\n{GLASS},2,1470,1 at 1700"
        )


def test_a_published_tables_viscosities_give_the_fixed_points_that_they_come_near(tmp_path):
    headers = ",".join(f"log η at {each} °C (Pa·s)" for each in (1100, 1300, 1500))
    (path := tmp_path / "paper.csv").write_text(f"formula,{headers}\n{GLASS},2.6,1.6,0.8\n", encoding="utf-8")
    report = read_published(path, OXIDE).reports.iloc[0]
    assert report[["working_point_k", "t2_k"]].tolist() == pytest.approx([1312, 1718], abs=5)
    assert np.isnan(report["softening_point_k"])


@pytest.mark.parametrize(
    ("headers", "cells", "stored"),
    [
        ("T2 (°C)", "1450", {"t2_k": 1723.15}),
        (
            "T at log η = 2 (poise) °C,log η = 4 (dPa·s) / °C",
            "1450,1030",
            {"t2_k": 1723.15, "working_point_k": 1303.15},
        ),
        (
            "log η = 2 (Pa·s) [K],log η = 3 (Pa·s) [K]",
            "1470,1300",
            {"log_viscosity_log_pa_s": 2, "viscosity_temperature_k": 1470, "working_point_k": 1300},
        ),
        (
            "log η at 1200 °C (poise)",
            "3.1",
            {"log_viscosity_log_pa_s": 2.1, "viscosity_temperature_k": 1473.15},
        ),
        ("Viscosity at 1200 °C (log Pa·s)", "2.1", {"log_viscosity_log_pa_s": 2.1}),
        ("Viscosity at 1473 K (Pa s)", "120", {"viscosity_pa_s": 120, "viscosity_temperature_k": 1473}),
        ("Viscosity (dPa.s),Viscosity temperature (°C)", "1200,1200", {"viscosity_pa_s": 120}),
        ("lg viscosity (Pa·s),Viscosity temperature (K)", "2,1470", {"log_viscosity_log_pa_s": 2}),
    ],
)
def test_a_table_gives_viscosities_in_any_usual_way_and_they_survive_an_export(start, headers, cells, stored):
    campaign = start()
    row = imported(campaign, f"formula,{headers}\n{GLASS},{cells}\n")
    assert row[list(stored)].to_dict() == pytest.approx(stored)
    other = Campaign.create(campaign.folder.parent / "other", oxides=["SiO2", "Na2O"])
    campaign.export(path := campaign.folder / "export.csv")
    other.import_table(path)
    assert other.results().iloc[0][list(stored)].to_dict() == pytest.approx(stored)


@pytest.mark.parametrize(
    ("header", "question"),
    [
        ("log η = 2 (°C)", "Pa·s or in poise"),
        ("Viscosity", "Pa·s or in poise"),
        ("Viscosity at 900 °C (10^3 Pa·s)", "Pa·s or in poise"),
        ("Viscosity (Pa·s)", "go together"),
        ("Melting point (°C)", "T2, liquidus or Tm"),
    ],
)
def test_an_unclear_header_is_asked_about(start, header, question):
    with pytest.raises(GlassloopError, match=question):
        imported(start(), f"formula,{header}\n{GLASS},1450\n")


def test_a_column_of_fluorine_is_imported_predicted_and_weighed(start):
    campaign = start()
    row = imported(
        campaign, "SiO2 (wt%),Na2O (wt%),CaO (wt%),F (wt%),Cl (wt%),Tg (K)\n73,14,12.8,0.15,0.05,825\n"
    )
    glass = OXIDE.parse(row["formula"])
    assert OXIDE.weight_percent(glass)["F"] == pytest.approx(0.15, abs=0.001)
    assert campaign.predict(row["formula"])["tg_k"][0] == pytest.approx(825, abs=8)
    charge = weigh_out(OXIDE, glass, Choices(mass_g=100))
    grams = {line.material: line.grams for line in charge.lines}
    assert grams["CaF2"] == pytest.approx(0.308, abs=0.002) and grams["NaCl"] == pytest.approx(
        0.0825, abs=0.001
    )
    assert sum(line.grams - line.loss_g for line in charge.lines) == pytest.approx(100)


def test_a_declared_property_takes_the_place_of_a_new_one(start):
    declared = '[properties.viscosity]\nunit = "Pa s"\n[properties.t2]\nunit = "K"\n'
    declared += '[properties.nu]\nalso_called = ["poisson"]'
    campaign = start(rest=declared)
    row = imported(campaign, f"formula,viscosity,T2 (K),poisson\n{GLASS},120,400,0.2\n")
    assert row[["viscosity_pa_s", "t2_k", "nu"]].tolist() == [120, 400, 0.2]
    predicted = campaign.predict(GLASS).iloc[0]
    assert predicted[["viscosity_pa_s", "t2_k"]].tolist() == pytest.approx([120, 400], rel=0.05)
    assert campaign.viscosity(GLASS, predicted["working_point_k"]).iloc[0, 0] == pytest.approx(3)


def test_the_newest_edition_keeps_every_value_of_the_one_before():
    old, new = (bundled.reports(OXIDE, edition) for edition in (1, 2))
    for name in ("tg_k", "working_point_k", "annealing_point_k"):
        ours, theirs = (each[["formula", name, "source"]].dropna().value_counts() for each in (old, new))
        assert (theirs.reindex(ours.index) >= ours).all()
    assert "t2_k" not in old and new["t2_k"].count() > 14_000


def test_the_manuals_container_glass_melts_cooler_and_costs_no_more(start):
    manual = (Path(__file__).parents[2] / "docs" / "oxides.md").read_text(encoding="utf-8")
    text = next(block for block in re.findall(r"(?s)```toml\n(.*?)```", manual) if "around" in block)
    campaign = start(rest=text)
    own, batch = campaign.predict(re.search(r'around = "(.*?)"', text)[1]).iloc[0], campaign.propose()
    assert batch["t2_k"].max() < own["t2_k"] - 5 and batch["t2_k"].min() > own["t2_k"] - 60
    assert (batch["cost_usd_kg"] <= own["cost_usd_kg"]).all()
    assert (batch["connectivity"] >= own["connectivity"] - 0.05).all()
    assert (batch["working_gap_k"] >= own["working_gap_k"] - 15).all()
    assert (abs(batch["cte_ppm_k"] - own["cte_ppm_k"]) < 0.5).all()
    for formula, reason in zip(batch["formula"], batch["reason"], strict=True):
        weights = OXIDE.weight_percent(OXIDE.parse(formula))
        assert (weights["SO3"], weights["Fe2O3"]) == pytest.approx((0.25, 0.05), abs=0.002)
        assert re.match(r"Beside your glass: .* T2 -\d+ K", reason) and "water" not in reason
    campaign.export(archive := campaign.folder / "all.eln")
    methods = zipfile.ZipFile(archive).read("all/write-up/methods.md").decode()
    assert (
        "within 4 mol% of" in methods and "K2O held at" in methods and "SO3 from 0.25 to 0.25 wt%" in methods
    )
    assert "diagrams of SciGlass" in methods and "networks, corrected" in methods and "trees" not in methods


def test_a_display_glass_is_fined_with_tin(start):
    rest = """ranges = { SiO2 = [64, 72], SnO2 = "0.1-0.3 wt%" }
[lab]\nfurnace_max_k = "1700C"
[objective]\nmaximise = "strain_point_k"
[limits]\ncte_ppm_k = { min = 3, max = 3.8 }\nworking_gap_k = { min = 50 }"""
    batch = start("SiO2 Al2O3 B2O3 MgO CaO SrO BaO SnO2", rest).propose(3)
    assert (batch["strain_point_k"] > 970).all() and (batch["p_glass"] > 0.6).all()
    for weights in (OXIDE.weight_percent(OXIDE.parse(formula)) for formula in batch["formula"]):
        assert 0.099 < weights["SnO2"] < 0.301 and 14 < weights["Al2O3"] < 25


def test_a_bioactive_glass_is_posed_by_connectivity_and_its_ratio_of_calcium_to_phosphorus(start):
    rest = """constraints = ["8*P2O5 <= CaO <= 12*P2O5"]\nranges = { P2O5 = [2, 2.9] }
[objective]\nminimise = "liquidus_k"
[limits]\nconnectivity = { min = 2, max = 2.5 }"""
    batch = start("SiO2 Na2O CaO MgO P2O5", rest).propose(3)
    assert batch["connectivity"].between(2, 2.5).all() and batch["reason"].str.contains("water").all()
    for amounts in (OXIDE.parse(formula).as_dict() for formula in batch["formula"]):
        assert 45 < amounts["SiO2"] < 55 and 4 <= amounts["CaO"] / amounts["P2O5"] / 2 <= 6.001


def test_no_paper_decides_a_batch_alone_and_no_oxide_goes_beyond_its_like(start, tmp_path):
    batch = start("SiO2 Na2O K2O CaO MgO Al2O3 B2O3 SnO2").propose()
    assert not batch["formula"].str.contains("SnO2").any()
    assert (abs(batch["tg_k"] - batch["annealing_point_k"]) < 50).all()
    table = bundled.literature(OXIDE)
    with_tg = table.dropna(subset="tg_k")
    nearest = OXIDE.blends(batch["formula"]).neighbours(OXIDE.blends(with_tg["formula"]), 1)[1][:, 0]
    papers = {paper for source in with_tg["source"].iloc[nearest] for paper in source.split("; ")}
    rest = table[[papers.isdisjoint(source.split("; ")) for source in table["source"]]]
    blind = Campaign.create(tmp_path / "blind", oxides=["SiO2", "CaO"], literature=rest).predict(
        batch["formula"]
    )
    assert blind["tg_k"].between(batch["tg_low_k"], batch["tg_high_k"]).all()


def test_the_plot_has_the_predicted_fixed_points_and_the_labs_own_first(start):
    imported(campaign := start(), f"formula,softening_point_k\n{GLASS},1005\n")
    explained = explain(current_models(Workspace.open(campaign.folder)), OXIDE.parse(GLASS))
    _, curve, ours, *published, _, predicted, labels = viscosity_panels(explained)[0].figure.data
    assert "this lab" in ours.hovertext and 1005 in ours.x
    assert len(published) == 7 and all(np.isfinite(each.x).any() for each in published)
    assert predicted.x == pytest.approx(campaign.predict(GLASS).loc[0, list(CURVE)].tolist())
    assert set(labels.x) == {max(curve.x)} and labels.textposition == "top left"
    assert [int(text.split()[-2]) for text in labels.text] == [round(each) for each in predicted.x]
