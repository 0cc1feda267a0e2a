"""One round, run now, as a Prefect flow."""

from collections.abc import Sequence
from pathlib import Path

from agent.workspace import Workspace
from flows.failures import plain_failure
from flows.outcome import RoundOutcome
from flows.server import prefect_session
from glasschem.progress import Progress, silent


def run_round(
    folder: str | Path,
    pool: Sequence[str] | None = None,
    n: int | None = None,
    progress: Progress = silent,
) -> RoundOutcome:
    """Read the inbox, retrain if the log changed, propose if the last batch is closed, and report."""
    workspace = Workspace.open(folder)
    # A misspelt setting, or a second round, is refused before a server has been started for it.
    _ = workspace.settings
    with plain_failure("The round"), workspace.round_lock():
        progress("Starting the round")
        with prefect_session():
            from prefect import flow

            from flows.round_flow import FLOW_NAME, take_steps

            # The pool is no parameter of the flow: Prefect limits the size of those.
            return flow(name=FLOW_NAME)(lambda: take_steps(workspace, pool, n, progress))()
