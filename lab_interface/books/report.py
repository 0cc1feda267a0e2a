"""What an import did, or would do, in numbers and words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agent.settings.declarations import name_of
from db.books import Cells
from db.entries import Logged
from db.fields import dmax_text
from glasschem import display
from glasschem.errors import shown
from glasschem.schema.schema import Schema
from lab_interface.entries.entry_text import headline
from lab_interface.tables.offers import Offer
from lab_interface.tables.problems import listed

_LISTED = 30


@dataclass(frozen=True)
class Change:
    """One cell of an entry, as it was and as it is after the import. An empty one is None."""

    row: int
    # None where a new row has replaced its sample's formula.
    entry: int | None
    sample: str
    column: str
    old: Any
    new: Any
    label: str = "formula"
    unit: str = ""

    @classmethod
    def between(
        cls, row: int, entry: Logged, old: Cells, new: Cells, names: Iterable[str], schema: Schema
    ) -> list["Change"]:
        return [
            cls(
                row,
                entry.number,
                entry.sample,
                name.removeprefix("+"),
                _plain(name, old.get(name)),
                _plain(name, new.get(name)),
                schema[name].label if name in schema else name.removeprefix("+").replace("_", " "),
                schema[name].unit if name in schema else "",
            )
            for name in names
        ]

    @property
    def texts(self) -> list[str]:
        """The old and the new."""
        return [
            "empty"
            if cell is None
            else shown(cell)
            if isinstance(cell, str)
            else display.temperature_text(cell, ".8g")
            if self.unit == "K"
            else f"{cell:.10g} {self.unit}".strip()
            for cell in (self.old, self.new)
        ]

    def __str__(self) -> str:
        return "{} from {} to {}".format(self.label, *self.texts)


def _plain(name: str, cell: Any) -> Any:
    if name == "confirmed":
        return "yes" if cell else None
    if name != "dmax_mm" or cell is None:
        return cell
    low, high = (
        (float(side) if side else None for side in cell.split(":")) if isinstance(cell, str) else (cell, cell)
    )
    return dmax_text(low, high)


@dataclass(frozen=True)
class ImportReport:
    """Rows are numbered as a spreadsheet numbers them."""

    name: str
    dry_run: bool
    # What `undo` takes. It is None if the log is as it was.
    number: int | None
    added: int
    already_known: int
    updated: int
    changes: list[Change]
    # The entries whose rows have gone from the book. They stand, unless they were `withdrawn`.
    gone: list[Logged]
    withdrawn: bool
    # How each known header was read, and the headers of the columns that are only kept.
    columns: dict[str, str]
    unknown_columns: list[str]
    # Those of them that hold numbers, and could be declared.
    offers: list[Offer]
    skipped_rows: list[int]
    # Samples that an export brings with no entry.
    bare_samples: list[str]
    # What a person should look into, though the table was imported.
    warnings: list[str]
    new: dict[int, Logged]

    @property
    def summary(self) -> str:
        """All but the changes."""
        verbs = (
            ("would add", "would update", "would withdraw")
            if self.dry_run
            else ("added", "updated", "withdrew")
        )
        counts = [f"{verbs[0]} {self.added:,} row{'s' * (self.added != 1)}"]
        counts += [f"{verbs[1]} {self.updated:,}"] * bool(self.updated)
        counts += [f"{self.already_known:,} already in the log"] * bool(self.already_known)
        if self.gone:
            counts.append(
                f"{verbs[2]} {len(self.gone):,}"
                if self.withdrawn
                else f"{len(self.gone):,} gone from the table"
            )
        lines = [f"{self.name}: {', '.join(counts)}."]
        if self.unknown_columns:
            lines.append(f"Kept, but not used by the models: {', '.join(self.unknown_columns)}.")
        if self.offers:
            name, unit = self.offers[0].name, self.offers[0].unit
            lines.append(
                f"A column of numbers counts once it is declared in the settings: properties.{name_of(name)}"
                + f", with the unit {unit}" * bool(unit)
                + "."
            )
        if self.bare_samples:
            lines.append(f"New samples with no result yet: {listed(self.bare_samples)}.")
        if self.skipped_rows:
            lines.append(f"Rows left out, with no result: {listed(self.skipped_rows)}.")
        return "\n".join([*lines, *self.warnings])

    def __str__(self) -> str:
        changes = self.changes if self.dry_run else self.changes[:_LISTED]
        lines = [f"Row {one.row} ({one.sample}): {one}." for one in changes]
        more = len(self.changes) - len(changes)
        return "\n".join([self.summary, *lines, *[f"... and {more:,} more changes."] * bool(more)])

    __repr__ = __str__


def gone_warning(entries: list[Logged], schema: Schema) -> str:
    lines = [f"  {headline(entry, schema)}" for entry in entries[:_LISTED]]
    more = [f"  ... and {len(entries) - _LISTED:,} more"] * (len(entries) > _LISTED)
    advice = "If they should not count, import it again with --withdraw."
    return "\n".join(["These have gone from the table, and are kept in the log:", *lines, *more, advice])
