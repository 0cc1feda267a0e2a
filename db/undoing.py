"""Taking a whole import back, as corrections."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from db.entries import FIELDS, IMPORTER, Logged
from db.ledger import Ledger, Renaming
from db.placing import Placer
from db.store import Store
from glasschem.errors import GlassloopError


@dataclass(frozen=True)
class Import:
    """An import that changed the log, and how many entries it added and changed."""

    number: int
    created_at: str
    name: str
    revision: int
    added: int
    changed: int
    undone: bool

    @property
    def undoing(self) -> str:
        """What to tell whoever has undone it."""
        return (
            f"Undid import {self.number}, of {self.name}. "
            f"Entries withdrawn: {self.added:,}. Entries put back as they were: {self.changed:,}."
        )


def read_imports(store: Store) -> list[Import]:
    """Newest first."""
    rows = store.query(
        """
        WITH touched AS (
            SELECT revision, number, version = 1 AS is_new FROM entries
            UNION  -- and those that stood on a sample whose formula was mended
            SELECT r.revision, number, 0 FROM replaced_compositions r JOIN entries e USING (sample)
            WHERE e.revision < r.revision AND NOT void AND version = (
                SELECT max(version) FROM entries WHERE number = e.number AND revision <= r.revision
            )
        )
        SELECT id AS number, created_at, name, revision, coalesce(added, 0) AS added,
            coalesce(changed, 0) AS changed, id IN (SELECT import FROM undoings) AS undone
        FROM imports LEFT JOIN (
            SELECT revision, sum(is_new) AS added, sum(NOT is_new) AS changed FROM touched GROUP BY revision
        ) USING (revision)
        WHERE revision IS NOT NULL ORDER BY id DESC
        """
    )
    return [Import(undone=bool(row.pop("undone")), **row) for row in rows]


def import_to_undo(store: Store, number: int | None) -> tuple[Import, list[int]]:
    """That import, or the latest; and with its number those of later ones that only found its rows again."""
    standing = {one.number: one for one in read_imports(store) if not one.undone}
    number = max(standing, default=None) if number is None else number
    if number not in standing:
        raise GlassloopError(f"There is no import{f' {number}' * (number is not None)} to undo.")
    chain = [number]
    for later in store.query(
        "SELECT * FROM imports WHERE id > ? AND id NOT IN (SELECT import FROM undoings) ORDER BY id", number
    ):
        if set(chain).intersection(json.loads(later["follows"])):
            if later["id"] in standing:
                raise GlassloopError(f"That book was imported again. Undo import {later['id']} first.")
            chain.append(later["id"])
    return standing[number], chain


def plan_undoing(store: Store, ledger: Ledger, placer: Placer, undone: Import) -> None:
    """What people have corrected since stays as they left it, unless the import added the entry."""
    revision, plan = undone.revision, placer.plan
    for before, after in pairwise([None, *ledger.versions]):
        if after and after.revision == revision:
            now = ledger.latest[after.number]
            back = (
                _taken_back(now, before, after) if before and after.version > 1 else replace(now, void=True)
            )
            if back != now:
                plan.changed[now.number] = back
    placer.lift([ledger.latest[number] for number in plan.changed])
    for entry in plan.changed.values():
        if not entry.void:
            placer.ledger.file(entry)
            placer.restore("sample", entry.sample)
            placer.restore("specimen", entry.specimen or "")
    _check_nothing_is_orphaned(ledger, placer)
    for sample, recipes in ledger.recipes.items():
        if len(recipes) > 1 and recipes[-1].revision == revision:
            placer.bind(sample, replace(recipes[-2], who=IMPORTER, why=None))
    successors = {
        one.new: one.old for one in ledger.renamings if one.revision == revision and one.new != one.old
    }
    with_files = {row["sample"] for row in store.query("SELECT sample FROM suggestions")}
    for sample in json.loads(store.value("SELECT samples FROM imports WHERE id = ?", undone.number)):
        in_use = placer.ledger.by_sample[sample] or (sample in with_files and sample not in successors)
        if not in_use and ("sample", sample) not in ledger.retired:
            placer.retire(Renaming("sample", sample, successors.get(sample)))


def _taken_back(now: Logged, before: Logged, after: Logged) -> Logged:
    def back(old: Any, new: Any, standing: Any) -> Any:
        if not isinstance(standing, Mapping):
            return old if standing == new else standing
        cells = {key: back(old.get(key), new.get(key), standing.get(key)) for key in {**old, **standing}}
        return {key: cell for key, cell in cells.items() if cell is not None}

    return replace(
        now,
        **{name: back(*(getattr(one, name) for one in (before, after, now))) for name in (*FIELDS, "void")},
    )


def _check_nothing_is_orphaned(ledger: Ledger, placer: Placer) -> None:
    for number in placer.plan.changed:
        old = ledger.latest[number]
        left = [entry for entry in placer.ledger.by_sample[old.sample] if entry.specimen == old.specimen]
        orphans = [entry.number for entry in left if entry.number not in placer.plan.changed]
        if old.process and orphans and not any(entry.process for entry in left):
            raise GlassloopError(
                f"That import made {old.specimen}, which later entries refer to. "
                f"Void or move those first: {', '.join(map(str, orphans))}."
            )
