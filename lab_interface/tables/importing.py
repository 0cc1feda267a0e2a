"""Import a table into a campaign's log: all of it, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.workspace import Workspace
from db.entries import Entry, Logged
from db.identity import IMPORTER
from db.ledger import Ledger
from db.log import Log
from db.placing import Plan
from lab_interface.plausibility import doubts
from lab_interface.recording import record_table
from lab_interface.tables.columns import Column
from lab_interface.tables.edits import find_edits
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import listed
from lab_interface.tables.rows import Table, read_table
from lab_interface.tables.sheets import Source

_CONFIRM = " If that is right, give --confirm."


@dataclass(frozen=True)
class ImportReport:
    """What an import did or, for a dry run, would do. Rows are numbered as a spreadsheet numbers them."""

    name: str
    dry_run: bool
    added: int
    already_known: int
    # Rows that were imported before, and have had cells filled in since.
    updated: int
    # How each known header was read, and the headers of the columns that are only kept.
    columns: dict[str, str]
    unknown_columns: list[str]
    skipped_rows: list[int]
    # What a person should look into, though the table was imported.
    warnings: list[str]
    new: dict[int, Logged]

    def __str__(self) -> str:
        add, update = ("would add", "would update") if self.dry_run else ("added", "updated")
        counts = [f"{add} {self.added:,} row{'s' * (self.added != 1)}"]
        counts += [f"{update} {self.updated:,}"] * bool(self.updated)
        counts += [f"{self.already_known:,} already in the log"] * bool(self.already_known)
        lines = [f"{self.name}: {', '.join(counts)}."]
        if self.unknown_columns:
            lines.append(f"Kept, but not used by the models: {', '.join(self.unknown_columns)}.")
        if self.skipped_rows:
            lines.append(f"Rows left out, with no result: {listed(self.skipped_rows)}.")
        return "\n".join([*lines, *self.warnings])

    __repr__ = __str__


def import_table(
    workspace: Workspace, source: Source, options: TableOptions | None = None, dry_run: bool = False
) -> ImportReport:
    """Add the rows that the log lacks, or raise a TableError that lists all the table's problems."""
    options = options or TableOptions()
    table = read_table(source, workspace.system, options)
    with workspace.log() as log:
        return add_table(log, table, options.confirm, dry_run)


def add_table(log: Log, table: Table, confirm: bool, dry_run: bool = False) -> ImportReport:
    numbers, problems = list(table.entries), table.problems
    with log.snapshot() if dry_run else log.transaction():
        ledger = log.ledger()
        rows = _restore_zeros(list(table.entries.values()), ledger)
        plan = log.plan(rows, table.name) if ledger.versions else Plan()
        edits = find_edits(ledger, plan, rows, table)
        changes, warnings = {}, []
        for index, (number, gains) in edits.filled.items():
            old = ledger.latest[number]
            if gains and old.void:
                warnings.append(
                    f"Row {numbers[index]} has changed, but stays out: entry {number} was voided."
                )
            elif gains:
                with problems.at(numbers[index]):
                    found = doubts(Entry(**old.values() | gains))
                    changes[number] = gains | {"confirmed": old.confirmed or bool(found)}
                    if not confirm and (fresh := [doubt for doubt in found if doubt not in doubts(old)]):
                        problems.add(numbers[index], " ".join(fresh) + _CONFIRM, "confirm")
        # Known rows go along, or a replicate of one would be taken for it.
        rest = [index for index in range(len(rows)) if index in plan.known or index not in edits.filled]
        outcome = record_table(
            log, [rows[index] for index in rest], table.name, confirm, dry_run or bool(problems.count)
        )
        for position, message in outcome.errors.items():
            problems.add(numbers[rest[position]], message)
        for position, found in outcome.doubts.items():
            problems.add(numbers[rest[position]], " ".join(found) + _CONFIRM, "confirm")
        problems.raise_any()
        if changes and not dry_run:
            log.correct_all(changes, who=IMPORTER, why=f"Filled in later, in {table.name}")
    warnings += [
        f"Row {numbers[index]} is new, and entry {number}, of the same sample, has gone from the table. "
        f"Both stand. If the row replaces it, void entry {number}."
        for index, number in sorted(edits.rivals.items())
    ]
    unbounded = [
        numbers[rest[position]]
        for position, entry in outcome.new.items()
        if entry.structure and not (entry.diameter_mm or entry.dmax_mm)
        if entry.process == "cast" or not entry.specimen
    ]
    if unbounded and "dmax_mm" in log.material.properties:
        warnings.append(
            f"Rows with a structure but no rod diameter, which bound no Dmax: {listed(unbounded)}."
        )
    unknown = [column.header for column in table.columns if not column.field]
    filled = {header for row in rows for header in row.extras}
    return ImportReport(
        name=table.name,
        dry_run=dry_run,
        added=len(outcome.new),
        already_known=len(rows) - len(outcome.new) - len(changes),
        updated=len(changes),
        columns={column.header: _reading(column) for column in table.columns if column.field},
        unknown_columns=[header for header in unknown if header in filled],
        skipped_rows=table.skipped,
        warnings=warnings,
        new={numbers[rest[position]]: entry for position, entry in outcome.new.items()},
    )


def _restore_zeros(rows: Sequence[Entry], ledger: Ledger) -> list[Entry]:
    """A spreadsheet that opens a CSV file turns the id 007 into 7."""
    padded = {sample.lstrip("0"): sample for sample in ledger.recipes if sample.isdecimal()}
    named = {row.sample for row in rows}
    renamed = {bare: full for bare, full in padded.items() if full not in named and not ledger.is_taken(bare)}
    return [replace(row, sample=renamed[row.sample]) if row.sample in renamed else row for row in rows]


def _reading(column: Column) -> str:
    name = f"amount of {column.component}" if column.component else column.field or ""
    units = {"c": "°C", "f": "°F", "k": "K", "at": "at%", "mol": "mol%", "wt": "wt%"}
    return f"{name}, from {units.get(column.unit, column.unit)}" if column.unit else name
