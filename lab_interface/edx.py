"""EDX as a check on the weighed composition."""

import re

from db.entries import Entry, Logged
from db.log import Log
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from lab_interface.recording import NeedsConfirmation, record

# EDX cannot see Li or Be, and is poor on B and C. The pattern takes in their oxides too.
_UNSEEN = re.compile(r"(Li|Be|B|C)(?![a-z])")
# In at% or mol%. Standardless EDX is good to a few, so more than this is a bad melt or another sample.
_FAR = 5.0


def edx_composition(weighed: Composition, measured: Composition) -> Composition:
    """What EDX found, with the components that it cannot judge kept at their weighed amounts."""
    unseen = {name: amount for name, amount in weighed.amounts if _UNSEEN.match(name)}
    seen = {name: amount for name, amount in measured.amounts if not _UNSEEN.match(name)}
    if not seen:
        raise GlassloopError("EDX cannot measure Li, Be, B or C, and this result has nothing else.")
    scale = max(100 - sum(unseen.values()), 0) / sum(seen.values())
    return Composition.from_amounts(unseen | {name: amount * scale for name, amount in seen.items()})


def record_edx(log: Log, entry: Entry, replaced_by: str | None = None) -> tuple[Logged, str]:
    """Record an EDX result and say how it compares. Given a name, it replaces the weighed composition."""
    system = log.material
    with log.transaction():
        logged = record(log, entry)
        standing = system.parse(logged.formula)
        found = edx_composition(standing, system.parse(logged.edx or ""))
        distance = standing.distance(found)
        verdict = f"That is {distance:.1f} {system.unit} from {logged.formula}"
        warning = " So large a gap suggests a bad melt, or another sample." * (distance > _FAR)
        if not replaced_by or found.same_as(standing):
            return logged, f"{verdict}, which stands.{warning}"
        if warning and not entry.confirmed:
            raise NeedsConfirmation([f"{verdict}.{warning}"])
        log.replace_composition(
            logged.sample, system.format(found), replaced_by, f"EDX, entry {logged.number}"
        )
    return logged, f"{verdict}. {logged.sample} is now {system.format(found)}."
