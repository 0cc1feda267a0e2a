"""The two material systems, alloys and oxide glasses, behind one interface."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from glasschem import display, elements, formula, oxides
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FORMULA_LENGTH, MAX_TABLE_ROWS
from glasschem.schema.items import Condition, Property
from glasschem.schema.schema import Schema

if TYPE_CHECKING:
    from glasschem.blends import Blends

_LISTED = 20
_BASIS = re.compile(r"(?:\(|\bin )?(?<![a-z])(at|atomic|mol|wt|weight|mass)\.? ?%\)?", re.I)


@dataclass(frozen=True, eq=False)
class MaterialSystem:
    """All that the loop needs to know of a kind of glass."""

    name: str
    noun: str
    plural: str
    component_noun: str
    unit: str
    # Every element or oxide that a composition may hold.
    components: tuple[str, ...]
    schema: Schema = field(repr=False)
    # The files of its bundled literature, oldest first, each with its SHA-256. A campaign keeps the one that
    # it began with, so none is ever changed or removed.
    editions: Mapping[str, str] = field(repr=False)
    # The families of that literature which a replay hides in turn, by their most abundant components.
    families: tuple[str, ...]
    # Whether that literature names each publication, so that a prediction can cite its neighbours.
    cites: bool
    component: Callable[[str], str] = field(repr=False)
    molar_mass: Callable[[str], float] = field(repr=False)
    read_amounts: Callable[[str], dict[str, float]] = field(repr=False)
    format_amounts: Callable[[Mapping[str, float]], str] = field(repr=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MaterialSystem) and (self.name, self.schema.key) == (
            other.name,
            other.schema.key,
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def declaring(self, items: Iterable[Property | Condition]) -> "MaterialSystem":
        """This system, with a campaign's own properties and conditions."""
        schema = self.schema.with_items(items)
        return self if schema is self.schema else replace(self, schema=schema)

    @cached_property
    def built_in(self) -> "MaterialSystem":
        """Without what a campaign has declared, nor what has given way to that."""
        whole = system_named(self.name)
        if all(one == whole.schema.items.get(name) for name, one in self.schema.items.items()):
            return self
        schema = whole.schema.giving_way_to(
            one for k, one in self.schema.items.items() if one != whole.schema.items.get(k)
        )
        return whole if schema.items == whole.schema.items else replace(whole, schema=schema)

    @property
    def processes(self) -> tuple[str, ...]:
        return self.schema.made_by

    @property
    def quickest(self) -> str:
        """The process that cools a melt fastest, and so tests for any glass at all."""
        return self.processes[-1]

    @property
    def properties(self) -> tuple[str, ...]:
        """Those that are measured and predicted."""
        return self.schema.predicted

    @property
    def goals(self) -> tuple[str, ...]:
        return self.schema.goals

    def parse(self, text: str, weight: bool = False) -> Composition:
        """Read a formula, in wt% if `weight` is set. A unit written in the formula decides over that."""
        if not isinstance(text, str) or not text.strip():
            raise GlassloopError("The formula is missing.")
        if len(text) > MAX_FORMULA_LENGTH:
            raise GlassloopError(f"A formula has {len(text)} characters; the limit is {MAX_FORMULA_LENGTH}.")
        return _parse(self.name, text, weight)

    def parse_all(self, texts: Sequence[str]) -> list[Composition]:
        """Read formulas that a person gave, naming every one that cannot be read."""
        if len(texts) > MAX_TABLE_ROWS:
            raise GlassloopError(f"There are {len(texts):,} formulas; the limit is {MAX_TABLE_ROWS:,}.")
        compositions, problems = [], []
        for text in texts:
            try:
                compositions.append(self.parse(text))
            except GlassloopError as error:
                problems.append(str(error))
        if problems := list(dict.fromkeys(problems)):
            more = [f"... and {len(problems) - _LISTED:,} more."] * (len(problems) > _LISTED)
            raise GlassloopError("\n".join([*problems[:_LISTED], *more]))
        return compositions

    def written_amounts(self, text: str) -> dict[str, float]:
        """A formula's amounts as they stand, in whatever unit."""
        return self.read_amounts(_BASIS.sub(" ", " ".join(text.split())).strip(" ,"))

    def blends(self, formulas: Iterable[str]) -> "Blends":
        """Read many formulas, as the array that the models work on."""
        from glasschem.blends import Blends

        texts = formulas.tolist() if hasattr(formulas, "tolist") else list(formulas)
        read = {text: oxides.as_written(text) or self.parse(text).as_dict() for text in dict.fromkeys(texts)}
        return Blends.of_amounts([read[text] for text in texts])

    def from_amounts(self, amounts: Mapping[str, float], weight: bool = False) -> Composition:
        """Build a composition from typed amounts, refusing a total that is a typo."""
        formula.check_total(list(amounts.values()))
        moles: dict[str, float] = defaultdict(float)
        for text, amount in amounts.items():
            if amount != 0:
                name = self.component(text)
                moles[name] += amount / self.molar_mass(name) if weight else amount
        return Composition.from_amounts(moles)

    def format(self, composition: Composition) -> str:
        return self.format_amounts(composition.as_dict())

    def weight_percent(self, composition: Composition) -> dict[str, float]:
        masses = {name: amount * self.molar_mass(name) for name, amount in composition.amounts}
        return {name: 100 * mass / sum(masses.values()) for name, mass in masses.items()}

    @property
    def shown_unit(self) -> str:
        return "wt%" if display.UNITS.get().by_weight else self.unit

    def shown_amounts(self, composition: Composition) -> dict[str, float]:
        """In the `shown_unit`."""
        return self.weight_percent(composition) if display.UNITS.get().by_weight else composition.as_dict()

    def shown_weights(self, components: Sequence[str]) -> list[float]:
        """What a mole of each counts for in the `shown_unit`."""
        return [self.molar_mass(name) if display.UNITS.get().by_weight else 1 for name in components]

    def shown(self, given: Composition | str) -> str:
        """A formula for people to read. One by weight says so, and can therefore be typed in again."""
        if not display.UNITS.get().by_weight:
            return given if isinstance(given, str) else self.format(given)
        weights = self.weight_percent(self.parse(given) if isinstance(given, str) else given)
        falling = sorted(weights, key=weights.__getitem__, reverse=True)
        amounts = {name: round(weights[name], 2 if weights[name] >= 0.1 else 3) for name in falling}
        return f"{self.format_amounts(amounts)} wt%"

    def with_unit(self, text: str) -> str:
        """A formula to fill a form with. Where amounts are shown by weight, it must say that it is not."""
        return f"{text} {self.unit}" if display.UNITS.get().by_weight and not _BASIS.search(text) else text

    def check_unit(self, text: str) -> str:
        """A typed formula. Someone who reads wt% cannot be taken to mean anything else."""
        if text and self.with_unit(text) != text and not formula.trade_formula(text):
            raise GlassloopError(f"Say what the amounts are in: end the formula with wt% or {self.unit}.")
        return text

    def cautions(self, blends: "Blends") -> list[str]:
        """For each composition, a sentence on what no model predicts, or nothing."""
        from glasschem.durability import water_attack

        return water_attack(blends) if self.name == OXIDE.name else [""] * len(blends)


# Every read of a log or of the literature parses the same thousands of formulas.
@lru_cache(maxsize=30_000)
def _parse(name: str, text: str, weight: bool) -> Composition:
    system = system_named(name)
    # A trade name stands for at%, whatever the table is in.
    weight &= formula.trade_formula(text) is None
    by_weight = {
        unit.lower() in ("wt", "weight", "mass") for unit in _BASIS.findall(" ".join(text.split()))
    } or {weight}
    try:
        if len(by_weight) > 1:
            raise GlassloopError(f"It mixes wt% and {system.unit}.")
        return system.from_amounts(system.written_amounts(text), by_weight.pop())
    except GlassloopError as error:
        raise GlassloopError(f"Cannot read the formula '{text.strip()}'. {error}") from None


ALLOY = MaterialSystem(
    name="alloy",
    noun="alloy",
    plural="alloys",
    component_noun="element",
    unit="at%",
    components=elements.ALLOY_ELEMENTS,
    schema=Schema.built_in("shared", "alloy"),
    editions={
        "alloys.csv": "f06614d5d1f677b1508e1fdf0f95cbdf19b806b8a15acc32df911af609f0d514",
        "alloy_reports.csv": "e84b87fc97fbc24c19f9c2bd8fb51b7e381d8896b8ce4d16b5cd5a4b15713b02",
    },
    families=("Zr", "Cu", "Fe", "Mg", "La", "Ca", "Ti"),
    cites=False,
    component=elements.element_name,
    molar_mass=elements.atomic_mass,
    read_amounts=formula.read_alloy_amounts,
    format_amounts=formula.format_alloy,
)
OXIDE = MaterialSystem(
    name="oxide",
    noun="glass",
    plural="glasses",
    component_noun="oxide",
    unit="mol%",
    components=oxides.OXIDES,
    schema=Schema.built_in("shared", "oxide"),
    editions={
        "sciglass_tg.csv": "a3181b1359d599cfae1f36c03c59fd6933e5676df2198ade5dbce6fcaf95cb80",
        "sciglass.csv.xz": "cd979c043624e7bc7c253768b6a73fea3c9cddcf29bd1d7d1556fe674e5a02b8",
        "sciglass_more.csv.xz": "8676f5cda8a83a389c9acbcadb0dcf3fe0dbb6bc6c89adde687282286c2b3002",
    },
    families=("SiO2-B2O3", "SiO2-Al2O3", "SiO2-CaO"),
    cites=True,
    component=oxides.oxide_name,
    molar_mass=oxides.oxide_molar_mass,
    read_amounts=oxides.read_oxide_amounts,
    format_amounts=oxides.format_oxides,
)


def system_named(name: str) -> MaterialSystem:
    for system in (ALLOY, OXIDE):
        if system.name == name:
            return system
    raise GlassloopError(f"There is no material system '{name}'; the choices are alloy and oxide.")


def system_of(text: str) -> MaterialSystem:
    """The system that a formula is written in. One that fits neither is taken for what it looks like."""
    for system in (ALLOY, OXIDE):
        try:
            system.parse(text)
        except GlassloopError:
            continue
        return system
    return OXIDE if len(re.findall(r"O(?!s)", text[:MAX_FORMULA_LENGTH])) > 1 else ALLOY


def shown_formula(text: str) -> str:
    """`MaterialSystem.shown`, for a formula of either system."""
    return system_of(text).shown(text) if display.UNITS.get().by_weight else text
