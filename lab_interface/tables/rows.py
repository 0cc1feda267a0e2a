"""A table's rows as entries for the log. Nothing here needs a log."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from typing import Any

from db.entries import Entry
from db.fields import AS_WRITTEN, TEMPERATURES, clean_id
from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.progress import Progress, silent
from glasschem.schema.numbers import is_qualified, number_readings, read_number
from glasschem.schema.schema import SHARED
from glasschem.schema.spelling import Cell, as_text, plain, squash
from glasschem.slips import formula_doubts
from glasschem.systems import MaterialSystem
from lab_interface.tables.columns import Column, Layout, is_whole_formula, read_layout
from lab_interface.tables.dates import settle_order
from lab_interface.tables.headers import rank_header
from lab_interface.tables.offers import offers_in
from lab_interface.tables.options import TableOptions
from lab_interface.tables.predictions import Predicted, clear_predictions
from lab_interface.tables.problems import Problems
from lab_interface.tables.sheets import Source, name_of, read_sheet
from lab_interface.tables.table import Table
from lab_interface.tables.text import has_no_value, is_blank, read_text

_WEIGHT = re.compile(r"\b(?:wt|weight|mass|gew)[. -]*(?:%|per ?cent)|\bby (?:weight|mass)", re.I)
_SUMMARY = re.compile(r"(?:totals?|sum|summe|mean|average|median|mittelwert|合计|平均值?):?", re.I)


def read_table(
    source: Source, system: MaterialSystem, options: TableOptions, predicted: Predicted | None = None
) -> Table:
    """Read every row. The caller adds its own problems to the table's, then calls `problems.raise_any()`."""
    name = name_of(source)
    rank = partial(rank_header, system=system)
    layout = read_layout(read_sheet(source, rank, options.sheet), name, system, rank)
    cleared = clear_predictions(layout, predicted or Predicted(), system) if layout.kind is None else []
    table = RowReader(layout, system, options, Problems(name)).read_all()
    table = replace(table, predicted=cleared, offers=offers_in(layout, system))
    if table.skipped and not (table.entries or table.bare or table.problems.count):
        but = " Its numbers are glassloop's own predictions." * bool(cleared)
        table.problems.add(table.skipped[0], f"it has no result, and nor has any other row.{but}")
    return table


class RowReader:
    """Reads the rows of one table, from the top."""

    def __init__(
        self, layout: Layout, system: MaterialSystem, options: TableOptions, problems: Problems
    ) -> None:
        self.layout, self.system, self.options, self.problems = layout, system, options, problems
        self.parse = cache(system.parse)
        self.columns = [self._with_options(column) for column in layout.columns]
        self.fields = {column.field for column in self.columns}
        self.amounts = [column for column in self.columns if column.component]
        self.has_formulas = bool(self.fields & {"formula", "component"})
        self.bases = {c.unit for c in self.columns if c.field in ("formula", "component") and c.unit}
        self.caption_says_weight = bool(_WEIGHT.search(plain(layout.captions)))
        # By sample: the formula, which a lab book may give only once, and whether something went wrong.
        self.formulas: dict[str, str] = {}
        self.went_wrong: set[str] = set()
        # By row: the sample and formula of one with no result, and the doubts about a formula.
        self.bare: dict[int, tuple[str, str]] = {}
        self.doubts: dict[int, list[str]] = {}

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
            self.problems.name,
            self.columns,
            self._with_libraries_apart(entries),
            skipped,
            self.problems,
            self.layout.kind,
            optional,
            self.doubts,
            dict(self.bare.values()),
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
            compositions[film.sample].add(self.parse(film.formula or "").key)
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
        extras = {}
        for column in self.columns:
            cell = row[column.index]
            if cell == "" or column.component:
                continue
            with self.problems.at(number, column.header):
                if column.field:
                    _merge(values, column.read(cell, self.system))
                elif not is_blank(cell):
                    extras[column.header] = read_text(cell)
                if column.item and is_qualified(cell):
                    extras[f"{column.header}{AS_WRITTEN}"] = as_text(cell)
        basis, written = values.pop("basis", None), values.pop("formula", None)
        self._complete(values)
        entry = None
        with self.problems.at(number):
            entry = Entry.of(values | {"extras": extras}, self.system.schema)
        sample = clean_id(values.get("sample", ""), "sample id").casefold()
        has_result = entry is None or entry.kind != "note" or bool(entry.specimen)
        try:
            formula = self._formula(written, basis, row, values.get("sample"))
        except GlassloopError:
            if has_result:
                raise
            return None
        if sample and formula:
            self.formulas.setdefault(sample, formula)
        if written and (found := formula_doubts(self.system, written)):
            self.doubts[number] = found
        if (
            entry
            and entry.sample
            and formula
            and self.layout.kind
            and not (has_result or entry.notes or extras)
        ):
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
        return self._formula(values.get("formula"), values.get("basis"), row, values.get("sample"))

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

    def _formula(
        self, written: str | None, basis: str | None, row: list[Cell], sample: str | None
    ) -> str | None:
        """The row's formula in at% or mol%: as it was written, where it was written in those."""
        amounts = self._amounts(row)
        if not written and not amounts:
            if self.has_formulas or not is_whole_formula(sample or "", self.system):
                return None
            written = sample
        weight = self._is_weight(basis)
        if not written:
            return self.system.format(self.system.from_amounts(amounts, weight))
        composition = self.parse(written, weight)
        converted = _WEIGHT.search(written) or (weight and composition != self.parse(written))
        return self.system.format(composition) if converted else written

    def _is_weight(self, basis: str | None) -> bool:
        stated = {basis} if basis else self.bases
        if "wt" in stated and len(stated) > 1:
            raise Unsettled(
                f"the headers mix wt% and {self.system.unit}. Keep the columns of one.", "columns"
            )
        if not stated and not self.options.amounts and self.caption_says_weight:
            raise Unsettled(
                "a title or a footnote speaks of wt%, but no header does. "
                f"Put (wt%) or ({self.system.unit}) in the header, or give --amounts.",
                "amounts",
            )
        return "wt" in stated if stated else self.options.amounts == "wt"

    def _amounts(self, row: list[Cell]) -> dict[str, float]:
        amounts: dict[str, float] = {}
        balance = []
        for column in self.amounts:
            cell, name = row[column.index], column.component or ""
            if has_no_value(cell):
                continue
            if name in amounts:
                raise GlassloopError(f"two columns give the amount of {name}.")
            if squash(plain(cell)) in ("bal", "balance", "rest", "rem", "余量"):
                balance.append(name)
                continue
            try:
                amounts[name] = read_number(cell, "%", ceiling=100)
            except GlassloopError as error:
                raise GlassloopError(f"in {shown(column.header)}, {error}") from None
        if len(balance) > 1:
            raise GlassloopError(f"{' and '.join(balance)} cannot both be the balance.")
        amounts |= dict.fromkeys(balance, 100 - sum(amounts.values()))
        total = sum(amounts.values())
        # A total far from 100 would pass as ratios in a formula. Here it means that a column was missed.
        if any(amounts.values()) and abs(total - 100) > 1.0001 and abs(total - 1) > 0.010001:
            names = ", ".join(name for name, amount in amounts.items() if amount)
            raise GlassloopError(f"the amounts of {names} add up to {total:.6g}, not 100.")
        return {name: amount for name, amount in amounts.items() if amount}


def _is_summary(row: list[Cell]) -> bool:
    """A label such as Total or Mean, and nothing but numbers."""
    cells = [as_text(cell) for cell in row if not is_blank(cell)]
    return bool(cells and _SUMMARY.fullmatch(cells[0])) and all(map(number_readings, cells[1:]))


def _merge(values: dict[str, Any], more: dict[str, Any]) -> None:
    """Two columns may give one field, as Tg in K and in °C do, if they agree."""
    for name, value in more.items():
        earlier = values.setdefault(name, value)
        if earlier != value and not (
            name in (*TEMPERATURES, "melt_temperature_k") and abs(earlier - value) < 1
        ):
            raise GlassloopError(f"{shown(value)} disagrees with {shown(earlier)} in an earlier column.")
