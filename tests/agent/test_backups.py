import sqlite3
from contextlib import closing

import pytest

from agent.backups import DAYS_KEPT, keep_daily_backup
from agent.workspace import Workspace
from db.log import Log
from flows.upkeep import keep_backups
from lab_interface.entries.recording import add_sample
from tests.flows.campaigns import notices


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "rods", ["Zr", "Cu"], literature=None)


def add(workspace, name):
    with workspace.log() as log:
        add_sample(log, name, "Zr50Cu50")


def kept(workspace):
    return sorted((workspace.folder / "backups").glob("daily-*.db"))


def test_todays_backup_follows_the_log_and_is_left_alone_while_nothing_changes(workspace):
    for name in ("A1", "A2"):
        add(workspace, name)
        keep_daily_backup(workspace)
        [file] = kept(workspace)
        with Log.open(file) as copy:
            assert copy.ledger().formula(name)
    assert file.with_suffix(".toml").read_bytes() == workspace.settings_path.read_bytes()
    earlier = file.rename(file.with_name("daily-2020-01-01.db"))
    keep_daily_backup(workspace)
    assert kept(workspace) == [earlier]


def test_only_the_oldest_daily_backups_go(workspace):
    folder = workspace.folder / "backups"
    folder.mkdir()
    for name in ("mine.db", *(f"daily-2020-01-0{day}.db" for day in range(1, 9))):
        (folder / name).touch()
    keep_daily_backup(workspace)
    assert len(kept(workspace)) == DAYS_KEPT
    assert kept(workspace)[0].name == "daily-2020-01-05.db"
    assert (folder / "mine.db").exists()


def test_a_damaged_log_displaces_no_backup_and_is_reported(workspace):
    add(workspace, "A1")
    assert keep_backups(workspace) is None
    [file] = kept(workspace)
    good = file.read_bytes()
    with workspace.log() as log:
        log.add_suggestion("xrd", "A1", None, "a.xy", b"1 2", options={}, suggested={}, summary={})
    with closing(sqlite3.connect(workspace.log_path)) as connection, connection:
        for (trigger,) in connection.execute(
            "select name from sqlite_master where type = 'trigger'"
        ).fetchall():
            connection.execute(f'drop trigger "{trigger}"')
        connection.execute("delete from files")
    assert "not sound" in keep_backups(workspace)
    assert (kept(workspace), file.read_bytes()) == ([file], good)
    assert notices(workspace)[0].startswith("No backup was made")
