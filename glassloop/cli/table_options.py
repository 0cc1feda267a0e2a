"""The options of every command that reads a table."""

from collections.abc import Callable
from typing import Any

import click

from lab_interface.tables.options import CHOICES


def choice_option(name: str, text: str) -> Any:
    kind = click.Choice(CHOICES[name], case_sensitive=False)
    return click.option(f"--{name.replace('_', '-')}", type=kind, help=text)


def table_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        choice_option("temperature_unit", "The unit of temperatures that state none."),
        choice_option("date_order", "How to read a date such as 03/04/2026."),
        choice_option("amounts", "The unit of the compositions, if no header gives it (default: at or mol)."),
        choice_option(
            "process", "How the specimens were made, for rows that give a structure but no process."
        ),
        click.option("--sheet", metavar="NAME", help="The sheet to read, where several hold tables."),
    ]
    for option in reversed(options):
        command = option(command)
    return command
