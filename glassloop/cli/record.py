"""The `record` commands: one result at a time."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from agent.settings.declarations import name_of
from db.entries import Entry
from db.fields import CHOICES, FINDINGS
from glasschem.errors import GlassloopError
from glasschem.schema.items import Process, Property
from glasschem.schema.schema import SHARED
from glassloop.cli.common import folder_option, json_option
from glassloop.cli.entry_options import (
    EntryCommand,
    confirm_option,
    confirming,
    field_options,
    find_schema,
    given,
    given_today,
    login_name,
    schema_here,
    show_recorded,
)
from glassloop.cli.record_files import FileStep, file_options

_QUENCH_OUTCOMES = "glass, partial, crystallised, phase-separated or failed"


class _Record(click.Group):
    """Each property of the campaign's own has a command, which is `measurement` under its name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        find_schema(ctx, args)
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*super().list_commands(ctx), *self._own(ctx)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (item := self._own(ctx).get(name_of(cmd_name))):
            return super().get_command(ctx, cmd_name)
        command = copy(measurement)
        command.name, command.help = item.name, f"Record {item.label}: a value, or a bound such as '>5'."
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError as error:
            ctx.fail(f"{error.message} A property of your own has a command once campaign.toml declares it.")

    def _own(self, ctx: click.Context) -> dict[str, Property]:
        schema = find_schema(ctx, ())
        return {
            schema[one].name: schema[one]
            for one in schema.asked_for("measurement")
            if one in schema.properties
        }


@click.group(cls=_Record)
def record() -> None:
    """Record a melt, a specimen or a measurement.

    SAMPLE is the id of a proposal or of another sample; with --formula, it starts a new one. A measurement
    takes its specimen's id, or the sample's if that has only one. The date is today's unless you give one.

    \b
    Example:
        glassloop record cast R1-01 --diameter 3 --structure amorphous
    """


def _subcommand(kind: str, *fields: str, **settings: Any) -> Callable[[Callable[..., Any]], click.Command]:
    def decorate(function: Callable[..., Any]) -> click.Command:
        made = record.command(kind, cls=EntryCommand, asks=lambda schema: schema.asked_for(kind), **settings)
        command = made(click.argument("sample", required=False)(field_options(*fields)(function)))
        # Added to the finished command, these come last in its help.
        shared = map(field_options, ("formula", "date", "operator", "notes"))
        for option in (*shared, confirm_option, json_option, folder_option):
            option(command)
        return command

    return decorate


@_subcommand("melt")
@click.option(
    "--outcome", metavar="ok|failed|oxidised", help="Unless it is ok, the models ignore all made from it."
)
def melt(outcome: str | None, **options: Any) -> None:
    """Record a melt.

    \b
    Example:
        glassloop record melt R1-01 --method arc --mass-in 10.02 --mass-out 9.99 --remelts 4
    """
    if "structure" in given({"outcome": outcome}):
        raise GlassloopError("A structure belongs to a specimen: record it with the cast, spin or quench.")
    _record(outcome=outcome or "ok", **options)


def _add_process(process: Process) -> None:
    def make(**options: Any) -> None:
        outcome = given({"outcome": options["outcome"]}).get("outcome")
        if process.melts and outcome not in (None, *CHOICES["outcome"]):
            raise GlassloopError(f"The outcome must be {_QUENCH_OUTCOMES}.")
        _record(process=process.name, **options)

    example = f"glassloop record {process.kind} R1-01 {process.example}"
    text = f"Record the making of a {process.piece}.\n\n\b\nExample:\n    {example}"
    own = click.option("--outcome", metavar="WORD", help=f"{_QUENCH_OUTCOMES}.")
    _subcommand(process.kind, "structure", "specimen", help=text)(
        (own if process.melts else field_options("outcome"))(make)
    )


for _process in SHARED.processes.values():
    _add_process(_process)


@_subcommand("measurement", "specimen")
def measurement(**options: Any) -> None:
    """Record properties that campaign.toml declares, with their conditions.

    \b
    Example:
        glassloop record measurement R1-01 --hardness 520 --load 5
    """
    schema = schema_here()
    if not any(options.get(name) for name in schema.properties):
        flags = " or ".join(schema[name].flag for name in options if name in schema.properties)
        raise GlassloopError(f"Give {flags}." if flags else "campaign.toml declares no property to measure.")
    _record(**options)


@_subcommand("xrd", "structure", "specimen")
@file_options
@click.option("--axis", metavar="2theta|q|q_nm", help="The file's axis, if it does not say.")
@click.option("--anode", metavar="Cu|Co|Mo|...", help="The anode, if the file does not say.")
@click.option("--wavelength", type=float, metavar="ANGSTROM", help="The wavelength, in place of an anode.")
@click.option("--scan", type=int, metavar="N", help="The scan to analyse, where the file has several.")
def xrd(
    axis: str | None, anode: str | None, wavelength: float | None, scan: int | None, **options: Any
) -> None:
    """Record a structure, typed or from a diffraction file.

    \b
    Examples:
        glassloop record xrd R1-01 --structure partial
        glassloop record xrd R1-01 --file scan.xy --accept
    """
    reading = {"axis": axis, "anode": anode, "wavelength_angstrom": wavelength, "scan_number": scan}
    _measure("xrd", reading, FileStep.taken_from(options), **options)


@_subcommand("dsc", "specimen")
@file_options
@click.option("--unit", type=click.Choice(["K", "C", "F"], case_sensitive=False), help="The file's unit.")
@click.option(
    "--exo", type=click.Choice(["up", "down"], case_sensitive=False), help="The way exotherms point."
)
@click.option("--segment", type=int, metavar="N", help="The heating to analyse, where there are several.")
@click.option("--columns", type=int, nargs=2, metavar="T FLOW", help="The columns' places, counted from 1.")
def dsc(**options: Any) -> None:
    """Record temperatures, typed or from a DSC file.

    \b
    Examples:
        glassloop record dsc R1-01 --tg 685 --tx 767 --rate 20
        glassloop record dsc R1-01 --file run.txt --accept
    """
    reading = {name: options.pop(name) for name in ("unit", "exo", "segment", "columns")}
    if options["file"]:
        reading |= given({"heating_rate_k_min": options["heating_rate_k_min"]})
    _measure("dsc", reading, FileStep.taken_from(options), **options)


@_subcommand("dmax")
def dmax(**options: Any) -> None:
    """Record a Dmax that is known outright.

    \b
    Example:
        glassloop record dmax W-1 --formula Zr50Cu40Al10 --dmax 3-5
    """
    if not options["dmax_mm"]:
        raise GlassloopError("Give --dmax.")
    _record(**options)


@_subcommand("edx", "edx", "specimen")
@click.option("--replace", "replacing", is_flag=True, help="Put it in the place of the weighed composition.")
def edx(folder: Path, as_json: bool, confirm: bool, replacing: bool, **texts: Any) -> None:
    """Record the composition that EDX found. The weighed one stands, unless you replace it.

    \b
    Example:
        glassloop record edx R1-01 --measured Zr54.2Cu30.9Al9.8Ni5.1
    """
    from agent.workspace import Workspace
    from lab_interface.entries.recording import record_edx

    if not texts["edx"]:
        raise GlassloopError("Give --measured.")
    values = given_today(texts)
    replaced_by = (values.get("operator") or login_name()) if replacing else None
    with Workspace.open(folder).log() as log:
        entry, verdict = confirming(
            lambda sure: record_edx(log, Entry.of(values, schema_here()), replaced_by, sure),
            confirm,
        )
    show_recorded(entry, as_json)
    click.echo(verdict, err=as_json)


def _record(folder: Path, as_json: bool, confirm: bool, **texts: str | None) -> None:
    from agent.workspace import Workspace
    from lab_interface.entries import recording

    values = given_today(texts)
    with Workspace.open(folder).log() as log:
        entry = confirming(lambda sure: recording.record(log, Entry.of(values, schema_here()), sure), confirm)
    show_recorded(entry, as_json)


def _measure(kind: str, reading: dict[str, Any], step: FileStep, **options: Any) -> None:
    """Record typed values, or take a step with a file. `reading` says how the file is to be read."""
    findings = given({name: options[name] for name in FINDINGS[kind]})
    typed = any(findings.get(name) is not None for name in FINDINGS[kind])
    if not step.file and any(value is not None for value in reading.values()):
        raise GlassloopError(
            "The options that say how to read a file go with --file."
            + " Type a temperature in °C like 412C." * bool(reading.get("unit"))
        )
    if step != FileStep():
        replace(step, accept=step.accept or typed).take(kind, reading, **options)
    elif typed:
        _record(**options)
    else:
        raise GlassloopError(
            f"Give {'a structure' if kind == 'xrd' else 'a temperature'}, --file or --accept."
        )
