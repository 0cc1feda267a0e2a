"""What the `xrd` and `dsc` commands share: many files in, one report and one page of plots out."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glasschem.errors import GlassloopError
from glassloop.cli.plotting import plot_option, save_plots

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Summary = dict[str, Any]
Analysed = tuple[Summary, Callable[[], "Figure"]]  # a file's figures, and how to draw its plot

files_argument = click.argument("files", nargs=-1, required=True, type=click.Path(), metavar="FILE...")
plots_option = plot_option("Save the plots as one page that opens offline.")


def analyse_files(
    files: Sequence[str],
    analyse: Callable[[bytes, str], Analysed],
    show: Callable[[list[Summary]], None],
    plot: Path | None,
) -> None:
    """Report on every file that can be read, and then fail with the reasons for any that cannot."""
    from lab_interface.files import read_bytes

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
        save_plots(plot, plot.stem, plots)
    if errors:
        raise GlassloopError("\n".join(dict.fromkeys(errors)))
