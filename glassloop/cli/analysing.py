"""What the `xrd` and `dsc` commands share: many files in, one report and one page of plots out."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glasschem.errors import GlassloopError

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Summary = dict[str, Any]
Analysed = tuple[Summary, Callable[[], "Figure"]]  # a file's figures, and how to draw its plot

files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(), metavar="FILE...")
plot_option = click.option(
    "--plot",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE.html",
    help="Save the plots as one page that opens offline.",
)


def analyse_files(
    files: Sequence[str],
    analyse: Callable[[bytes, str], Analysed],
    show: Callable[[list[Summary]], None],
    plot: Path | None,
) -> None:
    """Report on every file that can be read, and then fail with the reasons for any that cannot."""
    from lab_interface.files import read_bytes

    if plot and plot.suffix.lower() not in (".html", ".htm"):  # `--plot *.xy` must not overwrite a scan
        raise GlassloopError(f"--plot needs a name that ends in .html, not {plot.name}.")
    summaries, plots, errors = [], [], []
    for file in files:
        try:
            summary, draw = analyse(read_bytes(Path(file)), Path(file).name)
        except GlassloopError as error:
            errors.append(str(error))
            continue
        summaries.append({"file": file, **summary})
        if plot:
            plots.append((draw(), [summary.get("reason", ""), *summary["notes"]]))
    if summaries:
        show(summaries)
    if plot and plots:
        from lab_interface.plot_page import plot_page

        plot.write_text(plot_page(plot.stem, plots), encoding="utf-8")
        click.echo(f"Saved {plot}", err=True)
    if errors:
        raise GlassloopError("\n".join(dict.fromkeys(errors)))
