"""The settings in campaign.toml, checked when they are read."""

import re
import tomllib
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from agent.space.constraints import Constraint, parse_constraint
from glasschem.errors import GlassloopError, did_you_mean
from glasschem.limits import MAX_BATCH_SIZE, MAX_COMPONENTS, MAX_TEXT_LENGTH
from glasschem.systems import ALLOY, OXIDE, MaterialSystem

Acquisition = Literal["log_ei", "ucb", "thompson", "greedy", "uncertain"]
Recipe = Literal["default", "zhou2021"]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Percent = Annotated[float, Field(ge=0, le=100)]
# The setting that lists the shelf also says which material system a campaign is in.
SHELVES = {f"{system.component_noun}s": system for system in (ALLOY, OXIDE)}


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, strict=True)


class SpaceSettings(_Section):
    elements: list[str] = []
    oxides: list[str] = []
    min_components: int = Field(3, ge=1, le=MAX_COMPONENTS)
    max_components: int = Field(6, ge=1, le=MAX_COMPONENTS)
    min_amount: Percent = 3
    grid: float = Field(1, ge=0.01, le=50)
    spacing: Percent = 2
    meltable_only: bool = True
    constraints: Names = Field([], max_length=100)
    ranges: dict[str, Annotated[list[Percent], Field(min_length=2, max_length=2)]] = {}


class LabSettings(_Section):
    moulds_mm: list[Annotated[float, Field(ge=0.1, le=200)]] = [1, 2, 3, 5, 8, 10, 15, 20]


class ObjectiveSettings(_Section):
    maximise: Names = Field(default=[], validation_alias=AliasChoices("maximise", "maximize"))
    minimise: Names = Field(default=[], validation_alias=AliasChoices("minimise", "minimize"))
    target: dict[str, Annotated[float, Field(gt=0)]] = {}
    any_glass: bool = False
    budget: int = Field(default=60, ge=1, le=100_000)


class Limit(_Section):
    min: float | None = Field(None, ge=0)
    max: float | None = Field(None, gt=0)


class ModelSettings(_Section):
    acquisition: Acquisition | None = None
    recipe: Recipe = "default"


class ScheduleSettings(_Section):
    cron: str = "0 * * * *"


class Settings(_Section):
    title: str = Field("", max_length=300)
    seed: int = Field(0, ge=0, lt=2**32)
    batch_size: int = Field(6, ge=1, le=MAX_BATCH_SIZE)
    space: SpaceSettings
    lab: LabSettings = LabSettings()
    objective: ObjectiveSettings = ObjectiveSettings()
    limits: dict[str, Limit] = {}
    model: ModelSettings = ModelSettings()
    schedule: ScheduleSettings = ScheduleSettings()

    @property
    def system(self) -> MaterialSystem:
        return next(system for key, system in SHELVES.items() if getattr(self.space, key))

    @property
    def components(self) -> tuple[str, ...]:
        """The shelf, in the order given."""
        return tuple(self.system.component(name) for key in SHELVES for name in getattr(self.space, key))

    @property
    def moulds_mm(self) -> list[float]:
        return self.lab.moulds_mm if "cast" in self.system.processes else []

    @property
    def constraints(self) -> list[Constraint]:
        return [part for text in self.space.constraints for part in parse_constraint(text, self.components)]

    @property
    def ranges(self) -> dict[str, list[float]]:
        return {self.system.component(name): limits for name, limits in self.space.ranges.items()}

    @model_validator(mode="after")
    def _check_space(self) -> Self:
        space = self.space
        if sum(bool(getattr(space, key)) for key in SHELVES) != 1:
            raise GlassloopError("[space] must list either `elements` or `oxides`.")
        shelf, noun = self.components, self.system.component_noun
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
        for name, (low, high) in self.ranges.items():
            if name not in shelf:
                raise GlassloopError(f"space.ranges has {name}, which is not among space.{noun}s.")
            if low > high:
                raise GlassloopError(f"space.ranges.{name} runs from {low:g} down to {high:g}.")
        for text in space.constraints:
            parse_constraint(text, shelf)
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
        for name, limit in self.limits.items():
            if limit.min is not None and limit.max is not None and limit.min >= limit.max:
                raise GlassloopError(f"limits.{name} has a min of {limit.min:g}, not below its max.")
        if self.model.recipe == "zhou2021" and "dmax_mm" not in goals:
            raise GlassloopError("model.recipe 'zhou2021' predicts Dmax, which this campaign does not have.")
        if self.schedule.cron and not re.fullmatch(r"@\w+|\S+(\s+\S+){4,5}", self.schedule.cron.strip()):
            raise GlassloopError(f"schedule.cron is '{self.schedule.cron}'; write it like '0 6 * * *'.")
        return self


def parse_settings(text: str, system: MaterialSystem | None = None) -> Settings:
    """Read the text of campaign.toml, for a campaign of this `system`. An error names what is wrong."""
    if len(text) > MAX_TEXT_LENGTH:
        raise GlassloopError(f"campaign.toml is longer than the limit of {MAX_TEXT_LENGTH:,} characters.")
    try:
        settings = Settings.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise GlassloopError(f"campaign.toml is not valid TOML: {error}") from None
    except ValidationError as error:
        problems = "\n".join(_describe(problem) for problem in error.errors())
        raise GlassloopError(f"campaign.toml: {problems}") from None
    if system and settings.system is not system:
        raise GlassloopError(f"campaign.toml must list {system.component_noun}s, as the campaign began with.")
    return settings


def _describe(problem: ErrorDetails) -> str:
    path = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    if problem["type"] == "extra_forbidden":
        return f"There is no setting '{path}'.{_suggest(str(problem['loc'][-1]))}"
    if problem["type"] == "missing":
        return f"[{path}] is missing."
    return f"{path} is {problem['input']!r}. {problem['msg'].replace('Input', 'It')}."


def _suggest(name: str) -> str:
    """The closest real setting, with its section, which also helps one put under the wrong heading."""
    paths = {key: key for key in ("min", "max")}
    for key, field in Settings.model_fields.items():
        section: Any = field.annotation
        paths |= {key: key} | {inner: f"{key}.{inner}" for inner in getattr(section, "model_fields", ())}
    return re.sub(r"'(\w+)'", lambda match: f"'{paths[match[1]]}'", did_you_mean(name, paths))
