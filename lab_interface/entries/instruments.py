"""XRD and DSC files in the log: each is kept raw with its analysis, and counts once a person accepts it."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from db.entries import Entry, Logged
from db.fields import DSC_FIELDS, FINDINGS
from db.log import Log
from db.suggestions import Suggestion
from glasschem.errors import GlassloopError
from glasschem.systems import ALLOY
from lab_interface.dsc.analysis import analyse_trace
from lab_interface.dsc.reading import read_trace
from lab_interface.entries.entry_text import describe_suggestion
from lab_interface.entries.plausibility import Answer
from lab_interface.entries.recording import add_sample, record
from lab_interface.xrd.analysis import analyse_scan
from lab_interface.xrd.reading import read_scan

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from lab_interface.plots.style import Panel

_Read = TypeVar("_Read")


def attach(
    log: Log,
    kind: str,
    name: str,
    data: bytes,
    file_name: str,
    formula: str | None = None,
    answer: Answer = False,
    **options: Any,
) -> Suggestion:
    """Analyse an "xrd" or "dsc" file of a specimen, or of a sample, and leave it waiting for a person.

    `options` go to the file's reader, and `formula` starts a new sample. A file that is there already is not
    added again, but one that still waits is analysed afresh if other options, or its specimen, are given.
    """
    with log.transaction():
        if formula:
            add_sample(log, name, formula, answer)
        ledger, sha256 = log.ledger(), hashlib.sha256(data).hexdigest()
        sample, specimen = ledger.find(name)
        if specimen and specimen not in ledger.specimens[sample]:
            raise GlassloopError(f"Specimen {specimen} has been voided.")
        for old in log.suggestions(sample):
            same_specimen = None in (specimen, old.specimen) or specimen == old.specimen
            if (old.kind, old.sha256) == (kind, sha256) and same_specimen and old.state != "rejected":
                return reread(log, old.id, _given(options) or old.options, specimen)
        return _add(log, kind, sample, specimen or ledger.only_specimen(sample), file_name, data, options)


def reread(log: Log, number: int, options: Mapping[str, Any], specimen: str | None = None) -> Suggestion:
    """Analyse a waiting file with just these options, or give it the specimen that it lacked."""
    with log.transaction():
        old = log.suggestion(number)
        if old.state == "accepted" and specimen and not old.specimen:
            raise GlassloopError(
                f"{old.file_name} is entry {old.entry}, of {old.sample} as a whole. "
                f"Correct that entry to move it to {specimen}."
            )
        specimen = old.specimen or specimen
        if old.state != "waiting" or (_given(options), specimen) == (old.options, old.specimen):
            return old
        log.reject_suggestion(number, "a new analysis")
        return _add(log, old.kind, old.sample, specimen, old.file_name, log.raw_file(old), options)


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    """As the log keeps them."""
    return json.loads(json.dumps({key: value for key, value in options.items() if value is not None}))


def _add(
    log: Log, kind: str, sample: str, specimen: str | None, name: str, data: bytes, options: Mapping[str, Any]
) -> Suggestion:
    suggested, summary = _analyse(kind, data, name, _given(options), log.material.name == ALLOY.name)
    return log.add_suggestion(
        kind, sample, specimen, name, data, options=_given(options), suggested=suggested, summary=summary
    )


def file_of(log: Log, kind: str, name: str, state: str, number: int | None = None) -> Suggestion:
    """A specimen's or sample's file that is "waiting" or "rejected". Of several, `number` says which."""
    sample, specimen = log.ledger().find(name)
    files = [
        one
        for one in current_files(log, sample)
        if (one.kind, one.state) == (kind, state)
        and number in (None, one.id)
        and (not specimen or one.specimen in (None, specimen))
    ]
    being = "waiting" if state == "waiting" else "set aside"
    if not files:
        raise GlassloopError(
            f"No {kind.upper()} file{f' number {number}' * bool(number)} is {being} for {name}."
        )
    if len(files) > 1:
        listed = "".join(f"\n  {describe_suggestion(one)}" for one in files)
        raise GlassloopError(f"Several files are {being} for {name}. Give the number of one:{listed}")
    return files[0]


def current_files(log: Log, sample: str) -> list[Suggestion]:
    """A sample's files, oldest first, without the analyses that a later one of the same file has replaced."""
    files = log.suggestions(sample)
    latest = {(one.sha256, specimen): one for one in files for specimen in (one.specimen, None)}
    return [one for one in files if one.state != "rejected" or latest[one.sha256, one.specimen] is one]


def take_back(log: Log, number: int) -> Suggestion:
    """Let a file that was set aside wait for a person again."""
    with log.transaction():
        old = log.suggestion(number)
        for one in log.suggestions(old.sample):
            if one.sha256 == old.sha256 and old.specimen in (None, one.specimen) and one.state != "rejected":
                return one
        stands = old.specimen in log.ledger().specimens[old.sample]
        specimen = old.specimen if stands else None
        return _add(log, old.kind, old.sample, specimen, old.file_name, log.raw_file(old), old.options)


def accept(log: Log, number: int, edits: Mapping[str, Any] | None = None, answer: Answer = False) -> Logged:
    """Record a suggestion, with any fields that the person edited. Accepting it twice records it once."""
    with log.transaction():
        suggestion = log.suggestion(number)
        values = {**suggestion.suggested, **(edits or {})}
        values |= {"sample": suggestion.sample, "specimen": values.get("specimen") or suggestion.specimen}
        entry = Entry.of(values, log.material.schema)
        needed = FINDINGS[suggestion.kind]
        if suggestion.state == "rejected":
            raise GlassloopError(f"{suggestion.file_name} has been set aside. Take it back to use it.")
        if suggestion.entry is not None:
            logged = log.entry(suggestion.entry)
            if any(getattr(logged, name) != getattr(entry, name) for name in needed):
                raise GlassloopError(
                    f"{suggestion.file_name} is already entry {logged.number}, with other values. "
                    "Correct that entry to change them."
                )
            return logged
        if not entry.has(needed):
            wanted = "the structure" if suggestion.kind == "xrd" else "a temperature"
            raise GlassloopError(
                f"{suggestion.file_name} suggests nothing to accept. Give {wanted}, or reject the file."
            )
        return record(log, entry, answer, suggestion=number)


def accepted_values(log: Log, suggestion: Suggestion) -> dict[str, Any]:
    """Those that stand in the log, where they are not what the file suggested."""
    entry = log.entry(suggestion.entry) if suggestion.entry and suggestion.state == "accepted" else None
    return {
        name: getattr(entry, name)
        for name, value in suggestion.suggested.items()
        if entry and getattr(entry, name) != value
    }


def figure(log: Log, suggestion: Suggestion) -> "Figure":
    """The plot of a stored file, read as it was when it was added."""
    from lab_interface.dsc.plot import plot_trace
    from lab_interface.xrd.plot import plot_scan

    if suggestion.kind == "xrd":
        return plot_scan(analyse_scan(_read(read_scan, log, suggestion), log.material.name == ALLOY.name))
    return plot_trace(analyse_trace(_read(read_trace, log, suggestion)), accepted_values(log, suggestion))


def overlays(log: Log, samples: Collection[str]) -> list["Panel"]:
    """These samples' scans in one plot and their traces in another, less any that were set aside."""
    from lab_interface.dsc.plot import overlay_traces
    from lab_interface.plots.style import Panel
    from lab_interface.xrd.plot import overlay_scans

    scans, traces = [], []
    files = [one for one in log.suggestions() if one.sample in samples and one.state != "rejected"]
    for file in sorted(files, key=lambda one: one.specimen or one.sample):
        name, values = file.specimen or file.sample, file.suggested | accepted_values(log, file)
        mark = "?" * (file.state == "waiting")
        if file.kind == "xrd":
            structure = (values["structure"] or "unknown").replace("_", "-")
            scans.append((f"{name}: {structure}{mark}", _read(read_scan, log, file)))
        else:
            traces.append((name + mark, analyse_trace(_read(read_trace, log, file)), values))
    caption = "A question mark shows a file that has yet to be accepted."
    figures = {"XRD scans": scans and overlay_scans(scans), "DSC traces": traces and overlay_traces(traces)}
    return [Panel(title, caption, drawn, wide=True) for title, drawn in figures.items() if drawn]


def _read(reader: Callable[..., _Read], log: Log, file: Suggestion) -> _Read:
    return reader(log.raw_file(file), file.file_name, **file.options)


def _analyse(
    kind: str, data: bytes, file_name: str, options: Mapping[str, Any], of_alloy: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The fields of an entry that a file suggests, and all the figures behind them."""
    if kind == "xrd":
        scan = analyse_scan(read_scan(data, file_name, **options), of_alloy)
        return {"structure": None if scan.structure == "unknown" else scan.structure}, scan.summary()
    if kind == "dsc":
        run = analyse_trace(read_trace(data, file_name, **options))
        return {name: getattr(run, name) for name in DSC_FIELDS}, run.summary()
    raise GlassloopError(f"A file is either xrd or dsc, not '{kind}'.")
