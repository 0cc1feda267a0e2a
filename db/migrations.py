"""The log's formats, each one a migration from the one before."""

from pathlib import Path

from sqlite_utils import Database, Migrations

from db import from_format_1, sources

# "GLLP", in the file's header, tells a log from any other SQLite file.
APPLICATION_ID = 0x474C4C50

MIGRATIONS = Migrations("glassloop")


@MIGRATIONS()
def format_1(db: Database) -> None:
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    _add_tables(db, "format_1.sql")


@MIGRATIONS()
def format_2(db: Database) -> None:
    _add_tables(db, "format_2.sql")
    from_format_1.recover_books(db)
    from_format_1.carry_proposals(db)
    sources.carry_literature(db)


def _add_tables(db: Database, script: str) -> None:
    """Run a script, and forbid updates and deletions in the tables that it makes."""
    before = {*db.table_names(), Migrations.migrations_table}
    # Within a transaction, `executescript` takes longer to find the statements than to run them.
    for statement in Path(__file__).with_name(script).read_text(encoding="utf-8").split(";\n"):
        db.execute(statement)
    for table in sorted(set(db.table_names()) - before):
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
