"""An entry: one thing that the lab told the log, by a command, a form or a row of a table."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from db.fields import (
    CHOICES,
    FINDINGS,
    MELT_FIELDS,
    QUANTITIES,
    RESULT_FIELDS,
    clean_id,
    clean_text,
    dmax_text,
)
from glasschem.errors import GlassloopError, did_you_mean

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
    casting_method: str | None = None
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

    date: str | None = None
    operator: str | None = None
    notes: str | None = None
    # A table's unknown columns, by header.
    extras: Mapping[str, str] = field(default_factory=dict)
    # A person stands by its values, however implausible, so the models never set them aside.
    confirmed: bool = False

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
        if self.dmax_low_mm and self.dmax_high_mm and self.dmax_low_mm > self.dmax_high_mm:
            raise GlassloopError(f"Dmax is {self.dmax_mm} mm; put the smaller diameter first.")
        if self.mass_in_g and self.mass_out_g and self.mass_out_g > 2 * self.mass_in_g:
            raise GlassloopError(f"A melt of {self.mass_in_g:g} g cannot come out at {self.mass_out_g:g} g.")

    def _settle_process(self) -> None:
        if self.process is None and (
            (was_cast := self.diameter_mm or self.casting_method) or self.wheel_speed_m_s
        ):
            object.__setattr__(self, "process", "cast" if was_cast else "melt_spin")
        if self.casting_method and self.process != "cast":
            raise GlassloopError(f"Only a cast has a casting method, but this is a {self.process}.")
        if self.process is None and self.outcome == "not_filled" and not self.specimen:
            object.__setattr__(self, "process", "cast")  # it is no fault of the melt, which can be cast again
        if self.diameter_mm and self.process != "cast":
            raise GlassloopError(
                f"Only a cast has a diameter, but this {self.process} has {self.diameter_mm:g} mm."
            )
        if self.wheel_speed_m_s and self.process != "melt_spin":
            raise GlassloopError(f"Only melt spinning has a wheel speed, but this is a {self.process}.")

    def has(self, names: Iterable[str]) -> bool:
        return not self.filled.keys().isdisjoint(names)

    @cached_property
    def filled(self) -> Mapping[str, Any]:
        """The fields that are not None."""
        return {name: value for name, value in vars(self).items() if value is not None and name in _IS_FIELD}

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
    def is_melt(self) -> bool:
        """Whether the entry is about the melt itself, and not about a specimen or a measurement."""
        if self.specimen or self.process or self.has(RESULT_FIELDS):
            return False
        return self.has((*MELT_FIELDS, "outcome", "melt_temperature_k", "hold_time_min", "crucible"))

    @property
    def tells_of_melt(self) -> bool:
        """Whether it says how the melt went. A table's row may give a good melt along with its cast."""
        return self.is_melt or (self.has(MELT_FIELDS) and not self.went_wrong)

    @property
    def kind(self) -> str:
        """What the entry is mainly about: melt, cast, spin, quench, xrd, dmax, dsc, edx or note."""
        if self.process:
            return self.process.removeprefix("melt_")
        if self.is_melt:
            return "melt"
        return next((kind for kind, names in FINDINGS.items() if self.has(names)), "note")


FIELDS = tuple(item.name for item in fields(Entry))
_IS_FIELD = frozenset(FIELDS)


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
    if name in QUANTITIES:
        number = QUANTITIES[name].checked(value)
        if name == "remelts" and not number.is_integer():
            raise GlassloopError(f"Remelts is {number:g}; it must be a whole number.")
        return int(number) if name == "remelts" else number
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
