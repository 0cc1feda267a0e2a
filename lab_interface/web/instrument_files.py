"""XRD and DSC files: upload, plot, accept or set aside, and download."""

from fastapi import APIRouter, Response

from db.fields import TEMPERATURES
from glasschem.errors import GlassloopError
from lab_interface.dsc.figures import derived_figures, shown_figures
from lab_interface.entries import instruments
from lab_interface.entries.entry_text import describe_suggestion, headline
from lab_interface.web import forms
from lab_interface.web.samples import sample_page
from lab_interface.web.visit import ThisVisit, download

router = APIRouter()


@router.post("/sample/upload")
def upload(visit: ThisVisit, id: str, form: str) -> Response:
    try:
        if form not in forms.READER_FIELDS:
            raise GlassloopError(f"A file is either xrd or dsc, not '{form}'.")
        file, options = visit.file(), forms.read_reader_options(form, visit.typed)
        with visit.workspace.log() as log:
            kept = instruments.attach(
                log, form, visit.text("specimen") or id, file.data, file.name, **options
            )
    except GlassloopError as error:
        return sample_page(visit, id, form, "upload", error)
    said = "The file is saved. It counts as evidence once you accept it."
    return visit.go(
        "/sample", said if kept.state == "waiting" else describe_suggestion(kept), id=id, form=form
    )


@router.post("/files/{number}/reread")
def reread(visit: ThisVisit, number: int) -> Response:
    """Analyse a waiting file again, with what the person knows of it."""
    with visit.workspace.log() as log:
        file = log.suggestion(number)
        try:
            options = forms.read_reader_options(file.kind, visit.typed)
            kept = instruments.reread(log, number, options)
        except GlassloopError as error:
            if file.state != "waiting":
                raise
            return sample_page(visit, file.sample, rejected=f"reread-{number}", error=error)
    return visit.go("/sample", describe_suggestion(kept), id=file.sample)


@router.post("/files/{number}/take-back")
def take_back(visit: ThisVisit, number: int) -> Response:
    with visit.workspace.log() as log:
        file = instruments.take_back(log, number)
    return visit.go("/sample", describe_suggestion(file), id=file.sample)


@router.post("/files/{number}")
def decide(visit: ThisVisit, number: int) -> Response:
    """Accepting or rejecting a file twice changes nothing, so this form needs no token."""
    with visit.workspace.log() as log:
        file, schema = log.suggestion(number), log.material.schema
        try:
            if visit.text("action") == "reject":
                log.reject_suggestion(number, visit.text("operator"))
                said = f"{file.file_name} is set aside. It stays in the log, and does not count."
            else:
                fields = [*forms.accept_fields(file.kind, {}, schema), forms.Field("specimen", "")]
                edits = forms.read_form(fields, visit.typed, schema)
                said = (
                    f"Recorded {headline(instruments.accept(log, number, edits, visit.answered()), schema)}."
                )
        except GlassloopError as error:
            if file.state != "waiting":
                raise
            return sample_page(visit, file.sample, rejected=f"file-{number}", error=error)
    return visit.go("/sample", said, id=file.sample)


@router.get("/files/{number}/plot")
def plot(visit: ThisVisit, number: int) -> Response:
    with visit.workspace.log() as log:
        file = log.suggestion(number)
        edits, figure = instruments.accepted_values(log, file), instruments.figure(log, file)
    found = file.summary | edits
    if file.kind == "dsc":
        found |= derived_figures(found)
    return visit.part(
        "trace.html",
        file=file,
        figure=figure,
        found=found,
        edits=edits,
        figures=shown_figures(found) if file.kind == "dsc" else {},
        temperatures=TEMPERATURES,
    )


@router.get("/files/{number}/raw")
def raw(visit: ThisVisit, number: int) -> Response:
    with visit.workspace.log() as log:
        file = log.suggestion(number)
        return download(log.raw_file(file), file.file_name)
