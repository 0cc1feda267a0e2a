"""The pages that ask the models: predict, maps and explain.

Each page answers at once, and then fetches its `part`, which may have to wait for the models.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Response

from agent.chances import moulds_of
from agent.training import current_models
from agent.workspace import Workspace
from db.library import read_library
from glasschem.errors import GlassloopError
from glasschem.schema.schema import SHARED, Schema
from glasschem.slips import formula_doubts, how_read
from lab_interface.entries.entry_text import read_conditions
from lab_interface.plots import maps
from lab_interface.reports.analyses import explanation_of, map_of, read_corners
from lab_interface.web.forms import Field, field_of, with_degrees
from lab_interface.web.visit import PAGE_ROWS, ThisVisit, Visit

if TYPE_CHECKING:
    from surrogates.model import Surrogate

router = APIRouter()

_CORNERS = {"left": "Left corner", "right": "Right corner", "top": "Top corner"}


@router.get("/predict")
def predict(visit: ThisVisit) -> Response:
    try:
        return _page(visit, "predict.html", asked=_formulas(visit))
    except GlassloopError as error:
        return _page(visit, "predict.html", error)


@router.get("/predict/part")
def predicted(visit: ThisVisit) -> Response:
    from agent.predicting import predictions

    texts, surrogate = _formulas(visit), models_for(visit)
    system = surrogate.system
    moulds_mm = moulds_of(visit.workspace, system)
    rows = (
        predictions(texts, surrogate, visit.workspace.settings, moulds_mm).to_dict("records") if texts else []
    )
    for row in rows:
        row |= {
            "formula": row["read_as"],
            "typed": (how_read(system, row["formula"]) or system.shown_unit != system.unit)
            and system.with_unit(row["formula"]),
        }
    return visit.part(
        "predictions.html",
        rows=rows,
        screen=surrogate.screen_name,
        stated=_stated(visit, surrogate.system.schema),
        terms=surrogate.conditions and surrogate.terms,
    )


@router.get("/maps")
def show_maps(visit: ThisVisit, around: str = "") -> Response:
    system, settings = visit.workspace.system, visit.workspace.settings
    shelf, around = settings.components, around or settings.space.around * ("left" not in visit.typed)
    fields = [*(Field(name, label, required=True) for name, label in _CORNERS.items()), _show_field(visit)]
    try:
        if "left" not in visit.typed:
            corners = maps.corners_around(system.parse(around or shelf[0]), shelf)
            names = (maps.corner_name(system, corner) for corner in corners)
            visit.typed |= dict(zip(_CORNERS, names, strict=False))
        read_corners([visit.text(name) for name in _CORNERS], system)
    except GlassloopError as error:
        return _page(visit, "maps.html", error, fields=fields)
    query = {item.name: visit.text(item.name) for item in fields}
    return _page(visit, "maps.html", fields=fields, query=query | {"around": around})


@router.get("/maps/part")
def drawn_maps(visit: ThisVisit, around: str = "") -> Response:
    corners = [visit.text(name) for name in _CORNERS]
    read_corners(corners, visit.workspace.system)  # before the models, which take a while
    panels = map_of(visit.workspace, models_for(visit), corners, _shown(visit), around)
    return visit.part("panels.html", panels=panels)


@router.get("/explain")
def show_explanation(visit: ThisVisit, formula: str = "") -> Response:
    fields = [Field("formula", "Formula", required=True), _show_field(visit)]
    try:
        asked = formula and visit.workspace.system.parse(formula)
    except GlassloopError as error:
        return _page(visit, "explain.html", error, fields=fields)
    odd = formula_doubts(visit.workspace.system, formula) if asked else []
    return _page(visit, "explain.html", fields=fields, asked=asked, odd=odd)


@router.get("/explain/part")
def explanation(visit: ThisVisit, formula: str) -> Response:
    from lab_interface.plots.explain import explanation_panels

    visit.workspace.system.parse(formula)  # before the models, which take a while
    explained = explanation_of(visit.workspace, models_for(visit), formula, _shown(visit))
    return visit.part("explanation.html", explanation=explained, panels=explanation_panels(explained))


def _page(visit: Visit, template: str, error: GlassloopError | None = None, **context: Any) -> Response:
    schema = visit.workspace.system.schema
    # A declared condition comes before those that are built in.
    conditions = [field_of(name, schema) for name in sorted(schema.influences, key=SHARED.__contains__)]
    return visit.page(template, error, conditions=conditions, stated=_stated(visit, schema), **context)


def _stated(visit: Visit, schema: Schema) -> dict[str, str]:
    return {name: visit.text(name) for name in schema.influences if visit.text(name)}


def models_for(visit: Visit) -> "Surrogate":
    """The current models. Reading a long log only to find them unchanged would be most of a page's time."""
    workspace = visit.workspace
    with workspace.log() as log:
        # The file's time tells a restored backup from a log that has reached the same revision.
        state = (
            log.revision(),
            read_library(log).change,
            workspace.log_path.stat().st_mtime_ns,
            workspace.settings.model.recipe,
        )
        schema = log.material.schema
    conditions = read_conditions(with_degrees(_stated(visit, schema), schema), schema)
    return _models_at(workspace, (state, schema.key)).at(conditions)


@lru_cache(maxsize=1)
def _models_at(workspace: Workspace, state: object) -> "Surrogate":
    return current_models(workspace)


def _formulas(visit: Visit) -> list[str]:
    lines = [line for line in visit.text("formula").splitlines() if line.strip()]
    if len(lines) > PAGE_ROWS:
        raise GlassloopError(
            f"There are {len(lines)} formulas; this page takes {PAGE_ROWS}. "
            "The command `glassloop predict` takes a file of them."
        )
    visit.workspace.system.parse_all(lines)
    return lines


def _show_field(visit: Visit) -> Field:
    """The campaign's aims come first."""
    schema = visit.workspace.system.schema
    names = [name for name in (*visit.aims, *schema.goals) if name not in schema.estimated]
    return Field("show", "Show", choices={name: schema[name].title() for name in names})


def _shown(visit: Visit) -> str:
    choices = list(_show_field(visit).choices)
    if (name := visit.text("show") or choices[0]) not in choices:
        raise GlassloopError(f"There is no prediction of '{name}'; the choices are {', '.join(choices)}.")
    return name
