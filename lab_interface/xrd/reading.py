"""Any supported XRD file as one scan. The content decides the format, not the name."""

import re

import numpy as np

from glasschem.errors import GlassloopError
from lab_interface.files import check_size, decode
from lab_interface.xrd import vendors
from lab_interface.xrd.columns import read_plain
from lab_interface.xrd.scan import ANODES, MIN_POINTS, Contents, Scan

AXES = ("2theta", "q", "q_nm")
Curve = tuple[np.ndarray, np.ndarray]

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
        x, intensity = _one_curve(contents.curves, scan_number, name)
    notes = list(contents.notes)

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
    if kind != "2theta":
        return Scan(name, x / 10 if kind == "q_nm" else x, intensity, "q", None, tuple(notes))

    wavelength = contents.wavelength_angstrom or given
    if wavelength is None:
        wavelength = ANODES["Cu"]
        notes.append("The file names no anode, so Cu Kα was assumed.")
    elif given and abs(given - wavelength) > 0.005:
        notes.append(f"The file gives its own wavelength ({wavelength:.4f} Å), used in place of {given:g} Å.")
    return Scan(name, x, intensity, "2theta", wavelength, tuple(notes))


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
    if data.startswith(b"PK\x03\x04"):
        return vendors.read_archive(data, name)
    if data.startswith(b"RAW") and b"\0" in data[:1000]:
        return vendors.read_raw(data, name)
    text = decode(data, name)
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


def _one_curve(curves: list[Curve], scan_number: int | None, name: str) -> Curve:
    """The scan asked for, or the only one. Ranges that follow on from each other make one."""
    scans = [_rising(*part) for curve in curves for part in _passes(*curve)]
    if min((len(x) for x, _ in scans), default=0) < 2:
        raise GlassloopError(f"{name} has no scan in it: a scan needs at least {MIN_POINTS} points.")
    if scan_number is not None:
        if not 1 <= scan_number <= len(scans):
            raise GlassloopError(f"{name} has no scan {scan_number}: it holds {len(scans)}.")
        return scans[scan_number - 1]
    x, y = scans[0]
    for next_x, next_y in scans[1:]:
        margin = 0.1 * min(np.ptp(x), np.ptp(next_x))
        if not -margin <= next_x[0] - x[-1] <= 5 * np.median(np.diff(next_x)):
            raise GlassloopError(
                f"{name} holds {len(scans)} scans. Choose one with --scan, or export it on its own."
            )
        # Ranges may be counted for different times, and a step between them would look like a peak.
        ratio = np.median(y[-15:]) / np.median(next_y[:15])
        new = next_x > x[-1]
        x, y = np.r_[x, next_x[new]], np.r_[y, next_y[new] * (ratio if 0 < ratio < np.inf else 1)]
    return x, y


def _passes(x: np.ndarray, y: np.ndarray) -> list[Curve]:
    """Part rows where the axis starts over. Rows in no order at all are one scan, to be sorted."""
    steps = np.sign(np.diff(x))
    starts = np.flatnonzero(steps == (-1 if steps.sum() >= 0 else 1)) + 1
    if np.diff(np.r_[0, starts, len(x)]).min() < MIN_POINTS:
        return [(x, y)]
    return list(zip(np.split(x, starts), np.split(y, starts), strict=True))


def _rising(x: np.ndarray, y: np.ndarray) -> Curve:
    """Sort by position, and average points whose positions were rounded to the same value."""
    positions, group = np.unique(x, return_inverse=True)
    return positions, np.bincount(group, y) / np.bincount(group)
