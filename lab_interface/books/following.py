"""Bringing the log into line with a table: all of it, or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from db.books import Cells, read_books, write_import
from db.entries import IMPORTER, Entry, Logged
from db.fields import clean_text
from db.ids import looks_given
from db.ledger import Ledger
from db.library import sourced_samples
from db.log import Log
from glasschem.schema.schema import Schema
from lab_interface.books import holdings
from lab_interface.books.cells import Comparer, Row, as_declared, cells_of, rows_of
from lab_interface.books.compositions import mend_formulas
from lab_interface.books.incoming import IncomingIds
from lab_interface.books.judging import in_its_book
from lab_interface.books.merging import Merge, Merger
from lab_interface.books.pairing import Pair, Verdict, pair_up
from lab_interface.books.recognising import Recognition
from lab_interface.books.report import Change
from lab_interface.books.rewriting import Rewriter
from lab_interface.entries.entry_text import headline
from lab_interface.entries.plausibility import Doubt, doubts_in_log, doubts_of_formula, names_in, spoilt_doubt
from lab_interface.tables.options import TableOptions
from lab_interface.tables.table import Table

_CONFIRM = " If that is right, give --confirm."
_CHOOSE = " Give --changed mend if the row is to replace it, or --changed new if both are to stand."


class Following:
    """Works out the import when it is made, adding what stands in its way to the table's problems."""

    def __init__(self, log: Log, table: Table, options: TableOptions) -> None:
        self._log, self._table, self._options = log, table, options
        self._ledger, self._placer = log.ledger(), log.placer()
        self._schema = log.material.schema
        self._name = clean_text(table.name, "file name") or "table"
        self._is_whole = not table.problems.count
        self._proposals = set(log.predicted())
        self._comparer = Comparer(self._ledger, log.material)
        entries = _restore_zeros(list(table.entries.values()), self._ledger)
        self._rows = rows_of(table, entries)
        self._placer.reserve(entries)
        books = [as_declared(book, self._schema) for book in read_books(log)]
        self._undone = holdings.undone(self._ledger, books)
        self._found = Recognition(table, self._rows, books, self._comparer, self._placer)
        self._merger = Merger(
            table, self._comparer, {p.held.entry.number for p in self._found.pairs.values()}
        )
        self._merges = self._merge()
        claimed = {pair.held.entry.number for pair in self._merges}
        members = map(self._ledger.latest.__getitem__, dict.fromkeys(self._found.members))
        self.gone = [entry for entry in members if entry.number not in claimed and not entry.void]
        self.twins: dict[str, str] = {}
        self.new: dict[int, Logged] = {}
        self.changes: list[Change] = []
        self.bare: list[str] = []
        self._place()

    @property
    def newly_gone(self) -> list[Logged]:
        before = {number for book in self._found.books for number in book.rows.keys() - set(book.order)}
        return [entry for entry in self.gone if entry.number not in before]

    def write(self) -> int | None:
        """Returns the import's number, if it changed any result."""
        plan, table, books = self._placer.plan, self._table, self._found.books
        name, before = self._name, self._log.revision()
        written = {entry.number: entry for entry in self._log.carry_out(plan, IMPORTER, f"As in {name}")}
        self.new = {row: written[entry.number] for row, entry in self.new.items()}
        paired = {
            pair.row: (pair.held.entry.number, merge.remembered) for pair, merge in self._merges.items()
        }
        rows: dict[int, Cells] = dict(
            paired.get(row) or (self.new[row.number].number, row.cells) for row in self._rows
        )
        revision = self._log.revision() if self._log.revision() > before else None
        unchanged = len(books) == 1 and list(rows.items()) == [(n, books[0].rows[n]) for n in books[0].order]
        if revision is None and (unchanged or table.is_export or not rows):
            return None
        restored = [one.old for one in plan.renamings if one.kind == "sample" and one.new == one.old]
        number = write_import(
            self._log,
            name,
            revision=revision,
            is_export=table.is_export,
            follows=books,
            columns=table.fields,
            rows=rows,
            samples=[*plan.samples, *restored],
        )
        return number if revision else None

    def _merge(self) -> dict[Pair, Merge]:
        """The rows that are entries already. One that waits for an answer changes nothing."""
        merges = {}
        for row in self._rows:
            if not (pair := self._found.pairs.get(row)):
                continue
            merge = self._merger.merge(pair, row in self._found.followed)
            is_twice = (
                pair.held.entry.number in self._found.on_other_sheets and row not in self._found.followed
            )
            doubtful = is_twice or merge.conflicts or (pair.verdict is Verdict.UNSURE and merge.changes)
            if pair.verdict is Verdict.NEXT:
                answer: str | None = self._options.changed or "new"
            elif doubtful:
                answer = self._options.changed or self._ask(row, _question(pair, merge, self._schema))
            else:
                answer = "mend"
            if answer != "new":
                merges[pair] = merge if answer else Merge(waits=True)
        return merges

    def _ask(self, row: Row, question: str) -> str | None:
        # With rows that could not be read, the table is not yet what it would be compared as.
        if not self._options.changed and self._is_whole:
            self._table.problems.add(row.number, question + _CHOOSE, "changed")
        return self._options.changed

    def _place(self) -> None:
        placer, problems = self._placer, self._table.problems
        paired = {pair.row for pair in self._merges}
        fresh = [row for row in self._rows if row not in paired]
        mend_formulas(placer, self._merges, self._proposals, problems)
        rewriter = Rewriter(placer, self._ledger, self._merger, problems)
        vacated = rewriter.lift(self._merges, self.gone if self._options.withdraw else ())
        incoming = IncomingIds(self._table, placer, self._comparer, self._merges)
        waiting = incoming.settle(fresh, vacated - self._proposals, self._ask)
        changed = list(rewriter.place())
        former = {
            pair.row: pair.held.entry for pair in pair_up(fresh, self._undone, self._comparer, in_its_book)
        }
        held = {pair.row.number: pair.held.entry for pair, merge in self._merges.items() if not merge.waits}
        placed = {number: placer.plan.changed.get(entry.number, entry) for number, entry in held.items()}
        added = {}
        for row in (row for row in fresh if row not in waiting):
            entry = incoming.renamed(row.entry)
            if first := placed.get(self._table.same_piece.get(row.number, 0)):
                entry = replace(entry, sample=first.sample, specimen=first.specimen)
            with problems.at(row.number):
                placed[row.number] = added[row] = placer.add(entry, self._name, former.get(row))
        self.bare, self.twins = incoming.add_bare_samples(), incoming.made
        rewriter.retire_ids(self._proposals)
        self._query(added, changed)
        self.changes = [change for each in changed for change in _changes(*each, self._schema)]
        self.changes = sorted([*self.changes, *incoming.changes], key=lambda change: change.row)

    def _query(self, added: Mapping[Row, Logged], changed: Sequence[tuple[Row, Logged, Logged]]) -> None:
        log, after = self._log, self._placer.ledger
        spoilt, sourced = self._placer.spoilt(), sourced_samples(log, log.material) if added else {}
        for (row, entry), found in zip(
            added.items(), doubts_in_log([*added.values()], log, after), strict=True
        ):
            # A row that names its specimen leaves no doubt about what it came from.
            found += [spoilt_doubt(entry)] * (entry.number in spoilt and not row.entry.specimen)
            # Two campaigns may each have proposed an R1-01, and the same alloy for it.
            sample = row.entry.sample or ""
            source = (
                sourced.get((sample.casefold(), self._placer.parse(entry.formula).key)) if sourced else None
            )
            if source and (self._table.is_export or not looks_given(sample)):
                text = f"The source {source} has {sample}, so it would count twice. Remove that source first."
                found.append(Doubt(text, ("sample",)))
            self.new[row.number] = self._queried(row, entry, found, (), row.entry.confirmed)
        news = doubts_in_log([new for _, _, new in changed], log, after)
        olds = doubts_in_log([old for _, old, _ in changed], log, self._ledger)
        for (row, old, new), found, before in zip(changed, news, olds, strict=True):
            self._queried(row, new, found, before, old.confirmed)

    def _queried(
        self, row: Row, entry: Logged, found: list[Doubt], before: Sequence[Doubt], was_confirmed: bool
    ) -> Logged:
        """Ask about what is newly implausible. What is let in with doubts is stood by."""
        plan, recipes = self._placer.plan, self._placer.ledger.recipes[entry.sample]
        if recipes is not self._ledger.recipes.get(entry.sample) and row.number in self._table.written:
            found += doubts_of_formula(self._log.material, self._table.written[row.number])
        fresh = [doubt for doubt in found if doubt not in before]
        if not (row.entry.confirmed or all(doubt.is_answered(self._options.confirm) for doubt in fresh)):
            message = " ".join(doubt.text for doubt in fresh) + _CONFIRM
            self._table.problems.add(row.number, message, "confirm", keys=[doubt.key for doubt in fresh])
        if (names := names_in(found if was_confirmed else fresh)) and not row.entry.confirmed:
            entry = entry if entry.is_wholly_confirmed else replace(entry, **entry.confirming(names))
        for planned in (plan.new, plan.changed):
            if entry.number in planned:
                planned[entry.number] = entry
        return entry


def _question(pair: Pair, merge: Merge, schema: Schema) -> str:
    entry = pair.held.entry
    changes = Change.between(
        pair.row.number, entry, merge.ours, merge.changes, merge.conflicts or merge.changes, schema
    )
    said = "; ".join(map(str, changes))
    if not changes:
        return f"It could be a new result, or the one that another sheet has too: {headline(entry, schema)}."
    if merge.conflicts and pair.held.book:
        done, keep = ("voided", "delete the row") if entry.void else ("changed", "make the row agree")
        since = f"this has been {done} in the log too: {headline(entry, schema)}"
        return f"It would change {said}, but {since}. To keep that, {keep}."
    return f"It could be a new result, or could change {said} in {headline(entry, schema)}."


def _changes(row: Row, old: Logged, new: Logged, schema: Schema) -> list[Change]:
    before, after = ({} if old.void else cells_of(old)), cells_of(new)
    names = [name for name in after | before if before.get(name) != after.get(name)]
    # The log names specimens by itself.
    return Change.between(
        row.number, new, before, after, [n for n in names if n != "specimen" or n in row.cells], schema
    )


def _restore_zeros(rows: Sequence[Entry], ledger: Ledger) -> list[Entry]:
    """A spreadsheet that opens a CSV file turns the id 007 into 7."""
    padded = {sample.lstrip("0"): sample for sample in ledger.samples() if sample.isdecimal()}
    named = {row.sample for row in rows}
    renamed = {bare: full for bare, full in padded.items() if full not in named and not ledger.is_taken(bare)}
    return [replace(row, sample=renamed[row.sample]) if row.sample in renamed else row for row in rows]
