"""Settings that can be read but cannot hold: refused on saving, and pointed out in a stored file."""

import math
from collections.abc import Iterator

from agent.lab import Lab
from agent.settings.model import Settings


def hopeless_settings(settings: Settings) -> Iterator[str]:
    """Those under which no experiment could meet the objective, so that none is proposed."""
    lab, schema = Lab.of(settings), settings.system.schema
    if not lab.tests:
        yield "[lab] has no spinner, no moulds and no wedge, so it has no test to propose."
    most_mm, least_mm = (
        lab.reach_mm[1].max(initial=0),
        getattr(settings.limits.get("dmax_mm"), "min", None) or 0,
    )
    if lab.tests and least_mm > most_mm:
        shows = f"can show at most {most_mm:.3g} mm" if lab.casts else "has no moulds and no wedge"
        yield f"limits.dmax_mm has a min of {least_mm:g} mm, but [lab] {shows}. Lower it, or add a mould."
    for name, target in settings.objective.target.items():
        if name in settings.limits and not settings.limits[name].admits(target, target):
            yield f"objective.target has {name} at {schema[name].show(target)}, outside limits.{name}."
    if not settings.lab.spinner and (
        wheels := [name for name in settings.settable if schema.is_foreign(name, "cast")]
    ):
        yield f"[space] sets {wheels[0]}, which needs a spinner, but lab.spinner is false."


def impossible_settings(settings: Settings) -> Iterator[str]:
    yield from hopeless_settings(settings)
    space, shelf, system = settings.space, settings.components, settings.system
    most = min(max(space.max_components, space.min_components), len(shelf))
    most = len(shelf) if space.base or space.around else most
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
