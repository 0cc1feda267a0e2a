"""Entries as people type them, and as they read them."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from db.entries import Entry, Logged
from db.fields import CHOICES, DMAX_FIELDS, QUANTITIES, dmax_text
from db.suggestions import Suggestion
from glasschem.errors import GlassloopError

_ZERO_CELSIUS_K = 273.15
_LONGEST = 60
_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
_OTHER_UNITS = {"°c/min": "k/min", "c/min": "k/min", "um": "μm", "wt%": "%"}
_SYNONYMS = {
    "amorphous": ("am", "glass", "glassy", "fully_amorphous"),
    "partial": (
        "ac",
        "partly_crystalline",
        "partially_crystalline",
        "partly_amorphous",
        "partially_amorphous",
    ),
    "crystalline": ("cr", "crystal", "crystallised", "crystallized"),
    "melt_spin": ("spin", "ribbon", "melt_spun", "melt_spinning"),
    "oxidised": ("oxidized",),
    "not_filled": ("unfilled",),
}
_MEANINGS = {word: meaning for meaning, words in _SYNONYMS.items() for word in words}
_MISHAPS = {"failed": "failed", "oxidised": "oxidised", "not_filled": "mould not filled"}


def read_fields(texts: Mapping[str, str | None]) -> dict[str, Any]:
    """Typed text as the fields of an entry, with `dmax_mm` for both its bounds. A blank is None."""
    values: dict[str, Any] = {}
    problems = []
    for name, raw in texts.items():
        text = (raw or "").strip()
        try:
            if name == "dmax_mm":
                values.update(zip(DMAX_FIELDS, read_dmax(text) if text else (None, None), strict=True))
            elif text and name in QUANTITIES:
                values[name] = read_number(name, text)
            elif text and name in CHOICES:
                word = re.sub(r"[\s_-]+", "_", text.lower())
                values[name] = _MEANINGS.get(word, word if word in CHOICES[name] else text)
            else:
                values[name] = text or None
        except GlassloopError as error:
            problems.append(str(error))
    if problems:
        raise GlassloopError(" ".join(problems))
    return values


def read_number(name: str, text: str) -> float:
    """A number in its field's unit, with a decimal point or comma. A temperature may say that it is in °C."""
    quantity = QUANTITIES[name]
    match = (
        re.fullmatch(rf"([-+]?{_NUMBER}) ?(.*)", _plain(text), re.ASCII) if len(text) <= _LONGEST else None
    )
    unit = _OTHER_UNITS.get(match[2], match[2]) if match else None
    celsius = quantity.unit == "K" and unit in ("c", "°c", "oc", "degc")
    if not match or not (celsius or unit in ("", _plain(quantity.unit))):
        wanted = f" in {quantity.unit}{' or °C' * (quantity.unit == 'K')}" if quantity.unit else ""
        raise GlassloopError(f"{quantity.label} is '{text[:_LONGEST]}'; it must be a number{wanted}.")
    offset = _ZERO_CELSIUS_K if celsius else 0
    decimal, thousands = match[1].replace(",", "."), match[1].replace(",", "")
    if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        return float(decimal) + offset
    low, high = quantity.usual
    usual = [value for value in (float(decimal) + offset, float(thousands) + offset) if low <= value <= high]
    if len(usual) != 1:
        raise GlassloopError(
            f"{quantity.label} is '{text}'. Write {decimal} or {thousands}, whichever it is."
        )
    return usual[0]


def read_dmax(text: str) -> tuple[float | None, float | None]:
    """The bounds of 5, >5, <3 or 3-5."""
    plain = re.sub(r"\s|mm", "", _plain(text[:_LONGEST]))
    match = re.fullmatch(rf"(>=?|<=?|≥|≤)?({_NUMBER})|({_NUMBER})(?:[-–—~]|to)({_NUMBER})", plain, re.ASCII)
    if not match or len(text) > _LONGEST or re.search(r"[\d.,]\s+[\d.,]", text):
        raise GlassloopError(f"Dmax is '{text[:_LONGEST]}'; write it in mm, like 5, >5, <3 or 3-5.")
    if match[3]:
        return read_number("dmax_low_mm", match[3]), read_number("dmax_high_mm", match[4])
    sign, value = (match[1] or "=")[0], read_number("dmax_low_mm", match[2])
    return None if sign in "<≤" else value, None if sign in ">≥" else value


def describe(entry: Entry) -> str:
    """What an entry says, in a line: "3 mm rod, amorphous, Tg 685 K"."""
    parts = [f"{entry.diameter_mm:g} mm rod" if entry.diameter_mm else None, entry.melt_method]
    parts += [_MISHAPS.get(entry.outcome or ""), (entry.structure or "").replace("_", "-")]
    if dmax := dmax_text(entry.dmax_low_mm, entry.dmax_high_mm):
        parts.append(f"Dmax {dmax} mm")
    values = entry.values() | {"mass_loss_percent": entry.loss_percent and round(entry.loss_percent, 2)}
    for name, quantity in QUANTITIES.items():
        if values[name] is not None and name not in ("diameter_mm", *DMAX_FIELDS):
            label = quantity.label if len(quantity.label) == 2 else quantity.label.lower()
            parts.append(f"{label} {quantity.show(values[name])}")
    parts += [entry.crucible and f"{entry.crucible} crucible", entry.edx and f"EDX {entry.edx}"]
    return ", ".join(filter(None, parts))


def headline(entry: Logged) -> str:
    """An entry in a line: "entry 7, cast of A-01-a (Zr50Cu40Al10): 3 mm rod, amorphous"."""
    subject = f"entry {entry.number}, {entry.kind} of {entry.specimen or entry.sample} ({entry.formula})"
    return ": ".join(filter(None, [subject, describe(entry)]))


def describe_suggestion(suggestion: Suggestion) -> str:
    found = describe(Logged(number=0, sample="", formula="", **suggestion.suggested)) or "nothing for sure"
    state = f"accepted as entry {suggestion.entry}" if suggestion.state == "accepted" else suggestion.state
    return f"File {suggestion.id}, {suggestion.file_name} ({state}), suggests: {found}."


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").lower().split())
