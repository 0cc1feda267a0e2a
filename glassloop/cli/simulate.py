"""`glassloop simulate`: whole campaigns against a simulated lab, beside random choice."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glasschem.errors import GlassloopError
from glassloop.cli.common import print_json, print_table, progress
from glassloop.cli.plotting import save_plots
from glassloop.cli.study_options import Subject, study_options

if TYPE_CHECKING:
    from agent.settings.model import Settings
    from agent.studies.simulation import Simulation


@click.command()
@click.option(
    "--elements",
    "shelves",
    multiple=True,
    metavar="LIST",
    help="Such as Mg,Cu,Gd: the first is hidden. May be repeated.",
)
@click.option("--truth", "shape", default="cones", show_default=True, type=click.Choice(["cones", "hills"]))
@click.option("--wedge", is_flag=True, help="Give the lab a wedge mould, from 0.3 to 33 mm.")
@click.option(
    "--draws", default=1, show_default=True, type=click.IntRange(1, 1000), help="Campaigns on each shelf."
)
@study_options(plot="simulation.html")
def simulate(
    shelves: tuple[str, ...],
    shape: str,
    wedge: bool,
    draws: int,
    folder: Path,
    table: Path | None,
    dask: str | None,
    plot: Path,
    as_json: bool,
) -> None:
    """Run campaigns against a simulated lab, beside random choice.

    The lab's truth is built from the published glasses of a shelf, which are hidden from the models. In a
    campaign it follows that campaign's space, lab, budget and acquisition. Elsewhere it takes five
    shelves.

    \b
    glassloop simulate --elements Mg,Cu,Ag,Gd,Y --draws 3
    """
    subject = Subject.at(folder, oxide=False)
    with progress() as say:
        say("Loading the models")
        import pandas as pd

        from agent.studies import simulation
        from flows.studies import run_jobs
        from lab_interface.plots.simulation import simulation_plots

        jobs = _simulations(subject, table, shelves, shape, wedge, draws)
        tests = pd.concat(run_jobs("Campaigns", simulation.simulate, jobs, dask, say), ignore_index=True)
    summary = simulation.summary(tests)
    if as_json:
        print_json({"summary": summary, "experiments": tests})
    else:
        click.echo(
            "Simulated: the widest amorphous rod, and the true Dmax of the best alloy made, on average.\n"
            "The first element was hidden from the models.\n"
        )
        print_table(
            [
                "Shelf",
                "Chosen by",
                "Halfway",
                "At the end",
                "Best made",
                "Record",
                "Tests passed",
                "Expected",
            ],
            [
                [
                    *(row.shelf, row.method),
                    *(
                        f"{round(mm, 1):g} mm"
                        for mm in (row.halfway_mm, row.widest_mm, row.truest_mm, row.record_mm)
                    ),
                    *(f"{share:.0%}" for share in (row.passed, row.expected)),
                ]
                for row in summary.itertuples()
            ],
        )
    save_plots(plot, "A simulated lab", simulation_plots(tests))


def _simulations(
    subject: Subject, table: Path | None, shelves: tuple[str, ...], shape: Any, wedge: bool, draws: int
) -> list["Simulation"]:
    from agent.objective import WIDEST_ROD
    from agent.settings.starting import read_shelf
    from agent.studies.simulated_lab import SHELVES, WEDGE_MM, SimulatedLab
    from agent.studies.simulation import Simulation
    from glasschem.systems import ALLOY

    if subject.settings.system.name != ALLOY.name:
        raise GlassloopError("The simulated lab casts alloys. For oxide glasses, use `glassloop replay`.")
    literature, own = subject.with_table(table)[1], subject.workspace and not shelves
    named = [subject.settings.components] if own else [read_shelf(ALLOY, text) for text in shelves or SHELVES]

    def settings(lab: SimulatedLab, seed: int) -> "Settings":
        given = subject.aiming_at(WIDEST_ROD, seed) if own else lab.settings(seed)
        moulds = given.lab.model_copy(update={"wedge_mm": given.lab.wedge_mm or list(WEDGE_MM) * wedge})
        return given.model_copy(update={"lab": moulds})

    return [
        Simulation(lab, literature, settings(lab, seed), at_random)
        for lab in (SimulatedLab.of(shelf, shape, literature) for shelf in named)
        for at_random in (False, True)
        for seed in range(draws)
    ]
