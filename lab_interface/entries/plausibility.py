"""Values that are possible, but more likely a slip than a result. Every way into a campaign asks here."""

import datetime
import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from db.entries import Entry, Logged
from db.fields import DMAX_FIELDS, SHAPE, TEMPERATURES
from db.ledger import Ledger
from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.schema.schema import Schema
from glasschem.slips import formula_doubts
from glasschem.systems import MaterialSystem
from lab_interface.entries.celsius import celsius_doubts

# Before the first metallic glass: a wrong century, or a spreadsheet's day number.
_EARLIEST = "1950-01-01"
Values = Mapping[str, Any]
# What a person has said beforehand: yes to anything, or yes to the doubts that have these keys.
Answer = bool | Collection[str]


class Doubt(NamedTuple):
    text: str
    # The names of the values that it is about.
    about: tuple[str, ...]

    @property
    def key(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:12]

    def is_answered(self, answer: Answer) -> bool:
        return answer if isinstance(answer, bool) else self.key in answer


class NeedsConfirmation(GlassloopError):
    """Nothing was recorded. Show the `doubts`; if the person says yes, try again with their `keys`."""

    def __init__(self, doubts: Sequence[Doubt]) -> None:
        super().__init__(" ".join(doubt.text for doubt in doubts))
        self.doubts, self.keys = [doubt.text for doubt in doubts], [doubt.key for doubt in doubts]


def query(found: Sequence[Doubt], answer: Answer) -> None:
    if not all(doubt.is_answered(answer) for doubt in found):
        raise NeedsConfirmation(found)


def names_in(found: Iterable[Doubt]) -> list[str]:
    return [name for doubt in found for name in doubt.about]


def has_numbers(names: Iterable[str], schema: Schema) -> bool:
    """Whether any of these fields holds a number, which a person may have stood by."""
    return any(name in DMAX_FIELDS or (name in schema and schema[name].is_number) for name in names)


def doubts(
    entries: Sequence[Entry],
    system: MaterialSystem,
    beside: Sequence[Values] | None = None,
    predicted: Sequence[Values] | None = None,
) -> list[list[Doubt]]:
    """Those of each entry. `beside` has what else is known of its glass; `predicted`, what was expected."""
    schema, nothing = system.schema, [dict[str, Any]()] * len(entries)
    found = [
        [*_unusual(entry, schema), *_out_of_order(entry.filled, others, schema), *_of_the_work(entry)]
        for entry, others in zip(entries, beside or nothing, strict=True)
    ]
    for place, name, text in celsius_doubts(entries, system, predicted or nothing):
        if not any(doubt.about == (name,) for doubt in found[place]):
            found[place].append(Doubt(text, (name,)))
    return [list(dict.fromkeys(each)) for each in found]


def doubts_in_log(entries: Sequence[Logged], log: Log, ledger: Ledger) -> list[list[Doubt]]:
    """Each beside the other entries of its specimen, as the ledger has them, and beside its prediction."""
    proposed = log.predicted() if entries else {}

    def others(entry: Logged) -> Values:
        return {
            name: value
            for one in ledger.by_sample[entry.sample]
            if one.number != entry.number
            and (one.specimen == entry.specimen or not (one.specimen and entry.specimen))
            for name, value in one.filled.items()
        }

    def predicted(entry: Logged) -> Values:
        """A prediction is of the composition that was proposed."""
        recipes = ledger.recipes[entry.sample]
        return proposed.get(entry.sample, {}) if recipes[0].amounts == recipes[-1].amounts else {}

    return doubts(entries, log.material, list(map(others, entries)), list(map(predicted, entries)))


def doubts_of_formula(system: MaterialSystem, text: str) -> list[Doubt]:
    return [Doubt(each, ("formula",)) for each in formula_doubts(system, text)]


def spoilt_doubt(entry: Entry) -> Doubt:
    return Doubt(
        f"The melt or the making of {entry.specimen or entry.sample} is recorded as having gone wrong, "
        "so this will not count as evidence. If it comes from a new attempt, record that first.",
        ("outcome",),
    )


def _unusual(entry: Entry, schema: Schema) -> Iterator[Doubt]:
    for name, value in {**entry.filled, "mass_loss_percent": entry.loss_percent}.items():
        item = schema.items.get("dmax_mm" if name in DMAX_FIELDS else name)
        if item and item.usual and (text := item.unusual(value)):
            # A piece's size is its evidence of Dmax.
            yield Doubt(text, ("dmax" if name in SHAPE else item.name,))


def _out_of_order(own: Values, others: Values, schema: Schema) -> Iterator[Doubt]:
    values = {**others, **own}
    for rising in (TEMPERATURES, *schema.orders):
        known = [name for name in rising if isinstance(values.get(name), int | float)]
        for lower, upper in pairwise(known):
            if values[upper] < values[lower] and (lower in own or upper in own):
                said = (
                    f"{schema[name].label} ({schema[name].show(values[name])})" for name in (upper, lower)
                )
                names = tuple(schema[name].name for name in (lower, upper) if name in own)
                yield Doubt("{} is below {}.".format(*said), names)


def _of_the_work(entry: Entry) -> Iterator[Doubt]:
    if entry.mass_in_g and entry.mass_out_g and entry.mass_loss_percent is not None:
        weighed = 100 * (1 - entry.mass_out_g / entry.mass_in_g)
        if abs(weighed - entry.mass_loss_percent) > 1:
            text = f"Mass loss is {entry.mass_loss_percent:g} %, but the masses give {weighed:.2f} %."
            yield Doubt(text, ("mass_loss",))
    # It may already be tomorrow where the lab is.
    tomorrow = (datetime.date.today() + datetime.timedelta(days=1)).isoformat()
    if entry.date and not _EARLIEST <= entry.date <= tomorrow:
        when = "in the future" if entry.date > tomorrow else "very long ago"
        yield Doubt(f"The date {entry.date} is {when}.", ("date",))
