"""Making a source of a file, a table or another campaign; and changing a campaign's literature."""

import math
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd

from agent.evidence import read_evidence, results_of
from agent.literature import reports_in, rulings_in, source_of
from agent.standing.flags import outliers_in
from agent.workspace import Workspace
from db import library
from db.log import Log
from db.sources import BUNDLED, OWN, Source
from glasschem.errors import GlassloopError, shown
from glasschem.evidence import without_outliers
from glasschem.literature.reports import ABOUT_REPORTS, CLASSES, SIDES, other_columns
from glasschem.literature.rulings import Ruling, is_of, ruled
from glasschem.progress import Progress, silent
from glasschem.schema.numbers import sides
from glasschem.schema.spelling import squash
from glasschem.schema.units import unit_name
from glasschem.systems import MaterialSystem
from lab_interface.literature.reading import read_published, reports_of
from lab_interface.tables import sheets
from lab_interface.tables.headers import read_header
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import listed
from lab_interface.tables.vocabulary import YES_NO

_SQLITE = b"SQLite format 3\0"


def make_source(
    given: sheets.Source,
    system: MaterialSystem,
    name: str | None = None,
    options: TableOptions | None = None,
    progress: Progress = silent,
) -> Source:
    """From a table, a campaign's folder or log, or the word `bundled`."""
    if isinstance(given, str) and given == BUNDLED:
        return Source.bundled(system)
    if isinstance(given, pd.DataFrame) and _is_in_our_columns(given, system):
        return source_of(given, system, name or OWN, "a table")
    if isinstance(given, sheets.Upload) and given.data.startswith(_SQLITE):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "log.db").write_bytes(given.data)
            return _of_campaign(Path(folder, "log.db"), system, name or Path(given.name).stem)
    if isinstance(given, str | os.PathLike) and (Path(given).is_dir() or Path(given).suffix == ".db"):
        path = Workspace.open(given).log_path if Path(given).is_dir() else Path(given).resolve()
        return _of_campaign(
            path, system, name or (path.parent.name if path.stem == "campaign" else path.stem)
        )
    reading, origin = read_published(given, system, options, progress), sheets.name_of(given)
    usual = OWN if isinstance(given, pd.DataFrame) else Path(origin).stem
    return source_of(reading.reports, system, name or usual, origin, reading.notes)


def _is_in_our_columns(table: pd.DataFrame, system: MaterialSystem) -> bool:
    """As `literature()` and `read_literature` give them, so that there is nothing to interpret."""
    built_in = system.built_in.schema
    ours = {"formula", "name", "source", *CLASSES, *ABOUT_REPORTS}
    ours |= {column for name in built_in.predicted for column in (name, *built_in[name].bounds)}
    others = [name for name in other_columns(table, system) if not read_header(name, system.built_in)]
    numbers = table.drop(columns=["formula", "name", "source", "author"], errors="ignore")
    is_plain = all(map(pd.api.types.is_numeric_dtype, numbers.dtypes))
    return {"formula", "glass"} <= {*table} <= {*ours, *others} and is_plain


def _of_campaign(path: Path, system: MaterialSystem, name: str) -> Source:
    """Its results as they stand. It is read from a copy, so an older log is not migrated."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "campaign.db")
        try:
            with (
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as theirs,
                closing(sqlite3.connect(copy)) as ours,
            ):
                theirs.backup(ours)
        except sqlite3.Error as error:
            raise GlassloopError(f"Cannot read a campaign from {path.name}: {error}.") from None
        with Log.open(copy) as log:
            other, results, outliers = log.material, results_of(log), outliers_in(log)
    if other.name != system.name:
        raise GlassloopError(f"That campaign is of {other.name}s, and this one is not.")
    evidence = read_evidence(results, other)
    used = without_outliers(evidence, outliers)
    reports, left_out = reports_of(used, other), evidence["entry"].drop(used.index)
    for item in (other.schema[column] for column in other.properties if column not in other.built_in.schema):
        reports = reports.rename(
            columns={side: item.column + words for side, words in zip(item.bounds, SIDES, strict=True)}
        )
    cited = reports.assign(source=f"campaign {name}, sample " + reports.pop("sample").astype(str))
    notes = [f"Outliers are left out, from the entries {listed(left_out.unique().tolist())}."] * bool(
        len(left_out)
    )
    source = source_of(cited, system, name, f"the campaign {name}", notes)
    if not source.about["reports"]:
        raise GlassloopError(f"The campaign {name} has no result that a literature can use.")
    return source


def add(
    workspace: Workspace,
    given: sheets.Source,
    name: str | None = None,
    options: TableOptions | None = None,
    who: str = "",
    progress: Progress = silent,
) -> Source:
    """The log is written to only at the end, so results can be recorded meanwhile."""
    if isinstance(given, str | os.PathLike) and Path(given).resolve() in (
        workspace.folder,
        workspace.log_path,
    ):
        raise GlassloopError("A campaign cannot be its own source: each of its results would count twice.")
    source = make_source(given, workspace.system, name, options, progress)
    with workspace.log() as log:
        library.add_source(log, source, who)
    return source


def remove(workspace: Workspace, name: str, who: str = "") -> str:
    with workspace.log() as log, log.transaction():
        source = library.read_library(log).source(name)
        library.remove(log, source.id, who)
    return f"Removed {source.name}. The next batch does without it."


def update(workspace: Workspace, who: str = "") -> bool:
    """Move on to the newest bundled table, and say if that was a change."""
    with workspace.log() as log, log.transaction():
        standing = library.read_library(log)
        if behind := standing.is_behind(log.material):
            library.remove(log, standing.source(BUNDLED).id, who)
            library.add_source(log, Source.bundled(log.material), who)
    return behind


def rule(
    workspace: Workspace, action: str, formula: str, name: str, value: object, who: str, why: str
) -> str:
    """`strike` out one value of a composition's property, or with none all of them; or `overrule` them."""
    standing, system = workspace.library()
    column, low, high = _read_value(name, "" if value is None else str(value).strip(), system)
    ruling = Ruling(action, system.format(system.parse(formula)), column, low, high, who, why)
    reports = ruled(reports_in(standing, system), rulings_in(standing), system)
    if action == "overrule" and (low, high) == (None, None):
        raise GlassloopError("Give the value that is right.")
    if not is_of(reports, ruling.formula, system).any():
        raise GlassloopError(f"The literature has no report of {ruling.formula}. To add one, add a table.")
    if action == "strike" and not ruling.hits(reports, system).any():
        raise GlassloopError(f"No report of {ruling.formula} that stands has such a value.")
    with workspace.log() as log:
        return f"Ruling {library.add_ruling(log, ruling)}: {ruling.describe(system)}."


def restore(workspace: Workspace, number: int, who: str = "") -> str:
    with workspace.log() as log, log.transaction():
        if number not in [each.id for each in rulings_in(library.read_library(log))]:
            raise GlassloopError(f"No ruling that stands has the number {number}.")
        library.remove(log, number, who)
    return f"Ruling {number} is taken back."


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
    low, high = sides(item.checked(item.read(text, unit_name(item.unit)))) if text else (None, None)
    least, most = item.published or (-math.inf, math.inf)
    if any(side is not None and not least <= side <= most for side in (low, high)):
        raise GlassloopError(f"{item.label} is {text}; it must be from {least:g} to {item.show(most)}.")
    return column, low, high


def summary(source: Source) -> str:
    counted = f", with {source.about['reports']:,} reports" if "reports" in source.about else ""
    return "\n".join([f"The literature has {source.name}{counted}.", *source.about.get("notes", ())])
