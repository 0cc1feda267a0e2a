"""Deploy the round to a Prefect server that the lab already runs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agent.workspace import Workspace
from flows.cron import describe_schedule
from flows.environment import NO_TELEMETRY, quiet_logging
from flows.failures import plain_failure
from glasschem.errors import GlassloopError


def deploy(
    workspace: Workspace, work_pool: str, name: str | None = None, worker_folder: str | None = None
) -> str:
    """Deploy the round to the server that the user's own Prefect settings name. Returns what was done."""
    cron = workspace.settings.schedule.cron.strip()
    folder = worker_folder or str(workspace.folder)
    with plain_failure("Deploying"), _users_server() as client:
        from prefect.client.schemas.objects import ConcurrencyLimitStrategy, ConcurrencyOptions
        from prefect.exceptions import ObjectNotFound

        from flows.deployment import deployment_name, register
        from flows.round_flow import FLOW_NAME

        chosen_name = name or deployment_name(workspace)
        try:
            client.read_work_pool(work_pool)
        except ObjectNotFound:
            pools = ", ".join(pool.name for pool in client.read_work_pools()) or "none"
            raise GlassloopError(f"The server has no work pool '{work_pool}'. It has: {pools}.") from None
        full_name = f"{FLOW_NAME}/{chosen_name}"
        if not name and (other := _deployed_folder(client, full_name)) not in (None, folder):
            raise GlassloopError(
                f"The deployment '{full_name}' already runs the campaign in {other}. "
                "Give --name: a new name to keep both, or the same name to replace it."
            )
        register(
            client,
            chosen_name,
            folder,
            cron,
            work_pool_name=work_pool,
            job_variables={"env": NO_TELEMETRY},
            # Runs that pile up while a worker is away are cancelled, not queued.
            concurrency_limit=1,
            concurrency_options=ConcurrencyOptions(collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
        )
        return f"Deployed '{full_name}' to the work pool '{work_pool}'. {describe_schedule(cron)}"


def _deployed_folder(client: Any, full_name: str) -> str | None:
    from prefect.exceptions import ObjectNotFound

    try:
        return client.read_deployment_by_name(full_name).parameters.get("folder")
    except ObjectNotFound:
        return None


@contextmanager
def _users_server() -> Iterator[Any]:
    """A client with the user's settings, but no telemetry and no logging to the terminal."""
    with tempfile.TemporaryDirectory(prefix="glassloop-") as scratch:
        os.environ.update(NO_TELEMETRY | quiet_logging(Path(scratch)))
        from prefect import get_client
        from prefect.settings import get_current_settings

        if not (url := get_current_settings().api.url):
            raise GlassloopError(
                "No Prefect server is set. Set PREFECT_API_URL, or choose a profile with "
                "`prefect profile use`. With no server of your own, use `glassloop serve`."
            )
        with get_client(sync_client=True) as client:
            if problem := client.api_healthcheck():
                raise GlassloopError(f"The Prefect server at {url} does not answer: {problem}")
            yield client
