"""A published table as reports. Unlike a lab book, it loses only its bad rows, and says which they were."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from agent.evidence import read_evidence
from db.entries import Entry, Logged
from db.fields import DMAX_FIELDS, SHAPE, clean_text
from db.library import cited_sample
from db.results import results_table, sample_rows
from glasschem.errors import GlassloopError
from glasschem.evidence import with_reached_points
from glasschem.literature.declared import as_declared
from glasschem.literature.merging import merged
from glasschem.literature.reports import (
    ABOUT_REPORTS,
    SIDES,
    checked_reports,
    header_of,
    impossible,
    reports_of,
)
from glasschem.progress import Progress, silent
from glasschem.schema import viscosities
from glasschem.schema.headers import find
from glasschem.schema.numbers import ceiling_for, decimal_mark, read_bounded, sides
from glasschem.slips import formula_doubts, is_misread
from glasschem.systems import MaterialSystem
from lab_interface.entries.plausibility import doubts
from lab_interface.literature import conventions
from lab_interface.literature.classes import class_columns, read_classes
from lab_interface.tables.headers import IDENTITY
from lab_interface.tables.layout import Layout, read_layout
from lab_interface.tables.offers import numeric_columns
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import TableError, sentences, summed_up
from lab_interface.tables.rows import RowReader
from lab_interface.tables.sheets import Source
from lab_interface.tables.table import Table
from lab_interface.tables.text import has_no_value, is_blank, read_text
from lab_interface.tables.vocabulary import as_word

# With the properties and their conditions, all that bears on what a row says. A date may be only a year.
_FIELDS = {
    *(*IDENTITY, "component", "basis", "melt_method", "outcome", "failed"),
    *(*SHAPE, "casting_method", "wheel_speed_m_s", "structure", *DMAX_FIELDS),
}
# The headers of texts, the best first.
_TEXTS = {
    "source": (
        r".*doi(?:url|link)?",
        r"ref(?:erence)?s?(?:no|number|url|link)?|citation|source|paper|publication",
    ),
    "name": (r"(?:trade|common|alloy)?name",),
}
UNDECLARED = "Columns that count once the settings declare them"
_ONLY_A_DIAMETER = "Rows with a rod's diameter but no structure (for a critical one, call the column Dmax)"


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
    is_own: Callable[[Entry], bool] = lambda entry: False,
) -> Reading:
    """With no `system`, the table says which it is of. A row that `is_own` is in the campaign's log."""
    options = options or TableOptions()
    layout = read_layout(source, system, options.sheet, needs_result=False)
    reader = _Reader(layout, options)
    reports = reader.reports(is_own, progress)
    notes = reader.notes(reports)
    if reports.empty:
        usable = ", ".join(("structure", *layout.system.properties))
        raise GlassloopError(
            "\n".join([f"{layout.name} has no result that a literature can use ({usable}).", *notes])
        )
    return Reading(layout.system, checked_reports(reports, layout.system), notes)


class _Reader:
    def __init__(self, layout: Layout, options: TableOptions) -> None:
        self.layout, self.system, schema = layout, layout.system, layout.system.schema
        self.classing = class_columns(layout)
        has_formulas = any(column.field in ("formula", "component") for column in layout.columns)
        unread = [c for c in layout.columns if not c.field or (c.field == "sample" and has_formulas)]
        self.texts = {
            kind: [c for words in headers for c in unread if re.fullmatch(words, as_word(c.header))]
            for kind, headers in _TEXTS.items()
        }
        self.used = [*self.classing, *(column for columns in self.texts.values() for column in columns)]
        rest, built_in = [c for c in layout.columns if c not in self.used], self.system.built_in.schema
        conditions = [name for name in schema.influences if name not in built_in and schema[name].is_number]
        fields = {*_FIELDS, *schema.predicted, *schema.counted_as, *conditions}
        fields |= {*viscosities.COLUMNS} if schema.takes_viscosities else set()
        read = [c if c.field in fields else replace(c, field=None) for c in rest]
        self.rows = RowReader(replace(layout, columns=read), options, is_book=False)
        spare = [c for c in rest if not c.field or (c.item and c.field not in {*fields, *built_in.recorded})]
        self.numeric = numeric_columns(
            layout, [c for c in spare if c.header not in (*ABOUT_REPORTS, *self.system.components)]
        )
        self.marks = {c: decimal_mark([row[c.index] for row in layout.body.values()]) for c in self.numeric}
        self.used += [*(column for column in read if column.field), *self.numeric]
        self.conditions = [c for c in self.rows.columns if c.field in conditions]
        self.problems, self.remarks = self.rows.problems, self.rows.remarks
        self.assumed = conventions.settle_temperatures(self.rows)
        self.doubted: dict[int, str] = {}

    def reports(self, is_own: Callable[[Entry], bool], progress: Progress) -> pd.DataFrame:
        """By row number."""
        classes = self._classes()
        table = self.rows.read_all(progress)
        progress("Working out what each row shows")
        found, rows = self._findings(table, is_own), {}
        for number in self.layout.body:
            with self.problems.at(number):
                if report := self._report(number, table, found.get(number, {}) | classes.get(number, {})):
                    rows[number] = report
        if questions := [problem for problem in self.problems if problem.option]:
            raise TableError(self.problems.name, questions)
        reports = pd.DataFrame.from_dict(rows, orient="index")
        for number, message in impossible(reports, self.system):
            self.problems.add(number, message)
        return reports.drop(index=[problem.row for problem in self.problems], errors="ignore")

    def notes(self, reports: pd.DataFrame) -> list[str]:
        firsts = {problem.row: problem for problem in reversed(list(self.problems))}
        problems, body = sorted(firsts.values(), key=lambda problem: problem.row or 0), self.layout.body
        unused = [c for c in self.layout.columns if c not in self.used]
        doubted = [f"Row {n}: {text}" for n, text in sorted(self.doubted.items()) if n not in firsts]
        lists: dict[str, Sequence[object]] = {
            "Columns that are not used": [
                c.header for c in unused if not all(is_blank(row[c.index]) for row in body.values())
            ],
            UNDECLARED: [c.header for c in self.numeric if not find(c.header, self.system.schema)],
            "Rows that give nothing to learn from": sorted(body.keys() - {*reports.index, *firsts}),
            **{words: [n for n in rows if n not in firsts] for words, rows in self.remarks.items()},
            "Rows with unusual values, used as they stand": sorted(self.doubted.keys() - firsts.keys()),
        }
        left_out = [f"Left out: {line}" for line in summed_up(problems)]
        return [*self.assumed, *left_out, *sentences(lists), *doubted[:20]]

    def _classes(self) -> dict[int, dict[str, int]]:
        classes, worded = {}, set()
        by_word = [column for column in self.classing if as_word(column.header) != "bulk"]
        for number, row in self.layout.body.items():
            with self.problems.at(number):
                classes[number] = read_classes(row, self.classing)
                worded |= {number} if "bulk" in read_classes(row, by_word) else set()
        cleared = conventions.clear_placeholders(self.rows, classes, worded)
        self.remarks["Rows whose Dmax is taken for a placeholder, and left out"] = cleared
        return classes

    def _findings(self, table: Table, is_own: Callable[[Entry], bool]) -> dict[int, dict[str, Any]]:
        """By row number: what the results say, by the rules that hold for a lab's own."""
        samples: dict[object, list[Logged]] = defaultdict(list)
        found = doubts(list(table.entries.values()), self.system)
        for (number, entry), doubted in zip(table.entries.items(), found, strict=True):
            self.doubted |= {number: " ".join(doubt.text for doubt in doubted)} if doubted else {}
            if entry.size_mm and not entry.structure:
                self.remarks[_ONLY_A_DIAMETER].append(number)
            if is_own(entry):
                self.problems.add(number, "this campaign's log has that result, which would count twice.")
            elif entry.formula:
                piece = f"row {table.same_piece.get(number, number)}"
                made = samples[entry.sample or piece, entry.formula]
                pieces = list({one.specimen for one in made} - {None})
                only = pieces[0] if len(pieces) == 1 and not entry.dmax_mm else None
                specimen = entry.specimen or (piece if entry.process else only)
                made.append(Logged.from_stored(entry.values() | {"number": number, "specimen": specimen}))
        results = results_table(
            [row for one in samples.values() for row in sample_rows(one)], self.system.schema
        )
        # Published AM, AC and CR are the classes of ribbons, unless the table speaks of how things were made.
        if not {*SHAPE, "casting_method"} & self.rows.fields:
            results["process"] = results["process"].mask(results[DMAX_FIELDS[1]].isna(), self.system.quickest)
        evidence = with_reached_points(read_evidence(results, self.system), self.system.schema)
        reports = reports_of(evidence, self.system).drop(columns=["sample", "bulk"])
        return {
            n: {k: v for k, v in row.items() if pd.notna(v)} for n, row in reports.to_dict("index").items()
        }

    def _report(self, number: int, table: Table, said: dict[str, Any]) -> dict[str, Any]:
        row, entry = self.layout.body[number], table.entries.get(number)
        is_crystal = said.get("glass") == 0 or (
            entry and (entry.structure not in (None, "amorphous") or entry.went_wrong)
        )
        said = said | ({} if is_crystal else self._other_numbers(number))
        if not (said.keys() - {"formula"} or (entry and not entry.formula)):
            return {}
        formula = (entry and entry.formula) or self.rows.read_formula(number, row)
        if not formula:
            raise GlassloopError("it has a result but no formula.")
        for doubt in formula_doubts(self.system, table.written[number]) if number in table.written else ():
            if is_misread(self.system, table.written[number]):
                raise GlassloopError(doubt)
            self.doubted[number] = f"{doubt} {self.doubted.get(number, '')}".strip()
        if self.layout.kind and entry:
            said["source"] = cited_sample(self.layout.name, entry.sample or "")
        for kind, columns in self.texts.items():
            for text in [read_text(row[one.index]) for one in columns if not is_blank(row[one.index])][:1]:
                said[kind] = clean_text(self._cited(text) if kind == "source" else text, kind)
        return said | {"formula": formula}

    def _cited(self, text: str) -> str:
        """[7] or [3, 8], written out where the table lists them."""
        numbers = re.findall(r"\d+", text) if re.fullmatch(r"[\d\[\], ;]+", text) else []
        found = [self.layout.grid.references.get(number, "") for number in numbers]
        return "; ".join(found) if found and all(found) else text

    def _other_numbers(self, number: int) -> dict[str, float]:
        values: dict[str, Any] = {}
        for column in self.numeric:
            if has_no_value(cell := self.layout.body[number][column.index]):
                continue
            try:
                low, high = sides(read_bounded(cell, "", ceiling=ceiling_for(cell, self.marks[column])))
            except GlassloopError:
                self.remarks[f"Rows in which {column.header} is no plain number, which is left out"].append(
                    number
                )
                continue
            edges = zip([""] if low == high else SIDES, (low, high), strict=False)
            values |= {column.header + side: edge for side, edge in edges if edge is not None}
        # They may be declared later, and their conditions then count.
        for column in self.conditions if values else ():
            for name, value in column.read(self.layout.body[number][column.index], self.system).items():
                values[header_of(self.system.schema[name])] = value
        return values
