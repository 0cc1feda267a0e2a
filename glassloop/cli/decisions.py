"""The commands that decide on proposals: `cancel`, `close` and `reopen`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from glasschem.errors import GlassloopError
from glassloop.cli.common import folder_option, json_option, print_json
from glassloop.cli.entry_options import who_option

_all_option = click.option("--all", "everything", is_flag=True, help="Every open proposal.")


def _command(function: Callable[..., None]) -> click.Command:
    why_option = click.option("--why", "--reason", "why", default="", metavar="TEXT", help="The reason.")
    for option in (folder_option, json_option, who_option, why_option):
        function = option(function)
    return click.command()(click.argument("samples", nargs=-1, metavar="SAMPLE...")(function))


@_command
@_all_option
def cancel(**options: Any) -> None:
    """Cancel proposals that will not be made, so that the next round need not wait for them.

    \b
    Example:
        glassloop cancel R1-04 --why "no hafnium left"
    """
    _decide("cancelled", **options)


@_command
@_all_option
def close(**options: Any) -> None:
    """Mark proposals as done, though a test or a measurement is still missing.

    \b
    Example:
        glassloop close R1-02 --why "the 8 mm mould is cracked"
    """
    _decide("closed", **options)


@_command
def reopen(**options: Any) -> None:
    """Take back a cancellation, or a closing.

    \b
    Example:
        glassloop reopen R1-04 --why "the hafnium has come"
    """
    if not options["samples"]:
        raise GlassloopError("Name the proposals to reopen.")
    _decide("reopened", **options)


def _decide(
    decision: str,
    samples: tuple[str, ...],
    why: str,
    who: str,
    as_json: bool,
    folder: Path,
    everything: bool = False,
) -> None:
    from agent.workspace import Workspace

    if bool(samples) == everything:
        raise GlassloopError("Name the proposals, or give --all.")
    with Workspace.open(folder).log() as log, log.transaction():
        decided = log.decide(samples or log.open_samples(), decision, who, why)
    if as_json:
        print_json(decided)
    else:
        click.echo(f"{decision.title()} {', '.join(decided)}." if decided else "No proposal is open.")
