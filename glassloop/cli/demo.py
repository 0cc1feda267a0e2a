"""`glassloop demo`: the whole loop, from the real literature."""

from itertools import count
from pathlib import Path

import click

from glassloop.cli.common import json_option, print_json, print_table, progress
from glassloop.cli.paths import UserPath


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=UserPath(file_okay=False, path_type=Path))
@click.option("--oxide", is_flag=True, help="Search sodium borosilicates for a target Tg.")
@click.option("--wedge", is_flag=True, help="Give the simulated lab a wedge mould.")
@click.option("--rounds", type=click.IntRange(1, 20), help="Rounds to play (default: 10, or 5 with --oxide).")
@json_option
def demo(folder: Path | None, oxide: bool, wedge: bool, rounds: int | None, as_json: bool) -> None:
    """Run a campaign against a simulated lab, then propose a real batch.

    DIR becomes that campaign (default: glassloop-demo). With --oxide, published results stand in for the lab.

    \b
    glassloop demo
    """
    if oxide and wedge:
        raise click.UsageError("--wedge is for alloys, so it does not go with --oxide.")
    from agent.rounds import propose
    from glassloop import demo as demos
    from glassloop.cli.showing import show_batch

    names = (Path("glassloop-demo" + f"-{number}" * (number > 1)) for number in count(1))
    folder, rounds = (
        folder or next(name for name in names if not name.exists()),
        rounds or (5 if oxide else 10),
    )
    lab: demos.StandIn = demos.Replayed() if oxide else demos.Simulated(rounds, wedge)
    notation = lab.system.schema[lab.system.goals[0]]
    click.echo(f"{lab.story}\n", err=as_json)
    with progress() as say:
        standings = list(demos.play(lab, folder, rounds, say))
    if not as_json:
        print_table(
            ["Round", "Made", "Best so far", notation.label if oxide or wedge else "Widest rod", "At random"],
            [
                [
                    *(each.round, each.made, each.formula),
                    *(
                        notation.quantity(value) if value > 0 else "none"
                        for value in (each.best, each.best_at_random)
                    ),
                ]
                for each in standings
            ],
        )
        click.echo(
            f'\n"At random" is what random choice typically has by then.\n'
            f'To see more:  glassloop -C "{folder}" serve\n'
            f"\nNow a real batch of new {lab.system.plural} from {', '.join(lab.real_shelf)}, with the whole "
            "literature.\n"
        )
    real = demos.start_real(lab, folder / "real")
    with progress() as say:
        batch = propose(real, progress=say)
    if as_json:
        print_json({lab.kind: standings, "batch": batch})
    else:
        show_batch(batch, real)
        click.echo(f"These are predictions: nobody has made them. Their campaign is in {folder / 'real'}.")
