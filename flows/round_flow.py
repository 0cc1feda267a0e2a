"""The tasks of a round, and the flow that deployments run.

Importing this imports Prefect: do so only inside a session, or in a worker. Tasks import the models only
when they need them, since most scheduled rounds find nothing to do.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from prefect import State, Task, flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed

from agent.workspace import RoundInProgress, Workspace
from flows.failures import ROUND_FAILED, leave_notice, plain_failure, withdraw_notices
from flows.outcome import RoundOutcome
from flows.upkeep import keep_backups
from glasschem.errors import GlassloopError, SpaceUsedUp
from glasschem.progress import Progress
from lab_interface.entries.inbox import InboxReport, read_inbox
from lab_interface.reports.report import write_report

FLOW_NAME = "glassloop-round"


def _step(name: str) -> Callable[[Callable[..., Any]], Task[..., Any]]:
    """A task that is never served from a cache: the same folder holds another log each time."""
    return task(name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False)


@_step("Read the inbox")
def _inbox(workspace: Workspace) -> InboxReport:
    return read_inbox(workspace)


@_step("Retrain")
def _retrain(workspace: Workspace, progress: Progress) -> bool:
    from agent.training import needs_training, train

    if needed := needs_training(workspace):
        train(workspace, progress=progress)
    return needed


@_step("Screen and propose")
def _propose(
    workspace: Workspace, pool: Sequence[str] | None, n: int | None, progress: Progress
) -> tuple[pd.DataFrame | None, dict[str, str]]:
    """A new batch, or else the samples of the last one that are still open, with what each waits for."""
    with workspace.log() as log:
        proposals = log.proposals()
    last_batch = proposals[proposals["round"] == proposals["round"].max()]
    if len(waiting := last_batch[last_batch["open"]]):
        return None, dict(zip(waiting["sample"], waiting["waiting_for"], strict=True))

    from agent.rounds import propose

    return propose(workspace, n=n, pool=pool, progress=progress), {}


@_step("Write the report")
def _report(workspace: Workspace) -> Path:
    return write_report(workspace, workspace.folder / "report.html")


@contextmanager
def _then_backup(workspace: Workspace, progress: Progress) -> Iterator[None]:
    """A round that fails may have read new results all the same."""
    try:
        yield
    finally:
        if trouble := keep_backups(workspace):
            progress(trouble)


def take_steps(
    workspace: Workspace, pool: Sequence[str] | None, n: int | None, progress: Progress
) -> RoundOutcome:
    def take(step: Task[..., Any], *arguments: Any) -> Any:
        progress(step.name)
        with plain_failure(f"The step '{step.name}'"):
            return step(workspace, *arguments)

    with workspace.round_lock(), _then_backup(workspace, progress):
        inbox = take(_inbox)
        retrained = take(_retrain, progress)
        try:
            batch, waiting = take(_propose, pool, n, progress)
        except SpaceUsedUp as error:  # the last results are in, and the campaign's last report is due
            leave_notice(workspace.folder, ROUND_FAILED, str(error))
            take(_report)
            raise
        withdraw_notices(workspace.folder, ROUND_FAILED)  # this round has done the work of any that failed
        return RoundOutcome(inbox, retrained, batch, waiting, take(_report))


@flow(name=FLOW_NAME, persist_result=False)
def scheduled_round(folder: str) -> State:
    """Read the inbox, retrain if the log changed, propose if the last batch is closed, and report."""
    try:
        with plain_failure("The round"):
            outcome = take_steps(Workspace.open(folder), None, None, get_run_logger().info)
    except RoundInProgress as busy:
        return Completed(name="Skipped", message=str(busy))
    except GlassloopError as error:
        leave_notice(folder, ROUND_FAILED, str(error))
        return Failed(message=str(error))
    return Completed(message=outcome.message)
