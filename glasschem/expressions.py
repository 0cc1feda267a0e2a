"""Arithmetic as a scientist writes it, such as `Fe + Co - 2 (Nb + Mo)`. It is never run as code."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FORMULA_LENGTH

_SIGNS = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "^": "**"})
# A number that multiplies what follows it.
_FACTOR = re.compile(r"(?<![\w.])(?>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)(?=\s*[^\W\d]|\s*\()")
_OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_OF_ONE = {"ln": np.log, "log10": np.log10, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_OF_SEVERAL = {"min": np.minimum, "max": np.maximum}
_DEEPEST = 100


@dataclass(frozen=True, eq=False)
class Expression:
    tree: ast.expr
    names: tuple[str, ...]

    def __call__(self, value_of: Callable[[str], Any]) -> Any:
        """NaN where it has no value, as with a division by zero."""
        with np.errstate(all="ignore"):
            values = _evaluate(self.tree, {name: value_of(name) for name in self.names})
        return np.where(np.isfinite(values), values, np.nan)

    def renamed(self, names: Mapping[str, str]) -> str:
        return re.sub(r"(?<![\w.])[^\W\d]\w*+(?!\()", lambda word: names[word[0]], ast.unparse(self.tree))


@lru_cache(maxsize=256)
def parse_expression(text: str) -> Expression:
    if len(text) > MAX_FORMULA_LENGTH:
        raise GlassloopError(f"it has {len(text):,} characters; the limit is {MAX_FORMULA_LENGTH}.")
    try:
        tree = ast.parse(_FACTOR.sub(r"\g<0>*", " ".join(text.translate(_SIGNS).split())), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise GlassloopError("it is not arithmetic; write it like 'Na2O + 2*CaO'.") from None
    return Expression(tree, tuple(dict.fromkeys(_names(tree, 0))))


def _names(node: ast.expr, depth: int) -> list[str]:
    """Those that it uses, once it is known to be nothing but arithmetic."""
    match node:
        case _ if depth > _DEEPEST:
            raise GlassloopError(f"it has more than {_DEEPEST} steps in a row.")
        case ast.Name(name):
            return [name]
        case ast.Constant(int() | float() as number) if not isinstance(number, bool) and abs(number) < 1e100:
            return []
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            parts = [left, right]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            parts = [operand]
        case ast.Call(ast.Name(name), parts, []) if parts and name in (_OF_SEVERAL if parts[1:] else _OF_ONE):
            pass
        case _:
            raise GlassloopError(
                f"'{ast.unparse(node)[:60]}' is not allowed. Use numbers, names, + - * / ^, brackets, "
                f"{', '.join(f'{name}(x)' for name in _OF_ONE)}, min(x, y) and max(x, y)."
            )
    return [name for part in parts for name in _names(part, depth + 1)]


def _evaluate(node: Any, values: Mapping[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return values[name]
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_evaluate(left, values), _evaluate(right, values))
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_evaluate(operand, values))
        case ast.Call(ast.Name(name), parts):
            given = [_evaluate(part, values) for part in parts]
            return _OF_ONE[name](*given) if name in _OF_ONE else reduce(_OF_SEVERAL[name], given)
    return float(node.value)
