"""Turning rows' changes into the next versions of their entries. What belongs with an entry moves with it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from db.entries import FIELDS, IMPORTER, Entry, Logged
from db.fields import DMAX_FIELDS
from db.ids import is_named_after
from db.ledger import Ledger, Renaming
from db.placing import Placer
from lab_interface.books.cells import IDS, SHAPE, Row
from lab_interface.books.merging import Merge, Merger
from lab_interface.books.pairing import Pair
from lab_interface.entries.plausibility import has_numbers
from lab_interface.tables.problems import Problems

# A formula is the sample's.
_OWN = [name for name in FIELDS if name != "formula"]


class Rewriter:
    """Use its three steps in turn: `lift`, `place` and, once new rows are placed too, `retire_ids`."""

    def __init__(self, placer: Placer, ledger: Ledger, merger: Merger, problems: Problems) -> None:
        self._placer, self._ledger, self._merger, self._problems = placer, ledger, merger, problems
        # Each by an entry's number: the fields to change, and the row that is the entry or is the cause.
        self._updates: dict[int, dict[str, Any]] = {}
        self._own: dict[int, Pair] = {}
        self._causes: dict[int, Pair] = {}
        # Where what was on a specimen, or on a sample, has gone.
        self._specimens: dict[str | None, tuple[str, str | None]] = {}
        self._samples: dict[str, str] = {}
        self._followers: set[int] = set()

    def lift(self, merges: Mapping[Pair, Merge], withdrawn: Collection[Logged]) -> set[str]:
        """Take out the entries that change or go. Returns the samples that all their entries are leaving."""
        self._own = {pair.held.entry.number: pair for pair in merges}
        for pair, merge in merges.items():
            entry = pair.held.entry
            if merge.changes or (entry.void and entry.who == IMPORTER and pair.held.book):
                self._route(pair, merge)
        for number, update in list(self._updates.items()):
            if not update.keys().isdisjoint((*IDS, "process")):
                self._take_along(self._ledger.latest[number], self._causes[number])
        gone = {entry.number for entry in withdrawn}
        for entry in withdrawn:
            self._withdraw(entry, gone)
            self._updates.pop(entry.number, None)
        self._placer.lift([*map(self._ledger.latest.__getitem__, self._updates), *withdrawn])
        leaving = self._followers | {number for number, update in self._updates.items() if "sample" in update}
        return {
            sample
            for sample in {self._ledger.latest[number].sample for number in leaving}
            if all(entry.number in leaving for entry in self._ledger.by_sample[sample])
        }

    def place(self) -> Iterator[tuple[Row, Logged, Logged]]:
        """Yield each entry that changes, if only by its sample's formula: the row, the old and the new."""
        olds = [self._ledger.latest[number] for number in self._updates]
        for old in sorted(olds, key=lambda e: (e.number in self._followers, not e.process, e.number)):
            row = self._causes[old.number].row
            with self._problems.at(row.number):
                new = self._placer.change(old, self._next(old))
                if new.sample != old.sample:
                    self._samples.setdefault(old.sample, new.sample)
                if old.process or "specimen" in self._updates[old.number]:
                    self._specimens.setdefault(old.specimen, (new.sample, new.specimen))
                if not old.void and all(getattr(new, name) == getattr(old, name) for name in _OWN):
                    del self._placer.plan.changed[old.number]
                if new != old:
                    yield row, old, new

    def retire_ids(self, proposals: Collection[str]) -> None:
        """An id that all its entries have left was a slip. A proposal's goes on answering for its new one."""
        placer, after = self._placer, self._placer.ledger
        for old, new in self._samples.items():
            is_renamed = new in placer.plan.samples or ("sample", new) in self._ledger.retired
            is_renamed &= after.is_of(new, self._ledger.recipes[old][-1].composition)
            if not after.by_sample[old] and (is_renamed or old not in proposals):
                placer.retire(Renaming("sample", old, new, answers=old in proposals))
        for specimen, (_, renamed) in self._specimens.items():
            if specimen and renamed and specimen not in after.specimens[after.owners[specimen]]:
                placer.retire(Renaming("specimen", specimen, renamed))

    def _route(self, pair: Pair, merge: Merge) -> None:
        """A cell goes to the entry that holds it, which may be another of the same specimen."""
        entry, row = pair.held.entry, pair.row.entry
        siblings = self._merger.siblings(entry)
        self._update(entry, pair)
        for name, cell in merge.changes.items():
            shared = name in self._merger.of_a_specimen and name in merge.ours and name not in entry.filled
            holder = next((one for one in siblings if shared and name in one.filled), entry)
            update = self._update(holder, pair)
            if name.startswith("+"):
                update["extras"] = {**update.get("extras", entry.extras), name[1:]: cell or ""}
            elif name == "dmax_mm":
                update |= {side: getattr(row, side) for side in DMAX_FIELDS}
            elif name != "formula":
                update[name] = bool(cell) if name == "confirmed" else cell
        if "sample" in merge.changes:
            target = merge.changes["sample"]
            keeps_its_own = "formula" not in merge.changes and not self._ledger.is_taken(target or "")
            self._updates[entry.number]["formula"] = entry.formula if keeps_its_own else row.formula
        elif entry.void:
            self._updates[entry.number] |= self._ids_on_return(entry, row)
        for name in IDS:
            self._reclaim(name, merge.changes.get(name), entry)

    def _ids_on_return(self, entry: Logged, row: Entry) -> dict[str, str | None]:
        """While an entry was void, its sample may have had its id or its formula changed, or its row may."""
        ledger = self._placer.ledger
        sample = ledger.current("sample", entry.sample)
        fits = sample and (not row.formula or ledger.is_of(sample, self._placer.parse(row.formula)))
        is_twin = fits and entry.sample.startswith(f"{row.sample} (")
        sample = row.sample if row.sample and not is_twin else sample if fits else None
        stays = fits and sample == entry.sample and ledger.is_taken(entry.sample)
        return {} if stays else {"sample": sample, "formula": row.formula}

    def _reclaim(self, kind: str, name: str | None, entry: Logged) -> None:
        """A book that goes back to an entry's old id takes it back."""
        ledger = self._ledger
        if name and ledger.named(kind, name) == getattr(entry, kind) is not None:
            self._placer.restore(
                kind, (ledger.sample_ids if kind == "sample" else ledger.specimen_ids)[name.casefold()]
            )

    def _update(self, entry: Logged, cause: Pair) -> dict[str, Any]:
        self._causes.setdefault(entry.number, self._own.get(entry.number, cause))
        return self._updates.setdefault(entry.number, {})

    def _take_along(self, moved: Logged, cause: Pair) -> None:
        """A specimen's other entries follow it. So do a sample's, if the book has renamed all of it."""
        entries = self._ledger.by_sample[moved.sample]
        leads = moved.specimen and (moved.process or "specimen" in self._updates[moved.number])
        targets = {self._updates.get(e.number, {}).get("sample") for e in entries if e.number in self._own}
        is_its_own = bool(entries) and (entries[0].number in self._own or "sample" not in cause.held.cells)
        renamed = is_its_own and len(targets) == 1 and None not in targets
        for entry in entries:
            if entry is not moved and (renamed or (leads and entry.specimen == moved.specimen)):
                self._update(entry, cause)
                self._followers.update({entry.number} - self._own.keys())

    def _withdraw(self, entry: Logged, withdrawn: Collection[int]) -> None:
        self._placer.plan.changed[entry.number] = replace(entry, void=True)
        for other in self._ledger.by_sample[entry.sample] if entry.process else ():
            if other.specimen == entry.specimen and other.number not in withdrawn:
                if other.number in self._own:
                    self._update(other, self._own[other.number])
                    self._specimens[entry.specimen] = entry.sample, None
                else:
                    self._problems.add(
                        None,
                        f"Entry {entry.number} cannot be withdrawn: it made {entry.specimen}, which entry "
                        f"{other.number} refers to. Void or move that first.",
                    )

    def _next(self, old: Logged) -> Entry:
        update, own = self._updates[old.number], self._own.get(old.number)
        values: dict[str, Any] = old.values() | {"formula": None} | update
        schema = self._placer.system.schema
        if has_numbers(update, schema) and "confirmed" not in update:
            values["confirmed"] = bool(own and own.row.entry.confirmed)
        follows = old.number in self._followers
        sample, specimen = self._specimens.get(old.specimen, (old.sample, old.specimen))
        if follows:
            values["sample"] = self._samples.get(old.sample, old.sample)
        if "specimen" in update or not old.specimen or (own and own.row.entry.specimen):
            return Entry.of(values, schema)
        if old.process:
            leaves = values["sample"] != old.sample and is_named_after(old.specimen, old.sample)
            is_alone = sum(e.specimen == old.specimen for e in self._ledger.by_sample[old.sample]) == 1
            values["specimen"] = None if leaves or (is_alone and not values["process"]) else old.specimen
        elif follows:
            values |= {"sample": sample, "specimen": specimen}
        else:
            has_own_shape = not update.keys().isdisjoint(SHAPE) and not (own and "process" in own.held.cells)
            is_with_it = self._placer.ledger.named("sample", values["sample"] or "") == sample
            values["specimen"] = specimen if is_with_it and not has_own_shape else None
        return Entry.of(values, schema)
