"""EDX as a check on the weighed composition."""

from db.edx import SET_BY, edx_composition
from db.entries import Logged
from db.log import Log
from glasschem.composition import Composition
from glasschem.systems import MaterialSystem
from lab_interface.entries.plausibility import Doubt

# In at% or mol%. Standardless EDX is good to a few, so more than this is a bad melt or another sample.
_FAR = 5.0
_WARNING = " So large a gap suggests a bad melt, or another sample."


def gap_doubts(entry: Logged, weighed: Composition, system: MaterialSystem) -> list[Doubt]:
    """For an EDX that is to set its sample's composition."""
    gap = weighed.distance(edx_composition(weighed, system.parse(entry.edx))) if entry.edx else 0
    text = f"That is {gap:.1f} {system.unit} from {system.shown(weighed)}.{_WARNING}"
    return [Doubt(text, ("edx",))] * (gap > _FAR)


def replacing_by_edx(log: Log, entry: Logged, who: str | None) -> str:
    """Say how an EDX compares with its sample's composition and, given a name, let it replace that."""
    system = log.material
    standing = system.parse(entry.formula)
    found = edx_composition(standing, system.parse(entry.edx or ""))
    gap = standing.distance(found)
    verdict = f"That is {gap:.1f} {system.unit} from {system.shown(entry.formula)}"
    if not who or found.same_as(standing):
        return f"{verdict}, which stands.{_WARNING * (gap > _FAR)}"
    log.replace_composition(entry.sample, system.format(found), who, f"{SET_BY}{entry.number}")
    return f"{verdict}. {entry.sample} is now {system.shown(found)}."
