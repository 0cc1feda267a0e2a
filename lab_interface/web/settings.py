"""The Settings page: campaign.toml as a form, or as text. Either hands what was typed on to the other."""

import hashlib
from typing import Any

from fastapi import APIRouter, Response

from agent.settings.declarations import name_of
from agent.settings.editing import edited
from agent.settings.model import Malformed
from glasschem.display import UNITS, Units
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem
from lab_interface.web.settings_form import SettingsForm
from lab_interface.web.visit import ThisVisit, Visit

router = APIRouter()

_SAVED = "Saved. The next batch follows these settings."


@router.get("/settings")
def show(visit: ThisVisit) -> Response:
    text = _on_disk(visit)
    return _page(visit, text, _digest(text), as_text=bool(visit.text("text")))


@router.post("/settings")
def save_form(visit: ThisVisit) -> Response:
    form, seen = posted_form(visit, visit.workspace.system), visit.text("seen")
    changes, errors = form.changes(visit.typed)
    if not errors and visit.text("action") in ("text", "form"):
        return _page(visit, edited(form.text, changes), seen, as_text=visit.text("action") == "text")
    if not errors and seen != _digest(form.text):  # it has been changed before, and not saved
        return _save(visit, edited(form.text, changes), form)
    try:
        if not errors:
            # Whatever someone else has changed meanwhile stays as they left it.
            visit.workspace.change_settings(lambda: edited(visit.workspace.settings_text(), changes))
            return visit.go("/settings", _SAVED)
    except GlassloopError as error:
        errors = form.placed(error, visit.typed)
    return _refused(visit, form, errors)


@router.post("/settings/text")
def save_text(visit: ThisVisit) -> Response:
    text = visit.typed.get("text", "").replace("\r\n", "\n")
    return _page(visit, text, visit.text("seen")) if visit.text("action") == "form" else _save(visit, text)


@router.post("/settings/default-acquisition")
def use_default_acquisition(visit: ThisVisit) -> Response:
    visit.workspace.configure({"acquisition": None})
    return visit.go("/", "The next batch follows the default.")


def posted_form(visit: Visit, system: MaterialSystem) -> SettingsForm:
    """The form as it was drawn, in the units that it had then, which now hold for this visit."""
    units = visit.text("drawn_in").split()
    UNITS.set(Units("C" in units, "wt%" in units))
    return SettingsForm(visit.typed.get("base", "").replace("\r\n", "\n"), system)


def form_context(
    form: SettingsForm, typed: dict[str, str] | None = None, errors: Any = None
) -> dict[str, Any]:
    """What settings_form.html draws."""
    return {
        "settings": form,
        "values": typed or form.filled,
        "errors": errors or {},
        "drawn_in": UNITS.get().name,
    }


def declare_typed(visit: Visit) -> str:
    """Add what a form's `declaration` fields hold to campaign.toml. Returns what to tell the person."""
    workspace, (section, name, unit) = visit.workspace, map(visit.text, ("section", "name", "unit"))
    workspace.declare(section, name, unit)
    column = workspace.system.schema.column_of(name_of(name))
    return f"Declared {name}. In tables, aims and limits it is {column}."


def _save(visit: Visit, text: str, form: SettingsForm | None = None) -> Response:
    def overwrites(current: str) -> bool:
        return visit.text("seen") != _digest(current) and text != current

    def checked() -> str:
        if overwrites(_on_disk(visit)):
            raise GlassloopError(
                "The settings were changed while you edited them; they are shown below yours. "
                "Save again to replace them."
            )
        return text

    try:
        visit.workspace.change_settings(checked)
    except GlassloopError as error:
        current = _on_disk(visit)
        theirs = current if overwrites(current) else None
        if form and theirs is None:
            return _refused(visit, form, form.placed(error, visit.typed))
        return visit.page("settings_text.html", error, text=text, seen=_digest(current), theirs=theirs)
    return visit.go("/settings", _SAVED)


def _refused(visit: Visit, form: SettingsForm, errors: dict[str, str]) -> Response:
    context = form_context(form, visit.typed, errors)
    return visit.page("settings.html", GlassloopError(), seen=visit.text("seen"), unsaved=True, **context)


def _page(visit: Visit, text: str, seen: str, as_text: bool = False) -> Response:
    context: dict[str, Any] = {"seen": seen, "unsaved": seen != _digest(text)}
    try:
        if not as_text:
            return visit.page(
                "settings.html", **form_context(SettingsForm(text, visit.workspace.system)), **context
            )
    except Malformed as error:
        context["error"] = error if context["unsaved"] else None
    return visit.page("settings_text.html", text=text, **context)


def _on_disk(visit: Visit) -> str:
    """The file's text. If it is missing or unreadable, the banner says so, and it can be typed anew."""
    try:
        return visit.workspace.settings_text()
    except GlassloopError:
        return ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
