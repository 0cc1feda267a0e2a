"""The database of our Prefect server. It holds only the history of runs, so it can always be replaced."""

import asyncio
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from flows.environment import state_folder
from glasschem.errors import StorageError
from glasschem.saving import replacing


def _is_sound(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True)) as connection:
            migrated = connection.execute("pragma user_version").fetchone() == (1,)
            return migrated and connection.execute("pragma quick_check").fetchone() == ("ok",)
    except sqlite3.Error:
        return False


def prepare_database(database: Path) -> None:
    """Replace a missing or damaged database. Prefect's migrations are slow, so a blank one is kept."""
    if _is_sound(database):
        return
    for stale in database.parent.glob(f"{database.name}*"):
        stale.unlink()
    blank = state_folder() / "blank.db"
    if _is_sound(blank):
        shutil.copyfile(blank, database)
        return

    from prefect.server.database import provide_database_interface

    asyncio.run(provide_database_interface().create_db())
    with suppress(StorageError, sqlite3.Error), closing(sqlite3.connect(database)) as connection:
        connection.execute("pragma user_version = 1")  # the migrations were not cut short
        with replacing(blank) as draft:
            blank.parent.mkdir(parents=True, exist_ok=True)
            connection.execute("vacuum into ?", [str(draft)])
