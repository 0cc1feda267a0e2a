"""Striking out and overruling published values, and taking that back."""

import pandas as pd

from agent.literature import reports_in, rulings_in
from agent.workspace import Workspace
from db import library
from db.entries import Entry
from db.log import Log
from glasschem.errors import GlassloopError, shown
from glasschem.literature.reports import CLASSES, impossible
from glasschem.literature.rulings import Ruling, is_of, ruled
from glasschem.schema.numbers import Bound, sides
from glasschem.schema.spelling import squash
from glasschem.systems import MaterialSystem
from lab_interface.entries.plausibility import Answer, doubts, query
from lab_interface.tables.vocabulary import YES_NO


def rule(
    workspace: Workspace,
    action: str,
    formula: str,
    name: str,
    value: object,
    who: str,
    why: str,
    answer: Answer = False,
) -> str:
    """`strike` out one value of a composition's property, or with none all of them; or `overrule` them."""
    with workspace.log() as log, log.transaction():
        standing, system = library.with_texts(log, library.read_library(log)), log.material
        column, low, high = _read_value(name, "" if value is None else str(value).strip(), system)
        ruling = Ruling(action, system.format(system.parse(formula)), column, low, high, who, why)
        for last in [one for one in rulings_in(standing) if one.formula == ruling.formula][-1:]:
            if last.describe(system) == ruling.describe(system):  # a button was pressed twice
                return f"Ruling {last.id}: {last.describe(system)}."
        reports = reports_in(standing, system)
        reports = ruled(reports[is_of(reports, ruling.formula, system)], rulings_in(standing), system)
        reports = reports[is_of(reports, ruling.formula, system)]
        if reports.empty:
            raise GlassloopError(
                f"The literature has no report of {ruling.formula}. To add one, add a table."
            )
        if action == "overrule":
            _check(ruling, reports, system, answer)
        elif not ruling.hits(reports, system).any():
            raise GlassloopError(f"No report of {ruling.formula} that stands has such a value.")
        return f"Ruling {library.add_ruling(log, ruling)}: {ruling.describe(system)}."


def restore(workspace: Workspace, number: int, who: str = "") -> str:
    with workspace.log() as log, log.transaction():
        if number not in [each.id for each in rulings_in(library.read_library(log))]:
            raise GlassloopError(f"No ruling that stands has the number {number}.")
        library.remove(log, number, who)
    return f"Ruling {number} is taken back."


def take_back_idle(log: Log, before: library.Library, who: str) -> str:
    """Take back the rulings that mended what a change of sources has just removed, and say so."""
    if not before.rulings:
        return ""
    system, said = log.material, ""
    old, new = (
        reports_in(library.with_texts(log, one), system) for one in (before, library.read_library(log))
    )
    for ruling in (each.as_declared(system) for each in rulings_in(before)):
        has_lost_its_value = ruling.hits(old, system).any() and not ruling.hits(new, system).any()
        if has_lost_its_value or not is_of(new, ruling.formula, system).any():
            library.remove(log, ruling.id, who)
            said += f" Ruling {ruling.id} is taken back with it: {ruling.describe(system)}."
    return said


def _check(ruling: Ruling, reports: pd.DataFrame, system: MaterialSystem, answer: Answer) -> None:
    """A value is asked about as a lab's own would be, beside all else that is published of that glass."""
    if (ruling.low, ruling.high) == (None, None):
        raise GlassloopError("Give the value that is right.")
    edges = pd.DataFrame({"formula": ruling.formula, ruling.property: [ruling.low, ruling.high]})
    for _, message in impossible(edges, system):
        raise GlassloopError(message)
    if ruling.property not in CLASSES:
        entry = Entry.of(
            {"formula": ruling.formula, ruling.property: Bound.of(ruling.low, ruling.high)}, system.schema
        )
        query(
            doubts([entry], system, [reports.filter(system.properties).median().dropna().to_dict()])[0],
            answer,
        )


def _read_value(name: str, text: str, system: MaterialSystem) -> tuple[str, float | None, float | None]:
    if name in CLASSES:
        if text and squash(text) not in YES_NO:
            raise GlassloopError(f"{name} is {shown(text)}; it must be yes or no.")
        answer = float(YES_NO[squash(text)]) if text else None
        return name, answer, answer
    if (column := system.schema.column_of(name)) not in system.properties:
        raise GlassloopError(
            f"A literature has {', '.join((*CLASSES, *system.properties))}, but no {column}."
        )
    item = system.schema[column]
    return column, *(sides(item.checked(item.read(text, item.typed_unit(text)))) if text else (None, None))
