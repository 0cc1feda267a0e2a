"""What a search can mean besides a whole formula: a system, part of a formula, a brand, or a DOI's link."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

import numpy as np

from glasschem.errors import GlassloopError
from glasschem.formula import trade_formulas
from glasschem.literature.editions import blends_of
from glasschem.literature.references import DOI
from glasschem.systems import ALLOY, MaterialSystem

# In percent: how near an amount is to one that it is said to be.
_SAME = 0.051


def matching(query: str, formulas: Sequence[str], system: MaterialSystem) -> tuple[str, np.ndarray] | None:
    """What is sought, and each formula's rank: lower is better, and NaN is no match. Or no such query."""
    with suppress(GlassloopError):
        names = [system.component(word) for word in re.split(r"[\s,;–-]+", query.strip(" ,;-"))]
        fractions = blends_of(formulas, system).over(names)
        ranks = np.where(fractions.min(1) > 0, -fractions.sum(1).round(6), np.nan)
        return f"every {system.noun} with {', '.join(names)}", ranks
    if len(branded := trade_formulas(query) if system.name == ALLOY.name else []) > 1:
        distances = blends_of(formulas, system).nearest(system.blends(branded))
        return f"the alloys that are sold as {query}", np.where(distances < _SAME, 0, np.nan)
    with suppress(GlassloopError):
        amounts = system.written_amounts(query)
        if sum(amounts.values()) < 99 and max(amounts.values()) > 1 and "%" not in query:
            apart = abs(100 * blends_of(formulas, system).over(list(amounts)) - list(amounts.values())).max(1)
            if (apart < _SAME).any():
                said = " and ".join(f"{amount:g} {system.unit} {name}" for name, amount in amounts.items())
                return f"every {system.noun} with {said}", np.where(apart < _SAME, 0, np.nan)
    return None


def as_cited(query: str) -> str:
    """Of a DOI's link, only the DOI."""
    found = DOI.search(unquote(query))
    return found[1] if found else query
