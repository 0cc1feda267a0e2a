"""The round as a Prefect deployment with a cron schedule, on our server or on a lab's own."""

import asyncio
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from tzlocal import get_localzone_name

from agent.workspace import Workspace
from flows.environment import NO_TELEMETRY, quiet_logging
from flows.failures import plain_failure
from glasschem.errors import GlassloopError


def time_zone() -> str:
    return get_localzone_name() or "UTC"


def next_round(cron: str) -> datetime | None:
    """When `cron` next comes due, in local time; None for no schedule."""
    from prefect.server.schemas.schedules import CronSchedule

    if not cron:
        return None
    zone = time_zone()
    try:
        return asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(n=1))[0]
    except ValueError:
        raise GlassloopError(
            f"schedule.cron is '{cron}', which names no time that will come. "
            "Give minute, hour, day, month and weekday: '0 6 * * *' is 06:00 each day."
        ) from None


def deployment_name(workspace: Workspace) -> str:
    return re.sub(r"[/%&<>]", "-", workspace.folder.name) or "campaign"


def register(client: Any, name: str, folder: str, cron: str, **options: Any) -> UUID:
    """Create the deployment, or bring it up to date. `options` are those of Prefect's `create_deployment`."""
    from prefect.client.schemas.actions import DeploymentScheduleCreate
    from prefect.client.schemas.schedules import CronSchedule

    from flows.round_flow import scheduled_round

    schedules = [CronSchedule(cron=cron, timezone=time_zone())] if next_round(cron) else []
    return client.create_deployment(
        client.create_flow(scheduled_round),
        name,
        description=scheduled_round.description,
        entrypoint=f"{scheduled_round.fn.__module__}.{scheduled_round.fn.__name__}",
        parameters={"folder": folder},
        parameter_openapi_schema=scheduled_round.parameters.model_dump_for_openapi(),
        schedules=[DeploymentScheduleCreate(schedule=schedule) for schedule in schedules],
        **options,
    )


def deploy(
    workspace: Workspace, work_pool: str, name: str | None = None, worker_folder: str | None = None
) -> str:
    """Deploy the round to the server that the user's own Prefect settings name. Returns what was done."""
    cron = workspace.settings.schedule.cron.strip()
    folder = worker_folder or str(workspace.folder)
    chosen_name = name or deployment_name(workspace)
    with plain_failure("Deploying"), _users_server() as client:
        from prefect.client.schemas.objects import ConcurrencyLimitStrategy, ConcurrencyOptions
        from prefect.exceptions import ObjectNotFound

        from flows.round import FLOW_NAME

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


def describe_schedule(cron: str) -> str:
    if due := next_round(cron):
        return f"Rounds run on '{cron}' ({time_zone()} time); the next is at {due:%H:%M on %d %b}."
    return "No rounds are scheduled, since schedule.cron is empty."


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
