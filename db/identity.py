"""Which rows of a table the log already holds.

A row is known by its content, and each entry answers for one row only. So a lab book that has grown adds its
new rows, replicates are kept, and an export adds nothing to the log that it came from. An entry answers with
every version that it has had, so a corrected or voided row does not come back.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from db.entries import FIELDS, Entry, Logged
from db.ledger import Ledger
from db.results import sample_rows

# Who signs the correction that fills in an entry from a later state of its table.
IMPORTER = "import"

Key = tuple[Any, ...]
_APART = ("sample", "specimen", "formula", "process", "diameter_mm", "extras", "confirmed")
_CONTENT = [name for name in FIELDS if name not in _APART]


def known_rows(ledger: Ledger, rows: Mapping[int, Entry], compositions: Mapping[int, str]) -> dict[int, int]:
    """The entry number for each row that is in the log. `compositions` has the key of each row's formula."""
    keys = {index: _row_key(row, compositions.get(index)) for index, row in rows.items()}
    in_book = {entry.number: entry for entry in ledger.versions if entry.who in (None, IMPORTER)}
    corrected = [entry for entry in ledger.versions if entry is not in_book[entry.number]]
    merged = [
        Logged(number=row["entry"], **{name: row[name] for name in FIELDS if name in row})
        for entries in ledger.by_sample.values()
        if len(entries) > 1
        for row in sample_rows(entries)
    ]
    # A lab book has rows as they were last imported; an export has them as they stand.
    orders = [(list(in_book.values()), corrected, merged)]
    if corrected:
        orders.append((ledger.standing(), ledger.versions, merged))
    return max((_match(rows, keys, order) for order in orders), key=len)


def _match(
    rows: Mapping[int, Entry], keys: Mapping[int, Key], order: Sequence[Sequence[Logged]]
) -> dict[int, int]:
    matched: dict[int, int] = {}
    used: set[int] = set()
    for entries in order:
        waiting: dict[Key, deque[Logged]] = defaultdict(deque)
        for entry in entries:
            for key in _entry_keys(entry):
                waiting[key].append(entry)
        for index, row in rows.items():
            if index in matched or not (queue := waiting.get(keys[index])):
                continue
            while queue and queue[0].number in used:
                queue.popleft()
            for entry in queue:
                if entry.number not in used and _extras_agree(row, entry):
                    matched[index] = entry.number
                    used.add(entry.number)
                    break
    return matched


def _extras_agree(row: Entry, entry: Entry) -> bool:
    """A column that was added to the lab book, or dropped from it, does not make its old rows new."""
    return all(entry.extras.get(header, cell) == cell for header, cell in row.extras.items())


def _row_key(row: Entry, composition: str | None) -> Key:
    content = tuple(getattr(row, name) for name in _CONTENT)
    if row.specimen:
        return ("specimen", row.specimen.casefold(), content)
    owner = ("sample", row.sample.casefold()) if row.sample else ("composition", composition)
    return (*owner, row.process, row.diameter_mm, content)


def _entry_keys(entry: Logged) -> Iterator[Key]:
    """The rows that could have given this entry: the log supplies the ids that a row leaves out."""
    content = tuple(getattr(entry, name) for name in _CONTENT)
    if entry.specimen:
        yield ("specimen", entry.specimen.casefold(), content)
    if entry.source or not entry.specimen:
        yield ("sample", entry.sample.casefold(), entry.process, entry.diameter_mm, content)
    if entry.source_composition:
        yield ("composition", entry.source_composition, entry.process, entry.diameter_mm, content)
