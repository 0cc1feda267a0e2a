"""The one way into the log, for commands, forms and tables.

What is impossible is refused. What is implausible is queried, and recorded only once it is confirmed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from db.entries import Entry, Logged
from db.fields import QUANTITIES
from db.log import Log
from db.placing import Plan
from glasschem.errors import GlassloopError
from lab_interface.plausibility import celsius_doubts, doubts


class NeedsConfirmation(GlassloopError):
    """Nothing was recorded. Show the `doubts`; if the person stands by it, send it again, confirmed."""

    def __init__(self, doubts: Sequence[str]) -> None:
        super().__init__(" ".join(doubts))
        self.doubts = list(doubts)


@dataclass(frozen=True)
class TableOutcome:
    """What became, or would become, of a table's rows. Each mapping is keyed by a row's position."""

    new: dict[int, Logged]
    # The number of the entry that already held the row.
    known: dict[int, int]
    errors: dict[int, str]
    # New rows that are implausible and not confirmed.
    doubts: dict[int, list[str]]
    written: bool


def record(log: Log, entry: Entry, suggestion: int | None = None) -> Logged:
    """Record one entry, whose `sample` may be a specimen's id."""
    with log.transaction():
        _check_subject(log, entry)
        plan = log.plan([entry])
        if plan.errors:
            raise GlassloopError(plan.errors[0])
        placed, found = plan.new[0], _doubts(plan, 0)
        if not found and suggestion is None:  # a file has a unit of its own
            found = celsius_doubts(placed, log.predicted(placed.sample))
        unbounded = placed.structure and not (placed.specimen or placed.dmax_mm)
        if unbounded and "dmax_mm" in log.material.properties:
            found.append(
                f"{placed.sample} has no rod or ribbon yet, so this structure cannot bound Dmax. "
                "If it is of one, record the cast or the spin first."
            )
        if found and not entry.confirmed:
            raise NeedsConfirmation(found)
        plan.new[0] = replace(placed, confirmed=entry.confirmed, suggestion=suggestion)
        return log.carry_out(plan)[0]


def record_table(
    log: Log, entries: Sequence[Entry], source: str, confirmed: bool = False, dry_run: bool = False
) -> TableOutcome:
    """Add the rows that the log lacks: all of them or, if any has an error or an unconfirmed doubt, none."""
    with log.snapshot() if dry_run else log.transaction():
        plan = log.plan(entries, source)
        queried = {}
        for index, placed in plan.new.items():
            # A row that names its specimen, as an export's rows do, leaves no doubt about what it came from.
            found = doubts(placed) if entries[index].specimen else _doubts(plan, index)
            if found and not (confirmed or placed.confirmed):
                queried[index] = found
            if found:
                plan.new[index] = replace(placed, confirmed=True)
        written = not (dry_run or plan.errors or queried)
        new = dict(zip(plan.new, log.carry_out(plan), strict=True)) if written else plan.new
    return TableOutcome(new, plan.known, dict(sorted(plan.errors.items())), queried, written)


def correct(
    log: Log, number: int, changes: Mapping[str, Any], who: str, why: str, confirmed: bool = False
) -> Logged:
    """Change an entry's fields, clear them with None, or just stand by it. Only new doubts are raised."""
    with log.transaction():
        old = log.entry(number)
        found = doubts(Entry(**(old.values() | dict(changes))))
        if not confirmed and (fresh := [doubt for doubt in found if doubt not in doubts(old)]):
            raise NeedsConfirmation(fresh)
        still = old.confirmed and QUANTITIES.keys().isdisjoint(changes)
        return log.correct(number, {**changes, "confirmed": confirmed or still or bool(found)}, who, why)


def _doubts(plan: Plan, index: int) -> list[str]:
    entry = plan.new[index]
    found = doubts(entry)
    if index in plan.spoilt:
        found.append(
            f"The melt or the making of {entry.specimen or entry.sample} is recorded as having gone wrong, "
            "so this will not count as evidence. If it comes from a new attempt, record that first."
        )
    return found


def _check_subject(log: Log, entry: Entry) -> None:
    """A table may speak of a specimen in many rows, but a person who records its making means a new one."""
    if entry.process == "cast" and not (entry.diameter_mm or entry.went_wrong or entry.dmax_mm):
        raise GlassloopError("A cast needs its diameter.")
    ledger = log.ledger()
    for name in filter(None, (entry.specimen, entry.sample)):
        if not ledger.is_taken(name):
            if not entry.formula and not (entry.process and name == entry.specimen):
                ledger.find(name, hint=" For a new sample, give its formula with --formula.")
            continue
        sample, specimen = ledger.find(name)
        if specimen is None or (name == entry.sample and name.casefold() == sample.casefold()):
            continue
        made = ledger.specimens[sample].get(specimen)
        if entry.is_melt or (entry.process and made and made.process):
            raise GlassloopError(
                f"{specimen} is a specimen that has been made already. Its sample is {sample}."
            )
        if not entry.process and not made:
            raise GlassloopError(f"Specimen {specimen} has been voided.")
