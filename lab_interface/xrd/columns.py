"""Scans saved as plain columns, with or without headings."""

import re

import numpy as np

from glasschem.errors import GlassloopError
from lab_interface.reading.blocks import Block, find_blocks, read_columns, split
from lab_interface.xrd.header import named_axis, stated_wavelength
from lab_interface.xrd.joining import with_factors
from lab_interface.xrd.scan import MIN_POINTS, Contents, Curve

_NOT_A_SCAN = re.compile(
    r"err|sig|esd|std|uncert|σ|calc|fit|b(?:ac)?k|bg|diff\b|resid|weight|time|temp|atten|monitor",
    re.IGNORECASE,
)
_NOT_AN_AXIS = re.compile(r"\W*(?:temp|time|wavenumber|raman|energy)", re.IGNORECASE)
_UNITS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# A block this short is numbers in the header, or a list of peaks, unless it continues the scan.
_SHORT_BLOCK = MIN_POINTS


def read_plain(text: str, name: str) -> Contents:
    """The scans in a table of numbers: side by side, or one under another."""
    found, prose = find_blocks(text, name)
    blocks = _scan_blocks(found)
    if not blocks:
        raise GlassloopError(
            f"{name} has no scan in it: expected at least {MIN_POINTS} rows with 2θ (or Q) and intensity."
        )
    curves: list[Curve] = []
    axes, n_skipped = [], 0
    for block in blocks:
        headings = _headings(block)
        columns = read_columns(block, list(range(block.width)), name)
        index = _axis_column(headings, columns, name)
        axes.append(named_axis(headings[index]) or (None if any(headings) else _axis_above(block)))
        for x, y in _curves(index, headings, columns):
            whole = np.isfinite(x) & np.isfinite(y)
            n_skipped += int((np.isfinite(x) != np.isfinite(y)).sum())
            curves.append((x[whole], y[whole]))
    if not curves:
        raise GlassloopError(f"{name} has no column of intensities beside its axis.")
    notes = (f"Rows left out for a missing number: {n_skipped}.",) if n_skipped else ()
    return Contents(curves, axes[0], stated_wavelength("\n".join(prose)), notes)


def _scan_blocks(found: list[Block]) -> list[Block]:
    """Blocks long enough to be scans. A remark or a repeated heading among the rows parts nothing."""
    blocks: list[Block] = []
    for block in found:
        if (
            blocks
            and block.width == blocks[-1].width
            and (len(block.above) == 1 or block.above == blocks[-1].above)
        ):
            blocks[-1].rows += block.rows
            blocks[-1].line_numbers += block.line_numbers
        elif len(block.rows) >= _SHORT_BLOCK:
            blocks.append(block)
    return blocks


def _headings(block: Block) -> list[str]:
    """Each column's heading, with its unit where that has a row of its own. Empty where there is none."""
    width, rows = block.width, []
    for line in block.above[-3:]:
        line = line.lstrip("#!;'% ") if block.separator != ";" else line.lstrip("#!'% ")
        if block.separator == " ":  # a unit in brackets belongs to the word before it
            line = _UNITS.sub(lambda unit: unit[0].replace(" ", ""), line)
            line = re.sub(r"(?<=\S) (?=[(\[])|(?<=\b2) (?=[Ttθ])", "", line)
        cells = split(line, block.separator)
        if len(cells) >= width and not any(cells[width:]) and sum(map(bool, cells)) > 1:
            rows.append(cells[:width])
        else:
            rows.clear()
    return [" ".join(cells).strip() for cells in zip(*rows, strict=True)] if rows else [""] * width


def _axis_above(block: Block) -> str | None:
    """The axis named on a line of its own above the numbers, as Fit2D writes it."""
    lines = (line.lstrip("#!;'% ") for line in reversed(block.above[-3:]))
    starts = (line for line in lines if re.match(r"q[ _]?[(\[/_]|q\W*$|2.?(?:th|θ)", line, re.IGNORECASE))
    return next(map(named_axis, starts), None)


def _is_steady(values: np.ndarray) -> bool:
    """Whether a column nearly always moves one way, as an axis does and an intensity does not."""
    steps = np.sign(np.diff(values[np.isfinite(values)]))
    return len(steps) > 0 and abs(steps.mean()) > 0.9


def _is_setting(values: np.ndarray) -> bool:
    """Whether a column stays as it is for long stretches, as a frame's number or an attenuation does."""
    changes = np.diff(values[np.isfinite(values)]) != 0
    return len(changes) > 0 and changes.mean() < 0.1


def _axis_column(headings: list[str], columns: dict[int, np.ndarray], name: str) -> int:
    for wanted in (("2theta",), ("q", "q_nm"), ("d",)):
        named = [index for index, heading in enumerate(headings) if named_axis(heading) in wanted]
        if named:  # 2θ goes before another angle, such as omega
            return next((index for index in named if "2" in headings[index]), named[0])
    filled = [index for index, values in columns.items() if np.isfinite(values).any()]
    steady = [index for index in filled if _is_steady(columns[index])] or filled or [0]
    row_numbers = len(steady) > 1 and len(filled) > 2 and (np.diff(columns[steady[0]]) == 1).all()
    index = steady[1] if row_numbers else steady[0]
    if _NOT_AN_AXIS.match(headings[index]):
        raise GlassloopError(f"{name} is not a diffraction scan: its axis is '{headings[index][:40]}'.")
    return index


def _curves(axis: int, headings: list[str], columns: dict[int, np.ndarray]) -> list[Curve]:
    """Each column of intensities with its axis, leaving out errors, fits and other units of the same."""
    curves: list[Curve] = []
    x = columns[axis]
    settings = [index for index, values in columns.items() if len(columns) > 2 and _is_setting(values)]
    for index, values in columns.items():
        if index == axis or index in settings or not np.isfinite(values).any():
            continue
        if len(columns) > 2:
            if curves and _is_steady(values) and headings[index] == headings[axis]:
                x = values  # the next sample brings its own axis
            other = curves and (_NOT_A_SCAN.search(headings[index]) or _proportional(values, curves[0][1]))
            if other or _is_steady(values):
                continue
        curves.append((x, values))
    for index in settings:
        curves = [(x, with_factors(y, columns[index])) for x, y in curves]
    is_xye = len(columns) == 3 and not headings[2]
    return curves[:1] if is_xye else curves


def _proportional(one: np.ndarray, other: np.ndarray) -> bool:
    return np.allclose(one * np.nanmax(other), other * np.nanmax(one), rtol=1e-3, equal_nan=True)
