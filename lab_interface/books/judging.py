"""When a row that differs from an old one is a mend of it, when it is new, and when a person must say."""

import datetime
from collections.abc import Sequence

from db.books import Book
from db.fields import SHAPE
from lab_interface.books.pairing import Pair, Verdict
from lab_interface.tables.sheets import UNNAMED


def in_its_book(pair: Pair) -> Verdict | None:
    """For a later version of a book, from which the old row has gone."""
    like = pair.like
    if not like.anchored:  # all that names it has changed, so the rest must show that it is that row
        if like.comparable and like.steps <= 1 and (like.telling or pair.same_place is not False):
            return Verdict.SAME
        return Verdict.UNSURE if like.comparable and like.steps <= 1 and "date" in like.agreeing else None
    has_other_id = "id" in like.setup
    if like.comparable and (like.steps <= 1 or ("specimen" in like.agreeing and not has_other_id)):
        return Verdict.SAME
    # People also write the next experiment over the last.
    next_rod = "shape" in like.setup and "structure" in like.findings and "date" not in like.agreeing
    in_place = pair.same_place and like.setup.isdisjoint(("id", "date"))
    if like.comparable and not next_rod and (in_place or (like.telling and like.steps == 2)):
        return Verdict.SAME
    signs = [bool(pair.same_place), like.comparable and like.steps == 2]
    return Verdict.UNSURE if (all if has_other_id else any)(signs) else None


def is_version(pairs: Sequence[Pair], size: int, same_name: bool) -> bool:
    """Whether a table is a later version of a book of `size` rows: it must plainly have enough of them."""
    kept = sum(not pair.like.steps for pair in pairs)
    mended = [pair.like for pair in pairs if pair.like.steps == 1]
    firm = kept + sum(like.telling or "date" in like.agreeing for like in mended if like.findings)
    # One mend of a sample's id or formula may be in most of a short book's rows, or in all.
    renamed = [like for like in mended if like.setup & {"id", "formula"}]
    if firm or (same_name and sum(like.telling and like.anchored for like in renamed) > 1):
        firm += sum(like.telling or same_name for like in renamed)
    return firm * (4 if same_name else 2) >= size and (kept > 0 or firm + same_name > 1)


def elsewhere(pair: Pair, *, has_book: bool, mirrors: bool, name: str) -> Verdict | None:
    """For what came from another table, or from a form.

    `has_book`: the table is a version of some other book. `mirrors`: most of its rows and of that table's
    resemble each other. `name` is the table's.
    """
    like, held = pair.like, pair.held
    if not (like.anchored and like.comparable):
        return None
    has_gone = held.entry.void or (held.book is not None and held.place is None)
    if not like.steps:
        return Verdict.UNSURE if like.remarks and not (held.days or has_gone) else Verdict.SAME
    if not like.setup:
        return None if has_gone else Verdict.UNSURE
    if has_gone or not held.book:
        return Verdict.UNSURE if like.steps == 1 and not has_gone and _is_days_off(pair) else None
    same_name = has_name(held.book, name)
    if not like.setup.isdisjoint(("id", "date")):  # the table itself says that this is another experiment
        return Verdict.UNSURE if mirrors and like.steps == 1 and (like.telling or same_name) else None
    if has_book:
        return None
    # A program hands over one result after another, and cannot be asked.
    if (like.steps == 1 and not (name == UNNAMED and _goes_further(pair))) or (mirrors and same_name):
        return Verdict.UNSURE
    return Verdict.NEXT if mirrors else None


def has_name(book: Book, name: str) -> bool:
    return book.name == name != UNNAMED


def _is_days_off(pair: Pair) -> bool:
    """A form and a book may give one rod the day of its cast, of its scan, or of its being written up."""
    if "date" not in pair.like.setup or not pair.held.days:
        return False
    ours, theirs = (datetime.date.fromisoformat(one["date"]) for one in (pair.held.view, pair.row.cells))
    return abs(ours - theirs) <= datetime.timedelta(weeks=1)


def _goes_further(pair: Pair) -> bool:
    """Whether a row says all that the old one does and more, so that keeping both can mislead nobody."""
    new, old = pair.row.cells, pair.held.cells
    if "structure" not in pair.like.agreeing or "shape" not in pair.like.setup:
        return False
    wider = any(new.get(size, 0) > old.get(size, 0) for size in SHAPE if size != "process")
    return wider == (new["structure"] == "amorphous")
