"""What the `xrd` and `dsc` commands share: many files in, one report and one page of plots out."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import click

from glasschem.errors import GlassloopError
from glassloop.cli.paths import many_paths
from glassloop.cli.plotting import plot_option, save_plots

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Summary = dict[str, Any]


class _Summarised(Protocol):
    def summary(self) -> Summary: ...


_Analysis = TypeVar("_Analysis", bound=_Summarised)

files_argument = click.argument("files", nargs=-1, required=True, callback=many_paths, metavar="FILE...")
plots_option = plot_option("Save the plots as one page that opens offline.")


def analyse_files(
    files: Sequence[str],
    analyse: Callable[[bytes, str], _Analysis],
    show: Callable[[list[Summary]], None],
    plot: Path | None,
    draw: Callable[[_Analysis], "Figure"],
    overlay: Callable[[list[_Analysis]], "Figure"],
) -> None:
    """Report on every file that can be read, and then fail with the reasons for any that cannot."""
    from lab_interface.reading.files import read_bytes

    summaries, analyses, errors = [], [], []
    for file in files:
        try:
            analysis = analyse(read_bytes(Path(file)), Path(file).name)
        except GlassloopError as error:
            errors.append(str(error))
            continue
        summaries.append({"file": file, **analysis.summary()})
        if plot:
            analyses.append(analysis)
    if summaries:
        show(summaries)
    if plot and analyses:
        said = [[summary.get("reason", ""), *summary["notes"]] for summary in summaries]
        plots = list(zip(map(draw, analyses), said, strict=True))
        save_plots(plot, plot.stem, plots + ([(overlay(analyses), [])] if len(plots) > 1 else []))
    if errors:
        raise GlassloopError("\n".join(dict.fromkeys(errors)))
