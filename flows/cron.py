"""When scheduled rounds come due. It imports Prefect when asked, so ask inside a session."""

import asyncio
from datetime import datetime

from tzlocal import get_localzone_name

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


def describe_schedule(cron: str) -> str:
    if due := next_round(cron):
        return f"Rounds run on '{cron}' ({time_zone()} time); the next is at {due:%H:%M on %d %b}."
    return "No rounds are scheduled, since schedule.cron names no time."
