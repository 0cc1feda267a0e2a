"""Where entries belong: finding or naming the sample and the specimen of each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count

from db import ids
from db.entries import Entry, Logged
from db.fields import DMAX_FIELDS, MAKING, SHAPE, TEMPERATURES
from db.ledger import Ledger, Recipe, Renaming
from db.results import evidence_groups
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.schema.viscosities import points_in
from glasschem.systems import MaterialSystem


@dataclass
class Plan:
    """What one write would do to the log."""

    # Each by its entry's number: first versions, and those that supersede one.
    new: dict[int, Logged] = field(default_factory=dict)
    changed: dict[int, Logged] = field(default_factory=dict)
    # Ids that the log has never had, and compositions that replace a sample's.
    samples: dict[str, Recipe] = field(default_factory=dict)
    specimens: dict[str, str] = field(default_factory=dict)
    recipes: list[tuple[str, Recipe]] = field(default_factory=list)
    renamings: list[Renaming] = field(default_factory=list)


def check_fits(entry: Entry, system: MaterialSystem) -> None:
    """Refuse what the campaign's kind of glass cannot have."""
    if entry.process and entry.process not in system.processes:
        ways = " or ".join(filter(None, [", ".join(system.processes[:-1]), system.quickest]))
        raise GlassloopError(f"This campaign's {system.plural} are made by {ways}, not by {entry.process}.")
    if entry.has(DMAX_FIELDS) and "dmax_mm" not in system.properties:
        raise GlassloopError(f"This campaign's {system.plural} have no Dmax.")
    if system.schema.takes_viscosities:
        points_in(entry.filled, system.schema)
    if entry.edx:
        system.parse(entry.edx)


class Placer:
    """Makes a `plan`, one step after another. Its `ledger` shows the log as those steps would leave it."""

    def __init__(self, ledger: Ledger, system: MaterialSystem, open_samples: Iterable[str]) -> None:
        self.ledger, self.system, self.plan = ledger.draft(), system, Plan()
        self.parse: Callable[[str], Composition] = cache(system.parse)
        self._open: dict[tuple[tuple[str, ...], int], list[str]] = defaultdict(list)
        for sample in open_samples:
            for recipe in ledger.recipes[sample]:
                for mark in {_mark(recipe.composition, -0.25), _mark(recipe.composition, 0.25)}:
                    self._open[mark].append(sample)
        self._failed: set[str] = set()
        self._reserved: set[str] = set()
        self._numbers = count(max(ledger.latest, default=0) + 1)
        self._names: dict[str, Iterator[str]] = {"": ids.sample_ids(ledger.series)}

    def reserve(self, entries: Iterable[Entry]) -> None:
        """Give out none of the ids that these entries name."""
        self._reserved |= {name.casefold() for e in entries for name in (e.sample, e.specimen) if name}

    def add(self, entry: Entry, source: str | None = None, former: Logged | None = None) -> Logged:
        """Place a new entry. `source` names the table that it is a row of.

        `former` is what it was before an import was undone, whose ids may be on vials by now.
        """
        if entry.kind == "note" and not entry.specimen:
            raise GlassloopError("There is no result to record.")
        values = self._placed(self._with_former_ids(entry, former) if former else entry, source is not None)
        by_formula = self.parse(entry.formula).key if source and entry.formula and not entry.sample else None
        logged = Logged(number=next(self._numbers), source=source, source_composition=by_formula, **values)
        self.plan.new[logged.number] = self._filed(logged)
        return logged

    def lift(self, entries: Sequence[Logged]) -> None:
        """Take standing entries out, to be voided or to be put back by `change`."""
        numbers = {entry.number for entry in entries}
        for sample in {entry.sample for entry in entries}:
            self.ledger.specimens.pop(sample, None)
            for entry in self.ledger.by_sample.pop(sample, ()):
                if entry.number not in numbers:
                    self.ledger.file(entry)

    def change(self, old: Logged, entry: Entry) -> Logged:
        """Place the next version of an entry that was lifted."""
        stays = (entry.sample, entry.specimen, entry.process) == (old.sample, None, None)
        values = entry.values() if stays else self._placed(entry, from_table=True)
        if stays:
            check_fits(entry, self.system)
            values["formula"] = self.ledger.formula(old.sample)
        self.plan.changed[old.number] = self._filed(replace(old, void=False, **values))
        return self.plan.changed[old.number]

    def sample_for(self, name: str, formula: str) -> str:
        """The sample that answers to an id, which is bound to the formula if none does."""
        return self._sample_of(self._with_ids(Entry(sample=name, formula=formula)))

    def bind(self, name: str, recipe: Recipe) -> str:
        """Put an id in use for a composition, whatever it stood for before, and return its spelling."""
        ledger = self.ledger
        sample = ledger.sample_ids.setdefault(name.casefold(), name)
        if sample not in ledger.recipes:
            self.plan.samples[sample] = recipe
            ledger.recipes[sample] = [recipe]
        elif recipe.amounts != ledger.recipes[sample][-1].amounts:
            self.plan.recipes.append((sample, recipe))
            ledger.recipes[sample] = [*ledger.recipes[sample], recipe]
        self.restore("sample", sample)
        return sample

    def bind_specimen(self, name: str, sample: str) -> str:
        specimen = self.ledger.specimen_ids.setdefault(name.casefold(), name)
        if specimen not in self.ledger.owners:
            self.plan.specimens[specimen] = sample
        self.ledger.owners[specimen] = sample
        self.restore("specimen", specimen)
        return specimen

    def retire(self, renaming: Renaming) -> None:
        self.ledger.retired[renaming.kind, renaming.old] = renaming
        self.plan.renamings.append(renaming)

    def restore(self, kind: str, name: str) -> None:
        """Put an id back in use, if it is retired."""
        if self.ledger.retired.pop((kind, name), None):
            self.plan.renamings.append(Renaming(kind, name, name))

    def proposed(self, formula: str) -> str | None:
        """The open proposal that a result with this formula, and no id, is for."""
        composition = self.parse(formula)
        for sample in self._open.get(_mark(composition), ()):
            if sample not in self._failed and self.ledger.is_of(sample, composition):
                return sample
        return None

    def spoilt(self) -> set[int]:
        """The new entries that will not count as evidence, since their melt or their specimen went wrong."""
        return {
            entry.number
            for sample in {new.sample for new in self.plan.new.values()}
            for group, failed in evidence_groups(self.ledger.by_sample[sample])
            for entry in group
            if failed and not entry.went_wrong and (entry.process or entry.has_result)
        } & self.plan.new.keys()

    def _placed(self, entry: Entry, from_table: bool) -> dict:
        check_fits(entry, self.system)
        entry = self._with_ids(entry)
        sample = self._sample_of(entry)
        specimen = self._specimen_of(entry, sample, from_table)
        values = entry.values() | {
            "sample": sample,
            "specimen": specimen,
            "formula": self.ledger.formula(sample),
        }
        made = self.ledger.specimens[sample].get(specimen or "")
        if not (made and made.process):
            return values
        if entry.process and (entry.process, entry.size_mm or made.size_mm) != (made.process, made.size_mm):
            raise GlassloopError(
                f"Specimen {made.specimen} is a {made.describe()}. Give another specimen another id, "
                "or correct this one."
            )
        # Only the entry that made a specimen says what it is.
        maker = next(one for one in self.ledger.by_sample[sample] if one.specimen == specimen and one.process)
        said = {name for name in MAKING if entry.filled.get(name) == maker.filled.get(name)}.union(SHAPE)
        conditions = {name: value for name, value in entry.conditions.items() if name not in said}
        return values | dict.fromkeys(said.intersection(values)) | {"conditions": conditions}

    def _with_former_ids(self, entry: Entry, former: Logged) -> Entry:
        """Those that the log gave out, as far as nothing else has taken them."""
        ledger, sample = self.ledger, entry.sample
        is_free = not ledger.is_taken(former.sample) and former.sample.casefold() not in self._reserved
        if not (sample or entry.specimen) and entry.formula:
            sample = self.proposed(entry.formula) or (former.sample if is_free else None)
        specimen = former.specimen or ""
        is_its_own = (
            entry.process
            and (sample or "").casefold() == former.sample.casefold()
            and ids.is_named_after(specimen, former.sample)
            and specimen not in ledger.specimens[ledger.owners[specimen]]
            and specimen.casefold() not in self._reserved
        )
        return replace(entry, sample=sample, specimen=entry.specimen or (specimen if is_its_own else None))

    def _filed(self, entry: Logged) -> Logged:
        if entry.went_wrong:  # the next result of this composition is from another attempt
            self._failed.add(entry.sample)
        self.ledger.file(entry)
        return entry

    def _with_ids(self, entry: Entry) -> Entry:
        """Spell known ids as the log does. A specimen's id may stand in the place of its sample's."""
        ledger = self.ledger
        specimen = entry.specimen and (ledger.named("specimen", entry.specimen) or entry.specimen)
        sample = entry.sample and ledger.named("sample", entry.sample)
        if entry.sample and not sample and (named := ledger.named("specimen", entry.sample)):
            if specimen not in (None, named):
                raise GlassloopError(f"{named} is a specimen of {ledger.owners[named]}, not a sample.")
            sample, specimen = ledger.owners[named], named
        sample = sample or entry.sample
        if specimen and ledger.named("specimen", specimen):
            owner = ledger.owners[specimen]
            stands = specimen in ledger.specimens[owner]
            if sample not in (None, owner) and stands:
                raise GlassloopError(f"Specimen {specimen} belongs to {owner}, not to {sample}.")
            if stands or not entry.formula or ledger.is_of(owner, self.parse(entry.formula)):
                sample = sample or owner
        elif specimen and ledger.named("sample", specimen) not in (None, sample):
            raise GlassloopError(f"{specimen} is the id of another sample, so a specimen cannot have it.")
        same = (sample, specimen) == (entry.sample, entry.specimen)
        return entry if same else replace(entry, sample=sample, specimen=specimen)

    def _sample_of(self, entry: Entry) -> str:
        ledger = self.ledger
        if entry.sample and ledger.named("sample", entry.sample):
            if entry.formula and not ledger.is_of(entry.sample, self.parse(entry.formula)):
                raise GlassloopError(
                    f"Sample {entry.sample} is {ledger.formula(entry.sample)}, not {entry.formula}. "
                    f"Give this {self.system.noun} another id, or correct the sample."
                )
            return entry.sample
        if not entry.formula:
            name = entry.sample or entry.specimen
            raise GlassloopError(
                f"There is no sample or specimen '{name}'. For a new sample, give its formula."
                if name
                else "Give a sample or a formula."
            )
        if not entry.sample and (sample := self.proposed(entry.formula)):
            return sample
        return self.bind(
            entry.sample or self._free_name(""), Recipe.of(entry.formula, self.parse(entry.formula))
        )

    def _specimen_of(self, entry: Entry, sample: str, from_table: bool) -> str | None:
        ledger = self.ledger
        if entry.specimen or entry.process:
            return self.bind_specimen(entry.specimen or self._free_name(sample), sample)
        # A structure bounds Dmax through its rod, so must say which. A table's Tg needs only a sample.
        is_measured = bool(entry.measured) or entry.has(TEMPERATURES)
        must_say = entry.structure or (is_measured and not from_table)
        may_join = is_measured and len(ledger.specimens[sample]) == 1
        return ledger.only_specimen(sample) if not entry.has(DMAX_FIELDS) and (must_say or may_join) else None

    def _free_name(self, sample: str) -> str:
        """The next id for a specimen of `sample` or, given none, for a sample."""
        if sample not in self._names:
            self._names[sample] = ids.specimen_ids(sample, self.ledger.series)
        return next(
            name
            for name in self._names[sample]
            if not self.ledger.was_used(name) and name.casefold() not in self._reserved
        )


def _mark(composition: Composition, shift: float = 0) -> tuple[tuple[str, ...], int]:
    """A coarse label, to find compositions that may be the same without comparing every pair."""
    return tuple(sorted(composition.components)), round(composition.amounts[0][1] + shift)
