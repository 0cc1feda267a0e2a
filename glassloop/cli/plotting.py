"""The `--plot` option, and the page that it names."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glassloop.cli.paths import UserPath
from lab_interface.reports.pages import page_path, write_page

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def plot_option(text: str, default: str | None = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(
        "--plot",
        default=default,
        show_default=True,
        callback=lambda _, __, name: page_path(name) if name else None,
        type=UserPath(dir_okay=False),
        metavar="FILE.html",
        help=text,
    )


def save_plots(path: Path, title: str, plots: Iterable[tuple["Figure", Sequence[str]]]) -> None:
    from lab_interface.reports.plot_page import plot_page

    click.echo(f"The plots are in {write_page(plot_page(title, plots), path)}.", err=True)
