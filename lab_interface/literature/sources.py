"""Making a source of a file, a table or another campaign; and adding it to a campaign, or taking it out."""

import os
import re
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd

from agent.evidence import read_evidence, results_of
from agent.literature import source_of
from agent.standing.flags import outliers_in
from agent.workspace import Workspace
from db import library
from db.entries import IMPORTER, Entry
from db.fields import RESULT_FIELDS
from db.log import Log
from db.sources import BUNDLED, OWN, Source
from glasschem.display import STANDARD, showing
from glasschem.errors import GlassloopError
from glasschem.evidence import without_outliers
from glasschem.literature.reports import ABOUT_REPORTS, CLASSES, other_columns, reports_of
from glasschem.progress import Progress, silent
from glasschem.systems import MaterialSystem
from lab_interface.literature import catalogue, public
from lab_interface.literature.reading import UNDECLARED, read_published
from lab_interface.literature.ruling import take_back_idle
from lab_interface.tables import sheets
from lab_interface.tables.headers import read_header
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import sentences

_SQLITE = b"SQLite format 3\0"
IsOwn = Callable[[Entry], bool]


@showing(STANDARD)
def make_source(
    given: sheets.Source,
    system: MaterialSystem,
    name: str | None = None,
    options: TableOptions | None = None,
    progress: Progress = silent,
    is_own: IsOwn = lambda entry: False,
) -> Source:
    """From a table, a campaign's folder or log, the word `bundled`, or a name in the catalogue.

    A public table's `about` has the settings that it `declares`.
    """
    if table := catalogue.table_named(given):
        given = table.download()
    if known := catalogue.recognised(given):
        return _of_public(*known, system, name, progress)
    unit = options.temperature_unit if options else None
    if isinstance(given, str) and given == BUNDLED:
        return Source.bundled(system)
    if isinstance(given, pd.DataFrame) and _is_in_our_columns(given, system):
        return source_of(given, system, name or OWN, "a table", [], unit)
    if isinstance(given, sheets.Upload) and given.data.startswith(_SQLITE):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "log.db").write_bytes(given.data)
            return _of_campaign(Path(folder, "log.db"), system, name or Path(given.name).stem, is_own)
    if isinstance(given, str | os.PathLike) and (Path(given).is_dir() or Path(given).suffix == ".db"):
        path = Workspace.open(given).log_path if Path(given).is_dir() else Path(given).resolve()
        usual = path.parent.name if path.stem == "campaign" else path.stem
        return _of_campaign(path, system, name or usual, is_own)
    reading, origin = read_published(given, system, options, progress, is_own), sheets.name_of(given)
    name = name or (OWN if isinstance(given, pd.DataFrame) else Path(origin).stem)
    return source_of(reading.reports, system, name, origin, reading.notes, unit)


def _of_public(
    table: catalogue.PublicTable,
    file: sheets.Upload,
    system: MaterialSystem,
    name: str | None,
    progress: Progress,
) -> Source:
    readable, settings, notes = public.prepared(table, file, system)
    reading = read_published(readable, system, progress=progress)
    notes += [note for note in reading.notes if not note.startswith(UNDECLARED)]
    source = source_of(
        reading.reports, system, name or table.name, table.url, [f"Its licence: {table.licence}.", *notes]
    )
    return replace(source, about={**source.about, "declares": settings})


def _is_in_our_columns(table: pd.DataFrame, system: MaterialSystem) -> bool:
    """As `literature()` and `read_literature` give them, so that there is nothing to interpret."""
    built_in = system.built_in.schema
    ours = {"formula", "name", "source", *CLASSES, *ABOUT_REPORTS}
    ours |= {column for name in built_in.predicted for column in (name, *built_in[name].bounds)}
    others = [name for name in other_columns(table, system) if not read_header(name, system)]
    numbers = table.drop(columns=["formula", "name", "source", "author"], errors="ignore")
    is_plain = all(map(pd.api.types.is_numeric_dtype, numbers.dtypes))
    return {"formula", "glass"} <= {*table} <= {*ours, *others} and is_plain


def _of_campaign(path: Path, system: MaterialSystem, name: str, is_own: IsOwn) -> Source:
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
            other, results, outliers, entries = log.material, results_of(log), outliers_in(log), log.entries()
    if other.name != system.name:
        raise GlassloopError(f"That campaign is of {other.name}s, and this one is not.")
    shared = [entry.sample for entry in entries if is_own(entry)]
    evidence = read_evidence(results[~results["sample"].isin(shared)], other)
    used = without_outliers(evidence, outliers)
    reports = reports_of(used, other)
    reports["source"] = [library.cited_sample(name, sample) for sample in reports.pop("sample")]
    left_out = {
        "Samples that are left out, as this campaign's log has them": shared,
        "Outliers are left out, from the entries": evidence["entry"].drop(used.index).tolist(),
    }
    source = source_of(reports, system, name, f"the campaign {name}", sentences(left_out))
    if not source.about["reports"]:
        raise GlassloopError(
            f"This log has the results of {name}. A campaign cannot be its own source, "
            "as they would count twice."
            if shared
            else f"The campaign {name} has no result that a literature can use."
        )
    return source


def _own_results(log: Log) -> IsOwn:
    """Knows a result that the log has, or has had, by its sample, composition, piece, values and date."""
    ledger, parse = log.ledger(), log.material.parse

    def mark(entry: Entry, size_mm: float | None, key: str) -> tuple[object, ...]:
        sample = re.sub(r" \(\d+\)$", "", entry.sample or "").casefold()  # a merge may have added a number
        return sample, key, size_mm, bool(entry.measured), *map(entry.filled.get, RESULT_FIELDS)

    dates = defaultdict(set)
    for entry in ledger.versions:
        now, made = ledger.latest[entry.number], ledger.specimens[entry.sample].get(entry.specimen or "")
        for recipe in ledger.recipes[entry.sample] if not (now.void and now.who == IMPORTER) else ():
            dates[mark(entry, entry.size_mm or (made.size_mm if made else None), recipe.composition.key)].add(
                entry.date
            )

    def is_own(entry: Entry) -> bool:
        is_named = entry.sample and entry.formula and entry.has_result
        found = is_named and dates.get(mark(entry, entry.size_mm, parse(entry.formula or "").key))
        return bool(found and (entry.date is None or {entry.date, None} & found))

    return is_own


def add(
    workspace: Workspace,
    given: sheets.Source,
    name: str | None = None,
    options: TableOptions | None = None,
    who: str = "",
    progress: Progress = silent,
) -> Source:
    """The log is written to only at the end, so results can be recorded meanwhile."""
    with workspace.log() as log:
        source = make_source(given, log.material, name, options, progress, _own_results(log))
        if declares := source.about.get("declares"):
            workspace.configure(declares)
        library.add_source(log, source, who)
    return source


def remove(workspace: Workspace, name: str, who: str = "") -> str:
    with workspace.log() as log, log.transaction():
        before = library.read_library(log)
        library.remove(log, (source := before.source(name)).id, who)
        return f"Removed {source.name}. The next batch does without it.{take_back_idle(log, before, who)}"


def update(workspace: Workspace, who: str = "") -> str:
    """Move on to the newest bundled table, and say so if that was a change."""
    with workspace.log() as log, log.transaction():
        before = library.read_library(log)
        if not before.is_behind(log.material):
            return ""
        library.remove(log, before.source(BUNDLED).id, who)
        library.add_source(log, Source.bundled(log.material), who)
        return f"The next batch will use the newest bundled table.{take_back_idle(log, before, who)}"


def summary(source: Source) -> str:
    counted = f", with {source.about['reports']:,} reports" if "reports" in source.about else ""
    return "\n".join([f"The literature has {source.name}{counted}.", *source.about.get("notes", ())])
