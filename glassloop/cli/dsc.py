"""`glassloop dsc`: find the transitions in DSC runs, in a campaign or outside one."""

from pathlib import Path
from typing import Any

import click

from glasschem.display import temperature_text
from glassloop.cli.analysing import Summary, analyse_files, files_argument, plots_option
from glassloop.cli.common import json_option, print_json, print_table, show_in_units_of
from lab_interface.dsc.figures import shown_figures, shown_note


def _print_results(results: list[Summary]) -> None:
    figures = [shown_figures(result).values() for result in results]
    headers = [label + f" ({unit})" * bool(unit) for label, _, unit in figures[0]] if figures else []
    rows = [
        [
            result["file"],
            *(text or "-" for _, text, _ in own),
            result["heating_rate_k_min"] or "-",
            result["n_points"],
        ]
        for result, own in zip(results, figures, strict=True)
    ]
    print_table(["File", *headers, "K/min", "Points"], rows)
    for result in results:
        lines = (
            [f"Tg midpoint: {temperature_text(result['tg_midpoint_k'], '.1f')}."] if result["tg_k"] else []
        )
        if peaks := [
            f"{temperature_text(peak['peak_k'], '.1f')} ({peak['kind']})" for peak in result["peaks"]
        ]:
            lines.append(f"Peaks: {', '.join(peaks)}.")
        click.echo("\n  ".join([f"\n{result['file']}", *lines, *map(shown_note, result["notes"])]))


@click.command()
@files_argument
@click.option(
    "--unit",
    type=click.Choice(["K", "C", "F"], case_sensitive=False),
    metavar="K|C|F",
    help="The temperatures' unit.",
)
@click.option(
    "--exo", type=click.Choice(["up", "down"], case_sensitive=False), help="The way exotherms point."
)
@click.option("--rate", "heating_rate_k_min", type=float, metavar="K/MIN", help="The heating rate.")
@click.option("--segment", type=int, metavar="N", help="The heating to analyse, where there are several.")
@click.option("--columns", type=int, nargs=2, metavar="T FLOW", help="The columns' places, counted from 1.")
@plots_option
@json_option
def dsc(files: tuple[str, ...], plot: Path | None, as_json: bool, **options: Any) -> None:
    """Find Tg, Tx, Tm and Tl in DSC exports.

    Tg, Tx and Tm are tangent onsets, and Tl is the end of melting. Nothing is recorded.
    The options settle what a file leaves unsaid, or overrule it.

    \b
    Example:
        glassloop dsc R1-03.txt --plot R1-03.html
    """
    from lab_interface.dsc.analysis import analyse_trace
    from lab_interface.dsc.plot import overlay_traces, plot_trace
    from lab_interface.dsc.reading import read_trace

    ctx = click.get_current_context()
    show_in_units_of(ctx, ctx.find_root().obj or Path())
    analyse_files(
        files,
        lambda data, name: analyse_trace(read_trace(data, name, **options)),
        print_json if as_json else _print_results,
        plot,
        plot_trace,
        lambda analyses: overlay_traces([(each.trace.name, each, each.summary()) for each in analyses]),
    )
