"""An entry at the terminal: an option for each of its fields, the query of a doubt, and the receipt."""

import datetime
import getpass
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED, Schema
from glassloop.cli.common import print_json
from glassloop.cli.paths import matches

if TYPE_CHECKING:
    from db.entries import Logged
    from lab_interface.entries.plausibility import Answer

_SCHEMA = "glassloop.schema"
Result = TypeVar("Result")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Field -> option, placeholder, help, for what is not in the schema.
_OPTIONS = {
    "process": ("--process", "|".join(SHARED.processes), "How the specimen was made."),
    "outcome": (
        "--outcome",
        "ok|failed|oxidised|not_filled",
        "Unless it is ok, the models ignore this piece.",
    ),
    "structure": ("--structure", "WORD", "amorphous (or glass), partial, crystalline or phase_separated."),
    "edx": ("--measured", "FORMULA", "The composition that EDX found."),
    "specimen": ("--specimen", "ID", "The specimen's id."),
    "formula": ("--formula", "FORMULA", "The composition, for a sample that is not in the log yet."),
    "date": ("--date", "YYYY-MM-DD", "The day of the work."),
    "operator": ("--operator", "NAME", "Who did the work."),
    "notes": ("--notes", "TEXT", "Anything else."),
}


def field_options(*names: str) -> Decorator:
    """All are read as text, so that 3,5 and 412C mean what they do in a form."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            flag, metavar, text = _OPTIONS[name]
            command = click.option(flag, name, metavar=metavar, help=text)(command)
        return command

    return decorate


class EntryCommand(click.Command):
    """It has an option too for each property and condition that it `asks` for, in the campaign at hand."""

    def __init__(self, *args: Any, asks: Callable[[Schema], Iterable[str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.asks = asks

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        find_schema(ctx, args)
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        schema, params = ctx.meta.get(_SCHEMA, SHARED), super().get_params(ctx)
        taken, options = {flag for one in params for flag in one.opts}, []
        for item in (schema[column] for column in self.asks(schema)):
            flags = [flag for flag in (item.flag, f"--{item.column.replace('_', '-')}") if flag not in taken]
            # Its bare name would not say that it is in a unit which is no longer declared.
            flags = flags[-1:] if item.retired else flags[:1] + ["--value"] * (item.name == self.name)
            taken.update(flags)
            metavar = (
                "|".join(getattr(item, "choices", ())) or item.unit or ("N" if item.is_number else "TEXT")
            )
            options.append(
                click.Option([*flags, item.column], metavar=metavar, help=item.hint or f"{item.title()}.")
            )
        return [*options, *params]


def find_schema(ctx: click.Context, args: Sequence[str]) -> Schema:
    """That of the campaign which a command is for. It is needed before the options, -C too, can be read."""
    from agent.workspace import Workspace

    if _SCHEMA not in ctx.meta:
        named = [
            one[2:] or then for one, then in pairwise([*args, ""]) if one.startswith("-C") and len(one) < 255
        ]
        folders = (Path(matches(str(one))[0]) for one in (*named[::-1], ctx.find_root().obj or "."))
        folder = next((one for one in folders if (one / "campaign.db").is_file()), None)
        workspace = Workspace.open(folder) if folder else None
        ctx.meta[_SCHEMA] = workspace.system.schema if workspace else SHARED
        if fault := workspace and workspace.settings_fault:
            click.echo(fault, err=True)
    return ctx.meta[_SCHEMA]


def schema_here() -> Schema:
    return click.get_current_context().meta[_SCHEMA]


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


who_option = click.option(
    "--who", default=login_name, metavar="NAME", help="Who you are (default: your login)."
)
confirm_option = click.option("--confirm", is_flag=True, help="Stand by values that look implausible.")


def given(texts: dict[str, str | None]) -> dict[str, Any]:
    """The fields for which an option was given. One given as "" is None."""
    from lab_interface.entries.entry_text import read_fields

    return read_fields({name: text for name, text in texts.items() if text is not None}, schema_here())


def given_today(texts: dict[str, str | None]) -> dict[str, Any]:
    return {"date": datetime.date.today().isoformat()} | given(texts)


def show_recorded(entry: "Logged", as_json: bool) -> None:
    from lab_interface.entries.entry_text import headline

    print_json(entry) if as_json else click.echo(f"Recorded {headline(entry, schema_here())}")


def confirming(action: Callable[["Answer"], Result], confirm: bool) -> Result:
    """Run `action(answer)`. If it has doubts, ask the person at the terminal, where there is one."""
    from lab_interface.entries.plausibility import NeedsConfirmation

    try:
        return action(confirm)
    except NeedsConfirmation as query:
        if not sys.stdin.isatty():
            raise GlassloopError(f"{query}\nNothing was recorded. If it is right, add --confirm.") from None
        click.confirm(f"{query}\nRecord it all the same?", abort=True, err=True)
        return action(query.keys)
