"""A campaign of format 1, with made-up results. It is never regenerated: every release must open it."""

import hashlib
import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from agent.workspace import Workspace
from db.checking import check_log
from lab_interface.entries import instruments
from lab_interface.tables.importing import import_table
from tests.db.logs import DATA, add, rod

STORED = DATA / "campaign-format-1"
MANUAL = (DATA.parent.parent / "docs" / "log-format.md").read_text(encoding="utf-8")


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(shutil.copytree(STORED, tmp_path / "старая кампания"))


def test_it_opens_whole(workspace):
    expected = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))
    with workspace.log() as log:
        assert check_log(log) == []
        for name, table in {
            "results": log.results(),
            "proposals": log.proposals(),
            "rounds": log.rounds(),
        }.items():
            assert json.loads(table[list(expected[name][0])].to_json(orient="records")) == expected[name]
        files = [
            [one.file_name, one.state, hashlib.sha256(log.raw_file(one)).hexdigest()]
            for one in log.suggestions()
        ]
        assert files == expected["files"]
        assert [(e.number, e.who, e.void) for e in log.ledger().versions if e.version > 1] == [
            (1, "AB", False),
            (7, "CD", True),
        ]
        assert log.entry(9).extras == {"furnace": "№ 2"}
        assert [notice.subject for notice in log.notices()] == ["old.xls"]
        assert log.last_training().revision == 2
    assert workspace.settings.components == ("Zr", "Cu", "Al")


def test_it_carries_on(workspace):
    assert import_table(workspace, DATA / "lab-book.csv").added == 0
    with workspace.log() as log:
        (waiting,) = log.suggestions(state="waiting")
        assert instruments.accept(log, waiting.id).tg_k == waiting.suggested["tg_k"]
        add(log, [rod("new")])
        assert check_log(log) == []


def test_the_manuals_queries_run_on_it(workspace):
    workspace.save_settings(workspace.settings_text() + '\n[properties.hardness]\nunit = "HV"\n')
    with workspace.log() as log:
        add(log, [rod("new", measured={"hardness_hv": 520})])
    with closing(sqlite3.connect(workspace.log_path)) as plain:
        answers = [plain.execute(sql).fetchall() for sql in re.findall(r"```sql\n(.*?)```", MANUAL, re.S)]
    assert all(answers)
    assert ("Zr55Cu30Al10Ni5", 5) in answers[0]
    assert answers[1][0] == ("A-01", 55, 767 - 688)


def test_the_manual_names_every_table_and_every_column_of_an_entry(log):
    names = [*log.db.table_names(), *log.db.view_names(), *log.db["entries"].columns_dict]
    assert [name for name in names if not re.search(rf"`{name}`|FROM {name}\b", MANUAL)] == []
