"""The log as it stood just before a round."""

from pathlib import Path

from db.log import Log

_REVISED = ("entries", "cancellations", "decisions", "replaced_compositions", "renamings")


def before_round(log: Log, number: int, revision: int) -> Log:
    """A copy in memory, without all that came later."""
    past = Log(Path(":memory:"))
    with log.snapshot():
        log.value("SELECT count(*) FROM sqlite_master")
        log.db.conn.backup(past.db.conn)
    for trigger in past.db.triggers:
        past.db.execute(f"DROP TRIGGER {trigger.name}")
    for table in (*_REVISED, "revisions"):
        past.db.execute(f"DELETE FROM {table} WHERE revision > ?", [revision])
    for table in ("proposals", "rounds"):
        past.db.execute(f"DELETE FROM {table} WHERE round >= ?", [number])
    return past
