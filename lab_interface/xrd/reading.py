"""Any supported XRD file as one scan. The content decides the format, not the name."""

import re

import numpy as np

from glasschem.errors import GlassloopError
from lab_interface.reading.blocks import export_text
from lab_interface.reading.files import ZIP, check_size, is_workbook
from lab_interface.xrd import vendors
from lab_interface.xrd.columns import read_plain
from lab_interface.xrd.joining import join
from lab_interface.xrd.scan import ANODES, Contents, Scan

AXES = ("2theta", "q", "q_nm")

_TEXT_FORMATS = {
    "xrdml": re.compile(r"\A\s*<|<xrdMeasurement"),
    "ras": re.compile(r"\*RAS_(?:DATA|HEADER)_START"),
    "uxd": re.compile(r"^_(?:FILEVERSION|2THETA|COUNTS|CPS|STEPSIZE)", re.MULTILINE),
}
# No scan in 2θ that shows atomic structure ends below the first, and none in Q passes the second.
_SURELY_Q_BELOW, _SURELY_2THETA_ABOVE = 10.0, 30.0
_Q_STARTS_BELOW = 2.0


def read_scan(
    data: bytes,
    name: str,
    axis: str | None = None,
    *,
    anode: str | None = None,
    wavelength_angstrom: float | None = None,
    scan_number: int | None = None,
) -> Scan:
    """Read a file's bytes.

    `axis` (`2theta`, `q` in 1/Å, or `q_nm` in 1/nm), and `anode` or `wavelength_angstrom`, stand in
    for what the file does not say; what it does say stands. `scan_number` picks one of several, from 1.
    """
    check_size(len(data), name)
    if axis is not None and axis not in AXES:
        raise GlassloopError(f"The axis '{axis}' is not one of {', '.join(AXES)}.")
    given = _given_wavelength(anode, wavelength_angstrom)
    with np.errstate(all="ignore"):  # Scan refuses whatever overflowed
        contents = _contents(data, name)
        joined = join(contents.curves, scan_number, name)
    x, intensity, seams = joined.x, joined.y, np.array(joined.seams)
    notes = list(contents.notes)
    if joined.seams:
        notes.append("The scan was measured in pieces, which were brought to the scale of the first.")

    kind = contents.axis or axis
    if kind is None:
        # Radiation is given to turn angles into Q. A header may state it over either axis.
        kind = "2theta" if given else _axis_from_range(x, name, bool(contents.wavelength_angstrom))
        if kind == "q":
            notes.append(f"The axis has no name and ends at {x[-1]:.3g}, so it was read as Q in 1/Å.")
    elif axis and axis != kind:
        notes.append(f"The file gives its own axis ({kind}), which was used in place of {axis}.")
    if kind == "d":
        positive = x > 0
        x, intensity = 2 * np.pi / x[positive][::-1], intensity[positive][::-1]
        seams = 2 * np.pi / seams[seams > 0][::-1]
    if kind != "2theta":
        scale = 10 if kind == "q_nm" else 1
        return Scan(name, x / scale, intensity, "q", None, tuple(notes), tuple(seams / scale))

    wavelength = contents.wavelength_angstrom or given
    if wavelength is None:
        wavelength = ANODES["Cu"]
        notes.append("The file names no anode, so Cu Kα was assumed.")
    elif given and abs(given - wavelength) > 0.005:
        notes.append(f"The file gives its own wavelength ({wavelength:.4f} Å), used in place of {given:g} Å.")
    return Scan(name, x, intensity, "2theta", wavelength, tuple(notes), joined.seams)


def _given_wavelength(anode: str | None, wavelength_angstrom: float | None) -> float | None:
    if anode is None:
        return wavelength_angstrom
    if wavelength_angstrom is not None:
        raise GlassloopError("Give an anode or a wavelength, not both.")
    if anode.capitalize() not in ANODES:
        raise GlassloopError(f"The anode '{anode}' is not one of {', '.join(ANODES)}. Give its wavelength.")
    return ANODES[anode.capitalize()]


def _contents(data: bytes, name: str) -> Contents:
    if not data.strip():
        raise GlassloopError(f"{name} is empty.")
    if data.startswith(ZIP) and not is_workbook(data, name):
        return vendors.read_archive(data, name)
    if data.startswith(b"RAW") and b"\0" in data[:1000]:
        return vendors.read_raw(data, name)
    text = export_text(data, name)
    for kind, mark in _TEXT_FORMATS.items():
        if mark.search(text, 0, 20_000):
            return vendors.read_text(text, kind, name)
    if "*BEGIN" in text and "*COUNT" in text:
        return vendors.read_asc(text, name)
    return read_plain(text, name)


def _axis_from_range(x: np.ndarray, name: str, has_radiation: bool) -> str:
    if x[-1] > _SURELY_2THETA_ABOVE or (x[0] >= _Q_STARTS_BELOW and x[-1] > _SURELY_Q_BELOW):
        return "2theta"
    if x[-1] < _SURELY_Q_BELOW and not has_radiation:
        return "q"
    raise GlassloopError(
        f"{name} does not name its axis, and {x[0]:g} to {x[-1]:g} could be 2θ or Q. "
        "Give --axis 2theta or --axis q, or head the column '2theta' or 'Q'."
    )
