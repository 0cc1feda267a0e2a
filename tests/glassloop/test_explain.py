import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from agent.training import current_models
from agent.workspace import Workspace
from glasschem.literature import bundled
from glasschem.systems import OXIDE
from glassloop import Campaign
from glassloop.cli.main import main
from lab_interface.plots.explain import explanation_panels
from surrogates.explain.explanation import explain

LAB_BOOK = Path(__file__).parent.parent / "data" / "lab-book.csv"
ALLOY, GLASS = "Zr55Cu30Al10Ni5", "70SiO2-15B2O3-15Na2O"


@pytest.fixture(scope="module")
def alloys(tmp_path_factory, small_literature):
    campaign = Campaign.create(tmp_path_factory.mktemp("zr"), ["Zr", "Cu", "Al"], literature=small_literature)
    campaign.import_table(LAB_BOOK)
    return campaign


@pytest.fixture(scope="module")
def oxides(tmp_path_factory):
    folder, literature = tmp_path_factory.mktemp("nbs"), bundled.literature(OXIDE, 0)[::20]
    return Campaign.create(folder, oxides=["SiO2", "B2O3", "Na2O"], literature=literature)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda campaign, *words: CliRunner().invoke(main, ["-C", str(campaign.folder), "explain", *words])


def explained(campaign, formula):
    surrogate = current_models(Workspace.open(campaign.folder))
    return explain(surrogate, surrogate.system.parse(formula))


def panels(campaign, formula):
    return {panel.title: panel for panel in explanation_panels(explained(campaign, formula))}


def test_the_explanation_leads_to_the_campaigns_own_prediction(alloys, run, tmp_path):
    answer, predicted = json.loads(run(alloys, ALLOY, "--json").stdout), alloys.predict(ALLOY).iloc[0]
    start, effects = answer["shap"]["start"], pd.DataFrame(answer["shap"]["effects"])
    assert start["dmax_mm"] * effects["dmax_mm"].prod() == pytest.approx(predicted["dmax_mm"])
    assert start["p_bulk"] + effects["p_bulk"].sum() == pytest.approx(predicted["p_bulk"])
    without_nickel = answer["dependence"]["Ni"][0]
    assert without_nickel["amount"] == 0
    assert without_nickel["dmax_mm"] == pytest.approx(
        alloys.predict("Zr57.8947368Cu31.5789474Al10.5263158")["dmax_mm"][0]
    )
    assert not list(tmp_path.iterdir())


def test_the_labs_results_are_neighbours_with_their_bounds_kept_as_bounds(alloys):
    first = explained(alloys, ALLOY).nearest.iloc[0]
    assert (first["outcome"], first["tg_k"]) == ("bulk glass, Dmax ≥5 mm (this lab, A-01)", 685)
    assert np.isnan(first["dmax_mm"])
    outcomes = {
        "(Cu50Zr50)92Al8": "bulk glass, Dmax ≥3 mm, Dmax <5 mm (this lab, A-02)",
        "Zr25Hf25Al25Co25": "glass, Dmax <2 mm (this lab, A-03)",
        "Zr40Ti40Nb20": "not a glass (this lab, A-04)",
    }
    assert {formula: explained(alloys, formula).nearest["outcome"][0] for formula in outcomes} == outcomes


def test_the_command_prints_the_gist_and_writes_one_page(alloys, run, tmp_path):
    result = run(alloys, "Ni5 Al10 Cu30 Zr55")
    assert "SHAP values" in result.stdout
    assert "this lab, A-01" in result.stdout
    (page,) = tmp_path.iterdir()
    assert page.name == f"explain-{ALLOY}.html"
    assert "The descriptors by family and class" in page.read_text(encoding="utf-8")


def test_alloy_plots_need_no_webgl_and_keep_p_bulk_beside_dmax(alloys):
    drawn = panels(alloys, ALLOY).values()
    assert {trace.type for panel in drawn for trace in panel.figure.data} == {
        "bar",
        "scatter",
        "scatterpolar",
    }
    with_diameter = [text for panel in drawn if "Dmax" in (text := panel.figure.to_json() + panel.caption)]
    assert len(with_diameter) == 6
    assert all("p_bulk" in text for text in with_diameter)


def test_an_oxide_glass_gets_a_summary_and_maps_of_the_units_that_it_can_have(oxides):
    drawn = panels(oxides, GLASS)
    assert {"SHAP summary", "More or less Na2O", "Predicted Tg"} <= set(drawn)
    assert sum(title.endswith(" units") for title in drawn) == 10
    assert drawn["Q4 units"].figure.data[0].z[0, [0, -1]] == pytest.approx([100, 0], abs=1e-3)
    drawn = panels(oxides, "70SiO2-20Na2O-10Al2O3")
    assert "Q4 units" not in drawn
    assert "no maps of structural units" in drawn["Predicted Tg"].caption


def test_the_summary_adds_up_to_each_glasss_prediction(oxides):
    explanation = explained(oxides, GLASS)
    totals = explanation.shap_summary.groupby("formula")["tg_k"].sum() + explanation.shap[1]["tg_k"]
    assert totals.to_numpy() == pytest.approx(oxides.predict(totals.index)["tg_k"].to_numpy(), abs=0.1)


@pytest.mark.parametrize("formula", ["Zr", "Pd40Cu30Ni10P20", "Zr40Cu20Al10Ni10Ti5Ag5Hf4Co3Nb3"])
def test_a_pure_metal_an_unknown_family_and_nine_elements_are_explained(alloys, run, formula):
    answer = json.loads(run(alloys, formula, "--json", "--property", "tg_k", "--plot", "a.html").stdout)
    effects = [row["tg_k"] for row in answer["shap"]["effects"]]
    if formula.startswith("Pd"):
        assert not effects
    else:
        assert answer["shap"]["start"]["tg_k"] + sum(effects) == pytest.approx(answer["prediction"]["tg_k"])


@pytest.mark.parametrize(
    ("shelf", "formula"), [({"elements": ["Zr", "Cu"]}, "Zr50Cu50"), ({"oxides": ["SiO2", "Na2O"]}, "SiO2")]
)
def test_a_campaign_that_knows_nothing_is_explained_without_neighbours(tmp_path, run, shelf, formula):
    result = run(Campaign.create(tmp_path / "new", literature=None, **shelf), formula)
    assert "The plots are in" in result.stdout
    assert "SHAP" not in result.stdout


def test_the_campaigns_aim_is_explained_by_default(tmp_path, run):
    campaign = Campaign.create(tmp_path / "new", ["Zr", "Cu"], literature=None)
    settings = '[space]\nelements = ["Zr", "Cu"]\n[objective]\nmaximise = ["delta_tx_k"]\n'
    (campaign.folder / "campaign.toml").write_text(settings)
    assert (
        json.loads(run(campaign, "Zr50Cu50", "--json", "--plot", "a.html").stdout)["property"] == "delta_tx_k"
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["Zr55Xx45"], "Xx"),
        ([ALLOY, "--property", "colour"], "the choices are dmax_mm, tg_k"),
        ([ALLOY, "--plot", "results.csv"], ".html"),
    ],
)
def test_mistakes_are_named_and_write_nothing(alloys, run, tmp_path, words, cause):
    result = run(alloys, *words)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())
