"""A declared property's `formula` and `guess`, checked, and rewritten in the names that the schema uses."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from glasschem.errors import GlassloopError, did_you_mean, shown
from glasschem.expressions import parse_expression
from glasschem.schema.items import Condition, Property
from glasschem.schema.schema import Schema
from glasschem.schema.units import conversions, unit_name
from glasschem.systems import ALLOY, MaterialSystem


def with_checked_expressions(
    items: Sequence[Property | Condition], system: MaterialSystem
) -> list[Property | Condition]:
    schema = system.schema.with_items(items)
    # A cast gives only a bound on Dmax, so nothing can follow from it.
    usable = [column for column in schema.goals if column != "dmax_mm"]

    def formula(item: Property) -> Property:
        text = _rewritten(item, "formula", schema, usable, system)
        return item.model_copy(update={"formula": text, "reported": True})

    items = [formula(one) if isinstance(one, Property) and one.formula else one for one in items]
    try:
        TopologicalSorter({one.name: one.parts for one in items if isinstance(one, Property)}).prepare()
    except CycleError as error:
        raise GlassloopError(f"The `formula` of {error.args[1][0]} follows from itself.") from None
    schema = system.schema.with_items(items)
    # A guess comes before any result, so it cannot rest on another that the lab has yet to measure.
    built_in = [column for column in usable if all(part in system.schema for part in schema.parts_of(column))]

    def guess(item: Property) -> Property:
        from glasschem.rules import RULES  # slow to import, and few campaigns have a guess

        if (name := item.guess.strip().lower()) in RULES:
            _check_rule(item, name, RULES[name].unit, system)
            return item.model_copy(update={"guess": name})
        return item.model_copy(update={"guess": _rewritten(item, "guess", schema, built_in, system, RULES)})

    return [guess(one) if isinstance(one, Property) and one.guess else one for one in items]


def _check_rule(item: Property, name: str, unit: str, system: MaterialSystem) -> None:
    if system.name != ALLOY.name:
        raise GlassloopError(f"properties.{item.name}.guess is '{name}', which is a rule for alloys.")
    if unit_name(unit) not in conversions(item.unit):
        raise GlassloopError(
            f"properties.{item.name}.guess is '{name}', which is in {unit}. "
            "Give the property that unit, or one that it converts to."
        )


def _rewritten(
    item: Property,
    key: str,
    schema: Schema,
    columns: Collection[str],
    system: MaterialSystem,
    rules: Collection[str] = (),
) -> str:
    def meaning(word: str) -> str:
        """A built-in property comes first, so that Tg / Tl is no thallium. Ta is tantalum beside a TA."""
        with suppress(GlassloopError):
            column = schema.column_of(word)
            if column in columns and (column in system.schema or word not in system.components):
                return str(schema[column].name)
        with suppress(GlassloopError):
            return system.component(word)
        others = [*columns, *rules]
        raise GlassloopError(
            f"{shown(word)} is not an {system.component_noun}, nor one of {', '.join(others)}."
            + did_you_mean(word, others)
        )

    text = getattr(item, key)
    try:
        expression = parse_expression(text)
        rewritten = expression.renamed({word: meaning(word) for word in expression.names})
        parse_expression(rewritten)
    except GlassloopError as error:
        raise GlassloopError(f"Cannot read properties.{item.name}.{key}, {shown(text)}: {error}") from None
    return rewritten
