"""Books: the tables that a lab keeps and imports again, each as it was when last imported."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from db.store import Store, now

# A row's filled cells, by field. The name of an unknown column has a + before it.
Cells = dict[str, Any]


@dataclass(frozen=True)
class Book:
    # That of its last import.
    number: int
    name: str
    is_export: bool
    # Every column that it has had.
    columns: frozenset[str]
    # The entry of each row that it had last, from the top.
    order: list[int]
    # By entry, rows that have gone included. A cell stays when its column is deleted.
    rows: dict[int, Cells]


def read_books(store: Store) -> list[Book]:
    """Oldest first. An import takes over from the books that it `follows`."""
    books: dict[int, Book] = {}
    for one in store.query("SELECT * FROM imports WHERE id NOT IN (SELECT import FROM undoings) ORDER BY id"):
        rows: dict[int, Cells] = {}
        columns = frozenset(json.loads(one["columns"]))
        for number in reversed(json.loads(one["follows"])):
            earlier = books.pop(number)
            rows, columns = (rows | earlier.rows if rows else earlier.rows), columns | earlier.columns
        for entry, cells in store.db.execute(
            "SELECT entry, cells FROM book_rows WHERE import = ?", [one["id"]]
        ):
            rows[entry] = json.loads(cells)
        order = json.loads(one["entries"])
        books[one["id"]] = Book(one["id"], one["name"], bool(one["is_export"]), columns, order, rows)
    return list(books.values())


def write_import(
    store: Store,
    name: str,
    *,
    revision: int | None,
    is_export: bool,
    follows: Sequence[Book],
    columns: Collection[str],
    rows: Mapping[int, Cells],
    samples: Sequence[str],
) -> int:
    """Note a table's `rows`, by entry and from the top, and return the import's number.

    `samples` are the ids that it brought into use. Only the rows that differ from the books' are stored.
    """
    lists = {"follows": [book.number for book in follows], "columns": sorted(columns)}
    lists |= {"entries": list(rows), "samples": list(samples)}
    about = {"created_at": now(), "revision": revision, "name": name, "is_export": int(is_export)}
    number = store.append("imports", [about | {key: json.dumps(items) for key, items in lists.items()}])
    before = {entry: cells for book in reversed(follows) for entry, cells in book.rows.items()}
    store.append(
        "book_rows",
        [
            {"import": number, "entry": entry, "cells": json.dumps(cells, ensure_ascii=False)}
            for entry, cells in rows.items()
            if cells != before.get(entry)
        ],
    )
    return number
