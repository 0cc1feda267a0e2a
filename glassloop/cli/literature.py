"""`glassloop literature`: the published results that a campaign learns from."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glassloop.cli.common import folder_option, json_option, print_json, print_table, progress
from glassloop.cli.entry_options import confirm_option, confirming, login_name
from glassloop.cli.paths import UserPath
from glassloop.cli.study_options import oxide_option
from glassloop.cli.table_options import table_options
from lab_interface.tables.options import TableOptions

if TYPE_CHECKING:
    from agent.workspace import Workspace
    from db.library import Library
    from glasschem.systems import MaterialSystem

_SHOWN = 60


@click.group()
def literature() -> None:
    """Look up, add to and mend the published results that the models learn from.

    \b
    glassloop literature find "Vit 105"
    glassloop literature add review.xlsx
    """


def _open(folder: Path) -> "Workspace":
    from agent.workspace import Workspace

    return Workspace.open(folder)


@literature.command()
@folder_option
@click.argument("file", type=UserPath())
@click.option("--name", help="What to call it (default: the file's name).")
@table_options
def add(folder: Path, file: str, name: str | None, **options: Any) -> None:
    """Add a published table, another campaign's folder, or `bundled`.

    The names mdf, fe-rods and fe-magnets stand for public tables, which are then downloaded.

    \b
    glassloop literature add review.xlsx --sheet Data
    """
    from lab_interface.literature import catalogue, sources

    if fault := _open(folder).settings_fault:
        click.echo(fault, err=True)
    if table := catalogue.table_named(file):
        click.echo(table.terms)
        if sys.stdin.isatty():
            click.confirm("Download it?", default=True, abort=True)
    with progress() as say:
        source = sources.add(_open(folder), file, name, TableOptions(**options), login_name(), say)
    click.echo(sources.summary(source))


@literature.command()
@folder_option
@click.argument("name")
def remove(folder: Path, name: str) -> None:
    """Stop using a source. The log keeps a copy, as earlier rounds used it.

    \b
    glassloop literature remove review
    """
    from lab_interface.literature import sources

    click.echo(sources.remove(_open(folder), name, login_name()))


@literature.command()
@folder_option
def update(folder: Path) -> None:
    """Move on to the newest bundled table.

    \b
    glassloop literature update
    """
    from lab_interface.literature import sources

    click.echo(sources.update(_open(folder), login_name()) or "There is nothing newer.")


@literature.command("list")
@folder_option
@json_option
def list_(folder: Path, as_json: bool) -> None:
    """List the sources, and the rulings on their values.

    \b
    glassloop literature list
    """
    from agent.literature import rulings_in
    from agent.standing.status import NEWER
    from glassloop import Campaign

    workspace = _open(folder)
    (library, system), table = workspace.library(), Campaign(workspace).sources()
    if as_json:
        print_json({"sources": table, "rulings": rulings_in(library), "newer": library.is_behind(system)})
        return
    rows = (
        [one.name, one.about["from"], one.about.get("reports"), one.sha256[:12]] for one in library.sources
    )
    print_table(["Source", "From", "Reports", "SHA-256"], rows)
    for ruling in rulings_in(library):
        click.echo(f"Ruling {ruling.id}: {ruling.describe(system)} ({ruling.who}: {ruling.why})")
    if library.is_behind(system):
        click.echo(f"\n{NEWER}")


def _library(folder: Path, oxide: bool) -> tuple["Library", "MaterialSystem"]:
    """A campaign's or, outside one, the bundled."""
    from agent.workspace import Workspace
    from db.library import Library
    from db.sources import Source
    from glasschem.systems import ALLOY, OXIDE

    workspace, system = Workspace.find(folder), OXIDE if oxide else ALLOY
    return workspace.library() if workspace else (Library((Source.bundled(system),)), system)


@literature.command()
@folder_option
@click.argument("words", metavar="FORMULA", nargs=-1, required=True)
@click.option(
    "--within", type=float, metavar="PERCENT", help="Show all within this distance (default: the nearest)."
)
@oxide_option
@json_option
def find(folder: Path, words: tuple[str, ...], within: float | None, oxide: bool, as_json: bool) -> None:
    """Show every report of a formula and its neighbours, of some elements, or of a name or reference.

    \b
    glassloop literature find Zr55Cu30Al10Ni5
    glassloop literature find Pt,P
    """
    from glasschem.systems import OXIDE, system_of
    from lab_interface.literature import finding

    query = " ".join(words)
    library, system = _library(folder, oxide or system_of(query) == OXIDE)
    found = finding.find(library, system, query, within)
    if as_json:
        print_json(found.reports)
        return
    click.echo(f"Looking for {found.sought}: {len(found.reports):,} reports.")
    last = None
    for report in found.reports[:_SHOWN].fillna({"name": "", "reference": "no reference"}).to_dict("records"):
        if report["formula"] != last:
            away = f", {report['distance']:.2g} {system.unit} away" if report.get("distance") else ""
            click.echo(f"\n{click.style(system.shown(last := report['formula']), bold=True)}{away}")
        named = f"{report['name']}: " * bool(report["name"])
        click.echo(f"  {named}{finding.said(report, system)}  [{report['reference']}; in {report['in']}]")
        for text in report["set_aside"]:
            click.echo(f"    Set aside: {text}")
    if len(found.reports) > _SHOWN:
        click.echo(f"\nOnly the first {_SHOWN} are shown; --json gives them all.")


@literature.command()
@folder_option
@oxide_option
@json_option
def misprints(folder: Path, oxide: bool, as_json: bool) -> None:
    """List the published values that the models distrust.

    \b
    glassloop literature misprints
    """
    library, system = _library(folder, oxide)
    with progress() as say:
        from agent.literature import literature_in
        from surrogates.model import models_of
        from surrogates.priors.misprints import misprints as distrusted

        table = distrusted(models_of(system, literature_in(library, system), progress=say).literature)
    if as_json:
        print_json(table)
        return
    schema, shown = system.schema, table[:_SHOWN].fillna({"source": ""})
    print_table(
        ["Formula", "Published", "Expected", "Reference"],
        (
            [
                system.shown(row.formula),
                schema[row.property].said(row.value),
                schema[row.property].quantity(row.expected),
                row.source,
            ]
            for row in shown.itertuples()
        ),
    )
    click.echo(f"\n{len(shown)} of {len(table):,}. The models give these little weight; some may be right.")


def _ruling_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--why", required=True, help="The reason.")(command)
    command = click.option("--who", default=login_name, help="Who decides (default: your login name).")(
        command
    )
    command = click.argument("pair", metavar="PROPERTY=VALUE")(command)
    return folder_option(click.argument("formula")(command))


def _rule(
    action: str, folder: Path, formula: str, pair: str, who: str, why: str, confirm: bool = False
) -> None:
    from lab_interface.literature import ruling

    name, _, value = pair.partition("=")
    click.echo(
        confirming(
            partial(ruling.rule, _open(folder), action, formula, name.strip(), value, who, why), confirm
        )
    )


@literature.command()
@_ruling_options
def strike(**given: Any) -> None:
    """Strike out a published value or, with only its property, all of them.

    \b
    glassloop literature strike Zr55Cu30Al10Ni5 dmax=5.2 --why "Only the mould that was tried"
    """
    _rule("strike", **given)


@literature.command()
@_ruling_options
@confirm_option
def overrule(**given: Any) -> None:
    """Replace a glass's published values of a property with your own.

    \b
    glassloop literature overrule Zr55Cu30Al10Ni5 tg=410C --why "Checked against the paper"
    """
    _rule("overrule", **given)


@literature.command()
@folder_option
@click.argument("number", type=click.IntRange(1, 10**9))
def restore(folder: Path, number: int) -> None:
    """Take back a ruling, by the number that `list` shows.

    \b
    glassloop literature restore 2
    """
    from lab_interface.literature import ruling

    click.echo(ruling.restore(_open(folder), number, login_name()))
