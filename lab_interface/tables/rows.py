"""A table's rows as entries for the log. Nothing here needs a log."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from db.entries import Entry
from db.fields import AS_WRITTEN, TEMPERATURES, clean_id
from db.placing import check_fits
from glasschem.errors import GlassloopError, shown
from glasschem.progress import Progress, silent
from glasschem.schema import viscosities
from glasschem.schema.numbers import is_qualified, number_readings
from glasschem.schema.schema import SHARED
from glasschem.schema.spelling import Cell, as_text
from glasschem.systems import MaterialSystem
from lab_interface.tables.amounts import SUMMARY, CompositionReader
from lab_interface.tables.columns import Column
from lab_interface.tables.dates import settle_order
from lab_interface.tables.layout import Layout, layout_of, read_layout
from lab_interface.tables.offers import offers_in
from lab_interface.tables.options import TableOptions
from lab_interface.tables.predictions import Predicted, clear_predictions
from lab_interface.tables.problems import Problems
from lab_interface.tables.shaping import is_whole_formula
from lab_interface.tables.sheets import Source
from lab_interface.tables.table import Table
from lab_interface.tables.text import is_blank, read_text


def read_table(
    source: Source, system: MaterialSystem, options: TableOptions, predicted: Predicted | None = None
) -> Table:
    """Read every row. The caller adds its own problems to the table's, then calls `problems.raise_any()`."""
    layout, others = read_layout(source, system, options.sheet, needs_result=True), []
    cleared = clear_predictions(layout, predicted or Predicted()) if layout.kind is None else []
    table = RowReader(layout, options).read_all()
    table.remarks["Rows with glassloop's own predictions, which are not taken for measurements"] = cleared
    if table.skipped and not (table.entries or table.bare or table.problems.count):
        but = " Its numbers are glassloop's own predictions." * bool(cleared)
        table.problems.add(table.skipped[0], f"it has no result, and nor has any other row.{but}")
    for sheet in layout.sheet.others:
        with suppress(GlassloopError):
            others.append(RowReader(layout_of(sheet, layout.name, system, True), options).read_all())
    return replace(table, offers=offers_in(layout), other_sheets=others)


class RowReader:
    """Reads the rows of one table, from the top."""

    def __init__(self, layout: Layout, options: TableOptions, is_book: bool = True) -> None:
        """Only a book keeps its unknown columns, and is given up once it has many problems."""
        self.layout, self.system, self.options = layout, layout.system, options
        name = layout.name + " (whose columns are counted as rows)" * layout.grid.is_turned
        self.problems, self.remarks = Problems(name, is_book), defaultdict(list, layout.sheet.remarks)
        self.columns = [self._with_options(column) for column in layout.columns if column.field or is_book]
        self.fields = {column.field for column in self.columns}
        self.has_formulas = bool(self.fields & {"formula", "component"})
        self.compositions = CompositionReader(layout, options.amounts)
        # By sample: the formula, which a lab book may give only once, and whether something went wrong.
        self.formulas: dict[str, str] = {}
        self.went_wrong: set[str] = set()
        # By row: the sample and formula of one with no result, and a formula as it was written.
        self.bare: dict[int, tuple[str, str]] = {}
        self.written: dict[int, str] = {}

    def _with_options(self, column: Column) -> Column:
        if column.field == "date":
            cells = (row[column.index] for row in self.layout.body.values())
            return replace(column, unit=column.unit or self.options.date_order or settle_order(cells))
        if column.item and column.item.is_temperature and self.options.temperature_unit:
            return replace(column, unit=column.unit or self.options.temperature_unit.lower())
        return column

    def read_all(self, progress: Progress = silent) -> Table:
        entries, skipped = {}, []
        for place, (number, row) in enumerate(self.layout.body.items()):
            if place % 1000 == 0:
                progress(f"Reading row {place + 1:,} of {len(self.layout.body):,}")
            with self.problems.at(number):
                before = self.problems.count
                entry = self._read(number, row)
                if self.problems.count == before:
                    if entry:
                        entries[number] = entry
                    elif number not in self.bare:
                        skipped.append(number)
        optional = frozenset(["process"] if self.options.process else [])
        return Table(
            self.layout.name,
            self.columns,
            self._with_libraries_apart(entries),
            skipped,
            self.problems,
            self.layout.kind,
            optional,
            self.written,
            self.layout.same_piece,
            dict(self.bare.values()),
            self.remarks,
        )

    def _with_libraries_apart(self, entries: dict[int, Entry]) -> dict[int, Entry]:
        """The points of a film library may share its id. Each composition is a sample of its own."""
        films = {
            number: one
            for number, one in entries.items()
            if one.process == "film" and one.sample and one.formula
        }
        compositions = defaultdict(set)
        for film in films.values():
            compositions[film.sample].add(self.compositions.parse(film.formula or "").key)
        return entries | {
            number: replace(film, sample=None, extras={"library": film.sample or "", **film.extras})
            for number, film in films.items()
            if len(compositions[film.sample]) > 1
        }

    def _read(self, number: int, row: list[Cell]) -> Entry | None:
        """The row's entry, or None if it has no result. Each bad cell is a problem of its own."""
        self.layout.check_width(number)
        if _is_summary(row):
            return None
        values: dict[str, Any] = {}
        extras, points = {}, list[viscosities.Point]()
        for column in self.columns:
            cell = row[column.index]
            if cell == "" or column.component:
                continue
            with self.problems.at(number, column.header):
                if column.also:
                    point = column.read(cell, self.system)
                    points += [{k: self.system.schema[k].checked(v) for k, v in point.items()}] * bool(point)
                elif column.field:
                    _merge(values, column.read(cell, self.system))
                elif not is_blank(cell):
                    extras[column.header] = read_text(cell)
                if column.item and is_qualified(cell):
                    extras[f"{column.header}{AS_WRITTEN}"] = as_text(cell)
        basis, written = values.pop("basis", None), values.pop("formula", None)
        self._complete(values)
        entry = None
        with self.problems.at(number):
            if points:
                points += viscosities.points_in(values, self.system.schema)
                values = {name: one for name, one in values.items() if name not in viscosities.COLUMNS}
                values |= viscosities.as_columns(points, self.system.schema)
            entry = Entry.of(values | {"extras": extras}, self.system.schema)
            check_fits(entry, self.system)
        sample = clean_id(values.get("sample", ""), "sample id").casefold()
        has_result = entry is None or entry.kind != "note" or bool(entry.specimen)
        try:
            formula = self._formula(number, written, basis, values.get("sample"))
        except GlassloopError:
            if has_result:
                raise
            return None
        if sample and formula:
            self.formulas.setdefault(sample, formula)
        is_empty = self.layout.kind and not (has_result or extras or "notes" in values)
        if entry and entry.sample and formula and is_empty:
            self.bare[number] = entry.sample, formula
        if entry is None or not has_result:
            return None
        if not (formula or entry.sample or entry.specimen):
            raise GlassloopError(f"it has a result but no {self.system.noun}. Give its formula or sample.")
        return replace(entry, formula=formula or self.formulas.get(sample))

    def read_formula(self, number: int, row: list[Cell]) -> str | None:
        """Only the row's formula, whatever its other cells hold."""
        self.layout.check_width(number)
        values: dict[str, Any] = {}
        for column in self.columns:
            if column.field in ("formula", "basis", "sample"):
                _merge(values, column.read(row[column.index], self.system))
        return self._formula(number, values.get("formula"), values.get("basis"), values.get("sample"))

    def _complete(self, values: dict[str, Any]) -> None:
        """Fill in what the table leaves to be understood."""
        process = self.options.process
        if len(self.system.processes) == 1 and "process" not in self.fields:
            process = process or self.system.processes[0]
        implying = {SHARED.column_of(name) for one in SHARED.processes.values() for name in one.implied_by}
        has_finding = "structure" in values or (process == "film" and values.keys() & self.system.properties)
        if process and has_finding and not values.keys() & {"specimen", *implying}:
            values.setdefault("process", process)
        # A column called Thickness serves ribbons, plates and wedges alike.
        size = SHARED.size_of(values.get("process"))
        if size and "thickness" in size and size not in values and "thickness_um" in values:
            values[size] = values.pop("thickness_um") / 1000
        if values.get("outcome", "ok") != "ok" and "sample" in values:
            self.went_wrong.add(values["sample"])
        # Log.results() marks as failed whatever was made from a failed melt, whose own row comes first.
        if values.pop("failed", False) and values.get("sample") not in self.went_wrong:
            values.setdefault("outcome", "failed")

    def _formula(self, number: int, written: str | None, basis: str | None, sample: str | None) -> str | None:
        row = self.layout.body[number]
        if not self.has_formulas and is_whole_formula(sample or "", self.system):
            written = sample
        formula = self.compositions.formula(row, written, basis)
        self.written |= {number: written} if written else {}
        if formula and self.compositions.disagrees(row, formula):
            self.remarks["Rows whose amounts disagree with their formula, which is used"].append(number)
        return formula


def _is_summary(row: list[Cell]) -> bool:
    """A label such as Total or Mean, and nothing but numbers."""
    cells = [as_text(cell) for cell in row if not is_blank(cell)]
    return bool(cells and SUMMARY.fullmatch(cells[0])) and all(map(number_readings, cells[1:]))


def _merge(values: dict[str, Any], more: dict[str, Any]) -> None:
    """Two columns may give one field, as Tg in K and in °C do, if they agree."""
    for name, value in more.items():
        earlier = values.setdefault(name, value)
        if earlier != value and not (
            name in (*TEMPERATURES, "melt_temperature_k") and abs(earlier - value) < 1
        ):
            raise GlassloopError(f"{shown(value)} disagrees with {shown(earlier)} in an earlier column.")
