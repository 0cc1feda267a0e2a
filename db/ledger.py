"""The log's samples, specimens and entries, read into memory and written back."""

import json
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from db.entries import IMPORTER, Logged
from db.fields import SHAPE, clean_id
from db.results import Row, sample_rows
from db.store import Store, as_json
from glasschem.composition import Composition
from glasschem.errors import GlassloopError, did_you_mean
from glasschem.schema.numbers import Bound, sides
from glasschem.schema.schema import SHARED

_COLUMNS = [
    item.name
    for item in fields(Logged)
    if item.name not in ("formula", "recorded_at", "measured", "conditions")
]
_NO_LONG_FORM: dict[str, dict[str, Any]] = {"measured": {}, "conditions": {}}
_READ = [*_COLUMNS, "recorded_at"]


@dataclass(frozen=True)
class Recipe:
    """A composition that a sample has had: the weighed one, or one that a person put in its place."""

    formula: str
    amounts: str
    revision: int = 0
    recorded_at: str | None = None
    who: str | None = None
    why: str | None = None

    @classmethod
    def of(cls, formula: str, composition: Composition) -> "Recipe":
        return cls(" ".join(formula.split()), json.dumps(composition.as_dict()))

    @cached_property
    def composition(self) -> Composition:
        return Composition.from_amounts(json.loads(self.amounts))


@dataclass(frozen=True)
class Specimen:
    specimen: str
    sample: str
    process: str | None
    size_mm: float | None

    @property
    def shape(self) -> dict[str, Any]:
        """As an entry's fields."""
        shape = {"process": self.process, SHARED.size_of(self.process) or "": self.size_mm}
        return {name: value for name, value in shape.items() if value and name in SHAPE}

    def describe(self) -> str:
        piece = SHARED.processes[self.process].piece if self.process else "piece"
        return f"{self.size_mm:g} mm {piece}" if self.size_mm else piece


@dataclass(frozen=True)
class Renaming:
    """An id that has gone out of use, and the one that took over what it stood for, if any did."""

    kind: str
    old: str
    new: str | None
    # Whether it still stands for that, as a label on a vial must. A slip in a book is free to be used anew.
    answers: bool = False
    revision: int = 0
    recorded_at: str | None = None
    who: str | None = None
    why: str | None = None


class Ledger:
    """All that the log says of its samples, at one moment. Ids are matched whatever their case."""

    def __init__(self, store: Store) -> None:
        self.recipes: dict[str, list[Recipe]] = defaultdict(list)
        with store.snapshot():
            for row in store.query("SELECT * FROM samples ORDER BY rowid") + store.query(
                "SELECT sample, formula, amounts, revision, recorded_at, who, why "
                "FROM replaced_compositions JOIN revisions USING (revision) ORDER BY id"
            ):
                self.recipes[row.pop("sample")].append(Recipe(**row))
            self.owners: dict[str, str] = dict(store.db.execute("SELECT specimen, sample FROM specimens"))
            rows = store.db.execute(
                f"SELECT {', '.join(_READ)} FROM entries JOIN revisions USING (revision) "
                "ORDER BY number, version"
            ).fetchall()
            self._long = read_long_form(store)
            self.renamings = [
                Renaming(**row)
                for row in store.query(
                    "SELECT kind, old, new, answers, revision, recorded_at, who, why "
                    "FROM renamings JOIN revisions USING (revision) ORDER BY id"
                )
            ]
            self.series: str = store.value("SELECT series FROM restorations ORDER BY id DESC") or ""
        last = {(one.kind, one.old): one for one in self.renamings}
        self.retired = {key: one for key, one in last.items() if one.new != one.old}
        self.sample_ids = {sample.casefold(): sample for sample in self.recipes}
        self.specimen_ids = {specimen.casefold(): specimen for specimen in self.owners}
        self.versions = [self._logged(row) for row in rows]
        self.latest = {entry.number: entry for entry in self.versions}
        self.by_sample: dict[str, list[Logged]] = defaultdict(list)
        self.specimens: dict[str, dict[str, Specimen]] = defaultdict(dict)
        for entry in self.standing():
            self.file(entry)

    @cached_property
    def results(self) -> dict[str, list[Row]]:
        """Each sample's standing entries, merged into rows."""
        return {sample: sample_rows(entries) for sample, entries in self.by_sample.items()}

    def draft(self) -> "Ledger":
        """A copy in which samples, specimens and entries can be filed without touching this one."""
        draft = copy(self)
        vars(draft).pop("results", None)
        for name in ("recipes", "owners", "sample_ids", "specimen_ids", "retired"):
            setattr(draft, name, copy(getattr(self, name)))
        draft.by_sample = defaultdict(list, {key: list(part) for key, part in self.by_sample.items()})
        draft.specimens = defaultdict(dict, {key: dict(part) for key, part in self.specimens.items()})
        return draft

    def standing(self) -> list[Logged]:
        return [entry for entry in self.latest.values() if not entry.void]

    def file(self, entry: Logged) -> None:
        """Put a standing entry under its sample and specimen."""
        self.by_sample[entry.sample].append(entry)
        specimens = self.specimens[entry.sample]
        if entry.specimen:
            self.owners[entry.specimen] = entry.sample
        if entry.specimen and (entry.process or entry.specimen not in specimens):
            specimens[entry.specimen] = Specimen(entry.specimen, entry.sample, entry.process, entry.size_mm)

    def formula(self, sample: str) -> str:
        return self.recipes[sample][-1].formula

    def is_of(self, sample: str, composition: Composition) -> bool:
        """Whether a sample has this composition, or had it until a person replaced that."""
        for recipe in reversed(self.recipes[sample]):
            if composition.same_as(recipe.composition):
                return True
            if recipe.who == IMPORTER:
                break
        return False

    def samples(self) -> list[str]:
        """The ids that are in use, oldest first."""
        return [sample for sample in self.recipes if ("sample", sample) not in self.retired]

    def current(self, kind: str, name: str | None) -> str | None:
        """The id that a sample or a specimen has now."""
        while name and (kind, name) in self.retired:
            name = self.retired[kind, name].new
        return name

    def named(self, kind: str, name: str) -> str | None:
        """The sample, or the specimen, that answers to an id."""
        stored = (self.sample_ids if kind == "sample" else self.specimen_ids).get(name.casefold())
        renaming = self.retired.get((kind, stored or ""))
        return self.current(kind, stored) if not renaming or renaming.answers else None

    def is_taken(self, name: str) -> bool:
        return bool(self.named("sample", name) or self.named("specimen", name))

    def was_used(self, name: str) -> bool:
        return name.casefold() in self.sample_ids or name.casefold() in self.specimen_ids

    def find(self, name: str, hint: str = "") -> tuple[str, str | None]:
        """The sample that an id stands for, and the specimen too if the id is a specimen's."""
        name = clean_id(name, "id")
        if specimen := self.named("specimen", name):
            return self.owners[specimen], specimen
        if sample := self.named("sample", name):
            return sample, None
        if alike := [sample for sample in self.samples() if self.formula(sample) == name]:
            raise GlassloopError(f"{name} is a formula. Give its sample's id: {', '.join(alike[-10:])}.")
        raise GlassloopError(
            f"There is no sample or specimen '{name}'."
            + did_you_mean(name, filter(self.is_taken, [*self.recipes, *self.owners]))
            + hint
        )

    def history(self, sample: str) -> list[Logged]:
        """Every version of every entry that has been about a sample, under any of its ids."""
        numbers = {entry.number for entry in self.versions if self.current("sample", entry.sample) == sample}
        return [entry for entry in self.versions if entry.number in numbers]

    def only_specimen(self, sample: str) -> str | None:
        """The sample's one specimen, or None if it has none. Where it has several, ask."""
        specimens = self.specimens[sample]
        if len(specimens) > 1:
            wrong = {entry.specimen for entry in self.by_sample[sample] if entry.went_wrong}
            listed = ", ".join(
                f"{name} ({specimen.describe()}{', went wrong' * (name in wrong)})"
                for name, specimen in specimens.items()
            )
            raise GlassloopError(f"{sample} has {len(specimens)} specimens. Say which one: {listed}.")
        return next(iter(specimens), None)

    def _logged(self, cells: Sequence[Any]) -> Logged:
        row = {name: cell for name, cell in zip(_READ, cells, strict=True) if cell is not None}
        row["extras"] = json.loads(row["extras"]) if "extras" in row else {}
        row["confirmed"], row["void"] = bool(row["confirmed"]), bool(row["void"])
        row |= self._long.get((row["number"], row["version"]), _NO_LONG_FORM)
        row["formula"] = self.formula(row["sample"])
        return Logged.from_stored(row)


def read_long_form(store: Store) -> dict[tuple[int, int], dict[str, dict[str, Any]]]:
    """By an entry's number and version: what it has `measured`, and its `conditions`."""
    found: dict[tuple[int, int], dict[str, dict[str, Any]]] = defaultdict(lambda: deepcopy(_NO_LONG_FORM))
    for number, version, name, low, high in store.db.execute("SELECT * FROM measurements"):
        found[number, version]["measured"][name] = Bound.of(low, high)
    for number, version, name, value in store.db.execute("SELECT * FROM conditions"):
        found[number, version]["conditions"][name] = value
    return found


def write_entries(store: Store, entries: Sequence[Logged]) -> None:
    rows, measurements, conditions = [], [], []
    for entry in entries:
        row = {name: getattr(entry, name) for name in _COLUMNS}
        row["extras"] = as_json(entry.extras) if entry.extras else None
        row["confirmed"], row["void"] = int(entry.confirmed), int(entry.void)
        rows.append(row | {"checksum": checksum({**row, **entry.measured, **entry.conditions})})
        of = {"number": entry.number, "version": entry.version}
        for name, value in entry.measured.items():
            measurements.append(
                {**of, "property": name, **dict(zip(("low", "high"), sides(value), strict=True))}
            )
        conditions += [{**of, "condition": name, "value": value} for name, value in entry.conditions.items()]
    store.append("entries", rows)
    store.append("measurements", measurements)
    store.append("conditions", conditions)


def checksum(row: Mapping[str, Any]) -> int:
    """SQLite would not notice a changed digit. Empty columns are left out, so that a format can add some."""
    filled = {name: value for name, value in row.items() if value is not None and name != "checksum"}
    return zlib.crc32(json.dumps(filled, sort_keys=True).encode())
