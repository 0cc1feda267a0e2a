"""The first page of `glassloop start`: the campaigns of a folder."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response

from agent.objective import Objective
from agent.settings.model import parse_settings
from agent.workspace import Workspace
from glasschem.display import showing
from glasschem.errors import GlassloopError
from lab_interface.web.launcher import put_launcher
from lab_interface.web.served import root_of
from lab_interface.web.visit import FolderVisit

router = APIRouter()


@router.get("/")
def list_campaigns(visit: FolderVisit) -> Response:
    rows = [_row(name, workspace) for name, workspace in visit.campaigns.workspaces().items()]
    rows.sort(key=lambda row: row["changed"], reverse=True)
    return visit.page("campaigns.html", rows=rows, folder=visit.campaigns.folder)


@router.post("/launcher")
def make_launcher(visit: FolderVisit) -> Response:
    if not visit.is_local:
        raise GlassloopError("A launcher can be made only at the computer that runs glassloop.")
    return visit.go("/", f"The launcher is on your desktop: {put_launcher(visit.campaigns.folder)}")


def _row(name: str, workspace: Workspace) -> Mapping[str, Any]:
    """The log is not opened, as that would migrate an old one that nobody has asked for."""
    changed = datetime.fromtimestamp(workspace.log_path.stat().st_mtime).isoformat()
    row = {"name": workspace.folder.name, "address": f"{root_of(name)}/", "changed": changed}
    try:
        settings = parse_settings(workspace.settings_text())
    except (GlassloopError, OSError):
        return row | {"aim": "Its settings need mending."}
    with showing(settings.units.shown):
        return row | {
            "title": settings.title,
            "aim": f"Looking for {Objective.of(settings)}",
            "shelf": settings.shelf,
        }
