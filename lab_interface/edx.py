"""EDX as a check on the weighed composition."""

import re

from glasschem.composition import Composition
from glasschem.errors import GlassloopError

# EDX cannot see Li or Be, and is poor on B and C. The pattern takes in their oxides too.
_UNSEEN = re.compile(r"(Li|Be|B|C)(?![a-z])")


def edx_composition(weighed: Composition, measured: Composition) -> Composition:
    """What EDX found, with the components that it cannot judge kept at their weighed amounts."""
    unseen = {name: amount for name, amount in weighed.amounts if _UNSEEN.match(name)}
    seen = {name: amount for name, amount in measured.amounts if not _UNSEEN.match(name)}
    if not seen:
        raise GlassloopError("EDX cannot measure Li, Be, B or C, and this result has nothing else.")
    scale = max(100 - sum(unseen.values()), 0) / sum(seen.values())
    return Composition.from_amounts(unseen | {name: amount * scale for name, amount in seen.items()})
