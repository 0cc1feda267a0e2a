"""Alloy formulas as people write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from glasschem.elements import ALLOY_ELEMENTS, SYMBOLS, data_rows
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_BRACKET_DEPTH
from glasschem.schema.spelling import squash

_TRADE_NAMES = {squash(row["name"]): row["formula"] for row in data_rows("trade_names.csv")}
_NUMBER = r"(?:\d+(?:\.\d+)?|\.\d+)"
_AMOUNT = rf"{_NUMBER}(?:/{_NUMBER})?"
_TOKEN = re.compile(rf"[A-Z][a-z]*|[a-z]+|{_AMOUNT}|\S", re.ASCII)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_MISTAKES = {
    "A": "A is no element. Did you mean Al, with a small L?",
    "Mm": "Mm (mischmetal) is no element. Write the rare earths that it is made of.",
    "Ai": "AI is no element. Did you mean Al, with a small L?",
}
# A lone x, y or z, or one that has run into the symbol before it, as in Agx.
_VARIABLE = re.compile(r"[A-Z]?[a-z]?[xyz]+")


def read_alloy_amounts(text: str) -> dict[str, float]:
    """The amount of each element as written, with brackets multiplied out."""
    tokens = _TOKEN.findall(_restore_case(_tidy(trade_formula(text) or text)))
    for token in tokens:
        if token[0].isalpha() and token not in SYMBOLS:
            raise GlassloopError(_no_element(token))
    if "-" in tokens:
        raise GlassloopError("An amount follows a minus sign. Give every amount, as in Zr55Cu30Al10Ni5.")
    stack = tokens[::-1]
    amounts = _read_group(stack, depth=0)
    if stack:
        raise GlassloopError(f"The bracket '{stack[-1]}' was never opened.")
    return amounts


def trade_formula(text: str) -> str | None:
    """The composition that a trade name such as Vit 105 stands for."""
    return _TRADE_NAMES.get(squash(text).replace("vitreloy", "vit"))


def trade_formulas(brand: str) -> list[str]:
    """Those of a brand, such as Vitreloy or Metglas."""
    wanted = squash(brand).replace("vitreloy", "vit")
    return [formula for name, formula in _TRADE_NAMES.items() if re.split(r"\d", name)[0] == wanted]


def check_total(amounts: Collection[float]) -> None:
    """Refuse percentages, or fractions, that were meant to add up and do not. Other totals are ratios."""
    total = sum(amounts)
    whole = 1 if max(amounts, default=1) < 1 else 100
    if whole / 2 <= total <= whole * 1.5 and abs(total - whole) > whole * 0.010001:
        raise GlassloopError(f"The amounts add up to {total:.6g}, not {whole}.")


def format_alloy(amounts: Mapping[str, float]) -> str:
    return "".join(f"{symbol}{round(amount, 3):g}" for symbol, amount in amounts.items())


def _tidy(text: str) -> str:
    """Remove typesetting and separators, leaving symbols, amounts and brackets."""
    text = unicodedata.normalize("NFKC", text).replace("⁄", "/")
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    text = re.sub(r"\\(?:mathrm|text|ce)\{([^{}]*)\}", r"\1", re.sub(r"_\{([^{}]*)\}", r"\1", text))
    text = re.sub(r"</?sub>|[$_%]", "", re.sub(r"[‐-―−]", "-", text)).strip()
    text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    if re.fullmatch(r"[A-Za-z]+(\s*-\s*[A-Za-z]+)+", text):
        raise GlassloopError("That names a system, not an alloy. Give the amounts, as in Zr50Cu40Al10.")
    if re.match(r"\d", text):  # 55Zr-30Cu-15Al
        text = re.sub(rf"({_NUMBER})\s*([A-Za-z]+)(?=$|[\s,;+-])", r"\2\1", text)
    return re.sub(r"(?:[-,;+·]\s*)(?=[A-Za-z(\[{])", " ", text)


def _restore_case(text: str) -> str:
    """Put the capitals back in a formula typed all in one case; elsewhere, refuse doubtful ones."""
    if text.islower() or text.isupper():
        return re.sub(r"([A-Za-z]+)(?=(\s*[\d.])?)", lambda run: _only_reading(run[1], bool(run[2])), text)
    if re.search(r"RE(?![a-z])", text):
        raise GlassloopError("RE is no element. Write the rare earth itself, or Re for rhenium.")
    for pair in re.findall(r"(?=([A-Z]{2})\s*\d)", text):
        if pair.capitalize() in SYMBOLS:
            symbol = pair.capitalize()
            if pair[0] in SYMBOLS and pair[1] in SYMBOLS:
                raise GlassloopError(
                    f"{pair} could be {symbol}, or {pair[0]} and {pair[1]}. "
                    f"Write {symbol}, or {pair[0]}1{pair[1]}."
                )
            raise GlassloopError(f"{pair} is no element. Did you mean {symbol}?")
    return text


def _only_reading(letters: str, has_amount: bool) -> str:
    if has_amount and letters.capitalize() in SYMBOLS:
        return letters.capitalize()
    if len(letters) > 40:
        raise GlassloopError("Write each element with its capital, as in CoCrFeNi.")
    readings = list(islice(_readings(letters), 2))
    if len(readings) == 2:
        raise GlassloopError(f"'{letters}' could be {readings[0]} or {readings[1]}. Write the capitals.")
    return readings[0] if readings else letters.capitalize()


def _readings(letters: str) -> Iterator[str]:
    if not letters:
        yield ""
    for length in (2, 1):
        if len(letters) >= length and (symbol := letters[:length].capitalize()) in ALLOY_ELEMENTS:
            yield from (symbol + rest for rest in _readings(letters[length:]))


def _no_element(token: str) -> str:
    if _VARIABLE.fullmatch(token):
        return f"It has a variable ({token[-1]}). Write the amounts as numbers."
    if token.capitalize() in SYMBOLS:
        return f"{token} is no element. Did you mean {token.capitalize()}?"
    return _MISTAKES.get(token, f"{token} is no element.")


def _read_group(stack: list[str], depth: int) -> dict[str, float]:
    """Take terms off the end of `stack`, up to a closing bracket."""
    if depth > MAX_BRACKET_DEPTH:
        raise GlassloopError(f"Brackets are nested deeper than the limit of {MAX_BRACKET_DEPTH}.")
    amounts: dict[str, float] = defaultdict(float)
    whole_before = False
    while stack and stack[-1] not in _CLOSERS.values():
        whole_before |= len(amounts) > 1 and abs(sum(amounts.values()) - 100) < 0.1
        token = stack.pop()
        if token in SYMBOLS:
            amount = _read_amount(stack)
            amounts[token] += 1 if amount is None else amount
        elif token in _CLOSERS:
            for symbol, part in _read_bracket(token, stack, depth, alone=not amounts).items():
                amounts[symbol] += part
        else:
            raise GlassloopError(f"'{token}' stands where an element should.")
    if not amounts:
        raise GlassloopError("It names no element." if depth == 0 else "A bracket is empty.")
    if whole_before and sum(amounts.values()) > 150:
        raise GlassloopError(
            "It goes on after adding up to 100, as if it were two alloys. Give one at a time."
        )
    return dict(amounts)


def _read_bracket(opener: str, stack: list[str], depth: int, alone: bool) -> dict[str, float]:
    inner = _read_group(stack, depth + 1)
    if not stack or stack.pop() != _CLOSERS[opener]:
        raise GlassloopError(f"The bracket '{opener}' is not closed.")
    amount, total = _read_amount(stack), sum(inner.values())
    if amount is None:
        # Zr55(Cu30Ni5)Al10 only groups percentages, but (TiZr)(CuNiAl) could mean two things.
        if total <= len(inner) and not (alone and not stack):
            raise GlassloopError("A bracket has no amount after it.")
        return inner
    if total == 0:
        raise GlassloopError("Every amount in a bracket is zero.")
    if abs(total - amount) > 1e-6:  # (Fe40Ni40)80B20 states its own total
        check_total(inner.values())
    return {symbol: amount * part / total for symbol, part in inner.items()}


def _read_amount(stack: list[str]) -> float | None:
    if not stack or not re.fullmatch(_AMOUNT, stack[-1], re.ASCII):
        return None
    above, _, below = stack.pop().partition("/")
    if below and float(below) == 0:
        raise GlassloopError("An amount is divided by zero.")
    return float(above) / float(below or 1)
