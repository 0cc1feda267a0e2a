"""Linear constraints as a metallurgist writes them, such as `Zr + Hf >= 45` or `Ni <= 5 wt%`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FORMULA_LENGTH

_NUMBER = r"\d{1,9}(?:\.\d*)?|\.\d+"
_TERM = re.compile(rf"\s*([+-]?)\s*({_NUMBER})?\s*(?:%|\*?\s*([A-Za-z][A-Za-z0-9]*))?\s*", re.ASCII)
_BY_WEIGHT = re.compile(r"\(?\b(?:in )?(?:wt|weight|mass)\.? ?%\)?|(?<=\d)wt\.? ?%", re.I)
_BY_AMOUNT = re.compile(r"\(?(?<![a-z])(?:in )?(?:at|mol)\.? ?%\)?", re.I)
_SIGNS = str.maketrans({"≥": ">=", "≤": "<=", "−": "-", "×": "*"})
# Makes < and > strict: far below any grid step, and above the solver's tolerance.
_STRICT = 1e-4


@dataclass(frozen=True)
class Constraint:
    """`low <= weights · percent <= high`, with weights by component."""

    text: str
    weights: Mapping[str, float]
    low: float
    high: float

    def slack(self, amounts: Mapping[str, float]) -> float:
        """How far a composition is from the nearer edge, in percent of the component that counts most."""
        total = sum(weight * amounts.get(name, 0) for name, weight in self.weights.items())
        return min(abs(total - self.low), abs(total - self.high)) / max(map(abs, self.weights.values()))


def parse_constraint(
    text: str, components: Sequence[str], molar_mass: Callable[[str], float]
) -> list[Constraint]:
    """One constraint for each comparison in the text, so two for `40 <= Zr + Hf <= 60`."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise GlassloopError(f"A constraint has {len(text)} characters; the limit is {MAX_FORMULA_LENGTH}.")
    bare, by_weight = _BY_WEIGHT.subn("", text.translate(_SIGNS))
    bare, by_amount = _BY_AMOUNT.subn("", bare)
    parts = re.split(r"(<=|>=|==|=|<|>)", bare)
    try:
        if by_weight and by_amount:
            raise GlassloopError("it mixes two units")
        if len(parts) < 3:
            raise GlassloopError("it compares nothing; write it like 'Zr + Hf >= 45'")
        sides = [_read_side(" ".join(side.split()), components) for side in parts[::2]]
        constraints = []
        for (left, right), sign in zip(pairwise(sides), parts[1::2], strict=True):
            *weights, constant = (a - b for a, b in zip(left, right, strict=True))
            if not any(weights):
                raise GlassloopError("it limits no amount")
            if by_weight:
                # Multiplied through by the whole mass, it is linear in the amounts too.
                masses = [molar_mass(name) for name in components]
                scale = len(masses) / sum(masses)
                weights = [
                    (each + constant / 100) * mass * scale for each, mass in zip(weights, masses, strict=True)
                ]
                constant = 0
                if sign in ("=", "=="):
                    raise GlassloopError(
                        "no grid meets a weight exactly; give a range, as in '4.5 <= Ni <= 5.5 wt%'"
                    )
            margin = _STRICT if sign in "<>" else 0
            low = float("-inf") if "<" in sign else margin - constant
            high = float("inf") if ">" in sign else -margin - constant
            constraints.append(Constraint(text, dict(zip(components, weights, strict=True)), low, high))
    except GlassloopError as error:
        raise GlassloopError(f"Cannot read the constraint '{text}': {error}.") from None
    return constraints


def _read_side(text: str, components: Sequence[str]) -> list[float]:
    """The weight of each component in a sum of terms, then its constant."""
    if not text:
        raise GlassloopError("one side is empty")
    names = [name.lower() for name in components]
    side, position = [0.0] * (len(names) + 1), 0
    while position < len(text):
        term = _TERM.match(text, position)
        if not term or not (term[2] or term[3]) or (position and not term[1]):
            raise GlassloopError(f"'{text[position:]}' is not a sum of terms such as 2*Zr")
        if term[3] and term[3].lower() not in names:
            raise GlassloopError(f"{term[3]} is not on the shelf ({', '.join(components)})")
        side[names.index(term[3].lower()) if term[3] else -1] += float(term[1] + (term[2] or "1"))
        position = term.end()
    return side
