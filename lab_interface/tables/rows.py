"""A table's rows as entries for the log. Nothing here needs a log."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from db.entries import Entry
from db.fields import AS_WRITTEN, TEMPERATURES, clean_id
from db.placing import check_fits
from glasschem.composition import Composition
from glasschem.errors import GlassloopError, Unsettled, shown
from glasschem.progress import Progress, silent
from glasschem.schema.numbers import is_qualified, number_readings, read_number
from glasschem.schema.schema import SHARED
from glasschem.schema.spelling import Cell, as_text, plain, squash
from glasschem.systems import MaterialSystem
from lab_interface.tables.columns import Column
from lab_interface.tables.dates import settle_order
from lab_interface.tables.headers import KEPT
from lab_interface.tables.layout import Layout, layout_of, read_layout
from lab_interface.tables.offers import offers_in
from lab_interface.tables.options import TableOptions
from lab_interface.tables.predictions import Predicted, clear_predictions
from lab_interface.tables.problems import Problems
from lab_interface.tables.shaping import is_whole_formula
from lab_interface.tables.sheets import Source
from lab_interface.tables.table import Table
from lab_interface.tables.text import has_no_value, is_blank, read_text

_PERCENT = r"[. _-]*(?:%|per ?cent|pct|fraction)"
_WEIGHT = re.compile(
    rf"(?<![a-z])(?:wt|weight|mass|gew){_PERCENT}|% ?wt|\bby (?:weight|mass)|\bw/w|质量分数", re.I
)
_MOLES = re.compile(rf"(?<![a-z])(?:at|mole?){_PERCENT}", re.I)
_SUMMARY = re.compile(r"(?:totals?|sum|summe|σ|mean|average|median|mittelwert|合计|平均值?):?", re.I)
# What an analysis says of a component that it did not find.
_UNDETECTED = re.compile(r"(?:[<≤].*|b\.? ?d\.?(?: ?l\.?)?|lod|tr\.?|traces?|below .*|not detected)", re.I)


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

    def __init__(self, layout: Layout, options: TableOptions, most_problems: float | None = None) -> None:
        self.layout, self.system, self.options = layout, layout.system, options
        name = layout.name + " (whose columns are counted as rows)" * layout.grid.is_turned
        self.problems, self.remarks = Problems(name, most_problems), defaultdict(list, layout.sheet.remarks)
        self.parse = cache(self.system.parse)
        self.columns = [self._with_options(column) for column in layout.columns]
        self.fields = {column.field for column in self.columns}
        self.amounts = [column for column in self.columns if column.component]
        self.has_formulas = bool(self.fields & {"formula", "component"})
        kept = [one for one in self.columns if not one.field]
        self.beside = [one for one in kept if one.added or one.header in self.system.components]
        self.totals = [one for one in kept if _SUMMARY.fullmatch(re.split(r"[ (\[,]", one.header)[0])]
        self.bases = {c.unit for c in self.columns if c.field in ("formula", "component") and c.unit}
        # The corner of the table, or its column of totals, may state the unit for all.
        corner = [one.header for one in self.columns[:1] if not (one.item or one.added)]
        said = " ".join([*corner, *(one.header for one in self.totals)])
        self.bases = self.bases or {
            name for name, words in (("wt", _WEIGHT), ("mol", _MOLES)) if words.search(said)
        }
        # A sheet's name is too short to spell out the percent.
        around = [layout.name, f"{layout.sheet.name}%", *map(plain, layout.grid.captions)]
        around += [one.header for one in self.columns if self.amounts and not one.item]
        self.weight_hint = next(filter(_WEIGHT.search, around), "")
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
        """The row's formula in at% or mol%: as it was written, where it was written in those."""
        amounts = self._amounts(self.layout.body[number])
        if not written and not amounts:
            if self.has_formulas or not is_whole_formula(sample or "", self.system):
                return None
            written = sample
        weight = self._is_weight(basis)
        composition = self.parse(written, weight) if written else self.system.from_amounts(amounts, weight)
        self._check_beside(number, composition)
        if not written:
            return self.system.format(composition)
        self.written[number] = written
        converted = _WEIGHT.search(written) or (weight and composition != self.parse(written))
        return self.system.format(composition) if converted else written

    def _is_weight(self, basis: str | None) -> bool:
        stated = {basis} if basis else self.bases
        if "wt" in stated and len(stated) > 1:
            raise Unsettled(
                f"the headers mix wt% and {self.system.unit}. Keep the columns of one.", "columns"
            )
        if not stated and not self.options.amounts and self.weight_hint:
            raise Unsettled(
                f"{shown(self.weight_hint)} speaks of wt%, but no header of the composition does. "
                f"Put (wt%) or ({self.system.unit}) in the header, or give --amounts.",
                "amounts",
            )
        return "wt" in stated if stated else self.options.amounts == "wt"

    def _amounts(self, row: list[Cell]) -> dict[str, float]:
        amounts: dict[Column, float] = {}
        balance = []
        for column in self.amounts:
            if has_no_value(cell := row[column.index]) or _UNDETECTED.fullmatch(plain(cell)):
                continue
            if twin := next((one for one in amounts if one.component == column.component), None):
                raise GlassloopError(
                    f"two columns give the amount of {column.component}: {twin.header} and {column.header}."
                )
            is_balance = squash(plain(cell)) in ("bal", "balance", "rest", "rem", "余量")
            balance += [column] * is_balance
            try:
                amounts[column] = 0 if is_balance else read_number(cell, "%", ceiling=100)
            except GlassloopError as error:
                raise GlassloopError(f"in {shown(column.header)}, {error}") from None
        if len(balance) > 1:
            raise GlassloopError(f"{' and '.join(one.header for one in balance)} cannot both be the balance.")
        amounts |= dict.fromkeys(balance, 100 - sum(amounts.values()))
        amounts, total = {one: amount for one, amount in amounts.items() if amount}, sum(amounts.values())
        # An analysis may fall a little short, and say so. Any other total means that a column was missed.
        stated = [each for one in self.totals for each in number_readings(plain(row[one.index]))]
        scale = 100 / total if any(95 <= each <= 105 and abs(each - total) < 0.1 for each in stated) else 1
        if amounts and abs(total * scale - 100) > 1.0001 and abs(total - 1) > 0.010001:
            names = ", ".join(one.header for one in amounts)
            raise GlassloopError(f"the amounts of {names} add up to {total:.6g}, not 100.")
        return {one.component or "": amount * scale for one, amount in amounts.items()}

    def _check_beside(self, number: int, composition: Composition) -> None:
        """An amount in a column that is not read must not be missing from the composition."""
        cells = {
            one: number_readings(plain(self.layout.body[number][one.index]).rstrip("% "))
            for one in self.beside
        }
        amounts = {one: readings[-1] for one, readings in cells.items() if readings and readings[-1] > 0}
        added = {one: one.added for one in amounts if one.added}
        # Columns that have the main component too are an analysis, or the composition over again.
        is_whole = composition.components[0] in (name for name, _ in added.values())
        for column, (name, is_on_top) in added.items():
            if is_on_top or not (is_whole or name in composition.components):
                raise GlassloopError(
                    f"{shown(column.header)} gives {name}, which the composition would lack. Count it in, "
                    f"so that all add up to 100; or put '{KEPT}' before the header to leave it unused."
                )
        again = {
            one.header: amount for one, amount in amounts.items() if one.header in self.system.components
        }
        if len(again) > 1 and Composition.from_amounts(again).distance(composition) > 1:
            self.remarks["Rows whose amounts disagree with their formula, which is used"].append(number)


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
