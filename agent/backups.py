"""Checked copies of the log and the settings: on request, and by themselves, one for each day of work."""

import os
from datetime import date
from pathlib import Path

from filelock import FileLock

from agent.workspace import Workspace
from db.checking import check_log
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.saving import save

DAYS_KEPT = 5
_DAILY = "daily-????-??-??.db"


def back_up(workspace: Workspace, file: Path) -> None:
    """Write the log to `file` and the settings beside it, overwriting nothing, and check the copy."""
    original, settings = workspace.settings_path, file.with_suffix(".toml")
    if settings == file:
        raise GlassloopError(f"The settings would go to {settings} too. End the log's name in .db.")
    if original.exists() and settings.exists() and settings.read_bytes() != original.read_bytes():
        raise GlassloopError(f"{settings} already exists, with other settings. Choose another name.")
    with workspace.log() as log:
        log.backup(file)
    if original.exists() and not settings.exists():
        save(settings, original.read_bytes())
    with Log.open(file) as copy:
        if problems := check_log(copy):
            raise GlassloopError("\n".join([f"{file} was written, but it is not sound:", *problems]))


def keep_daily_backup(workspace: Workspace) -> None:
    """Bring today's backup up to date, if the campaign has changed. Only a sound copy displaces another."""
    folder = workspace.folder / "backups"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / ".lock"):
        newest = max(folder.glob(_DAILY), default=None)
        sources = [path for path in (workspace.log_path, workspace.settings_path) if path.exists()]
        changed_ns = max(path.stat().st_mtime_ns for path in sources)
        if newest and newest.stat().st_mtime_ns == changed_ns:
            return
        draft = folder / "unchecked.db"
        for stale in folder.glob("unchecked.*"):
            stale.unlink()
        back_up(workspace, draft)
        # The copy bears the time of the change that it holds, so a result saved meanwhile is not passed over.
        os.utime(draft, ns=(changed_ns, changed_ns))
        today = folder / f"daily-{date.today()}.db"
        for made in sorted(folder.glob("unchecked.*"), reverse=True):  # the settings first
            made.replace(today.with_suffix(made.suffix))
        for old in sorted(set(folder.glob(_DAILY)) - {today}, reverse=True)[DAYS_KEPT - 1 :]:
            old.unlink()
            old.with_suffix(".toml").unlink(missing_ok=True)
