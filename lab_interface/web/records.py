"""What the forms of a sample do: record, correct, void, rename, and decide on its proposal."""

from collections.abc import Callable

from fastapi import APIRouter, Response

from db.entries import Entry
from db.log import Log
from glasschem.errors import GlassloopError
from lab_interface.entries import recording
from lab_interface.entries.entry_text import headline
from lab_interface.web import forms
from lab_interface.web.samples import sample_page
from lab_interface.web.visit import ThisVisit, Visit

router = APIRouter()


@router.post("/sample/record")
def record(visit: ThisVisit, id: str, form: str) -> Response:
    def write(log: Log) -> str:
        if form not in forms.kinds_for(log.material):
            raise GlassloopError(f"This campaign has no '{form}' form.")
        schema = log.material.schema
        fields = [*forms.record_fields(form, {}, schema), forms.Field("specimen", "")]
        about = {"sample": id, "process": forms.PROCESSES.get(form)}
        entry = Entry.of(forms.read_form(fields, visit.typed, schema) | about, schema)
        if form not in ("melt", *forms.PROCESSES) and entry.kind != form:
            raise GlassloopError("There is no result to record.")
        if form != "edx":
            return f"Recorded {headline(recording.record(log, entry, visit.answered()), schema)}."
        if visit.text("replace") and not entry.operator:
            raise GlassloopError("Replacing the weighed composition needs the operator's name.")
        replaced_by = entry.operator if visit.text("replace") else None
        logged, verdict = recording.record_edx(log, entry, replaced_by, visit.answered())
        return f"Recorded entry {logged.number}. {verdict}"

    return _submit(visit, id, form, write)


@router.post("/sample/composition")
def correct_composition(visit: ThisVisit, id: str) -> Response:
    def write(log: Log) -> str:
        formula, who, why = map(visit.text, ("formula", "who", "why"))
        sample = recording.correct_composition(
            log, id, log.material.check_unit(formula), who, why, visit.answered()
        )
        return f"{sample} is now {log.material.shown(formula)}."

    return _submit(visit, id, "composition", write)


@router.post("/sample/rename")
def rename(visit: ThisVisit, id: str) -> Response:
    def write(log: Log) -> str:
        old = visit.text("specimen") or id
        return f"{old} is now {log.rename(old, visit.text('new'), visit.text('who'), visit.text('why'))}."

    return _submit(visit, id, "rename", write)


@router.post("/sample/cancel")
def cancel(visit: ThisVisit, id: str) -> Response:
    return _decide(visit, id, "cancelled", "cancel")


@router.post("/sample/close")
def close(visit: ThisVisit, id: str) -> Response:
    return _decide(visit, id, "closed", "decision")


@router.post("/sample/reopen")
def reopen(visit: ThisVisit, id: str) -> Response:
    return _decide(visit, id, "reopened", "decision")


def _decide(visit: Visit, sample: str, decision: str, form: str) -> Response:
    def write(log: Log) -> str:
        return (
            f"{decision.title()} {log.decide([sample], decision, visit.text('who'), visit.text('why'))[0]}."
        )

    return _submit(visit, sample, form, write)


@router.get("/entries/{number}")
def show_entry(visit: ThisVisit, number: int) -> Response:
    return _entry_page(visit, number)


@router.post("/entries/{number}")
def correct_entry(visit: ThisVisit, number: int) -> Response:
    def write(log: Log) -> str:
        old, who, why = log.entry(number), visit.text("who"), visit.text("why")
        schema = log.material.schema
        if visit.text("version") != str(old.version):
            visit.typed = {"who": who, "why": why} | forms.correction_form(old, schema)[1]
            raise GlassloopError(f"{old.who} has corrected this entry meanwhile. It now reads as below.")
        if visit.text("action") == "void":
            log.void(number, who, why)
            return f"Entry {number} is void. It stays in the history, and no longer counts."
        fields, before = forms.correction_form(old, schema)
        changed = forms.changed_fields(fields, before, visit.typed)
        if visit.text("action") == "confirm" and changed:
            raise GlassloopError(
                f"You have changed {' and '.join(item.label for item in changed)}, so nothing is saved yet. "
                "Save the correction to keep that, or put it back to stand by the entry as it is."
            )
        if visit.text("action") == "confirm":
            recording.correct(log, number, {}, who, why, answer=True)
            return f"You stand by entry {number}, so the models learn it as it is."
        changes = forms.read_form(changed, visit.typed, schema)
        new = recording.correct(log, number, changes, who, why, visit.answered())
        return f"Corrected {headline(new, schema)}."

    try:
        said = visit.once(write)
    except GlassloopError as error:
        return _entry_page(visit, number, error)
    with visit.workspace.log() as log:
        return visit.go("/sample", said, id=log.ledger().latest[number].sample)


def _submit(visit: Visit, sample: str, kind: str, write: Callable[[Log], str]) -> Response:
    try:
        return visit.go("/sample", visit.once(write), id=sample)
    except GlassloopError as error:
        return sample_page(visit, sample, kind, kind, error)


def _entry_page(visit: Visit, number: int, error: GlassloopError | None = None) -> Response:
    with visit.workspace.log() as log:
        entry, schema = log.entry(number), log.material.schema
    fields, values = forms.correction_form(entry, schema)
    values = visit.typed if error else values | {"who": visit.cookie("who")}
    return visit.page(
        "entry.html", error, entry=entry, fields=fields, signature=forms.SIGNATURE, values=values
    )
