"""A composition that EDX has set, which stands only as long as its entry does."""

import re
from collections.abc import Iterator
from dataclasses import replace

from db.entries import Logged
from db.ledger import Ledger, Recipe
from db.placing import Plan
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem

# EDX cannot see Li or Be, and is poor on B and C. The pattern takes in their oxides too.
_UNSEEN = re.compile(r"(Li|Be|B|C)(?![a-z])")
# The reason that such a composition is given, before the number of its entry.
SET_BY = "EDX, entry "


def edx_composition(weighed: Composition, measured: Composition) -> Composition:
    """What EDX found, with the components that it cannot judge kept at their weighed amounts."""
    unseen = {name: amount for name, amount in weighed.amounts if _UNSEEN.match(name)}
    seen = {name: amount for name, amount in measured.amounts if not _UNSEEN.match(name)}
    if not seen:
        raise GlassloopError("EDX cannot measure Li, Be, B or C, and this result has nothing else.")
    scale = max(100 - sum(unseen.values()), 0) / sum(seen.values())
    return Composition.from_amounts(unseen | {name: amount * scale for name, amount in seen.items()})


def edx_history(ledger: Ledger, sample: str) -> tuple[Recipe, dict[int, Recipe]]:
    """The last composition that EDX did not set; and by entry, in order, those that it has set since."""
    weighed, since = ledger.recipes[sample][0], {}
    for recipe in ledger.recipes[sample]:
        if found := re.fullmatch(rf"{SET_BY}(\d+)", recipe.why or ""):
            since[int(found[1])] = recipe
        else:
            weighed, since = recipe, {}
    return weighed, since


def following_edx(ledger: Ledger, system: MaterialSystem, plan: Plan) -> Iterator[tuple[str, Recipe]]:
    """The composition that a sample gets once a plan has corrected, moved or voided the EDX that set it."""
    settled = {*(sample for sample, _ in plan.recipes), *(one.old for one in plan.renamings)}
    olds = (ledger.latest[number] for number in plan.changed)
    for sample in {old.sample for old in olds if old.edx} - settled:
        weighed, since = edx_history(ledger, sample)
        entries = (plan.changed.get(number) or ledger.latest.get(number) for number in since)
        standing = [one for one in entries if one and one.edx and one.sample == sample and not one.void]
        if since:
            recipe = _set_by(standing[-1], weighed, system) if standing else _put_back(weighed)
            if not recipe.composition.same_as(ledger.recipes[sample][-1].composition):
                yield sample, replace(recipe, who=[*since.values()][-1].who)


def _set_by(entry: Logged, weighed: Recipe, system: MaterialSystem) -> Recipe:
    formula = system.format(edx_composition(weighed.composition, system.parse(entry.edx or "")))
    return replace(Recipe.of(formula, system.parse(formula)), why=f"{SET_BY}{entry.number}")


def _put_back(weighed: Recipe) -> Recipe:
    return replace(weighed, why="The EDX that had replaced it no longer stands.")
