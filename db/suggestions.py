"""Instrument files, and what the analysis made of them. None is evidence until a person accepts it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from db.fields import clean_text
from db.store import Store, as_json, now

_JSON = ("options", "suggested", "summary")


@dataclass(frozen=True)
class Suggestion:
    id: int
    created_at: str
    kind: str
    sample: str
    specimen: str | None
    file_name: str
    sha256: str
    # How the file was read, the fields of an entry that it suggests, and the figures behind them.
    options: dict[str, Any]
    suggested: dict[str, Any]
    summary: dict[str, Any]
    # waiting, accepted or rejected. One whose entry was voided is rejected.
    state: str
    entry: int | None


def read_suggestions(store: Store) -> list[Suggestion]:
    rows = store.query(
        """
        SELECT suggestions.*, last.number AS entry,
            CASE WHEN last.void OR rejections.suggestion IS NOT NULL THEN 'rejected'
                 WHEN last.number IS NOT NULL THEN 'accepted' ELSE 'waiting' END AS state
        FROM suggestions
        LEFT JOIN rejections ON rejections.suggestion = id
        LEFT JOIN (
            SELECT suggestion, number, void, max(version)
            FROM entries WHERE suggestion IS NOT NULL GROUP BY suggestion
        ) last ON last.suggestion = id
        ORDER BY id
        """
    )
    return [Suggestion(**(row | {name: json.loads(row[name]) for name in _JSON})) for row in rows]


def write_suggestion(
    store: Store, subject: Mapping[str, str | None], file_name: str, data: bytes, **parts: Mapping[str, Any]
) -> int:
    """Keep a file for a `subject` (kind, sample and specimen), with its suggestion's JSON `parts`."""
    sha256 = hashlib.sha256(data).hexdigest()
    if not store.value("SELECT 1 FROM files WHERE sha256 = ?", sha256):
        store.append("files", [{"sha256": sha256, "data": data}])
    row = {"created_at": now(), "file_name": clean_text(file_name, "file name"), "sha256": sha256, **subject}
    return store.append("suggestions", [row | {name: as_json(dict(parts[name])) for name in _JSON}])
