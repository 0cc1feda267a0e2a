"""Units in any usual spelling, and those that convert into each other."""

import re
from functools import cache, lru_cache

from glasschem.schema.spelling import plain

# A value times the first, plus the second, is in another unit.
Conversion = tuple[float, float]


def _scaled(**scales: float) -> dict[str, Conversion]:
    return {name.replace("_", "/"): (scale, 0) for name, scale in scales.items()}


_CELSIUS, _FAHRENHEIT = (1, 273.15), (5 / 9, 459.67 * 5 / 9)
TEMPERATURE = _scaled(k=1, kelvin=1) | {"c": _CELSIUS, "celsius": _CELSIUS, "f": _FAHRENHEIT}
TIME = _scaled(min=1, minutes=1, h=60, hr=60, hours=60, s=1 / 60)
_FAMILIES = (
    _scaled(pas=1, pa_s=1, poise=0.1, p=0.1, dpas=0.1, cp=1e-3),
    {"logpas": (1, 0), "logpoise": (1, -1), "logp": (1, -1), "logdpas": (1, -1)},
    TEMPERATURE,
    TIME,
    _scaled(
        mm=1, cm=10, m=1000, um=1e-3, micron=1e-3, microns=1e-3, nm=1e-6, inch=25.4, 毫米=1, **{"in": 25.4}
    ),
    _scaled(g=1, mg=1e-3, kg=1000),
    _scaled(k_min=1, c_min=1, k_s=60, c_s=60),
    _scaled(pct=1, percent=1, **{"%": 1}),
    _scaled(x=1, times=1, nounit=1, **{"": 1}),
    _scaled(pa=1e-6, kpa=1e-3, mpa=1, n_mm2=1, gpa=1000, hv=9.80665, vhn=9.80665, kgf_mm2=9.80665),
    _scaled(n=1, mn=1e-3, kn=1000, gf=9.80665e-3, kgf=9.80665),
    _scaled(a_m=1, ka_m=1000, oe=79.57747),
    _scaled(t=1, tesla=1, mt=1e-3),
    _scaled(g_cm3=1, g_cc=1, kg_m3=1e-3),
    _scaled(ppm_k=1, um_m_k=1, um_mk=1, **{"e-6/k": 1, "e-7/k": 0.1, "1/k": 1e6}),
)
ALL_UNITS = frozenset(name for family in _FAMILIES for name in family if name)
# Units that begin with milli or mega, and what the families mean by those of them that they have.
_PREFIXED = re.compile(r"[mM]((?:[A-ZΩ]|ohm)[a-z]*)")
_USUAL_PREFIXES = ("MPa", "mN", "mT")


@lru_cache(maxsize=1024)
def unit_name(text: str) -> str:
    """One spelling for a unit: `°C`, `deg C` and `℃` are all `c`, and `K min⁻¹` is `k/min`."""
    text = re.sub(r"°|degrees?|deg\.?|(?<![a-z])o(?=c)|[()\[\]{}]", "", plain(text).lower().replace("μ", "u"))
    text = re.sub(r"[ .·]?(min|s)\^?-1$", r"/\1", text.strip()).replace("_", "/").replace(" per ", "/")
    text = text.replace(" ", "").replace("^", "").strip("/.")
    text = re.sub(r"(?<=pa)[·⋅.*-]?s(?:ec)?$", "s", text)
    # An expansion, as in ×10⁻⁷ K⁻¹ or ppm/°C.
    expansion = re.fullmatch(r"(?:(ppm)|[x×*·]?(?:10|1?e)(-[67]))[.·/]?(?:/[kc]|1/[kc]|[kc]-1)", text)
    if expansion:
        return f"{expansion[1] or 'e' + expansion[2]}/k"
    return "1/k" if text in ("k-1", "c-1", "1/c") else text


def swaps_prefix(text: str, unit: str) -> bool:
    """Whether a text has a unit with mega for milli, or the reverse. One in lower case could be either."""
    stem = _PREFIXED.match(plain(unit))
    words = re.findall(rf"(?<![A-Za-z])[mM](?i:{stem[1]})(?![a-z])", plain(text)) if stem else ()
    return any(word[0] != plain(unit)[0] and not word.islower() for word in words)


def needs_case(unit: str) -> bool:
    """Whether a unit could be taken for another in lower case, as mOhm for MOhm. MPa and mT could not."""
    is_usual = unit_name(unit) in ALL_UNITS and not any(swaps_prefix(unit, one) for one in _USUAL_PREFIXES)
    return bool(_PREFIXED.match(plain(unit))) and not is_usual


@lru_cache(maxsize=256)
def column_suffix(unit: str) -> str:
    """A unit as it ends a column's name: `USD/kg` is `usd_kg`."""
    text = plain(unit).lower().replace("μ", "u").replace("%", "percent").replace("^", "")
    return re.sub(r"\W+", "_", text).strip("_")


@cache
def conversions(unit: str) -> dict[str, Conversion]:
    """Into this unit, from each `unit_name` that can be converted. An unknown unit has only itself."""
    own = unit_name(unit)
    family = next((family for family in _FAMILIES if own in family and not needs_case(unit)), {own: (1, 0)})
    scale, offset = family[own]
    found = {name: (a / scale, (b - offset) / scale) for name, (a, b) in family.items()}
    return found | {unit_name(column_suffix(unit)): (1, 0)}
