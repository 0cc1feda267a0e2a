"""Bruker, Malvern Panalytical and Rigaku files. geddes reads their numbers.

It gives no wavelength, and applies an attenuator's factors only in XRDML.
"""

import itertools
import re
import struct
import zipfile
import zlib

import geddes
import numpy as np

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_TRACE_POINTS
from lab_interface.reading.files import open_archive
from lab_interface.xrd.header import stated_wavelength
from lab_interface.xrd.joining import with_factors
from lab_interface.xrd.scan import MAX_SCANS, Contents, Curve

# geddes holds a whole file in memory, so tags, lines and numbers are counted before it sees one.
MAX_MARKS = 3 * MAX_TRACE_POINTS + 100_000

_SCAN_MEMBERS = re.compile(r"RawData|DataContainer|Conditions|Profile|root\.xml", re.IGNORECASE)
_NUMBER = r"[+-]?\d++(?:\.\d*+)?(?:[eE][+-]?\d{1,3})?"
_RIGAKU_ROW = re.compile(rf"(?<![^\r\n\ufeff])[ \t]*+({_NUMBER})[ \t]++({_NUMBER})[ \t]++({_NUMBER})")
_ABSORBER_VIEW = re.compile(r'Start="(\d)"[^<>]{0,80}LogicName="AbsorptionFactor"')
_RAW3_ALPHA1_OFFSET = 624
_RAW4_FIRST_SEGMENT, _RAW4_HARDWARE_SEGMENT, _RAW4_ALPHA1_OFFSET = 61, 30, 80


def read_raw(data: bytes, name: str) -> Contents:
    """A Bruker RAW binary, of version 3 or 4."""
    if len(data) > 8 * MAX_TRACE_POINTS:
        raise _too_large(name)
    curves = _curves(data, "raw", name)
    offset = _raw4_alpha1_offset(data) if data.startswith(b"RAW4") else _RAW3_ALPHA1_OFFSET
    wavelength = struct.unpack_from("<d", data, offset)[0] if 0 < offset <= len(data) - 8 else None
    return Contents(curves, wavelength_angstrom=wavelength or None)


def _raw4_alpha1_offset(data: bytes) -> int:
    """Walk the header's segments, each of which starts with its kind and length. 0 where none has it."""
    offset = _RAW4_FIRST_SEGMENT
    while offset + 8 <= len(data):
        kind, length = struct.unpack_from("<II", data, offset)
        if kind == _RAW4_HARDWARE_SEGMENT:
            return offset + _RAW4_ALPHA1_OFFSET
        if kind in (0, 160) or length < 8:  # the first range starts here
            break
        offset += length
    return 0


def read_archive(data: bytes, name: str) -> Contents:
    """A Bruker BRML or Rigaku RASX archive."""
    try:
        with open_archive(data, name) as archive:
            names = archive.namelist()
            members = {member: archive.read(member) for member in names if _SCAN_MEMBERS.search(member)}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        if isinstance(error, GlassloopError):
            raise
        raise GlassloopError(f"{name} is damaged or locked: it cannot be unpacked.") from error
    if not members:
        raise GlassloopError(f"{name} is an archive with no scan in it.")
    _check_markup(b"".join(members.values()), name)
    kind = "brml" if any("DataContainer" in member for member in members) else "rasx"
    header = "".join(
        content.decode("utf-8", errors="replace") for member, content in members.items() if ".xml" in member
    )
    curves = _curves(data, kind, name)
    if kind == "brml":
        curves = _with_absorbers(curves, header)
    else:
        profiles = [content for member, content in members.items() if "Profile" in member]
        curves = _attenuated(curves, b"\n".join(profiles).decode(errors="replace"))
    return Contents(curves, wavelength_angstrom=stated_wavelength(header))


def _attenuated(curves: list[Curve], text: str) -> list[Curve]:
    """Rigaku's rows hold an angle, the counts, and the factor by which the attenuator lowered them."""
    factors = {(float(x), float(y)): float(factor) for x, y, factor in _RIGAKU_ROW.findall(text)}
    return [(x, y * [factors.get(point) or 1 for point in zip(x, y, strict=True)]) for x, y in curves]


def _with_absorbers(curves: list[Curve], text: str) -> list[Curve]:
    """Bruker's rows give the absorber's factor, and do not say whether the counts allow for it."""
    view = _ABSORBER_VIEW.search(text)
    if view is None:
        return curves
    cells = re.findall(rf"<Datum>(?:[^,<]*+,){{{view[1]}}}({_NUMBER})[,<]", text)
    parts = np.split(np.array(cells, dtype=float), np.cumsum([len(x) for x, _ in curves[:-1]], dtype=int))
    return [
        (x, with_factors(y, factors) if len(factors) == len(y) else y)
        for (x, y), factors in zip(curves, parts, strict=True)
    ]


def read_text(text: str, kind: str, name: str) -> Contents:
    """An XRDML, RAS or UXD file."""
    if kind == "ras":  # Rigaku's own software writes the count as 4251.0000000000, which geddes rejects.
        text = re.sub(r'(\*MEAS_DATA_COUNT\s{1,9}"\d+)\.0*"', r'\1"', text)
    data = text.encode()
    _check_markup(data, name)
    _check_numbers(text, name)
    curves = _curves(data, kind, name)
    return Contents(
        _attenuated(curves, text) if kind == "ras" else curves, wavelength_angstrom=stated_wavelength(text)
    )


def read_asc(text: str, name: str) -> Contents:
    """A Rigaku ASC file: for each range, its start, step and count, and then the counts."""
    ranges = text.split("*BEGIN", MAX_SCANS + 1)[1:]
    _check_numbers(text, name)
    _check_markup(text.encode(), name)
    if len(ranges) > MAX_SCANS:
        raise _too_many_scans(name)
    axis = re.search(r"\*SCAN_AXIS[ \t]*=(.*)", text)
    if axis and not re.search("2[ -]?theta", axis[1], re.IGNORECASE):
        raise GlassloopError(f"{name} scans {axis[1].strip()[:40]}, not 2θ.")
    return Contents([_asc_range(part, name) for part in ranges], wavelength_angstrom=stated_wavelength(text))


def _asc_range(text: str, name: str) -> Curve:
    lines = [line.strip() for line in text.splitlines()]
    fields = {key.strip(): value for key, _, value in (line.partition("=") for line in lines if "=" in line)}
    cells = " ".join(line for line in lines if not line.startswith("*")).replace(",", " ").split()
    try:
        start, step, count = (float(fields[key]) for key in ("*START", "*STEP", "*COUNT"))
        counts = np.array(cells, dtype=float)
    except (KeyError, ValueError) as error:
        raise GlassloopError(f"{name} is damaged: a range lacks its start, step or counts.") from error
    if len(counts) != count:
        raise GlassloopError(f"{name} is damaged or incomplete: it has {len(counts)} of {count:g} points.")
    return start + step * np.arange(len(counts)), counts


def _check_markup(data: bytes, name: str) -> None:
    if b"<!DOCTYPE" in data or b"<!ENTITY" in data:
        raise GlassloopError(
            f"{name} declares XML entities, which no diffractometer writes. It was not read."
        )
    if data.count(b"<") + max(data.count(b"\n"), data.count(b"\r")) > MAX_MARKS:
        raise _too_large(name)


def _check_numbers(text: str, name: str) -> None:
    if next(itertools.islice(re.finditer(r"[^\s,]+", text), MAX_MARKS, None), None):
        raise _too_large(name)


def _curves(data: bytes, kind: str, name: str) -> list[Curve]:
    """Every scan in a file. geddes gives no count of them, only an error past the last."""
    curves: list[Curve] = []
    for index in itertools.count():
        try:
            pattern = geddes.read_bytes(data, f"scan.{kind}", index=index)
        except (ValueError, OSError) as error:
            if curves and re.search("index|out of range", str(error)):
                break
            reason = str(error).removeprefix("Parse error: ")[:200]
            raise GlassloopError(f"{name} cannot be read as a .{kind} scan in 2θ: {reason}.") from error
        if index == MAX_SCANS:
            raise _too_many_scans(name)
        curves.append((np.array(pattern.x), np.array(pattern.y)))
        if sum(len(x) for x, _ in curves) > MAX_TRACE_POINTS:
            raise _too_large(name)
    return curves


def _too_large(name: str) -> GlassloopError:
    return GlassloopError(f"{name} holds more than the limit of {MAX_TRACE_POINTS:,} points.")


def _too_many_scans(name: str) -> GlassloopError:
    return GlassloopError(f"{name} holds more than the limit of {MAX_SCANS} scans. Export the one to judge.")
