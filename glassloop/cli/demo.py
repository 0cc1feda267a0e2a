"""`glassloop demo`: the whole loop on real data."""

from itertools import count
from pathlib import Path

import click

from glasschem.properties import NOTATION
from glassloop.cli.common import json_option, print_json, print_table, progress


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--oxide", is_flag=True, help="Search sodium borosilicates for a target Tg.")
@click.option("--rounds", default=5, show_default=True, type=click.IntRange(1, 20), help="Rounds to replay.")
@json_option
def demo(folder: Path | None, oxide: bool, rounds: int, as_json: bool) -> None:
    """Replay a campaign on published results, then propose a real batch.

    DIR becomes the replayed campaign (default: glassloop-demo).

    \b
    glassloop demo
    """
    from agent.rounds import propose
    from glassloop.cli.showing import show_batch
    from glassloop.demo import ALLOYS, OXIDES, ReplayedCampaign

    story = OXIDES if oxide else ALLOYS
    names = (Path("glassloop-demo" + f"-{number}" * (number > 1)) for number in count(1))
    folder = folder or next(name for name in names if not name.exists())
    replayed = ReplayedCampaign(story, folder)
    plural, notation = story.system.plural, NOTATION[replayed.measured]
    click.echo(
        f"This is a replay: published results stand in for the lab.\nThe models start with {story.hidden} "
        f"hidden,\nand choose among {len(replayed.pool)} of those {plural}, looking for {replayed.aim}.\n",
        err=as_json,
    )
    with progress() as say:
        standings = list(replayed.play(rounds, say))
    if not as_json:
        print_table(
            ["Round", "Made", "Best so far", notation.label, "At random", "Best tenth", "At random"],
            [
                [
                    *(each.round, each.made, each.formula),
                    *map(notation.quantity, (each.best, each.best_at_random)),
                    *(each.top_found, f"{each.top_found_at_random:.1f}"),
                ]
                for each in standings
            ],
        )
        click.echo(
            f'\n"Best tenth" counts the {plural} found that are in the best tenth of the pool. "At random"'
            f'\nis what random choice typically has by then. To see more:  glassloop -C "{folder}" serve\n'
            f"\nNow a real batch of new {plural} from {', '.join(story.shelf)}, with the whole literature.\n"
        )
    real = story.start(folder / "real", f"New {plural} from {', '.join(story.shelf)}")
    with progress() as say:
        batch = propose(real, progress=say)
    if as_json:
        print_json({"replayed": standings, "batch": batch})
    else:
        show_batch(batch, real)
        click.echo(f"These are predictions: nobody has made them. Their campaign is in {folder / 'real'}.")
