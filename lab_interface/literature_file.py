"""A user's own literature: any table that `import` would take, or one that classes its alloys.

A literature holds values and classes, but no bounds. What is left out for that or another reason is logged.
"""

import logging
import re
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from agent.evidence import read_evidence
from db.fields import SHAPE, clean_text
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.evidence import BOUNDS, findings
from glasschem.literature import ABOUT_REPORTS, CLASSES, as_declared, tidy_literature
from glasschem.schema.headers import find
from glasschem.schema.items import BULK_MM
from glasschem.schema.numbers import ceiling_for, decimal_mark, read_number
from glasschem.schema.spelling import Cell, plain
from glasschem.systems import MaterialSystem
from lab_interface.plausibility import doubts
from lab_interface.tables.classes import class_columns, names_class, read_classes
from lab_interface.tables.columns import Column, Layout, read_layout
from lab_interface.tables.headers import IDENTITY, rank_any
from lab_interface.tables.importing import add_table
from lab_interface.tables.offers import numeric_columns
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import Problems, listed, without_options
from lab_interface.tables.rows import RowReader
from lab_interface.tables.sheets import Source, name_of, read_sheet
from lab_interface.tables.table import Table
from lab_interface.tables.text import has_no_value, is_blank, read_text
from lab_interface.tables.vocabulary import as_word

_LOG = logging.getLogger("glassloop")
# With the system's properties, all that bears on what a row says. A date that is only a year does no harm.
_FIELDS = {
    *(*IDENTITY, "component", "basis", "melt_method", "outcome", "failed"),
    *(*SHAPE, "casting_method", "wheel_speed_m_s", "structure", *BOUNDS),
}
_SOURCE_HEADERS = ("source", "reference", "ref", "doi")
# A bracket whose ends are within this factor stands in for a value, which is then at most 41% out.
_NARROW = 2


def read_literature(source: Source, system: MaterialSystem) -> pd.DataFrame:
    """The table as `tidy_literature` gives it, with its other columns of numbers as they are declared."""
    declared, system = system, system.built_in
    special = list(system.properties)
    name, rank = name_of(source), partial(_rank, system=system)
    with without_options():
        layout = read_layout(read_sheet(source, rank), name, system, rank)
        classing = class_columns(layout)
        citing = [column for column in layout.columns if as_word(column.header) in _SOURCE_HEADERS][:1]
        read = [
            c
            for c in layout.columns
            if c.field in {*_FIELDS, *special, *system.schema.counted_as} and c not in classing
        ]
        reader = RowReader(replace(layout, columns=read), system, TableOptions(), Problems(name))
        placeholders = _clear_placeholders(reader, classing)
        table = reader.read_all()
        classed = _classed(reader, table, classing, citing)
        spare = [
            c
            for c in layout.columns
            if c.header not in ABOUT_REPORTS
            and c not in (*classing, *citing)
            and (not c.field or c.item)
            and c.field not in (*system.schema.recorded, *BOUNDS)
        ]
        numeric = numeric_columns(layout, spare)
        others, unread = _other_numbers(reader, numeric, table, classed)
        found = _findings(table, system)
    whole = pd.concat([classed, found.filter(["formula", *CLASSES, *special]), others]).sort_index(
        kind="stable"
    )
    said = whole.drop(columns=["formula", "source"], errors="ignore").dropna(how="all")
    bounded = found.index[found[BOUNDS].notna().any(axis=1) & ~found["has_value"]]
    unsure = [n for n, entry in table.entries.items() if entry.size_mm and not entry.structure]
    notes: dict[str, Sequence[object]] = {
        "Columns that are not used": _filled_headers(layout, [*read, *classing, *citing, *numeric]),
        "Columns that count once campaign.toml declares them": [
            c.header for c in numeric if not find(c.header, declared.schema)
        ],
        "Rows in which such a column has no plain number, which is left out": unread,
        "Rows that give nothing to learn from": sorted(set(layout.body) - set(said.index)),
        "Rows with a rod's diameter but no structure (for a critical diameter, call the column Dmax)": unsure,
        "Rows that only bound Dmax, which is used in full only if they are imported": sorted(set(bounded)),
        "Rows whose Dmax is taken for a placeholder, and left out": placeholders,
        "Rows with unusual values, used as they stand": [
            n for n, one in table.entries.items() if doubts(one, system.schema) or n in table.doubts
        ],
    }
    lines = [f"{words}: {listed(items)}." for words, items in notes.items() if items]
    if said.empty:
        usable = ", ".join(("structure", *system.properties))
        raise GlassloopError(
            "\n".join([f"{name} has no result that a literature can use ({usable}).", *lines])
        )
    literature = as_declared(tidy_literature(whole, system), declared)
    for line in lines:
        _LOG.warning("%s: %s", name, line)
    return literature


def _rank(row: Sequence[Cell], system: MaterialSystem) -> int:
    """A class counts as a result."""
    return rank_any(["structure" if names_class(cell) else cell for cell in row], system)


def _clear_placeholders(reader: RowReader, classing: Sequence[Column]) -> list[int]:
    """Compilations fill Dmax with 0, or with a nominal thickness where the class is ribbon or crystal."""
    cleared = []
    by_word = [column for column in classing if as_word(column.header) != "bulk"]
    for number, row in reader.layout.body.items():
        with reader.problems.at(number):
            not_bulk = read_classes(row, by_word).get("bulk") == 0
            for column in (column for column in reader.columns if column.field == "dmax_mm"):
                size = re.fullmatch(r"([\d.,]+) ?(?:mm)?", plain(row[column.index]))
                if size and (not_bulk or not size[1].strip("0.,")):
                    row[column.index] = ""
                    cleared.append(number)
    return cleared


def _classed(
    reader: RowReader, table: Table, classing: Sequence[Column], citing: Sequence[Column]
) -> pd.DataFrame:
    """By row number: the formula, classes and source of each row that has a class or a source."""
    found = {}
    for number, row in reader.layout.body.items():
        with reader.problems.at(number):
            classes = read_classes(row, classing)
            cell = row[citing[0].index] if citing else ""
            cited = {} if is_blank(cell) else {"source": clean_text(read_text(cell), "source")}
            entry = table.entries.get(number)
            if classes or (cited and entry):
                formula = (entry and entry.formula) or reader.read_formula(number, row)
                if classes and not formula:
                    raise GlassloopError("it has a class but no formula.")
                if formula:
                    found[number] = {"formula": formula, **classes, **cited}
    return pd.DataFrame.from_dict(found, orient="index")


def _other_numbers(
    reader: RowReader, columns: Sequence[Column], table: Table, classed: pd.DataFrame
) -> tuple[pd.DataFrame, list[int]]:
    """By row number: the formula and these columns' numbers, unless it is no glass. And the rows not read."""
    body, found, unread = reader.layout.body, {}, []
    marks = {one: decimal_mark([row[one.index] for row in body.values()]) for one in columns}
    crystals = {
        n
        for n, entry in table.entries.items()
        if entry.structure not in (None, "amorphous") or entry.went_wrong
    }
    crystals.update(classed.index[classed["glass"] == 0] if "glass" in classed else ())
    for number, row in body.items():
        cells = {
            one: row[one.index]
            for one in columns
            if number not in crystals and not has_no_value(row[one.index])
        }
        values: dict[str, float] = {}
        for column, cell in cells.items():
            with suppress(GlassloopError):
                values[column.header] = read_number(cell, "", ceiling=ceiling_for(cell, marks[column]))
        unread += [number] * (len(values) < len(cells))
        with reader.problems.at(number):
            entry = table.entries.get(number)
            if values and (formula := (entry and entry.formula) or reader.read_formula(number, row)):
                found[number] = {"formula": formula, **values}
    return pd.DataFrame.from_dict(found, orient="index").join(classed.filter(["source"])), unread


def _findings(table: Table, system: MaterialSystem) -> pd.DataFrame:
    """By row number: what the results say, by the rules that hold for a lab's own."""
    with tempfile.TemporaryDirectory() as folder, Log.create(Path(folder, "log.db"), system.name, "") as log:
        rows = {
            entry.number: row for row, entry in add_table(log, table, TableOptions(confirm=True)).new.items()
        }
        results = log.results()
    # Published AM, AC and CR are the classes of ribbons, unless the table speaks of how things were made.
    if not {*SHAPE, "casting_method"} & {column.field for column in table.columns}:
        results["process"] = results["process"].mask(results["dmax_high_mm"].isna(), system.quickest)
    evidence = findings(read_evidence(results, system), schema=system.schema).drop(columns="source")
    evidence.index = evidence.index.map(rows).to_numpy()
    low, high = (evidence[name] for name in BOUNDS)
    exact = low.where(low == high)
    floor, ceiling, measured = (
        values.groupby(evidence["formula"].to_numpy()).transform(how)
        for values, how in ((low, "max"), (high, "min"), (exact, "count"))
    )
    narrow = (measured == 0) & (floor <= ceiling) & (ceiling <= _NARROW * floor)
    return evidence.assign(
        bulk=np.select([low >= BULK_MM, high <= BULK_MM], [1, 0], np.nan),
        dmax_mm=exact.mask(narrow & (low.notna() | high.notna()), np.sqrt(floor * ceiling)),
        has_value=narrow | (measured > 0),
    )


def _filled_headers(layout: Layout, used: Iterable[Column]) -> list[str]:
    """The headers of the columns that hold something and are not `used`."""
    unused = sorted(set(layout.columns) - set(used), key=lambda column: column.index)
    return [c.header for c in unused if not all(is_blank(row[c.index]) for row in layout.body.values())]
