"""The [properties] and [conditions] of campaign.toml, checked against all that is built in."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pydantic import ValidationError

from agent.settings.declared_expressions import with_checked_expressions
from db.results import COLUMNS
from glasschem.errors import GlassloopError, did_you_mean, shown
from glasschem.limits import MAX_DECLARED
from glasschem.oxides import HALOGENS
from glasschem.schema.headers import find, spelling_key
from glasschem.schema.items import Condition, Property
from glasschem.schema.schema import SHARED, Schema, named
from glasschem.schema.spelling import squash
from glasschem.systems import MaterialSystem

Tables = Mapping[str, Mapping[str, Any]]
_COMMON = ("unit", "label", "also_called", "scale", "possible", "usual", "hint")
KEYS = {
    "properties": (*_COMMON, "digits", "holds_in", "difference", "ratio", "formula", "guess"),
    "conditions": (*_COMMON, "affects", "at", "choices", "text"),
}
# What tables, forms and commands have a use for already, besides the log's own columns.
_TAKEN = """
    action amount amounts as_json at bulk campaign component confirm distance dsc extra file folder
    form glass held help high id kind low measured measurement melt mould mould_mm nearest nearest_distance
    needs needs_dsc note number objective on_front open p_bulk p_glass p_pass property proposed purpose
    read_as reason result round shape_sd show source spin state target token value version void waiting_for
    wedge_thick_mm wedge_thin_mm who why wild xrd
"""


def name_of(text: str) -> str:
    """As a property is called in columns and commands: Young's modulus is `youngs_modulus`."""
    return re.sub(r"\W+", "_", re.sub("['’]", "", text.casefold())).strip("_")


def declared(
    properties: Tables, conditions: Tables, system: MaterialSystem, signed: Collection[str]
) -> list[Property | Condition]:
    """`signed` are the columns that an aim or a limit expects to reach zero, which no log scale can."""
    if len(properties) + len(conditions) > MAX_DECLARED:
        raise GlassloopError(
            f"There are more than {MAX_DECLARED} properties and conditions, which is the limit."
        )
    own = [_read("properties", name, keys) for name, keys in properties.items()]
    own = [
        one.model_copy(update={"scale": one.scale or "linear"}) if one.column in signed else one
        for one in own
    ]
    measured = [one.name for one in own if one.is_measured]
    added, extended = [], []
    for name, keys in conditions.items():
        item = _read("conditions", name, keys)
        built_in = next((one for one in system.schema.conditions.values() if one.name == item.name), None)
        if built_in and not set(keys) <= {"affects", "at"}:
            raise GlassloopError(f"conditions.{name} is built in, so it takes only `affects` and `at`.")
        affects = [name_of(each) for each in item.affects] if "affects" in keys else measured
        if built_in:
            extended.append(
                built_in.model_copy(update={"affects": built_in.affects + affects, "at": item.at})
            )
        else:
            added.append(item.model_copy(update={"affects": [] if item.text else affects}))
    _check_names([*own, *added], system)
    schema = system.schema.with_items([*own, *added, *extended])
    linked = [_linked(item, schema) for item in (*own, *added, *extended)]
    return with_checked_expressions(linked, system)


def _read(section: str, name: str, keys: Mapping[str, Any]) -> Any:
    where = f"{section}.{name[:60]}"
    if unknown := [key for key in keys if key not in KEYS[section]]:
        raise GlassloopError(
            f"There is no setting '{where}.{unknown[0]}'.{did_you_mean(unknown[0], KEYS[section])}"
        )
    if not re.fullmatch(r"[^\W\d]\w{0,39}", name_of(name)):
        raise GlassloopError(f"[{where}] needs a name that starts with a letter, and has at most 40.")
    try:
        kind = Property if section == "properties" else Condition
        item = named(kind, name_of(name), {"label": name.replace("_", " "), **keys})
    except ValidationError as error:
        problem = error.errors()[0]
        message = (
            "It cannot hold <, > or &"
            if "pattern" in problem["type"] and "digits" not in problem["loc"]
            else problem["msg"]
        )
        raise GlassloopError(
            f"{where}.{problem['loc'][0]} is {shown(problem['input'])}. {message.replace('Input', 'It')}."
        ) from None
    for other in ("scale", "guess"):
        if len(keys.keys() & {"difference", "ratio", "formula", other}) > 1:
            raise GlassloopError(
                f"[{where}] takes only one of `difference`, `ratio`, `formula` and `{other}`."
            )
    for key in ("possible", "usual"):
        if (pair := getattr(item, key)) and pair[0] > pair[1]:
            raise GlassloopError(f"{where}.{key} runs from {pair[0]:g} down to {pair[1]:g}.")
    return item


def _check_names(items: list[Property | Condition], system: MaterialSystem) -> None:
    """No header may be able to mean two things. An estimate gives way to a measurement of the same name."""
    schema = system.schema.giving_way_to(items)
    kept = [one for one in schema.items.values() if not getattr(one, "estimate", None)]
    words = [
        *COLUMNS,
        *_TAKEN.split(),
        *SHARED.processes,
        *(word for one in kept for word in (one.name, *one.interval, *one.bounds)),
    ]
    taken = dict.fromkeys(map(squash, words), "glassloop has another use for")
    components = [name for name in system.components if name not in HALOGENS]
    taken |= dict.fromkeys(map(spelling_key, components), f"is an {system.component_noun} in a table")
    for item in items:
        own = {spelling_key(word): word for word in item.spellings}
        where = f"[{'properties' if isinstance(item, Property) else 'conditions'}.{item.name}]"
        for key, word in own.items():
            if (found := find(word, schema)) and not found.loose:
                raise GlassloopError(
                    f"{where}: {shown(word)} is built in, as {found.item.column}. Use that, or another name."
                )
            if why := taken.get(key) or taken.get(squash(word)):
                raise GlassloopError(
                    f"{where}: Nothing can be called {shown(word)}, which {why}. Choose another name."
                )
        taken |= dict.fromkeys(own, f"already stands for {item.name}")


def _linked(item: Property | Condition, schema: Schema) -> Property | Condition:
    """With the properties that it speaks of under their own names, and checked."""

    def names(key: str, choices: Collection[str]) -> list[str]:
        known = {word: schema[column].name for column in choices for word in (column, schema[column].name)}
        for word in getattr(item, key):
            if name_of(word) not in known:
                raise GlassloopError(
                    f"The `{key}` of {item.name} names {shown(word)}; the choices are "
                    f"{', '.join(dict.fromkeys(known.values()))}."
                )
        return list(dict.fromkeys(known[name_of(word)] for word in getattr(item, key)))

    if isinstance(item, Condition):
        at = None if item.at is None else item.checked(item.at)
        return item.model_copy(update={"affects": names("affects", schema.predicted), "at": at})
    values = [column for column in schema.predicted if column != "dmax_mm"]
    return item.model_copy(
        update={key: names(key, values) for key in ("difference", "ratio") if getattr(item, key)}
    )


def declaration(name: str, unit: str) -> tuple[str, dict[str, str]]:
    """The name and the keys under which something that a person has named is declared."""
    if not name_of(name):
        raise GlassloopError("A property or a condition needs a name.")
    keys = {"label": name if name.replace(" ", "_") != name_of(name) else "", "unit": unit}
    return name_of(name), {key: value for key, value in keys.items() if value}
