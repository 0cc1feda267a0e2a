"""`glassloop literature`: the published results that a campaign starts from."""

from pathlib import Path

import click

from glassloop.cli.common import folder_option


@click.group()
def literature() -> None:
    """Look after a campaign's literature.

    \b
    glassloop literature update
    """


@literature.command()
@folder_option
def update(folder: Path) -> None:
    """Move on to the newest bundled literature.

    \b
    glassloop literature update
    """
    from glassloop import Campaign

    moved = Campaign.open(folder).update_literature()
    click.echo("The next batch will use the newest literature." if moved else "There is nothing newer.")
