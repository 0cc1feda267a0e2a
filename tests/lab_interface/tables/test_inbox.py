import os
import sys
import time
from pathlib import Path

import pytest

from db.log import Log
from glasschem.errors import StorageError
from lab_interface.entries import inbox
from lab_interface.entries.inbox import read_inbox
from tests.lab_interface.dsc.synthetic import glass_file
from tests.lab_interface.tables.books import LAB_BOOK, as_xlsx, lab_book, logged
from tests.lab_interface.xrd.synthetic import scan_file

BOOK = LAB_BOOK.read_bytes()


def drop(campaign, name, data, age_s=3600):
    path = campaign.inbox / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    os.utime(path, (time.time() - age_s,) * 2)
    return path


def files(campaign):
    paths = (path for path in campaign.inbox.rglob("*") if path.is_file())
    return {path.relative_to(campaign.inbox).as_posix(): path.read_bytes() for path in paths}


def suggestions(campaign):
    with campaign.log() as log:
        return {one.file_name: (one.kind, one.specimen, one.state) for one in log.suggestions()}


def notices(campaign):
    with campaign.log() as log:
        return {notice.subject: notice.message for notice in log.notices()}


def test_tables_are_imported_and_instrument_files_wait_for_a_person(campaign):
    drop(campaign, "A-01-b.xrdml", scan_file("crystalline", kind="xrdml"), age_s=7200)
    drop(campaign, "2026-03-20 a_02_3mm.txt", scan_file())
    drop(campaign, "DSC/A-04.csv", glass_file())
    drop(campaign, "A-03 ribbon.csv", glass_file(tg_k=700))
    drop(campaign, "A-05.csv", BOOK)
    report = read_inbox(campaign)
    assert (list(report.imported), report.set_aside, len(logged(campaign))) == (["A-05.csv"], {}, 8)
    assert suggestions(campaign) == {
        "A-01-b.xrdml": ("xrd", "A-01-b", "waiting"),
        "2026-03-20 a_02_3mm.txt": ("xrd", "A-02-b", "waiting"),
        "A-04.csv": ("dsc", "A-04-a", "waiting"),
        "A-03 ribbon.csv": ("dsc", "A-03-a", "waiting"),
    }
    assert all(name.startswith("done/") for name in files(campaign))
    assert str(read_inbox(campaign)) == "Inbox: nothing new."


def test_bad_files_are_set_aside_with_their_reasons_and_stop_nothing(campaign):
    bad = {
        "bad.csv": (b"formula,Tg\nCu50Zr50,400\n", "no unit"),
        "photo.jpg": (bytes(range(256)), "not a text file"),
        "scan.xy": (scan_file(), "named for a specimen"),
        "A-01.xy": (scan_file(), "Say which one"),
        "A-04-b.xy": (scan_file(), "no specimen A-04-b"),
        "A-04 5mm.xy": (scan_file(), "no 5 mm rod"),
        "A-04 and A-05.xy": (scan_file(), "several ids"),
        "A-04.txt": (b"a shopping list\n", "neither"),
        "cut.xlsx": (as_xlsx(lab_book()).data[:2000], "damaged"),
    }
    for name, (data, _) in bad.items():
        drop(campaign, name, data)
    drop(campaign, "good.csv", BOOK, age_s=1000)
    assert read_inbox(campaign).set_aside.keys() == bad.keys()
    assert all(words in notices(campaign)[name] for name, (_, words) in bad.items())
    assert files(campaign) == {f"set-aside/{name}": data for name, (data, _) in bad.items()} | {
        "done/good.csv": BOOK
    }
    assert (len(logged(campaign)), suggestions(campaign)) == (8, {})


def test_half_written_files_wait_and_lock_files_are_ignored(campaign):
    halves = {"a.csv": BOOK[:150], "b.xlsx": as_xlsx(lab_book()).data[:2000], "c.csv": b""}
    others = dict.fromkeys(["~$d.xlsx", ".~lock.d.ods#", "e.csv.part", "Thumbs.db"], b"x")
    for name, data in (halves | others).items():
        drop(campaign, name, data, age_s=30)
    assert sorted(read_inbox(campaign).waiting) == list(halves)
    assert (files(campaign), logged(campaign), notices(campaign)) == (halves | others, [], {})
    drop(campaign, "a.csv", BOOK, age_s=30)
    assert list(read_inbox(campaign).imported) == ["a.csv"]


def test_a_file_that_grows_while_it_is_watched_waits(campaign, monkeypatch):
    path = drop(campaign, "book.csv", b"".join(BOOK.splitlines(keepends=True)[:3]), age_s=0)
    monkeypatch.setattr(inbox.time, "sleep", lambda seconds: seconds > 1 and path.write_bytes(BOOK))
    assert (read_inbox(campaign).waiting, logged(campaign)) == (["book.csv"], [])
    monkeypatch.setattr(inbox.time, "sleep", lambda seconds: None)
    assert list(read_inbox(campaign).imported) == ["book.csv"]


def test_a_book_that_is_open_in_an_office_program_is_read_and_left_in_place(campaign):
    drop(campaign, "book.csv", BOOK)
    drop(campaign, ".~lock.book.csv#", b"x")
    read_inbox(campaign)
    read_inbox(campaign)
    assert "book.csv" in files(campaign) and len(logged(campaign)) == 8


def test_no_file_is_overwritten(campaign):
    versions = [BOOK, BOOK + b"A-06,Cu50Zr50,cast,2,amorphous\n", BOOK]
    for data in versions:
        drop(campaign, "book.csv", data)
        read_inbox(campaign)
    assert files(campaign) == dict(
        zip(["done/book.csv", "done/book (2).csv", "done/book (3).csv"], versions, strict=True)
    )
    assert len(logged(campaign)) == 9


def test_a_fault_of_the_disk_is_not_blamed_on_the_file(campaign, monkeypatch):
    def full(*_):
        raise StorageError("the disk is full")

    drop(campaign, "book.csv", BOOK)
    monkeypatch.setattr(Log, "carry_out", full)
    with pytest.raises(StorageError):
        read_inbox(campaign)
    assert (files(campaign), notices(campaign)) == ({"book.csv": BOOK}, {})


def test_a_run_that_dies_between_the_commit_and_the_move_is_finished_by_the_next(campaign, monkeypatch):
    dropped = {"bad.csv": b"formula,tg_k\nCu50Zr50,hot\n", "book.csv": BOOK, "A-04.xy": scan_file()}
    for name, data in dropped.items():
        drop(campaign, name, data)
    rename = Path.rename
    for name in dropped:  # the exit passes every handler of errors, as a kill would
        monkeypatch.setattr(
            Path, "rename", lambda path, to, last=name: sys.exit() if path.name == last else rename(path, to)
        )
        with pytest.raises(SystemExit):
            read_inbox(campaign)
    monkeypatch.undo()
    read_inbox(campaign)
    with campaign.log() as log:
        assert (len(log.entries()), len(log.suggestions()), len(log.notices())) == (8, 1, 1)
    assert sorted(files(campaign)) == ["done/A-04.xy", "done/book.csv", "set-aside/bad.csv"]
