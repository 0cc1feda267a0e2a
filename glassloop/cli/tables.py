"""Commands that take tables in and out."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glasschem.errors import GlassloopError
from glasschem.schema.schema import Schema
from glassloop.cli.common import folder_option, json_option, print_json, print_table
from glassloop.cli.entry_options import login_name
from glassloop.cli.paths import UserPath
from glassloop.cli.table_options import choice_option, table_options
from lab_interface.tables.options import TableOptions

if TYPE_CHECKING:
    from lab_interface.books.report import ImportReport

_PREVIEW_ROWS = 30


@click.command("import")
@click.argument("file", type=UserPath(path_type=Path), required=False)
@click.option("--dry-run", is_flag=True, help="Show how the table is read and what would change.")
@table_options
@click.option("--confirm", is_flag=True, help="Record implausible values, such as a Tx below Tg.")
@choice_option("changed", "For a row that could be a correction (mend) or a new result: which it is.")
@click.option("--withdraw", is_flag=True, help="Void the entries whose rows have gone from the book.")
@click.option("--list", "listing", is_flag=True, help="List the imports so far, with their numbers.")
@click.option(
    "--undo",
    type=click.IntRange(0, 10**9),
    is_flag=False,
    flag_value=0,
    metavar="[N]",
    help="Take back the last import, or number N.",
)
@json_option
@folder_option
def import_(
    file: Path | None,
    dry_run: bool,
    listing: bool,
    undo: int | None,
    as_json: bool,
    folder: Path,
    **options: Any,
) -> None:
    """Add a table of results, or follow the changes in one: CSV, TSV, xlsx, xls or ods.

    All its rows are imported or none is. Import a lab book again, and what you have mended is corrected.

    \b
    Example:
      glassloop import lab-book.csv --dry-run
      glassloop import book.xlsx --sheet Casts --temperature-unit C
      glassloop import --undo
    """
    from agent.workspace import Workspace
    from lab_interface.tables.importing import import_table

    if [file is not None, listing, undo is not None].count(True) != 1 or (dry_run and not file):
        raise GlassloopError("Give one of these: a table, --list, or --undo. Only a table has a dry run.")
    workspace = Workspace.open(folder)
    if file:
        report = import_table(workspace, file, TableOptions(**options), dry_run)
        print_json(report) if as_json else _show(report, workspace.system.schema)
        return
    with workspace.log() as log:
        if undo is not None:
            undone = log.undo_import(undo or None, login_name())
            print_json(undone) if as_json else click.echo(undone.undoing)
        elif as_json:
            print_json(log.imports())
        else:
            print_table(
                ["Import", "Date", "Table", "Added", "Changed", ""],
                (
                    [one.number, one.created_at[:10], one.name, one.added, one.changed, "undone" * one.undone]
                    for one in log.imports()
                ),
            )


def _show(report: "ImportReport", schema: Schema) -> None:
    from lab_interface.entries.entry_text import describe

    if report.dry_run:
        print_table(["Column", "Read as"], report.columns.items())
        first = list(report.new.items())[:_PREVIEW_ROWS]
        if first:
            click.echo()
            print_table(
                ["Row", "Sample", "Formula", "Kind", "Result", "Date"],
                ([row, e.sample, e.formula, e.kind, describe(e, schema), e.date] for row, e in first),
            )
        click.echo("...\n" if report.added > _PREVIEW_ROWS else "")
    click.echo(report)


@click.command()
@click.argument("file", type=UserPath(path_type=Path, dir_okay=False))
@click.option("--overwrite", is_flag=True, help="Replace FILE even if it is not an earlier export.")
@json_option
@folder_option
def export(file: Path, overwrite: bool, as_json: bool, folder: Path) -> None:
    """Write all results to a .csv, .tsv or .xlsx, which imports again; or a write-up to an .eln.

    \b
    Example:
      glassloop export results.xlsx
      glassloop export paper.eln
    """
    from agent.workspace import Workspace
    from lab_interface.tables.exporting import export_table

    rows = export_table(Workspace.open(folder), file, overwrite)
    if as_json:
        print_json({"file": str(file), "rows": rows})
    else:
        click.echo(f"Wrote {rows:,} row{'s' * (rows != 1)} to {file}.")
