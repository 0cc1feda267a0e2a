"""What a person can say about a table that the table does not say itself."""

from collections.abc import Collection
from dataclasses import dataclass

from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED

CHOICES = {
    "temperature_unit": ("K", "C"),
    "date_order": ("dmy", "mdy", "ymd"),
    "amounts": ("at", "mol", "wt"),
    "process": tuple(SHARED.processes),
    "changed": ("mend", "new"),
}


@dataclass(frozen=True)
class TableOptions:
    """Each option fills a gap, and never overrules what a header or a cell states."""

    temperature_unit: str | None = None
    date_order: str | None = None
    amounts: str | None = None
    process: str | None = None
    sheet: str | None = None
    # Record values that are unlikely, such as a Tx below Tg: all, or those whose doubts have these keys.
    confirm: bool | Collection[str] = False
    # What a row is, where it could be a mend or a new result.
    changed: str | None = None
    # Void the entries whose rows have gone from the book.
    withdraw: bool = False

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise GlassloopError(f"{name} is {value!r}; it must be one of {', '.join(choices)}.")
