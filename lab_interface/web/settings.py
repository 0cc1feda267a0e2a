"""campaign.toml, edited in the browser."""

import hashlib
import re

from fastapi import APIRouter, Response

from agent.declarations import name_of, with_declaration
from glasschem.errors import GlassloopError
from lab_interface.web.visit import ThisVisit, Visit

router = APIRouter()


@router.get("/settings")
def show(visit: ThisVisit) -> Response:
    text = _on_disk(visit)
    return visit.page("settings.html", text=text, seen=_digest(text))


@router.post("/settings")
def save(visit: ThisVisit) -> Response:
    text = visit.typed.get("text", "").replace("\r\n", "\n")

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
        return visit.page("settings.html", error, text=text, seen=_digest(current), theirs=theirs)
    return visit.go("/settings", "Saved. The next batch follows these settings.")


@router.post("/settings/declare")
def declare(visit: ThisVisit) -> Response:
    try:
        return visit.go("/settings", declare_typed(visit))
    except GlassloopError as error:
        text = _on_disk(visit)
        return visit.page("settings.html", error, text=text, seen=_digest(text), declaring=True)


def declare_typed(visit: Visit) -> str:
    """Add what a form's `declaration` fields hold to campaign.toml. Returns what to tell the person."""
    workspace, (section, name, unit) = visit.workspace, map(visit.text, ("section", "name", "unit"))
    workspace.change_settings(lambda: with_declaration(workspace.settings_text(), section, name, unit))
    column = workspace.system.schema.column_of(name_of(name))
    return f"Declared {name}. In tables, aims and limits it is {column}."


@router.post("/settings/default-acquisition")
def use_default_acquisition(visit: ThisVisit) -> Response:
    workspace = visit.workspace
    workspace.change_settings(
        lambda: re.sub(r"(?m)^[ \t]*(model\.)?acquisition[ \t]*=", r"# \g<0>", workspace.settings_text())
    )
    if workspace.settings.model.acquisition:
        return visit.go("/settings", "Remove `acquisition` below, and save.")
    return visit.go("/", "The next batch follows the default.")


def _on_disk(visit: Visit) -> str:
    """The file's text. If it is missing or unreadable, the banner says so, and it can be typed anew."""
    try:
        return visit.workspace.settings_text()
    except GlassloopError:
        return ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
