import random
import sys
from contextlib import suppress

import pytest

from benchmarks.over_limit import FILES, HEADER, ROW, archive, stray_cell
from glasschem.errors import GlassloopError
from lab_interface.reading.files import open_archive
from lab_interface.tables import workbook
from lab_interface.tables.sheets import Upload
from tests.lab_interface.tables.books import as_xlsx, entries, lab_book


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("CSV past the size limit", "limit of 50 MB"),
        ("CSV of one row too many", "limit of 200,000 rows"),
        ("CSV of too many columns", "500 columns"),
        ("CSV of too many cells", "5,000,000 cells"),
        ("xlsx with a cell at XFD1048576", "stray cell"),
        ("xlsx with a cell at B400000", "stray cell"),
        ("xlsx that unpacks past the limit", "unpacks to more than the limit"),
        ("xlsx with nested XML entities", "damaged"),
    ],
)
def test_a_file_past_a_limit_is_refused_by_that_limit(name, words):
    with pytest.raises(GlassloopError, match=words):
        entries(Upload("big", FILES[name][1]()))


@pytest.mark.parametrize(("limit", "value"), [("MAX_MEMORY_BYTES", 30_000_000), ("MAX_SECONDS", 0)])
def test_a_workbook_that_takes_too_much_is_stopped(limit, value, monkeypatch):
    monkeypatch.setattr(workbook, limit, value)
    with pytest.raises(GlassloopError, match="needs more than the limit"):
        entries(Upload("sparse.xlsx", stray_cell("CV", 200_000)))


def test_the_reader_is_watched_behind_a_launcher(monkeypatch):
    """As a virtual environment's python.exe is on Windows. The launcher itself stays under the limit."""
    start = workbook.subprocess.Popen
    launcher = [sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
    monkeypatch.setattr(
        workbook.subprocess, "Popen", lambda command, **pipes: start(launcher + command, **pipes)
    )
    monkeypatch.setattr(workbook, "MAX_MEMORY_BYTES", 100_000_000)
    with pytest.raises(GlassloopError, match="needs more than the limit"):
        entries(Upload("sparse.xlsx", stray_cell("CV", 200_000)))


def test_a_workbook_larger_than_a_pipe_holds_is_read():
    noise = random.Random(0)
    rows = [
        ["formula", "tg_k", "notes"],
        *(["Cu50Zr50", "670", noise.randbytes(5000).hex()] for _ in range(60)),
    ]
    assert [entry.notes for entry in entries(as_xlsx(rows))] == [row[2] for row in rows[1:]]


def test_an_archive_with_a_damaged_index_is_refused():
    whole = archive({"é": b"x"})
    for at in range(len(whole)):
        with suppress(GlassloopError):
            assert len(open_archive(whole[:at] + b"\xff" + whole[at + 1 :], "a").infolist()) <= 1
    with pytest.raises(GlassloopError, match="damaged"):
        open_archive(whole.replace("é".encode(), b"\xff\xff"), "a")


def test_a_script_beside_the_workbook_is_not_run(tmp_path, monkeypatch):
    (tmp_path / "python_calamine.py").write_text("raise SystemExit(1)", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    assert len(entries(as_xlsx(lab_book()))) == 8


def test_empty_rows_at_the_end_do_not_count_against_the_limit():
    assert len(entries(Upload("bloated.csv", HEADER + ROW + b",\r\n" * 200_000))) == 1


def test_a_table_of_nothing_but_errors_gives_a_message_of_readable_size():
    with pytest.raises(GlassloopError, match="at least 1,000 problems") as refusal:
        entries(Upload("bad.csv", HEADER + b"Cu50Zr50,hot\n" * 5000))
    assert len(str(refusal.value).splitlines()) < 210


@pytest.mark.skipif(sys.platform == "win32", reason="the benchmark sets POSIX limits")
@pytest.mark.parametrize("parser", ["alloy formula", "oxide formula", "constraint", "settings", "table"])
def test_mangled_input_is_read_or_refused(parser):
    from benchmarks.bad_input import fuzz

    assert set(fuzz(parser, 100, 0, None, None)) == {"read", "refused"}
