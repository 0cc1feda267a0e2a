"""A published table as reports. Unlike a lab book, it loses only its bad rows, and says which they were."""

import math
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from agent.evidence import read_evidence
from db.fields import DMAX_FIELDS, SHAPE, clean_text
from db.log import Log
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.evidence import BOUNDS, findings
from glasschem.literature.declared import as_declared
from glasschem.literature.merging import merged
from glasschem.literature.reports import ABOUT_REPORTS, CLASSES, SIDES, checked_reports
from glasschem.progress import Progress, silent
from glasschem.schema.headers import find
from glasschem.schema.numbers import ceiling_for, decimal_mark, number_readings, read_bounded, sides
from glasschem.schema.spelling import plain
from glasschem.systems import ALLOY, OXIDE, MaterialSystem
from lab_interface.literature import conventions, shaping
from lab_interface.literature.classes import class_columns, read_classes
from lab_interface.plausibility import doubts
from lab_interface.tables.columns import Column, Layout, read_layout
from lab_interface.tables.headers import IDENTITY, rank_any
from lab_interface.tables.importing import add_table
from lab_interface.tables.offers import numeric_columns
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import Problems, TableError, listed
from lab_interface.tables.rows import RowReader
from lab_interface.tables.sheets import Source, name_of, read_sheet
from lab_interface.tables.table import Table
from lab_interface.tables.text import has_no_value, is_blank, read_text
from lab_interface.tables.vocabulary import as_word

# With the system's properties, all that bears on what a row says. A date that is only a year does no harm.
_FIELDS = {
    *(*IDENTITY, "component", "basis", "melt_method", "outcome", "failed"),
    *(*SHAPE, "casting_method", "wheel_speed_m_s", "structure", *DMAX_FIELDS),
}
_TEXT_HEADERS = {
    "source": ("doi", "reference", "references", "ref", "refs", "citation", "source", "paper"),
    "name": ("name", "tradename", "commonname", "alloyname"),
}
_ROWS_EXPLAINED = 200


@dataclass(frozen=True, eq=False)
class Reading:
    system: MaterialSystem
    # With their other columns of numbers under their own headers.
    reports: pd.DataFrame
    # What was left out, and what was assumed.
    notes: list[str]

    def table(self, each_report: bool = False) -> pd.DataFrame:
        declared = as_declared(self.reports, self.system)
        return declared if each_report else merged(declared, self.system)


def read_published(
    source: Source,
    system: MaterialSystem | None,
    options: TableOptions | None = None,
    progress: Progress = silent,
) -> Reading:
    """With no `system`, the table's own formulas say which it is of."""
    options, name = options or TableOptions(), name_of(source)
    systems = [system.built_in] if system else [ALLOY, OXIDE]
    sheet = read_sheet(source, lambda row: max(shaping.rank(row, one) for one in systems), options.sheet)
    declared = system or shaping.system_in(sheet)
    system = declared.built_in
    sheet, top, references = shaping.shaped(sheet, system)
    header = sheet.rows[top] if sheet.rows else []
    layout = read_layout(sheet, name, system, lambda row: rank_any(row, system) * (row is header))
    reading = _Reader(layout, system, options, name, references)
    reports = reading.reports(progress)
    notes = reading.notes(declared, reports)
    if reports.empty:
        usable = ", ".join(("structure", *system.properties))
        raise GlassloopError(
            "\n".join([f"{name} has no result that a literature can use ({usable}).", *notes])
        )
    return Reading(declared, checked_reports(reports, system), notes)


class _Reader:
    def __init__(
        self,
        layout: Layout,
        system: MaterialSystem,
        options: TableOptions,
        name: str,
        references: dict[str, str],
    ) -> None:
        self.layout, self.system, self.references = layout, system, references
        self.classing = class_columns(layout)
        self.texts = {
            kind: found[0]
            for kind, headers in _TEXT_HEADERS.items()
            if (
                found := [
                    c
                    for word in headers
                    for c in layout.columns
                    if as_word(c.header) == word and c.field != "formula"
                ]
            )
        }
        fields = {*_FIELDS, *system.properties, *system.schema.counted_as}
        has_formulas = any(column.field in ("formula", "component") for column in layout.columns)
        self.read = [
            c
            for c in layout.columns
            if c.field in fields
            and c not in self.classing
            and not (has_formulas and c in self.texts.values())
        ]
        self.numeric = numeric_columns(layout, [c for c in layout.columns if self._is_spare(c)])
        self.problems = Problems(name, math.inf)
        reader = partial(RowReader, replace(layout, columns=self.read), system, problems=self.problems)
        self.unit = (
            None if options.temperature_unit else conventions.temperature_unit(reader(options), system)
        )
        self.rows = reader(replace(options, temperature_unit=options.temperature_unit or self.unit))
        # By what is to be said of them.
        self.remarks: dict[str, list[int]] = {}

    def _is_spare(self, column: Column) -> bool:
        unused = column not in (*self.classing, *self.texts.values()) and column.header not in ABOUT_REPORTS
        is_amount = column.header in self.system.components
        return (
            unused
            and not is_amount
            and (not column.field or bool(column.item))
            and column.field not in (*self.system.schema.recorded, *DMAX_FIELDS)
        )

    def reports(self, progress: Progress) -> pd.DataFrame:
        """By row number."""
        classes = self._classes()
        table = self.rows.read_all(progress)
        self._check(table)
        progress("Working out what each row shows")
        found = self._findings(table)
        rows = {}
        for number in self.layout.body:
            with self.problems.at(number):
                if report := self._report(number, table, found.get(number, {}) | classes.get(number, {})):
                    rows[number] = report
        if questions := [problem for problem in self.problems if problem.option]:
            raise TableError(self.problems.name, questions)
        bad = {problem.row for problem in self.problems}
        return pd.DataFrame.from_dict({n: row for n, row in rows.items() if n not in bad}, orient="index")

    def notes(self, declared: MaterialSystem, reports: pd.DataFrame) -> list[str]:
        used = [*self.read, *self.classing, *self.texts.values(), *self.numeric]
        firsts = {problem.row: problem for problem in reversed(list(self.problems))}
        problems = sorted(firsts.values(), key=lambda problem: problem.row or 0)
        bad = {problem.row for problem in problems}
        lists: dict[str, Sequence[object]] = {
            "Columns that are not used": _filled_headers(self.layout, used),
            "Columns that count once campaign.toml declares them": [
                c.header for c in self.numeric if not find(c.header, declared.schema)
            ],
            "Rows that give nothing to learn from": sorted(set(self.layout.body) - set(reports.index) - bad),
            **{words: [n for n in rows if n not in bad] for words, rows in self.remarks.items()},
            "More rows that are left out": [problem.row for problem in problems[_ROWS_EXPLAINED:]],
        }
        unit = {"K": "K", "C": "°C"}.get(self.unit or "")
        return [
            *[f"The temperatures state no unit. They agree with the bundled ones as {unit}."] * bool(unit),
            *(f"Left out: {problem}" for problem in problems[:_ROWS_EXPLAINED]),
            *(f"{words}: {listed(items)}." for words, items in lists.items() if items),
        ]

    def _remark(self, words: str, rows: Iterable[int]) -> None:
        self.remarks.setdefault(words, []).extend(rows)

    def _classes(self) -> dict[int, dict[str, int]]:
        classes, worded = {}, set()
        by_word = [column for column in self.classing if as_word(column.header) != "bulk"]
        for number, row in self.layout.body.items():
            with self.problems.at(number):
                classes[number] = read_classes(row, self.classing)
                worded |= {number} if "bulk" in read_classes(row, by_word) else set()
        cleared = conventions.clear_placeholders(self.rows, classes, worded)
        self._remark("Rows whose Dmax is taken for a placeholder, and left out", cleared)
        return classes

    def _check(self, table: Table) -> None:
        """A published value cannot be queried, so one beyond belief loses its row."""
        schema = self.system.schema
        for number, entry in table.entries.items():
            for name, value in entry.filled.items():
                item = schema.properties.get("dmax_mm" if name in DMAX_FIELDS else name)
                least, most = (item and item.published) or (-math.inf, math.inf)
                if item and any(side is not None and not least <= side <= most for side in sides(value)):
                    self.problems.add(
                        number,
                        f"{item.label} is {item.show(value)}; it must be {least:g} to {item.show(most)}.",
                    )
        for number, found in table.doubts.items():
            if "adds up to" in found[0]:
                self.problems.add(number, found[0].partition(" It would be read")[0])
        entries = table.entries.items()
        self._remark(
            "Rows with unusual values, used as they stand",
            (n for n, one in entries if doubts(one, schema) or n in table.doubts),
        )
        self._remark(
            "Rows with a rod's diameter but no structure (for a critical diameter, call the column Dmax)",
            (n for n, entry in entries if entry.size_mm and not entry.structure),
        )

    def _findings(self, table: Table) -> dict[int, dict[str, Any]]:
        """By row number: what the results say, by the rules that hold for a lab's own."""
        with (
            tempfile.TemporaryDirectory() as folder,
            Log.create(Path(folder, "log.db"), self.system.name) as log,
        ):
            rows, results = self._logged(log, table), log.results()
        # Published AM, AC and CR are the classes of ribbons, unless the table speaks of how things were made.
        if not {*SHAPE, "casting_method"} & {column.field for column in table.columns}:
            results["process"] = results["process"].mask(results[DMAX_FIELDS[1]].isna(), self.system.quickest)
        found = reports_of(read_evidence(results, self.system), self.system).drop(columns=["sample", "bulk"])
        return {
            rows[n]: {k: v for k, v in row.items() if pd.notna(v)}
            for n, row in found.to_dict("index").items()
        }

    def _logged(self, log: Log, table: Table) -> dict[int, int]:
        """The row of each entry that the log takes."""
        while True:
            bad = {problem.row for problem in self.problems}
            sound = {number: entry for number, entry in table.entries.items() if number not in bad}
            try:
                rest = replace(table, entries=sound, problems=Problems(table.name, math.inf), doubts={})
                return {
                    entry.number: row
                    for row, entry in add_table(log, rest, TableOptions(confirm=True)).new.items()
                }
            except TableError as error:
                if not sound.keys() & {problem.row for problem in error.problems}:
                    raise
                for problem in error.problems:
                    self.problems.add(problem.row, problem.message)

    def _report(self, number: int, table: Table, said: dict[str, Any]) -> dict[str, Any]:
        row, entry = self.layout.body[number], table.entries.get(number)
        is_crystal = said.get("glass") == 0 or (
            entry and (entry.structure not in (None, "amorphous") or entry.went_wrong)
        )
        said = said | ({} if is_crystal else self._other_numbers(number))
        if not said.keys() - {"formula"}:
            return {}
        formula = said.get("formula") or (entry and entry.formula) or self.rows.read_formula(number, row)
        if not formula:
            raise GlassloopError("it has a result but no formula.")
        if self._amounts_disagree(formula, number):
            self._remark("Rows whose columns of amounts disagree with their formula, which is used", [number])
        texts = {
            kind: read_text(row[one.index])
            for kind, one in self.texts.items()
            if not is_blank(row[one.index])
        }
        if "source" in texts:
            texts["source"] = shaping.cited(texts["source"], self.references)
        return said | {"formula": formula} | {kind: clean_text(text, kind) for kind, text in texts.items()}

    def _other_numbers(self, number: int) -> dict[str, float]:
        values: dict[str, Any] = {}
        for column in self.numeric:
            if has_no_value(cell := self.layout.body[number][column.index]):
                continue
            try:
                low, high = sides(read_bounded(cell, "", ceiling=ceiling_for(cell, self._marks[column])))
            except GlassloopError:
                self._remark(f"Rows in which {column.header} is no plain number, which is left out", [number])
                continue
            bounds = {
                column.header + side: edge
                for side, edge in zip(SIDES, (low, high), strict=True)
                if edge is not None
            }
            values |= {column.header: low} if low == high else bounds
        return values

    @cached_property
    def _marks(self) -> dict[Column, str | None]:
        body = self.layout.body.values()
        return {one: decimal_mark([row[one.index] for row in body]) for one in self.numeric}

    @cached_property
    def _amount_columns(self) -> list[Column]:
        return [one for one in self.layout.columns if not one.field and one.header in self.system.components]

    def _amounts_disagree(self, formula: str, number: int) -> bool:
        cells = {one.header: self.layout.body[number][one.index] for one in self._amount_columns}
        amounts = {
            name: readings[-1] for name, cell in cells.items() if (readings := number_readings(plain(cell)))
        }
        with suppress(GlassloopError):
            return (
                len(amounts) > 1
                and Composition.from_amounts(amounts).distance(self.system.parse(formula)) > 1
            )
        return False


def reports_of(evidence: pd.DataFrame, system: MaterialSystem) -> pd.DataFrame:
    """By entry: a log's evidence as reports, each with its `sample`."""
    found, schema = findings(evidence, schema=system.schema), system.schema
    found[BOUNDS] = found[BOUNDS].mask(found["dmax_mm"].notna(), axis=0)
    values = [column for name in system.properties for column in (name, *schema[name].bounds)]
    declared = [
        name for name in schema.influences if name not in system.built_in.schema and schema[name].is_number
    ]
    return found.filter(["sample", "formula", *CLASSES, *values, *declared])


def _filled_headers(layout: Layout, used: Iterable[Column]) -> list[str]:
    """The headers of the columns that hold something and are not `used`."""
    unused = sorted(set(layout.columns) - set(used), key=lambda column: column.index)
    return [c.header for c in unused if not all(is_blank(row[c.index]) for row in layout.body.values())]
