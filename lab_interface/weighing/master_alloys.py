"""Master alloys, as suppliers and labs write them."""

import re

from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.schema.spelling import plain
from glasschem.systems import ALLOY

# Fe2B and Ni3P are compounds. Al5Ti and AlB3 could be that, or 5 wt% Ti and 3 wt% B.
_MOST_ATOMS, _LEAST_PERCENT = 3, 7
# The first element has no amount.
_BALANCE = re.compile(r"[A-Z][a-z]?[A-Z]")
_PERCENT = re.compile(r"(?i)(at|wt|atomic|weight|mass)\.? ?%")
_BY_ATOMS = re.compile(r"(?i)at(omic)?\.? ?%")
# As in Al-5Ti-1B and Fe-18 wt% B.
_ADDITION = r"- ?(\d+(?:[.,]\d+)?) ?(?:[a-z]*%)? ?([A-Z][a-z]?)"
_DASHED = re.compile(rf"([A-Z][a-z]?)(?: ?{_ADDITION})+(?: \(?[a-z]*%\)?)?")


def read_master_alloys(text: str) -> list[Composition]:
    """From a list. A space ends one too, where a whole alloy stands on either side of it."""
    masters: list[Composition] = []
    # A comma between digits is a decimal one.
    for part in re.split(r"[;/&+]|,(?!\d)|\band\b", _PERCENT.sub(r"\1%", plain(text))):
        words: list[str] = []
        for word in part.split():
            begins = _count_elements(word) > 1 or re.match(r"[A-Z][a-z]?-\d", word)
            if words and not (begins and _count_elements(words[-1]) > 1):
                words[-1] += f" {word}"
            else:
                words.append(word)
        masters += map(read_master_alloy, words)
    return masters


def _count_elements(text: str) -> int:
    return len(re.findall(r"[A-Z][a-z]?|(?<![A-Za-z])[a-z]{1,2}(?![a-z%])", text))


def read_master_alloy(text: str) -> Composition:
    """Percentages are by weight unless they end in at%. FeB18 and Fe-18B are 18% B; Fe2B is a compound."""
    text = _undashed(text)
    names = re.findall(r"[A-Z][a-z]?", text.title() if text.islower() or text.isupper() else text)
    if len({*names}) < len(names):
        raise GlassloopError(f"The master alloy '{text}' has an element twice. Put a semicolon between two.")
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
        return ALLOY.from_amounts(
            amounts | {next(iter(amounts)): 100 - added}, weight=not _BY_ATOMS.search(text)
        )
    if whole and max(amounts.values()) <= _MOST_ATOMS:
        return ALLOY.parse(text)
    master = ALLOY.parse(text, weight=True)
    if "%" in text or abs(total - 100) <= 1.0001 or abs(total - 1) <= 0.0101:
        return master
    raise _unclear(text)


def _undashed(text: str) -> str:
    """Fe-18B as Fe82B18."""
    if not (dashed := _DASHED.fullmatch(text)):
        return text
    added = [(name, float(amount.replace(",", "."))) for amount, name in re.findall(_ADDITION, text)]
    terms = [(dashed[1], 100 - sum(amount for _, amount in added)), *added]
    return "".join(f"{name}{amount:g}" for name, amount in terms) + " at%" * bool(_BY_ATOMS.search(text))


def _unclear(text: str) -> GlassloopError:
    return GlassloopError(
        f"The master alloy '{text}' could be a compound, or a share by weight. Write amounts that add up "
        "to 100, as in Fe82B18 for wt% or Fe66.7B33.3 at%."
    )
