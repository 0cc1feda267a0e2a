"""The one way into the log for commands and forms.

What is impossible is refused. What is implausible is queried, and recorded only once it is confirmed.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from db.corrections import corrected, needs_size
from db.edx import edx_history
from db.entries import Entry, Logged
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED
from lab_interface.entries.edx import gap_doubts, replacing_by_edx
from lab_interface.entries.plausibility import (
    Answer,
    Doubt,
    doubts_in_log,
    doubts_of_formula,
    has_numbers,
    names_in,
    query,
    spoilt_doubt,
)


def record(
    log: Log, entry: Entry, answer: Answer = False, suggestion: int | None = None, replaces: bool = False
) -> Logged:
    """Record one entry, whose `sample` may be a specimen's id. An EDX that `replaces` is held to more.

    An entry that is confirmed beforehand is stood by as a whole; otherwise, only what was queried is.
    """
    answer = entry.confirmed or answer
    with log.transaction():
        _check_subject(log, entry)
        placer = log.placer()
        placer.reserve([entry])
        placed = _as_proposed(log, placer.add(entry))
        (found,) = doubts_in_log([placed], log, placer.ledger)
        found += [spoilt_doubt(placed)] * bool(placer.spoilt())
        found += gap_doubts(placed, log.material.parse(placed.formula), log.material) if replaces else []
        if entry.formula and placed.sample not in log.ledger().samples():
            found += doubts_of_formula(log.material, entry.formula)
        unbounded = placed.structure and not (placed.specimen or placed.dmax_mm)
        if unbounded and "dmax_mm" in log.material.properties:
            text = (
                f"{placed.sample} has no rod or ribbon yet, so this structure cannot bound Dmax. "
                "If it is of one, record the cast or the spin first."
            )
            found.append(Doubt(text, ("specimen",)))
        query(found, answer)
        stood_by = placed.confirming(None if answer is True else names_in(found))
        placer.plan.new[placed.number] = replace(placed, suggestion=suggestion, **stood_by)
        return log.carry_out(placer.plan)[0]


def record_edx(
    log: Log, entry: Entry, replaced_by: str | None = None, answer: Answer = False
) -> tuple[Logged, str]:
    """Record an EDX result and say how it compares. Given a name, it replaces the weighed composition."""
    with log.transaction():
        logged = record(log, entry, answer, replaces=bool(replaced_by))
        return logged, replacing_by_edx(log, logged, replaced_by)


def add_sample(log: Log, name: str, formula: str, answer: Answer = False) -> str:
    """Bind an id to a composition ahead of any result, or check that it is bound to it already."""
    with log.transaction():
        placer = log.placer()
        sample = placer.sample_for(name, formula)
        query([] if log.ledger().is_taken(name) else doubts_of_formula(log.material, formula), answer)
        log.carry_out(placer.plan)
    return sample


def correct(
    log: Log, number: int, changes: Mapping[str, Any], who: str, why: str, answer: Answer = False
) -> Logged:
    """Change an entry's fields, clear them with None, or just stand by it. Only new doubts are raised."""
    with log.transaction():
        old, ledger, system = log.entry(number), log.ledger(), log.material
        changes = {**changes, **(old.confirming() if answer is True else {})}
        new = corrected(ledger, system, old, changes)
        found, before = doubts_in_log([new, old], log, ledger)
        weighed, setting = edx_history(ledger, new.sample)
        if new.edx != old.edx and number in setting:
            found += gap_doubts(new, weighed.composition, system)
        fresh = [doubt for doubt in found if doubt not in before]
        query(fresh, answer)
        if answer is not True and (fresh or has_numbers(changes, system.schema)):
            changes |= new.confirming(names_in(found if old.confirmed else fresh))
        return log.correct(number, changes, who, why)


def correct_composition(log: Log, name: str, formula: str, who: str, why: str, answer: Answer = False) -> str:
    """Replace a sample's composition, and return its id."""
    log.material.parse(formula)
    query(doubts_of_formula(log.material, formula), answer)
    return log.replace_composition(name, formula, who, why)


def _as_proposed(log: Log, entry: Logged) -> Logged:
    """With the proposal's value of each declared condition that was not given, for the receipt to show."""
    names = [name for name in log.material.schema.asked_for(entry.kind) if name not in SHARED]
    proposed = log.predicted().get(entry.sample, {}) if names else {}
    assumed = {name: proposed.get(name) for name in names if name in log.material.schema.conditions}
    return replace(
        entry, conditions={k: v for k, v in assumed.items() if v is not None} | dict(entry.conditions)
    )


def _check_subject(log: Log, entry: Entry) -> None:
    """A table may speak of a specimen in many rows, but a person who records its making means a new one."""
    if log.material.schema.size_of(entry.process) and not (
        entry.size_mm or entry.went_wrong or entry.dmax_mm
    ):
        raise needs_size(entry)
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
