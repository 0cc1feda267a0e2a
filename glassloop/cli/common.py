"""Options and output that the commands share."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from pydantic_core import to_jsonable_python
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from glasschem.display import showing
from glassloop.cli.paths import UserPath


def _folder(ctx: click.Context, _: click.Parameter, folder: Path | None) -> Path:
    folder = folder or ctx.find_root().obj or Path()
    show_in_units_of(ctx, folder)
    return folder


def show_in_units_of(ctx: click.Context, folder: Path) -> None:
    """Until the command ends, its text follows the units of the campaign in this folder, if there is one."""
    if not ctx.params.get("as_json") and (folder / "campaign.db").is_file():
        from agent.workspace import Workspace

        ctx.find_root().with_resource(showing(Workspace(folder).units))


folder_option = click.option(
    "-C",
    "folder",
    type=UserPath(path_type=Path),
    callback=_folder,
    metavar="DIR",
    help="The campaign's folder (default: the current one).",
)
# It is read before -C, which asks whether it was given.
json_option = click.option(
    "--json", "as_json", is_flag=True, is_eager=True, help="Print JSON, for other programs."
)


def _pairs(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise click.BadParameter("Write it like load=5.")
    return dict(text.split("=", 1) for text in texts)


at_option = click.option(
    "--at",
    multiple=True,
    callback=_pairs,
    metavar="NAME=VALUE",
    help="A condition to predict at, such as heating_rate=40; may be repeated.",
)


def _plain(value: Any) -> Any:
    """Tables become lists of rows, and NumPy values Python ones."""
    return json.loads(value.to_json(orient="records")) if hasattr(value, "to_json") else value.tolist()


def print_json(value: Any) -> None:
    """Print dataclasses, tables and arrays as strict JSON: a missing number is null."""
    plain = to_jsonable_python(value, fallback=_plain, inf_nan_mode="null")
    click.echo(json.dumps(json.loads(json.dumps(plain), parse_constant=lambda _: None), indent=2))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under headers, never cutting a cell. Cells are shown as text, not markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for header in headers:
        table.add_column(Text(header), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else str(cell)) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=240)).print(table)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that says what long work is doing, on standard error."""
    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("Starting") as spinner:
            yield lambda message: spinner.update(Text(message))
    else:
        yield lambda message: click.echo(f"... {message}", err=True)
