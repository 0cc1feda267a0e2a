"""An entry: one thing that the lab told the log, by a command, a form or a row of a table."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from db.fields import (
    CHOICES,
    CONFIRMED_ONLY,
    DMAX_FIELDS,
    FINDINGS,
    MELT_FIELDS,
    RESULT_FIELDS,
    SHAPE,
    clean_id,
    clean_text,
    dmax_text,
)
from glasschem.errors import GlassloopError, did_you_mean
from glasschem.schema.numbers import Bound, sides
from glasschem.schema.schema import SHARED, Schema

# Who signs the corrections that importing a table, or undoing that, makes.
IMPORTER = "import"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """Any mix of a melt, the making of a specimen, and measurements. Impossible values are refused."""

    sample: str | None = None
    specimen: str | None = None
    formula: str | None = None

    melt_method: str | None = None
    mass_in_g: float | None = None
    mass_out_g: float | None = None
    mass_loss_percent: float | None = None
    remelts: int | None = None

    process: str | None = None
    diameter_mm: float | None = None
    wheel_speed_m_s: float | None = None
    thickness_um: float | None = None
    melt_temperature_k: float | None = None
    hold_time_min: float | None = None
    crucible: str | None = None
    # Of the specimen if there is one, otherwise of the melt.
    outcome: str | None = None

    structure: str | None = None
    # A Dmax stated outright: equal for a value, and None on the open side of a bound.
    dmax_low_mm: float | None = None
    dmax_high_mm: float | None = None
    tg_k: float | None = None
    tx_k: float | None = None
    tm_k: float | None = None
    tl_k: float | None = None
    heating_rate_k_min: float | None = None
    # The composition that EDX found, as a formula.
    edx: str | None = None

    # By column: the properties and the conditions that have no field above.
    measured: Mapping[str, Bound | float] = field(default_factory=dict)
    conditions: Mapping[str, float | str] = field(default_factory=dict)

    date: str | None = None
    operator: str | None = None
    notes: str | None = None
    # A table's unknown columns, by header.
    extras: Mapping[str, str] = field(default_factory=dict)
    # A person stands by its values, however implausible, so the models never set them aside.
    confirmed: bool = False

    @staticmethod
    def of(values: Mapping[str, Any], schema: Schema) -> "Entry":
        """From fields and from any column of the schema, each of which None leaves empty."""
        fields = {name: value for name, value in values.items() if name in _IS_FIELD}
        for name in _LONG:
            fields[name] = dict(fields.get(name, {}))
        for name in (name for name in values if name not in _IS_FIELD):
            value = None if values[name] is None else schema[name].checked(values[name])
            if name == "dmax_mm":
                fields |= zip(DMAX_FIELDS, (None, None) if value is None else sides(value), strict=True)
            else:  # it may have been declared as the other kind when it was recorded
                is_measured = name in schema.properties
                fields["measured"][name], fields["conditions"][name] = (
                    (value, None) if is_measured else (None, value)
                )
        return Entry(**fields)

    def __post_init__(self) -> None:
        problems = []
        for name in FIELDS:
            if (value := getattr(self, name)) is not None:
                try:
                    object.__setattr__(self, name, _checked(name, value))
                except GlassloopError as error:
                    problems.append(str(error))
        if problems:
            raise GlassloopError(" ".join(dict.fromkeys(problems)))
        self._settle_process()
        if not self.confirmed and CONFIRMED_ONLY in self.extras:
            object.__setattr__(self, "extras", self.confirming(())["extras"])
        if self.dmax_low_mm and self.dmax_high_mm and self.dmax_low_mm > self.dmax_high_mm:
            raise GlassloopError(f"Dmax is {self.dmax_mm} mm; put the smaller diameter first.")
        if self.mass_in_g and self.mass_out_g and self.mass_out_g > 2 * self.mass_in_g:
            raise GlassloopError(f"A melt of {self.mass_in_g:g} g cannot come out at {self.mass_out_g:g} g.")

    def _settle_process(self) -> None:
        given = {**vars(self), **self.conditions}
        implying = {
            column: name for name, columns in _IMPLIED.items() for column in columns if given.get(column)
        }
        process = self.process or next(reversed(implying.values()), None)
        if process is None and self.outcome == "not_filled" and not self.specimen:
            process = "cast"  # it is no fault of the melt, which can be cast again
        object.__setattr__(self, "process", process)
        for column, name in implying.items():
            if process and column not in SHARED.of_process(process):
                item = SHARED[column]
                raise GlassloopError(
                    f"{item.label} is {item.show(given[column])}, which goes with a "
                    f"{SHARED.processes[name].piece}, but this is a {SHARED.processes[process].piece}."
                )

    @property
    def is_wholly_confirmed(self) -> bool:
        return self.confirmed and CONFIRMED_ONLY not in self.extras

    def confirming(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """The fields with which a person stands by the values of these names alone, or else by all of it."""
        only = "" if names is None else ", ".join(sorted({*names}))
        extras = {key: cell for key, cell in {**self.extras, CONFIRMED_ONLY: only}.items() if cell}
        return {"confirmed": names is None or bool(only), "extras": extras}

    def has(self, names: Iterable[str]) -> bool:
        return not self.filled.keys().isdisjoint(names)

    @cached_property
    def filled(self) -> Mapping[str, Any]:
        """The fields that are not None, with each of `measured` and `conditions` as one more."""
        fields = {name: value for name, value in vars(self).items() if value is not None and name in _IS_FLAT}
        return {**fields, **self.measured, **self.conditions}

    def values(self) -> dict[str, Any]:
        """Every field, so that `Entry(**entry.values())` is the same entry."""
        return {name: getattr(self, name) for name in FIELDS}

    @property
    def dmax_mm(self) -> str | None:
        return dmax_text(self.dmax_low_mm, self.dmax_high_mm)

    @property
    def loss_percent(self) -> float | None:
        """The mass lost on melting: as stated, or else from the two masses."""
        if self.mass_loss_percent is None and self.mass_in_g and self.mass_out_g:
            return 100 * (1 - self.mass_out_g / self.mass_in_g)
        return self.mass_loss_percent

    @property
    def went_wrong(self) -> bool:
        return self.outcome not in (None, "ok")

    @property
    def has_result(self) -> bool:
        return bool(self.measured) or self.has(RESULT_FIELDS)

    @property
    def size_mm(self) -> float | None:
        """A rod's diameter, a plate's thickness, or where a wedge's glass ends."""
        return self.filled.get(SHARED.size_of(self.process) or "")

    @property
    def is_melt(self) -> bool:
        """Whether the entry is about the melt itself, and not about a specimen or a measurement."""
        if self.specimen or self.process or self.has_result:
            return False
        return self.has((*MELT_FIELDS, "outcome", "melt_temperature_k", "hold_time_min", "crucible"))

    @property
    def tells_of_melt(self) -> bool:
        """Whether it says how the melt went. A table's row may give a good melt along with its cast."""
        return self.is_melt or (self.has(MELT_FIELDS) and not self.went_wrong)

    @property
    def kind(self) -> str:
        """What the entry is mainly about: melt, a process, xrd, dmax, dsc, edx, measurement or note."""
        if self.process:
            return SHARED.processes[self.process].kind
        if self.is_melt:
            return "melt"
        return next(
            (kind for kind, names in FINDINGS.items() if self.has(names)),
            "measurement" if self.measured else "note",
        )


FIELDS = tuple(item.name for item in fields(Entry))
_LONG = ("measured", "conditions")
_IS_FIELD = frozenset(FIELDS)
_IS_FLAT = _IS_FIELD.difference(_LONG)
# For each process, the columns which say that it was that one. Of two, the later is the more particular.
_IMPLIED = {
    name: [SHARED.column_of(each) for each in one.implied_by] for name, one in SHARED.processes.items()
}


@dataclass(frozen=True, kw_only=True)
class Logged(Entry):
    """One version of an entry, as the log holds it. Its `formula` is the sample's as it stands now."""

    sample: str
    formula: str
    # The number that users see. It stays the same through corrections, while `version` counts up from 1.
    number: int
    version: int = 1
    revision: int = 0
    recorded_at: str = ""
    # The table that it was imported from and, if its row named no sample, the key of that row's composition.
    source: str | None = None
    source_composition: str | None = None
    # The instrument file that it was accepted from.
    suggestion: int | None = None
    # Whether this version withdraws the entry, and who corrected it and why.
    void: bool = False
    who: str | None = None
    why: str | None = None

    def __post_init__(self) -> None:
        """What the log once took in always opens, whatever a later release's limits are."""

    def shaped(self, shape: Mapping[str, Any]) -> "Logged":
        """With this process and size in the place of its own."""
        conditions = {
            name: value for name, value in {**self.conditions, **shape}.items() if name not in _IS_FIELD
        }
        conditions = {name: value for name, value in conditions.items() if name in shape or name not in SHAPE}
        own: dict[str, Any] = {name: shape.get(name) for name in _IS_FIELD.intersection(SHAPE)}
        return replace(self, conditions=conditions, **own)

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> "Logged":
        """Several times quicker than the constructor, which matters as every read builds thousands.

        A field that is left out has its default.
        """
        entry = object.__new__(cls)
        object.__setattr__(entry, "__dict__", values)
        return entry


def _checked(name: str, value: Any) -> Any:
    if name == "confirmed":
        return bool(value)
    if name == "extras":
        cells = ((clean_text(key, "header"), clean_text(cell, "cell")) for key, cell in value.items())
        return {key: cell for key, cell in cells if cell}
    if name in _LONG:
        return {column: one for column, one in value.items() if one is not None}
    if name in DMAX_FIELDS:
        return SHARED["dmax_mm"].checked_number(value)
    if name in SHARED and not getattr(SHARED[name], "text", False):
        return None if value == "" else SHARED[name].checked(value)
    if name in ("sample", "specimen"):
        return clean_id(value, f"{name} id") or None
    text = clean_text(value, name)
    if text and name in CHOICES and text not in CHOICES[name]:
        raise GlassloopError(
            f"The {name.replace('_', ' ')} is '{text[:60]}'; the choices are {', '.join(CHOICES[name])}."
            + did_you_mean(text[:60], CHOICES[name])
        )
    if text and name == "date":
        try:
            return datetime.date.fromisoformat(text).isoformat()
        except ValueError:
            raise GlassloopError(f"The date is '{text[:60]}'; write a real day, like 2026-03-14.") from None
    return text or None
