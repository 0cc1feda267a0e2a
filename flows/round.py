"""One round, run now, as a Prefect flow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agent.workspace import Workspace
from flows.failures import plain_failure
from flows.server import prefect_session

if TYPE_CHECKING:
    import pandas as pd

    from lab_interface.inbox import InboxReport

FLOW_NAME = "glassloop-round"
_NAMES_SHOWN = 8


@dataclass(frozen=True)
class RoundOutcome:
    inbox: "InboxReport"
    retrained: bool
    # The new batch; or None, and the samples of the last batch that are still open.
    batch: "pd.DataFrame | None"
    waiting: list[str]
    report: Path

    @property
    def message(self) -> str:
        training = "The models were retrained." if self.retrained else "The models were up to date."
        if self.batch is None:
            proposing = f"No new batch until these are done or cancelled: {_listed(self.waiting)}."
        else:
            proposing = f"Proposed {_listed(list(self.batch['sample']))}."
        return f"{self.inbox} {training} {proposing}"


def _listed(samples: list[str]) -> str:
    more = len(samples) - _NAMES_SHOWN
    return ", ".join(samples[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def run_round(
    folder: str | Path,
    pool: Sequence[str] | None = None,
    n: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> RoundOutcome:
    """Read the inbox, retrain if the log changed, propose if the last batch is closed, and report."""
    workspace = Workspace.open(folder)
    # The lock comes first, so that a second round is refused before it has started a server.
    with plain_failure("The round"), workspace.round_lock():
        progress("Starting the round")
        with prefect_session():
            from prefect import flow

            from flows.round_flow import take_steps

            # The pool is no parameter of the flow: Prefect limits the size of those.
            return flow(lambda: take_steps(workspace, pool, n, progress), name=FLOW_NAME)()
