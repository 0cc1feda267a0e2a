"""What goes into a write-up: a summary, and an experiment for each sample."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from agent.literature import reports_in
from agent.standing.status import status
from agent.workspace import Workspace
from db.entries import Logged
from db.library import Library, literature_change, read_library, with_texts
from db.log import Log
from db.store import now
from glasschem.literature.references import DOI
from glasschem.schema.schema import Schema
from lab_interface.entries.entry_text import describe
from lab_interface.plots.overview import overview_panels
from lab_interface.tables.writing import as_csv, results_grid
from lab_interface.writeup.crate import Experiment, Variable, packed
from lab_interface.writeup.figures import as_svg
from lab_interface.writeup.methods import escaped, methods
from lab_interface.writeup.references import bibtex

# What a proposal's row has that is of today, and not of the time before its experiment.
_LATER = ["formula", "state", "open", "waiting_for", "needs_dsc"]


def write_up(workspace: Workspace, name: str) -> bytes:
    """`name` is that of the archive, without its suffix."""
    standing, settings = status(workspace), workspace.settings
    with workspace.log() as log, log.snapshot():
        system, proposals, rounds = log.material, log.proposals(), _rounds(log)
        results, samples = as_csv(results_grid(log)), list(_samples(log, proposals, rounds))
    text = methods(rounds, standing, system)
    sources = list(dict.fromkeys(source for one in rounds for source in one["library"].sources))
    references = (
        reports_in(Library((one,)), system).reindex(columns=["source"])["source"].dropna().unique()
        for one in sources
    )
    dois = (doi for each in references for reference in each for doi in DOI.findall(reference))
    panels = overview_panels(standing, settings.objective.target, system.schema)
    captions = "".join(
        f"{n}. {escaped(one.title)}. {escaped(one.caption)}\n" for n, one in enumerate(panels, 1)
    )
    used = [[one["round"], source.name, source.sha256] for one in rounds for source in one["library"].sources]
    changed = [
        one
        for before, one in zip([None, *rounds], rounds, strict=False)
        if not before or before["settings"] != one["settings"]
    ]
    files = [
        ("methods.md", text.encode()),
        ("references.bib", bibtex(text, sources, dois).encode()),
        ("results.csv", results),
        ("predictions.csv", _predictions(proposals, rounds)),
        ("sources.csv", as_csv([["round", "source", "sha256"], *used])),
        ("campaign.toml", workspace.settings_text().encode()),
        *((f"settings-from-round-{one['round']}.toml", one["settings"].encode()) for one in changed),
        *[("figures.md", captions.encode())] * bool(panels),
        *((f"figure-{n}.svg", as_svg(panel)) for n, panel in enumerate(panels, 1)),
    ]
    paragraphs = re.sub(r"\\(.)", r"\1", re.sub(r" \[@[^]]*\]", "", text)).split("\n\n")[1:]
    title = standing.title or workspace.folder.name
    root = {
        "name": title,
        "description": f"A glassloop campaign, looking for {standing.objective}.",
        "datePublished": now(),
        "license": "No licence is stated: ask the authors.",
    }
    return packed(name, root, [Experiment("write-up", [], now(), now()[:10], paragraphs, files), *samples])


def _rounds(log: Log) -> list[dict[str, Any]]:
    rounds = log.rounds().to_dict("records")
    changes = [literature_change(log, one["round"]) for one in rounds]
    libraries = {change: with_texts(log, read_library(log, change)) for change in set(changes)}
    return [one | {"library": libraries[change]} for one, change in zip(rounds, changes, strict=True)]


def _predictions(proposals: pd.DataFrame, rounds: Sequence[Mapping[str, Any]]) -> bytes:
    table = proposals.assign(needs=proposals["needs"].map(" ".join)).drop(columns=_LATER)
    table.insert(2, "formula", table.pop("proposed"))
    table.insert(3, "predicted_at", table["round"].map({one["round"]: one["created_at"] for one in rounds}))
    return as_csv([list(table), *table.astype(object).where(table.notna(), None).to_numpy().tolist()])


def _samples(log: Log, proposals: pd.DataFrame, rounds: Sequence[Mapping[str, Any]]) -> Iterator[Experiment]:
    ledger, schema, raw = log.ledger(), log.material.schema, log.suggestions()
    proposed, dates = (
        proposals.set_index("sample").to_dict("index"),
        {one["round"]: one["created_at"] for one in rounds},
    )
    for sample in ledger.samples():
        entries, proposal = ledger.by_sample[sample], proposed.get(sample)
        scans = [one for one in raw if one.sample == sample]
        if not (entries or scans):
            continue
        lines = [
            f"{ledger.formula(sample)} ({log.material.unit})",
            *([f"Proposed in round {proposal['round']}. {proposal['reason']}"] if proposal else []),
            *(
                " ".join(filter(None, [one.date, f"{one.kind}:", describe(one, schema), one.notes]))
                for one in entries
            ),
            *(f"{one.file_name}: its analysis is {one.state}." for one in scans),
        ]
        times = [*(one.recorded_at for one in entries), *(one.created_at for one in scans)]
        created_at = dates[proposal["round"]] if proposal else min(times)
        yield Experiment(
            sample,
            list(dict.fromkeys(one.operator for one in entries if one.operator)),
            created_at,
            min((one.date for one in entries if one.date), default=min(times)[:10]),
            lines,
            [(one.file_name, log.raw_file(one)) for one in scans],
            [Variable("formula", ledger.formula(sample), log.material.unit), *_variables(entries, schema)],
        )


def _variables(entries: Sequence[Logged], schema: Schema) -> Iterator[Variable]:
    for entry in entries:
        for name, value in {**entry.filled, "dmax_mm": entry.dmax_mm}.items():
            if value is not None and (name in schema or name in ("structure", "outcome")):
                label, unit = (schema[name].label, schema[name].unit) if name in schema else (name, "")
                yield Variable(f"{label}, entry {entry.number}", value, unit)
