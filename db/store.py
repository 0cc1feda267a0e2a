"""The SQLite file: opening it, transactions, copies, and plain words for what can go wrong with it."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from pydantic_core import to_json
from sqlite_utils import Database

from db import migrations
from db.ids import new_series
from db.sources import Source, write_source
from glasschem.errors import GlassloopError, StorageError
from glasschem.saving import replacing

# How long a reader or writer waits for its turn.
WAIT_SECONDS = 60.0

_DAMAGED = "it is damaged, or is not a glassloop log. Put a backup in its place"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk failed, or is full or disconnected",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
    sqlite3.SQLITE_CANTOPEN: "the file or its folder is missing, read-only or full",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that one and try again",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class Store:
    """One connection to a log's file. It belongs to the thread that opened it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _explained(path, "open"):
            connection = sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None)
            self.db = Database(connection, execute_plugins=False)

    @classmethod
    def create(cls, path: str | os.PathLike[str], system_name: str, source: Source | None = None) -> Self:
        """Make a new log, whole or not at all, with this as its literature."""
        with closing(migrations.empty_log()) as db:
            db.table("campaign").insert({"system": system_name, "created_at": now()})
            if source:
                with db.atomic():
                    write_source(db, source, now())
            _save_copy(db.conn, Path(path))
        return cls.open(path)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Open a log. An older format is backed up and migrated; a newer one is refused, untouched."""
        if not Path(path).is_file():
            raise StorageError(f"There is no log at {path}.")
        store = cls(Path(path))
        try:
            store._prepare()
        except BaseException:
            store.close()
            raise
        return store

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all that is written in the block, or none of it. Blocks nest, and writers take turns."""
        outermost = not self.db.conn.in_transaction
        with _explained(self.path, "save to"), self._block("BEGIN IMMEDIATE"):
            if outermost and self.value("PRAGMA user_version") and not self._is_outdated():
                self._start_series()
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make several reads see one state of the log. Writers wait meanwhile, so keep the block short."""
        with _explained(self.path, "read"), self._block("BEGIN"):
            yield

    def query(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        with _explained(self.path, "read"):
            cursor = self.db.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None where there is no row."""
        with _explained(self.path, "read"):
            row = self.db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def append(self, table: str, rows: Sequence[Mapping[str, Any]]) -> int:
        """Add rows that all have the same columns, and return the id of the last."""
        if not rows:
            return 0
        columns = list(rows[0])
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        with self.transaction():
            self.db.conn.executemany(sql, ([row[name] for name in columns] for row in rows))
            return self.value("SELECT last_insert_rowid()")

    def backup(self, target: Path) -> None:
        """Write a consistent copy, even while others are using the log. No file is ever overwritten."""
        with self.snapshot():
            # This read waits its turn for the lock, for which the copy itself would wait without end.
            self.value("SELECT count(*) FROM sqlite_master")
            _save_copy(self.db.conn, target, is_backup=True)

    @contextmanager
    def _block(self, begin: str) -> Iterator[None]:
        if self.db.conn.in_transaction:
            with self.db.atomic():
                yield
            return
        self.db.execute(begin)
        try:
            yield
            self.db.execute("COMMIT")
        finally:
            self.db.rollback()

    def _start_series(self) -> None:
        """A backup is marked in its header. The log that it was taken from may have given out more ids."""
        self.db.execute("PRAGMA user_version = 0")
        self.append("restorations", [{"created_at": now(), "series": new_series()}])

    def _prepare(self) -> None:
        with _explained(self.path, "open"):
            # EXTRA also syncs the folder once the journal is gone, so a commit outlives a power cut.
            for pragma in ("foreign_keys = ON", "synchronous = EXTRA", "fullfsync = ON"):
                self.db.execute(f"PRAGMA {pragma}")
        with self.snapshot():
            if self.value("PRAGMA application_id") != migrations.APPLICATION_ID:
                raise StorageError(f"Cannot open {self.path}: {_DAMAGED}.")
            outdated = self._is_outdated()
        if outdated and all(os.access(path, os.W_OK) for path in (self.path, self.path.parent)):
            self._migrate()
        elif outdated:
            self._migrate_in_memory()

    def _is_outdated(self) -> bool:
        applied = len(migrations.MIGRATIONS.applied(self.db))
        with closing(Database(memory=True, execute_plugins=False)) as blank:
            known = len(migrations.MIGRATIONS.pending(blank))
        if applied > known:
            raise StorageError(
                f"{self.path} has format {applied}, from a newer release of glassloop; this one reads up to "
                f"format {known}. Upgrade glassloop. The file has not been changed."
            )
        return applied < known

    def _migrate(self) -> None:
        with self.transaction():
            if not self._is_outdated():  # another process got there first
                return
            number = len(migrations.MIGRATIONS.applied(self.db))
            name = f"{self.path.stem}-format-{number}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.db"
            # SQLite cannot copy from a connection that is writing; our lock keeps the file still for another.
            with Store(self.path) as reader:
                reader.backup(self.path.parent / "backups" / name)
            migrations.MIGRATIONS.apply(self.db)
            self._catch_up()

    def _catch_up(self) -> None:
        """What follows a migration, and needs more than SQL."""

    def _migrate_in_memory(self) -> None:
        """An old log that cannot be written to can still be read."""
        copy = Database(sqlite3.connect(":memory:", isolation_level=None), execute_plugins=False)
        with self.snapshot():
            self.value("SELECT count(*) FROM sqlite_master")
            self.db.conn.backup(copy.conn)
        self.db.close()
        self.db = copy
        migrations.MIGRATIONS.apply(copy)
        self._catch_up()
        copy.execute("PRAGMA query_only = ON")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def as_json(value: object) -> str:
    """Strict JSON, in which NumPy's values are plain ones and NaN is null."""
    loose = to_json(value, fallback=lambda array: array.tolist())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), ensure_ascii=False)


@contextmanager
def _explained(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        # The low byte of an extended result code is the primary one.
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, f"{error}. Run `glassloop check`")
        raise StorageError(f"Cannot {action} {path}: {cause}.") from error


def _save_copy(source: sqlite3.Connection, target: Path, is_backup: bool = False) -> None:
    if target.exists():
        raise GlassloopError(f"{target} already exists. Choose another name.")
    with replacing(target) as draft:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _explained(target, "write"), closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
            copy.execute(f"PRAGMA user_version = {int(is_backup)}")
