"""Ids that a table brings, and that the log has for other samples. Two campaigns each have an R1-01."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

from db.entries import Entry
from db.ids import looks_given
from db.placing import Placer
from lab_interface.books.cells import Comparer, Held, Row, standing_cells
from lab_interface.books.compositions import recompose
from lab_interface.books.merging import Merge
from lab_interface.books.pairing import Pair
from lab_interface.books.report import Change
from lab_interface.tables.table import Table

# Asks about a row, and gives the answer if there is one: mend or new.
Ask = Callable[[Row, str], str | None]


class IncomingIds:
    """A sample that is another than the log's becomes its twin: R1-01 (2), and so on."""

    def __init__(
        self, table: Table, placer: Placer, comparer: Comparer, merges: Mapping[Pair, Merge]
    ) -> None:
        self._table, self._placer, self._comparer = table, placer, comparer
        self._moving = {pair.row for pair, merge in merges.items() if merge.changes.get("sample")}
        self._staying = {pair.held.entry.sample for pair in merges if pair.row not in self._moving}
        self._twins = {
            said.casefold(): pair.held.entry.sample
            for pair in merges
            if (said := pair.row.entry.sample) and pair.held.entry.sample.startswith(f"{said} (")
        }
        self._is_foreign = False
        # The twins that this table brings, by its own ids; and the formulas that it replaces.
        self.made: dict[str, str] = {}
        self.changes: list[Change] = []

    def settle(self, fresh: Sequence[Row], vacated: Collection[str], ask: Ask) -> set[Row]:
        """Returns the rows that wait for an answer. The ids of `vacated` samples are free for the taking."""
        ledger, parse = self._placer.ledger, self._placer.parse
        incoming: dict[str, list[Row]] = defaultdict(list)
        for row in [*sorted(self._moving, key=lambda row: row.number), *fresh]:
            sample = ledger.named("sample", self.renamed(row.entry).sample or "")
            if sample and row.entry.formula and sample not in self._staying:
                incoming[sample].append(row)
        firsts = {sample: rows[0] for sample, rows in incoming.items()}
        clashes = {s: row for s, row in firsts.items() if not ledger.is_of(s, parse(row.cells["formula"]))}
        self._is_foreign = self._is_another_campaigns(clashes)
        waiting = set()
        for sample, row in firsts.items():
            old, formula = ledger.formula(sample), row.cells["formula"]
            if sample in clashes and sample in vacated:
                recompose(self._placer, sample, formula)
            # No entry can move to a sample of another composition, as placing it will say.
            elif row not in self._moving and (
                sample in clashes or self._is_namesake(sample, incoming[sample])
            ):
                question = f"is {old}, not {formula}" if sample in clashes else "has other results in the log"
                answer = "new" if self._is_foreign else ask(row, f"Sample {sample} {question}.")
                if answer == "new":
                    self._make_twin(sample, formula)
                elif answer is None:
                    waiting.update(incoming[sample])
                elif sample in clashes:
                    recompose(self._placer, sample, formula)
                    self.changes.append(Change(row.number, None, sample, "formula", old, formula))
        return waiting

    def renamed(self, entry: Entry) -> Entry:
        twin = self._twins.get((entry.sample or "").casefold())
        if not twin:
            return entry
        ledger, specimen = self._placer.ledger, entry.specimen
        if specimen and specimen.startswith(f"{entry.sample}-"):
            specimen = twin + specimen.removeprefix(entry.sample or "")
        elif specimen and ledger.is_taken(specimen) and ledger.find(specimen)[0] != twin:
            specimen += twin[twin.rindex(" (") :]
        return replace(entry, sample=twin, specimen=specimen)

    def add_bare_samples(self) -> list[str]:
        """Bind the ids of an export's samples that have no entry, and return those that are new."""
        ledger, added = self._placer.ledger, []
        for sample, formula in self._table.bare.items():
            known = ledger.named("sample", sample)
            if known and self._is_foreign and not ledger.is_of(known, self._placer.parse(formula)):
                sample = self._make_twin(sample, formula)
            if not ledger.was_used(sample):
                added.append(self._placer.sample_for(sample, formula))
        return added

    def _is_another_campaigns(self, clashes: Mapping[str, Row]) -> bool:
        """Whether a log wrote rows whose ids are of other alloys here, and more than one formula is off."""
        ledger = self._comparer.ledger
        unlike = [
            all(
                self._comparer.compare(row, Held(entry, standing_cells(entry, ledger))).steps > 1
                for entry in ledger.by_sample[sample]
            )
            for sample, row in clashes.items()
            if self._table.is_export and looks_given(row.entry.specimen or "")
        ]
        return len(unlike) > 1 or any(unlike)

    def _is_namesake(self, sample: str, rows: Sequence[Row]) -> bool:
        """Whether an export may have another melt of one alloy under the same id: it shares no entry."""
        ledger = self._placer.ledger
        has_specimen = any(row.entry.specimen in ledger.specimens[sample] for row in rows)
        return self._table.is_export and bool(ledger.by_sample[sample]) and (self._is_foreign or has_specimen)

    def _make_twin(self, sample: str, formula: str) -> str:
        ledger, composition = self._placer.ledger, self._placer.parse(formula)

        def is_free(twin: str) -> bool:
            known = ledger.named("sample", twin)
            return (
                not ledger.by_sample[known] and ledger.is_of(known, composition)
                if known
                else not ledger.is_taken(twin)
            )

        twin = next(filter(is_free, (f"{sample[:90]} ({number})" for number in count(2))))
        self._twins[sample.casefold()] = self.made[sample] = twin
        return twin
