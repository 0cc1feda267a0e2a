"""The commented campaign.toml that a campaign starts with, where it has no template."""

import json
import textwrap
from collections.abc import Sequence

from agent.settings.sections import LabSettings, ObjectiveSettings, ScheduleSettings
from glasschem.schema.units import column_suffix
from glasschem.systems import MaterialSystem

# Examples for the comments, each shown where the material system has that goal.
_AIMS = {
    "tg_k": ['minimise = "tg_k"', "target = { tg_k = 750 }"],
    "trg": ['maximise = ["dmax_mm", "trg"]          # several at once'],
    "dmax_mm": ["any_glass = true                       # any glass former, by melt spinning"],
}
_LAB = """\
# wedge_mm = [0.5, 8]   # a wedge mould's thickness at each end. A wedge gives Dmax in one cast
# spinner = false       # if you cannot spin ribbons
# max_ingot_g = 30      # the most that you can melt at once
# reference = ""        # a well-known glass, made first to measure your lab. The overview suggests one"""
_SOME = {"alloy": ("Zr", "Cu"), "oxide": ("SiO2", "Na2O")}
_DECLARED = {"alloy": ("hardness", "HV"), "oxide": ("leach_loss", "mg/cm2")}
_LIMITS = {
    "cte_ppm_k": "{ min = 9.5, max = 10.5 }",
    "liquidus_k": "{ max = 1500 }",
    "tg_k": "{ min = 650, max = 800 }",
    "tl_k": "{ max = 1400 }",
    "cost_usd_kg": "{ max = 100 }",
}


def settings_text(system: MaterialSystem, components: Sequence[str]) -> str:
    first, second = [*components, *_SOME[system.name]][:2]
    name, its_unit = _DECLARED[system.name]
    part, unit = system.component_noun, system.unit
    aims = "".join(f"# {line}\n" for goal, lines in _AIMS.items() if goal in system.goals for line in lines)
    limits = "".join(f"# {goal} = {limit}\n" for goal, limit in _LIMITS.items() if goal in system.goals)
    lab = (
        f"moulds_mm = {json.dumps(LabSettings().moulds_mm)}   # your rod moulds; [] if you have none\n{_LAB}"
        if "cast" in system.processes
        else f'furnace_max_k = {LabSettings().furnace_max_k}   # its highest; or like "1600C"'
    )
    goals = textwrap.fill(", ".join(system.goals), 64, subsequent_indent=" " * 21 + "# ")
    return f"""\
# A glassloop campaign. Edit this file at any time: the next batch follows it.

title = ""
batch_size = 6
seed = 0   # the same log and seed give the same batch
# units = {{ temperature = "C", amounts = "wt%" }}   # how pages and commands show things

[space]
{part}s = {json.dumps(list(components))}
min_components = {min(3, len(components) or 3)}   # how many {part}s in one {system.noun}
max_components = 6
min_amount = 3       # the least {unit} of any {part} that is present
grid = 1             # amounts are multiples of this, in {unit}
spacing = 2          # the least {unit} between proposals
# around = "..."     # the formula of one to improve,
# within = 5         # and the most {unit} to move from it
constraints = []     # such as ["{first} + {second} >= 45", "{second} <= 2*{first}", "{second} <= 20 wt%"]

[space.ranges]       # in {unit}; a range that starts above 0 makes the {part} compulsory
# {first} = [30, 70]
# {second} = "12-15 wt%"

[lab]
{lab}

[objective]          # {goals}
budget = {ObjectiveSettings().budget}          # experiments planned: it explores early, and cashes in late
maximise = "{system.goals[0]}"
# Other aims:
{aims}
[limits]
{limits}
[model]
# acquisition = "ucb"   # one fixed rule in place of the default: greedy, log_ei, ucb, thompson or uncertain

[schedule]           # when the app runs a round, in local time; "" for never
cron = "{ScheduleSettings().cron}"   # minute hour day month weekday: this is every hour

# Whatever else your lab measures can be an aim or a limit too, once it is declared:
# [properties.{name}]
# {f'unit = "{its_unit}"':20} # its column is then {name}_{column_suffix(its_unit)}
"""
