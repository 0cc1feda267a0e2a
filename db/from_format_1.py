"""What format 2 records and format 1 left to be worked out. It uses none of the log's own code."""

import json
import tomllib
from collections import defaultdict
from contextlib import suppress
from itertools import groupby
from typing import Any

from sqlite_utils import Database

_NOT_CELLS = {
    *("number", "version", "revision", "source", "source_composition", "suggestion", "void", "who", "why"),
    *("checksum", "confirmed", "extras", "specimen", "dmax_low_mm", "dmax_high_mm"),
}
_NEEDS = {"tg_k": ["tg_k"], "tx_k": ["tx_k"], "tl_k": ["tl_k"]}
_NEEDS |= {"delta_tx_k": ["tg_k", "tx_k"], "trg": ["tg_k", "tl_k"]}


def recover_books(db: Database) -> None:
    """Each file name becomes a book, with its rows as they were last imported. So does each DataFrame."""
    formulas = dict(db.execute("SELECT sample, formula FROM samples"))
    books: dict[tuple[str, int], dict[int, dict[str, Any]]] = defaultdict(dict)
    first: dict[int, int] = {}
    entries = db.query("SELECT * FROM entries WHERE source IS NOT NULL ORDER BY number, version")
    for number, group in groupby(entries, key=lambda entry: entry["number"]):
        original, *later = versions = list(group)
        said = _cells(original) | {"formula": formulas[original["sample"]]}
        # A version that an import wrote also carries what people had corrected, which the book never said.
        for old, new in zip(versions, later, strict=False):
            if new["who"] == "import":
                said |= _cells(new).items() - _cells(old).items()
        first[number] = original["revision"]
        books[original["source"], first[number] * (original["source"] == "the DataFrame")][number] = said
    for (name, _), rows in books.items():
        columns = sorted({column for cells in rows.values() for column in cells})
        made = db.execute(
            "INSERT INTO imports (created_at, name, is_export, follows, columns, entries, samples) "
            "SELECT recorded_at, ?, 0, '[]', ?, ?, '[]' FROM revisions WHERE revision = ?",
            [name, json.dumps(columns), json.dumps(list(rows)), first[max(rows)]],
        ).lastrowid
        db.conn.executemany(
            "INSERT INTO book_rows VALUES (?, ?, ?)",
            ((made, entry, json.dumps(cells)) for entry, cells in rows.items()),
        )


def _cells(entry: dict[str, Any]) -> dict[str, Any]:
    cells = {name: value for name, value in entry.items() if value is not None and name not in _NOT_CELLS}
    if entry["source_composition"]:  # its row named no sample
        del cells["sample"]
    low_mm, high_mm = entry["dmax_low_mm"], entry["dmax_high_mm"]
    if low_mm or high_mm:
        cells["dmax_mm"] = low_mm if low_mm == high_mm else f"{low_mm or ''}:{high_mm or ''}"
    return cells | {f"+{header}": text for header, text in json.loads(entry["extras"] or "{}").items()}


def carry_proposals(db: Database) -> None:
    """Note what each proposal needs measured. One that was done, on less than is now asked, is closed."""
    for proposal in list(db.query("SELECT * FROM proposals JOIN rounds USING (round)")):
        sample = proposal["sample"]
        needs = _needs(proposal["settings"]) if proposal["needs_dsc"] else set()
        db.conn.executemany(
            "INSERT INTO needs VALUES (?, ?)", ((sample, name.removesuffix("_k")) for name in sorted(needs))
        )
        entries = list(db.query("SELECT * FROM standing WHERE sample = ?", [sample]))
        if _was_done_on_less(proposal, needs, entries):
            db.execute(
                "INSERT INTO decisions (sample, revision, decision, who, why) "
                "VALUES (?, ?, 'closed', 'glassloop', 'It was done before the upgrade.')",
                [sample, max(entry["revision"] for entry in entries)],
            )


def _needs(settings: str) -> set[str]:
    names: list[str] = []
    with suppress(tomllib.TOMLDecodeError):
        sections = tomllib.loads(settings)
        for aims in [*sections.get("objective", {}).values(), sections.get("limits", {})]:
            names += [aims] if isinstance(aims, str) else aims if isinstance(aims, list | dict) else []
    return {need for name in names for need in _NEEDS.get(name, ())} or {"tg_k"}


def _was_done_on_less(proposal: dict[str, Any], needs: set[str], entries: list[dict[str, Any]]) -> bool:
    spoilt = {entry["specimen"] for entry in entries if entry["outcome"] not in (None, "ok")} - {None}
    sound = [entry for entry in entries if entry["specimen"] not in spoilt]
    sizes = {entry["specimen"]: entry["diameter_mm"] for entry in sound if entry["process"]}
    filled = {name for entry in sound for name, value in entry.items() if value is not None}
    scans = [(e["structure"] == "amorphous", sizes.get(e["specimen"])) for e in sound if e["structure"]]
    scans += [
        (side == "dmax_low_mm", e[side]) for e in sound for side in ("dmax_low_mm", "dmax_high_mm") if e[side]
    ]
    glassy, had_dsc = any(passed for passed, _ in scans), bool(filled & {"tg_k", "tx_k", "tm_k", "tl_k"})
    was_done = (needs and "tg_k" in filled) or (scans and not (needs and glassy and not had_dsc))
    mould_mm = proposal["mould_mm"]
    outcomes = {
        passed for passed, mm in scans if mm and mould_mm and (mm == mould_mm or passed == (mm > mould_mm))
    }
    answered = (
        len(outcomes) == 1 if mould_mm else glassy or "tg_k" in filled or any(not mm for _, mm in scans)
    )
    return bool(was_done) and not (answered and (needs <= filled or not (glassy or "tg_k" in filled)))
