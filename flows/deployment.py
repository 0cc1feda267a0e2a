"""The round as a Prefect deployment with a cron schedule. Importing this imports Prefect."""

import re
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule

from agent.workspace import Workspace
from flows.cron import next_round, time_zone
from flows.round_flow import scheduled_round


def deployment_name(workspace: Workspace) -> str:
    return re.sub(r"[/%&<>]", "-", workspace.folder.name) or "campaign"


def register(client: SyncPrefectClient, name: str, folder: str, cron: str, **options: Any) -> UUID:
    """Create the deployment, or bring it up to date. `options` are those of Prefect's `create_deployment`."""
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
