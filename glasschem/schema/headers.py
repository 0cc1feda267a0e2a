"""Which property or condition a header names, and in what unit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from glasschem.elements import SYMBOLS
from glasschem.schema.items import Condition, Property, beside
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.spelling import plain, squash
from glasschem.schema.units import TIME, conversions, swaps_prefix, unit_name


class Cut(NamedTuple):
    """A header as a squashed name and the `rest`, which without its brackets may be a `unit`."""

    name: str
    rest: str
    unit: str
    in_word: bool
    # The name in its own case.
    written: str


class Found(NamedTuple):
    item: Property | Condition
    # None where the header states none.
    unit: str | None
    # The header alone does not prove it.
    loose: bool
    # It has had other units in this campaign, and the header does not say which is meant.
    unclear: bool = False


def cuts(header: str) -> Iterator[Cut]:
    """The longest name first. A name ends where a word does, if it can: Dia (mm) is not Diam in metres."""
    text = plain(header).replace("⌀", "ø")
    text = re.sub(r"(?i)\b(?:measured|meas\.|exp\.|experimental|dsc(?=.*t[gxml])|(?<=[ (,])dsc)", "", text)
    in_word = {cut: text[cut - 1 : cut + 1].isalnum() and cut < len(text) for cut in range(len(text), 0, -1)}
    for cut in sorted(in_word, key=in_word.__getitem__):
        unit = re.sub(r"(?i)^[ _,]*(?:in (?=\S))?", "", re.sub(r"[()\[\]{}]", " ", text[cut:]).strip())
        # A sign that has been squashed away is still a unit.
        unit = "%" if not unit and text.rstrip(")] ").endswith("%") else unit
        yield Cut(squash(text[:cut]), text[cut:], unit, in_word[cut], text[:cut].strip(" _,/(["))


def find(header: str, schema: Schema) -> Found | None:
    return next(filter(None, (match(cut, schema) for cut in cuts(header))), None)


def match(cut: Cut, schema: Schema) -> Found | None:
    names = _names(schema)
    items, loose = names.get(f"={cut.written}") or names.get(cut.name, ([], False))
    if not items or (loose and cut.in_word):
        return None
    first = items[0]
    if isinstance(first, Condition) and not first.is_number:
        return Found(first, None, loose) if re.fullmatch(r"( ?[(\[].*[)\]])?", cut.rest) else None
    unit = unit_name(cut.unit) or (
        cut.name if any(cut.name in conversions(one.unit) for one in items) else ""
    )
    if not unit:
        # No option gives the unit of a time, but a declaration that names the very header does.
        is_named = first.column not in SHARED and cut.written in first.also_called
        implied = unit_name(first.unit) if is_named and unit_name(first.unit) in TIME else None
        return None if cut.rest else Found(first, implied, loose, unclear=len(items) > 1)
    fitting = [one for one in items if unit in conversions(one.unit) and not swaps_prefix(cut.unit, one.unit)]
    own = [one for one in fitting if conversions(one.unit)[unit] == (1, 0)]
    return Found([*own, *fitting][0], unit, loose) if fitting else None


@lru_cache(maxsize=8)
def _names(schema: Schema) -> dict[str, tuple[list[Property | Condition], bool]]:
    """For each name: the items that it may be, of which all but the first are retired; and if it is loose."""
    kin = defaultdict(list)
    for item in sorted(schema.recorded.values(), key=lambda item: item.retired):
        kin[item.name].append(item)
    names = {
        squash(word): (kin[one.name], True) for one in schema.recorded.values() for word in one.loosely_called
    }
    # Hardness may be headed just HV.
    units = Counter(squash(one.unit) for one in schema.recorded.values())
    for one in (one for one in schema.recorded.values() if one.column not in SHARED):
        if len(unit := squash(one.unit)) > 1 and units[unit] == 1:
            names.setdefault(unit, (kin[one.name], True))
    for item in sorted(schema.recorded.values(), key=lambda item: not item.retired):
        own = [item.name, *item.also_called]
        loose = set(map(squash, item.loosely_called))
        words = [*own, item.label * (not item.option), *beside(own, item.called_with)]
        keys = map(squash if item.column in SHARED else spelling_key, words)
        names |= {key: (kin[item.name], False) for key in keys if key and key not in loose}
    return names


def spelling_key(word: str) -> str:
    """The same for all spellings of a declared name. But TA, tA and the element Ta are three words."""
    return f"={word}" if squash(word).capitalize() in SYMBOLS else squash(word)
