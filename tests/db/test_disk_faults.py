import multiprocessing
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from agent.workspace import Workspace
from db.checking import check_log
from db.log import Log
from glasschem.errors import StorageError
from tests.db.logs import DATA, add, lab_book, rod

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
NOBODY = 65534


def many():
    return [rod(f"B-{number}", notes="x" * 500) for number in range(200)]


def in_a_child(function):
    """Run something that limits its process for good, and return what it returns."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(function()))
    child.start()
    child.join()
    assert child.exitcode == 0
    return ours.recv()


def refusal(action):
    with pytest.raises(StorageError) as caught:
        action()
    return str(caught.value)


def test_a_full_database_loses_nothing_and_takes_the_rows_later(log):
    add(log, lab_book(), "book.csv")
    log.db.execute(f"PRAGMA max_page_count = {log.value('PRAGMA page_count') + 3}")
    assert "the disk is full" in refusal(lambda: add(log, many(), "big.csv"))
    assert (len(log.entries()), check_log(log)) == (8, [])
    log.db.execute("PRAGMA max_page_count = 100000")
    assert len(add(log, many(), "big.csv")) == 200


@posix
@pytest.mark.parametrize("room", [0, 0.1, 0.9, 1.2])
def test_writes_that_the_system_cuts_short_lose_nothing(log, room):
    """`room` is how large any file may grow, over the log's size: the journal, or the commit, runs out."""
    add(log, lab_book(), "book.csv")

    def write():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * log.path.stat().st_size),) * 2)
        with Log.open(log.path) as limited:
            messages = [refusal(lambda: limited.backup(log.path.with_name("copy.db")))] if room < 1 else []
            return [*messages, refusal(lambda: add(limited, many(), "big.csv"))]

    assert all("full" in message for message in in_a_child(write))
    with Log.open(log.path) as reopened:
        assert (len(reopened.entries()), check_log(reopened)) == (8, [])
        assert len(add(reopened, many(), "big.csv")) == 200
    assert [path.name for path in log.path.parent.iterdir()] == ["campaign.db"]


@posix
@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o444), (0o555, 0o666), (0o777, 0o444)])
def test_a_read_only_campaign_can_be_read_and_says_why_it_cannot_be_written(log, folder_mode, file_mode):
    add(log, lab_book(), "book.csv")
    log.results()
    with tempfile.TemporaryDirectory() as name:
        path = Path(shutil.copy(log.path, name))
        path.chmod(file_mode)
        path.parent.chmod(folder_mode)

        def use():
            if os.geteuid() == 0:  # permissions do not bind root
                os.setuid(NOBODY)
            with Log.open(path) as locked:
                return len(locked.results()), refusal(lambda: add(locked, [rod()]))

        count, message = in_a_child(use)
        assert count == 8
        assert "read-only" in message
        assert path.read_bytes() == log.path.read_bytes()


@posix
def test_a_read_only_campaign_of_an_old_format_can_be_read():
    with tempfile.TemporaryDirectory() as name:
        path = Path(shutil.copy(DATA / "campaign-format-1" / "campaign.db", name))
        before = path.read_bytes()
        path.parent.chmod(0o555)

        def use():
            if os.geteuid() == 0:
                os.setuid(NOBODY)
            with Log.open(path) as locked:
                return len(locked.entries()), refusal(lambda: add(locked, [rod("new")]))

        count, message = in_a_child(use)
        assert (count > 10, "read-only" in message, path.read_bytes()) == (True, True, before)


def test_a_campaign_works_after_it_is_moved(tmp_path):
    first = Workspace.create(tmp_path / "first", elements=["Zr", "Cu", "Al"], literature=None)
    with first.log() as log:
        add(log, lab_book(), "book.csv")
    moved = Workspace.open(shutil.move(first.folder, tmp_path / "Мои сплавы 非晶 #2 100%"))
    with moved.round_lock(), moved.log() as log:
        add(log, [rod()])
        log.backup(moved.folder / "копия 1.db")
        assert (len(log.results()), check_log(log), moved.settings.components) == (9, [], ("Zr", "Cu", "Al"))
    assert str(tmp_path).encode() not in moved.log_path.read_bytes()
