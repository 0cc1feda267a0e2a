"""What the log holds that a row could be: the rows of books, and entries as the log lists them."""

import datetime
from collections.abc import Iterator, Sequence

from db.books import Book
from db.entries import FIELDS, IMPORTER, Logged
from db.ledger import Ledger
from db.results import COLUMNS
from lab_interface.books.cells import Held, cells_of, standing_cells


def book_rows(book: Book, ledger: Ledger) -> list[Held]:
    """From the top, and then those that have gone."""
    places = {number: place for place, number in enumerate(book.order)}
    numbers = [*book.order, *(number for number in book.rows if number not in places)]
    return [Held(ledger.latest[number], book.rows[number], book, places.get(number)) for number in numbers]


def exported(ledger: Ledger) -> list[Held]:
    """Each entry as it stands, and then as an older export has it. What an import took back is left out."""
    older = [
        entry for entry in ledger.versions if entry is not ledger.latest[entry.number] and not entry.void
    ]
    return [
        Held(now, standing_cells(entry, ledger))
        for entry in [*ledger.standing(), *older]
        if not ((now := ledger.latest[entry.number]).void and now.who == IMPORTER)
    ]


def undone(ledger: Ledger, books: Sequence[Book]) -> list[Held]:
    """The entries that went with an import that was undone: the latest for each specimen."""
    kept = {number for book in books for number in book.rows}
    entries = (e for e in ledger.latest.values() if e.void and e.who == IMPORTER and e.number not in kept)
    last = {(entry.process and entry.specimen) or entry.number: entry for entry in entries}
    ordered = sorted(last.values(), key=lambda entry: entry.number)
    return [Held(entry, cells_of(entry), place=place) for place, entry in enumerate(ordered)]


def by_specimen(ledger: Ledger, sample: str, apart: bool) -> Iterator[Held]:
    """A sample's entries, with those of one specimen as one. With `apart`, each also stands by itself."""
    entries = ledger.by_sample[sample]
    rows = {row["entry"]: row for row in ledger.results.get(sample, ())}
    for entry in entries:
        together = [one for one in entries if one.specimen == entry.specimen] if entry.specimen else [entry]
        days = _days(together) if entry.source is None else None
        if len(together) > 1 and entry.number in rows:
            merged = {name: cell for name, cell in rows[entry.number].items() if name in FIELDS}
            rest = {
                name: cell for name, cell in rows[entry.number].items() if name not in (*COLUMNS, *FIELDS)
            }
            yield Held(entry, cells_of(Logged(number=entry.number, **merged)) | rest, days=days)
        if len(together) == 1 or apart:
            yield Held(entry, standing_cells(entry, ledger), days=days)


def _days(entries: Sequence[Logged]) -> tuple[str, str]:
    """A form gives the day that it was filled in on, unless that is changed. The work may be older."""
    dated = sorted((entry.date, entry.recorded_at[:10]) for entry in entries if entry.date)
    if not dated:
        return "", ""
    day, recorded = map(datetime.date.fromisoformat, dated[0])
    # `recorded` is in UTC.
    return "" if abs((recorded - day).days) <= 1 else dated[0][0], dated[-1][0]
