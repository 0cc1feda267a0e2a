"""The `backup` and `check` commands."""

from pathlib import Path

import click

from glasschem.errors import GlassloopError
from glasschem.saving import save
from glassloop.cli.common import folder_option, json_option, print_json


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@folder_option
def backup(file: Path, folder: Path) -> None:
    """Write a consistent copy of the log to FILE, and of the settings beside it.

    It is safe while the app runs, and overwrites nothing. To restore, put the two files in an empty folder as
    campaign.db and campaign.toml.

    \b
    Example:
        glassloop backup copies/march.db
    """
    from agent.workspace import Workspace
    from db.checking import check_log
    from db.log import Log

    workspace = Workspace.open(folder)
    original, settings = workspace.settings_path, file.with_suffix(".toml")
    if settings == file:
        raise GlassloopError(f"The settings would go to {settings} too. End the log's name in .db.")
    if original.exists() and settings.exists() and settings.read_bytes() != original.read_bytes():
        raise GlassloopError(f"{settings} already exists, with other settings. Choose another name.")
    with workspace.log() as log:
        log.backup(file)
    if original.exists() and not settings.exists():
        save(settings, original.read_bytes())
    with Log.open(file) as copy:
        if problems := check_log(copy):
            raise GlassloopError("\n".join([f"{file} was written, but it is not sound:", *problems]))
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
