"""Import a table into a campaign's log: all of it, or nothing."""

from collections.abc import Sequence
from dataclasses import replace

from agent.workspace import Workspace
from db.fields import CONFIRMED_ONLY
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED
from glasschem.schema.units import unit_name
from glasschem.systems import MaterialSystem
from lab_interface.books.following import Following
from lab_interface.books.report import ImportReport, gone_warning
from lab_interface.tables.columns import Column
from lab_interface.tables.options import TableOptions
from lab_interface.tables.predictions import Predicted
from lab_interface.tables.problems import sentences
from lab_interface.tables.rows import read_table
from lab_interface.tables.sheets import Source
from lab_interface.tables.table import Table


def import_table(
    workspace: Workspace, source: Source, options: TableOptions | None = None, dry_run: bool = False
) -> ImportReport:
    """Make the log follow a table, or raise a TableError that lists all the table's problems."""
    fault = workspace.settings_fault
    try:
        with workspace.log() as log:
            report = import_into(log, source, options or TableOptions(), dry_run)
    except GlassloopError as error:
        # What the table is refused for may be a declaration that has not been taken up.
        error.args = ("\n".join(filter(None, [str(error), fault])),)
        raise
    return replace(report, warnings=[fault, *report.warnings]) if fault else report


def import_into(log: Log, source: Source, options: TableOptions, dry_run: bool = False) -> ImportReport:
    table = read_table(source, log.material, options, Predicted.of(log))
    with log.snapshot() if dry_run else log.transaction():
        following = Following(log, table, options)
        table.problems.raise_any()
        number = None if dry_run else following.write()
    updated = {change.row for change in following.changes if change.entry}
    filled = {header for entry in table.entries.values() for header in entry.extras} - {CONFIRMED_ONLY}
    return ImportReport(
        name=table.name,
        dry_run=dry_run,
        number=number,
        added=len(following.new),
        already_known=len(table.entries) - len(following.new) - len(updated),
        updated=len(updated),
        changes=following.changes,
        gone=following.gone,
        withdrawn=options.withdraw,
        columns={column.header: _reading(column) for column in table.columns if column.field},
        unknown_columns=[c.header for c in table.columns if not c.field and c.header in filled],
        offers=list(table.offers),
        skipped_rows=table.skipped,
        bare_samples=following.bare,
        warnings=_warnings(following, table, options, log.material),
        new=following.new,
    )


def _warnings(following: Following, table: Table, options: TableOptions, system: MaterialSystem) -> list[str]:
    unbounded = [
        row
        for row, entry in following.new.items()
        if "dmax_mm" in system.properties and entry.structure and not (entry.size_mm or entry.dmax_mm)
        if SHARED.size_of(entry.process) or not entry.specimen
    ]
    lists: dict[str, Sequence[object]] = {
        "Rows with a structure but no rod diameter or thickness, which bound no Dmax": unbounded,
        **table.remarks,
        "Samples whose ids the log has for others": [f"{a} is {b}" for a, b in following.twins.items()],
    }
    warnings = sentences(lists)
    gone = [] if options.withdraw else following.newly_gone
    return [*warnings, gone_warning(gone, system.schema)] if gone else warnings


def _reading(column: Column) -> str:
    name = f"amount of {column.component}" if column.component else column.field or ""
    units = {"c": "°C", "f": "°F", "k": "K", "at": "at%", "mol": "mol%", "wt": "wt%"}
    units |= {unit_name(column.item.unit): column.item.unit} if column.item else {}
    return f"{name}, from {units.get(column.unit, column.unit)}" if column.unit else name
