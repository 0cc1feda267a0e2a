"""The campaign's log: all that can be asked of it, and added to it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from db import corrections, definitions
from db.edx import following_edx
from db.entries import IMPORTER, Logged
from db.fields import DMAX_FIELDS, clean_text
from db.ledger import Ledger, Recipe, write_entries
from db.placing import Placer, Plan
from db.renaming import plan_renaming
from db.results import results_table
from db.rounds import (
    Proposal,
    proposals_table,
    read_decisions,
    read_proposals,
    write_decision,
    write_proposals,
)
from db.sources import Source
from db.store import Store, as_json, now
from db.suggestions import Suggestion, read_suggestions, write_suggestion
from db.undoing import Import, import_to_undo, plan_undoing, read_imports
from glasschem.errors import GlassloopError, StorageError
from glasschem.limits import MAX_TEXT_LENGTH
from glasschem.schema.items import Property
from glasschem.systems import MaterialSystem, system_named

if TYPE_CHECKING:
    import pandas as pd


class Training(NamedTuple):
    trained_at: str
    revision: int
    summary: dict[str, Any]


class Notice(NamedTuple):
    id: int
    created_at: str
    subject: str
    message: str


class Log(Store):
    """Use as `with Log.open(path) as log`. Each method that writes is all or nothing."""

    _last_read: tuple[object, Ledger] | None = None

    @cached_property
    def system(self) -> str:
        return self.value("SELECT system FROM campaign")

    @cached_property
    def material(self) -> MaterialSystem:
        """The material system, with all that this campaign has declared."""
        return system_named(self.system).declaring(
            definitions.in_use(self, definitions.read_definitions(self))
        )

    def declare(self, items: Sequence[definitions.Declared]) -> None:
        """Take these for the campaign's own properties and conditions. Cells kept for one now count."""
        if not (changes := definitions.revised(self, items)):
            return
        now_defined = definitions.read_definitions(self) | changes
        self.material = system_named(self.system).declaring(definitions.in_use(self, now_defined))
        with suppress(StorageError), self.transaction():  # a read-only log can still be read
            definitions.write_definitions(self, definitions.revised(self, items).values())
            self._catch_up()

    def _catch_up(self) -> None:
        """Cells that were kept as text count, once they are of a property or a condition."""
        if changed := definitions.adopting(self.ledger().standing(), self.material.schema):
            self.carry_out(Plan(changed=changed), IMPORTER, "A column that was kept is now understood.")

    def revision(self) -> int:
        """Rises with every result, correction, and decision on a proposal, and with nothing else."""
        return self.value("SELECT coalesce(max(revision), 0) FROM revisions")

    def ledger(self) -> Ledger:
        """Samples, specimens and every version of every entry, for looking things up. Do not change it."""
        with self.snapshot():
            # Another connection's commit changes the first, our own write the second, its rollback the rest.
            state = (
                self.value("PRAGMA data_version"),
                self.db.conn.total_changes,
                self.revision(),
                self.value("SELECT max(rowid) FROM samples"),
                self.value("SELECT series FROM restorations ORDER BY id DESC"),
            )
            if self._last_read is None or self._last_read[0] != state:
                self._last_read = state, Ledger(self)
        return self._last_read[1]

    def results(self, *more: str) -> "pd.DataFrame":
        """What stands now, with a row for each specimen. Its Dmax columns hold only stated values."""
        rows = [row for rows in self.ledger().results.values() for row in rows]
        return results_table(rows, self.material.schema, *more)

    def entries(self) -> list[Logged]:
        """Every standing entry in order, each with its specimen's process and size, as a table needs."""
        ledger, entries = self.ledger(), []
        for entry in ledger.standing():
            made = ledger.specimens[entry.sample].get(entry.specimen or "")
            if made and made.process != entry.process:
                entry = entry.shaped(made.shape)
            entries.append(entry)
        return entries

    def entry(self, number: int) -> Logged:
        """The standing version of one entry."""
        return corrections.standing_entry(self.ledger(), number)

    def holder(self, row: int, item: Property) -> int:
        """The entry that gave a property's value to the row of `results` that this entry begins."""
        ledger, first = self.ledger(), self.entry(row)
        merged = next(each for each in ledger.results[first.sample] if each["entry"] == row)
        forms = [
            name
            for name, one in self.material.schema.properties.items()
            if item.name in (one.name, one.counts_as)
        ]
        columns = [name for name in (DMAX_FIELDS if item.column == "dmax_mm" else forms) if name in merged]
        holders = (
            entry.number
            for entry in ledger.standing()
            if entry.number >= row and (entry.sample, entry.specimen) == (first.sample, first.specimen)
            if any(entry.filled.get(name) == merged[name] for name in columns)
        )
        return min(holders, default=row)

    def last_operators(self) -> dict[str, str]:
        """For each sample, the operator of its latest standing entry that names one."""
        rows = self.query("SELECT sample, operator FROM standing WHERE operator IS NOT NULL ORDER BY number")
        return {row["sample"]: row["operator"] for row in rows}

    def placer(self) -> Placer:
        """For working out a write, which `carry_out` then makes."""
        with self.snapshot():
            return Placer(self.ledger(), self.material, self.open_samples())

    def carry_out(self, plan: Plan, who: str = IMPORTER, why: str = "The id was used anew.") -> list[Logged]:
        """Write, as one revision, a plan that was made in this same transaction. Returns its entries."""
        signed = corrections.signature(who, why)
        samples = [
            {"sample": sample, "formula": recipe.formula, "amounts": recipe.amounts}
            for sample, recipe in plan.samples.items()
        ]
        with self.transaction():
            recipes = [*plan.recipes, *following_edx(self.ledger(), self.material, plan)]
            self.append("samples", samples)
            self.append(
                "specimens", [{"specimen": name, "sample": of} for name, of in plan.specimens.items()]
            )
            if not (plan.new or plan.changed or plan.recipes or plan.renamings):
                return []
            stamp = {"revision": self._revise(), **signed}
            for sample, recipe in recipes:
                row = {"sample": sample, "formula": recipe.formula, "amounts": recipe.amounts, **stamp}
                self.append(
                    "replaced_compositions", [row | {"who": recipe.who or who, "why": recipe.why or why}]
                )
            self.append(
                "renamings",
                [
                    {"kind": one.kind, "old": one.old, "new": one.new, "answers": int(one.answers), **stamp}
                    for one in plan.renamings
                ],
            )
            recorded_at = self.value(
                "SELECT recorded_at FROM revisions WHERE revision = ?", stamp["revision"]
            )
            when = {"revision": stamp["revision"], "recorded_at": recorded_at}
            entries = [
                *(replace(entry, **when) for entry in plan.new.values()),
                *(replace(e, version=e.version + 1, **when, **signed) for e in plan.changed.values()),
            ]
            write_entries(self, entries)
        return entries

    def correct(self, number: int, changes: Mapping[str, Any], who: str, why: str) -> Logged:
        """Supersede an entry with a version in which some fields are changed, or cleared by None."""
        with self.transaction():
            new = corrections.corrected(self.ledger(), self.material, self.entry(number), changes)
            return self.carry_out(Plan(changed={number: new}), who, why)[0]

    def void(self, number: int, who: str, why: str) -> Logged:
        """Withdraw an entry. It stays in the history, and importing its table again does not revive it."""
        with self.transaction():
            withdrawn = corrections.voided(self.ledger(), self.entry(number))
            return self.carry_out(Plan(changed={number: withdrawn}), who, why)[0]

    def replace_composition(self, name: str, formula: str, who: str, why: str) -> str:
        """Replace a sample's composition, for all its results, and return the sample's id."""
        recipe = Recipe.of(formula, self.material.parse(formula))
        with self.transaction():
            ledger = self.ledger()
            sample, _ = ledger.find(name)
            if recipe.amounts == ledger.recipes[sample][-1].amounts:
                raise GlassloopError(f"{sample} is already {ledger.formula(sample)}.")
            self.carry_out(Plan(recipes=[(sample, recipe)]), who, why)
        return sample

    def rename(self, name: str, new: str, who: str, why: str = "") -> str:
        """Give a sample or a specimen another id, and return that."""
        with self.transaction():
            placer = self.placer()
            old, new = plan_renaming(placer, name, new)
            self.carry_out(placer.plan, who, f"{old} was renamed {new}. {why}")
        return new

    def imports(self) -> list[Import]:
        return read_imports(self)

    def undo_import(self, number: int | None, who: str, why: str = "") -> Import:
        """Take back an import, or the latest: void what it added, and restore what it changed."""
        with self.transaction():
            undone, numbers = import_to_undo(self, number)
            placer, signed = self.placer(), {"who": clean_text(who, "name"), "why": clean_text(why, "reason")}
            plan_undoing(self, self.ledger(), placer, undone)
            self.carry_out(
                placer.plan, IMPORTER, f"{who or 'Someone'} undid the import of {undone.name}. {why}"
            )
            self.append(
                "undoings", [{"import": each, "revision": self.revision(), **signed} for each in numbers]
            )
        return undone

    def add_round(
        self,
        *,
        revision: int,
        settings: str,
        seed: int,
        versions: Mapping[str, str],
        summary: Mapping[str, Any],
        proposals: Sequence[Proposal],
        sources: Sequence[Source] = (),
    ) -> list[str]:
        """Log a batch with all that it was made from, and return the ids of its samples."""
        row = {
            "created_at": now(),
            "revision": int(revision),
            "seed": int(seed),
            "batch_size": len(proposals),
            "settings": settings,
            "versions": as_json(dict(versions)),
            "summary": as_json(dict(summary)),
        }
        with self.transaction():
            number = self.append("rounds", [row])
            self.append(
                "round_sources",
                [{"round": number, "name": one.name, "sha256": one.sha256} for one in sources],
            )
            return write_proposals(self, self.ledger(), self.material, number, proposals)

    def rounds(self) -> "pd.DataFrame":
        import pandas as pd

        rows = self.query("SELECT * FROM rounds ORDER BY round")
        return pd.DataFrame(
            [row | {name: json.loads(row[name]) for name in ("summary", "versions")} for row in rows],
            columns=[
                "round",
                "created_at",
                "revision",
                "seed",
                "summary",
                "batch_size",
                "settings",
                "versions",
            ],
        )

    def proposals(self) -> "pd.DataFrame":
        """Every proposal, with the predictions made for it, its `state` and whether it is still `open`."""
        with self.snapshot():
            rows = read_proposals(self, self.ledger(), self.material.schema)
        return proposals_table(rows, self.material.schema)

    def verdicts(self) -> dict[str, bool]:
        """By sample: whether its proposed test was passed, where the results settle that."""
        with self.snapshot():
            rows = read_proposals(self, self.ledger(), self.material.schema)
        return {row["sample"]: row["passed"] for row in rows if row["passed"] is not None}

    def predicted(self) -> dict[str, dict[str, Any]]:
        """By sample: what was predicted for it when it was proposed."""
        with self.snapshot():
            return {
                row["sample"]: json.loads(row["predictions"])
                for row in read_proposals(self, self.ledger(), self.material.schema)
            }

    def open_samples(self) -> list[str]:
        """The proposals that are not done, failed or cancelled."""
        with self.snapshot():
            return [
                row["sample"]
                for row in read_proposals(self, self.ledger(), self.material.schema)
                if row["open"]
            ]

    def decide(self, names: Sequence[str], decision: str, who: str, why: str = "") -> list[str]:
        """Have proposals `cancelled`, `closed` as done, or `reopened` after either, and return their ids."""
        with self.transaction():
            ledger = self.ledger()
            proposals = {row["sample"]: row for row in read_proposals(self, ledger, self.material.schema)}
            samples = list(dict.fromkeys(ledger.find(name)[0] for name in names))
            signed = {"who": clean_text(who, "name"), "why": clean_text(why, "reason")}
            revision = self._revise() if samples else None
            for sample in samples:
                if sample not in proposals:
                    raise GlassloopError(f"{sample} is not a proposal. To withdraw a result, void its entry.")
                write_decision(self, proposals[sample], decision, signed | {"revision": revision})
        return samples

    def decisions(self, sample: str) -> list[dict[str, Any]]:
        """Those on one proposal, in order: each `decision`, with its `recorded_at`, `who` and `why`."""
        with self.snapshot():
            current = self.ledger().current
            return [row for row in read_decisions(self) if current("sample", row["sample"]) == sample]

    def note_training(self, revision: int, summary: Mapping[str, Any]) -> None:
        self.append(
            "trainings", [{"trained_at": now(), "revision": int(revision), "summary": as_json(dict(summary))}]
        )

    def last_training(self) -> Training | None:
        rows = self.query("SELECT * FROM trainings ORDER BY id DESC LIMIT 1")
        return (
            Training(rows[0]["trained_at"], rows[0]["revision"], json.loads(rows[0]["summary"]))
            if rows
            else None
        )

    def add_suggestion(
        self,
        kind: str,
        sample: str,
        specimen: str | None,
        file_name: str,
        data: bytes,
        *,
        options: Mapping[str, Any],
        suggested: Mapping[str, Any],
        summary: Mapping[str, Any],
    ) -> Suggestion:
        """Keep an instrument file and its analysis, to wait for a person."""
        subject = {"kind": kind, "sample": sample, "specimen": specimen}
        with self.transaction():
            parts = {"options": options, "suggested": suggested, "summary": summary}
            return self.suggestion(write_suggestion(self, subject, file_name, data, **parts))

    def suggestions(self, sample: str | None = None, state: str | None = None) -> list[Suggestion]:
        """Instrument files, oldest first: all, or those of one sample, or those in one state."""
        return [
            one
            for one in read_suggestions(self, self.ledger())
            if sample in (None, one.sample) and state in (None, one.state)
        ]

    def suggestion(self, number: int) -> Suggestion:
        for suggestion in self.suggestions():
            if suggestion.id == number:
                return suggestion
        raise GlassloopError(f"There is no instrument file number {number}.")

    def raw_file(self, suggestion: Suggestion) -> bytes:
        return self.value("SELECT data FROM files WHERE sha256 = ?", suggestion.sha256)

    def reject_suggestion(self, number: int, who: str) -> None:
        """Set a waiting suggestion aside. Its file stays in the log."""
        with self.transaction():
            suggestion = self.suggestion(number)
            if suggestion.state == "accepted":
                raise GlassloopError(
                    f"{suggestion.file_name} was accepted as entry {suggestion.entry}. Void that."
                )
            if suggestion.state == "waiting":
                self.append(
                    "rejections",
                    [{"suggestion": number, "created_at": now(), "who": clean_text(who, "name")}],
                )

    def add_notice(self, subject: str, message: str) -> None:
        """Put something on the overview, such as a file that was set aside, unless it is already showing."""
        subject, message = (clean_text(text[:MAX_TEXT_LENGTH], "notice") for text in (subject, message))
        with self.transaction():
            if not any((notice.subject, notice.message) == (subject, message) for notice in self.notices()):
                self.append("notices", [{"created_at": now(), "subject": subject, "message": message}])

    def notices(self) -> list[Notice]:
        """The notices that nobody has dismissed, newest first."""
        rows = self.query(
            "SELECT * FROM notices WHERE id NOT IN (SELECT notice FROM dismissals) ORDER BY id DESC"
        )
        return [Notice(**row) for row in rows]

    def dismiss_notice(self, number: int) -> None:
        with self.transaction():
            if any(notice.id == number for notice in self.notices()):
                self.append("dismissals", [{"notice": number, "created_at": now()}])

    def claim(self, token: str, content: object) -> bool:
        """Whether a form is being sent for the first time. Call it in the transaction that records the form.

        The content counts too, so a form that was changed after going back to it is not taken for a repeat.
        """
        digest = hashlib.sha256(
            json.dumps([token, content], sort_keys=True, default=repr).encode()
        ).hexdigest()
        with self.transaction():
            if self.value("SELECT 1 FROM tokens WHERE token = ?", digest):
                return False
            self.append("tokens", [{"token": digest}])
        return True

    def _revise(self) -> int:
        return self.append("revisions", [{"recorded_at": now()}])
