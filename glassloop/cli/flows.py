"""Commands that go through Prefect: `run`, `start`, `serve` and `deploy`."""

import signal
from contextlib import suppress
from pathlib import Path

import click

from glassloop.cli.common import folder_option, json_option, print_json, progress
from glassloop.cli.paths import UserPath


def _stop_cleanly_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@click.command()
@click.option(
    "-n", "n", type=click.IntRange(min=1), help="How many to propose (default: batch_size in the settings)."
)
@click.option(
    "--pool",
    type=UserPath(exists=True, dir_okay=False, path_type=Path),
    help="Choose among the formulas in this table.",
)
@json_option
@folder_option
def run(n: int | None, pool: Path | None, as_json: bool, folder: Path) -> None:
    """Run one round: inbox, retrain, propose, report.

    It retrains only if the log has changed, and proposes only if the last batch is done or cancelled.

    \b
    Example:
      glassloop run -C zr
    """
    from agent.workspace import Workspace
    from flows.round import run_round
    from glassloop.cli.showing import show_batch
    from lab_interface.tables.reading import read_formulas

    _stop_cleanly_on_sigterm()
    workspace = Workspace.open(folder)
    formulas = read_formulas(pool, workspace.system) if pool else None
    with progress() as say:
        outcome = run_round(workspace.folder, formulas, n, say)
    if as_json:
        print_json(outcome)
        return
    click.echo(outcome.message)
    for name, said in (outcome.inbox.imported | outcome.inbox.analysed | outcome.inbox.set_aside).items():
        click.echo(f"\n{name}: {said}")
    if outcome.batch is not None:
        click.echo()
        show_batch(outcome.batch, workspace)
    click.echo(f"\nThe report is in {outcome.report}")


_host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other computers in."
)
_password_option = click.option(
    "--password",
    envvar="GLASSLOOP_PASSWORD",
    show_envvar=True,
    help="Needed for any host but this computer's own.",
)


@click.command()
@click.argument("folder", type=UserPath(file_okay=False, path_type=Path), required=False)
@click.option("--launcher", is_flag=True, help="Only put a launcher for this folder on the desktop.")
@click.option("--browser/--no-browser", default=True, help="Whether to open the browser.")
@_host_option
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8000, or else any that is free.")
@_password_option
@click.pass_obj
def start(
    named: Path | None,
    folder: Path | None,
    launcher: bool,
    browser: bool,
    host: str,
    port: int | None,
    password: str | None,
) -> None:
    """Open the app in the browser, to start a campaign or go on with one.

    It lists the campaigns in FOLDER, which is by default the current one.

    \b
    Example:
      glassloop start ~/glasses
    """
    folder = folder or named or Path()
    if launcher:
        from lab_interface.web.launcher import put_launcher

        click.echo(f"The launcher is {put_launcher(folder)}")
        return
    from flows import starting

    _stop_cleanly_on_sigterm()
    with suppress(KeyboardInterrupt):
        starting.start(folder, host, port, password, click.echo, browser)


@click.command()
@_host_option
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0: any free.")
@_password_option
@folder_option
def serve(host: str, port: int, password: str | None, folder: Path) -> None:
    """Serve one campaign's app, and run its rounds on a schedule.

    The schedule is `cron` in campaign.toml. Ctrl-C stops the app, the schedule and Prefect's server.

    \b
    Example:
      glassloop serve -C zr
    """
    from agent.workspace import Workspace
    from flows import serving

    _stop_cleanly_on_sigterm()
    with suppress(KeyboardInterrupt):
        serving.serve(Workspace.open(folder), host, port, password, click.echo)
    click.echo("Stopped.")


@click.command()
@click.option("--work-pool", required=True, help="The work pool whose workers run the rounds.")
@click.option("--name", help="The deployment's name (default: the folder's).")
@click.option("--worker-folder", metavar="PATH", help="The campaign's path on the workers, if it differs.")
@folder_option
def deploy(work_pool: str, name: str | None, worker_folder: str | None, folder: Path) -> None:
    """Schedule rounds on your lab's own Prefect server.

    The server is the one in your Prefect profile, or in PREFECT_API_URL.

    \b
    Example:
      glassloop deploy --work-pool lab -C zr
    """
    from agent.workspace import Workspace
    from flows import lab_server

    click.echo(lab_server.deploy(Workspace.open(folder), work_pool, name, worker_folder))
