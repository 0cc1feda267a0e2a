"""Reads a DSC export, as text or a workbook: NETZSCH, Mettler, TA, PerkinElmer, Setaram or plain columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glasschem.display import ZERO_CELSIUS_K
from glasschem.errors import GlassloopError
from lab_interface.dsc.columns import Layout, find_layout, heading_choices
from lab_interface.dsc.header import (
    PLAIN,
    Maker,
    find_maker,
    netzsch_rates_k_min,
    stated_exo,
    stated_rate_k_min,
)
from lab_interface.dsc.segments import breaks, cut, make_segment
from lab_interface.dsc.trace import MAX_RATE_K_MIN, Segment, Trace, check_values
from lab_interface.reading.blocks import Block, export_text, find_blocks, read_columns, split
from lab_interface.reading.files import check_size

MIN_POINTS = 20
MAX_SEGMENTS = 1000
_LEAST_ROWS = 10
_COLDEST_RUN_K = 77.0  # liquid nitrogen: a lower number cannot be in kelvin
_WIDEST_ANGLE = 165.0
_DIFFRACTION = re.compile(
    r"(?:2|two)[ _*-]?(?:theta|θ)|\banode\W{1,8}(?:cu|co|mo|cr|fe|ag)\b|K[ _-]?(?:alpha|α)"
    r"|\*RAS_|\*SCAN_AXIS|<xrdMeas",
    re.IGNORECASE,
)
_TO_KELVIN = {"K": (1.0, 0.0), "C": (1.0, ZERO_CELSIUS_K), "F": (5 / 9, ZERO_CELSIUS_K - 32 * 5 / 9)}


def read_trace(
    data: bytes,
    name: str,
    *,
    unit: str | None = None,
    exo: str | None = None,
    heating_rate_k_min: float | None = None,
    segment: int | None = None,
    columns: tuple[int, int] | None = None,
) -> Trace:
    """Read a DSC export. Each option settles what the file leaves unsaid, or overrules it.

    `unit` is "K", "C" or "F". `exo` is the way exotherms point, "up" or "down". `segment` is the one to
    analyse. `columns` gives the places of temperature and heat flow, counted from 1.
    """
    check_size(len(data), name)
    if unit is not None and unit not in _TO_KELVIN:
        raise GlassloopError(f"The temperature unit is K, C or F, not '{unit}'.")
    if heating_rate_k_min is not None and not 0 < heating_rate_k_min <= MAX_RATE_K_MIN:
        raise GlassloopError(
            f"A heating rate is above 0 and at most {MAX_RATE_K_MIN:g} K/min, not {heating_rate_k_min}."
        )
    blocks, prose = find_blocks(export_text(data, name), name)
    text = "\n".join(prose)
    maker = find_maker(text)
    if maker is PLAIN and not (columns or unit) and _DIFFRACTION.search(text):
        raise GlassloopError(f"{name} is an XRD scan, not a DSC run.")
    tables = _tables(blocks, columns, name)
    notes: list[str] = []
    pieces: list[tuple[int | None, np.ndarray]] = []
    temperatures_k = []
    for block, layout in tables:
        if layout.headings and not columns:
            _check_width(block, layout, name)
        temperature_k, curves = _curves(block, layout, maker, unit, name, notes)
        temperatures_k.append(temperature_k)
        for curve in curves:
            pieces += _pieces(curve, name)
        _check_count(len(pieces), name)
    every_k = np.concatenate(temperatures_k)
    if (n_whole := sum(len(points) for _, points in pieces)) < MIN_POINTS:
        raise GlassloopError(
            f"{name} has {n_whole} points with a temperature and a heat flow; "
            f"a run needs at least {MIN_POINTS}."
        )
    segments = _segments(pieces, text)
    if heating_rate_k_min is not None:
        segments = [
            replace(each, rate_k_min=heating_rate_k_min) if each.kind == "heating" else each
            for each in segments
        ]
    return Trace(
        name=name,
        segments=tuple(segments),
        n_points=len(every_k),
        first_k=float(every_k[0]),
        last_k=float(every_k[-1]),
        format=maker.name,
        signal_unit=tables[0][1].signal_unit,
        exo=exo or _exo_of_capacity(tables[0][1], pieces) or stated_exo(text, name),
        usual_exo=maker.usual_exo,
        chosen=segment,
        notes=tuple(dict.fromkeys(notes)),
    )


def _exo_of_capacity(layout: Layout, pieces: list[tuple[int | None, np.ndarray]]) -> str | None:
    """A heat capacity rises with endotherms, whichever way the header says that the heat flow points."""
    if not layout.is_heat_capacity:
        return None
    return "down" if np.median(np.concatenate([points[:, 1] for _, points in pieces])) > 0 else "up"


def _check_count(n_segments: int, name: str) -> None:
    if n_segments > MAX_SEGMENTS:
        raise GlassloopError(
            f"{name} has more than the limit of {MAX_SEGMENTS:,} segments. Are its rows in order?"
        )


def _tables(blocks: list[Block], columns: tuple[int, int] | None, name: str) -> list[tuple[Block, Layout]]:
    """The blocks that hold heat flow, each with its layout."""
    if not blocks:
        raise GlassloopError(f"{name} has no columns of numbers. Export the run as text or CSV.")
    _check_count(len(blocks), name)
    largest = max(blocks, key=lambda block: len(block.rows))
    tables: list[tuple[Block, Layout]] = []
    follows = False
    for block in blocks:
        layout = find_layout(block)
        if columns and (block is largest or (layout and block.width == largest.width)):
            layout = _chosen_layout(block, layout, columns, name)
        if layout:
            tables.append((block, layout))
        elif follows and len(block.above) <= 2 and block.width == tables[-1][0].width:
            # A remark or a damaged row has interrupted the table.
            tables[-1][0].rows += block.rows
            tables[-1][0].line_numbers += block.line_numbers
        else:
            follows = False
            continue
        follows = True
    if tables:  # but for the few rows of a calibration
        return [table for table in tables if len(table[0].rows) >= _LEAST_ROWS] or tables
    headings = next(filter(None, heading_choices(largest)), [])
    if largest.width == 2 and len(headings) != 2:
        return [(largest, Layout(((0, 1),)))]
    found = (
        f"Its headings are {', '.join(headings)[:200]}"
        if headings
        else f"Its {largest.width} columns have no headings"
    )
    raise GlassloopError(
        f"{name} does not name a temperature and a heat flow column. {found}. "
        "If it is a DSC run, give their places, as in --columns 2 3."
    )


def _check_width(block: Block, layout: Layout, name: str) -> None:
    """More numbers than headings would shift the columns, as unquoted decimal commas do."""
    row = len(block.rows) // 2
    n_cells = len(split(block.rows[row].rstrip(block.separator + " "), block.separator))
    if n_cells > len(layout.headings):
        raise GlassloopError(
            f"{name}, line {block.line_numbers[row]}: {n_cells} values stand under {len(layout.headings)} "
            "headings. If commas mark both decimals and columns, export it with semicolons. "
            "Otherwise give the columns' places, as in --columns 2 3."
        )


def _chosen_layout(block: Block, found: Layout | None, columns: tuple[int, int], name: str) -> Layout:
    if columns[0] == columns[1] or not all(1 <= column <= block.width for column in columns):
        raise GlassloopError(
            f"{name} has {block.width} columns, so --columns takes two different numbers from 1 to "
            f"{block.width}, not {columns[0]} and {columns[1]}."
        )
    curves = ((columns[0] - 1, columns[1] - 1),)
    if found:
        return replace(found, curves=curves)
    return Layout(curves, tuple(next(filter(None, heading_choices(block)), [])))


def _unit(values: np.ndarray, layout: Layout, maker: Maker, name: str, notes: list[str]) -> str:
    if layout.temperature_unit:
        return layout.temperature_unit
    if maker.temperature_unit:
        notes.append(f"No temperature unit is stated: {maker.name}'s default, °C, was used (--unit).")
        return maker.temperature_unit
    if len(values) == 0 or np.percentile(values, 1) < _COLDEST_RUN_K:
        notes.append("No temperature unit is stated: the run starts too low for K, so °C was used (--unit).")
        return "C"
    raise GlassloopError(
        f"{name} does not say whether its temperatures ({values.min():g} to {values.max():g}) "
        "are in K or °C. Give --unit K or --unit C, or put the unit in the column's heading."
    )


def _could_be_scan(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether bare columns span no more than an angle can, and scatter as counts do."""
    y = y[np.isfinite(y)]
    if min(len(x), len(y)) < MIN_POINTS or not 0 <= x.min() < x.max() < _WIDEST_ANGLE:
        return False
    return bool((y < 0).mean() < 0.2 and np.median(np.abs(np.diff(y, 2))) > 3e-4 * np.median(np.abs(y)))


def _lost_rows(block: Block, layout: Layout, read: np.ndarray, name: str) -> list[str]:
    """A note on the rows that gave no point. Many with numbers that cannot be read refuse the file."""
    lost = np.flatnonzero(~read)
    if len(lost) > max(2, 0.02 * len(read)):
        row = lost[len(lost) // 2]
        cells = dict(enumerate(split(block.rows[row], block.separator)))
        if all(re.search(r"\d", cells.get(index, "")) for index in layout.curves[0]):
            raise GlassloopError(
                f"{name}, line {block.line_numbers[row]}: '{block.rows[row][:80]}' is one of "
                f"{len(lost):,} rows whose numbers cannot be read. Save them plainly, as in -0.125."
            )
    if read[: len(read) - len(lost)].all():  # only a footer, or the last moments of the run
        return []
    first = block.line_numbers[lost[0]]
    return [f"Rows with a missing number were left out: {len(lost):,}, the first at line {first}."]


def _curves(
    block: Block, layout: Layout, maker: Maker, unit: str | None, name: str, notes: list[str]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """A table's temperatures in K, and each curve as rows of (temperature, signal, minutes, segment)."""
    extras = [index for index in (layout.time, layout.segment) if index is not None]
    values = read_columns(block, [index for curve in layout.curves for index in curve] + extras, name)
    time, label = (
        np.full(len(block.rows), np.nan) if index is None else values[index]
        for index in (layout.time, layout.segment)
    )
    # Universal Analysis marks the ends of its segments with rows at a negative time.
    marker = (time < 0) & (maker.name == "TA Universal Analysis")
    whole = [np.isfinite(values[t]) & np.isfinite(values[flow]) & ~marker for t, flow in layout.curves]
    notes += _lost_rows(block, layout, np.any(whole, axis=0) | marker, name)
    temperature = np.fmax.reduce([values[t] for t in {t for t, _ in layout.curves}])
    temperature = temperature[np.isfinite(temperature) & ~marker]
    if not (unit or layout.headings) and _could_be_scan(temperature, values[layout.curves[0][1]]):
        raise GlassloopError(
            f"{name} looks like an XRD scan: its columns have no headings, and run like angles and counts. "
            "If it is a DSC run, give --unit C."
        )
    scale, offset_k = _TO_KELVIN[unit or _unit(temperature, layout, maker, name, notes)]
    with np.errstate(over="ignore"):
        time_min = time * (layout.minutes_per_time_unit or maker.minutes_per_time_unit or np.nan)
    curves = [
        np.column_stack([values[t] * scale + offset_k, values[flow], time_min, label])[keep]
        for (t, flow), keep in zip(layout.curves, whole, strict=True)
    ]
    for curve in curves:
        check_values(curve[:, 0], curve[:, 1], name)
    return temperature * scale + offset_k, [curve for curve in curves if len(curve) >= 3]


def _pieces(curve: np.ndarray, name: str) -> list[tuple[int | None, np.ndarray]]:
    """A curve's segments: as the file numbers them, or else cut where the temperature turns."""
    label = curve[:, 3]
    numbered = bool(np.all((np.abs(label) <= MAX_SEGMENTS) & (label == np.round(label))))
    at = (np.flatnonzero(np.diff(label)) + 1).tolist() if numbered else breaks(curve[:, 0], curve[:, 2])
    _check_count(len(at), name)
    return [(int(piece[0, 3]) if numbered else None, piece[:, :3]) for piece in cut(curve, at)]


def _segments(pieces: list[tuple[int | None, np.ndarray]], text: str) -> list[Segment]:
    numbers = [number for number, _ in pieces if number is not None]
    if len(set(numbers)) < len(pieces):
        numbers = list(range(1, len(pieces) + 1))
    rates_k_min: Sequence[float | None] = netzsch_rates_k_min(text)
    if len(rates_k_min) != len(pieces):
        rates_k_min = [stated_rate_k_min(text)] * len(pieces)
    return [
        make_segment(number, points, rate_k_min)
        for number, (_, points), rate_k_min in zip(numbers, pieces, rates_k_min, strict=True)
    ]
