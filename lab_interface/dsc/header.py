"""What the text around the numbers says: the maker, the sign convention and the heating rate."""

import re
from dataclasses import dataclass

from glasschem.errors import GlassloopError


@dataclass(frozen=True)
class Maker:
    """A maker's export, and its software's defaults for what the export leaves unsaid."""

    name: str
    mark: str
    usual_exo: str | None = None
    temperature_unit: str | None = None
    minutes_per_time_unit: float | None = None


_MAKERS = (
    Maker("NETZSCH", r"#FORMAT:\W{0,40}NETZSCH|#EXPORTTYPE"),
    Maker("PerkinElmer Pyris", r"Pyris|Unsubtracted|Method Steps:", "down", "C", 1.0),
    Maker("TA Universal Analysis", r"^StartOfData", "up"),
    Maker("TA TRIOS", r"^\[step\]|Trios version|Heat Flow \(Normalized\)", "up"),
    Maker("Mettler Toledo", r"METTLER|^Curve Values:|Index\W{1,40}(?:t|Ts|Tr|Abscissa)\b", "up"),
    Maker("Setaram", r"(?i:setaram|calisto)|Furnace.{1,80}Sample.{1,80}HeatFlow", "up", "C", 1 / 60),
)
PLAIN = Maker("plain columns", "")

_NETZSCH_SIGN = re.compile(r"^\W{0,3}EXO:[\s,;\"]{0,80}([+-]?1)", re.MULTILINE)
_SIGN = re.compile(
    r"(?<![a-z])(exo|endo)(?:therm(?:ic|al|s)?)?(?:[\s_]direction)?[\s_:=,;\"(\[-]{0,40}(?:is |are )?"
    r"(up|down|positive|negative|↑|↓|\^)(?:wards?)?(?![a-z])|\^(exo|endo)",
    re.IGNORECASE,
)
_PER_MINUTE = {"min": 1, "s": 60, "h": 1 / 60}
_RATE_UNIT = (
    r"(?:K|[^\x00-\x7f]{0,3} ?C|deg ?C|℃) ?"
    r"(?:/ ?|[.*·]?(?=\w+\^?(?:-1|⁻¹)))(min|s|h)(?:ute|ec(?:ond)?|r|our)?(?![a-z])"
)
_RATE = re.compile(rf"(?<![\d.-])(?<!\d,)(\d{{1,6}}(?:[.,]\d{{1,6}})?)[ \t,;]?\(?{_RATE_UNIT}")
_NETZSCH_RAMP = re.compile(r"(-?\d{1,4})[^\d/]{0,6}/(\d{1,4}(?:[.,]\d{1,4})?)\(K/min\)/(-?\d{1,4})")
_RATE_FIELD = re.compile(
    rf"(?i:rate)\W{{1,4}}{_RATE_UNIT}[-^1⁻¹]{{0,3}}[\s)\]:=,;]{{1,8}}(\d{{1,6}}(?:[.,]\d{{1,6}})?)"
)


def find_maker(text: str) -> Maker:
    return next((maker for maker in _MAKERS if re.search(maker.mark, text, re.MULTILINE)), PLAIN)


def stated_exo(text: str, name: str) -> str | None:
    """The way exotherms point, "up" or "down", where the file says."""
    ups = {not sign.startswith("-") for sign in _NETZSCH_SIGN.findall(text)} or {
        ((kind or marked).lower() == "exo") == (way.lower() not in ("down", "negative", "↓"))
        for kind, way, marked in _SIGN.findall(text)
    }
    if len(ups) > 1:
        raise GlassloopError(f"{name} says both that exotherms point up and down. Settle it with --exo.")
    return ("up" if ups.pop() else "down") if ups else None


def stated_rate_k_min(text: str) -> float | None:
    """The heating rate, where the text names just one, by the second, minute or hour."""
    found = _RATE.findall(text) + [field[::-1] for field in _RATE_FIELD.findall(text)]
    rates = {float(f"{float(rate.replace(',', '.')) * _PER_MINUTE[per]:.3g}") for rate, per in found}
    return rates.pop() or None if len(rates) == 1 else None


def netzsch_rates_k_min(text: str) -> list[float]:
    """The programmed rate of each curve in a NETZSCH export, negative for a cooling."""
    line = re.search(r"^\W{0,3}RANGE:.*", text, re.MULTILINE)
    return [
        float(rate.replace(",", ".")) * (1 if int(end) > int(start) else -1)
        for start, rate, end in _NETZSCH_RAMP.findall(line[0] if line else "")
    ]
