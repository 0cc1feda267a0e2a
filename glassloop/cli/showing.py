"""Batches, predictions and a campaign's status, laid out for a terminal."""

from typing import TYPE_CHECKING

import click
import pandas as pd

from agent.chances import as_proposed
from agent.standing.status import Status, status
from agent.workspace import Workspace
from glasschem.lab_tests import LabTest
from glasschem.schema.items import percent
from glasschem.schema.schema import Schema
from glasschem.slips import how_read
from glasschem.systems import MaterialSystem
from glassloop.cli.common import print_table
from lab_interface.entries.entry_text import describe_conditions, published_text

if TYPE_CHECKING:
    from surrogates.model import Surrogate

_SHOWN = 15


def show_batch(batch: pd.DataFrame, workspace: Workspace) -> None:
    system = workspace.system
    with workspace.log() as log:
        proposals, summaries = log.proposals(), log.rounds().set_index("round")["summary"]
    number = proposals["round"][proposals["sample"] == batch["sample"].iloc[0]].item()
    for row in as_proposed(batch.to_dict("records"), summaries[number]):
        needs = [system.schema[name].label for name in row["needs"]]
        task = _test(row, system.schema) + f"; measure {', '.join(needs)}" * bool(needs)
        click.echo(f"{row['sample']}  {_formula(row['formula'], system, False)}  {task}")
        click.echo(f"       {row['reason']}")
    standing = status(workspace)
    click.echo(f"\nBrackets are 90% intervals. The screen is {standing.screen}.\n{standing.prospect}")
    _show_advice(standing)
    _show_flags(standing.flags)


def show_predictions(predictions: pd.DataFrame, surrogate: "Surrogate") -> None:
    system, schema = surrogate.system, surrogate.system.schema
    unknown = [name for name in system.built_in.schema.reported if name in surrogate.unknown]
    names = [
        name
        for name in dict.fromkeys([*schema.reported, *schema.goals])
        if name in predictions and name not in unknown
    ]
    width = max(8 + system.cites, *(len(schema[name].label) for name in names))
    for row in predictions.to_dict("records"):
        click.echo(_formula(row["formula"], system))
        bulk = f", {percent(row['p_bulk'])} in bulk (1 mm or more)" if "p_bulk" in row else ""
        click.echo(f"  {'Glass':{width}} {percent(row['p_glass'])} likely{bulk}")
        for name in names:
            given = ", if it is bulk" if name == "dmax_mm" else ""
            click.echo(f"  {schema[name].label:{width}} {schema[name].with_interval(row)}{given}")
        if "changes" in row:
            click.echo(f"  {row['changes']}")
        if "chances" in row:
            rods = ", ".join(f"{mould_mm:g} mm {percent(chance)}" for mould_mm, chance in row["chances"])
            click.echo(f"  {'Rods':{width}} {rods}")
        if row["nearest"] not in ("", ", ".join(one["formula"] for one in row.get("published", ()))):
            first, *others = map(system.shown, row["nearest"].split(", "))
            away = f"{first} ({round(row['nearest_distance'], 1):g} {system.unit} away)"
            click.echo(f"  {'Nearest':{width}} {', '.join([away, *others])}")
        for place, glass in enumerate(row.get("published", ())):
            cited = f"{system.shown(glass['formula'])}, {glass['distance']:.1f} {system.unit} away"
            click.echo(f"  {'Published' * (not place):{width}} {cited}")
            click.echo(f"  {'':{width}}   {published_text(glass, schema)}")
        click.echo(f"  {row['note']}\n" if row["note"] else "")
    if unknown:
        click.echo(f"There is no data yet for {', '.join(schema[name].label for name in unknown)}.")
    if (surrogate.conditions or surrogate.guessed) and not any(
        surrogate.terms in note for note in predictions["note"]
    ):
        click.echo(surrogate.terms)
    click.echo(f"Brackets are 90% intervals for a new measurement. The screen is {surrogate.screen_name}.")


def show_status(standing: Status, workspace: Workspace) -> None:
    if standing.title:
        click.secho(standing.title, bold=True)
    system, schema = workspace.system, workspace.system.schema
    for heading, text in standing.summary.items():
        click.echo(f"{heading:12} {text}")
    _show_advice(standing)

    if len(standing.progress) and standing.aims:
        notation = schema[standing.aims[0]]
        click.echo()
        print_table(
            ["Batch", "Measured", "Glasses", f"Best {notation.label}", "Best so far"],
            [
                [
                    row.round or "own",
                    row.samples,
                    row.glasses,
                    *(
                        "" if pd.isna(value) else notation.quantity(value)
                        for value in (row.best, row.best_so_far)
                    ),
                ]
                for row in standing.progress[-_SHOWN:].itertuples()
            ],
        )
    if len(front := standing.pareto[standing.pareto["on_front"]]):
        click.echo()
        print_table(
            ["Pareto front", "Formula", *(schema[name].label for name in standing.aims)],
            [
                [
                    row["sample"],
                    ", ".join(filter(None, [system.shown(row["formula"]), describe_conditions(row, schema)])),
                    *(schema[name].quantity(row[name]) for name in standing.aims),
                ]
                for row in front.to_dict("records")
            ],
        )
    if len(standing.waiting):
        click.echo()
        print_table(
            ["Sample", "Formula", "Test", "Waiting for"],
            [
                [row["sample"], system.shown(row["formula"]), _test(row, schema), row["waiting_for"]]
                for row in standing.waiting.to_dict("records")
            ],
        )
    with workspace.log() as log:
        _show_flags([*standing.flags, *(f"{notice.subject}: {notice.message}" for notice in log.notices())])


def _show_advice(standing: Status) -> None:
    for text in (" ".join(standing.advice), standing.offer, standing.newer):
        if text:
            click.echo(f"\nAdvice: {text}")
    if standing.reference:
        click.echo(f"\nReference: {standing.reference}")


def _show_flags(flags: list[str]) -> None:
    for flag in flags[:_SHOWN]:
        click.echo(f"\nCheck: {flag}")
    if len(flags) > _SHOWN:
        click.echo(f"\n...and {len(flags) - _SHOWN} more; `glassloop report` lists them all.")


def _formula(text: str, system: MaterialSystem, is_typed: bool = True) -> str:
    if system.shown_unit != system.unit:
        return click.style(system.shown(text), bold=True) + f", from {system.with_unit(text)}" * is_typed
    read = how_read(system, text)
    return click.style(text, bold=True) + f", read as {read} ({system.unit})" * bool(read)


def _test(row: dict, schema: Schema) -> str:
    doing, conditions = schema.processes[row["process"]].doing, describe_conditions(row, schema)
    return f"{doing} a {LabTest.of(row).piece}" + f" ({conditions})" * bool(conditions)
