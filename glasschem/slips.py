"""Formulas that can be read, but are as likely a slip or a trade name."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache

from glasschem.errors import GlassloopError
from glasschem.formula import trade_formula
from glasschem.oxides import HALOGENS, MINOR_HALOGEN, UNLIKELY
from glasschem.systems import ALLOY, MaterialSystem

# No compound's ratio adds up to more: Fe23B6 and Mg17Al12 come to 29.
_LARGEST_RATIO = 30
# Alloys that are named by their wt%, with the first element as the balance.
_NAMES_BY_WEIGHT = """
    Ti6Al4V TiAl6V4 Ti6Al7Nb TiAl6Nb7 Ti13Nb13Zr Ti3Al2.5V TiAl3V2.5 Ti5Al2.5Sn TiAl5Sn2.5 Ti5Al2.5Fe Ti15Mo
    TiMo15 Ti6Al6V2Sn Ti6Al2Sn4Zr2Mo Ti6Al2Sn4Zr6Mo Ti10V2Fe3Al Ti12Mo6Zr2Fe Ti5Al5V5Mo3Cr Ti24Nb4Zr8Sn
    Zr2.5Nb AlSi10Mg AlSi7Mg AlSi12 AlSi9Cu3 AlMg3 AlMg5 CuSn6 CuSn8 CuSn10 CuSn12 CuBe2 CuNi10 CuAl10Ni5Fe4
    CuCr1Zr NiCr20 Mg3Al1Zn Mg9Al1Zn MgAl3Zn1 MgAl9Zn1
"""
_BRACKET = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}] ?([\d.]*)")


@lru_cache(maxsize=1024)
def formula_doubts(system: MaterialSystem, text: str) -> list[str]:
    """Why a formula that can be read may not be what was meant, and how it was read."""
    reasons = list(_reasons(system, text))
    read = f"It would be read as {system.format(system.parse(text))} ({system.unit})." if reasons else ""
    return [f"{text.strip()} {' and '.join(reasons)}. {read}"] if reasons else []


def is_misread(system: MaterialSystem, text: str) -> bool:
    """Whether a formula is a name by weight, or has amounts that were meant to add up and do not."""
    amounts = system.written_amounts(text)
    return _is_named_by_weight(system, amounts) or _is_slip(amounts)


def how_read(system: MaterialSystem, text: str) -> str:
    """The composition in percent, if that is not how the text gives it."""
    composition, written = system.parse(text), system.written_amounts(text)
    as_given = all(abs(written.get(name, 0) - amount) < 0.05 for name, amount in composition.amounts)
    return "" if as_given and not trade_formula(text) else system.format(composition)


def _reasons(system: MaterialSystem, text: str) -> Iterator[str]:
    amounts = system.written_amounts(text)
    if _is_named_by_weight(system, amounts):
        yield "is a name by weight, whose first element is the balance"
    elif _is_slip(amounts):
        yield f"adds up to {sum(amounts.values()):.6g}, not 100"
    yield from (f"has {name}, which is seldom meant" for name in amounts if name in UNLIKELY)
    if sum(amount for name, amount in system.parse(text).amounts if name in HALOGENS) > MINOR_HALOGEN:
        yield f"has over {MINOR_HALOGEN} mol% of F and Cl, of which the literature knows nothing"
    if system.name != ALLOY.name:  # an oxide's brackets must add up, and no oxide may be written twice
        return
    for inside, times in _BRACKET.findall(text):
        with suppress(GlassloopError, ValueError):
            inner = ALLOY.read_amounts(inside)
            if times and _is_slip(inner) and not math.isclose(sum(inner.values()), float(times)):
                yield f"has a bracket that adds up to {sum(inner.values()):.6g}, not 100"
    for part in (_BRACKET.sub(" ", text), *(inside for inside, _ in _BRACKET.findall(text))):
        counts = Counter(
            re.findall(r"[A-Z][a-z]?", part.title() if text.isupper() or text.islower() else part)
        )
        yield from (f"has {name} twice" for name, times in counts.items() if times > 1 and name in amounts)


def _is_named_by_weight(system: MaterialSystem, amounts: Mapping[str, float]) -> bool:
    return system.name == ALLOY.name and tuple(amounts.items()) in _trade_names()


def _is_slip(amounts: Mapping[str, float]) -> bool:
    """Whether they are neither percentages nor fractions, and no small ratio; or would be but for a digit."""
    total, largest = sum(amounts.values()), max(amounts.values())
    if len(amounts) == 1 or abs(total - 100) <= 1.0001 or abs(total - 1) <= 0.010001:
        return False
    if total > _LARGEST_RATIO or largest < 1:
        return True
    mended = (
        total - amount + other for amount in amounts.values() if amount != 1 for other in _retyped(amount)
    )
    return largest >= 10 and any(abs(each - 100) < 0.5 for each in mended)


def _retyped(amount: float) -> Iterator[float]:
    """An amount with its point moved, or with a digit that was lost."""
    yield from (10 * amount, 100 * amount)
    whole, _, decimals = f"{amount:f}".partition(".")
    for place in range(len(whole) + 1):
        yield from (float(f"{whole[:place]}{digit}{whole[place:]}.{decimals}") for digit in range(10))


@cache
def _trade_names() -> set[tuple[tuple[str, float], ...]]:
    return {tuple(ALLOY.read_amounts(name).items()) for name in _NAMES_BY_WEIGHT.split()}
