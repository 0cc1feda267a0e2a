"""The settings in campaign.toml, checked when they are read."""

import re
import reprlib
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, Self

from pydantic import (
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from agent.settings.declarations import declared
from agent.settings.sections import (
    LabSettings,
    Limit,
    ModelSettings,
    ObjectiveSettings,
    ScheduleSettings,
    Section,
    SpaceSettings,
    UnitsSettings,
)
from agent.space.constraints import Constraint, parse_constraint
from agent.space.ranges import Range
from db.fields import SHAPE
from glasschem.composition import Composition
from glasschem.errors import GlassloopError, did_you_mean, shown
from glasschem.limits import MAX_BATCH_SIZE, MAX_COMPONENTS, MAX_TEXT_LENGTH
from glasschem.schema.items import Condition, Property
from glasschem.schema.spelling import squash
from glasschem.systems import ALLOY, OXIDE, MaterialSystem

# The setting that lists the shelf also says which material system a campaign is in.
SHELVES = {f"{system.component_noun}s": system for system in (ALLOY, OXIDE)}

# A message lists this many of a file's problems.
_LISTED = 10


class Malformed(GlassloopError):
    """The text is no TOML, or holds what is no setting or is of the wrong kind."""


class Settings(Section):
    title: str = Field("", max_length=300, title="Title", description="Shown on pages and reports.")
    batch_size: int = Field(
        6, ge=1, le=MAX_BATCH_SIZE, title="Batch size", description="Proposals in a round."
    )
    seed: int = Field(
        0, ge=0, lt=2**32, title="Seed", description="The same results and seed give the same batch."
    )
    units: UnitsSettings = Field(UnitsSettings(), title="Units")
    space: SpaceSettings = Field(title="Compositions")
    lab: LabSettings = Field(LabSettings(), title="What the lab can do")
    objective: ObjectiveSettings = Field(ObjectiveSettings(), title="What to aim at")
    limits: dict[str, Limit] = Field(
        {}, title="What must hold", description="Give a least value, a most, or both."
    )
    properties: dict[str, dict[str, Any]] = Field(
        {},
        title="Your own properties",
        description="Whatever else you measure, such as hardness. It can then be recorded, "
        "predicted and aimed at.",
    )
    conditions: dict[str, dict[str, Any]] = Field(
        {},
        title="Your own conditions",
        description="What you set or note with a result, such as a load or an anneal.",
    )
    model: ModelSettings = Field(ModelSettings(), title="Models")
    schedule: ScheduleSettings = Field(ScheduleSettings(), title="Schedule")

    @cached_property
    def declared(self) -> list[Property | Condition]:
        signed = [
            *(name for name, target in self.objective.target.items() if target <= 0),
            *(
                name
                for name, one in self.limits.items()
                if (one.min or 0) < 0 or (one.max is not None and one.max <= 0)
            ),
        ]
        return declared(self.properties, self.conditions, self._built_in, signed)

    @cached_property
    def system(self) -> MaterialSystem:
        return self._built_in.declaring(self.declared)

    @property
    def _built_in(self) -> MaterialSystem:
        return next(system for key, system in SHELVES.items() if getattr(self.space, key))

    @property
    def shelf(self) -> list[str]:
        return [self.system.component(name) for key in SHELVES for name in getattr(self.space, key)]

    @property
    def components(self) -> tuple[str, ...]:
        """The shelf, in the order given, and whatever else `around`, a base and its additions hold."""
        listed = self.shelf
        return (*listed, *(name for name in self.around | self.base | self.additions if name not in listed))

    @property
    def around(self) -> dict[str, float]:
        return self.system.parse(self.space.around).as_dict() if self.space.around else {}

    @property
    def base(self) -> dict[str, float]:
        return self.system.parse(self.space.base).as_dict() if self.space.base else {}

    @property
    def additions(self) -> dict[str, float]:
        return {self.system.component(name): most for name, most in self.space.additions.items()}

    @property
    def moulds_mm(self) -> list[float]:
        """From the narrowest."""
        return sorted({*self.lab.moulds_mm}) if "cast" in self.system.processes else []

    @property
    def reference(self) -> Composition | None:
        return self.system.parse(self.lab.reference) if self.lab.reference.strip() else None

    @property
    def furnace_max_k(self) -> float | None:
        """An arc melts any alloy, so only oxides have this limit."""
        return self.lab.furnace_max_k if self.space.oxides else None

    @property
    def constraints(self) -> list[Constraint]:
        shelf, molar_mass = self.components, self.system.molar_mass
        return [part for text in self.space.constraints for part in parse_constraint(text, shelf, molar_mass)]

    @property
    def ranges(self) -> dict[str, Range]:
        """Those of components."""
        ranges = self.space.ranges.items()
        return {self.system.component(k): Range.of(k, each) for k, each in ranges if not self._condition(k)}

    @cached_property
    def settable(self) -> dict[str, list[float | str]]:
        """By column: the values that each condition may be proposed at."""
        levels = {}
        for section in ("ranges", "choices"):
            for name, values in getattr(self.space, section).items():
                item = self._condition(name)
                if item is None and section == "ranges":
                    continue
                if item is None or item.text or item.column in levels:
                    raise GlassloopError(
                        f"space.{section} has {name}, which must be a condition with a unit or choices, "
                        "and be given once."
                        + did_you_mean(name, self.system.schema.conditions)
                        * (item is None)
                    )
                if item.column in SHAPE:
                    raise GlassloopError(
                        f"space.{section} has {name}, but the loop chooses among lab.moulds_mm."
                    )
                if isinstance(values, str):
                    raise GlassloopError(
                        f"space.ranges.{name} is the range of a condition, so write it like [5, 15]."
                    )
                values = [item.checked(value) for value in values]
                levels[item.column] = item.levels(*values) if section == "ranges" else values
        return levels

    def _condition(self, name: str) -> Condition | None:
        conditions = () if name in self.system.components else self.system.schema.conditions.values()
        return next((one for one in conditions if squash(name) in map(squash, (one.name, one.column))), None)

    @model_validator(mode="after")
    def _check_space(self) -> Self:
        space = self.space
        if len(given := [*space.model_fields_set & {*SHELVES}]) == 1 and not getattr(space, given[0]):
            raise GlassloopError(f"space.{given[0]} is empty. It must list at least two {given[0]}.")
        if sum(bool(getattr(space, key)) for key in SHELVES) != 1:
            raise GlassloopError("[space] must list either elements or oxides.")
        noun = self.system.component_noun
        read = {f"{noun}s": "shelf", **{name: name for name in ("around", "base", "additions")}}
        for setting, name in read.items():
            with _about(f"space.{setting}"):
                getattr(self, name)
        shelf = self.components
        if repeated := [name for name in shelf if shelf.count(name) > 1]:
            raise GlassloopError(f"space.{noun}s lists {repeated[0]} twice.")
        if not 2 <= len(shelf) <= MAX_COMPONENTS:
            raise GlassloopError(f"space.{noun}s lists {len(shelf)}; it takes from 2 to {MAX_COMPONENTS}.")
        if {"min_components", "max_components"} <= space.model_fields_set and (
            space.min_components > space.max_components
        ):
            raise GlassloopError("space.min_components is more than space.max_components.")
        if abs(100 / space.grid - round(100 / space.grid)) > 1e-6 or round(space.grid, 3) != space.grid:
            raise GlassloopError(f"space.grid is {space.grid:g}, which does not divide 100 evenly.")
        for name, written in space.ranges.items():
            Range.of(name, written)
        with _about("space.ranges"):
            ranges = self.ranges
        for name, limits in ranges.items():
            if name not in shelf:
                raise GlassloopError(f"space.ranges has {name}, which is not among space.{noun}s.")
            if limits.low < 0 or limits.high > 100:
                raise GlassloopError(f"space.ranges.{name} must lie from 0 to 100.")
        if bool(space.base) != bool(space.additions):
            raise GlassloopError("space.base and space.additions go together: give both, or neither.")
        if space.around and space.base:
            raise GlassloopError(
                "space.around lets every amount change, and space.base keeps them. Keep one."
            )
        if "within" in space.model_fields_set and not space.around:
            raise GlassloopError("space.within needs space.around: the composition to stay near.")
        with _about("space.constraints"):
            _ = self.constraints  # reading them checks them
        _ = self.settable
        return self

    @model_validator(mode="after")
    def _check_lab(self) -> Self:
        lab = self.lab
        if "furnace_max_k" in lab.model_fields_set and not self.furnace_max_k:
            raise GlassloopError("lab.furnace_max_k is for oxides. For alloys, limit tl_k.")
        if self.space.oxides and (foreign := lab.model_fields_set - {"furnace_max_k", "moulds_mm"}):
            raise GlassloopError(f"lab.{min(foreign)} is for alloys. An oxide glass is melted and quenched.")
        if lab.wedge_mm and not len(lab.wedge_mm) == len({*lab.wedge_mm}) == 2:
            raise GlassloopError("lab.wedge_mm takes the wedge's thickness at each end, such as 0.5 and 8.")
        with _about("lab.reference"):
            reference = self.reference
        if reference and (lacking := [name for name in reference.components if name not in self.components]):
            raise GlassloopError(f"lab.reference holds {', '.join(lacking)}, which the shelf does not.")
        return self

    @model_validator(mode="after")
    def _check_aims(self) -> Self:
        objective, goals = self.objective, self.system.goals
        aims = [*objective.maximise, *objective.minimise, *objective.target]
        for section, names in (("objective", aims), ("limits", list(self.limits))):
            for name in names:
                if name not in goals:
                    raise GlassloopError(
                        f"[{section}] names '{name}'; the choices are {', '.join(goals)}."
                        + did_you_mean(name, goals)
                    )
                if names.count(name) > 1:
                    raise GlassloopError(f"[{section}] names {name} twice.")
        if objective.any_glass and aims:
            raise GlassloopError(f"objective.any_glass is on, so remove the aim at {aims[0]}.")
        most = {name: limit.max for name, limit in self.limits.items()}
        for name, value in (*objective.target.items(), *most.items()):
            if value is not None and value <= 0 and self.system.schema[name].scale == "log":
                where = "objective.target" if name in objective.target else "limits"
                raise GlassloopError(f"{where}.{name} is always above 0, so it cannot be held to {value:g}.")
        for name, limit in self.limits.items():
            if limit.min is not None and limit.max is not None and limit.min >= limit.max:
                raise GlassloopError(
                    f"limits.{name} has a min of {self.system.schema[name].show(limit.min)}, "
                    "not below its max."
                )
        if self.model.recipe == "zhou2021" and "dmax_mm" not in goals:
            raise GlassloopError("model.recipe 'zhou2021' predicts Dmax, which this campaign does not have.")
        if self.schedule.cron and not re.fullmatch(r"@\w+|\S+(\s+\S+){4,5}", self.schedule.cron.strip()):
            raise GlassloopError(f"schedule.cron is '{self.schedule.cron}'; write it like '0 6 * * *'.")
        return self


@contextmanager
def _about(setting: str) -> Iterator[None]:
    """An error of the block begins with the setting that is at fault."""
    try:
        yield
    except GlassloopError as error:
        raise GlassloopError(f"{setting}: {error}") from None


@lru_cache(maxsize=8)
def parse_settings(text: str, system: MaterialSystem | None = None) -> Settings:
    """Read the text of campaign.toml, for a campaign of this `system`. An error names what is wrong."""
    if len(text) > MAX_TEXT_LENGTH:
        raise GlassloopError(f"campaign.toml is longer than the limit of {MAX_TEXT_LENGTH:,} characters.")
    try:
        settings = Settings.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Malformed(f"campaign.toml is not valid TOML: {error}") from None
    except ValidationError as error:
        problems = error.errors()
        lines = list(dict.fromkeys(map(_describe, problems)))
        more = [f"... and {len(lines) - _LISTED:,} more."] * (len(lines) > _LISTED)
        is_malformed = any(re.search("_type$|forbidden|missing", problem["type"]) for problem in problems)
        kind = Malformed if is_malformed else GlassloopError
        raise kind("campaign.toml: " + "\n".join([*lines[:_LISTED], *more])) from None
    if system and settings.system.name != system.name:
        raise GlassloopError(
            f"campaign.toml must list {system.component_noun}s, as it did when the campaign began."
        )
    return settings


def _describe(problem: ErrorDetails) -> str:
    path = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "extra_forbidden":
        return f"There is no setting {shown(path)}.{suggest(str(problem['loc'][-1]))}"
    if problem["type"] == "missing":
        return f"[{path}] is missing."
    return f"{path[:100]} is {reprlib.repr(problem['input'])}. {problem['msg'].replace('Input', 'It')}."


def suggest(name: str) -> str:
    """The closest real setting, with its section, which also helps one put under the wrong heading."""
    paths = {key: key for key in ("min", "max")}
    for key, field in Settings.model_fields.items():
        section: Any = field.annotation
        paths |= {key: key} | {inner: f"{key}.{inner}" for inner in getattr(section, "model_fields", ())}
    return re.sub(r"'(\w+)'", lambda match: f"'{paths[match[1]]}'", did_you_mean(name[:60], paths))
