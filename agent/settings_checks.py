"""Settings that can be read but cannot hold: refused on saving, and pointed out in a stored file."""

import math
from collections.abc import Iterator

from agent.settings import Settings


def impossible_settings(settings: Settings) -> Iterator[str]:
    space, shelf, system = settings.space, settings.components, settings.system
    most = min(max(space.max_components, space.min_components), len(shelf)) if not space.base else len(shelf)
    if space.min_entropy > math.log(most):
        yield (
            f"space.min_entropy is {space.min_entropy:g}, in units of R, but {most} {system.component_noun}s "
            f"reach only {math.log(most):.2f}."
        )
    for name, amount in settings.additions.items():
        if amount < space.grid:
            yield f"space.additions.{name} is {amount:g}, which is less than one step of space.grid."
    if "min_components" in space.model_fields_set and space.min_components > len(shelf):
        yield (
            f"space.min_components is {space.min_components}, "
            f"but there are only {len(shelf)} {system.component_noun}s on the shelf."
        )
    for name, (low, high) in settings.ranges.items():
        least = space.grid * max(math.ceil(max(low, space.min_amount) / space.grid - 1e-7), 1)
        if 0 < high < least - 1e-7 and not space.base:
            yield (
                f"space.ranges.{name} ends at {high:g}, but space.min_amount and space.grid allow no less "
                f"than {least:g}, so no {system.noun} could have any {name}."
            )
    if never_comes(cron := settings.schedule.cron.strip()):
        yield (
            f"schedule.cron is '{cron}', which names no time that will come. "
            "Give minute, hour, day, month and weekday: '0 6 * * *' is 06:00 each day."
        )


def never_comes(cron: str) -> bool:
    from croniter import croniter

    try:
        return bool(cron) and not croniter(cron).get_next()
    except ValueError:
        return True
