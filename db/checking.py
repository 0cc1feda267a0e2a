"""Whether a log is whole, and still as it was written."""

import hashlib
from collections.abc import Iterator
from contextlib import closing

from db import migrations
from db.ledger import Recipe, checksum, read_long_form
from db.log import Log
from db.sources import digest
from glasschem.errors import GlassloopError, StorageError

_MOST_SHOWN = 20
_REVISED = ("revisions", "entries", "cancellations", "decisions", "replaced_compositions", "renamings")
_JSON_COLUMNS = {
    "imports": ("follows", "columns", "entries", "samples"),
    "definitions": ("definition",),
    "book_rows": ("cells",),
    "suggestions": ("options", "suggested", "summary"),
    "rounds": ("versions", "summary"),
    "proposals": ("predictions",),
    "trainings": ("summary",),
}


def check_log(log: Log) -> list[str]:
    """A sentence for each fault found; none for a sound log."""
    problems: list[str] = []
    try:
        with log.snapshot():
            for check in (
                _file,
                _schema,
                _entries,
                _compositions,
                _batches,
                _stored_json,
                _raw_files,
                _sources,
            ):
                problems += check(log)
    except StorageError as error:
        problems.append(str(error))
    more = len(problems) - _MOST_SHOWN
    return problems[:_MOST_SHOWN] + [f"There are {more:,} more faults."] * (more > 0)


def contents(log: Log) -> dict[str, int]:
    tables = {"samples": "samples", "entries": "standing", "corrections": "corrections"}
    with log.snapshot():
        return {
            name: log.value(f"SELECT count(*) FROM {table}")
            for name, table in (tables | {"rounds": "rounds", "files": "files"}).items()
        }


def _file(log: Log) -> Iterator[str]:
    for row in log.query("PRAGMA integrity_check"):
        if row["integrity_check"] != "ok":
            yield f"SQLite reports: {row['integrity_check']}"
    for row in log.query("PRAGMA foreign_key_check"):
        yield f"Row {row['rowid']} of {row['table']} refers to something missing from {row['parent']}."


def _schema(log: Log) -> Iterator[str]:
    sql = "SELECT type, name FROM sqlite_master"
    with closing(migrations.empty_log()) as model:
        for kind, name in sorted(set(model.execute(sql)) - set(log.db.execute(sql))):
            yield f"The {kind} {name} has been removed."


def _entries(log: Log) -> Iterator[str]:
    long_form = read_long_form(log)
    for row in log.query("SELECT * FROM entries"):
        more = long_form[row["number"], row["version"]]
        if checksum(row | more["measured"] | more["conditions"]) != row["checksum"]:
            yield f"Entry {row['number']} is not as it was written."
    if missing := log.value("SELECT max(number) - count(DISTINCT number) FROM entries"):
        yield f"Entries are missing: {missing:,}."
    for row in log.query("SELECT number FROM entries GROUP BY number HAVING count(*) != max(version)"):
        yield f"Entry {row['number']} has lost a version."
    for row in log.query(" EXCEPT ".join(f"SELECT revision FROM {table}" for table in _REVISED)):
        yield f"What was recorded in revision {row['revision']} is missing."


def _compositions(log: Log) -> Iterator[str]:
    """A composition is stored twice, as text and as amounts, so each vouches for the other."""
    for table in ("samples", "replaced_compositions"):
        for row in log.query(f"SELECT sample, formula, amounts FROM {table}"):
            recipe = Recipe(row["formula"], row["amounts"])
            try:
                agree = log.material.parse(recipe.formula).same_as(recipe.composition)
            except (GlassloopError, ValueError):
                agree = False
            if not agree:
                yield f"The composition of {row['sample']} is not as it was written."


def _batches(log: Log) -> Iterator[str]:
    for row in log.query(
        "SELECT round, batch_size, count(id) AS found FROM rounds LEFT JOIN proposals USING (round) "
        "GROUP BY round HAVING found != batch_size"
    ):
        yield f"Round {row['round']} has {row['found']} of its {row['batch_size']} proposals."


def _stored_json(log: Log) -> Iterator[str]:
    for table, columns in _JSON_COLUMNS.items():
        for column in columns:
            for row in log.query(f"SELECT rowid AS place FROM {table} WHERE NOT json_valid({column})"):
                yield f"The {column} in row {row['place']} of {table} cannot be read."


def _raw_files(log: Log) -> Iterator[str]:
    for sha256, data, name in log.db.execute(
        "SELECT sha256, data, (SELECT file_name FROM suggestions s WHERE s.sha256 = files.sha256) FROM files"
    ):
        if hashlib.sha256(data).hexdigest() != sha256:
            yield f"The raw file {name} is not as it was stored."


def _sources(log: Log) -> Iterator[str]:
    stored = {sha256: digest(text) for sha256, text in log.db.execute("SELECT * FROM texts")}
    for row in log.query("SELECT name, sha256 FROM literature WHERE action = 'add'"):
        if row["sha256"] not in (stored.get(row["sha256"]), *log.material.editions.values()):
            yield f"The source {row['name']} is not as it was stored."
