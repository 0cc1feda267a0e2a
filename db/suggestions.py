"""Instrument files, and what the analysis made of them. None is evidence until a person accepts it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from db.fields import clean_text
from db.ledger import Ledger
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


def read_suggestions(store: Store, ledger: Ledger) -> list[Suggestion]:
    """Each is of what its entry is now of or, until it has one, of what it was added to."""
    entries = {entry.suggestion: entry for entry in ledger.latest.values() if entry.suggestion}
    found = []
    for row in store.query(
        "SELECT *, id IN (SELECT suggestion FROM rejections) AS rejected FROM suggestions ORDER BY id"
    ):
        entry = entries.get(row["id"])
        state = (
            "rejected"
            if row.pop("rejected") or (entry and entry.void)
            else "accepted"
            if entry
            else "waiting"
        )
        specimen = ledger.current("specimen", entry.specimen if entry else row["specimen"])
        sample = ledger.owners[specimen] if specimen else entry.sample if entry else row["sample"]
        row |= {"sample": ledger.current("sample", sample) or sample, "specimen": specimen}
        row |= {name: json.loads(row[name]) for name in _JSON}
        found.append(Suggestion(**row, state=state, entry=entry.number if entry else None))
    return found


def write_suggestion(
    store: Store, subject: Mapping[str, str | None], file_name: str, data: bytes, **parts: Mapping[str, Any]
) -> int:
    """Keep a file for a `subject` (kind, sample and specimen), with its suggestion's JSON `parts`."""
    sha256 = hashlib.sha256(data).hexdigest()
    if not store.value("SELECT 1 FROM files WHERE sha256 = ?", sha256):
        store.append("files", [{"sha256": sha256, "data": data}])
    row = {"created_at": now(), "file_name": clean_text(file_name, "file name"), "sha256": sha256, **subject}
    return store.append("suggestions", [row | {name: as_json(dict(parts[name])) for name in _JSON}])
