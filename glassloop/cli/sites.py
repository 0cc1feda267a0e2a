"""The `sites` command."""

from pathlib import Path

import click

from glasschem.errors import GlassloopError
from glasschem.saving import save
from glassloop.cli.common import json_option, print_json
from glassloop.cli.paths import UserPath, many_paths

_PATH = UserPath(path_type=Path, dir_okay=False)


@click.command()
@click.argument("files", nargs=-1, callback=many_paths, metavar="[FILE]...")
@click.option(
    "--list", "listing", type=_PATH, help="A table of files and sites, whose other columns are kept."
)
@click.option("--cutoff", "cutoff_a", default=4.0, show_default=True, help="How far neighbours reach, in Å.")
@click.option("-o", "--output", type=_PATH, help="The CSV file to write (default: print it).")
@click.option("--overwrite", is_flag=True, help="Replace the output file if it exists.")
@json_option
def sites(
    files: tuple[str, ...],
    listing: Path | None,
    cutoff_a: float,
    output: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Write Center-Environment features of crystal sites.

    Each FILE is a CIF or a POSCAR. Sites are counted from 1.

    \b
    Examples:
      glassloop sites Nb5Si3.cif -o sites.csv
      glassloop sites --list study.csv --cutoff 4.8 -o features.csv
    """
    from lab_interface.tables.site_tables import as_csv, every_site, listed_sites

    if bool(files) == bool(listing):
        raise click.UsageError("Give either structure files or --list.")
    if output and output.suffix.lower() != ".csv":
        raise GlassloopError(f"The table is written as CSV, so {output.name} must end in .csv.")
    if output and output.exists() and not overwrite:
        raise GlassloopError(f"{output} exists. Choose another name, or give --overwrite.")
    table = listed_sites(listing, cutoff_a) if listing else every_site(list(map(Path, files)), cutoff_a)
    if output:
        save(output, as_csv(table).encode("utf-8-sig"))
        click.echo(f"Wrote {len(table)} rows to {output}.", err=as_json)
    if as_json:
        print_json(table)
    elif not output:
        click.echo(as_csv(table), nl=False)
