"""Runs a campaign's deployment on the local server, one round at a time.

Prefect's scheduler decides when. Its own runner is not used, because that works through every run missed
while a laptop slept, and its processes outlive a parent that is killed. Import this inside a session.
"""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from uuid import UUID

from prefect import State
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.responses import SetStateStatus
from prefect.states import Cancelled, Crashed, Pending

from agent.workspace import Workspace
from flows.children import last_error
from flows.deployment import deployment_name, register
from flows.failures import ROUND_FAILED, SCHEDULE_TROUBLE, leave_notice, plain_failure, withdraw_notices
from flows.round_process import RoundProcess
from flows.server import LocalServer
from flows.upkeep import keep_backups
from glasschem.errors import GlassloopError

POLL_SECONDS = 3
_BACKUP_SECONDS = 3600


class Schedule:
    def __init__(
        self,
        workspace: Workspace,
        server: LocalServer,
        client: SyncPrefectClient,
        rounds: RoundProcess,
        name: str = "",
    ) -> None:
        """Schedules that share the `rounds` take turns, and all stop when one does."""
        self._workspace, self._server, self._client, self._rounds = workspace, server, client, rounds
        self._name = name or deployment_name(workspace)
        self._stopping = rounds.stopping
        self._trouble: str | None = None
        try:
            self._register(workspace.settings.schedule.cron.strip())
        except GlassloopError:  # the app must start, for the settings to be mended in it; `poll` says why
            self._register("")
        unfinished = {
            "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}},
            "deployment_id": {"any_": [self.deployment_id]},
        }
        for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(unfinished)):
            self._settle(run.id, Crashed(message="The app was stopped during this round."))

    def start_round(self) -> str:
        """Run a round now, after any that is under way, and say what it did."""
        with plain_failure("The round"):
            run = self._client.create_flow_run_from_deployment(self.deployment_id, state=Pending())
            state = self._run(run.id)
        if not state.is_completed():
            raise GlassloopError(state.message)
        return state.message or ""

    def poll(self) -> None:
        """Follow the settings and run what is due. Any trouble shows on the overview while it lasts."""
        troubles = []
        for step in (self._follow_settings, self._run_due):
            try:
                with plain_failure("Keeping the schedule"):
                    step()
            except GlassloopError as error:
                troubles.append(str(error))
        if (trouble := " ".join(troubles)) != self._trouble:
            self._trouble = trouble
            withdraw_notices(self._workspace.folder, SCHEDULE_TROUBLE)
            if trouble:
                leave_notice(self._workspace.folder, SCHEDULE_TROUBLE, trouble)

    @contextmanager
    def running(self, on_server_lost: Callable[[], None]) -> Iterator[None]:
        """Poll in the background until the block ends, and then stop any round that is under way."""

        def keep_polling() -> None:
            for turn in itertools.count():
                if turn % (_BACKUP_SECONDS // POLL_SECONDS) == 0:
                    keep_backups(self._workspace)
                if self._stopping.wait(POLL_SECONDS):
                    return
                if self._server.process.poll() is not None:
                    on_server_lost()
                    return
                self.poll()

        poller = threading.Thread(target=keep_polling, daemon=True)
        poller.start()
        try:
            yield
        finally:
            self._stopping.set()
            poller.join()
            with self._rounds.busy:  # waits until a round that the button started has stopped too
                keep_backups(self._workspace)

    def _follow_settings(self) -> None:
        try:
            if (cron := self._workspace.settings.schedule.cron.strip()) != self.cron:
                self._register(cron)
        except GlassloopError as error:
            raise GlassloopError(f"It stays at '{self.cron}' until this is mended. {error}") from None

    def _run_due(self) -> None:
        """Of several scheduled runs only the last is run. Those that a person asked for all are."""
        due = self._client.get_scheduled_flow_runs_for_deployments([self.deployment_id], datetime.now(UTC))
        scheduled = [run.id for run in due if run.auto_scheduled]  # oldest first
        missed = scheduled[:-1] if self.cron else scheduled
        for run in due:
            if run.id in missed:
                self._settle(run.id, Cancelled(name="Missed", message="It could not start on time."))
            elif self._client.set_flow_run_state(run.id, Pending()).status == SetStateStatus.ACCEPT:
                self._run(run.id)

    def _register(self, cron: str) -> None:
        self.deployment_id = register(self._client, self._name, str(self._workspace.folder), cron)
        self.cron = cron

    def _run(self, run_id: UUID) -> State:
        home = self._server.home
        with self._rounds.busy:
            if self._stopping.is_set():
                return self._settle(run_id, Cancelled(message="The round was stopped."))
            code = self._rounds.run(
                run_id, lambda: self._stopping.is_set() or self._state(run_id).is_cancelling()
            )
            if (state := self._state(run_id)).is_final():
                return state
            if code is None:
                return self._settle(run_id, Cancelled(message="The round was stopped."))
            reason = "it was killed, perhaps for want of memory" if code < 0 else last_error(home)
            message = f"The round ended early: {reason}."
            leave_notice(self._workspace.folder, ROUND_FAILED, message)
            return self._settle(run_id, Crashed(message=message))

    def _state(self, run_id: UUID) -> State:
        state = self._client.read_flow_run(run_id).state
        assert state
        return state

    def _settle(self, run_id: UUID, state: State) -> State:
        self._client.set_flow_run_state(run_id, state, force=True)
        return state
