"""The `record` commands: one result at a time."""

import datetime
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from glasschem.errors import GlassloopError
from glassloop.cli.common import folder_option, json_option, print_json
from glassloop.cli.entry_options import confirm_option, confirming, field_options, given, login_name

if TYPE_CHECKING:
    from db.entries import Logged
    from db.suggestions import Suggestion


@click.group()
def record() -> None:
    """Record a melt, a specimen or a measurement.

    SAMPLE is the id of a proposal or of another sample; with --formula, it starts a new one. A measurement
    takes its specimen's id, or the sample's if that has only one. The date is today's unless you give one.

    \b
    Example:
        glassloop record cast R1-01 --diameter 3 --structure amorphous
    """


def _subcommand(*fields: str) -> Callable[[Callable[..., Any]], click.Command]:
    def decorate(function: Callable[..., Any]) -> click.Command:
        function = confirm_option(json_option(folder_option(function)))
        function = field_options(*fields, "formula", "date", "operator", "notes")(function)
        return record.command()(click.argument("sample", required=False)(function))

    return decorate


def _file_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--number", type=int, metavar="N", help="Which file, where several are waiting."),
        click.option("--reject", is_flag=True, help="Set the waiting file aside."),
        click.option("--accept", is_flag=True, help="Record what the file suggests. So does giving a value."),
        click.option("--file", type=click.Path(path_type=Path), help="An export to analyse and keep."),
    ):
        function = option(function)
    return function


@_subcommand("melt_method", "mass_in_g", "mass_out_g", "mass_loss_percent", "remelts", "outcome")
def melt(outcome: str | None, **options: Any) -> None:
    """Record a melt.

    \b
    Example:
        glassloop record melt R1-01 --method arc --mass-in 10.02 --mass-out 9.99 --remelts 4
    """
    _record(outcome=outcome or "ok", **options)


@_subcommand("wheel_speed_m_s", "thickness_um", "structure", "outcome", "specimen")
def spin(**options: Any) -> None:
    """Record a melt-spun ribbon.

    \b
    Example:
        glassloop record spin R1-02 --wheel-speed 30 --thickness 25 --structure amorphous
    """
    _record(process="melt_spin", **options)


@_subcommand("diameter_mm", "structure", "outcome", "specimen")
def cast(**options: Any) -> None:
    """Record a cast rod.

    \b
    Example:
        glassloop record cast R1-01 --diameter 3 --structure amorphous
    """
    _record(process="cast", **options)


@_subcommand("melt_temperature_k", "hold_time_min", "crucible", "structure", "specimen")
@click.option("--outcome", metavar="WORD", help="glass, crystallised, phase-separated or failed.")
def quench(**options: Any) -> None:
    """Record an oxide melt and its quench.

    \b
    Example:
        glassloop record quench R1-01 --temperature 1450C --time 60 --crucible Pt --outcome glass
    """
    _record(process="quench", **options)


@_subcommand("structure", "specimen")
@_file_options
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
    _measure("xrd", ("structure",), reading, **options)


@_subcommand("tg_k", "tx_k", "tm_k", "tl_k", "heating_rate_k_min", "specimen")
@_file_options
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
    from db.fields import TEMPERATURES

    reading = {name: options.pop(name) for name in ("unit", "exo", "segment", "columns")}
    if not options["file"] and reading["unit"] not in (None, "K"):
        raise GlassloopError("--unit is the unit of a file. Type a temperature in °C like 412C.")
    _measure(
        "dsc", TEMPERATURES, reading | given({"heating_rate_k_min": options["heating_rate_k_min"]}), **options
    )


@_subcommand("dmax_mm")
def dmax(**options: Any) -> None:
    """Record a Dmax that is known outright, as from a wedge.

    \b
    Example:
        glassloop record dmax W-1 --formula Zr50Cu40Al10 --dmax 3-5
    """
    if not options["dmax_mm"]:
        raise GlassloopError("Give --dmax.")
    _record(**options)


@_subcommand("edx", "specimen")
@click.option("--replace", is_flag=True, help="Put it in the place of the weighed composition.")
def edx(folder: Path, as_json: bool, confirm: bool, replace: bool, **texts: Any) -> None:
    """Record the composition that EDX found. The weighed one stands, unless you replace it.

    \b
    Example:
        glassloop record edx R1-01 --measured Zr54.2Cu30.9Al9.8Ni5.1
    """
    from agent.workspace import Workspace
    from db.entries import Entry
    from lab_interface.edx import record_edx

    if not texts["edx"]:
        raise GlassloopError("Give --measured.")
    values = _today() | given(texts)
    replaced_by = (values.get("operator") or login_name()) if replace else None
    with Workspace.open(folder).log() as log:
        entry, verdict = confirming(
            lambda sure: record_edx(log, Entry(**values, confirmed=sure), replaced_by), confirm
        )
    _show(entry, as_json)
    click.echo(verdict, err=as_json)


def _record(folder: Path, as_json: bool, confirm: bool, **texts: str | None) -> None:
    from agent.workspace import Workspace
    from db.entries import Entry
    from lab_interface import recording

    values = _today() | given(texts)
    with Workspace.open(folder).log() as log:
        _show(
            confirming(lambda sure: recording.record(log, Entry(**values, confirmed=sure)), confirm), as_json
        )


def _measure(
    kind: str,
    results: tuple[str, ...],
    reading: dict[str, Any],
    *,
    file: Path | None,
    accept: bool,
    reject: bool,
    number: int | None,
    **options: Any,
) -> None:
    typed = any(options[name] is not None for name in results)
    if reject and (file or accept or typed):
        raise GlassloopError("--reject goes alone: it sets aside the file that is waiting.")
    if file or accept or reject or number is not None:
        _measure_from_file(kind, reading, file, number, accept or typed, reject, **options)
    elif typed:
        _record(**options)
    else:
        raise GlassloopError(
            f"Give {'--structure' if kind == 'xrd' else 'a temperature'}, --file or --accept."
        )


def _measure_from_file(
    kind: str,
    reading: dict[str, Any],
    file: Path | None,
    number: int | None,
    accept: bool,
    reject: bool,
    *,
    folder: Path,
    as_json: bool,
    confirm: bool,
    sample: str | None,
    formula: str | None,
    **texts: str | None,
) -> None:
    from agent.workspace import Workspace
    from lab_interface import instruments
    from lab_interface.files import read_bytes

    edits, name = given(texts), texts["specimen"] or sample
    if not name:
        raise GlassloopError("Give the id of the specimen, or of its sample.")
    if not accept and {"date", "operator", "notes"} & edits.keys():
        raise GlassloopError("A date, an operator and notes go with the result, so give them with --accept.")
    with Workspace.open(folder).log() as log:
        if sample and texts["specimen"] and log.ledger().find(sample)[0] != log.ledger().find(name)[0]:
            raise GlassloopError(f"{name} is not a specimen of {sample}.")
        if file:
            suggestion = instruments.attach(log, kind, name, read_bytes(file), file.name, formula, **reading)
        else:
            suggestion = instruments.waiting_file(log, kind, name, number)
        if reject:
            log.reject_suggestion(suggestion.id, login_name())
            click.echo(f"Set {suggestion.file_name} aside. The file stays in the log.", err=as_json)
        elif accept:
            edits = _today() | {"specimen": log.ledger().find(name)[1]} | edits
            entry = confirming(
                lambda sure: instruments.accept(log, suggestion.id, edits | {"confirmed": sure}), confirm
            )
            _show(entry, as_json)
        else:
            _show_suggestion(suggestion, as_json)


def _today() -> dict[str, Any]:
    return {"date": datetime.date.today().isoformat()}


def _show(entry: "Logged", as_json: bool) -> None:
    from lab_interface.entry_text import headline

    print_json(entry) if as_json else click.echo(f"Recorded {headline(entry)}")


def _show_suggestion(suggestion: "Suggestion", as_json: bool) -> None:
    from lab_interface.entry_text import describe_suggestion

    if as_json:
        print_json(suggestion)
        return
    click.echo(describe_suggestion(suggestion))
    for line in filter(None, [suggestion.summary.get("reason"), *suggestion.summary.get("notes", [])]):
        click.echo(f"  {line}")
    if suggestion.state == "waiting":
        command = f"glassloop record {suggestion.kind} {suggestion.specimen or suggestion.sample} --accept"
        click.echo(
            f"It does not count yet. To accept it, adding any value that you read otherwise:\n  {command}"
        )
