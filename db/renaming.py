"""Giving a sample or a specimen another id. The old one, which may be on a vial, goes on answering."""

from dataclasses import replace

from db.fields import clean_id
from db.ids import is_named_after
from db.ledger import Renaming
from db.placing import Placer
from glasschem.errors import GlassloopError


def plan_renaming(placer: Placer, name: str, new: str) -> tuple[str, str]:
    """Add the renaming to the placer's plan, and return the old id and the new as the log spells them."""
    ledger, new = placer.ledger, clean_id(new, "new id")
    sample, specimen = ledger.find(name)
    if ledger.named("sample", clean_id(name, "id")) == sample:
        specimen = None
    kind, old = ("specimen", specimen) if specimen else ("sample", sample)
    if not new or new.casefold() == old.casefold():
        raise GlassloopError(f"Give {old} an id that differs by more than its case.")
    if ledger.is_taken(new) and ledger.named(kind, new) != old:
        raise GlassloopError(f"{new} is already the id of another sample or specimen.")
    target, names = sample, {old: new}
    if not specimen:
        for recipe in ledger.recipes[sample]:
            new = target = placer.bind(new, recipe)
        placer.retire(Renaming("sample", sample, target, answers=True))
        names = {
            one: target + one.removeprefix(sample)
            for one in ledger.specimens[sample]
            if is_named_after(one, sample)
        }
        names = {a: b for a, b in names.items() if not ledger.is_taken(b) or ledger.named("specimen", b) == a}
    for one in names:
        names[one] = placer.bind_specimen(names[one], target)
        placer.retire(Renaming("specimen", one, names[one], answers=True))
    for entry in ledger.by_sample[sample]:
        if specimen in (None, entry.specimen):
            renamed = names.get(entry.specimen or "", entry.specimen)
            placer.plan.changed[entry.number] = replace(entry, sample=target, specimen=renamed)
    return old, names[old] if specimen else new
