"""The `glassloop` command: finds the subcommand, and turns errors into plain messages."""

import atexit
import gc
import importlib
import io
import sys
from pathlib import Path
from typing import Any

import click

from glasschem.errors import GlassloopError
from glassloop.cli.paths import UserPath

# Command name -> "module:function" in this package, in the order that --help lists them.
COMMANDS = {
    "start": "flows:start",
    "demo": "demo:demo",
    "init": "campaign:init",
    "propose": "campaign:propose",
    "predict": "campaign:predict",
    "status": "campaign:status",
    "record": "record:record",
    "history": "history:history",
    "correct": "history:correct",
    "rename": "history:rename",
    "cancel": "decisions:cancel",
    "close": "decisions:close",
    "reopen": "decisions:reopen",
    "import": "tables:import_",
    "export": "tables:export",
    "literature": "literature:literature",
    "xrd": "xrd:xrd",
    "dsc": "dsc:dsc",
    "explain": "explain:explain",
    "report": "report:report",
    "run": "flows:run",
    "serve": "flows:serve",
    "deploy": "flows:deploy",
    "reproduce": "campaign:reproduce",
    "validate": "validate:validate",
    "replay": "replay:replay",
    "simulate": "simulate:simulate",
    "sites": "sites:sites",
    "backup": "upkeep:backup",
    "check": "upkeep:check",
}


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows has a code page with no θ or Δ
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        options["windows_expand_args"] = False
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        return getattr(importlib.import_module(f"glassloop.cli.{module}"), function)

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
    # The libraries make millions of lasting objects, and sweeping those, now or at exit, takes seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
