"""The list of samples, and each sample's page."""

import datetime
from collections.abc import Mapping
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from fastapi import APIRouter, Response

from agent.chances import as_proposed
from db.ledger import Ledger
from glasschem.errors import GlassloopError
from glasschem.queries import as_cited, matching
from glasschem.schema.schema import SHARED
from glasschem.systems import MaterialSystem
from lab_interface.entries import instruments, recording
from lab_interface.web import forms
from lab_interface.web.rendering import kind_title
from lab_interface.web.visit import ThisVisit, Visit

router = APIRouter()

_NEXT_FORM = {
    "to_melt": "melt",
    "to_xrd": "xrd",
    "to_dsc": "dsc",
    "to_accept": "dsc",
    "to_measure": "measurement",
}


@router.get("/samples")
def list_samples(visit: ThisVisit) -> Response:
    return _list_page(visit)


@router.post("/samples")
def add_sample(visit: ThisVisit) -> Response:
    try:
        if not (visit.text("id") and visit.text("formula")):
            raise GlassloopError("A new sample needs an id and a formula.")
        with visit.workspace.log() as log:
            recording.add_sample(
                log, visit.text("id"), log.material.check_unit(visit.text("formula")), visit.answered()
            )
    except GlassloopError as error:
        return _list_page(visit, error)
    return visit.go("/sample", id=visit.text("id"))


@router.get("/sample")
def show_sample(visit: ThisVisit, id: str, form: str = "") -> Response:
    return sample_page(visit, id, form)


def sample_page(
    visit: Visit, name: str, kind: str = "", rejected: str = "", error: GlassloopError | None = None
) -> Response:
    """The page with the form of one `kind` open. `rejected` names the form that the `error` is about."""
    with visit.workspace.log() as log, log.snapshot():
        ledger = log.ledger()
        sample, specimen = ledger.find(name)
        proposals, system = log.proposals(), log.material
        files, decisions = instruments.current_files(log, sample), log.decisions(sample)
        summaries = log.rounds().set_index("round")["summary"]
    proposal = None
    for number in proposals["round"][proposals["sample"] == sample]:
        batch = as_proposed(proposals[proposals["round"] == number].to_dict("records"), summaries[number])
        proposal = next(row for row in batch if row["sample"] == sample)
    specimens = _specimens_of(ledger, sample)
    kinds, schema = forms.kinds_for(system), system.schema
    tabs = {kind: kind_title(kind) for kind in kinds} | {
        "composition": "Correct composition",
        "rename": "Rename",
    }
    if rejected == "cancel" or (proposal and proposal["open"]):
        tabs["cancel"] = "Cancel proposal"
    if kind not in tabs:
        kind = _next_form(proposal, bool(specimens))
        kind = kind if kind in tabs else next(iter(tabs))
    who = visit.cookie("who")
    defaults = {
        "date": datetime.date.today().isoformat(),
        "operator": who,
        "who": who,
        "specimen": "" if kind in forms.PROCESSES else specimen,
        "formula": system.with_unit(ledger.formula(sample)),
        **(forms.proposed_values(proposal, schema) if proposal else {}),
        "temperatures_in": forms.usual_unit(kind),
    }
    waiting = [
        (
            file,
            forms.accept_fields(file.kind, specimens, schema),
            forms.as_texts({**forms.as_shown(file.suggested, schema), "specimen": file.specimen}),
            forms.as_texts(file.options),
        )
        for file in files
        if file.state == "waiting"
    ]
    return visit.page(
        "sample.html",
        error,
        rejected=rejected,
        sample=sample,
        ledger=ledger,
        proposal=proposal,
        decisions=decisions,
        history=visit.paged(ledger.history(sample)[::-1]),
        waiting=waiting,
        files=[file for file in reversed(files) if file.state != "waiting"],
        tabs=tabs,
        kind=kind,
        defaults=forms.as_texts(defaults),
        fields=forms.record_fields(kind, specimens, schema)
        if kind in kinds
        else forms.deciding_fields(kind, specimens),
        file_fields=forms.specimen_field(specimens),
        reader_fields=forms.READER_FIELDS,
    )


def _specimens_of(ledger: Ledger, sample: str) -> dict[str, str]:
    return {name: f"{name} ({specimen.describe()})" for name, specimen in ledger.specimens[sample].items()}


def _next_form(proposal: Mapping[str, Any] | None, has_specimens: bool) -> str:
    if proposal and proposal["state"] == "to_make":
        return SHARED.processes[proposal["process"]].kind
    return _NEXT_FORM.get(proposal["state"] if proposal else "", "dsc" if has_specimens else "melt")


def _list_page(visit: Visit, error: GlassloopError | None = None) -> Response:
    with visit.workspace.log() as log, log.snapshot():
        ledger, proposals = log.ledger(), log.proposals()
    found = _search(ledger, visit.text("q"), visit.workspace.system)
    page = visit.paged(found)
    shown = proposals[proposals["sample"].isin(page["rows"])]
    return visit.page(
        "samples.html",
        error,
        ledger=ledger,
        count=len(found),
        page=page,
        proposals={row["sample"]: row for row in shown.to_dict("records")},
    )


def _search(ledger: Ledger, query: str, system: MaterialSystem) -> list[str]:
    """Newest first: the samples that have all its words, or the composition or the old id that it is."""
    words, samples = as_cited(query).casefold().split(), list(ledger.samples())
    found = query and samples and matching(query, [ledger.formula(sample) for sample in samples], system)
    named = set(compress(samples, np.isfinite(found[1]))) if found else set()
    with suppress(GlassloopError):
        composition = system.parse(query)
        named |= {sample for sample in samples if ledger.is_of(sample, composition)}
    return [
        sample
        for sample in reversed(ledger.samples())
        if sample in named
        or sample == ledger.named("sample", query)
        or all(word in _searchable(ledger, sample) for word in words)
    ]


def _searchable(ledger: Ledger, sample: str) -> str:
    written = [text for entry in ledger.by_sample[sample] for text in (entry.notes, entry.operator) if text]
    return " ".join([sample, ledger.formula(sample), *ledger.specimens[sample], *written]).casefold()
