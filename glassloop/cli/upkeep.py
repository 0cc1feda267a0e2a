"""The `backup` and `check` commands."""

from pathlib import Path

import click

from glasschem.errors import GlassloopError
from glassloop.cli.common import folder_option, json_option, print_json
from glassloop.cli.paths import UserPath


@click.command()
@click.argument("file", type=UserPath(dir_okay=False, path_type=Path))
@folder_option
def backup(file: Path, folder: Path) -> None:
    """Write a consistent copy of the log to FILE, and of the settings beside it.

    It is safe while the app runs, and overwrites nothing. To restore, put the two files in an empty folder as
    campaign.db and campaign.toml.

    \b
    Example:
        glassloop backup copies/march.db
    """
    from agent.backups import back_up
    from agent.workspace import Workspace

    back_up(Workspace.open(folder), file)
    settings = file.with_suffix(".toml")
    click.echo(f"Saved and checked {file}." + f" The settings are in {settings}." * settings.exists())


@click.command()
@json_option
@folder_option
def check(as_json: bool, folder: Path) -> None:
    """Verify the log: its file, every entry, every batch and every raw file.

    \b
    Example:
        glassloop check
    """
    from agent.workspace import Workspace
    from db.checking import check_log, contents

    with Workspace.open(folder).log() as log:
        problems = check_log(log)
        counts = {} if problems else contents(log)
    if as_json:
        print_json({"ok": not problems, "problems": problems, **counts})
    elif not problems:
        click.echo(f"The log is sound ({', '.join(f'{name}: {count:,}' for name, count in counts.items())}).")
    if problems:
        advice = "Keep this file, and put the latest backup that passes this check in its place."
        raise GlassloopError("\n".join(["The log is damaged.", *problems, advice]))
