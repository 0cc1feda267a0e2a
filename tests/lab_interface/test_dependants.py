"""What depends on something goes with it, and no result counts twice."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pandas as pd
import pytest
from click.testing import CliRunner

from agent.literature import rulings_in
from agent.settings.editing import with_declaration
from db.checking import check_log
from db.entries import Entry
from glasschem.errors import GlassloopError
from glassloop.cli.main import main
from lab_interface.entries import instruments
from lab_interface.entries.plausibility import NeedsConfirmation
from lab_interface.entries.recording import add_sample, correct, record, record_edx
from lab_interface.tables.sheets import Upload
from tests.db.logs import ZR, add, rod
from tests.declaring import campaign_with, imported
from tests.lab_interface.tables.books import LAB_BOOK
from tests.lab_interface.xrd.synthetic import scan_file

SIGNED = {"who": "AB", "why": "A second look."}
FOUND, AGAIN = "Zr51Cu39Al10", "Zr52Cu38Al10"


@pytest.fixture
def campaign(tmp_path):
    return campaign_with(tmp_path / "ours", "")


@pytest.fixture
def log(campaign):
    with campaign._workspace.log() as opened:
        yield opened


@pytest.mark.parametrize(
    ("change", "formula"),
    [
        (lambda log: log.void(3, **SIGNED), ZR),
        (lambda log: correct(log, 3, {"edx": AGAIN}, **SIGNED), AGAIN),
        (lambda log: correct(log, 3, {"sample": "B"}, **SIGNED), ZR),
        (lambda log: correct(log, 3, {"notes": "polished"}, **SIGNED), FOUND),
        (lambda log: log.rename("A", "C", "AB"), FOUND),
        (lambda log: (log.rename("A", "C", "AB"), log.void(3, **SIGNED)), ZR),
        (lambda log: (log.replace_composition("A", AGAIN, **SIGNED), log.void(3, **SIGNED)), AGAIN),
        (lambda log: (record_edx(log, Entry(sample="A", edx=AGAIN), "AB"), log.void(4, **SIGNED)), FOUND),
        (lambda log: (record_edx(log, Entry(sample="A", edx=AGAIN), "AB"), log.void(3, **SIGNED)), AGAIN),
    ],
)
def test_a_composition_that_edx_set_follows_its_entry(log, change, formula):
    add(log, [rod("A"), rod("B")])
    record_edx(log, Entry(sample="A", edx=FOUND), "AB")
    change(log)
    assert (log.results()["formula"].tolist(), check_log(log)) == ([formula, ZR], [])


def test_a_correction_that_takes_such_a_composition_far_away_is_queried(log):
    record(log, rod())
    record_edx(log, Entry(sample="A", edx=FOUND), "AB")
    with pytest.raises(NeedsConfirmation, match="another sample"):
        correct(log, 2, {"edx": "Fe80Ni20"}, **SIGNED)


def rulings(campaign):
    return [one.formula for one in rulings_in(campaign._workspace.library()[0])]


def test_a_ruling_goes_with_the_source_that_it_mended_and_is_made_once(campaign):
    campaign.add_literature(pd.DataFrame({"Alloy": [ZR, FOUND, AGAIN], "Dmax": [3, 300, 4]}), name="one")
    campaign.add_literature(
        pd.DataFrame({"Alloy": [FOUND, AGAIN], "Dmax": [None, 5], "tg_k": 680}), name="two"
    )
    for formula in (ZR, ZR, FOUND, AGAIN):
        campaign.overrule(formula, "dmax", 30, **SIGNED)
    for _ in range(2):
        campaign.strike(AGAIN, "tg", 680, **SIGNED)
    assert rulings(campaign) == [ZR, FOUND, AGAIN, AGAIN]
    said = CliRunner().invoke(main, ["-C", str(campaign.folder), "literature", "remove", "one"]).output
    assert rulings(campaign) == [AGAIN, AGAIN] and said.count("is taken back with it") == 2
    assert campaign.literature().dropna(subset="dmax_mm")["formula"].tolist() == [AGAIN]


def test_a_campaign_is_not_its_own_source_by_any_route(campaign, log, tmp_path):
    campaign.import_table(LAB_BOOK)
    log.backup(tmp_path / "backup.db")
    campaign.export(tmp_path / "export.csv")
    log.correct(1, {"tg_k": 690}, **SIGNED)
    log.void(7, **SIGNED)
    log.rename("A-02", "Vial 2", "AB")
    upload = Upload("theirs.db", campaign._workspace.log_path.read_bytes())
    for given in (tmp_path / "backup.db", upload, tmp_path / "export.csv", LAB_BOOK):
        with pytest.raises(GlassloopError, match="twice"):
            campaign.add_literature(given)
    assert campaign.sources().empty


@pytest.mark.parametrize("as_table", [False, True])
def test_another_campaign_counts_once_whichever_way_it_comes_in_first(campaign, tmp_path, as_table):
    theirs, export = campaign_with(tmp_path / "theirs", ""), tmp_path / "theirs.csv"
    theirs.import_table(LAB_BOOK)
    theirs.export(export)
    campaign.add_literature(export if as_table else theirs.folder)
    for table in (export, LAB_BOOK):
        with pytest.raises(GlassloopError, match="The source theirs has A-01, so it would count twice"):
            campaign.import_table(table)
    campaign.remove_literature("theirs")
    campaign.import_table(export)
    imported(theirs, "sample,formula,Dmax\nB-1,Cu64Zr36,2\n")
    theirs.export(export)
    campaign.add_literature(export if as_table else theirs.folder)
    assert campaign.literature()["formula"].tolist() == ["Cu64Zr36"]


def test_an_import_that_was_undone_can_be_a_source(campaign):
    campaign.import_table(LAB_BOOK)
    campaign.undo_import()
    campaign.add_literature(LAB_BOOK)
    assert len(campaign.literature()) == 5


def test_the_history_of_a_sample_says_that_an_entry_has_left_it(campaign, log):
    add(log, [rod("A"), rod("B"), Entry(sample="A", tg_k=685)])
    correct(log, 3, {"sample": "B"}, **SIGNED)
    said = {
        name: CliRunner().invoke(main, ["-C", str(campaign.folder), "history", name]).output for name in "AB"
    }
    assert "moved to B" in said["A"] and "moved to" not in said["B"]


def test_a_file_that_came_before_its_rods_is_given_to_one(log):
    add_sample(log, "A", ZR)
    attach = partial(instruments.attach, log, "xrd", data=scan_file("amorphous"), file_name="a.xy")
    file = attach("A")
    add(log, [rod("A", 3, None), rod("A", 5, None)])
    file = instruments.reread(log, file.id, {"anode": "Co"})
    log.reject_suggestion(file.id, "AB")
    assert instruments.take_back(log, file.id).options == {"anode": "Co"}
    file = instruments.reread(log, attach("A-b").id, {})
    assert instruments.current_files(log, "A") == [file] and (file.specimen, file.options) == ("A-b", {})
    assert instruments.accept(log, file.id).specimen == "A-b"


def test_settings_that_are_changed_at_once_are_all_kept(campaign):
    workspace, names = campaign._workspace, [f"strength{number}" for number in range(6)]

    def declare(name):
        workspace.change_settings(
            lambda: with_declaration(workspace.settings_text(), "properties", name, "MPa")
        )

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(declare, names))
    assert sorted(workspace.settings.properties) == names
