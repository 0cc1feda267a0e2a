"""Commands that take tables in and out."""

from pathlib import Path
from typing import Any

import click

from glassloop.cli.common import folder_option, json_option, print_json, print_table
from lab_interface.tables.options import CHOICES, TableOptions

_PREVIEW_ROWS = 30


def _choice(name: str, text: str) -> Any:
    kind = click.Choice(CHOICES[name], case_sensitive=False)
    return click.option(f"--{name.replace('_', '-')}", type=kind, help=text)


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show how the table is read, and change nothing.")
@_choice("temperature_unit", "The unit of temperatures that state none.")
@_choice("date_order", "How to read a date such as 03/04/2026.")
@_choice("amounts", "The percent that compositions are in, where no header says (default: at or mol).")
@_choice("process", "How the specimens were made, for rows that give a structure but no process.")
@click.option("--sheet", metavar="NAME", help="The sheet to read, where several hold tables.")
@click.option("--confirm", is_flag=True, help="Record implausible values, such as a Tx below Tg.")
@json_option
@folder_option
def import_(file: Path, dry_run: bool, as_json: bool, folder: Path, **options: Any) -> None:
    """Add a table of results: CSV, TSV, xlsx, xls or ods.

    All its rows are imported or none is, and rows that the log holds already are passed over.

    \b
    Example:
      glassloop import lab-book.csv --dry-run
      glassloop import book.xlsx --sheet Casts --temperature-unit C
    """
    from agent.workspace import Workspace
    from lab_interface.entry_text import describe
    from lab_interface.tables.importing import import_table

    report = import_table(Workspace.open(folder), file, TableOptions(**options), dry_run)
    if as_json:
        print_json(report)
        return
    if dry_run:
        print_table(["Column", "Read as"], report.columns.items())
        first = list(report.new.items())[:_PREVIEW_ROWS]
        if first:
            click.echo()
            print_table(
                ["Row", "Sample", "Formula", "Kind", "Result", "Date"],
                ([row, e.sample, e.formula, e.kind, describe(e), e.date] for row, e in first),
            )
        click.echo("...\n" if report.added > _PREVIEW_ROWS else "")
    click.echo(report)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--overwrite", is_flag=True, help="Replace FILE even if it is not an earlier export.")
@json_option
@folder_option
def export(file: Path, overwrite: bool, as_json: bool, folder: Path) -> None:
    """Write all results to a .csv, .tsv or .xlsx file, which imports again.

    \b
    Example:
      glassloop export results.xlsx
    """
    from agent.workspace import Workspace
    from lab_interface.tables.exporting import export_table

    rows = export_table(Workspace.open(folder), file, overwrite)
    if as_json:
        print_json({"file": str(file), "rows": rows})
    else:
        click.echo(f"Wrote {rows:,} row{'s' * (rows != 1)} to {file}.")
