"""Which books a table is a later version of, and which entry each of its rows is."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from db.books import Book
from db.placing import Placer
from lab_interface.books import holdings
from lab_interface.books.cells import Comparer, Held, Row, rows_of
from lab_interface.books.judging import elsewhere, has_name, in_its_book, is_version
from lab_interface.books.pairing import Pair, Verdict, pair_up
from lab_interface.tables.table import Table


class Recognition:
    """`pairs` are by row. Those that are `followed` come from the `books` that the table is a version of."""

    def __init__(
        self, table: Table, rows: Sequence[Row], books: Sequence[Book], comparer: Comparer, placer: Placer
    ) -> None:
        self._table, self._rows, self._comparer, self._placer = table, rows, comparer, placer
        self._ledger = comparer.ledger
        self.pairs: dict[Row, Pair] = {}
        self.books: list[Book] = []
        self.followed: set[Row] = set()
        # The entries that the table has had, whether or not it has them now.
        self.members: list[int] = []
        # The entries whose rows stand on another sheet of the workbook.
        self.on_other_sheets: set[int] = set()
        self._other_sheets = [rows_of(one, one.entries.values()) for one in table.other_sheets]
        self._used: set[int] = set()
        self._mirrored: set[int] = set()
        self._labelled: dict[str, list[Row]] = defaultdict(list)
        for row in rows if self._ledger.latest else ():
            for label in comparer.labels(row):
                self._labelled[label].append(row)
        # An export has the log's corrections in it, so it must not pass for a mended version of a lab's book.
        books = [book for book in books if book.is_export or not table.is_export]
        held = {book.number: holdings.book_rows(book, self._ledger) for book in books}
        related = {book.number: self._related(held[book.number]) for book in books}
        for book in sorted(books, key=lambda one: (one.is_export, -len(related[one.number]), -one.number)):
            helds = held[book.number][: len(book.order)]
            if related[book.number] and not self._is_another_sheet(helds):
                self._try_book(book, helds)
        if table.is_export:
            self._try_log()
        self._try_the_rest([one for helds in related.values() for one in helds])

    def _is_another_sheet(self, helds: list[Held]) -> bool:
        """Whether another sheet has more of a book's rows. Each sheet is a book of its own."""

        def kept(rows: Sequence[Row]) -> list[int]:
            pairs = pair_up(
                rows, helds, self._comparer, lambda pair: None if pair.like.steps else in_its_book(pair)
            )
            return [pair.held.entry.number for pair in pairs]

        theirs = max(map(kept, self._other_sheets), key=len, default=[])
        is_theirs = bool(theirs) and len(theirs) > len(kept(self._rows))
        self.on_other_sheets.update(theirs if is_theirs else ())
        return is_theirs

    def _try_book(self, book: Book, helds: list[Held]) -> None:
        rows = self._free_rows() if 10 * len(helds) > len(self._rows) else self._rows_like(helds)
        free = [held for held in helds if held.entry.number not in self._used]
        pairs = pair_up(rows, free, self._comparer, self._in_its_book)
        if is_version(pairs, len(helds), has_name(book, self._table.name)):
            self.books.append(book)
            self._follow(pairs, book.rows)
        elif 2 * len(pairs) >= max(len(helds), len(self._rows)):
            self._mirrored.add(book.number)

    def _try_log(self) -> None:
        """An export is a version of the log as it once was: of its entries up to the last that it has."""
        ledger, merged = self._ledger, self._table.kind == "results"
        helds = [*self._by_specimen(ledger.by_sample if merged else ()), *holdings.exported(ledger)]
        free = [held for held in helds if held.entry.number not in self._used]
        pairs = pair_up(self._free_rows(), free, self._comparer, self._in_its_book)
        if merged:
            listed = sorted(row["entry"] for rows in ledger.results.values() for row in rows)
        else:
            listed = [entry.number for entry in ledger.standing()]
        found = [p.held.entry.number for p in pairs if not p.like.steps or "specimen" in p.like.agreeing]
        last = max([*found, *listed[-1:] * (len(listed) == len(self._rows))], default=0)
        members = [number for number in listed if number <= last and number not in self._used]
        pairs = [pair for pair in pairs if pair.held.entry.number <= last]
        if is_version(pairs, len(members), same_name=False):
            self._follow(pairs, members)

    def _try_the_rest(self, of_books: list[Held]) -> None:
        rows, ledger = self._free_rows(), self._ledger
        if not rows:
            return
        # What stands just as a book's row gave it is there as that row.
        as_imported = {held.entry.number for held in of_books if held.entry.version == 1}
        covered = self._used | as_imported
        samples = {entry.sample for entry in ledger.standing() if entry.number not in covered}
        own = holdings.exported(ledger) if self._table.is_export else self._by_specimen(samples)
        gone = set(self.members)
        helds = [*of_books, *(held for held in own if held.entry.number not in gone)]
        helds = self._related([held for held in helds if held.entry.number not in self._used])

        def judge(pair: Pair) -> Verdict | None:
            mirrors = pair.held.book is not None and pair.held.book.number in self._mirrored
            verdict = elsewhere(pair, has_book=bool(self.followed), mirrors=mirrors, name=self._table.name)
            return None if self._is_for_a_proposal(pair) else verdict

        self._take(pairs := pair_up(rows, helds, self._comparer, judge))
        # A row that had gone from one of its books is back.
        self.followed.update(pair.row for pair in pairs if any(pair.held.book is book for book in self.books))

    def _in_its_book(self, pair: Pair) -> Verdict | None:
        return None if self._is_for_a_proposal(pair) else in_its_book(pair)

    def _is_for_a_proposal(self, pair: Pair) -> bool:
        """Whether a row with no id is the next test of an alloy that has been proposed again."""
        cells, like = pair.row.cells, pair.like
        if "shape" not in like.setup or "formula" not in like.agreeing or "sample" in cells or like.telling:
            return False
        return self._placer.proposed(cells["formula"]) not in (None, pair.held.entry.sample)

    def _by_specimen(self, samples: Iterable[str]) -> list[Held]:
        apart = "specimen" in self._table.fields and not self._table.is_export
        return [
            held for sample in sorted(samples) for held in holdings.by_specimen(self._ledger, sample, apart)
        ]

    def _follow(self, pairs: Sequence[Pair], members: Iterable[int]) -> None:
        self._take(pairs)
        self.followed.update(pair.row for pair in pairs)
        self.members += members

    def _take(self, pairs: Sequence[Pair]) -> None:
        self.pairs |= {pair.row: pair for pair in pairs}
        self._used.update(pair.held.entry.number for pair in pairs)

    def _free_rows(self) -> list[Row]:
        return [row for row in self._rows if row not in self.pairs]

    def _related(self, helds: Sequence[Held]) -> list[Held]:
        """Those with a sample or an alloy that the table has too."""
        return [held for held in helds if not self._labelled.keys().isdisjoint(self._comparer.labels(held))]

    def _rows_like(self, helds: Sequence[Held]) -> list[Row]:
        labels = {label for held in helds for label in self._comparer.labels(held)}
        rows = {row for label in labels for row in self._labelled.get(label, ()) if row not in self.pairs}
        return sorted(rows, key=lambda row: row.number)
