"""Oxides, and oxide glasses as people write them."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from glasschem.elements import atomic_mass
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_BRACKET_DEPTH

# The simple oxides that glass analyses report. A list, because valence rules would let NaO2 through.
_NAMES = """
    H2O Li2O Na2O K2O Rb2O Cs2O BeO MgO CaO SrO BaO RaO
    B2O3 Al2O3 Ga2O3 In2O3 Tl2O Tl2O3 SiO2 GeO GeO2 SnO SnO2 PbO PbO2 Pb3O4
    P2O3 P2O5 As2O3 As2O5 Sb2O3 Sb2O4 Sb2O5 Bi2O3 Bi2O5 SO3 SeO2 SeO3 TeO2 TeO3
    Sc2O3 Y2O3 TiO Ti2O3 TiO2 ZrO2 HfO2 VO V2O3 VO2 V2O4 V2O5 NbO NbO2 Nb2O5 Ta2O5
    CrO Cr2O3 CrO2 CrO3 MoO2 MoO3 WO2 WO3 MnO Mn3O4 Mn2O3 MnO2 TcO2 Tc2O7 ReO2 ReO3 Re2O7
    FeO Fe3O4 Fe2O3 RuO2 OsO2 OsO4 CoO Co3O4 Co2O3 Rh2O3 RhO2 IrO2 NiO Ni2O3 PdO PtO2
    Cu2O CuO Ag2O AgO Au2O Au2O3 ZnO CdO HgO
    La2O3 Ce2O3 CeO2 Pr2O3 Pr6O11 PrO2 Nd2O3 Pm2O3 SmO Sm2O3 EuO Eu2O3 Gd2O3 Tb2O3 Tb4O7 TbO2
    Dy2O3 Ho2O3 Er2O3 Tm2O3 YbO Yb2O3 Lu2O3 ThO2 UO2 U3O8 UO3 NpO2 Pu2O3 PuO2 Am2O3 AmO2 Cm2O3
"""
# SciGlass has a few glasses with each of these. Typed, one is more likely a slip.
UNLIKELY = (
    "VO6",
    "SO2",
    "SO4",
    "NO2",
    "N2O5",
    "CO2",
    "SbO",
    "SbO2",
    "Sn2O3",
    "Mn2O7",
    "MoO",
    "Mo2O3",
    "Nb2O3",
    "Ta2O3",
    "Tb3O7",
    "ErO2",
    "YbO2",
)
SIMPLE_OXIDES = (*_NAMES.split(), *UNLIKELY)
# An analysis lists these beside the oxides, by the atom. Two of them take the place of one oxygen.
HALOGENS = ("F", "Cl")
# In mol%: up to this much of them is a minor amount.
MINOR_HALOGEN = 5
OXIDES = (*SIMPLE_OXIDES, *HALOGENS)
_KNOWN = frozenset(OXIDES)
_BY_LOWER = {name.lower(): name for name in OXIDES}
_FORMERS = ("SiO2", "B2O3", "P2O5", "GeO2", "TeO2")
_LOOK_ALIKES = str.maketrans("01i", "oll")

_DOTS = "·•∙⋅・.*×"
_NUMBER = r"(?:\d+(?:[.,]\d+)?|(?<![\w)\]}])\.\d+)"
_TOKEN = re.compile(rf"[A-Za-z][A-Za-z\d]*|{_NUMBER}(?:/\d+)?|[^\s,;:+=/%{_DOTS}-]", re.ASCII)
_TERM = re.compile(r"(\d+(?:\.\d+)?)([A-Z][A-Za-z\d]*)", re.ASCII)
_WRITTEN = re.compile(rf"{_TERM.pattern}(?:-{_TERM.pattern})*", re.ASCII)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_EXAMPLE = "as in 70SiO2-15B2O3-15Na2O"

# An oxide, or the oxides of a bracket, as fractions.
_Part = dict[str, float]


def oxide_name(text: str) -> str:
    """The usual spelling of an oxide, from any case and with or without subscripts."""
    typed = text if text in _KNOWN else "".join(_plain(text).split())
    if typed.lower() not in _BY_LOWER:
        raise GlassloopError(f"'{text.strip()}' is not an oxide that glassloop knows. {_advice(typed)}")
    return _BY_LOWER[typed.lower()]


def formula_mass(formula: str) -> float:
    """The molar mass, in g/mol, of a correctly written formula with no brackets."""
    return sum(atomic_mass(symbol) * count for symbol, count in atoms_of(formula))


def atoms_of(formula: str) -> list[tuple[str, int]]:
    return [(symbol, int(count or 1)) for symbol, count in re.findall(r"([A-Z][a-z]?)(\d*)", formula)]


def oxide_molar_mass(name: str) -> float:
    return formula_mass(oxide_name(name))


def ions_of(name: str) -> tuple[str, int, float]:
    """A component's element, and the cations and the oxygens that it adds to a glass."""
    if name in HALOGENS:
        return name, 0, -0.5
    (symbol, cations), (_, oxygens) = atoms_of(name)
    return symbol, cations, oxygens


def cation_charge(name: str) -> float:
    """NaN for a halogen, which has no cation."""
    _, cations, oxygens = ions_of(name)
    return 2 * oxygens / cations if cations else math.nan


def displaced_oxygen(masses: Mapping[str, float]) -> float:
    """The mass that is counted in the oxides but is not there: an analysis's "O ≡ F, Cl"."""
    return sum(masses.get(name, 0) * atomic_mass("O") / 2 / atomic_mass(name) for name in HALOGENS)


def as_written(text: str) -> dict[str, float]:
    """The amounts in a formula such as `format_oxides` writes, read quickly. Any other gives none."""
    terms = _TERM.findall(text) if _WRITTEN.fullmatch(text) else []
    amounts = {name: float(amount) for amount, name in terms if name in _KNOWN}
    return amounts if len(amounts) == len(terms) and abs(sum(amounts.values()) - 100) < 0.1 else {}


def read_oxide_amounts(text: str) -> dict[str, float]:
    """The amount of each oxide as written, with brackets multiplied out."""
    if written := as_written(text):
        return written
    # A subscript ends its oxide, so 70SiO₂30Na₂O can be read though it has no separator.
    text = _plain(re.sub(r"(?<=[₀-₉}])(?=[0-9])", " ", text))
    if re.search(r"(?:^|[-:=(])\s*-\s*\.?\d", text):
        raise GlassloopError("An amount is negative.")
    if re.search(r"(?:mol|wt|weight|mass)\.?\s*%", text, re.IGNORECASE):
        raise GlassloopError("Write the unit once, after the formula, as in 75SiO2-25Na2O wt%.")
    text = re.sub(rf"\(\s*({_NUMBER})\s*%?\s*\)", r" \1 ", text)
    dotted = re.search(rf"[A-Za-z]\d*\s*[{_DOTS}]", text) is not None
    stack = _TOKEN.findall(text)[::-1]
    amounts = _read_group(stack, dotted, depth=0)
    if stack:
        raise GlassloopError(f"The bracket '{stack[-1]}' was never opened.")
    return amounts


def format_oxides(amounts: Mapping[str, float]) -> str:
    return "-".join(f"{round(amount, 3):g}{name}" for name, amount in amounts.items())


def _plain(text: str) -> str:
    """Remove typesetting: subscripts, LaTeX, HTML, long dashes and invisible marks."""
    text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    text = re.sub(r"\\(?:mathrm|text|ce)\{([^{}]*)\}", r"\1", re.sub(r"_\{([^{}]*)\}", r"\1", text))
    return re.sub(r"</?sub>|[$_]", "", re.sub(r"[‐-―−]", "-", text.replace(r"\cdot", "·").replace("⁄", "/")))


def _advice(typed: str) -> str:
    lower = typed.lower()
    for key, name in _BY_LOWER.items():
        if key.translate(_LOOK_ALIKES) == lower.translate(_LOOK_ALIKES):
            return f"Did you mean {name}? Check for a zero in place of O, or a 1 or I in place of l."
    if re.fullmatch("[xyz]", lower) or (lower[:1] in ("x", "y", "z") and lower[1:] in _BY_LOWER):
        return f"It has a variable ({typed[0]}). Write the amounts as numbers."
    if any(lower.startswith(key) and re.match(r"\d+[a-z]+\d*o", lower[len(key) :]) for key in _BY_LOWER):
        return f"Put a dash between the oxides, {_EXAMPLE}."
    if re.fullmatch(r"(?:[a-z]{1,2}\d?)?(?:f|cl)\d?", lower):
        return "Give fluorine and chlorine by the atom, as F and Cl, and every metal as its oxide."
    if re.search(r"\w(co3|no3|bo3|po4|oh)", lower):
        return "Give the oxides that the glass holds; the weigh-out sheet works out the raw materials."
    cation = re.match(r"([a-z]{1,2}?)\d*(?:o\d*)?$", lower)
    same = [name for name in _NAMES.split() if cation and atoms_of(name)[0][0].lower() == cation[1]]
    return f"Did you mean {' or '.join(same)}?" if same else "Give simple oxides, such as SiO2 or Na2O."


def _read_group(stack: list[str], dotted: bool, depth: int) -> dict[str, float]:
    """Take amounts and oxides off the end of `stack`, up to a closing bracket."""
    if depth > MAX_BRACKET_DEPTH:
        raise GlassloopError(f"Brackets are nested deeper than the limit of {MAX_BRACKET_DEPTH}.")
    items: list[float | _Part] = []
    while stack and stack[-1] not in _CLOSERS.values():
        token = stack.pop()
        if token in _CLOSERS:
            items.append(_read_group(stack, dotted, depth + 1))
            if not stack or stack.pop() != _CLOSERS[token]:
                raise GlassloopError(f"The bracket '{token}' is not closed.")
        elif token.isascii() and token[-1].isdigit() and not token[0].isalpha():
            items.append(_number(token))
        else:
            items.append({oxide_name(token): 1.0})
    if len(items) == 1 and isinstance(items[0], dict):
        return items[0]
    terms = _pair(items)
    _check_terms(terms, dotted)
    amounts: dict[str, float] = defaultdict(float)
    for amount, part in terms:
        for name, fraction in _fractions(part).items():
            amounts[name] += (1 if amount is None else amount) * fraction
    return dict(amounts)


def _number(token: str) -> float:
    top, _, bottom = token.replace(",", ".").partition("/")
    if bottom and float(bottom) == 0:
        raise GlassloopError(f"{token} divides by zero.")
    return float(top) / float(bottom or 1)


def _pair(items: list[float | _Part]) -> list[tuple[float | None, _Part]]:
    """Give each part its amount. Amounts stand all before their oxides, or all after."""
    if not any(isinstance(item, dict) for item in items):
        raise GlassloopError(f"An oxide is missing. Write each after its amount, {_EXAMPLE}.")
    step = -1 if isinstance(items[-1], float) else 1
    terms: list[tuple[float | None, _Part]] = []
    amount = None
    for item in items[::step]:
        if isinstance(item, dict):
            terms.append((amount, item))
            amount = None
        elif amount is None:
            amount = item
        else:
            break
    if amount is not None:
        raise GlassloopError(f"An amount has no oxide. Write each oxide after its amount, {_EXAMPLE}.")
    return terms[::step]


def _check_terms(terms: list[tuple[float | None, _Part]], dotted: bool) -> None:
    """Refuse repeats, and a missing amount unless it is plainly the 1 of a ratio, as in Na2O·2SiO2."""
    singles = [name for _, part in terms if len(part) == 1 for name in part]
    if repeated := [name for name in singles if singles.count(name) > 1]:
        raise GlassloopError(f"{repeated[0]} appears twice.")
    given = [amount for amount, _ in terms if amount is not None]
    bare = [name for amount, part in terms if amount is None for name in part]
    if not given and not dotted:
        raise GlassloopError(f"That names a system, not a glass. Give the amounts, {_EXAMPLE}.")
    could_be_balance = bare and (
        max(given, default=0) >= 10 or (not dotted and (bare[0] in _FORMERS or max(given) < 1))
    )
    if could_be_balance:
        raise GlassloopError(f"{bare[0]} has no amount: it could be one part, or the balance. Write it out.")


def _fractions(part: _Part) -> _Part:
    """A bracket's oxides as fractions. 95(Na2O·2SiO2) could count oxides or formula units, so is refused."""
    total = sum(part.values())
    if not (abs(total - 1) <= 0.0101 or abs(total - 100) <= 1.01):
        raise GlassloopError(f"The amounts in a bracket add up to {total:g}, not to 1 or 100.")
    return {name: amount / total for name, amount in part.items()}
