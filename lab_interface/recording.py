"""The one way into the log for commands and forms.

What is impossible is refused. What is implausible is queried, and recorded only once it is confirmed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from db.corrections import corrected, needs_size
from db.entries import Entry, Logged
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED
from glasschem.slips import formula_doubts
from lab_interface.celsius import celsius_doubts
from lab_interface.plausibility import doubts, has_numbers, spoilt_doubt


class NeedsConfirmation(GlassloopError):
    """Nothing was recorded. Show the `doubts`; if the person stands by it, send it again, confirmed."""

    def __init__(self, doubts: Sequence[str]) -> None:
        super().__init__(" ".join(doubts))
        self.doubts = list(doubts)


def record(log: Log, entry: Entry, suggestion: int | None = None) -> Logged:
    """Record one entry, whose `sample` may be a specimen's id."""
    with log.transaction():
        _check_subject(log, entry)
        placer = log.placer()
        placer.reserve([entry])
        placed = _as_proposed(log, placer.add(entry))
        found = _value_doubts(log, placed) + [spoilt_doubt(placed)] * bool(placer.spoilt())
        if entry.formula and placed.sample not in log.ledger().samples():
            found += formula_doubts(log.material, entry.formula)
        unbounded = placed.structure and not (placed.specimen or placed.dmax_mm)
        if unbounded and "dmax_mm" in log.material.properties:
            found.append(
                f"{placed.sample} has no rod or ribbon yet, so this structure cannot bound Dmax. "
                "If it is of one, record the cast or the spin first."
            )
        _query(found, entry.confirmed)
        placer.plan.new[placed.number] = replace(placed, suggestion=suggestion)
        return log.carry_out(placer.plan)[0]


def add_sample(log: Log, name: str, formula: str, confirmed: bool = False) -> str:
    """Bind an id to a composition ahead of any result, or check that it is bound to it already."""
    with log.transaction():
        placer = log.placer()
        sample = placer.sample_for(name, formula)
        _query([] if log.ledger().is_taken(name) else formula_doubts(log.material, formula), confirmed)
        log.carry_out(placer.plan)
    return sample


def correct(
    log: Log, number: int, changes: Mapping[str, Any], who: str, why: str, confirmed: bool = False
) -> Logged:
    """Change an entry's fields, clear them with None, or just stand by it. Only new doubts are raised."""
    with log.transaction():
        old = log.entry(number)
        found = _value_doubts(
            log,
            corrected(log.ledger(), log.material, old, {**changes, "confirmed": confirmed or old.confirmed}),
        )
        before = _value_doubts(log, old) if found else []
        _query([doubt for doubt in found if doubt not in before], confirmed)
        still = old.confirmed and (not has_numbers(changes, log.material.schema) or bool(found))
        return log.correct(number, {**changes, "confirmed": confirmed or still}, who, why)


def correct_composition(
    log: Log, name: str, formula: str, who: str, why: str, confirmed: bool = False
) -> str:
    """Replace a sample's composition, and return its id."""
    log.material.parse(formula)
    _query(formula_doubts(log.material, formula), confirmed)
    return log.replace_composition(name, formula, who, why)


def _as_proposed(log: Log, entry: Logged) -> Logged:
    """With the proposal's value of each declared condition that was not given, for the receipt to show."""
    names = [name for name in log.material.schema.asked_for(entry.kind) if name not in SHARED]
    proposed = log.predicted().get(entry.sample, {}) if names else {}
    assumed = {name: proposed.get(name) for name in names if name in log.material.schema.conditions}
    return replace(
        entry, conditions={k: v for k, v in assumed.items() if v is not None} | dict(entry.conditions)
    )


def _query(found: Sequence[str], confirmed: bool) -> None:
    if found and not confirmed:
        raise NeedsConfirmation(found)


def _value_doubts(log: Log, entry: Logged) -> list[str]:
    if found := doubts(entry, log.material.schema):
        return found
    # A prediction is of the composition that was proposed.
    recipes = log.ledger().recipes.get(entry.sample, ())
    predicted = log.predicted().get(entry.sample, {}) if len(recipes) == 1 else {}
    return celsius_doubts(entry, log.material, predicted)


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
