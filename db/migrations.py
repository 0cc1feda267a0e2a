"""The log's formats, each one a migration from the one before."""

from collections.abc import Iterable
from pathlib import Path

from sqlite_utils import Database, Migrations

# "GLLP", in the file's header, tells a log from any other SQLite file.
APPLICATION_ID = 0x474C4C50

MIGRATIONS = Migrations("glassloop")


@MIGRATIONS()
def format_1(db: Database) -> None:
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.executescript(Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))
    make_append_only(db, set(db.table_names()) - {Migrations.migrations_table})


def make_append_only(db: Database, tables: Iterable[str]) -> None:
    """Forbid updates and deletions. `Table.transform` drops triggers, so call this again after it."""
    for table in sorted(tables):
        for action in ("update", "delete"):
            db.execute(
                f"CREATE TRIGGER {table}_no_{action} BEFORE {action.upper()} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'the log is append-only: use glassloop correct'); END"
            )


def empty_log() -> Database:
    """A log of this release's format, in memory, with nothing in it."""
    db = Database(memory=True, execute_plugins=False)
    MIGRATIONS.apply(db)
    return db
