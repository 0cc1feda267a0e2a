"""What the text around a scan's numbers says of its axis and its radiation."""

import re

from lab_interface.xrd.scan import ANODES, WAVELENGTH_RANGE_ANGSTROM

_HEADER_LENGTH = 400_000
_VALUE = r"(\d{1,3}[.,]\d{1,20}(?:e[+-]?\d{1,2})?)"
# Keys for Kα1 come first, since a file may list Kβ before it.
_WAVELENGTHS = [
    re.compile(rf"{key}(?:[^\d\n]{{1,40}}?){_VALUE}[ \"]{{0,2}}(nm)?", re.IGNORECASE)
    for key in (r"(?:alpha ?1|_WL1|WAVE_LENGTH1|K[aα]1)", r"(?:wave[ _]?length|lambda|λ)")
]
_NAMES = "|".join(ANODES)
_ANODE = re.compile(
    rf"(?:anode|target|tube)[ _]?(?:material|name)?\W{{1,8}}({_NAMES})\b"
    rf"|\b({_NAMES})[ _-]?K[ _-]?(?:alpha|α|a\b)",
    re.IGNORECASE,
)
_TWO_THETA = re.compile(r"(?:2|two)[ _*-]?(?:th|θ|q\b|t\b)|\btth|angle|\bdeg|°(?! ?C)", re.IGNORECASE)
_Q = re.compile(r"(?<![a-z\d])q(?![a-z\d])|scattering vector", re.IGNORECASE)
_D_SPACING = re.compile(r"\W*d(?:[ _-]?spacing|[ _]?[(\[/_]|\W*$)", re.IGNORECASE)


def stated_wavelength(text: str) -> float | None:
    """The wavelength in ångström that a header gives, as a number or by its anode."""
    low, high = WAVELENGTH_RANGE_ANGSTROM
    if len(text) > 2 * _HEADER_LENGTH:  # settings come before the points, or after them
        text = text[:_HEADER_LENGTH] + text[-_HEADER_LENGTH:]
    for pattern in _WAVELENGTHS:
        if match := pattern.search(text):
            value = float(match[1].replace(",", "."))
            in_metres = value < 1e-8
            value *= 1e10 if in_metres else 10 if "nm" in match[0].lower() else 1
            if low <= value <= high:
                return value
    anode = _ANODE.search(text)
    return ANODES[(anode[1] or anode[2]).capitalize()] if anode else None


def named_axis(heading: str) -> str | None:
    """The axis that a column's heading names: `2theta`, `q`, `q_nm`, `d` or none."""
    if _Q.search(heading):
        return "q_nm" if re.search("nm|nanomet", heading, re.IGNORECASE) else "q"
    if _TWO_THETA.search(heading):
        return "2theta"
    return "d" if _D_SPACING.match(heading) else None
