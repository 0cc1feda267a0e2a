import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from benchmarks.fault_scenarios import FORMAT_1
from db import store
from db.checking import check_log
from db.log import Log
from glasschem.errors import GlassloopError, StorageError
from tests.db.logs import add, lab_book, propose, rod


def test_backups_made_during_writing_are_consistent(log, tmp_path):
    def write():
        with Log.open(log.path) as writer:
            for number in range(15):
                add(writer, [rod(f"{number}-{part}") for part in range(5)])

    thread = threading.Thread(target=write)
    thread.start()
    for number in range(8):
        log.backup(tmp_path / f"{number}.db")
        with Log.open(tmp_path / f"{number}.db") as copy:
            assert check_log(copy) == []
            assert len(copy.entries()) == 5 * copy.revision()
    thread.join()
    assert len(log.entries()) == 75


def test_nothing_is_overwritten(log):
    add(log, [rod()])
    for overwrite in (log.backup, lambda path: Log.create(path, "alloy")):
        with pytest.raises(GlassloopError, match="already exists"):
            overwrite(log.path)
    assert len(log.entries()) == 1


def test_a_migration_is_preceded_by_one_backup(tmp_path):
    path = shutil.copy(FORMAT_1 / "campaign.db", tmp_path)
    for _ in range(2):
        Log.open(path).close()
    (backup,) = (tmp_path / "backups").iterdir()
    with closing(sqlite3.connect(backup)) as copy, closing(sqlite3.connect(FORMAT_1 / "campaign.db")) as old:
        assert list(copy.iterdump()) == list(old.iterdump())


def test_a_migration_that_cannot_back_up_does_not_run(tmp_path):
    (tmp_path / "backups").write_text("in the way", encoding="utf-8")
    with pytest.raises(StorageError, match="Cannot write"):
        Log.open(shutil.copy(FORMAT_1 / "campaign.db", tmp_path))
    assert (tmp_path / "campaign.db").read_bytes() == (FORMAT_1 / "campaign.db").read_bytes()


def test_a_newer_file_is_refused_untouched(log):
    log.db["_sqlite_migrations"].insert(
        {"migration_set": "glassloop", "name": "later", "applied_at": "2030-01-01"}
    )
    before = (log.path.read_bytes(), log.path.stat().st_mtime_ns)
    with pytest.raises(StorageError, match="format 3, from a newer release"):
        Log.open(log.path)
    assert (log.path.read_bytes(), log.path.stat().st_mtime_ns) == before


def test_a_restored_backup_gives_out_no_id_that_its_original_may_have(log, tmp_path):
    def carry_on(one):
        entries = add(one, [rod("A"), rod(None, formula="Cu50Zr50")])
        return {*propose(one), *(entry.specimen for entry in entries), entries[1].sample}

    add(log, [rod("A")])
    log.backup(tmp_path / "march.db")
    given = [carry_on(log)]
    assert given[0] == {"R1-01", "A-b", "S-001", "S-001-a"}
    for name in ("restored.db", "restored again.db"):
        with Log.open(shutil.copy(tmp_path / "march.db", tmp_path / name)) as restored:
            given.append(carry_on(restored))
            assert check_log(restored) == []
    assert len(set().union(*given)) == 12


@pytest.mark.parametrize("kind", ["empty", "text", "foreign", "cut short"])
def test_another_file_is_refused_untouched(log, tmp_path, kind):
    path = tmp_path / "other.db"
    path.write_bytes(
        {"text": b"sample,formula\n" * 99, "cut short": log.path.read_bytes()[:9000]}.get(kind, b"")
    )
    if kind == "foreign":
        with closing(sqlite3.connect(path)) as other:
            other.execute("CREATE TABLE recipes (name)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="damaged, or is not a glassloop log"):
        Log.open(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"shiny surface", b"slimy surface", "Entry 1 is not as"),
        (b"Zr55Cu30Al10Ni5", b"Zr55Cu30Al10Ti5", "composition of A-01"),
        (b"raw counts", b"raw mounts", "raw file a.xy"),
    ],
)
def test_check_finds_one_changed_letter(log, tmp_path, old, new, message):
    add(log, lab_book(), "book.csv")
    log.add_suggestion("xrd", "A-01", None, "a.xy", b"raw counts", options={}, suggested={}, summary={})
    assert check_log(log) == []
    (tmp_path / "rot.db").write_bytes(log.path.read_bytes().replace(old, new))
    with Log.open(tmp_path / "rot.db") as damaged:
        assert message in "".join(check_log(damaged))


@pytest.mark.parametrize(
    ("table", "where", "message"),
    [
        ("entries", "number = 3", "Entries are missing: 1"),
        ("entries", "version = 2", "revision 2 is missing"),
        ("proposals", "id = 2", "Round 1 has 1 of its 2"),
        ("samples", "sample = 'A-05'", "missing from samples"),
    ],
)
def test_check_finds_rows_that_were_taken_out(log, table, where, message):
    add(log, lab_book(), "book.csv")
    log.correct(1, {"tg_k": 690}, "AB", "typo")
    propose(log, "Cu50Zr50", "Cu60Zr40")
    with closing(sqlite3.connect(log.path)) as editor:
        editor.executescript(f"DROP TRIGGER {table}_no_delete; DELETE FROM {table} WHERE {where}")
    problems = " ".join(check_log(log))
    assert message in problems
    assert f"trigger {table}_no_delete has been removed" in problems


def test_check_reports_a_wrecked_page(log, tmp_path):
    add(log, lab_book(), "book.csv")
    start = (log.value("SELECT rootpage FROM sqlite_master WHERE name = 'entries'") - 1) * log.value(
        "PRAGMA page_size"
    )
    with shutil.copy(log.path, tmp_path / "wrecked.db").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 100)
    with Log.open(tmp_path / "wrecked.db") as damaged:
        assert check_log(damaged)
        with pytest.raises(StorageError, match="damaged"):
            damaged.results()


def test_a_lock_that_is_never_freed_gives_a_clear_error(log, monkeypatch):
    monkeypatch.setattr(store, "WAIT_SECONDS", 0.05)
    with (
        log.transaction(),
        Log.open(log.path) as second,
        pytest.raises(StorageError, match="keeps it locked"),
    ):
        add(second, [rod()])
