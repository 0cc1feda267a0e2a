"""`glassloop report`."""

from pathlib import Path

import click

from glassloop.cli.common import folder_option
from glassloop.cli.paths import UserPath


@click.command()
@click.argument("file", type=UserPath(dir_okay=False, path_type=Path), required=False)
@folder_option
def report(file: Path | None, folder: Path) -> None:
    """Write the overview as one HTML file that can be mailed.

    Without FILE, it is report.html in the campaign's folder.

    \b
    Example:
      glassloop report march.html
    """
    from agent.workspace import Workspace
    from lab_interface.reports.report import write_report

    workspace = Workspace.open(folder)
    click.echo(f"Wrote {write_report(workspace, file or workspace.folder / 'report.html')}")
