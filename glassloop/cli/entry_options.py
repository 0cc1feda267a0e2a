"""An entry at the terminal: an option for each of its fields, the query of a doubt, and the receipt."""

import datetime
import getpass
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from glasschem.errors import GlassloopError
from glassloop.cli.common import print_json

if TYPE_CHECKING:
    from db.entries import Logged

Result = TypeVar("Result")
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Field -> option, placeholder, help. All are read as text, so that 3,5 and 412C mean what they do in a form.
OPTIONS = {
    "melt_method": ("--method", "arc|induction|furnace", "How it was melted."),
    "mass_in_g": ("--mass-in", "G", "The mass weighed in."),
    "mass_out_g": ("--mass-out", "G", "The mass after melting."),
    "mass_loss_percent": ("--loss", "PERCENT", "The mass lost, if the two masses are not given."),
    "remelts": ("--remelts", "N", "How many times it was turned and remelted."),
    "process": ("--process", "cast|melt_spin|quench", "How the specimen was made."),
    "diameter_mm": ("--diameter", "MM", "The rod's diameter."),
    "casting_method": ("--casting", "WORD", "suction, injection, tilt, drop or centrifugal."),
    "wheel_speed_m_s": ("--wheel-speed", "M/S", "The speed of the wheel's surface."),
    "thickness_um": ("--thickness", "MICRONS", "The ribbon's thickness."),
    "melt_temperature_k": ("--temperature", "K", "The melt's temperature, in K or like 1450C."),
    "hold_time_min": ("--time", "MIN", "The time at that temperature."),
    "crucible": ("--crucible", "TEXT", "Such as Pt or alumina."),
    "outcome": ("--outcome", "ok|failed|oxidised|not_filled", "Any but ok means that it gives no evidence."),
    "structure": ("--structure", "WORD", "amorphous (or glass), partial, crystalline or phase_separated."),
    "dmax_mm": ("--dmax", "MM", "A stated Dmax: 5, '>5', '<3' or 3-5."),
    "tg_k": ("--tg", "K", "The onset of the glass transition, in K or like 412C."),
    "tx_k": ("--tx", "K", "The onset of crystallisation."),
    "tm_k": ("--tm", "K", "The onset of melting."),
    "tl_k": ("--tl", "K", "The end of melting."),
    "heating_rate_k_min": ("--rate", "K/MIN", "The heating rate."),
    "edx": ("--measured", "FORMULA", "The composition that EDX found."),
    "specimen": ("--specimen", "ID", "The specimen's id."),
    "formula": ("--formula", "FORMULA", "The composition, for a sample that is not in the log yet."),
    "date": ("--date", "YYYY-MM-DD", "The day of the work."),
    "operator": ("--operator", "NAME", "Who did the work."),
    "notes": ("--notes", "TEXT", "Anything else."),
}


def field_options(*names: str) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for name in reversed(names):
            flag, metavar, text = OPTIONS[name]
            command = click.option(flag, name, metavar=metavar, help=text)(command)
        return command

    return decorate


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


who_option = click.option(
    "--who", default=login_name, metavar="NAME", help="Who you are (default: your login)."
)
confirm_option = click.option("--confirm", is_flag=True, help="Stand by values that look implausible.")


def given(texts: dict[str, str | None]) -> dict[str, Any]:
    """The fields for which an option was given. One given as "" is None."""
    from lab_interface.entry_text import read_fields

    return read_fields({name: text for name, text in texts.items() if text is not None})


def given_today(texts: dict[str, str | None]) -> dict[str, Any]:
    return {"date": datetime.date.today().isoformat()} | given(texts)


def show_recorded(entry: "Logged", as_json: bool) -> None:
    from lab_interface.entry_text import headline

    print_json(entry) if as_json else click.echo(f"Recorded {headline(entry)}")


def confirming(action: Callable[[bool], Result], confirm: bool) -> Result:
    """Run `action(confirmed)`. If it has doubts, ask the person at the terminal, where there is one."""
    from lab_interface.recording import NeedsConfirmation

    try:
        return action(confirm)
    except NeedsConfirmation as query:
        if not sys.stdin.isatty():
            raise GlassloopError(f"{query}\nNothing was recorded. If it is right, add --confirm.") from None
        click.confirm(f"{query}\nRecord it all the same?", abort=True, err=True)
        return action(True)
