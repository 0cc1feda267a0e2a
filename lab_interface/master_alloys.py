"""Master alloys, as suppliers and labs write them."""

import re

from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY

# Fe2B and Ni3P are compounds. Al5Ti and AlB3 could be that, or 5 wt% Ti and 3 wt% B.
_MOST_ATOMS, _LEAST_PERCENT = 3, 7
# The first element has no amount.
_BALANCE = re.compile(r"[A-Z][a-z]?[A-Z]")


def read_master_alloy(text: str) -> Composition:
    """Percentages are by weight unless they end in at%. FeB18 is 18 wt% B, and Fe2B is the compound."""
    if not any(character.isdigit() for character in text):
        raise GlassloopError(f"Give the amounts in the master alloy '{text}', such as Fe82B18.")
    amounts, has_balance = ALLOY.written_amounts(text), _BALANCE.match(text.strip()) and not text.isupper()
    if len(amounts) < 2:
        raise GlassloopError(f"The master alloy '{text}' has only one element.")
    total, whole = sum(amounts.values()), all(amount % 1 == 0 for amount in amounts.values())
    if has_balance:
        added = total - 1
        if added >= 100 or (len(amounts) == 2 and whole and added < _LEAST_PERCENT):
            raise _unclear(text)
        by_atoms = re.search(r"at(omic)?\.? ?%", text, re.I)
        return ALLOY.from_amounts(amounts | {next(iter(amounts)): 100 - added}, weight=not by_atoms)
    if whole and max(amounts.values()) <= _MOST_ATOMS:
        return ALLOY.parse(text)
    master = ALLOY.parse(text, weight=True)
    if "%" in text or abs(total - 100) <= 1.0001 or abs(total - 1) <= 0.0101:
        return master
    raise _unclear(text)


def _unclear(text: str) -> GlassloopError:
    return GlassloopError(
        f"The master alloy '{text}' could be a compound, or a share by weight. Write amounts that add up "
        "to 100, as in Fe82B18 for wt% or Fe66.7B33.3 at%."
    )
