"""The campaign's inbox: a folder into which people and instruments drop files.

A file is moved only after the log has committed it, and reading it a second time adds nothing. So a run that
is killed at any moment is finished by the next one.
"""

import io
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from filelock import FileLock

from agent.workspace import Workspace
from db.log import Log
from glasschem.errors import GlassloopError, StorageError
from lab_interface.entries.inbox_instruments import XRD_SUFFIXES, attach_by_name
from lab_interface.reading.files import OLD_WORKBOOK, ZIP, read_bytes
from lab_interface.tables.importing import import_into
from lab_interface.tables.layout import NoHeader
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import TableError
from lab_interface.tables.sheets import Upload

DONE, SET_ASIDE = "done", "set-aside"
# How long a file must have been left alone: any file, text that stops in mid-line, and one that is not whole.
QUIET_S, MID_LINE_S, BROKEN_S = 5.0, 120.0, 600.0
_IGNORED_STARTS = (".", "~")
_IGNORED_ENDS = (".tmp", ".part", ".partial", ".crdownload", ".download", ".filepart", ".lock", ".swp", "~")
_IGNORED_NAMES = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class InboxReport:
    """What became of each file, by its name within the inbox."""

    imported: dict[str, str] = field(default_factory=dict)
    analysed: dict[str, str] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        parts = {
            "imported": self.imported,
            "analysed": self.analysed,
            "still being written": self.waiting,
            "set aside": self.set_aside,
        }
        said = [f"{verb}: {', '.join(names)}" for verb, names in parts.items() if names]
        return f"Inbox: {'; '.join(said) or 'nothing new'}."


def read_inbox(workspace: Workspace) -> InboxReport:
    """Import the tables, then analyse the instrument files, whose specimens those tables may have named."""
    inbox, report = workspace.inbox, InboxReport()
    inbox.mkdir(exist_ok=True)
    with FileLock(workspace.folder / ".inbox.lock"), workspace.log() as log:
        reader = _Reader(inbox, log, report, _quiet_files(inbox, report))
        others = [path for path in reader.stamps if not reader.take(path, as_table=True)]
        for path in others:
            reader.take(path, as_table=False)
    return report


def set_aside_files(workspace: Workspace) -> dict[str, Path]:
    """By name, newest first: those that could be tables."""
    folder = workspace.inbox / SET_ASIDE
    paths = [
        p
        for p in folder.rglob("*")
        if p.is_file() and not p.is_symlink() and p.suffix.lower() not in XRD_SUFFIXES
    ]
    return {
        _name(path, folder): path for path in sorted(paths, key=lambda p: _stamp(p) or (0, 0), reverse=True)
    }


@dataclass
class _Reader:
    inbox: Path
    log: Log
    report: InboxReport
    # Each file's time and size when it was found to be quiet.
    stamps: dict[Path, tuple[float, int]]
    why_no_table: dict[Path, str] = field(default_factory=dict)

    def take(self, path: Path, as_table: bool) -> bool:
        """Deal with a file, or return False if it was tried as a table and is none."""
        name = _name(path, self.inbox)
        if as_table and path.suffix.lower() in XRD_SUFFIXES:
            return False
        try:
            data = self._whole(path)
            if data is None:
                self.report.waiting.append(name)
                return True
            if as_table:
                self.report.imported[name] = self._import(Upload(name, data))
            else:
                self.report.analysed[name] = attach_by_name(self.log, name, data, self.why_no_table.get(path))
        except NoHeader as error:
            self.why_no_table[path] = str(error)
            return False
        except StorageError:
            raise  # the disk is at fault, and the file stays for another try
        except Exception as error:  # whatever one file does, the others are still read
            reason = str(error) if isinstance(error, GlassloopError) else f"It could not be read: {error!r}"
            self.report.set_aside[name] = reason
            advice = " Preview it under Import and export." * isinstance(error, TableError)
            self.log.add_notice(name, f"Set aside in inbox/{SET_ASIDE}.{advice} {reason}")
        self._move(path, SET_ASIDE if name in self.report.set_aside else DONE)
        return True

    def _whole(self, path: Path) -> bytes | None:
        """The file's bytes, or None if it is still being written."""
        modified, _ = self.stamps[path]
        age = abs(time.time() - modified)
        try:
            data = read_bytes(path)
        except GlassloopError as error:
            # Windows refuses to open a file that is being copied.
            if _stamp(path) is None or (isinstance(error.__cause__, OSError) and age < BROKEN_S):
                return None
            raise
        return data if _stamp(path) == self.stamps[path] and age >= _patience_s(data) else None

    def _import(self, upload: Upload) -> str:
        imported = import_into(self.log, upload, TableOptions())
        if imported.warnings:
            self.log.add_notice(upload.name, "\n".join(imported.warnings))
        return imported.summary

    def _move(self, path: Path, folder: str) -> None:
        """Move a file under a free name, unless it has changed since, or is open in an office program."""
        locks = (f"~${path.name}", f"~${path.name[2:]}", f".~lock.{path.name}#")
        if _stamp(path) != self.stamps[path] or any(_stamp(path.with_name(lock)) for lock in locks):
            return
        target = self.inbox / folder / path.relative_to(self.inbox)
        names = (f"{path.stem[:60]} ({number}){path.suffix}" for number in count(2))
        # A file that cannot be moved is read again next time, which does no harm.
        with suppress(OSError):
            target.parent.mkdir(parents=True, exist_ok=True)
            while target.exists() or target.is_symlink():
                target = target.with_name(next(names))
            path.rename(target)


def _quiet_files(inbox: Path, report: InboxReport) -> dict[Path, tuple[float, int]]:
    """The files that nothing is writing to, oldest first. New ones are watched for a few seconds."""
    paths = [
        path
        for top in inbox.iterdir()
        if top.name not in (DONE, SET_ASIDE)
        for path in (top, *top.rglob("*"))
        if path.is_file() and not _is_ignored(path.relative_to(inbox))
    ]
    stamps = {path: stamp for path in paths if (stamp := _stamp(path))}
    youngest = min((max(time.time() - modified, 0) for modified, _ in stamps.values()), default=QUIET_S)
    time.sleep(max(QUIET_S - youngest, 0))
    quiet = {path: stamp for path, stamp in stamps.items() if _stamp(path) == stamp}
    report.waiting.extend(_name(path, inbox) for path in stamps if path not in quiet)
    return dict(sorted(quiet.items(), key=lambda item: (item[1][0], item[0])))


def _is_ignored(path: Path) -> bool:
    """Office lock files, hidden files, and downloads under their passing names."""
    name = path.name.lower()
    hidden = any(part.startswith(_IGNORED_STARTS) for part in path.parts)
    return hidden or name.endswith(_IGNORED_ENDS) or name in _IGNORED_NAMES


def _patience_s(data: bytes) -> float:
    """How long to wait for the rest of a file whose writer may only have paused."""
    if data.startswith(ZIP):
        return 0 if zipfile.is_zipfile(io.BytesIO(data)) else BROKEN_S
    if data.startswith(OLD_WORKBOOK):
        return BROKEN_S if len(data) % 512 else 0  # it is made of whole sectors
    if not data:
        return BROKEN_S
    ends_line = data.rstrip(b"\0\x1a")[-1:] in b"\r\n>"
    return MID_LINE_S if b"\n" in data and not ends_line else 0


def _stamp(path: Path) -> tuple[float, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime, found.st_size


def _name(path: Path, inbox: Path) -> str:
    """A name that can be shown and stored, whatever bytes the file system gave."""
    return path.relative_to(inbox).as_posix().encode(errors="replace").decode()
