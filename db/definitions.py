"""A campaign's own properties and conditions, kept as they stood so that no value loses its meaning."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from db.entries import Logged
from db.fields import AS_WRITTEN
from db.store import Store, now
from glasschem.errors import GlassloopError
from glasschem.schema.headers import Found, find
from glasschem.schema.items import Condition, Property
from glasschem.schema.numbers import is_qualified
from glasschem.schema.schema import SHARED, Schema
from glasschem.schema.units import swaps_prefix

Declared = Property | Condition


def read_definitions(store: Store) -> dict[str, Declared]:
    """By column, oldest first."""
    kinds: dict[str, type[Declared]] = {"property": Property, "condition": Condition}
    return {
        row["column_name"]: kinds[row["kind"]].model_validate_json(row["definition"])
        for row in store.query("SELECT * FROM definitions ORDER BY id")
    }


def revised(store: Store, declared: Iterable[Declared]) -> dict[str, Declared]:
    """The definitions that must be added, for those that are stored to be the ones that are declared."""
    stored = read_definitions(store)
    wanted = {column: item.model_copy(update={"retired": True}) for column, item in stored.items()}
    for item in declared:
        old = stored.get(item.column)
        if old and swaps_prefix(item.unit, old.unit) and item.column in _used(store):
            raise GlassloopError(
                f"campaign.toml has {item.name} in {item.unit}, but {item.column} already holds values in "
                f"{old.unit}. Put that unit back, or give it another name."
            )
        wanted[item.column] = item
    return {
        column: item
        for column, item in wanted.items()
        if column not in stored or item.model_dump() != stored[column].model_dump()
    }


def write_definitions(store: Store, items: Iterable[Declared]) -> None:
    store.append(
        "definitions",
        [
            {
                "created_at": now(),
                "kind": "property" if isinstance(item, Property) else "condition",
                "column_name": item.column,
                "definition": item.model_dump_json(exclude_defaults=True),
            }
            for item in items
        ],
    )


def in_use(store: Store, items: Mapping[str, Declared]) -> list[Declared]:
    """Without the retired ones that no value, prediction or literature of its own can be in."""
    if not any(item.retired for item in items.values()) or store.value("SELECT 1 FROM texts"):
        return list(items.values())
    used = _used(store)
    return [item for column, item in items.items() if not item.retired or column in used]


def _used(store: Store) -> set[str]:
    """The columns that the lab has a value in, or that a proposal has a prediction in."""
    rows = store.query(
        "SELECT property FROM measurements UNION SELECT condition FROM conditions "
        "UNION SELECT key FROM proposals, json_each(predictions) WHERE value IS NOT NULL"
    )
    return {row["property"] for row in rows}


def adopted(extras: Mapping[str, str], schema: Schema) -> dict[str, tuple[str, Any]]:
    """By header: the column and value of each unknown cell that is now declared, and can be read."""
    values = {}
    for header, text in extras.items():
        # One that stands beside its own interval is a prediction.
        if (found := _declared(header, schema)) and extras.keys().isdisjoint(found.item.interval):
            with suppress(GlassloopError):
                values[header] = found.item.column, found.item.checked(found.item.read(text, found.unit))
    return values


def adopting(entries: Sequence[Logged], schema: Schema) -> dict[int, Logged]:
    """The next versions of the entries that have such cells."""
    changed = {}
    for entry in entries:
        extras = dict(entry.extras)
        long_form: dict[str, Any] = {**entry.measured, **entry.conditions}
        for header, (column, value) in adopted(entry.extras, schema).items():
            if long_form.setdefault(column, value) == value and is_qualified(text := extras.pop(header)):
                extras[header + AS_WRITTEN] = text
        if extras != entry.extras:
            measured = {column: value for column, value in long_form.items() if column in schema.properties}
            conditions = {column: value for column, value in long_form.items() if column not in measured}
            changed[entry.number] = replace(entry, extras=extras, measured=measured, conditions=conditions)
    return changed


@lru_cache(maxsize=1024)
def _declared(header: str, schema: Schema) -> Found | None:
    found = find(header, schema)
    return found if found and not (found.loose or found.unclear or found.item.column in SHARED) else None
