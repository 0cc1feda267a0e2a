"""The commands that look back and put right: `history`, `correct` and `rename`."""

from itertools import compress, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glasschem.errors import GlassloopError
from glasschem.systems import shown_formula
from glassloop.cli.common import folder_option, json_option, print_json, print_table
from glassloop.cli.entry_options import (
    EntryCommand,
    confirm_option,
    confirming,
    field_options,
    given,
    schema_here,
    who_option,
)

if TYPE_CHECKING:
    from db.entries import Logged
    from db.ledger import Ledger
    from db.log import Log


@click.command()
@click.argument("sample", required=False)
@json_option
@folder_option
def history(sample: str | None, as_json: bool, folder: Path) -> None:
    """Show a sample's entries and their numbers, or list the samples.

    \b
    Example:
        glassloop history R1-01
    """
    from agent.workspace import Workspace

    with Workspace.open(folder).log() as log:
        _print_sample(log, sample, as_json) if sample else _print_samples(log.ledger(), as_json)


@click.command(cls=EntryCommand, asks=lambda schema: schema.recorded)
@click.argument("target", required=False, metavar="ENTRY|SAMPLE")
@click.option("--why", "--reason", "why", required=True, metavar="TEXT", help="What was wrong.")
@who_option
@click.option("--void", is_flag=True, help="Withdraw the entry altogether.")
@click.option("--formula", metavar="FORMULA", help="Replace the sample's composition, for all its results.")
@click.option("--move-to", "sample", metavar="ID", help="The specimen or sample that it was really about.")
@click.option("--entry", "number", type=int, metavar="N", help="The entry, where samples are numbered too.")
@field_options("process", "outcome", "structure", "edx", "date", "operator", "notes")
@confirm_option
@json_option
@folder_option
def correct(
    target: str | None,
    why: str,
    who: str,
    void: bool,
    formula: str | None,
    number: int | None,
    confirm: bool,
    as_json: bool,
    folder: Path,
    **texts: str | None,
) -> None:
    """Correct or void an entry, or replace a sample's composition.

    The old version stays in the history. `glassloop history SAMPLE` shows the entries' numbers; a sample's or
    specimen's id will do where only one entry can be meant. An empty value, as in --tx "", clears a field.

    \b
    Examples:
        glassloop correct 12 --structure partial --why "peak at 38 degrees on a slower scan"
        glassloop correct 12 --confirm --why "measured again, and it is right"
        glassloop correct 12 --void --why "entered twice"
        glassloop correct A-01 --formula Zr55Cu30Al10Ni5 --why "Ni and Al were swapped"
    """
    from agent.workspace import Workspace
    from lab_interface.entries import recording
    from lab_interface.entries.entry_text import headline

    changes = given(texts)
    if sum(map(bool, (void, formula, changes))) > 1 or not (void or formula or changes or confirm):
        raise GlassloopError("Give one of these: the values to change, --confirm, --void, or --formula.")
    if (target is None) == (number is None) or (formula and not target):
        raise GlassloopError("Name one entry by its number or, for --formula, the sample by its id.")
    with Workspace.open(folder).log() as log:
        if formula and target:
            sample = confirming(
                lambda sure: recording.correct_composition(log, target, formula, who, why, sure), confirm
            )
            _say(
                f"{sample} is now {shown_formula(formula)}.", {"sample": sample, "formula": formula}, as_json
            )
            return
        old = log.entry(_entry_meant(log.ledger(), target or "", changes) if number is None else number)
        if void:
            _say(f"Voided {headline(old, schema_here())}", log.void(old.number, who, why), as_json)
        else:
            new = confirming(
                lambda sure: recording.correct(log, old.number, changes, who, why, sure), confirm
            )
            _say(f"Was: {headline(old, schema_here())}\nNow: {headline(new, schema_here())}", new, as_json)


@click.command()
@click.argument("old", metavar="ID")
@click.argument("new", metavar="NEW_ID")
@click.option("--why", "--reason", "why", default="", metavar="TEXT", help="Why it gets another id.")
@who_option
@json_option
@folder_option
def rename(old: str, new: str, why: str, who: str, as_json: bool, folder: Path) -> None:
    """Give a sample or a specimen another id. The old id still finds it.

    \b
    Example:
        glassloop rename S-001 B-12
    """
    from agent.workspace import Workspace

    with Workspace.open(folder).log() as log:
        new = log.rename(old, new, who, why)
    _say(f"{old} is now {new}.", {"old": old, "new": new}, as_json)


def _say(text: str, value: object, as_json: bool) -> None:
    print_json(value) if as_json else click.echo(text)


def _entry_meant(ledger: "Ledger", target: str, changes: dict[str, Any]) -> int:
    from lab_interface.entries.entry_text import headline

    if target.isdecimal() and len(target) < 19:
        if ledger.is_taken(target):
            raise GlassloopError(
                f"{target} is also an id here. `glassloop history {target}` shows its entries; "
                "name one with --entry."
            )
        return int(target)
    sample, specimen = ledger.find(target)
    entries = [entry for entry in ledger.by_sample[sample] if specimen in (None, entry.specimen)]
    meant = [entry for entry in entries if entry.has(changes)] or entries
    if not meant:
        raise GlassloopError(f"Nothing is recorded for {target}.")
    if len(meant) > 1:
        listed = "".join(f"\n  {headline(entry, schema_here())}" for entry in meant)
        raise GlassloopError(f"Give the number of the entry in place of {target}:{listed}")
    return meant[0].number


def _print_samples(ledger: "Ledger", as_json: bool) -> None:
    rows = [
        {
            "sample": sample,
            "formula": ledger.formula(sample),
            "specimens": list(ledger.specimens[sample]),
            "entries": [entry.number for entry in ledger.by_sample[sample]],
        }
        for sample in ledger.samples()
    ]
    if as_json:
        print_json(rows)
    elif rows:
        cells = [[", ".join(map(str, v)) if isinstance(v, list) else v for v in row.values()] for row in rows]
        print_table(["Sample", "Formula", "Specimens", "Entries"], cells)
    else:
        click.echo("The log has no samples yet.")


def _print_sample(log: "Log", name: str, as_json: bool) -> None:
    from lab_interface.entries.entry_text import describe, describe_suggestion

    with log.snapshot():
        ledger = log.ledger()
        sample, _ = ledger.find(name)
        files, decisions = log.suggestions(sample), log.decisions(sample)
    versions = ledger.history(sample)
    if as_json:
        print_json({"sample": sample, "formula": ledger.formula(sample), "entries": versions, "files": files})
        return
    click.echo(f"{sample}: {shown_formula(ledger.formula(sample))}")
    for old, new in pairwise(ledger.recipes[sample]):
        replaced = f"{new.who} replaced that on {new.recorded_at:.10}: {new.why}"
        click.echo(f"It was {shown_formula(old.formula)} until {replaced}")
    for one in decisions:
        click.echo(f"{one['decision'].title()} by {one['who']} on {one['recorded_at']:.10}. {one['why']}")
    rows = [
        [
            e.number,
            e.date,
            e.specimen or e.sample,
            e.kind,
            describe(e, log.material.schema),
            e.operator,
            e.notes,
            _fate(e, sample, ledger),
        ]
        for e in versions
    ]
    headers = ["Entry", "Date", "Of", "Kind", "Result", "Operator", "Notes", "Correction"]
    filled = [any(column) for column in zip(*rows, strict=True)]
    if rows:
        print_table(list(compress(headers, filled)), [list(compress(row, filled)) for row in rows])
    else:
        click.echo("Nothing is recorded for it yet.")
    for suggestion in files:
        click.echo(describe_suggestion(suggestion))


def _fate(entry: "Logged", sample: str, ledger: "Ledger") -> str:
    parts = ["superseded"] if ledger.latest[entry.number] is not entry else []
    if not (parts or entry.void) and entry.sample != sample:
        parts.append(f"moved to {entry.sample}")
    if entry.version > 1:
        verb = "voided" if entry.void else "corrected"
        parts.append(f"{verb} by {entry.who} on {entry.recorded_at[:10]}: {entry.why}")
    return "; ".join(parts)
