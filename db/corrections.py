"""What an entry becomes when it is corrected or voided."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from db.entries import Entry, Logged
from db.fields import TEMPERATURES, clean_text
from db.ledger import Ledger
from db.placing import check_fits
from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED
from glasschem.systems import MaterialSystem


def signature(who: str, why: str) -> dict[str, Any]:
    signed = {"who": clean_text(who, "name"), "why": clean_text(why, "reason")}
    if not all(signed.values()):
        raise GlassloopError("A correction needs a name and a reason.")
    return signed


def needs_size(entry: Entry) -> GlassloopError:
    size = SHARED[SHARED.size_of(entry.process) or ""].name.replace("_", " ")
    return GlassloopError(f"A {entry.kind} needs its {size}.")


def standing_entry(ledger: Ledger, number: int) -> Logged:
    if number not in ledger.latest:
        raise GlassloopError(f"There is no entry {number}; the log has {len(ledger.latest)}.")
    if ledger.latest[number].void:
        raise GlassloopError(f"Entry {number} has been voided. If it was right after all, record it again.")
    return ledger.latest[number]


def corrected(ledger: Ledger, system: MaterialSystem, old: Logged, changes: Mapping[str, Any]) -> Logged:
    """The entry with some fields changed, or cleared by None. A new `sample` or `specimen` moves it there."""
    if "formula" in changes:
        raise GlassloopError(f"The formula belongs to the sample: correct {old.sample} itself.")
    new = Entry.of(old.values() | dict(changes), system.schema)
    check_fits(new, system)
    if (new.sample, new.specimen) != (old.sample, old.specimen):
        new = _moved(ledger, old, new)
    if new.process and not old.process:
        maker = next(
            (e for e in ledger.by_sample[new.sample or ""] if e.process and e.specimen == new.specimen), None
        )
        if maker:
            raise GlassloopError(f"Entry {maker.number} says how {new.specimen} was made. Correct that one.")
        if not new.specimen:
            raise GlassloopError(f"Entry {old.number} has no specimen. Void it, and record the {new.kind}.")
    if (old.process and not new.process) or (new.kind == "note" and old.kind != "note"):
        raise GlassloopError(f"That would leave entry {old.number} without its {old.kind}. Void it instead.")
    if old.size_mm and new.process == old.process and not new.size_mm:
        raise needs_size(new)
    # To stand by an entry is a change too.
    if not (new.is_wholly_confirmed > old.is_wholly_confirmed) and (
        new.values() | new.confirming(()) == old.values() | old.confirming(())
    ):
        raise GlassloopError(f"That changes nothing in entry {old.number}.")
    return replace(old, **new.values())


def voided(ledger: Ledger, old: Logged) -> Logged:
    others = [e.number for e in ledger.by_sample[old.sample] if e.specimen == old.specimen and e is not old]
    if old.process and others:
        raise GlassloopError(
            f"Entry {old.number} made {old.specimen}, which other entries refer to. "
            f"Void or move those first: {', '.join(map(str, others))}."
        )
    return replace(old, void=True)


def _moved(ledger: Ledger, old: Logged, new: Entry) -> Entry:
    if old.process:
        raise GlassloopError(
            f"Entry {old.number} made {old.specimen}, so it cannot move. Void it, and record it anew."
        )
    name = new.specimen if new.specimen and new.specimen != old.specimen else new.sample
    sample, specimen = ledger.find(name or old.sample)
    if specimen and specimen not in ledger.specimens[sample]:
        raise GlassloopError(f"Specimen {specimen} has been voided.")
    if not specimen and (new.measured or new.has(("structure", *TEMPERATURES))):
        specimen = ledger.only_specimen(sample)
    return replace(new, sample=sample, specimen=specimen, formula=ledger.formula(sample))
