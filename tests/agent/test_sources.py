"""A campaign's literature: sources, rulings, look-up, and reproducing rounds. Results are made up."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from agent.training import needs_training
from db.checking import check_log
from glasschem.errors import GlassloopError
from glassloop import Campaign
from glassloop.cli.main import main
from tests.declaring import HARDNESS, LOAD, campaign_with, series, settle

LANDMARKS = pd.read_csv(Path(__file__).parents[2] / "scripts" / "landmarks.csv")
ZR55, SIGNED = "Zr55Cu30Al10Ni5", {"who": "AB", "why": "See the paper."}
NUMBERS = ["p_glass", "p_bulk", "dmax_mm", "dmax_high_mm", "tg_k"]


@pytest.fixture
def campaign(tmp_path, small_literature):
    return Campaign.create(tmp_path / "zr", ["Zr", "Cu", "Al", "Ni"], literature=small_literature[::3])


@pytest.fixture
def bundled(tmp_path):
    return Campaign.create(tmp_path / "all", ["Zr", "Cu", "Al", "Ni"])


def run(campaign, *arguments, status=0):
    done = CliRunner().invoke(main, ["-C", str(campaign.folder), *map(str, arguments)])
    assert done.exit_code == status, done.output
    return done.output


def value(campaign, name, formula=ZR55):
    return campaign.literature().set_index("formula").loc[formula, name]


def test_each_landmark_is_found_with_its_doi_and_lies_in_its_interval(bundled):
    predicted = bundled.predict(LANDMARKS["formula"])
    assert LANDMARKS["dmax_mm"].between(predicted["dmax_low_mm"], predicted["dmax_high_mm"]).all()
    for row in LANDMARKS.itertuples():
        for query in (row.formula, *[row.name] * isinstance(row.name, str)):
            found = bundled.find_literature(query).query("distance == 0")
            assert found[found["reference"] == f"doi:{row.doi}"]["dmax_mm"].tolist() == [row.dmax_mm]


def test_look_up_by_elements_reference_and_nearness(bundled):
    platinum = bundled.find_literature("pt, P")["formula"]
    assert "Pt42.5Cu27P21Ni9.5" in platinum.tolist() and platinum.str.contains(r"Pt\d.*P\d|P\d.*Pt\d").all()
    assert len(bundled.find_literature("10.1063/1.1738945")) == 2
    assert bundled.find_literature(ZR55, within=0)["dmax_mm"].tolist() == [5.2, 30]
    near = bundled.find_literature("Zr55Cu31Al10Ni4", within=3)["distance"]
    assert near.is_monotonic_increasing and near.min() == 1 and near.max() <= 3
    assert bundled.find_literature("(.*").empty
    assert bundled.find_literature("Zr60Cu30")["formula"].str.startswith("Zr60Cu30").all()
    with pytest.raises(GlassloopError, match="add up to 90"):
        bundled.find_literature("Zr60Au30")
    assert "Vit 106a: bulk glass, Dmax 32 mm" in run(bundled, "literature", "find", "vit", "106a")


def test_a_formula_finds_eight_compositions_however_many_reports_each_has(bundled):
    found = bundled.find_literature(ZR55)
    assert found["formula"].nunique() == 8 < len(found)
    assert bundled.find_literature("W50Re50").empty


def test_the_known_misprints_are_listed(bundled):
    listed = json.loads(
        CliRunner().invoke(main, ["-C", str(bundled.folder), "literature", "misprints", "--json"]).stdout
    )
    assert [row["value"] for row in listed if row["property"] == "tg_k"] == [625, 625]
    assert len(listed) < 12


def test_a_source_changes_predictions_and_its_removal_restores_them_exactly(bundled, shared_data):
    irons = ["Fe73.5B17Nb6Y3.5", "Fe66Co10Mo4P9C4B4Si3", "Fe80P11C9"]
    bundled.import_table(series(3, tg_k=lambda copper: 620 + 2 * copper))
    before = bundled.predict(irons)
    said = run(bundled, "literature", "add", shared_data / "alloys" / "bobadilla-fe.xlsx")
    assert "has fe-rods, with 521 reports" in said and "Left out: Row 86" in said
    assert (bundled.predict(irons)["dmax_mm"] / before["dmax_mm"] - 1).abs().min() > 0.01
    assert "J. Mater. Res. 21" in bundled.find_literature("Fe71Nb6B17Y3Zr3", 0)["reference"].iloc[-1]
    run(bundled, "literature", "remove", "FE-RODS")
    pd.testing.assert_frame_equal(bundled.predict(irons), before, check_exact=True)


def test_old_rounds_are_reproduced_whatever_has_happened_since(campaign):
    batches = [campaign.propose(2)]
    campaign.import_table(batches[0][:1][["sample"]].assign(diameter_mm=3, structure="amorphous", tg_k=700))
    campaign.add_literature(pd.DataFrame({"formula": ["Zr60Cu20Al10Ni10"], "dmax_mm": 60}), name="new")
    campaign.overrule("Zr60Cu20Al10Ni10", "dmax", 50, **SIGNED)
    batches += [campaign.propose(2), campaign.propose(1, ["Zr58Cu22Al10Ni10", "Zr30Cu60Al10", "Cu50Zr50"])]
    run(campaign, "correct", 1, "--structure", "crystalline", "--why", "A second look.")
    run(campaign, "cancel", "R1-02")
    run(campaign, "rename", "R2-01", "mine")
    settle(campaign, HARDNESS + '[objective]\nminimise = "tg_k"\n')
    for name in ("new", "own"):
        campaign.remove_literature(name)
    stored = (campaign.folder / "campaign.db").read_bytes()
    for number, batch in enumerate(batches, 1):
        again = campaign.reproduce(number)
        assert again.pop("same").all()
        pd.testing.assert_frame_equal(again.drop(columns="sample"), batch.drop(columns="sample"))
    assert "yes" in run(campaign, "reproduce", 1) and "no round 4" in run(campaign, "reproduce", 4, status=1)
    assert (campaign.folder / "campaign.db").read_bytes() == stored
    with closing(sqlite3.connect(campaign.folder / "campaign.db")) as plain:
        used = plain.execute("SELECT round, name FROM round_sources JOIN texts USING (sha256) ORDER BY 1, 2")
        assert used.fetchall() == [(1, "own"), (2, "new"), (2, "own"), (3, "new"), (3, "own")]


def test_a_value_is_struck_out_or_overruled_with_a_reason_and_restored(bundled):
    before = bundled.literature()
    assert "Ruling 2: Dmax 30 mm of" in run(
        bundled, "literature", "strike", "Cu30Zr55Ni5Al10", "dmax=30", "--why", "No."
    )
    assert value(bundled, "dmax_mm") == 5.2
    assert [len(each) for each in bundled.find_literature(ZR55, 0)["set_aside"]] == [0, 1]
    bundled.overrule(ZR55, "tg", "410C", **SIGNED)
    bundled.overrule(ZR55, "dmax_mm", ">12", **SIGNED)
    bundled.strike(ZR55, "tl", **SIGNED)
    row = value(bundled, ["tg_k", "dmax_at_least_mm", "dmax_mm", "tl_k"])
    assert row[:2].tolist() == [683.15, 12] and row[2:].isna().all()
    assert "(AB: See the paper.)" in run(bundled, "literature", "list")
    for number in range(2, 6):
        run(bundled, "literature", "restore", number)
    pd.testing.assert_frame_equal(bundled.literature(), before)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["strike", ZR55, "dmax=7", "--why", "x"], "has such a value"),
        (["strike", ZR55, "dmax", "--why", " "], "give your name and the reason"),
        (["overrule", ZR55, "tg", "--why", "x"], "Give the value"),
        (["overrule", ZR55, "tg=4000", "--why", "x"], "from 100 to 2500 K"),
        (["overrule", ZR55, "cost=4", "--why", "x"], "but no cost"),
        (["overrule", "Zr1Cu99", "dmax=4", "--why", "x"], "no report of"),
        (["restore", 1], "No ruling"),
        (["remove", "nothing"], "there is bundled"),
        (["add", "bundled"], "already"),
        (["add", "missing.csv"], "missing.csv"),
    ],
)
def test_what_cannot_be_done_is_refused_and_changes_nothing(bundled, arguments, cause):
    stored = (bundled.folder / "campaign.db").read_bytes()
    assert cause in run(bundled, "literature", *arguments, status=1)
    assert (bundled.folder / "campaign.db").read_bytes() == stored


def test_a_second_source_of_the_same_reports_changes_nothing(campaign):
    before = campaign.predict(ZR55)
    campaign.propose(1)
    campaign.add_literature(campaign.literature()[::2].assign(source="A review"), name="review")
    assert needs_training(campaign._workspace) and campaign.status().stale
    pd.testing.assert_frame_equal(campaign.predict(ZR55)[NUMBERS], before[NUMBERS])
    with pytest.raises(GlassloopError, match="called 'review' already"):
        campaign.add_literature(campaign.literature()[:3], name="Review")


def test_a_published_bound_moves_the_model_only_where_it_is_news(campaign):
    alloy = "Zr62Cu18Al12Ni8"
    usual = campaign.predict(alloy)["dmax_mm"][0]

    def given(cell):
        campaign.add_literature(pd.DataFrame({"Alloy": [alloy], "Dmax": [cell]}), name="one")
        predicted = campaign.predict(alloy)["dmax_mm"][0]
        campaign.remove_literature("one")
        return predicted

    assert given(">1.5") == pytest.approx(usual, rel=0.1) and given(1.5) < 0.7 * usual
    assert given(">40") > 1.5 * usual


def test_another_campaign_is_a_source_with_its_bounds_and_its_own_properties(tmp_path):
    theirs = campaign_with(tmp_path / "theirs", HARDNESS + LOAD)
    theirs.import_table(series(12, hardness_hv=lambda copper: 300 + 5 * copper, load_n=lambda _: 2))
    theirs.import_table(
        pd.DataFrame({"formula": [ZR55], "diameter_mm": 8, "structure": "AM", "hardness_hv": ">600"})
    )
    ours = campaign_with(tmp_path / "ours", HARDNESS.replace("HV", "GPa") + LOAD)
    ours.add_literature(theirs.folder)
    (report,) = ours.find_literature(ZR55, 0).dropna(axis=1).to_dict("records")
    assert (report["dmax_at_least_mm"], report["hardness_at_least_gpa"]) == (
        8,
        pytest.approx(5.884, abs=1e-3),
    )
    assert report["reference"] == "campaign theirs, sample S-013" and "dmax_mm" not in report
    assert ours.predict("Zr55Cu35Al10")["hardness_gpa"][0] == pytest.approx(4.66, rel=0.05)
    ours.import_table(pd.DataFrame({"formula": ["Cu64Zr36"], "dmax_mm": 2}))
    with pytest.raises(GlassloopError, match="its own source"):
        ours.add_literature(ours.folder)


def test_a_struck_value_stays_out_when_its_unit_changes(tmp_path):
    campaign = campaign_with(
        tmp_path, HARDNESS, pd.DataFrame({"Alloy": [ZR55, "Zr60Cu40"], "HV": [5000, 500]})
    )
    campaign.strike(ZR55, "hardness", 5000, **SIGNED)
    settle(campaign, HARDNESS.replace("HV", "GPa"))
    assert campaign.literature()["hardness_gpa"].dropna().tolist() == pytest.approx([4.903], abs=1e-3)


def test_published_hardnesses_count_in_a_campaign_that_declares_them(tmp_path, shared_data):
    campaign = campaign_with(tmp_path, HARDNESS + LOAD)
    assert "declares them" not in run(campaign, "literature", "add", shared_data / "alloys" / "hardness.csv")
    table = campaign.literature()
    assert table["hardness_hv"].count() == table["load_n"].count() == 673
    assert 400 < campaign.predict(ZR55)["hardness_hv"][0] < 600


def test_a_source_that_was_tampered_with_is_noticed(campaign):
    with closing(sqlite3.connect(campaign.folder / "campaign.db")) as plain:
        plain.executescript("DROP TRIGGER texts_no_update; UPDATE texts SET text = replace(text, 'Zr', 'Hf')")
    with campaign._workspace.log() as log:
        assert "The source own is not as it was stored." in check_log(log)
    with pytest.raises(GlassloopError, match="not as it was stored"):
        campaign.predict(ZR55)
