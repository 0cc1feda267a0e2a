"""A campaign's literature: its sources, and the rulings on their values, as they stand or as they stood."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlite_utils import Database

from glasschem.systems import MaterialSystem, system_named

BUNDLED, OWN = "bundled", "own"


@dataclass(frozen=True)
class Source:
    name: str
    sha256: str
    # What it came `from`, how many `reports` it has, the `notes` on what was left out, the headers of its
    # `other_columns`, and the `temperature_unit` of any of those that state none.
    about: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # Its reports as CSV, unless it is bundled.
    text: str | None = field(default=None, compare=False, repr=False)
    id: int = field(default=0, compare=False)

    @classmethod
    def of(cls, name: str, text: str, about: Mapping[str, Any]) -> "Source":
        return cls(name, digest(text), about, text)

    @classmethod
    def bundled(cls, system: MaterialSystem, edition: int = -1) -> "Source":
        file, sha256 = list(system.editions.items())[edition]
        return cls(BUNDLED, sha256, {"from": f"glassloop's {file}"})

    def edition(self, system: MaterialSystem) -> int | None:
        hashes = list(system.editions.values())
        return hashes.index(self.sha256) if self.sha256 in hashes else None


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def keep_text(db: Database, text: str) -> str:
    db.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", [digest(text), text])
    return digest(text)


def write_source(db: Database, source: Source, created_at: str, who: str = "") -> None:
    if source.text is not None:
        keep_text(db, source.text)
    db.execute(
        "INSERT INTO literature (created_at, action, name, sha256, about, who) VALUES (?, 'add', ?, ?, ?, ?)",
        [created_at, source.name, source.sha256, json.dumps(dict(source.about), ensure_ascii=False), who],
    )


def carry_literature(db: Database) -> None:
    """Format 1 had one table, for good: the first bundled one, or the campaign's own."""
    for system, text, created_at in db.execute(
        "SELECT system, literature_csv, created_at FROM campaign"
    ).fetchall():
        if text != "":
            source = (
                Source.bundled(system_named(system), 0)
                if text is None
                else Source.of(OWN, text, {"from": "the campaign's start"})
            )
            write_source(db, source, created_at)
            db.execute(
                "INSERT INTO round_sources SELECT round, ?, ? FROM rounds", [source.name, source.sha256]
            )
