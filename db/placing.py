"""Where new entries belong: finding or naming the sample and the specimen of each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count, product
from string import ascii_lowercase

from db.entries import Entry, Logged
from db.fields import DMAX_FIELDS, RESULT_FIELDS, TEMPERATURES
from db.identity import known_rows
from db.ledger import Ledger, Recipe
from db.results import evidence_groups
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem


@dataclass
class Plan:
    """What adding some entries would do. Each mapping is keyed by an entry's position among them."""

    new: dict[int, Logged] = field(default_factory=dict)
    # The number of the entry that already holds an imported row.
    known: dict[int, int] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    # New entries that will not count as evidence, because their melt or their specimen went wrong.
    spoilt: set[int] = field(default_factory=set)
    samples: dict[str, Recipe] = field(default_factory=dict)
    specimens: dict[str, str] = field(default_factory=dict)


def check_fits(entry: Entry, system: MaterialSystem) -> None:
    """Refuse what the campaign's kind of glass cannot have."""
    if entry.process and entry.process not in system.processes:
        raise GlassloopError(
            f"This campaign's {system.plural} are made by {' or '.join(system.processes)}, "
            f"not by {entry.process}."
        )
    if entry.has(DMAX_FIELDS) and "dmax_mm" not in system.properties:
        raise GlassloopError(f"This campaign's {system.plural} have no Dmax.")
    if entry.edx:
        system.parse(entry.edx)


class Placer:
    """Plans entries one after another, each seeing those before it."""

    def __init__(self, ledger: Ledger, system: MaterialSystem, open_samples: Iterable[str]) -> None:
        self.ledger, self.system, self.plan = ledger.draft(), system, Plan()
        self.parse: Callable[[str], Composition] = cache(system.parse)
        self.open_samples: dict[tuple[tuple[str, ...], int], list[str]] = defaultdict(list)
        for sample in open_samples:
            proposed = ledger.recipes[sample][0].composition
            for mark in {_mark(proposed, -0.25), _mark(proposed, 0.25)}:
                self.open_samples[mark].append(sample)
        self.failed: set[str] = set()
        self.shapes: dict[str | None, set[tuple[str, float | None]]] = defaultdict(set)
        for entry in ledger.versions:
            self._note_shape(entry)
        self.reserved: set[str] = set()
        self.numbers = count(max(ledger.latest, default=0) + 1)
        self.names: dict[str, Iterator[str]] = {"": (f"S-{number:03d}" for number in count(1))}

    def place_all(self, entries: Sequence[Entry], source: str | None) -> Plan:
        """With a `source`, entries are a table's rows, and those that the log holds are passed over."""
        self.reserved = {
            name.casefold() for entry in entries for name in (entry.sample, entry.specimen) if name
        }
        rows, keys = {}, {}
        for index, entry in enumerate(entries):
            try:
                check_fits(entry, self.system)
                if entry.formula:
                    keys[index] = self.parse(entry.formula).key
                rows[index] = self._with_ids(entry)
            except GlassloopError as error:
                self.plan.errors[index] = str(error)
        if source is not None:
            self.plan.known = known_rows(self.ledger, rows, keys)
        for index, entry in rows.items():
            try:
                entry = self._with_ids(entry)
                self._check_bindings(entry)
                if index not in self.plan.known:
                    by_formula = keys.get(index) if source is not None and not entry.sample else None
                    self._place(index, entry, source, by_formula)
            except GlassloopError as error:
                self.plan.errors[index] = str(error)
                self.plan.known.pop(index, None)
        self.plan.spoilt = self._spoilt()
        return self.plan

    def _spoilt(self) -> set[int]:
        numbers = {
            entry.number
            for sample in {new.sample for new in self.plan.new.values()}
            for group, failed in evidence_groups(self.ledger.by_sample[sample])
            for entry in group
            if failed and not entry.went_wrong and (entry.process or entry.has(RESULT_FIELDS))
        }
        return {index for index, entry in self.plan.new.items() if entry.number in numbers}

    def _with_ids(self, entry: Entry) -> Entry:
        """Spell known ids as the log does. A specimen's id may stand in the place of its sample's."""
        ledger = self.ledger
        sample, specimen = entry.sample, entry.specimen
        if specimen:
            specimen = ledger.specimen_ids.get(specimen.casefold(), specimen)
        if sample and sample.casefold() in ledger.sample_ids:
            sample = ledger.sample_ids[sample.casefold()]
        elif sample and sample.casefold() in ledger.specimen_ids:
            sample, named = ledger.find(sample)
            if specimen not in (None, named):
                raise GlassloopError(f"{named} is a specimen of {sample}, not a sample.")
            specimen = named
        if specimen and specimen in ledger.owners:
            if sample not in (None, ledger.owners[specimen]):
                raise GlassloopError(
                    f"Specimen {specimen} belongs to {ledger.owners[specimen]}, not to {sample}."
                )
            sample = ledger.owners[specimen]
        elif specimen and ledger.sample_ids.get(specimen.casefold(), sample) != sample:
            raise GlassloopError(f"{specimen} is the id of another sample, so a specimen cannot have it.")
        same = (sample, specimen) == (entry.sample, entry.specimen)
        return entry if same else replace(entry, sample=sample, specimen=specimen)

    def _check_bindings(self, entry: Entry) -> None:
        """An id keeps its meaning. What it meant before a correction passes, as old tables still say that."""
        if entry.formula and entry.sample and entry.sample in self.ledger.recipes:
            composition = self.parse(entry.formula)
            if not any(composition.same_as(old.composition) for old in self.ledger.recipes[entry.sample]):
                raise GlassloopError(
                    f"Sample {entry.sample} is {self.ledger.formula(entry.sample)}, not {entry.formula}. "
                    f"Give this {self.system.noun} another id, or correct the sample."
                )
        made = self.ledger.specimens[entry.sample or ""].get(entry.specimen or "")
        if made and made.process and entry.process:
            shapes = self.shapes[entry.specimen]
            if not any(
                entry.process == process and entry.diameter_mm in (None, mm) for process, mm in shapes
            ):
                raise GlassloopError(
                    f"Specimen {made.specimen} is a {made.describe()}. Give another specimen another id, "
                    "or correct this one."
                )

    def _place(self, index: int, entry: Entry, source: str | None, by_formula: str | None) -> None:
        ledger, values = self.ledger, entry.values()
        if entry.kind == "note" and not entry.specimen:
            raise GlassloopError("There is no result to record.")
        sample = self._sample_of(entry)
        specimen = self._specimen_of(entry, sample, from_table=source is not None)
        made = ledger.specimens[sample].get(specimen or "")
        if made and made.process:  # only the entry that made a specimen says what it is
            values |= {"process": None, "diameter_mm": None}
        values |= {"sample": sample, "specimen": specimen, "formula": ledger.formula(sample)}
        logged = Logged(number=next(self.numbers), source=source, source_composition=by_formula, **values)
        if logged.went_wrong:  # the next result of this composition is from another attempt
            self.failed.add(sample)
        ledger.file(logged)
        self._note_shape(logged)
        self.plan.new[index] = logged

    def _sample_of(self, entry: Entry) -> str:
        ledger = self.ledger
        if entry.sample and entry.sample in ledger.recipes:
            return entry.sample
        if not entry.formula:
            name = entry.sample or entry.specimen
            raise GlassloopError(
                f"There is no sample or specimen '{name}'. For a new sample, give its formula."
                if name
                else "Give a sample or a formula."
            )
        composition = self.parse(entry.formula)
        if not entry.sample:
            for sample in self.open_samples[_mark(composition)]:
                if sample not in self.failed and composition.same_as(ledger.recipes[sample][0].composition):
                    return sample
        sample = entry.sample or self._free_name("")
        self.plan.samples[sample] = Recipe.of(entry.formula, composition)
        ledger.recipes[sample] = [self.plan.samples[sample]]
        ledger.sample_ids[sample.casefold()] = sample
        return sample

    def _specimen_of(self, entry: Entry, sample: str, from_table: bool) -> str | None:
        ledger = self.ledger
        if not entry.specimen and not entry.process:
            # A structure bounds Dmax through its rod, so must say which. A table's Tg needs only a sample.
            must_say = entry.structure or (entry.has(TEMPERATURES) and not from_table)
            may_join = entry.has(TEMPERATURES) and len(ledger.specimens[sample]) == 1
            stated = entry.has(DMAX_FIELDS)
            return ledger.only_specimen(sample) if not stated and (must_say or may_join) else None
        specimen = entry.specimen or self._free_name(sample)
        if specimen not in ledger.owners:
            ledger.owners[specimen] = self.plan.specimens[specimen] = sample
            ledger.specimen_ids[specimen.casefold()] = specimen
        return specimen

    def _free_name(self, sample: str) -> str:
        """The next id for a specimen of `sample` (A-01-a, A-01-b, ...) or, given none, for a sample."""
        if sample not in self.names:
            letters = ("".join(word) for size in count(1) for word in product(ascii_lowercase, repeat=size))
            self.names[sample] = (f"{sample[:90]}-{suffix}" for suffix in letters)
        names = self.names[sample]
        return next(
            name for name in names if not self.ledger.is_taken(name) and name.casefold() not in self.reserved
        )

    def _note_shape(self, entry: Logged) -> None:
        if entry.process:
            self.shapes[entry.specimen].add((entry.process, entry.diameter_mm))


def _mark(composition: Composition, shift: float = 0) -> tuple[tuple[str, ...], int]:
    """A coarse label, to find compositions that may be the same without comparing every pair."""
    return tuple(sorted(composition.components)), round(composition.amounts[0][1] + shift)
