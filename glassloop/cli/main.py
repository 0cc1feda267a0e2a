"""The `glassloop` command: finds the subcommand, and turns errors into plain messages."""

import atexit
import gc
import importlib
import io
import sys
from functools import cache
from pathlib import Path
from typing import Any

import click

from glasschem.errors import GlassloopError
from glassloop.cli.paths import UserPath

# Under each heading of --help: a command's name, and its "module:function" in this package.
GROUPS = {
    "Every day": {
        "start": "flows:start",
        "propose": "campaign:propose",
        "record": "record:record",
        "import": "tables:import_",
        "status": "campaign:status",
        "predict": "campaign:predict",
    },
    "Setting up": {
        "demo": "demo:demo",
        "init": "campaign:init",
        "literature": "literature:literature",
    },
    "Looking at results": {
        "xrd": "xrd:xrd",
        "dsc": "dsc:dsc",
        "explain": "explain:explain",
        "report": "report:report",
        "export": "tables:export",
    },
    "Keeping the log right": {
        "history": "history:history",
        "correct": "history:correct",
        "rename": "history:rename",
        "cancel": "decisions:cancel",
        "close": "decisions:close",
        "reopen": "decisions:reopen",
        "backup": "upkeep:backup",
        "check": "upkeep:check",
    },
    "Rounds on a schedule": {"serve": "flows:serve", "run": "flows:run", "deploy": "flows:deploy"},
    "Studying the method": {
        "validate": "validate:validate",
        "replay": "replay:replay",
        "simulate": "simulate:simulate",
        "reproduce": "campaign:reproduce",
        "sites": "sites:sites",
    },
}
COMMANDS = {name: place for group in GROUPS.values() for name, place in group.items()}


@cache
def _sweep_seldom() -> None:
    """The libraries make lasting objects as they load, and to look among those for garbage takes seconds."""
    gc.set_threshold(1_000_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000))  # only the first sweep waits so long
    atexit.register(gc.freeze)


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows has a code page with no θ or Δ
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        _sweep_seldom()
        options["windows_expand_args"] = False
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        return getattr(importlib.import_module(f"glassloop.cli.{module}"), function)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, names in GROUPS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(heading):
                formatter.write_dl(
                    [(k.ljust(width), one.get_short_help_str(100)) for k, one in commands.items()]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GlassloopError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            where = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{where}") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("-C", "folder", type=UserPath(path_type=Path), metavar="DIR", help="The campaign's folder.")
@click.version_option(package_name="glassloop")
@click.pass_context
def main(ctx: click.Context, folder: Path | None) -> None:
    """Find better glasses in fewer melts. Begin with `glassloop start`."""
    ctx.obj = folder
