"""What commits 28278c9 and cdb0bf0 wrote and promised. These read it from the clone's history."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pandas as pd
import pytest

from agent.workspace import Workspace
from benchmarks import released
from db.checking import check_log
from glassloop import Campaign
from tests.db.logs import DATA
from tests.declaring import HARDNESS, LOAD
from tests.test_docs import run_page

SETTINGS = '[space]\nelements = ["Zr", "Cu"]'
HEADER = "formula,Diameter,XRD,Tg (K),Dmax,Hv\n"
ROWS = "Cu50Zr50,30,AM,{},,510\nCu60Zr40,2,CR,,,\nCu60Zr40,2,CR,,,\nCu64Zr36,,,,>2,\nCu46Zr54,,,,2,\n"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    try:
        return released.unpack(tmp_path_factory.mktemp("released"))
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this copy has no git history")


def test_a_campaign_that_it_wrote_migrates_whole_and_its_books_are_recognised(tree, tmp_path):
    release, folder, book = released.Release(tree.parent), tmp_path / "old", tmp_path / "rods.csv"
    frame = pd.DataFrame({"sample": ["F-1", "F-2"], "formula": ["Ni60Nb40", "Ni62Nb38"], "tg_k": [890, 892]})
    release(released.start, folder, ["Zr", "Cu"], None, SETTINGS)
    for tg_k in ("", 670):
        book.write_text(HEADER + ROWS.format(tg_k), encoding="utf-8")
        release(released.ask, folder, "import_table", book)
    for table in (DATA / "lab-book.csv", frame):
        release(released.ask, folder, "import_table", table)
    before = release(released.ask, folder, "results")
    with closing(sqlite3.connect(folder / "campaign.db")) as plain:
        stored = set(plain.iterdump())

    campaign = Campaign.open(folder)
    pd.testing.assert_frame_equal(campaign.results()[list(before)], before)
    with closing(sqlite3.connect(folder / "campaign.db")) as plain:
        assert stored < set(plain.iterdump())
    for table in (book, DATA / "lab-book.csv", frame):
        report = campaign.import_table(table)
        assert (report.added, report.updated, report.gone) == (0, 0, [])
    book.write_text(
        HEADER + ROWS.format(670).replace(",30,", ",3,").replace("Cu64Zr36", "Cu65Zr35"), encoding="utf-8"
    )
    reports = [campaign.import_table(table) for table in (book, frame.replace(890, 895))]
    assert [(report.added, report.updated) for report in reports] == [(0, 2), (0, 1)]
    assert campaign.status().best.shown == "Dmax at least 5 mm"
    with Workspace.open(folder).log() as log:
        assert check_log(log) == []


@pytest.mark.parametrize("own", [False, True])
def test_its_alloy_campaign_keeps_exactly_the_literature_that_it_had(tree, tmp_path, own):
    table = pd.read_csv(tree / "glasschem" / "data" / "alloys.csv")[:: 300 if own else 1].reset_index(
        drop=True
    )
    released.Release(tree.parent)(
        released.start, tmp_path, ["Zr", "Cu"], table if own else "bundled", SETTINGS
    )
    campaign = Campaign.open(tmp_path)
    pd.testing.assert_frame_equal(campaign.literature()[list(table)], table, check_dtype=False)
    assert (campaign.status().newer is None, campaign.update_literature()) == (own, not own)
    assert len(campaign.find_literature("Vit 106", within=0)) == (not own)


def test_its_oxide_campaign_keeps_its_literature_until_it_is_moved_on(tree, tmp_path):
    release, glass = released.Release(tree.parent), "70SiO2-15B2O3-15Na2O"
    release(
        released.start, tmp_path, ["SiO2", "B2O3"], "bundled", '[space]\noxides = ["SiO2", "B2O3", "Na2O"]'
    )
    book = pd.DataFrame({"formula": [glass], "Tg (K)": 860, "Liquidus (K)": 1150, "Density (g/cm3)": 2.45})
    release(released.ask, tmp_path, "import_table", book)

    campaign = Campaign.open(tmp_path)
    assert len(Workspace.open(tmp_path).literature()) == 4443
    assert campaign.results().loc[0, ["tl_k", "density_g_cm3"]].tolist() == [1150, 2.45]
    assert campaign.import_table(book).added == 0
    assert "glassloop literature update" in campaign.status().newer
    row = campaign.predict(glass).iloc[0]
    assert row[["liquidus_k", "density_g_cm3"]].tolist() == pytest.approx([1150, 2.45], rel=0.01)
    assert pd.isna(row["cte_ppm_k"])

    assert [campaign.update_literature(), campaign.update_literature()] == [True, False]
    assert campaign.status().newer is None
    assert 6 < campaign.predict(glass)["cte_ppm_k"][0] < 9


@pytest.mark.parametrize(
    "page", ["python.md", "tables.md", "recording.md", "log-format.md", "borosilicate.md", "oxides.md"]
)
def test_the_examples_of_its_manual_still_run(page, tree, tmp_path, monkeypatch):
    run_page((tree / "docs" / page).read_text(encoding="utf-8"), tmp_path, monkeypatch)


def test_the_queries_of_its_manual_give_the_same_after_migration(tree, tmp_path):
    queries = (tree / "docs" / "log-format.md").read_text(encoding="utf-8").split("```sql")[1:]
    folder = shutil.copytree(DATA / "campaign-format-1", tmp_path / "stored")

    def answers():
        with closing(sqlite3.connect(folder / "campaign.db")) as plain:
            return [plain.execute(query.partition("```")[0]).fetchall() for query in queries]

    before = answers()
    Workspace.open(folder).log().close()
    assert answers() == before and len(before) == 5 and all(before)


def test_a_campaign_of_format_2_opens_whole_and_its_books_go_on(tree, tmp_path):
    release, folder = released.Release(tree.parent, released.LATEST), tmp_path / "old"
    settings = HARDNESS + LOAD + '[conditions.anneal]\nunit = "K"\n' + SETTINGS
    book, published = tmp_path / "rods.csv", tmp_path / "review.csv"
    rows = "sample,formula,Diameter,XRD,Tg (K),Hardness (GPa),Load (kgf)\nA,Cu50Zr50,2,AM,{},5.12,0.5\n"
    published.write_text("Alloy,Dmax,HV,Anneal\nCu60Zr40,1,560,600\nCu64Zr36,2,>600,\n", encoding="utf-8")
    release(released.start, folder, ["Zr", "Cu"], None, settings)
    for tg_k in (412, 413):  # which that commit took with no query
        book.write_text(rows.format(tg_k), encoding="utf-8")
        release(released.ask, folder, "import_table", book, changed="mend")
    for table in (DATA / "lab-book.csv", *sorted(DATA.glob("cases/books/[mw]*[s1].xlsx"))):
        release(released.ask, folder, "import_table", table)
    release(released.ask, folder, "undo_import")
    release(released.ask, folder, "add_literature", published)
    release(released.ask, folder, "overrule", "Cu60Zr40", "dmax", 1.5, who="AB", why="See the paper.")
    before = {name: release(released.ask, folder, name) for name in ("results", "literature", "sources")}
    stored = (folder / "campaign.db").read_bytes()

    campaign = Campaign.open(folder)
    for name, table in before.items():
        pd.testing.assert_frame_equal(getattr(campaign, name)(), table)
    assert campaign.literature()["anneal_k"].max() == 600 and campaign.status().best.sample == "A-01"
    assert (folder / "campaign.db").read_bytes() == stored
    for table in (book, DATA / "lab-book.csv", DATA / "cases" / "books" / "merged-cells.xlsx"):
        report = campaign.import_table(table)
        assert (report.added, report.updated, report.gone) == (0, 0, [])
    assert campaign.import_table(DATA / "cases" / "books" / "wrong-sample-1.xlsx").new[2].specimen == "W1-a"
    with Workspace.open(folder).log() as log:
        assert check_log(log) == []
