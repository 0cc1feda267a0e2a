"""The pages that ask the models: predict, maps and explain.

Each page answers at once, and then fetches its `part`, which may have to wait for the models.
"""

import re

from fastapi import APIRouter, Response

from agent.training import current_models
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from lab_interface.plots import maps
from lab_interface.plots.labels import axis_title
from lab_interface.web.forms import Field
from lab_interface.web.visit import PAGE_ROWS, ThisVisit, Visit

router = APIRouter()

_CORNERS = {"left": "Left corner", "right": "Right corner", "top": "Top corner"}


@router.get("/predict")
def predict(visit: ThisVisit) -> Response:
    try:
        return visit.page("predict.html", asked=_formulas(visit))
    except GlassloopError as error:
        return visit.page("predict.html", error)


@router.get("/predict/part")
def predictions(visit: ThisVisit) -> Response:
    compositions, surrogate = _formulas(visit), current_models(visit.workspace)
    rows = surrogate.predict(compositions).to_dict("records") if compositions else []
    return visit.part("predictions.html", rows=rows, screen=surrogate.screen_name)


@router.get("/maps")
def show_maps(visit: ThisVisit) -> Response:
    system, shelf = visit.workspace.system, visit.workspace.settings.components
    shown = {name: axis_title(name) for name in _mapped(visit)}
    fields = [
        *(Field(name, label, required=True) for name, label in _CORNERS.items()),
        Field("show", "Show", choices=shown),
    ]
    try:
        if "left" not in visit.typed:
            corners = maps.corners_around(system.parse(visit.text("around") or shelf[0]), shelf)
            visit.typed |= dict(
                zip(_CORNERS, (maps.corner_name(system, one) for one in corners), strict=False)
            )
        _section(visit)
    except GlassloopError as error:
        return visit.page("maps.html", error, fields=fields)
    return visit.page("maps.html", fields=fields, query={item.name: visit.text(item.name) for item in fields})


@router.get("/maps/part")
def drawn_maps(visit: ThisVisit) -> Response:
    section = _section(visit)
    return visit.part("panels.html", panels=maps.map_panels(current_models(visit.workspace), *section))


@router.get("/explain")
def show_explanation(visit: ThisVisit, formula: str = "") -> Response:
    try:
        return visit.page("explain.html", asked=formula and visit.workspace.system.parse(formula))
    except GlassloopError as error:
        return visit.page("explain.html", error)


@router.get("/explain/part")
def explanation(visit: ThisVisit, formula: str) -> Response:
    from lab_interface.plots.explain import explanation_panels
    from surrogates.explain import explain

    composition = visit.workspace.system.parse(formula)
    surrogate = current_models(visit.workspace)
    explained = explain(surrogate, composition)
    return visit.part("explanation.html", explanation=explained, panels=explanation_panels(explained))


def _formulas(visit: Visit) -> list[Composition]:
    lines = [line for line in re.split(r"[\r\n]+", visit.text("formula")) if line.strip()]
    if len(lines) > PAGE_ROWS:
        raise GlassloopError(
            f"There are {len(lines)} formulas; this page takes {PAGE_ROWS}. `glassloop predict --file` takes more."
        )
    return [visit.workspace.system.parse(line) for line in lines]


def _mapped(visit: Visit) -> list[str]:
    return [name for name in visit.workspace.system.goals if name != "cost_usd_kg"]


def _section(visit: Visit) -> tuple[list[Composition], str]:
    """The corners of the map that is asked for, and its property."""
    if not all(map(visit.text, _CORNERS)):
        raise GlassloopError("A map needs three corners.")
    corners = [visit.workspace.system.parse(visit.text(name)) for name in _CORNERS]
    maps.check_corners(corners)
    choices = _mapped(visit)
    if (name := visit.text("show") or choices[0]) not in choices:
        raise GlassloopError(f"There is no map of '{name}'; the choices are {', '.join(choices)}.")
    return corners, name
