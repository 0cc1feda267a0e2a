"""Start a campaign, ask it for a batch or a prediction, and see where it stands."""

from pathlib import Path
from typing import Any

import click

from agent.settings import TEMPLATE_FILES
from glasschem.errors import GlassloopError
from glassloop.cli.common import at_option, folder_option, json_option, print_json, print_table, progress
from glassloop.cli.paths import UserPath
from glassloop.cli.table_options import table_options


@click.command()
@click.argument("folder", metavar="DIR", type=UserPath(file_okay=False, path_type=Path))
@click.option("--elements", metavar="LIST", help="The elements on the shelf, such as Zr,Cu,Al.")
@click.option("--oxides", metavar="LIST", help="Or the oxides, such as SiO2,B2O3,Na2O.")
@click.option("--template", metavar="NAME", help=f"A ready campaign: {', '.join(TEMPLATE_FILES)}.")
@click.option("--seed", default=0, show_default=True, help="The same log and seed give the same batch.")
@click.option(
    "--literature", type=UserPath(), metavar="FILE", help="Start from your own table, or from `none`."
)
@table_options
def init(folder: Path, literature: str | None, **given: Any) -> None:
    """Start a campaign in a folder.

    \b
    glassloop init zr --elements Zr,Cu,Al,Ni
    glassloop init bone --template implant
    """
    from glassloop import Campaign

    Campaign.create(folder, literature=None if literature == "none" else literature or "bundled", **given)
    click.echo(f"Started a campaign. Its objective and its limits are in {folder / 'campaign.toml'}.")
    click.echo(f'Next:  glassloop -C "{folder}" propose   (or `serve`, for the web app)')


@click.command()
@folder_option
@click.option("-n", "count", type=int, help="How many to propose (default: batch_size in campaign.toml).")
@click.option("--pool", type=UserPath(path_type=Path), metavar="FILE", help="Choose among these formulas.")
@json_option
def propose(folder: Path, count: int | None, pool: Path | None, as_json: bool) -> None:
    """Learn from the results so far, and log the next batch.

    \b
    glassloop propose -n 6
    """
    from agent.workspace import Workspace

    workspace = Workspace.open(folder)
    wanted = workspace.settings.batch_size if count is None else count
    with progress() as say:
        from agent import rounds
        from glassloop.cli.showing import show_batch
        from lab_interface.tables.reading import read_formulas

        batch = rounds.propose(
            workspace, wanted, read_formulas(pool, workspace.system) if pool else None, say
        )
    if len(batch) < wanted:
        click.echo(f"There were only {len(batch)} to choose from, not {wanted}.", err=True)
    if as_json:
        print_json(batch)
    else:
        show_batch(batch, workspace)


@click.command()
@folder_option
@click.argument("number", metavar="ROUND", type=click.IntRange(1, 10**9))
@json_option
def reproduce(folder: Path, number: int, as_json: bool) -> None:
    """Choose an earlier batch again, from the log as it stood. Nothing is written.

    \b
    glassloop reproduce 2
    """
    from agent.workspace import Workspace

    workspace = Workspace.open(folder)
    with progress() as say:
        from agent import rounds

        batch = rounds.reproduce(workspace, number, say)
    if as_json:
        print_json(batch)
    else:
        rows = batch[["sample", "formula", "same"]].replace({True: "yes", False: "no"})
        print_table(["Sample", "Chosen now", "As proposed"], rows.to_numpy())
    if not batch["same"].all():
        raise GlassloopError("The batch differs. The log's `rounds` table has the versions that made it.")


@click.command()
@folder_option
@click.argument("formulas", metavar="FORMULA...", nargs=-1)
@click.option("--file", type=UserPath(path_type=Path), metavar="FILE", help="A list or table of formulas.")
@at_option
@json_option
def predict(
    folder: Path, formulas: tuple[str, ...], file: Path | None, at: dict[str, str], as_json: bool
) -> None:
    """Predict, with 90% intervals. Outside a campaign it uses the literature alone.

    \b
    glassloop predict Zr55Cu30Al10Ni5 "(Cu50Zr50)92Al8"
    """
    from agent.workspace import Workspace
    from glasschem.systems import system_of
    from lab_interface.entries.entry_text import read_conditions
    from lab_interface.tables.reading import read_formulas

    workspace = Workspace.find(folder)
    texts = [*formulas, *(read_formulas(file, workspace.system if workspace else None) if file else [])]
    if not texts:
        raise GlassloopError("Give a formula, such as Zr55Cu30Al10Ni5, or --file.")
    system = workspace.system if workspace else system_of(texts[0])
    system.parse_all(texts)  # before the models, which take a while
    conditions = read_conditions(at, system.schema)
    with progress() as say:
        from agent.chances import moulds_of
        from agent.predicting import predictions
        from agent.training import current_models
        from glassloop.cli.showing import show_predictions
        from surrogates.model import models_of

        surrogate = current_models(workspace, say) if workspace else models_of(system, progress=say)
        surrogate = surrogate.at(conditions)
        moulds_mm = () if as_json else moulds_of(workspace, system)
        table = predictions(texts, surrogate, workspace.settings if workspace else None, moulds_mm)
    if as_json:
        print_json(table)
    else:
        show_predictions(table, surrogate)


@click.command()
@folder_option
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show the best so far, progress, what is waiting, and anything flagged.

    \b
    glassloop status
    """
    from agent.standing.status import status as read_status
    from agent.workspace import Workspace
    from glassloop.cli.showing import show_status

    workspace = Workspace.open(folder)
    if as_json:
        print_json(read_status(workspace))
    else:
        show_status(read_status(workspace), workspace)
