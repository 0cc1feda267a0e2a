"""A property, a condition and a process, as TOML has them. docs/properties.md explains each key."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from glasschem import display
from glasschem.errors import GlassloopError, did_you_mean, shown
from glasschem.expressions import parse_expression
from glasschem.schema.numbers import Bound, read_bounded, read_number, rounded, sides
from glasschem.schema.spelling import Cell, as_text, plain, squash
from glasschem.schema.units import TEMPERATURE, column_suffix, needs_case, unit_name

# The least diameter that counts as bulk.
BULK_MM = 1.0
# A melt-spun ribbon cools about as fast as a rod this thin would.
RIBBON_MM = 0.05

# The columns of a point of the viscosity curve: its viscosity or the logarithm of that, and its temperature.
VISCOSITY, LOG_VISCOSITY, AT = "viscosity_pa_s", "log_viscosity_log_pa_s", "viscosity_temperature_k"
# And the column of an entry's other points, as text.
FURTHER = "further_viscosities"

# It goes into plots, which would take these signs for markup.
_Text = Annotated[str, Field(max_length=60, pattern=r"^[^<>&\x00-\x1f]*$")]
_Word = Annotated[_Text, Field(min_length=1)]
_Names = Annotated[list[_Text], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
_Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
_TwoNames = Annotated[list[str], Field(min_length=2, max_length=2)]
_Choices = Annotated[
    dict[_Word, _Names],
    BeforeValidator(lambda value: {str(one): [] for one in value} if isinstance(value, list) else value),
    Field(max_length=30),
]


class _Named(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, strict=True)

    name: str = ""
    label: _Word = Field(description="What pages call it.")
    also_called: _Names = Field([], description="Its other headers in tables.")


class Item(_Named):
    """What a property and a condition share. Values must be `possible`, and are queried unless `usual`."""

    unit: _Text = ""
    scale: Literal["log", "linear"] | None = Field(None, description="By default log, while all is above 0.")
    possible: _Pair | None = Field(None, description="A value outside these two is refused.")
    usual: _Pair | None = Field(None, description="A value outside these two is queried.")
    digits: str = Field(
        ".4g", pattern=r"^\.\d[fg]$", description=".0f for whole numbers, .3g for three figures."
    )
    hint: str = Field("", max_length=300, description="A line of help on its form.")
    option: str = ""
    # Headers that count only if no surer column has this meaning; and words that may stand beside its own.
    loosely_called: _Names = []
    called_with: _Names = []
    # It is no longer declared, or not in this unit. Its values stay in the log.
    retired: bool = False

    @cached_property
    def column(self) -> str:
        return self._column("")

    @cached_property
    def interval(self) -> tuple[str, str]:
        """The columns of a prediction's interval: `tg_low_k` and `tg_high_k` for `tg_k`."""
        return self._column("low"), self._column("high")

    @property
    def bounds(self) -> tuple[str, str]:
        """The columns of what results show it to be: `tg_at_least_k` and `tg_at_most_k` for `tg_k`."""
        return self._column("at_least"), self._column("at_most")

    @property
    def header(self) -> str:
        """For a table that another campaign may read: its column, unless that would not tell its unit."""
        return f"{self.name} ({self.unit})" if needs_case(self.unit) else self.column

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, self.column, *self.interval, *self.bounds, self.label, *self.also_called)

    @property
    def flag(self) -> str:
        return f"--{self.option or self.name.replace('_', '-')}"

    @property
    def is_number(self) -> bool:
        return True

    @property
    def is_temperature(self) -> bool:
        return unit_name(self.unit) in TEMPERATURE

    @property
    def ceiling(self) -> float | None:
        """Below this, 1,163 is a thousand and more. It is known only where the usual values are."""
        if not self.usual:
            return None
        return max(self.usual[1], 5000 if self.is_temperature else 0) if self.usual[1] < 1e5 else 999

    @property
    def shown_unit(self) -> str:
        return display.degrees() if self._follows_display else self.unit

    @property
    def shown_zero(self) -> float:
        """The value that is shown as 0."""
        return -display.temperature(0) if self._follows_display else 0

    @property
    def _follows_display(self) -> bool:
        return self.unit == "K"

    def shown(self, value: Any) -> Any:
        """A number, an array or a bound, in the `shown_unit`."""
        if not self.shown_zero:
            return value
        if isinstance(value, Bound):
            return Bound.of(*(None if side is None else rounded(self.shown(side)) for side in sides(value)))
        return value if isinstance(value, str) else value - self.shown_zero

    def title(self, prefix: str = "") -> str:
        title = f"{prefix}{self.label}" + f" ({self.shown_unit})" * bool(self.unit)
        return title[0].upper() + title[1:]

    def number(self, value: float) -> str:
        """A prediction, to the digits that mean something."""
        return f"{float(format(self.shown(value), self.digits)) + 0.0:g}" if math.isfinite(value) else "–"

    def quantity(self, value: float) -> str:
        return f"{self.number(value)} {self.shown_unit}".strip()

    def show(self, value: Any) -> str:
        """A value as it was recorded."""
        value = self.shown(value)
        return f"{value if isinstance(value, str) else format(rounded(value), 'g')} {self.shown_unit}".strip()

    def typed_unit(self, text: str) -> str:
        """That of a typed value which states none. Someone who reads °C cannot be taken to mean K."""
        if self.shown_zero and re.search(r"[\d.,+]$", text):
            raise GlassloopError(f"{self.label} is {shown(text)}, with no unit. Write it like 412C or 685K.")
        return unit_name(self.unit)

    def said(self, value: Any) -> str:
        """With its label, as in the middle of a sentence. A symbol, such as Tg, keeps its capital."""
        is_word = isinstance(self, Condition) and self.label[1:].islower() and len(self.label) > 3
        return f"{self.label.lower() if is_word else self.label} {self.show(value)}"

    def unusual(self, value: Any) -> str:
        """Why a value that is possible is more likely a slip, if it is."""
        known = [side for side in sides(value) if isinstance(side, int | float)]
        low, high = self.usual or (-math.inf, math.inf)
        if all(low <= side <= high for side in known):
            return ""
        hint = " Is it in °C?" * (self.shown_unit == "K" and min(known) < low)
        return f"{self.label} is {self.show(value)}; it is usually {self._span(low, high)}.{hint}"

    def checked_number(self, value: Any) -> float:
        if not abs(value) < 1e30:
            raise GlassloopError(f"{self.label} is {value}, which is not a number that can be measured.")
        if self.possible and not self.possible[0] <= value <= self.possible[1]:
            raise GlassloopError(
                f"{self.label} is {self.show(value)}; it must be {self._span(*self.possible)}."
            )
        if self.scale == "log" and value <= 0:
            raise GlassloopError(f"{self.label} is {self.show(value)}; on its log scale it must be above 0.")
        return rounded(float(value))

    def _span(self, low: float, high: float) -> str:
        return f"from {self.shown(low):g} to {self.show(high)}"

    def _column(self, side: str) -> str:
        return "_".join(filter(None, [self.name, side, column_suffix(self.unit)]))


class Property(Item):
    predicted: bool = True
    # One that is not measured, but comes with every prediction.
    reported: bool = False
    # What a value from a piece that is not amorphous is of: nothing, the glass left in it, or the alloy.
    holds_in: Literal["glass", "remnant", "any"] = Field(
        "glass", description="The pieces that it is learnt from."
    )
    # A published value cannot be queried, so it is refused outside these.
    published: _Pair | None = None
    # The form and the command that record it, where it has none of its own.
    measured_by: str = ""
    # By name: a property that a value of it is also a value of.
    counts_as: str = ""
    # A temperature at which the glass has become a liquid.
    above_tg: bool = False
    # A temperature that is a fixed point of the viscosity curve: its log10 of Pa·s.
    viscosity: float | None = None
    # Stored campaigns may have declared a property of its name, which then takes its place.
    gives_way: bool = False
    # What a search for the widest rod goes by, once the moulds are outgrown.
    stands_in: bool = False
    # What the models start from: a rule's name, or an expression.
    guess: str = Field(
        "", description="young_modulus, hardness, saturation, or an expression such as 0.8 Tg."
    )
    # One that is not measured: it follows from two others, from an expression, or from the elements.
    formula: str = Field("", description="If it is calculated, such as Na2O + K2O.")
    difference: _TwoNames | None = Field(
        None, description="To calculate it as one property less another, name those two."
    )
    ratio: _TwoNames | None = Field(
        None, description="To calculate it as one property over another, name those two."
    )
    estimate: Literal["cost", "density", "batch_cost", "connectivity", "nbo_t", "optical_basicity"] | None = (
        None
    )

    @property
    def expression(self) -> str:
        return self.formula or " - ".join(self.difference or ()) or " / ".join(self.ratio or ())

    @property
    def parts(self) -> list[str]:
        """The names of the properties that it follows from."""
        names = parse_expression(self.expression).names if self.expression else ()
        return [name for name in names if not is_component(name)]

    @property
    def is_measured(self) -> bool:
        return not (self.expression or self.estimate)

    @property
    def shown_zero(self) -> float:
        return 0 if self.difference else super().shown_zero

    @property
    def _follows_display(self) -> bool:
        """A formula in K may be of a temperature or of a difference, so it stays in K."""
        return self.unit == "K" and not (self.formula or self.ratio)

    @property
    def takes_bounds(self) -> bool:
        return self.measured_by != "dsc"

    def read(self, cell: Cell, given_in: str | None = None, ceiling: float | None = None) -> Bound | float:
        read = read_bounded if self.takes_bounds else read_number
        return read(cell, self.unit, given_in, self.ceiling or ceiling)

    def checked(self, value: Any) -> Bound | float:
        low, high = (None if side is None else self.checked_number(side) for side in sides(value))
        if low is not None and high is not None and low > high:
            raise GlassloopError(f"{self.label} is {self.show(value)}; put the smaller value first.")
        return Bound.of(low, high)

    def with_interval(self, row: Mapping[str, Any], dash: str = "-") -> str:
        """From a row of predictions: "685 K (660-710)"."""
        if not math.isfinite(row[self.column]):
            return "not known, as none has been measured"
        low, high = (self.number(row.get(side, math.nan)) for side in self.interval)
        between = " to " if low.startswith("-") else dash
        return self.quantity(row[self.column]) + f" ({low}{between}{high})" * (self.interval[0] in row)


class Condition(Item):
    # The names of the properties that it bears on, and the value that they are predicted at.
    affects: _Names = Field([], description="The properties that it affects. If empty, all of your own.")
    at: float | str | None = Field(None, description="The value to predict at. Empty: the commonest.")
    # Each with its other spellings; and words that may stand beside any of them.
    choices: _Choices = Field({}, description="If it is not a number, list its values: argon, vacuum.")
    chosen_with: _Names = []
    text: bool = Field(False, description="It is only noted.")
    whole: bool = False
    # The form that asks for it, where neither a process nor a property of its own does.
    noted_at: str = ""

    @property
    def is_number(self) -> bool:
        return not (self.choices or self.text)

    @cached_property
    def words(self) -> dict[str, str]:
        """The choice that each squashed word stands for."""
        return {
            squash(word): choice
            for choice, others in self.choices.items()
            for word in [choice, *others, *beside([choice], self.chosen_with)]
        }

    def read(self, cell: Cell, given_in: str | None = None, ceiling: float | None = None) -> float | str:
        if self.is_number:
            return read_number(cell, self.unit, given_in, self.ceiling or ceiling)
        return self.words.get(squash(plain(cell)), as_text(cell))

    def checked(self, value: Any) -> float | str:
        if self.choices and value not in self.choices:
            raise GlassloopError(
                f"The {self.name.replace('_', ' ')} is {shown(value)}; "
                f"the choices are {', '.join(self.choices)}." + did_you_mean(str(value)[:60], self.choices)
            )
        if not self.is_number:
            return value
        if isinstance(value, str):
            raise GlassloopError(f"{self.label} is {shown(value)}; it must be a number.")
        number = self.checked_number(value)
        if self.whole and not number.is_integer():
            raise GlassloopError(f"{self.label} is {number:g}; it must be a whole number.")
        return int(number) if self.whole else number

    def levels(self, low: Any, high: Any) -> list[float | str]:
        """Round values that cover a range: its ends, and about ten steps between."""
        if not self.is_number:
            raise GlassloopError(f"{self.label} has choices, so it takes a list, not a range.")
        if low > 0 and high >= 20 * low and self.scale != "linear":
            between = [float(f"{low * (high / low) ** (step / 12):.2g}") for step in range(13)]
        else:
            power = 10 ** math.floor(math.log10((high - low) / 15 or 1))
            step = next(power * each for each in (1, 2, 5, 10) if power * each * 16 >= high - low)
            step = max(step, 1) if self.whole else step
            between = [each * step for each in range(math.ceil(low / step), math.ceil(high / step))]
        return [
            self.checked(value)
            for value in sorted({low, high, *(rounded(v) for v in between if low < v < high)})
        ]

    def code(self, value: Any) -> float:
        """A value as the number that the models see: for a choice, its place. NaN is not known."""
        if self.choices:
            return list(self.choices).index(value) if value in self.choices else math.nan
        return float(value) if isinstance(value, int | float) else math.nan

    def decoded(self, code: float) -> float | str:
        return list(self.choices)[int(code)] if self.choices else float(code)


class Process(_Named):
    """A way to make a specimen. One with neither a `size` nor a `rod_mm` is the quickest cooling."""

    piece: str
    doing: str
    command: str = ""
    # Its options, as the help of its command shows them.
    example: str
    # By name: what its form asks for, and which of those say that this was the process.
    conditions: list[str]
    implied_by: list[str] = []
    # It cools as a rod would whose diameter is its `size` times `rod_per_size`, or is `rod_mm`.
    size: str = ""
    rod_per_size: float = 1
    rod_mm: float | None = None
    # The standard deviation that this adds to the logarithm of that diameter.
    shape_sd: float = 0
    # Its size is where the glass ends; it has a mould that may not fill; it is its own melt.
    tapers: bool = False
    moulded: bool = False
    melts: bool = False

    @property
    def kind(self) -> str:
        """As its entries, its command and its form are called."""
        return self.command or self.name

    def dmax_bounds(self, structure: str | None, size: float | None) -> tuple[float | None, float | None]:
        """What a piece of this size, with this structure, says of Dmax."""
        rod_mm = self.rod_mm or (size and round(size * self.rod_per_size, 6))
        if self.tapers and structure in (None, "partial"):
            return rod_mm, rod_mm
        return (
            (None, None) if not structure else (rod_mm, None) if structure == "amorphous" else (None, rod_mm)
        )


def is_component(name: str) -> bool:
    """In a checked expression, elements and oxides begin with a capital, and properties never do."""
    return name[0].isupper()


def beside(words: list[str], others: list[str]) -> list[str]:
    """Each of some words with each of some others, in either order."""
    return [text for a in words for b in others for text in (f"{a} {b}", f"{b} {a}", f"{a} of {b}")]


def percent(probability: float) -> str:
    """A chance in words that never claims certainty."""
    return "<1%" if probability < 0.005 else ">99%" if probability >= 0.995 else f"{probability:.0%}"
