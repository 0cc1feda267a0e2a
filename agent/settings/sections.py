"""The sections of campaign.toml. One definition of each setting serves both its check and its form."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WrapValidator,
)

from glasschem.display import Units
from glasschem.limits import MAX_COMPONENTS
from glasschem.schema.numbers import read_number

Acquisition = Literal["log_ei", "ucb", "thompson", "greedy", "uncertain"]
Recipe = Literal["default", "zhou2021"]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Percent = Annotated[float, Field(ge=0, le=100)]
_Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
_Count = Annotated[int, Field(ge=1, le=MAX_COMPONENTS)]
# The settings that only one kind of glass has.
ONLY_FOR = {
    "alloy": (
        "elements",
        "meltable_only",
        "moulds_mm",
        "wedge_mm",
        "spinner",
        "max_ingot_g",
        "reference",
        "recipe",
    ),
    "oxide": ("oxides", "furnace_max_k"),
}
AIMS = ("maximise", "minimise", "target", "any_glass")
SPELLINGS = {"maximize": "maximise", "minimize": "minimise"}


def _pair_or_text(value: Any, as_pair: Callable[[Any], list[float]]) -> list[float] | str:
    """A union would report each mistake twice."""
    return value if isinstance(value, str) else as_pair(value)


def _kelvin(value: Any) -> Any:
    return read_number(value, "K", ceiling=5000) if isinstance(value, str) else value


def _setting(default: Any, title: str, description: str | None = None, **more: Any) -> Any:
    """In a title or a description, {unit} is at% or mol%."""
    return Field(default, title=title, description=description, **more)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, strict=True)


class UnitsSettings(Section):
    temperature: Annotated[Literal["K", "C"], BeforeValidator(lambda unit: "C" if unit == "°C" else unit)] = (
        _setting("K", "Show temperatures in")
    )
    amounts: Literal["at%", "mol%", "wt%"] = _setting("at%", "Show amounts in")

    @property
    def shown(self) -> Units:
        return Units(self.temperature == "C", self.amounts == "wt%")


class SpaceSettings(Section):
    elements: list[str] = _setting([], "Shelf", "The elements that you can melt.")
    oxides: list[str] = _setting([], "Shelf", "The oxides that you can melt.")
    ranges: dict[
        str, Annotated[_Pair, WrapValidator(_pair_or_text), PlainSerializer(lambda value: value)]
    ] = _setting(
        {},
        "Ranges",
        "A range that starts above 0 is compulsory. One amount holds it fixed. A condition can have one too.",
    )
    constraints: Names = _setting(
        [],
        "Constraints",
        "One to a line, in {unit} unless it ends in wt%. Such as {example}.",
        max_length=100,
    )
    around: str = _setting("", "Composition to improve", "Its formula. End it with wt% if it is by weight.")
    within: float = _setting(5, "Move by at most ({unit})", ge=0.05, le=100)
    min_components: _Count = _setting(3, "Fewest components")
    max_components: _Count = _setting(6, "Most components")
    min_amount: Percent = _setting(3, "Least amount ({unit})", "Of any component that is present.")
    grid: float = _setting(1, "Grid ({unit})", "Amounts are multiples of this.", ge=0.01, le=50)
    spacing: Percent = _setting(2, "Spacing ({unit})", "The least distance between two proposals.")
    min_distance: Percent = _setting(
        0, "Distance from the published ({unit})", "The least. It is never under 0.5."
    )
    min_entropy: float = _setting(0, "Least mixing entropy (R)", "1.5 for a high-entropy glass.", ge=0)
    meltable_only: bool = _setting(True, "Only alloys that melt before an element boils")
    base: str = _setting("", "Base", "A formula that keeps its proportions, while additions come in.")
    max_additions: _Count = _setting(1, "Most additions at once")
    additions: dict[str, Annotated[float, Field(gt=0, le=50)]] = _setting({}, "Additions", "To the base.")
    choices: dict[str, Annotated[list[float | str], Field(min_length=1, max_length=30)]] = _setting(
        {}, "Choices", "The values at which a condition may be proposed."
    )

    def follows_around(self, name: str) -> bool:
        """Whether a setting is chosen to suit `around`. A new campaign's file writes out the defaults."""
        return bool(self.around) and getattr(self, name) == type(self).model_fields[name].default


class LabSettings(Section):
    moulds_mm: list[Annotated[float, Field(ge=0.1, le=200)]] = _setting(
        [1, 2, 3, 5, 8, 10, 15, 20], "Rod moulds (mm)", "Their diameters. Leave it empty if you have none."
    )
    wedge_mm: list[Annotated[float, Field(ge=0.05, le=200)]] = _setting(
        [], "Wedge mould (mm)", "Its thickness at each end, such as 0.5, 8."
    )
    max_ingot_g: Annotated[float, Field(ge=0.1, le=100_000)] | None = _setting(None, "Largest ingot (g)")
    reference: str = _setting("", "Reference alloy", "A well-known glass, made first to measure your lab.")
    spinner: bool = _setting(True, "We can spin ribbons")
    furnace_max_k: Annotated[float, BeforeValidator(_kelvin), Field(ge=500, le=5000)] = _setting(
        1873, "Hottest furnace", "Nothing that needs more is proposed."
    )


class ObjectiveSettings(Section):
    maximise: Names = _setting(
        [], "As high as possible", validation_alias=AliasChoices("maximise", "maximize")
    )
    minimise: Names = _setting(
        [], "As low as possible", validation_alias=AliasChoices("minimise", "minimize")
    )
    target: dict[str, float] = _setting({}, "Close to a value")
    budget: int = _setting(
        60, "Experiments planned", "Early batches explore, and late ones go for the record.", ge=1, le=100_000
    )
    any_glass: bool = _setting(False, "Any glass will do")


class Limit(Section):
    min: float | None = _setting(None, "At least")
    max: float | None = _setting(None, "At most")

    def admits(self, low: Any, high: Any) -> Any:
        """Whether what lies from `low` to `high` is sure to keep it. NaN is an open side."""
        return (self.min is None or low >= self.min) & (self.max is None or high <= self.max)


class ModelSettings(Section):
    acquisition: Acquisition | None = _setting(
        None, "Acquisition", "One fixed rule, in place of the default."
    )
    recipe: Recipe = _setting("default", "Recipe", "zhou2021 has the models of Zhou et al. (2021).")


class ScheduleSettings(Section):
    cron: str = _setting(
        "0 * * * *",
        "When a round runs by itself",
        "Minute, hour, day, month and weekday: 0 6 * * * is 06:00 each day. Leave it empty for never.",
    )
