"""The guided start: a kind of campaign, its settings, what those come to, and then the first batch.

Each step's form carries all that was typed, and nothing is made until the last.
"""

import tempfile
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response

from agent.objective import Objective
from agent.outlook import outlook
from agent.settings.blank import settings_text
from agent.settings.editing import configured, edited
from agent.settings.model import SHELVES, parse_settings
from agent.settings.starting import template_named, templates
from agent.workspace import Workspace, check
from glasschem.display import UNITS, Units
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem, system_named
from lab_interface.books.report import ImportReport
from lab_interface.tables.importing import import_table
from lab_interface.web import tables
from lab_interface.web.settings import form_context, posted_form
from lab_interface.web.settings_form import SettingsForm
from lab_interface.web.visit import FolderVisit, Visit
from lab_interface.weighing.weighout import hazards_of

router = APIRouter(prefix="/new")


@router.get("")
def choose(visit: FolderVisit) -> Response:
    return _first_step(visit)


@router.post("/settings")
def begin(visit: FolderVisit) -> Response:
    kind, _, template = visit.text("start").partition(":")
    try:
        if not kind:
            raise GlassloopError("Choose what to start from.")
        system = system_named(kind)
        visit.campaigns.new_folder(visit.text("name"))
    except GlassloopError as error:
        return _first_step(visit, error)
    units = Units(visit.text("temperature") == "C", visit.text("amounts") == "wt%")
    UNITS.set(units)
    text = template_named(template).text if template else settings_text(system, [])
    shown_in = {"temperature": "C" if units.celsius else "K", "amounts": system.shown_unit}
    visit.typed["kind"] = kind
    return _second_step(visit, SettingsForm(configured(text, {"units": shown_in}), system))


@router.post("/check")
def check_or_make(visit: FolderVisit) -> Response:
    system, action = system_named(visit.text("kind")), visit.text("action")
    form = posted_form(visit, system)
    if visit.text("no_book"):
        visit.upload = None
        visit.typed = {key: text for key, text in visit.typed.items() if key not in ("held", "no_book")}
    changes, errors = form.changes(visit.typed)
    if errors or action == "back":
        return _second_step(visit, form, visit.typed, errors)
    text = edited(form.text, changes)
    if action == "form":
        return _second_step(visit, SettingsForm(text, system))
    try:
        settings = check(parse_settings(text, system))
    except GlassloopError as error:
        return _second_step(visit, form, visit.typed, form.placed(error, visit.typed))
    try:
        folder = visit.campaigns.new_folder(visit.text("name"))
    except GlassloopError as error:
        return _second_step(visit, form, visit.typed, {"name": str(error)})
    # It is put together out of sight, so that a book which is refused leaves nothing behind.
    with tempfile.TemporaryDirectory(
        prefix=".new-", dir=folder.parent if action == "make" else None
    ) as scratch:
        workspace = Workspace.start(Path(scratch, "campaign"), text)
        try:
            report = _import_book(visit, workspace, dry_run=action != "make")
        except GlassloopError as error:
            questions = tables.questions(visit, error)
            return _second_step(visit, form, visit.typed, {"book": str(error)}, **questions)
        if action != "make":
            UNITS.set(settings.units.shown)
            found = outlook(settings, workspace.literature())
            context: dict[str, Any] = {
                "outlook": found,
                "hazards": hazards_of(settings.components),
                "report": report,
            }
            context["objective"] = Objective.of(settings)
            return visit.page("new_outlook.html", system=settings.system, settings=settings, **context)
        workspace.folder.rename(folder)
    served = visit.campaigns.open(folder.name)
    served.begin_round()
    return visit.go(f"{served.root}/batch", started="1")


def _import_book(visit: Visit, workspace: Workspace, dry_run: bool) -> ImportReport | None:
    if visit.text("held") and not visit.upload:
        raise GlassloopError("The lab book is no longer here. Choose it again.")
    if not visit.upload:
        return None
    return import_table(workspace, visit.file(), tables.typed_options(visit, workspace.system), dry_run)


def _first_step(visit: Visit, error: GlassloopError | None = None) -> Response:
    by_system: dict[MaterialSystem, list[Any]] = {
        system: [one for one in templates().values() if one.settings.system.name == system.name]
        for system in SHELVES.values()
    }
    return visit.page("new.html", error, by_system=by_system)


def _second_step(
    visit: Visit, form: SettingsForm, typed: Any = None, errors: dict[str, str] | None = None, **context: Any
) -> Response:
    return visit.page(
        "new_settings.html",
        GlassloopError() if errors else None,
        system=form.system,
        book_fields=tables.option_fields(form.system),
        **form_context(form, typed, errors),
        **context,
    )
