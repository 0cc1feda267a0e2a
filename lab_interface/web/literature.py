"""The Literature page: look-up, sources, and rulings on published values."""

from typing import Any

from fastapi import APIRouter, Response

from agent.literature import rulings_in
from glasschem.errors import GlassloopError
from glasschem.progress import Progress
from glasschem.systems import MaterialSystem
from lab_interface.literature import finding, ruling, sources
from lab_interface.literature.catalogue import CATALOGUE
from lab_interface.tables.options import TableOptions
from lab_interface.web.forms import SIGNATURE, Field, read_decimal, with_degrees
from lab_interface.web.predictions import models_for
from lab_interface.web.tables import option_fields
from lab_interface.web.visit import PAGE_ROWS, ThisVisit, Visit

router = APIRouter(prefix="/literature")


@router.get("")
def show(visit: ThisVisit) -> Response:
    return _page(visit)


@router.post("/add")
def add(visit: ThisVisit) -> Response:
    workspace, name, who = visit.workspace, visit.text("name") or None, visit.text("who")
    try:
        chosen: dict[str, Any] = {
            one.name: visit.text(one.name) or None for one in option_fields(workspace.system)
        }
        table, proxies = CATALOGUE.get(visit.text("public")), visit.request.app.state.proxies
        given, options = "bundled" if visit.text("bundled") or table else visit.file(), TableOptions(**chosen)

        def work(progress: Progress) -> str:
            source = table.download(proxies) if table else given
            return sources.summary(sources.add(workspace, source, name, options, who, progress))

        if not visit.served.adding.start(work):
            raise GlassloopError("Another source is being added. Add this one when it has finished.")
    except GlassloopError as error:
        return _page(visit, error, form_at_fault="add")
    return visit.go("/literature", adding="started", held=visit.text("held"), name=name, **chosen)


@router.get("/adding")
def adding(visit: ThisVisit) -> dict[str, bool | str]:
    return visit.served.adding.state


@router.post("/remove")
def remove(visit: ThisVisit) -> Response:
    return visit.go("/literature", sources.remove(visit.workspace, visit.text("name"), visit.text("who")))


@router.post("/update")
def update(visit: ThisVisit) -> Response:
    return visit.go(
        "/literature", sources.update(visit.workspace, visit.text("who")) or "There is nothing newer."
    )


@router.post("/rule")
def rule(visit: ThisVisit) -> Response:
    action = "overrule" if visit.text("action") == "overrule" else "strike"
    formula, name, value, who, why = map(visit.text, ("formula", "property", "value", "who", "why"))
    value = with_degrees({name: value}, visit.workspace.system.schema)[name]
    try:
        said = ruling.rule(visit.workspace, action, formula, name, value, who, why, visit.answered())
    except GlassloopError as error:
        return _page(visit, error, form_at_fault="rule")
    return visit.go("/literature", said, q=formula)


@router.post("/rulings/{number}/restore")
def restore(visit: ThisVisit, number: int) -> Response:
    return visit.go("/literature", ruling.restore(visit.workspace, number, visit.text("who")))


@router.get("/misprints")
def distrusted(visit: ThisVisit) -> Response:
    from surrogates.priors.misprints import misprints

    table = misprints(models_for(visit).literature)
    return visit.part("misprints.html", rows=table[:PAGE_ROWS].to_dict("records"), count=len(table))


def _page(visit: Visit, error: GlassloopError | None = None, **context: Any) -> Response:
    job = visit.served.adding
    # Read before the log is: if the work ends in between, the page reloads and misses nothing.
    running = job.running
    (library, system), query = visit.workspace.library(), visit.text("q")
    ended = job if visit.text("adding") and not running else None
    visit.upload = visit.request.app.state.held_files.get(visit.text("held"))
    values = {"who": visit.cookie("who")}
    try:
        if query:
            within = read_decimal(visit.text("within"), "%") if visit.text("within") else None
            found = finding.find(library, system, query, within)
            page = visit.paged(range(len(found.reports)))
            rows = found.reports.iloc[list(page["rows"])].to_dict("records")
            context |= {
                "found": found,
                "page": page,
                "reports": [(row, finding.said(row, system)) for row in rows],
            }
            values["formula"] = system.with_unit(rows[0]["formula"]) if rows else ""
    except GlassloopError as problem:
        error, context["form_at_fault"] = problem, "find"
    return visit.page(
        "literature.html",
        error,
        library=library,
        public=[one for one in CATALOGUE.values() if one.system == system.name],
        rulings=rulings_in(library),
        running=running,
        ended=ended,
        values=values | visit.typed,
        options=option_fields(system),
        ruling_fields=_ruling_fields(system),
        **context,
    )


def _ruling_fields(system: MaterialSystem) -> list[Field]:
    classes = (
        {"glass": "Forms a glass (yes or no)"} | {"bulk": "Is bulk (yes or no)"}
        if "dmax_mm" in system.properties
        else {}
    )
    return [
        Field("formula", system.noun.capitalize(), required=True),
        Field(
            "property",
            "Property",
            choices={name: system.schema[name].title() for name in system.properties} | classes,
        ),
        Field("value", "Value", hint="To strike out every value, leave it empty."),
        *SIGNATURE,
    ]
