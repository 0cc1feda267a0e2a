"""`glassloop replay`: how many experiments the loop would have needed, on results that are known."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from glasschem.errors import GlassloopError
from glasschem.literature import bundled
from glassloop.cli.common import print_json, print_table, progress
from glassloop.cli.plotting import save_plots
from glassloop.cli.study_options import Subject, oxide_option, study_options

if TYPE_CHECKING:
    from agent.studies.replay import Draw


@click.command()
@click.option(
    "--family", "families", multiple=True, metavar="NAME", help="Such as Zr or SiO2-B2O3; may be repeated."
)
@click.option(
    "--draws", default=10, show_default=True, type=click.IntRange(1, 1000), help="Pools for each family."
)
@click.option("--casts", is_flag=True, help="Each experiment is one rod, and gives only a bound.")
@oxide_option
@study_options(plot="replay.html")
def replay(
    families: tuple[str, ...],
    draws: int,
    casts: bool,
    folder: Path,
    table: Path | None,
    oxide: bool,
    dask: str | None,
    plot: Path,
    as_json: bool,
) -> None:
    """Replay the loop on known results, against random choice.

    In a campaign it follows that campaign's first aim, acquisition and moulds.

    \b
    glassloop replay --family Zr --draws 3
    """
    subject = Subject.at(folder, oxide)
    plural = subject.settings.system.plural
    with progress() as say:
        say("Loading the models")
        from agent.objective import Objective
        from agent.studies import replay as replaying
        from flows.studies import run_jobs
        from lab_interface.plots.studies import discovery_plot

        jobs = _draws(subject, table, families, draws, casts)
        replays = run_jobs("Draws", replaying.replay, jobs, dask, say)
    summary, aim = replaying.summary(replays), str(Objective.of(jobs[0].settings))
    if as_json:
        print_json({"aim": aim, "summary": summary, "draws": replays})
    else:
        click.echo(
            f"Replayed on known results, looking for {aim}: the {plural} made until half of the best "
            "tenth of a pool\nwas found. Each family was hidden from the models. Fewer is better.\n"
        )
        cells = summary.map(
            lambda value: f"{value:.1f}" if isinstance(value, float) else value, na_action="ignore"
        )
        print_table(["Family", "Pool", "Made", "SD over draws", "At random"], cells.fillna("").to_numpy())
    names = dict.fromkeys(each.family for each in replays)
    save_plots(
        plot,
        "Replay",
        (discovery_plot([each for each in replays if each.family == name], plural) for name in names),
    )


def _draws(
    subject: Subject, table: Path | None, names: tuple[str, ...], count: int, casts: bool
) -> list["Draw"]:
    from agent.objective import Aim, Objective
    from agent.studies.replay import Draw, published, single_casts
    from agent.studies.replay_protocol import LEAST_MEMBERS, families_in, split_family

    settings, system = subject.settings, subject.settings.system
    aim = next(
        (aim for aim in Objective.of(settings).aims if aim.name not in system.schema.estimated),
        Aim(system.goals[0]),
    )
    if casts and (aim.name != "dmax_mm" or not settings.lab.moulds_mm):
        raise GlassloopError("--casts needs a search for Dmax, and a lab with moulds.")
    rows, literature = subject.with_table(table)
    if not names:
        names = (
            system.families
            if rows.equals(bundled.literature(system))
            else tuple(families_in(rows, system, aim.name))
        )
    if not names:
        raise GlassloopError(
            f"A replay needs {LEAST_MEMBERS} {system.plural} of one family with a value of {aim.name}."
        )
    families = {
        family.name: family
        for family in (split_family(name, system, aim.name, rows, literature) for name in names)
    }
    return [
        Draw(family, subject.aiming_at(aim, number), single_casts if casts else published)
        for family in families.values()
        for number in range(count)
    ]
